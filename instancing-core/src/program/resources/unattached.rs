//! Checks that each block with no attachment has a buffer that the user has bound. GL leaves a read
//! from a missing or short buffer undefined, and discards a write.

use super::AttachmentType;
use super::inspector::{ActiveBlock, Inspector};
use crate::backend::consts::{self, ScalarQuery};
use crate::backend::{Backend, BufferHandle, ProgramHandle};
use crate::context::{Api, Owned};
use crate::error::{Error, error};
use crate::glsl::preprocess::is_generated_name;
use crate::glsl::reflect::{BufferVariable, Reflection};
use crate::program::LinkedProgram;
use crate::program::uniform::UniformTable;
use crate::validate::Primitive;

/// What differs between the three targets that a block's buffer is bound to.
struct BufferTarget {
    block_kind: &'static str,
    hint: &'static str,
    /// These three query an indexed binding point.
    buffer_query: ScalarQuery,
    offset_query: ScalarQuery,
    size_query: ScalarQuery,
}

const UNIFORM_TARGET: BufferTarget = BufferTarget {
    block_kind: "uniform block",
    hint: "`attach` a `Block`, or bind a buffer of that size there before the first draw",
    buffer_query: consts::UNIFORM_BUFFER_BINDING,
    offset_query: consts::UNIFORM_BUFFER_START,
    size_query: consts::UNIFORM_BUFFER_SIZE,
};
const STORAGE_TARGET: BufferTarget = BufferTarget {
    block_kind: "storage block",
    hint: "`attach` a `Buffer`, or bind a buffer there before the first draw or dispatch",
    buffer_query: consts::SHADER_STORAGE_BUFFER_BINDING,
    offset_query: consts::SHADER_STORAGE_BUFFER_START,
    size_query: consts::SHADER_STORAGE_BUFFER_SIZE,
};
const ATOMIC_TARGET: BufferTarget = BufferTarget {
    block_kind: "atomic counter",
    hint: "bind a buffer there before the first draw or dispatch",
    buffer_query: consts::ATOMIC_COUNTER_BUFFER_BINDING,
    offset_query: consts::ATOMIC_COUNTER_BUFFER_START,
    size_query: consts::ATOMIC_COUNTER_BUFFER_SIZE,
};

/// Whether [`check_unattached_blocks`] has anything to check.
pub(in crate::program) fn has_buffer_blocks(
    program: &Owned<ProgramHandle>,
    reflection: &Reflection,
    uniforms: &UniformTable,
) -> Result<bool, Error> {
    let inspector = Inspector::new(program, reflection)?;
    Ok(inspector.gl.get_program_integer(program.handle, consts::ACTIVE_UNIFORM_BLOCKS) > 0
        || uniforms.iter().any(|uniform| uniform.is_atomic_counter())
        || !inspector.list_storage_blocks().is_empty())
}

/// It queries GL, so it runs only before a program's first draw. In a browser it cannot see a whole
/// buffer that is bound, and returns a description of each block that may therefore have none.
pub(in crate::program) fn check_unattached_blocks(
    program: &LinkedProgram,
) -> Result<Vec<String>, Error> {
    let inspector = Inspector::new(&program.object, &program.reflection)?;
    let (gl, slots) = (inspector.gl, program.resources.slots.borrow());
    let is_attached_at =
        |target, binding| slots.iter().any(|slot| slot.has_binding_point(target, binding));

    let mut unverified = Vec::new();
    for block in &inspector.list_uniform_blocks() {
        let binding = block.binding.unwrap_or_default();
        if !block.is_referenced || is_attached_at(consts::UNIFORM_BUFFER, binding) {
            continue;
        }
        if inspector.capabilities.api == Api::WebGl {
            // glow does not return the buffer there, and a whole buffer has a size of 0, as an unbound point does.
            match gl.get_integer_indexed(consts::UNIFORM_BUFFER_SIZE, binding) as usize {
                0 => unverified.push(UNIFORM_TARGET.describe_requirement(block)),
                size => UNIFORM_TARGET.check_size(block, Some(size), block.size)?,
            }
            continue;
        }
        // Only a browser requires the padding after the last member.
        let members = inspector.list_uniform_members(block);
        let end = members.iter().map(|member| member.variable.get_end()).max();
        let min_size = end.unwrap_or(block.size).clamp(block.size.saturating_sub(15), block.size);
        UNIFORM_TARGET.check_size(block, UNIFORM_TARGET.get_bound_size(gl, binding), min_size)?;
    }

    for block in &mut inspector.list_storage_blocks() {
        let is_attached = slots.iter().any(|slot| slot.has_block_name(&block.name));
        let is_generated = is_generated_name(&block.name) && !program.object.is_borrowed;
        if !block.is_referenced || is_attached || is_generated {
            continue;
        }
        for slot in slots.iter() {
            if let AttachmentType::Counters(counters) = &slot.attachment_type {
                counters.check_binding_is_free(block)?;
            }
        }
        let members = inspector.list_storage_members(block);
        let min_size = members.iter().map(BufferVariable::get_end).max().unwrap_or(0);
        block.size = block.size.max(min_size);
        // If the binding is unknown, any buffer that the user has bound may be the block's.
        let candidates = match block.binding {
            Some(binding) => binding..binding.saturating_add(1),
            None => 0..gl.get_integer(consts::MAX_SHADER_STORAGE_BUFFER_BINDINGS) as u32,
        };
        let mut candidates =
            candidates.filter(|&binding| !is_attached_at(consts::SHADER_STORAGE_BUFFER, binding));
        let bound_size = candidates.find_map(|binding| STORAGE_TARGET.get_bound_size(gl, binding));
        STORAGE_TARGET.check_size(block, bound_size, min_size)?;
    }

    for block in &inspector.list_atomic_counter_buffers() {
        if let Some(binding) = block.binding {
            ATOMIC_TARGET.check_size(
                block,
                ATOMIC_TARGET.get_bound_size(gl, binding),
                block.size,
            )?;
        }
    }
    Ok(unverified)
}

