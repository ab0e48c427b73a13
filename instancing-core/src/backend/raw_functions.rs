//! The functions that glow lacks or cannot call correctly. Both back ends call them through pointers
//! from the user's loader, so glow has them only with `Options::glow_loader`.

use std::ffi::{CStr, CString, c_char, c_void};

use super::consts::{self, ScalarQuery};
use super::reflection::{MAX_NAME_SIZE, clamp_count, query_string, query_value};
use super::{Backend, ByteOffset, FunctionGroup, ProgramHandle};

macro_rules! raw_functions {
    ($($field:ident: $name:literal fn($($ty:ty),*) $(-> $output:ty)?;)*) => {
        #[derive(Clone, Copy, Debug, Default)]
        #[allow(clippy::type_complexity, reason = "the signatures are GL's")]
        pub struct RawFunctions {
            $($field: Option<unsafe extern "system" fn($($ty),*) $(-> $output)?>,)*
        }

        impl RawFunctions {
            /// # Safety
            ///
            /// `loader` returns GL's function of each name, or null.
            #[allow(clippy::missing_transmute_annotations, reason = "each field gives the type")]
            pub(crate) unsafe fn load(loader: &mut dyn FnMut(&CStr) -> *const c_void) -> Self {
                // SAFETY: these are GL's signatures, with `usize` for an offset. Null becomes `None`.
                unsafe { Self { $($field: std::mem::transmute(loader($name)),)* } }
            }
        }
    };
}

raw_functions! {
    multi_draw_arrays_indirect: c"glMultiDrawArraysIndirect" fn(u32, usize, i32, i32);
    multi_draw_elements_indirect: c"glMultiDrawElementsIndirect" fn(u32, u32, usize, i32, i32);
    primitive_restart_index: c"glPrimitiveRestartIndex" fn(u32);
    transform_feedback_varyings: c"glTransformFeedbackVaryings" fn(u32, i32, *const *const c_char, u32);
    get_program: c"glGetProgramiv" fn(u32, u32, *mut i32);
    get_program_interface: c"glGetProgramInterfaceiv" fn(u32, u32, u32, *mut i32);
    get_program_resource_index: c"glGetProgramResourceIndex" fn(u32, u32, *const c_char) -> u32;
    get_program_resource_name: c"glGetProgramResourceName" fn(u32, u32, u32, i32, *mut i32, *mut c_char);
    get_program_resource: c"glGetProgramResourceiv" fn(u32, u32, u32, i32, *const u32, i32, *mut i32, *mut i32);
}

impl RawFunctions {
    pub(super) fn get_groups(&self) -> impl Iterator<Item = FunctionGroup> {
        let has_multi_draw = self.multi_draw_arrays_indirect.is_some()
            && self.multi_draw_elements_indirect.is_some();
        let has_program_interface = self.get_program_interface.is_some()
            && self.get_program_resource_name.is_some()
            && self.get_program_resource.is_some();
        let groups = [
            has_multi_draw.then_some(FunctionGroup::MultiDraw),
            self.primitive_restart_index.map(|_| FunctionGroup::RestartIndex),
            has_program_interface.then_some(FunctionGroup::ProgramInterface),
        ];
        groups.into_iter().flatten()
    }
}

impl Backend {
    /// `index_type` is `None` for a draw without indices. It needs `FunctionGroup::MultiDraw`.
    ///
    /// # Safety
    ///
    /// Each command is inside the bound indirect buffer, and reads only inside the array's buffers.
    pub(crate) unsafe fn multi_draw_indirect(
        &self,
        mode: u32,
        index_type: Option<u32>,
        ByteOffset(offset): ByteOffset,
        draw_count: i32,
        stride: i32,
    ) {
        let functions =
            self.raw.multi_draw_arrays_indirect.zip(self.raw.multi_draw_elements_indirect);
        let (draw_arrays, draw_elements) = functions.expect("the caller checks the function group");
        // SAFETY: the context is current, and the caller guarantees the rest.
        unsafe {
            match index_type {
                None => draw_arrays(mode, offset as usize, draw_count, stride),
                Some(ty) => draw_elements(mode, ty, offset as usize, draw_count, stride),
            }
        }
    }

