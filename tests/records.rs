//! Records as bytes: what is uploaded, and which of bytemuck's traits a generated record has.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};

use bytemuck::{NoUninit, Pod, Zeroable};
use instancing_core::{Record, SingleRate, Storable, VertexLayout, record_bytes};

/// The bytes of a record that has padding. It is uploaded twice, from memory that was not zeros.
fn copied<R: Storable>(record: R) -> Vec<u8> {
    let mut records = [MaybeUninit::<R>::uninit(); 2];
    // SAFETY: any bytes may be written to a `MaybeUninit`.
    unsafe { records.as_mut_ptr().write_bytes(0xee, 2) };
    records.iter_mut().for_each(|room| _ = room.write(record));
    // SAFETY: both records have been written.
    let bytes = record_bytes(unsafe { records.assume_init_ref() });
    let Cow::Owned(bytes) = bytes else { panic!("padding was borrowed") };
    let (first, second) = bytes.split_at(size_of::<R>());
    assert_eq!(first, second);
    first.to_vec()
}

/// The bytes of a record that needs no copy.
fn borrowed<R: Storable>(record: R) -> Vec<u8> {
    let records = [record];
    let Cow::Borrowed(bytes) = record_bytes(&records) else { panic!("it was copied") };
    bytes.to_vec()
}

#[derive(Clone, Copy, NoUninit)]
#[repr(u8)]
enum Kind {
    Ice = 7,
}

/// Like a vector of a crate that does not know bytemuck.
#[derive(Clone, Copy)]
#[repr(C)]
struct Foreign([u8; 2]);

/// Whether a type has a trait. An inherent constant hides a trait's where its bound holds.
macro_rules! implements {
    ($ty:ty: $bound:path) => {{
        struct Probe<T>(T);
        #[allow(dead_code)]
        impl<T: $bound> Probe<T> {
            const ANSWER: bool = true;
        }
        #[allow(dead_code)]
        trait Otherwise {
            const ANSWER: bool = false;
        }
        impl<T> Otherwise for Probe<T> {}
        std::hint::black_box(Probe::<$ty>::ANSWER)
    }};
}

trait Has {
    type Data;
}

#[test]
fn self_in_a_generated_record_means_the_users_struct() {
    #[derive(VertexLayout)]
    struct Rock {
        position: [f32; Self::AXES],
        #[per_instance]
        size: [f32; 2],
        #[layout(skip)]
        data: <Self as Has>::Data,
    }
    impl Rock {
        const AXES: usize = 3;
    }
    impl Has for Rock {
        type Data = u64;
    }
    impl Has for RockPerInstance {
        type Data = &'static u64;
    }
    let record = RockPerInstance { size: [0.0; 2], data: u64::MAX };
    assert_eq!(bytemuck::bytes_of(&record)[8..], [255; 8]);
    assert!(implements!(RockPerInstance: Pod));
    assert_eq!(Rock::BUFFERS[0].stride, 12);
}

#[test]
fn a_layout_describes_its_records_where_a_macro_hides_self() {
    macro_rules! data {
        () => {
            <Self as Has>::Data
        };
    }
    #[derive(VertexLayout)]
    struct Rock {
        position: f32,
        #[per_instance]
        data: data!(),
    }
    impl Has for Rock {
        type Data = [f32; 4];
    }
    impl Has for RockPerInstance {
        type Data = f32;
    }
    assert_eq!((Rock::ATTRIBUTES[1].glsl_type(), Rock::BUFFERS[1].stride), ("float", 4));
}

#[test]
fn a_matrix_and_a_colour_need_no_padding_field() {
    #[derive(VertexLayout)]
    struct Rock {
        position: [f32; 3],
        #[per_instance]
        model: glam::Mat4,
        #[per_instance]
        #[normalized]
        tint: [u8; 4],
    }
    let model = glam::Mat4::from_cols_array(&std::array::from_fn(|i| i as f32 + 0.1));
    let bytes = copied(RockPerInstance { model, tint: [1, 2, 3, 4] });
    assert_eq!(bytes, [bytemuck::bytes_of(&model), &[1, 2, 3, 4], &[0; 12]].concat());
    assert_eq!(borrowed(RockPerVertex { position: [0.0; 3] }), [0; 12]);
    assert!(record_bytes::<RockPerInstance>(&[]).is_empty());
}

