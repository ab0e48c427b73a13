//! A validated draw, in the terms of GL's draw calls.

use std::mem::take;
use std::ops::{Deref, Range};

use super::Primitive;

/// Arguments that have passed validation. It is read-only, and only this module can create one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawCall(pub(super) DrawArguments);

impl Deref for DrawCall {
    type Target = DrawArguments;

    fn deref(&self) -> &DrawArguments {
        &self.0
    }
}

/// The arguments of one GL draw call, and the state that it requires.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawArguments {
    pub(crate) primitive: Primitive,
    /// The first vertex, or in an indexed draw the first position in the index buffer.
    pub(crate) first: u32,
    /// The number of vertices or indices.
    pub(crate) count: u32,
    pub(crate) instance_count: u32,
    pub(crate) base_vertex: u32,
    pub(crate) base_instance: u32,
    pub(crate) pointer_offsets: PointerOffsets,
    /// Whether the indices contain the restart index, so that primitive restart must be enabled.
    pub(crate) needs_restart: bool,
}

/// GL's `DrawElementsIndirectCommand`, or its `DrawArraysIndirectCommand` and an unused word.
pub(crate) type IndirectCommand = [u32; 5];

/// Which bases the context's draw calls take as arguments. The others are emulated, by offsetting
/// the attribute pointers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NativeBases {
    /// The `first` argument. It is always native in an indexed draw.
    pub(crate) first: bool,
    pub(crate) base_vertex: bool,
    pub(crate) base_instance: bool,
}

/// The record at which each buffer's attribute pointers must start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PointerOffsets {
    /// The offset of per-vertex buffers.
    pub(super) vertex: u32,
    /// Added to the offset of every per-instance buffer. It may have wrapped below 0, in which case
    /// `first_instance` compensates.
    pub(super) instance: u32,
    /// In a layout with several divisors, each buffer adds this divided by its own divisor.
    pub(super) first_instance: u32,
}

impl PointerOffsets {
    /// The offset, in records, of a buffer with this `divisor`.
    #[inline]
    pub(crate) fn for_divisor(self, divisor: u32) -> u32 {
        match divisor {
            0 => self.vertex,
            1 => self.instance.wrapping_add(self.first_instance),
            _ => self.instance.wrapping_add(self.first_instance / divisor),
        }
    }
}

impl DrawArguments {
    /// Moves each base that is not `native` into `pointer_offsets`. The same records are read.
    #[inline]
    pub(super) fn emulate_bases(&mut self, native: NativeBases) {
        let offsets = &mut self.pointer_offsets;
        if !native.first {
            offsets.vertex += take(&mut self.first);
        }
        if !native.base_vertex {
            offsets.vertex += take(&mut self.base_vertex);
        }
        if !native.base_instance {
            offsets.instance = offsets.instance.wrapping_add(take(&mut self.base_instance));
        }
    }

    /// The part of the first vertex or the base vertex that is emulated. GL omits it from `gl_VertexID`.
    #[inline]
    pub(crate) fn emulated_base_vertex(&self) -> u32 {
        self.pointer_offsets.vertex
    }

    /// The records that the call reads from a buffer with a non-zero `divisor`.
    pub(crate) fn instance_records(&self, divisor: u32) -> Range<u32> {
        let start = self.pointer_offsets.for_divisor(divisor).wrapping_add(self.base_instance);
        start..start + self.instance_count.div_ceil(divisor)
    }

    /// Whether one multi-draw call can include both.
    #[inline]
    pub(crate) fn can_batch_with(&self, other: &Self) -> bool {
        self.primitive == other.primitive && self.pointer_offsets == other.pointer_offsets
    }

    #[inline]
    pub(crate) fn to_indirect_command(self, is_indexed: bool) -> IndirectCommand {
        let fourth_word = if is_indexed { self.base_vertex } else { self.base_instance };
        [self.count, self.instance_count, self.first, fourth_word, self.base_instance]
    }
}
