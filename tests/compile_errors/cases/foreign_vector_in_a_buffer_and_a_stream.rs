use instancing_core::{Buffer, Context, Stream, VertexLayout};

/// As cgmath and mint declare theirs.
#[derive(Clone, Copy)]
#[repr(C)]
struct Vector3<T> {
    x: T,
    y: T,
    z: T,
}

#[derive(Clone, Copy, VertexLayout)]
struct Vertex {
    #[layout(as = [f32; 3])]
    position: Vector3<f32>,
}

fn upload(gl: &Context, vertices: &[Vertex]) {
    let _ = Buffer::new(gl, vertices);
    let _ = Stream::new(gl).map(|mut stream| stream.write(vertices));
}

fn main() {
    std::hint::black_box(upload as fn(_, _));
}
