//! The memory for lists of draws. A program keeps it, so that a steady frame does not allocate.

use std::alloc::Layout;
use std::rc::Rc;

use super::streaming::MAX_WRITE_SIZE;
use super::{BufferAddress, ShrinkPolicy, StreamingBuffer};
use crate::context::Device;
use crate::error::{Error, error};
use crate::validate::{DrawCall, IndirectCommand};

#[derive(Default)]
pub(crate) struct DrawListBuffers {
    /// The validated calls of the current list.
    pub(crate) calls: Vec<DrawCall>,
    shrink_policy: ShrinkPolicy,
    commands: Option<StreamingBuffer>,
}

impl DrawListBuffers {
    /// The length of the longest list whose indirect commands fit in one write.
    pub(crate) const MAX_COMMAND_COUNT: usize = MAX_WRITE_SIZE / size_of::<IndirectCommand>();

    /// Clears the list, and reserves memory for `draw_count` calls.
    pub(crate) fn reset(&mut self, draw_count: usize) -> Result<(), Error> {
        self.calls.clear();
        let size = draw_count.saturating_mul(size_of::<DrawCall>());
        if self.shrink_policy.record_write(size).is_some() {
            self.calls = Vec::new();
        }
        self.calls.try_reserve(draw_count).map_err(|_| {
            error!(
                Allocation,
                "could not allocate memory for a list of {draw_count} draws: split it, or free some memory"
            )
        })
    }

    /// Uploads the indirect command of each of `calls`, and returns the address of the first.
    pub(crate) fn upload_commands(
        &mut self,
        device: &Rc<Device>,
        is_indexed: bool,
    ) -> Result<BufferAddress, Error> {
        let layout = Layout::new::<IndirectCommand>();
        let commands = match &mut self.commands {
            Some(commands) => commands,
            none => none.insert(StreamingBuffer::new(device, "Draw", layout, 1, 0)?),
        };
        let mut reservation = commands.reserve(self.calls.len())?;
        let mut output = reservation.bytes();
        let slots = std::iter::from_fn(|| output.split_off_front(layout.size()));
        for (call, slot) in self.calls.iter().zip(slots) {
            slot.write(bytemuck::bytes_of(&call.to_indirect_command(is_indexed)));
        }
        reservation.commit(self.calls.len())?;
        Ok(commands.raw().address())
    }
}