    /// It needs `FunctionGroup::RestartIndex`.
    pub(crate) fn primitive_restart_index(&self, index: u32) {
        let function =
            self.raw.primitive_restart_index.expect("the caller checks the function group");
        // SAFETY: the context is current.
        unsafe { function(index) };
    }

    /// Links `program`, with `varyings` as its interleaved transform feedback outputs.
    ///
    /// NVIDIA's driver on Windows stores the pointers to the names and reads them during the link
    /// (Magnum's `nv-windows-dangling-transform-feedback-varying-names`), so they outlive it. glow's
    /// own function frees them earlier.
    pub(crate) fn link_with_feedback(&self, program: ProgramHandle, varyings: &[&str]) {
        let names =
            Vec::from_iter(varyings.iter().map(|&name| CString::new(name).unwrap_or_default()));
        let pointers = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        match self.raw.transform_feedback_varyings {
            _ if varyings.is_empty() => {}
            // SAFETY: the context is current, and `pointers` holds that many C strings.
            Some(function) => unsafe {
                let count = pointers.len() as i32;
                function(program.id(), count, pointers.as_ptr(), consts::INTERLEAVED_ATTRIBS);
            },
            None => self.transform_feedback_varyings(program, varyings),
        }
        self.link_program(program);
    }

    /// The local size of a linked compute program. glow's query has an output of one integer.
    pub(crate) fn get_work_group_size(&self, program: ProgramHandle) -> Option<[u32; 3]> {
        let mut size = [0; 3];
        // SAFETY: the context is current, and this query writes three integers.
        unsafe {
            self.raw.get_program?(program.id(), consts::COMPUTE_WORK_GROUP_SIZE, size.as_mut_ptr())
        };
        Some(size.map(i32::cast_unsigned))
    }

    /// The number of active resources in `interface`.
    pub(crate) fn get_resource_count(&self, program: ProgramHandle, interface: u32) -> u32 {
        self.raw.get_program_interface.map_or(0, |function| {
            // SAFETY: the context is current, and this query writes one integer.
            clamp_count(query_value(|count| unsafe {
                function(program.id(), interface, consts::ACTIVE_RESOURCES, count);
            }))
        })
    }

    pub(crate) fn get_resource_index(
        &self,
        program: ProgramHandle,
        interface: u32,
        name: &str,
    ) -> Option<u32> {
        let (function, name) = (self.raw.get_program_resource_index?, CString::new(name).ok()?);
        // SAFETY: the context is current, and `name` is a C string.
        let index = unsafe { function(program.id(), interface, name.as_ptr()) };
        (index != consts::INVALID_INDEX).then_some(index)
    }

    pub(crate) fn get_resource_name(
        &self,
        program: ProgramHandle,
        interface: u32,
        index: u32,
    ) -> String {
        let size = self.get_resource_integer(program, interface, index, consts::NAME_LENGTH);
        self.raw.get_program_resource_name.map_or_default(|function| {
            // SAFETY: the context is current, and the output has `size` bytes.
            query_string(size.min(MAX_NAME_SIZE), |size, len, name| unsafe {
                function(program.id(), interface, index, size, len, name);
            })
        })
    }

    pub(crate) fn get_resource_integer(
        &self,
        program: ProgramHandle,
        interface: u32,
        index: u32,
        property: ScalarQuery,
    ) -> i32 {
        self.raw.get_program_resource.map_or(0, |function| {
            // SAFETY: the context is current, and the call is given one property and one output.
            query_value(|value| unsafe {
                function(program.id(), interface, index, 1, &property.0, 1, &mut 0, value);
            })
        })
    }
}
