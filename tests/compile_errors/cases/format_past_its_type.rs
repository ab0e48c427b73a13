use instancing_core::VertexLayout;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Rgb([f32; 3]);

impl instancing_core::AttributeType for Rgb {
    const FORMAT: instancing_core::Format = <[f32; 4]>::FORMAT;
}

#[derive(VertexLayout)]
struct Vertex {
    color: Rgb,
}

fn main() {}
