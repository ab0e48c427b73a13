use instancing_core::{Buffer, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
struct Spark {
    place: [f32; 2],
}

fn _download(sparks: &Buffer<Spark>) {
    let _ = sparks.read();
}

fn main() {}
