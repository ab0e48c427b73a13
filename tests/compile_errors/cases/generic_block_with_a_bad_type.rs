use instancing_core::UniformBlock;

#[derive(UniformBlock)]
struct Weights<const N: usize> {
    weights: [f32; N],
}

fn main() {
    let _ = Weights::<0>::STD140_SIZE;
}
