use bytemuck::{Pod, Zeroable};
use instancing_core::{Buffer, VertexLayout};

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C, packed)]
struct Tagged<T> {
    value: u32,
    #[layout(skip)]
    tag: T,
}

fn read_records(buffer: &Buffer<Tagged<u32>>) {
    let _ = buffer.read();
}

fn main() {
    std::hint::black_box(read_records as fn(_));
}
