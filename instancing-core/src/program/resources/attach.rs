//! Finds the block that an attachment's name refers to, checks its type, and chooses its binding point.

use std::rc::Rc;

use super::inspector::{ActiveBlock, Inspector};
use super::storage_layout::check_storage_block;
use super::uniform_layout::check_uniform_block;
use super::{
    Attachment, AttachmentSlot, AttachmentType, BindingPoint, BlockKind, RequiredResource,
    Resources, find_free_binding,
};
use crate::backend::{FunctionGroup, consts};
use crate::buffer::{MIN_BUFFER_SIZE, RawBuffer};
use crate::context::Api;
use crate::error::{Error, error};
use crate::glsl::codegen::RecordType;
use crate::glsl::preprocess::is_generated_name;
use crate::glsl::reflect::{Resource, ResourceKind};
use crate::program::LinkedProgram;
use crate::program::suggest::format_names;

/// A bound on the padding that a driver may add to a block.
const MAX_BLOCK_PADDING: usize = 1 << 16;
const UNIFORM_BLOCK: ResourceKind = ResourceKind::UniformBlock { has_instance_name: false };

impl Resources {
    pub(in crate::program) fn attach(
        &self,
        program: &LinkedProgram,
        name: &str,
        attachment: &Attachment<'_>,
    ) -> Result<(), Error> {
        let inspector = Inspector::new(&program.object, &program.reflection)?;
        let attachment_type = attachment.attachment_type.clone();
        let request = AttachRequest { program, inspector, name, attachment_type: &attachment_type };
        let point = match self.required.iter().find(|required| required.resource.name == name) {
            Some(required) => Some(request.resolve_generated(required)?),
            None => request.resolve_declared()?,
        };
        attachment.pad_for(&point)?;
        let mut slots = self.slots.borrow_mut();
        slots.retain(|slot| {
            // The first block of an array has two names, which resolve to the same binding point.
            slot.name != name
                && point.as_ref().is_none_or(|it| !slot.has_binding_point(it.gl_target(), it.index))
        });
        if let Some(BindingPoint { index, kind }) = &point {
            match *kind {
                BlockKind::UniformBlock { block_index, .. } => {
                    inspector.gl.uniform_block_binding(inspector.handle, block_index, *index);
                }
                BlockKind::DeclaredStorage { is_readonly: false, .. } => {
                    self.has_writable_storage.set(true);
                }
                _ => {}
            }
        }
        self.has_slots.set(true);
        let (name, buffer) = (name.to_owned(), Rc::clone(attachment.buffer));
        slots.push(AttachmentSlot { name, buffer, attachment_type, point, bound: None });
        Ok(())
    }
}

/// The arguments of one call of `attach`.
struct AttachRequest<'a> {
    program: &'a LinkedProgram,
    inspector: Inspector<'a>,
    name: &'a str,
    attachment_type: &'a AttachmentType,
}

