use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Point {
    put: f32,
}

#[derive(VertexLayout)]
struct Segment {
    #[layout(flatten, prefix = "gl_")]
    reserved_prefix: Point,
    #[layout(flatten, prefix = "in")]
    reserved_result: Point,
    #[layout(flatten, prefix = "start_")]
    start: Point,
    #[layout(flatten, prefix = "start_")]
    same_prefix: Point,
    #[layout(flatten, prefix = "end_")]
    not_a_record: f32,
    #[layout(skip, prefix = "skipped_")]
    skipped: Point,
}

fn main() {}