#[test]
fn a_generated_record_has_each_trait_that_is_sound() {
    #[derive(VertexLayout)]
    struct Mixed {
        plain: f32,
        #[divisor(1)]
        small: u8,
        #[divisor(1)]
        large: f32,
        #[divisor(2)]
        #[layout(as = u8)]
        on: bool,
        #[divisor(3)]
        #[layout(as = u8)]
        kind: Kind,
    }
    macro_rules! traits {
        ($ty:ty) => {
            [implements!($ty: Storable), implements!($ty: Zeroable), implements!($ty: Record)]
        };
    }
    assert_eq!(traits!(MixedPerVertex), [true, true, true]);
    assert_eq!(traits!(MixedPerInstance), [true, true, false]);
    assert_eq!(traits!(MixedPer2Instances), [true, true, false]);
    assert_eq!(traits!(MixedPer3Instances), [true, false, false]);
    assert_eq!(borrowed(MixedPer2Instances { on: true }), [1]);
    assert_eq!(borrowed(MixedPer3Instances { kind: Kind::Ice }), [7]);
}

#[test]
fn fields_lie_where_the_compiler_put_them() {
    #[derive(Clone, Copy, VertexLayout)]
    struct Reordered {
        small: u8,
        large: u32,
        middle: u16,
    }
    let mut expected = [0; 8];
    expected[offset_of!(Reordered, small)] = 1;
    expected[offset_of!(Reordered, large)..][..4].fill(2);
    expected[offset_of!(Reordered, middle)..][..2].fill(3);
    assert_eq!(copied(Reordered { small: 1, large: 0x0202_0202, middle: 0x0303 }), expected);
}

#[test]
fn a_skipped_field_is_kept_only_if_it_is_initialised() {
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Inner {
        a: u8,
        #[layout(skip)]
        unknown: MaybeUninit<u8>,
        #[layout(skip)]
        kind: Kind,
        b: u16,
    }
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Outer<T> {
        c: u8,
        #[layout(flatten)]
        inner: T,
        #[layout(skip)]
        pair: (u8, u16),
    }
    let inner = Inner { a: 1, unknown: MaybeUninit::new(9), kind: Kind::Ice, b: 0x0202 };
    assert_eq!(copied(inner), [1, 0, 7, 0, 2, 2]);
    assert_eq!(copied(Outer { c: 3, inner, pair: (9, 9) }), [3, 0, 1, 0, 7, 0, 2, 2, 0, 0, 0, 0]);
}

