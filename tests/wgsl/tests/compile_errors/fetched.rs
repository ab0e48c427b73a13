use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(fetch)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    model: [[f32; 4]; 4],
}

const _: &[Option<wgpu::VertexBufferLayout>] = instancing_core::wgpu::buffers::<Rock>();

fn main() {}
