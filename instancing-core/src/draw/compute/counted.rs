//! Indirect draws whose instance counts come from a compute shader.

use std::cell::RefCell;
use std::fmt;
use std::mem::offset_of;
use std::rc::Rc;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::backend::workarounds::Workaround;
use crate::context::Context;
use crate::draw::Pass;
use crate::error::{Error, error};
use crate::glsl::codegen::Counter;
use crate::layout::VertexLayout;
use crate::program::{
    Attach, Attachment, AttachmentType, ClampProgram, CountedCommand, DrawCounters,
};
use crate::validate::{Draw, GL_INT_MAX, IndirectCommand};
use crate::vertex_array::VertexArray;

const MAX_DRAW_COUNT: usize = 1 << 20;

/// A list of draws whose instances a compute shader claims, as it culls them or sorts them into
/// levels of detail. [`Pass::draw_counted`] draws them with no read-back.
///
/// Each draw's `.instances` is the range that it may fill. [Attach](crate::Program::attach) the list
/// to a shader that includes a [counter](crate::glsl::Headers::add_counter), and
/// [`clear`](Self::clear) it before each frame's dispatch.
pub struct CountedDraws {
    draws: Box<[Draw]>,
    buffers: Rc<DrawCounters>,
    /// The contents of the two buffers when no instance is claimed.
    cleared_counters: Box<[Counter]>,
    cleared_commands: RefCell<Box<[CountedCommand]>>,
    /// Scratch memory: the index of each draw that is not empty.
    draw_indices: RefCell<Vec<usize>>,
}

impl CountedDraws {
    /// Up to 1,048,576 draws, with no instance claimed.
    ///
    /// # Errors
    ///
    /// If a draw has no `.instances` or has a `.base_instance`, the context is older than GL 4.3 or
    /// ES 3.1 or is lost, or the allocation fails.
    pub fn new(gl: &Context, draws: &[Draw]) -> Result<Self, Error> {
        gl.capabilities().check_compute("`CountedDraws`")?;
        if draws.len() > MAX_DRAW_COUNT {
            return Err(error!(
                Range,
                "{} counted draws exceed the limit of {MAX_DRAW_COUNT}: split the list",
                draws.len()
            ));
        }
        let counters = draws.iter().enumerate().map(|(index, draw)| {
            create_counter(draw).map_err(|error| error.with_draw_index(index))
        });
        let counters: Box<[Counter]> = counters.collect::<Result<_, _>>()?;
        let commands: Box<[CountedCommand]> = counters
            .iter()
            .map(|&Counter { capacity, .. }| CountedCommand { capacity, ..Default::default() })
            .collect();
        let buffers = DrawCounters::new(gl.device(), ClampProgram::get_shared(gl.device())?)?;
        buffers.counters.replace(cast_slice(&counters))?;
        buffers.commands.replace(cast_slice(&commands))?;
        Ok(Self {
            draws: draws.into(),
            buffers: Rc::new(buffers),
            cleared_counters: counters,
            cleared_commands: RefCell::new(commands),
            draw_indices: RefCell::default(),
        })
    }

    /// Resets each draw's count to 0. Until then, claims add up over dispatches.
    ///
    /// # Errors
    ///
    /// If the context is lost.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.buffers.counters.upload(0, cast_slice(&self.cleared_counters))?;
        self.buffers.commands.upload(0, cast_slice(self.cleared_commands.get_mut()))
    }

    /// The instance count of each draw. It waits for the GPU, so it suits tests and tools.
    ///
    /// # Errors
    ///
    /// As [`Buffer::read`](crate::Buffer::read).
    pub fn counts(&self) -> Result<Vec<usize>, Error> {
        let mut commands = vec![CountedCommand::default(); self.draws.len()];
        self.buffers.commands.download(cast_slice_mut(&mut commands))?;
        Ok(commands.iter().map(|command| command.instance_count as usize).collect())
    }

    /// Sets every word of the command at `index` but its instance count, unless they are set already.
    fn update_command(
        &self,
        index: usize,
        [count, _, offsets @ ..]: IndirectCommand,
    ) -> Result<(), Error> {
        let command = &mut self.cleared_commands.borrow_mut()[index];
        if (command.count, command.offsets) != (count, offsets) {
            let (buffer, start) = (&self.buffers.commands, index * size_of::<CountedCommand>());
            buffer.upload(start + offset_of!(CountedCommand, count), cast_slice(&[count]))?;
            buffer.upload(start + offset_of!(CountedCommand, offsets), cast_slice(&offsets))?;
            (command.count, command.offsets) = (count, offsets);
        }
        Ok(())
    }
}