#[test]
fn a_record_may_have_dozens_of_gaps() {
    macro_rules! gaps {
        ($($small:ident $large:ident)*) => {
            #[derive(Clone, Copy, VertexLayout)]
            #[repr(C)]
            struct Gaps { $(#[layout(skip)] $small: u8, #[layout(skip)] $large: [u32; 3],)* last: u8 }
            let record = Gaps { $($small: 1, $large: [u32::MAX; 3],)* last: 2 };
            let pairs = [$(stringify!($small)),*].len();
            let mut expected = [&[1, 0, 0, 0][..], &[255; 12]].concat().repeat(pairs);
            expected.extend([2, 0, 0, 0]);
            assert_eq!(copied(record), expected);
        };
    }
    gaps!(
        a0 a1 a2 a3 a4 a5 a6 a7 a8 a9
        b0 b1 b2 b3 b4 b5 b6 b7 b8 b9
        c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
        d0 d1 d2 d3 d4 d5 d6 d7 d8 d9
        e0 e1 e2 e3 e4 e5 e6 e7 e8 e9
        f0 f1 f2 f3 f4 f5 f6 f7 f8 f9
        g0 g1 g2 g3 g4 g5 g6 g7 g8 g9
    );
}

#[test]
fn a_struct_that_is_pod_is_taken_at_its_word() {
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Vertex {
        #[layout(as = [u8; 2])]
        position: Foreign,
        #[layout(skip)]
        spare: Foreign,
    }
    // SAFETY: it is four bytes, and any four will do.
    unsafe impl Zeroable for Vertex {}
    // SAFETY: it is four bytes with no padding, and any four will do.
    unsafe impl Pod for Vertex {}
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Outer {
        #[layout(flatten)]
        vertex: Vertex,
        small: u8,
        large: u16,
    }
    let vertex = Vertex { position: Foreign([1, 2]), spare: Foreign([3, 4]) };
    assert_eq!(borrowed(vertex), [1, 2, 3, 4]);
    assert_eq!(copied(Outer { vertex, small: 5, large: 0 }), [1, 2, 3, 4, 5, 0, 0, 0]);
}

/// An index that is `Pod` for any `'static` parameter.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle<T>(u8, PhantomData<T>);

// SAFETY: it is a transparent wrapper of a `u8`, which may be zero.
unsafe impl<T> Zeroable for Handle<T> {}
// SAFETY: it is a transparent wrapper of a `u8`, which has no padding and no invalid value.
unsafe impl<T: Copy + 'static> Pod for Handle<T> {}

#[test]
fn a_generic_struct_keeps_what_its_bounds_vouch_for() {
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Bounded<I: Copy, P: Pod, K, S>
    where
        K: NoUninit,
        S: Copy + 'static,
    {
        value: [I; 1],
        #[layout(skip)]
        of_value: Handle<I>,
        #[layout(skip)]
        extra: [P; 1],
        #[layout(as = u8)]
        kind: K,
        #[layout(skip)]
        handle: Handle<S>,
    }
    let handle = |index| Handle::<u8>(index, PhantomData);
    let record = Bounded {
        value: [1_u8],
        of_value: handle(2),
        extra: [3_u8],
        kind: Kind::Ice,
        handle: handle(4),
    };
    assert_eq!(borrowed(record), [1, 2, 3, 7, 4]);

    trait Material: Copy {
        type Extra: Pod;
    }
    impl Material for Kind {
        type Extra = u8;
    }
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Projected<M: Material> {
        value: u8,
        #[layout(skip)]
        extra: M::Extra,
    }
    assert_eq!(borrowed(Projected::<Kind> { value: 1, extra: 2 }), [1, 2]);

    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct ByWord<'a, const N: usize> {
        value: [u8; N],
        #[layout(skip)]
        spare: (Foreign, PhantomData<&'a ()>),
    }
    // SAFETY: it is only bytes, and any will do.
    unsafe impl<const N: usize> Zeroable for ByWord<'static, N> {}
    // SAFETY: it is only bytes, with no padding, and any will do.
    unsafe impl<const N: usize> Pod for ByWord<'static, N> {}
    assert_eq!(borrowed(ByWord { value: [1], spare: (Foreign([2, 3]), PhantomData) }), [1, 2, 3]);
}

#[test]
fn a_record_may_borrow_and_have_unbounded_parameters() {
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Marked<'a, T> {
        value: u8,
        #[layout(skip)]
        marker: PhantomData<(&'a (), T)>,
        #[layout(skip)]
        more: [PhantomData<Self>; 2],
    }
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Borrowing<'a, T> {
        #[layout(skip)]
        name: &'a u8,
        #[layout(skip)]
        any: T,
        #[layout(skip)]
        handle: Handle<T>,
        value: u8,
    }
    let local = 9_u8;
    assert_eq!(
        borrowed(Marked::<&u8> { value: 1, marker: PhantomData, more: [PhantomData; 2] }),
        [1]
    );
    let bytes =
        copied(Borrowing { name: &local, any: &local, handle: Handle(9, PhantomData), value: 1 });
    assert_eq!(bytes.into_iter().filter(|&byte| byte != 0).collect::<Vec<_>>(), [1]);
}

#[test]
fn pod_and_record_bounds_imply_storable() {
    fn of_record<R: Record>() -> Vec<u8> {
        borrowed(R::zeroed())
    }
    fn of_pod<R: SingleRate + Pod>() -> Vec<u8> {
        of_record::<R>()
    }
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    struct Vertex {
        size: u16,
    }
    assert_eq!(of_pod::<Vertex>(), [0, 0]);
}
