use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Tile {
    #[per_instance]
    cell: [u16; 2],
    #[per_instance]
    height: u16,
    corner: [f32; 2],
}

const _: &[Option<wgpu::VertexBufferLayout>] = instancing_core::wgpu::buffers::<Tile>();

fn main() {}
