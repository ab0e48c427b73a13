//! Matches a vertex array's buffers to its layout's records, in the types.

use crate::buffer::{Buffer, RawView, Stream, View};

/// A `&Buffer`, `&Stream` or `&View`, or a tuple of them, that holds exactly `Records`, in order.
#[diagnostic::on_unimplemented(
    message = "these buffers do not hold the layout's records, `{Records}`",
    label = "expected a `&Buffer`, `&Stream` or `&View` of each record, in that order",
    note = "a struct with several rates takes its buffers in order of divisor, and a tuple in its own order"
)]
pub trait Buffers<Records> {
    // Other crates cannot name the result, and so cannot implement the trait.
    #[doc(hidden)]
    fn into_views(self) -> Vec<RawView>;
}

/// A `&Buffer<R>`, `&Stream<R>` or `&View<R>`: one member of a tuple of [`Buffers`].
#[diagnostic::on_unimplemented(
    message = "the layout needs a buffer of `{R}` here, and was given `{Self}`",
    label = "expected `&Buffer<{R}>`, `&Stream<{R}>` or `&View<{R}>`",
    note = "a struct with several rates takes its buffers in order of divisor, and a tuple in its own order"
)]
pub trait BufferOf<R> {
    #[doc(hidden)]
    fn into_view(self) -> RawView;
}

macro_rules! buffer_types {
    ($($buffer_type:ident: |$buffer:ident| $view:expr,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R> BufferOf<R> for &$buffer_type<R> {
            fn into_view(self) -> RawView {
                let $buffer = self;
                $view
            }
        }

        #[diagnostic::do_not_recommend]
        impl<R> Buffers<(R,)> for &$buffer_type<R> {
            fn into_views(self) -> Vec<RawView> {
                (self,).into_views()
            }
        }
    )*};
}

buffer_types! {
    Buffer: |buffer| RawView::of_buffer(&buffer.raw),
    Stream: |stream| RawView::of_buffer(stream.raw()),
    View: |view| view.raw.clone(),
}

impl Buffers<()> for () {
    fn into_views(self) -> Vec<RawView> {
        Vec::new()
    }
}

/// Implements the trait for the tuple of all the pairs, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $first_record:ident $($buffer:ident $record:ident)*) => {
        impl<$first_record, $first: BufferOf<$first_record>, $($record, $buffer: BufferOf<$record>),*>
            Buffers<($first_record, $($record),*)> for ($first, $($buffer),*)
        {
            #[allow(non_snake_case, reason = "the types name the values")]
            fn into_views(self) -> Vec<RawView> {
                let ($first, $($buffer),*) = self;
                vec![$first.into_view(), $($buffer.into_view()),*]
            }
        }

        tuples!($($buffer $record)*);
    };
}

tuples!(A RA B RB C RC D RD E RE F RF G RG H RH I RI J RJ K RK L RL M RM N RN O RO P RP);
