use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(max_locations = 0)]
struct Rock {
    #[location = 2]
    position: [f32; 3],
    #[divisor("4")]
    tint: [f32; 3],
    #[divisor(-1)]
    size: f32,
    #[normalized(true)]
    #[layout(rename = aColor)]
    color: [u8; 4],
    #[layout]
    #[location(4294967296)]
    spin: f32,
}

fn main() {}
