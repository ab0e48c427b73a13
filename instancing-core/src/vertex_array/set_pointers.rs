//! The pointer calls, for a vertex array that the user owns.

use crate::backend::AttributePointer;
use crate::context::Context;
use crate::error::{Error, error};
use crate::layout::VertexLayout;
use crate::validate::GL_INT_MAX;

impl Context {
    /// For a vertex array of your own: enables the attributes in buffer `buffer_index` of `L`,
    /// points them at the bound `GL_ARRAY_BUFFER`, and sets each one's divisor, 0 included. The
    /// first record is at `byte_offset`.
    ///
    /// # Errors
    ///
    /// If `L` has no such buffer or fetches it, the offset is misaligned or too large, or the context
    /// cannot read a field or is lost.
    ///
    /// # Safety
    ///
    /// Your vertex array and a buffer of the right records are bound, and no pass is open. Nothing
    /// checks the draws that you then make.
    pub unsafe fn set_pointers<L: VertexLayout>(
        &self,
        buffer_index: usize,
        byte_offset: usize,
    ) -> Result<(), Error> {
        let gl = self.device().checked_backend()?;
        let Some(buffer) = L::BUFFERS.get(buffer_index) else {
            let title = const { &L::DESCRIPTOR.type_name() }.as_str();
            let count = L::BUFFERS.len();
            return Err(error!(
                Range,
                "`{title}` has no buffer {buffer_index}: it has {count}, numbered from 0"
            ));
        };
        if buffer.fetched {
            return Err(error!(
                Unsupported,
                "`{}` is fetched, so it has no pointers: draw it from a `VertexArray`, or remove `fetch`",
                buffer.record
            ));
        }
        if byte_offset > GL_INT_MAX as usize - buffer.stride {
            return Err(error!(
                Range,
                "`{}` cannot start at byte {byte_offset}: GL's offsets end at {GL_INT_MAX}",
                buffer.record
            ));
        }
        let inputs = L::ATTRIBUTES.iter().filter(|input| input.buffer == buffer_index);
        for input in inputs.clone() {
            self.device().capabilities().check_input(input, buffer)?;
            let alignment = input.format.component().size();
            if !byte_offset.is_multiple_of(alignment) {
                let (field, record) = (input.field, input.record);
                return Err(error!(
                    Range,
                    "byte offset {byte_offset} misaligns field `{field}` of `{record}`: use a multiple of {alignment}"
                ));
            }
        }
        for input in inputs {
            for column in 0..input.format.columns() {
                let pointer = AttributePointer::new(input, column);
                gl.enable_vertex_attrib_array(pointer.location);
                // SAFETY: the caller has bound a buffer.
                unsafe { pointer.set_pointer(gl, buffer.stride as u32, byte_offset as u32) };
                gl.vertex_attrib_divisor(pointer.location, buffer.divisor);
            }
        }
        Ok(())
    }
}
