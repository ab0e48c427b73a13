use instancing_core::UniformBlock;

#[derive(Clone, Copy)]
struct EntityId(u32);

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(u8)]
enum Mode {
    Day,
}

#[derive(UniformBlock)]
struct Settings {
    #[layout(as = u32)]
    not_no_uninit: EntityId,
    #[layout(as = u32)]
    other_size: Mode,
    #[layout(as = u8)]
    not_a_uniform_type: Mode,
}

fn main() {}