impl BufferTarget {
    /// The number of bytes that are accessible at `binding`, or `None` if it has no buffer.
    fn get_bound_size(&self, gl: &Backend, binding: u32) -> Option<usize> {
        let query = |name| gl.get_integer_indexed(name, binding);
        let buffer = BufferHandle::from_id(query(self.buffer_query) as u32)?;
        gl.bind_buffer(consts::COPY_WRITE_BUFFER, Some(buffer));
        let buffer_size = i64::from(gl.get_buffer_size(consts::COPY_WRITE_BUFFER).cast_unsigned());
        let available = buffer_size.saturating_sub(query(self.offset_query)).max(0);
        // The range's size is 0 after `glBindBufferBase`.
        let range_size = query(self.size_query);
        Some(if range_size > 0 { range_size.min(available) } else { available } as usize)
    }

    fn check_size(
        &self,
        block: &ActiveBlock,
        bound_size: Option<usize>,
        min_size: usize,
    ) -> Result<(), Error> {
        let (requirement, hint) = (self.describe_requirement(block), self.hint);
        match bound_size {
            Some(size) if size >= min_size => Ok(()),
            Some(size) => Err(error!(Mismatch, "{requirement} has only {size} bytes: {hint}")),
            None => Err(error!(Mismatch, "{requirement} has no buffer: {hint}")),
        }
    }

    fn describe_requirement(&self, block: &ActiveBlock) -> String {
        let ActiveBlock { name, binding, size, .. } = block;
        let requirement = if *size > 0 { format!("{size} bytes") } else { "a buffer".to_owned() };
        let binding = binding.map_or_default(|binding| format!(", {binding},"));
        format!("{} `{name}` needs {requirement}, and its binding point{binding}", self.block_kind)
    }
}

/// Finds out whether a browser accepts the program's draws, by making an empty one. The program is in
/// use, and its vertex array is bound. `unverified` is the result of [`check_unattached_blocks`].
pub(in crate::program) fn probe_blocks_in_browser(
    gl: &Backend,
    primitive: Primitive,
    unverified: &[String],
) -> Result<(), Error> {
    // GL holds one error of each kind, and earlier ones would be mistaken for the draw's.
    (0..8).take_while(|_| gl.get_error() != 0).for_each(drop);
    // SAFETY: it has no vertices, so it reads nothing. With no instances, Chromium would not validate it.
    unsafe { gl.draw_arrays_instanced(primitive.gl_mode(), 0, 0, 1) };
    if gl.get_error() != consts::INVALID_OPERATION {
        return Ok(());
    }
    let mut causes = String::new();
    for block in unverified {
        causes += &format!("\n  {block} has no buffer or too small a one");
    }
    Err(error!(
        Mismatch,
        "the browser rejects the draw, and its console says why. Most likely:{causes}\nhelp: {}",
        UNIFORM_TARGET.hint
    ))
}
