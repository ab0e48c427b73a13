use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[divisor(4)]
    size: f32,
}

const _: &[Option<wgpu::VertexBufferLayout>] = instancing_core::wgpu::buffers::<Rock>();

fn main() {}
