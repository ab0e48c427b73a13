//! A loader that withholds what a tier lacks, and puts a spy before each real function.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::tiers::Functions::{self, *};

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) name: &'static str,
    pub(crate) arguments: &'a [u64],
    driver_function: &'a dyn Fn() -> u64,
}

impl Call<'_> {
    /// Makes the real call now, so that the spy can alter its outputs.
    pub(crate) fn forward(&self) -> u64 {
        (self.driver_function)()
    }

    /// Whether the argument at `index` is the enumerant `expected`.
    pub(crate) fn has_argument(&self, index: usize, expected: u32) -> bool {
        self.arguments.get(index) == Some(&expected.into())
    }

    pub(crate) fn is_draw_or_dispatch(&self) -> bool {
        self.name.contains("Draw") || self.name == "DispatchCompute"
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "gl{}{:?}", self.name, self.arguments)
    }
}

type Spy = Box<dyn FnMut(Call<'_>) -> Option<u64>>;

thread_local!(static SPY: RefCell<Option<Spy>> = const { RefCell::new(None) });

/// Shows each of the library's calls to `spy`. An answer from it replaces the real call.
pub(crate) fn set(spy: impl FnMut(Call<'_>) -> Option<u64> + 'static) {
    SPY.set(Some(Box::new(spy)));
}

pub(crate) fn reset() {
    SPY.set(None);
}

/// The names of the functions that the library calls during `run`.
pub(crate) fn calls(run: impl FnOnce() -> suite::Outcome) -> suite::Outcome<Vec<&'static str>> {
    let (sender, names) = std::sync::mpsc::channel();
    set(move |call| sender.send(call.name).ok().and(None));
    let outcome = run();
    reset();
    outcome.map(|()| names.iter().collect())
}

/// Removes the size query with which a write that orphans its buffer verifies the allocation.
pub(crate) fn omit_allocation_checks(mut calls: Vec<&str>) -> Vec<&str> {
    calls.dedup_by(|next, previous| [*previous, *next] == ["BufferData", "GetBufferParameteriv"]);
    calls
}

/// An argument or a result, as a number.
trait Word: Copy {
    fn word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

macro_rules! words {
    ($(<$($generic:ident)?> $ty:ty),*) => {$(
        impl<$($generic)?> Word for $ty {
            fn word(self) -> u64 {
                self as u64
            }
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}

words!(<> u8, <> i32, <> u32, <> u64, <> isize, <> f32, <T> *const T, <T> *mut T);

impl Word for () {
    fn word(self) -> u64 {
        0
    }
    fn from_word(_: u64) {}
}

/// The spy for one function. Its types are those of the `gl` crate's wrapper.
macro_rules! thunk {
    ($function:ident, $real:expr, [$($argument:ident)*]) => {{
        static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
        #[allow(non_snake_case, reason = "the types name the values")]
        extern "system" fn thunk<$($argument: Word,)* R: Word>($($argument: $argument),*) -> R {
            let real: extern "system" fn($($argument),*) -> R = unsafe { std::mem::transmute(REAL.load(Relaxed)) };
            let driver_function = &|| real($($argument),*).word();
            let call = Call { name: stringify!($function), arguments: &[$($argument.word()),*], driver_function };
            if let Some(answer) = SPY.with_borrow_mut(|spy| spy.as_mut()?(call)) {
                return R::from_word(answer);
            }
            real($($argument),*)
        }
        fn like<$($argument: Word,)* R: Word>(_: unsafe fn($($argument),*) -> R) -> *const c_void {
            thunk::<$($argument,)* R> as *const c_void
        }
        REAL.store($real.cast_mut(), Relaxed);
        like(gl::$function)
    }};
}

macro_rules! functions {
    ($($tiers:pat => { $($arguments:tt $($function:ident)*;)* })*) => {
        /// Null for a function that the tier lacks, or that the library has no business with.
        pub(crate) fn wrap(name: &CStr, real: *const c_void, tier: Functions) -> *const c_void {
            let name = name.to_str().unwrap().trim_start_matches("gl");
            // ES has this function only under its extension's name.
            let (name, tier) = if (name, tier) == ("BufferStorageEXT", Es32) { ("BufferStorage", All) } else { (name, tier) };
            match (name, tier) {
                $($($((stringify!($function), $tiers) => thunk!($function, real, $arguments),)*)*)*
                _ => std::ptr::null(),
            }
        }
    };
}

functions! {
    _ => {
        [A B C] BindBufferBase UniformBlockBinding;
        [A B C D E] BindBufferRange;
    }
    Es32 | All => {
        [A] MemoryBarrier;
        [A B] DrawArraysIndirect;
        [A B C] DispatchCompute DrawElementsIndirect;
    }
    _ => {
        [A] IsEnabled;
        [A B] GetUniformBlockIndex;
        [A B C] GetInteger64i_v GetUniformiv;
        [A B C D] GetAttachedShaders GetShaderSource GetActiveUniformBlockiv;
        [A B C D E] GetActiveUniformBlockName GetActiveUniformsiv;
    }
    Es32 | All => {
        [A B C] GetProgramResourceIndex;
        [A B C D] GetProgramInterfaceiv;
        [A B C D E F] GetProgramResourceName;
        [A B C D E F G H] GetProgramResourceiv;
    }
    Es32 | Gl41 | All => {
        [A B] PatchParameteri;
    }
    _ => {
        [] CreateProgram Flush GetError;
        [A] UnmapBuffer;
        [A B C D E] CopyBufferSubData;
        [A] GetString Enable Disable BindVertexArray EnableVertexAttribArray CreateShader DeleteShader
            CompileShader DeleteProgram IsProgram LinkProgram UseProgram DeleteSync;
        [A B] GetStringi GetIntegerv GenBuffers DeleteBuffers BindBuffer GenVertexArrays DeleteVertexArrays
            VertexAttribDivisor AttachShader DetachShader GetAttribLocation GetUniformLocation FenceSync
            Uniform1f Uniform1i Uniform1ui;
        [A B C] GetBufferParameteriv GetShaderiv GetProgramiv BindAttribLocation ClientWaitSync
            Uniform1fv Uniform2fv Uniform3fv Uniform4fv Uniform1iv Uniform2iv Uniform3iv Uniform4iv
            Uniform1uiv Uniform2uiv Uniform3uiv Uniform4uiv Uniform2f Uniform2i Uniform2ui;
        [A B C D] BufferData BufferSubData MapBufferRange TransformFeedbackVaryings ShaderSource GetShaderInfoLog GetProgramInfoLog
            DrawArraysInstanced UniformMatrix2fv UniformMatrix2x3fv UniformMatrix2x4fv UniformMatrix3x2fv
            UniformMatrix3fv UniformMatrix3x4fv UniformMatrix4x2fv UniformMatrix4x3fv UniformMatrix4fv
            Uniform3f Uniform3i Uniform3ui;
        [A B C D E] VertexAttribIPointer DrawElementsInstanced Uniform4f Uniform4i Uniform4ui;
        [A B C D E F] VertexAttribPointer;
        [A B C D E F G] GetActiveAttrib GetActiveUniform;
    }
    _ => {
        [A] ActiveTexture;
        [A B] GenTextures DeleteTextures BindTexture BindSampler PixelStorei GetBooleanv;
        [A B C] TexParameteri GetTexParameteriv;
    }
    Es30 | Es32 | All => {
        [A B C D E] TexStorage2D;
        [A B C D E F G H I] TexSubImage2D;
    }
    Es32 | Gl33 | Gl41 | All => {
        [A B C] TexBuffer;
        [A B C D E F] DrawElementsInstancedBaseVertex;
    }
    Gl33 | Gl41 | All => {
        [A] PrimitiveRestartIndex;
    }
    Gl41 | All => {
        [A B C] Uniform1dv Uniform2dv Uniform3dv Uniform4dv;
        [A B C D] UniformMatrix2dv UniformMatrix2x3dv UniformMatrix2x4dv UniformMatrix3x2dv UniformMatrix3dv
            UniformMatrix3x4dv UniformMatrix4x2dv UniformMatrix4x3dv UniformMatrix4dv;
        [A B C D E] VertexAttribLPointer;
    }
    Es32 | All => {
        [A B] VertexAttribBinding;
        [A B C D] BindVertexBuffer VertexAttribIFormat;
        [A B C D E] VertexAttribFormat;
    }
    All => {
        [A B C] ShaderStorageBlockBinding;
        [A B C D] BufferStorage MultiDrawArraysIndirect VertexAttribLFormat;
        [A B C D E] DrawArraysInstancedBaseInstance MultiDrawElementsIndirect;
        [A B C D E F G] DrawElementsInstancedBaseVertexBaseInstance;
    }
}
