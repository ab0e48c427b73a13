//! The items that the output of the derives uses. None of them is public API.

use core::marker::PhantomData;

use bytemuck::NoUninit;
pub use bytemuck::{Pod, Zeroable};

use crate::format::UniformType;
pub use crate::format::{AttributeType, Conversion};
use crate::layout::block::StructMember;
pub use crate::layout::block::{MemberWriter, UniformBlock};
pub use crate::layout::bytes::WriteOnlyBytes;
pub use crate::layout::descriptor::{
    FieldDescriptor, FieldKind, JoinPosition, LayoutDescriptor, describe_buffer,
};
pub use crate::layout::errors::ErrorList;
pub use crate::layout::locations::MAX_INPUTS;
pub use crate::layout::padding::check_field_upload;
pub use crate::layout::std140::{Member, assign_offsets};
pub use crate::layout::traits::{NamePrefix, SingleRate, VertexLayout};
use crate::layout::traits::{Prefixed, describe_nested};
pub use crate::layout::validate::validate_layout;

/// Tests whether `T` implements a trait, with no compile error if it does not. `Probe::<T>::NAME`
/// resolves to the inherent constant if that one's bound holds, and else to [`ProbeFallback`]. One
/// error that names the field then replaces the compiler's error at every use of the type.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: AttributeType> Probe<T> {
    pub const INPUT: FieldKind = FieldKind::Input { format: T::FORMAT, size: size_of::<T>() };
}

impl<T: SingleRate> Probe<T> {
    pub const NESTED: FieldKind = describe_nested::<T>();
}

impl<T: SingleRate, P: NamePrefix> Probe<(T, P)> {
    pub const PREFIXED: FieldKind = Prefixed::<T, P>::KIND;
}

impl<T: NoUninit> Probe<T> {
    pub const IS_NO_UNINIT: bool = true;
}

impl<T: Copy> Probe<T> {
    pub const IS_COPY: bool = true;
}

pub trait ProbeFallback {
    const INPUT: FieldKind = FieldKind::NotAttributeType;
    const NESTED: FieldKind = FieldKind::NotSingleRate;
    const PREFIXED: FieldKind = FieldKind::NotSingleRate;
    const IS_NO_UNINIT: bool = false;
    const IS_COPY: bool = false;
}

impl<T> ProbeFallback for Probe<T> {}

/// As [`Probe`], for a field of a uniform block. `Target` is the type in `#[layout(as = ..)]`.
#[derive(Debug)]
pub struct MemberProbe<T, const IS_ARRAY: bool, Target = ()>(PhantomData<(T, Target)>);

impl<T: StructMember, const IS_ARRAY: bool> MemberProbe<T, IS_ARRAY> {
    pub const STRUCTS: Option<MemberWriter<T>> = Some(MemberWriter::for_structs::<IS_ARRAY>());
}

impl<T: UniformType + Copy, const IS_ARRAY: bool> MemberProbe<T, IS_ARRAY> {
    pub const VALUES: Option<MemberWriter<T>> = Some(MemberWriter::for_values::<IS_ARRAY>());
}

impl<T: NoUninit, const IS_ARRAY: bool, Target: UniformType + Pod>
    MemberProbe<T, IS_ARRAY, Target>
{
    pub const CAST: Option<MemberWriter<T>> = Some(MemberWriter::for_cast::<Target, IS_ARRAY>());
}

impl<T, const IS_ARRAY: bool, Target: UniformType + Pod> MemberProbe<T, IS_ARRAY, Target> {
    pub const IS_TARGET_SUPPORTED: bool = true;
}

pub trait MemberProbeFallback<T> {
    const STRUCTS: Option<MemberWriter<T>> = None;
    const VALUES: Option<MemberWriter<T>> = None;
    const CAST: Option<MemberWriter<T>> = None;
    const IS_TARGET_SUPPORTED: bool = false;
}

impl<T, const IS_ARRAY: bool, Target> MemberProbeFallback<T> for MemberProbe<T, IS_ARRAY, Target> {}

/// The number of padding bytes in a generated record.
#[derive(Debug)]
pub struct Padding<const BYTES: usize>;

/// The bound that makes a generated record `Pod` only if it has no padding.
#[diagnostic::on_unimplemented(
    message = "this generated record has padding, so it is not `Pod`",
    note = "buffers and streams accept padding; for `Pod`, replace it with `#[layout(skip)]` fields"
)]
pub trait IsZero {}

#[diagnostic::do_not_recommend]
impl IsZero for Padding<0> {}
