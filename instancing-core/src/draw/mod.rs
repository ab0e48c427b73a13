//! Passes: setting uniforms, drawing and dispatching.
//!
//! Every kind of draw goes through a [`Submission`], which has one validation step and one
//! submission step.

#[cfg(feature = "compute")]
pub(crate) mod compute;
mod fetch;
mod submission;

use std::fmt;

use submission::Submission;

use crate::buffer::DrawListBuffers;
use crate::error::Error;
use crate::format::UniformType;
use crate::glsl::codegen::fetch::has_fetched_buffer;
use crate::layout::VertexLayout;
use crate::program::{Program, Uniform, UniformSlice};
use crate::validate::{Draw, IndirectCommand};
use crate::vertex_array::VertexArray;

/// A bound [`Program`], from [`Program::bind`]. While it exists the library caches what is bound,
/// which makes repeated draws cheap.
///
/// Until you drop it, your own GL calls must not change the program or the vertex array. They may
/// change textures, framebuffers and render state. Passes may overlap, and objects may be created,
/// written and dropped during one.
///
/// ```
/// use instancing_core::{Buffer, Context, Draw, Error, Program, VertexArray, VertexLayout};
///
/// #[derive(Clone, Copy, VertexLayout)]
/// #[per_instance]
/// struct Dot {
///     x: f32,
/// }
///
/// fn draw_dots(gl: &Context) -> Result<(), Error> {
///     let vertex = "#pragma vertex_layout\nvoid main() { gl_Position = vec4(x, 0, 0, 1); }";
///     let program = Program::<Dot>::new(gl, vertex, "void main() {}")?;
///     let ten_dots = VertexArray::new(gl, &Buffer::new(gl, &[Dot { x: 0.0 }; 10])?)?;
///     let point = Draw::points().vertices(0..1);
///
///     let pass = program.bind();
///     pass.draw(&ten_dots, point.instances(5..10))?;
///     assert!(pass.draw(&ten_dots, point.instances(5..11)).is_err());
///     drop(pass); // other renderers may run now
///     Ok(())
/// }
/// # draw_dots(&stage::headless().unwrap().1).unwrap();
/// ```
#[must_use = "a pass draws nothing by itself"]
pub struct Pass<'a, L> {
    program: &'a Program<L>,
}

impl<L> Program<L> {
    /// Binds the program and its attachments, and returns a pass for setting uniforms and drawing.
    pub fn bind(&self) -> Pass<'_, L> {
        // If the context is lost, the pass's next call returns the error.
        _ = self.linked.use_program();
        Pass { program: self }
    }
}

impl<L> Drop for Pass<'_, L> {
    fn drop(&mut self) {
        self.program.linked.device().end_pass();
    }
}

impl<L> Pass<'_, L> {
    /// Sets a uniform of this pass's program. It keeps the value in later passes.
    ///
    /// # Errors
    ///
    /// If the uniform is another program's, a sampler is given a texture unit that the device lacks
    /// or that is reserved for `#[layout(fetch)]`, or the context is lost.
    #[inline]
    pub fn set<T: UniformType>(&self, uniform: &Uniform<T>, value: T) -> Result<(), Error> {
        uniform.set(&self.program.linked, value)
    }

    /// Sets the first elements of a uniform array. The others keep their values.
    ///
    /// # Errors
    ///
    /// As [`set`](Self::set), and if `values` is longer than the array's declared length. If that is
    /// not a literal, or one macro or constant that is, surplus values are ignored.
    pub fn set_slice<T: UniformType + Copy>(
        &self,
        uniform: &UniformSlice<T>,
        values: &[T],
    ) -> Result<(), Error> {
        uniform.set(&self.program.linked, values)
    }
}

impl<L: VertexLayout> Pass<'_, L> {
    /// Draws `array`. A steady draw makes no allocation, and no GL query unless the layout has
    /// `#[layout(fetch)]`. An empty draw does nothing.
    ///
    /// # Errors
    ///
    /// Nothing is drawn if:
    /// - the draw would read outside a buffer, or no GL call can express it (see [`Draw`]);
    /// - the context or the program's stages cannot take its primitive;
    /// - the shader reads `gl_BaseVertex` or `gl_BaseInstance`, and GL's call cannot carry that base;
    /// - samplers of two types share a texture unit;
    /// - a header's resource has nothing attached or, on the program's first draw, a block or an
    ///   atomic counter that you declared has no buffer or too small a one;
    /// - the array belongs to another context, or the context is lost.
    #[inline(always)]
    pub fn draw(&self, array: &VertexArray<L>, draw: Draw) -> Result<(), Error> {
        let mut submission = self.begin_submission(array)?;
        match submission.validate::<L>(draw)? {
            // SAFETY: the call was just validated by this submission.
            Some(call) if const { has_fetched_buffer::<L>() } => unsafe {
                fetch::submit_fetched(&mut submission, &[call])?
            },
            // SAFETY: as above.
            Some(call) => unsafe { submission.submit(&call) },
            None => {}
        }
        Ok(())
    }

    /// Validates all of `draws`, and then draws what [`draw`](Self::draw) would for each, in order.
    ///
    /// With [`multi_draw_indirect`](crate::Capabilities::multi_draw_indirect) that is one GL call.
    /// It takes another wherever the primitive or the patch size changes, or the start of `.instances`
    /// changes in a layout with several non-zero divisors; `.base_instance` never splits the list.
    /// A shader that reads `gl_DrawID` gets one call for each draw, so the value is always 0,
    /// unless the program is your own and its source is unavailable. So does a layout with
    /// `#[layout(fetch)]`, and a view with a constant on a context without attribute binding.
    /// With [`webgl_multi_draw`](crate::Capabilities::webgl_multi_draw), fetched draws of
    /// consecutive records share calls.
    ///
    /// A list counts as one draw for a shader that writes storage: like the instances of one draw,
    /// its draws need not see each other's stores. Later calls do.
    ///
    /// # Errors
    ///
    /// As [`draw`](Self::draw), with the [index](Error::draw_position) of the first invalid draw.
    /// Nothing is drawn then.
    pub fn draw_many(&self, array: &VertexArray<L>, draws: &[Draw]) -> Result<(), Error> {
        let mut submission = self.begin_submission(array)?;
        let list = &mut *self.program.linked.draw_list_buffers.borrow_mut();
        submission.validate_list::<L>(draws, list, |_| {})?;
        if const { has_fetched_buffer::<L>() } {
            // SAFETY: this submission validated the calls.
            return unsafe { fetch::submit_fetched(&mut submission, &list.calls) };
        }
        if submission.can_use_indirect_commands()
            && (2..=DrawListBuffers::MAX_COMMAND_COUNT).contains(&list.calls.len())
        {
            let commands =
                list.upload_commands(&array.raw.object.device, submission.is_indexed())?;
            // SAFETY: this submission validated the calls, and `commands` holds exactly those.
            unsafe {
                submission.submit_indirect(&list.calls, commands, size_of::<IndirectCommand>())
            };
        } else {
            // SAFETY: this submission validated the calls.
            list.calls.iter().for_each(|call| unsafe { submission.submit(call) });
        }
        Ok(())
    }

    #[inline(always)]
    fn begin_submission<'a>(&'a self, array: &'a VertexArray<L>) -> Result<Submission<'a>, Error> {
        let program = &self.program.linked;
        if const { has_fetched_buffer::<L>() } {
            program.fetch.set_units(program.ensure_in_use()?);
        }
        Submission::begin(program, &array.raw)
    }
}

impl<L> fmt::Debug for Pass<'_, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pass").field(self.program).finish()
    }
}
