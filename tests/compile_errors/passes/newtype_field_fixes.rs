//! Both fixes that the errors of `newtype_field.rs` and `newtype_field_with_as.rs` suggest.

use instancing_core::{AttributeType, Format, VertexLayout, record_bytes};

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(transparent)]
struct EntityId(u32);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct MaterialId(u32);

impl AttributeType for MaterialId {
    const FORMAT: Format = u32::FORMAT;
}

#[derive(Clone, Copy, VertexLayout)]
#[repr(C)]
struct Instance {
    #[layout(as = u32)]
    id: EntityId,
    material: MaterialId,
}

fn main() {
    let records = [Instance { id: EntityId(7), material: MaterialId(9) }];
    assert_eq!(&*record_bytes(&records), bytemuck::bytes_of(&[7_u32, 9]));
}
