use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Unit;

#[derive(VertexLayout)]
struct Skipped {
    #[layout(skip)]
    id: u32,
}

fn main() {}