impl AttachRequest<'_> {
    /// For an active resource of a header.
    fn resolve_generated(&self, required: &RequiredResource) -> Result<BindingPoint, Error> {
        let Inspector { gl, handle, .. } = self.inspector;
        let RequiredResource { resource, storage_binding } = required;
        self.check_kind(&resource.kind)?;
        let block_name = resource.block_name();
        let Some(index) = *storage_binding else {
            let block_index = gl.get_uniform_block_index(handle, &block_name).unwrap_or(0);
            return self.resolve_uniform_block(block_index, block_name);
        };
        let blocks = self.inspector.list_storage_blocks();
        let size = blocks.iter().find(|block| block.name == block_name).map_or(0, |it| it.size);
        let kind = BlockKind::GeneratedStorage {
            length_location: gl.get_uniform_location(handle, &resource.length_uniform()),
            placeholder: self.create_placeholder(size)?,
        };
        Ok(BindingPoint { index, kind })
    }

    /// For any other name. Returns `None` for a block that is declared and inactive.
    fn resolve_declared(&self) -> Result<Option<BindingPoint>, Error> {
        let (Inspector { gl, handle, reflection, .. }, name) = (self.inspector, self.name);
        if let Some(block_index) = gl.get_uniform_block_index(handle, name) {
            return self.resolve_uniform_block(block_index, name.to_owned()).map(Some);
        }
        let blocks = self.inspector.list_storage_blocks();
        let first_element_name = format!("{name}[0]");
        let active_block =
            blocks.iter().find(|it| it.name == name || it.name == first_element_name);
        if active_block.is_some() || reflection.buffer_blocks.keys().contains(name) {
            let &AttachmentType::Records(record) = self.attachment_type else {
                return Err(error!(
                    Mismatch,
                    "`{name}` is a `buffer` block, which takes a `Buffer` or `Stream`, and was given {}: attach what it takes, or change the shader",
                    self.get_kind()
                ));
            };
            let Some(block) = active_block else { return Ok(None) };
            return self.resolve_storage_block(block, &blocks, record).map(Some);
        }

        let mut kinds = Vec::new();
        for included in &reflection.resources {
            kinds.extend((included.resource.name == name).then_some(&included.resource.kind));
        }
        kinds.extend(
            reflection.uniform_blocks.iter().any(|it| it.name == name).then_some(&UNIFORM_BLOCK),
        );
        match kinds[..] {
            [] => Err(self.build_unknown_name_error(&blocks)),
            _ if kinds.iter().any(|kind| self.check_kind(kind).is_ok()) => Ok(None),
            [kind, ..] => Err(self.build_kind_error(kind)),
        }
    }

    fn resolve_uniform_block(&self, index: u32, gl_name: String) -> Result<BindingPoint, Error> {
        let AttachmentType::Block(layout) = self.attachment_type else {
            return Err(self.build_kind_error(&UNIFORM_BLOCK));
        };
        let block = self.inspector.query_uniform_block(index, gl_name);
        check_uniform_block(self.inspector, self.name, &block, layout)?;
        let size = block.size.clamp(layout.size, layout.size + MAX_BLOCK_PADDING);
        let kind = BlockKind::UniformBlock { block_index: block.index, size };
        for slot in self.program.resources.slots.borrow().iter() {
            if let Some(point) = &slot.point
                && let BlockKind::UniformBlock { block_index, .. } = point.kind
                && block_index == block.index
            {
                return Ok(BindingPoint { index: point.index, kind });
            }
        }
        let used = list_other_bindings(&block, &self.inspector.list_uniform_blocks());
        let limit = self.inspector.gl.get_integer(consts::MAX_UNIFORM_BUFFER_BINDINGS);
        Ok(BindingPoint { index: find_free_binding(self.name, limit, &used)?, kind })
    }

    /// On the desktop the block moves to the highest free binding point, so that the user's own
    /// points are left alone. ES cannot change a binding after the link.
    fn resolve_storage_block(
        &self,
        block: &ActiveBlock,
        all_blocks: &[ActiveBlock],
        record: RecordType,
    ) -> Result<BindingPoint, Error> {
        let Inspector { gl, handle, capabilities, reflection } = self.inspector;
        let (name, resources) = (&block.name, &self.program.resources);
        capabilities.check_compute(&format!("the storage `{name}`"))?;
        check_storage_block(name, &self.inspector.list_storage_members(block), record)?;
        let declared = reflection.buffer_blocks.get(block.declared_name());
        let kind = BlockKind::DeclaredStorage {
            is_readonly: declared.is_some_and(|declared| declared.is_readonly),
            placeholder: self.create_placeholder(block.size)?,
        };

        // Without reflection, `binding` comes from the source, so it omits what earlier calls have set.
        let mut used = list_other_bindings(block, all_blocks);
        for slot in resources.slots.borrow().iter() {
            if let Some(point) = &slot.point
                && point.gl_target() == consts::SHADER_STORAGE_BUFFER
            {
                if slot.has_block_name(name) {
                    return Ok(BindingPoint { index: point.index, kind });
                }
                used.push(point.index);
            }
        }
        if capabilities.api == Api::Gl && gl.has_functions(FunctionGroup::StorageBlockBinding) {
            for required in &resources.required {
                used.extend(required.storage_binding);
            }
            let limit = gl.get_integer(consts::MAX_SHADER_STORAGE_BUFFER_BINDINGS);
            let index = find_free_binding(name, limit, &used)?;
            gl.shader_storage_block_binding(handle, block.index, index);
            return Ok(BindingPoint { index, kind });
        }
        let binding = block.get_known_binding()?;
        match all_blocks.iter().find(|it| it.index != block.index && it.binding == block.binding) {
            None => Ok(BindingPoint { index: binding, kind }),
            Some(other) => Err(error!(
                Mismatch,
                "the `buffer` blocks `{name}` and `{}` both have binding {binding}, which ES cannot change after the link: give each its own `layout(binding = n)`",
                other.name
            )),
        }
    }

    /// The buffer that is bound in place of an empty one.
    fn create_placeholder(&self, block_size: usize) -> Result<Box<RawBuffer>, Error> {
        let placeholder = RawBuffer::new(&self.program.object.device, "u8", 1)?;
        placeholder.fill_with_zeros(block_size.clamp(MIN_BUFFER_SIZE, MAX_BLOCK_PADDING))?;
        Ok(Box::new(placeholder))
    }

    /// The kind of resource that takes the attachment.
    fn get_kind(&self) -> ResourceKind {
        match self.attachment_type {
            AttachmentType::Block(_) => UNIFORM_BLOCK,
            AttachmentType::Records(record) => record.resource_kind(),
            AttachmentType::Counters(_) => ResourceKind::Counter,
        }
    }

    fn check_kind(&self, expected: &ResourceKind) -> Result<(), Error> {
        let actual = self.get_kind();
        let is_match =
            *expected == actual || expected.is_uniform_block() && actual.is_uniform_block();
        is_match.ok_or_else(|| self.build_kind_error(expected))
    }

    fn build_kind_error(&self, expected: &ResourceKind) -> Error {
        let (name, actual) = (self.name, self.get_kind());
        if expected.has_same_record_name(&actual) {
            return error!(
                Mismatch,
                "`{name}` takes {expected}, but its header was generated from a struct of that name with other fields or offsets: generate it from this one"
            );
        }
        error!(
            Mismatch,
            "`{name}` takes {expected}, and was given {actual}: attach what it takes, or change the shader"
        )
    }

    fn build_unknown_name_error(&self, storage_blocks: &[ActiveBlock]) -> Error {
        let (Inspector { gl, handle, capabilities, reflection }, name) =
            (self.inspector, self.name);
        let generated_name = Resource { name: name.to_owned(), kind: self.get_kind() }.block_name();
        if self.program.object.is_borrowed
            && capabilities.compute
            && gl.get_storage_block_index(handle, &generated_name).is_some()
        {
            return error!(
                Mismatch,
                "the storage `{name}` comes from a header, in a program of your own: link it with `Program::link`, or bind a buffer with your own GL calls"
            );
        }
        let mut names =
            Vec::from_iter(reflection.resources.iter().map(|it| it.resource.name.clone()));
        names.extend(reflection.uniform_blocks.iter().map(|block| block.name.clone()));
        names.extend(storage_blocks.iter().map(|block| block.name.clone()));
        names.retain(|name| !is_generated_name(name));
        names.sort();
        names.dedup();
        error!(
            Inactive,
            "the program has no block, storage or counter `{}`: it declares {}\n\
             help: use the `name` given to `Headers`, or for a hand-declared block the name before its braces",
            name.escape_debug(),
            format_names(&Vec::from_iter(names.iter().map(String::as_str)))
        )
    }
}

fn list_other_bindings(block: &ActiveBlock, all_blocks: &[ActiveBlock]) -> Vec<u32> {
    all_blocks.iter().filter_map(|it| it.binding.filter(|_| it.index != block.index)).collect()
}