fn create_counter(draw: &Draw) -> Result<Counter, Error> {
    match draw.instance_range() {
        None => Err(error!(
            Range,
            "the counted draw `{draw:?}` has no `.instances`: give it the range that it may fill"
        )),
        Some(_) if draw.instance_base() > 0 => Err(error!(
            Range,
            "the counted draw `{draw:?}` has a `.base_instance`: add that to its `.instances` instead"
        )),
        Some(range) if range.start > range.end || range.end > GL_INT_MAX as usize => Err(error!(
            Range,
            "the counted draw `{draw:?}` has the invalid instance range {range:?}; expected start <= end <= {GL_INT_MAX}"
        )),
        Some(range) => Ok(Counter {
            first_instance: range.start as u32,
            capacity: range.len() as u32,
            ..Counter::default()
        }),
    }
}

impl<L: VertexLayout> Pass<'_, L> {
    /// Draws the instances that shaders have claimed in each draw of `counted`, with no read-back.
    /// Each draw is validated at its full capacity.
    ///
    /// # Errors
    ///
    /// As [`draw_many`](Self::draw_many), and if the layout has `#[layout(fetch)]` or `counted`
    /// belongs to another context.
    pub fn draw_counted(
        &self,
        array: &VertexArray<L>,
        counted: &CountedDraws,
    ) -> Result<(), Error> {
        if let Some(buffer) = L::BUFFERS.iter().find(|buffer| buffer.fetched) {
            return Err(error!(
                Unsupported,
                "`{}` is fetched, and `draw_counted` needs attributes: remove `#[layout(fetch)]`",
                buffer.record
            ));
        }
        let (program, commands) = (&self.program.linked, &counted.buffers.commands);
        let mut submission = self.begin_submission(array)?;
        if !Rc::ptr_eq(&commands.device, &program.object.device) {
            return Err(error!(
                Foreign,
                "the `CountedDraws` belong to another `Context`: create them with this one"
            ));
        }
        let list = &mut *program.draw_list_buffers.borrow_mut();
        let draw_indices = &mut *counted.draw_indices.borrow_mut();
        draw_indices.clear();
        submission.validate_list::<L>(&counted.draws, list, |index| draw_indices.push(index))?;
        for (call, &index) in list.calls.iter().zip(&*draw_indices) {
            counted.update_command(index, call.to_indirect_command(submission.is_indexed()))?;
        }

        if program.device().uses_workaround(Workaround::ReadCountsForDivisors)
            && L::BUFFERS.iter().any(|buffer| buffer.divisor > 1)
        {
            for (draw, count) in counted.draws.iter().zip(counted.counts()?) {
                let first = draw.instance_range().unwrap_or_default().start;
                if let Some(call) =
                    submission.validate::<L>(draw.instances(first..first + count))?
                {
                    // SAFETY: the call was just validated by this submission.
                    unsafe { submission.submit(&call) };
                }
            }
            return Ok(());
        }
        let mut remaining_calls = &list.calls[..];
        // An empty draw has no call, so it ends a run of calls whose commands are consecutive.
        for run in draw_indices.chunk_by(|a, b| a + 1 == *b) {
            let calls = remaining_calls.split_off(..run.len()).unwrap_or_default();
            let address =
                commands.address().offset_by((run[0] * size_of::<CountedCommand>()) as u32);
            // SAFETY: each command has the arguments of its validated call, and the clamp shader
            // limits its instance count to that of the call.
            unsafe { submission.submit_indirect(calls, address, size_of::<CountedCommand>()) };
        }
        Ok(())
    }
}

impl Attach for CountedDraws {
    fn attachment(&self) -> Attachment<'_> {
        let attachment_type = AttachmentType::Counters(Rc::clone(&self.buffers));
        Attachment { buffer: &self.buffers.counters, attachment_type, block_owner: None }
    }
}

impl fmt::Debug for CountedDraws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CountedDraws").field(&self.draws).finish()
    }
}
