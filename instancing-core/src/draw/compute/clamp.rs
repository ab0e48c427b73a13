//! The compute shader that turns the counters of `CountedDraws` into instance counts.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::backend::consts;
use crate::context::Device;
use crate::error::Error;
use crate::glsl::Shaders;
use crate::program::{ClampProgram, LinkedProgram};

/// Its structs must match the layouts of `Counter` and `CountedCommand`.
const CLAMP_SHADER: &str = "
    layout(local_size_x = LOCAL_SIZE) in;
    struct Counter { uint claim_count, first_instance, capacity, instance_count; };
    struct Command { uint count, instance_count, offsets[3], capacity; };
    layout(std430, binding = COUNTER_BINDING) buffer Counters { Counter counters[]; };
    layout(std430, binding = COMMAND_BINDING) buffer Commands { Command commands[]; };
    void main() {
        int draw = int(gl_GlobalInvocationID.x);
        if (draw >= commands.length()) return;
        uint count = min(counters[draw].claim_count, commands[draw].capacity);
        commands[draw].instance_count = count;
        counters[draw].instance_count = count;
        counters[draw].claim_count = count; // otherwise failed claims could add up until it wraps
    }";

impl ClampProgram {
    /// Linking is slow, so this returns the thread's latest program if that belongs to `device`.
    pub(super) fn get_shared(device: &Rc<Device>) -> Result<Rc<Self>, Error> {
        thread_local!(static LATEST: RefCell<Weak<ClampProgram>> = const { RefCell::new(Weak::new()) });
        let latest = LATEST.with_borrow(Weak::upgrade);
        if let Some(clamp) = latest.filter(|clamp| Rc::ptr_eq(&clamp.program.object.device, device))
        {
            return Ok(clamp);
        }
        let binding_point_count =
            device.checked_backend()?.get_integer(consts::MAX_SHADER_STORAGE_BUFFER_BINDINGS)
                as u32;
        let bindings = [1, 2].map(|distance| binding_point_count.saturating_sub(distance));
        let shaders = Shaders::compute(CLAMP_SHADER)
            .define("LOCAL_SIZE", Self::LOCAL_SIZE)
            .define("COUNTER_BINDING", bindings[0])
            .define("COMMAND_BINDING", bindings[1]);
        let clamp =
            Rc::new(Self { program: LinkedProgram::link_compute(device, &shaders)?, bindings });
        LATEST.set(Rc::downgrade(&clamp));
        Ok(clamp)
    }
}
