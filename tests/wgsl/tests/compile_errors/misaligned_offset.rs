use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[repr(C)]
struct Vertex {
    kind: u8,
    #[normalized]
    color: [u8; 4],
    size: f32,
}

const _: &[Option<wgpu::VertexBufferLayout>] = instancing_core::wgpu::buffers::<Vertex>();

fn main() {}
