use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[repr(C)]
struct Vertex {
    position: [f64; 3],
    glow: instancing_core::F10_11_11,
    #[layout(scaled)]
    cell: [u16; 2],
    #[normalized]
    fine: u32,
    #[normalized]
    #[layout(bgra)]
    deep: instancing_core::U2_10_10_10,
    #[normalized]
    frame: [[i16; 3]; 3],
    #[normalized]
    color: [u8; 3],
}

const _: &[Option<wgpu::VertexBufferLayout>] = instancing_core::wgpu::buffers::<Vertex>();

fn main() {}
