//! What software drivers forgive: missing barriers, and the limits of the smallest ES 3.1 device.

use std::cell::RefCell;
use std::rc::Rc;

use instancing_core::ErrorKind::{Range, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{
    Block, Buffer, Compute, CountedDraws, Program, Shaders, Stream, UniformBlock, VertexArray,
};
use suite::probe::{COPY, Each, ONE, Probe, counting, firsts, records};
use suite::{Outcome, Rig, refused};

use crate::spy;

suite::cases![
    barriers_stand_between_a_dispatch_and_all_else if COMPUTE,
    the_smallest_device_is_enough if COMPUTE,
    a_steady_frame_asks_and_allocates_nothing if COMPUTE,
];

#[derive(UniformBlock)]
struct Filter {
    least: u32,
}

/// Copies the records of `from` that the filter lets through to `to`, in any order, and counts them.
pub(crate) struct Culling {
    program: Program<Compute>,
    filter: Block<Filter>,
    from: Stream<Each>,
    to: Buffer<Each>,
    counted: CountedDraws,
    array: VertexArray<Each>,
}

impl Culling {
    /// The shader also includes `spares` buffers that it only measures.
    pub(crate) fn new(rig: &Rig, spares: usize) -> Outcome<Self> {
        let gl = &rig.gl;
        let spares: Vec<_> = (0..spares).map(|index| format!("spare{index}")).collect();
        let mut headers = Headers::new().add_counter("kept", "kept").add_block::<Filter>("filter");
        let mut source = "#include <kept>\n#include <filter>\n".to_owned();
        for name in spares.iter().map(String::as_str).chain(["from", "to"]) {
            headers = headers.add_storage::<Each>(name, name);
            source += &format!("#include <{name}>\n");
        }
        let lengths: String = spares.iter().map(|name| format!("+ {name}_len()")).collect();
        source += &format!(
            "layout(local_size_x = 64) in;
             void main() {{
                 Each each = from_load(int(gl_GlobalInvocationID.x) {lengths});
                 if (each.first >= least) to_store(kept_claim(0), each);
             }}"
        );
        let to = counting(gl, 9)?;
        let culling = Self {
            program: Program::compute(gl, &Shaders::compute(source).headers(headers))?,
            filter: Block::new(gl, &Filter { least: 1 })?,
            from: Stream::new(gl)?,
            counted: CountedDraws::new(gl, &[ONE.instances(3..9)])?,
            array: VertexArray::new(gl, &to)?,
            to,
        };
        culling.program.attach("Filter", &culling.filter)?;
        culling.program.attach("from", &culling.from)?;
        culling.program.attach("to", &culling.to)?;
        culling.program.attach("kept", &culling.counted)?;
        spares
            .iter()
            .try_for_each(|name| culling.program.attach(name, &counting::<Each>(gl, 0)?))?;
        Ok(culling)
    }

    pub(crate) fn cull(&mut self, from: &[Each], least: u32) -> Outcome {
        self.from.write(from)?;
        self.filter.write(&Filter { least })?;
        self.counted.clear()?;
        self.program.bind().dispatch([1, 1, 1])
    }

    pub(crate) fn draw(&self, probe: &Probe<'_, Each>) -> Outcome {
        probe.program.bind().draw_counted(&self.array, &self.counted)
    }

    fn drawn(&self, probe: &Probe<'_, Each>) -> Outcome<Vec<u32>> {
        let mut numbers = firsts(probe.watch_all(|| self.draw(probe))?);
        numbers.sort_unstable();
        Ok(numbers)
    }
}

fn barriers_stand_between_a_dispatch_and_all_else(rig: &Rig) -> Outcome {
    let (mut culling, probe) = (Culling::new(rig, 0)?, Probe::<Each>::new(rig)?);
    let log = Rc::new(RefCell::new(Vec::new()));
    let writer = Rc::clone(&log);
    spy::set(move |call| {
        writer.borrow_mut().push((call.name, call.arguments.first().copied().unwrap_or(0) as u32));
        None
    });
    for least in [2, 4] {
        culling.cull(&records(1..6), least)?;
        assert_eq!(culling.drawn(&probe)?, Vec::from_iter(least..6));
        culling.program.bind().dispatch([1, 1, 1])?;
        culling.to.read()?;
        culling.program.bind().dispatch([1, 1, 1])?;
        culling.to.update(0, &records([7]))?;
        assert_eq!(probe.firsts(&culling.array, ONE.instances(0..1))?, [7]);
    }
    spy::reset();

    // The barrier bits that have not been given since the last dispatch, and since the last draw.
    let (mut after_dispatch, mut after_draw, mut checked) = (0, 0, 0);
    for (name, bits) in log.take() {
        let needed = match name {
            "MemoryBarrier" => {
                after_dispatch &= !bits;
                after_draw &= !bits;
                continue;
            }
            "DispatchCompute" => gl::SHADER_STORAGE_BARRIER_BIT,
            "BufferSubData" | "BufferData" | "MapBufferRange" | "GetBufferSubData"
            | "CopyBufferSubData" => gl::BUFFER_UPDATE_BARRIER_BIT,
            _ if name.contains("Indirect") => {
                gl::COMMAND_BARRIER_BIT | gl::VERTEX_ATTRIB_ARRAY_BARRIER_BIT
            }
            _ if name.starts_with("Draw") => {
                gl::VERTEX_ATTRIB_ARRAY_BARRIER_BIT | gl::SHADER_STORAGE_BARRIER_BIT
            }
            _ => continue,
        };
        assert_eq!(after_dispatch & needed, 0, "{name} may miss a dispatch's stores");
        if name == "DispatchCompute" {
            assert_eq!(after_draw & needed, 0, "a dispatch may overtake a draw");
            after_dispatch = u32::MAX;
            checked += 1;
        } else if name.contains("Draw") {
            after_draw = u32::MAX;
        }
    }
    assert_eq!(checked, 12, "each dispatch is followed by one that clamps its counts");
    Ok(())
}

fn the_smallest_device_is_enough(rig: &Rig) -> Outcome {
    spy::set(|call| match (call.name, call.arguments) {
        ("GetIntegerv", &[name, result]) => {
            let least = match name as u32 {
                gl::MAX_SHADER_STORAGE_BUFFER_BINDINGS | gl::MAX_COMPUTE_SHADER_STORAGE_BLOCKS => 4,
                gl::MAX_VERTEX_SHADER_STORAGE_BLOCKS | gl::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS => 0,
                gl::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT
                | gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT => 256,
                gl::MAX_UNIFORM_BUFFER_BINDINGS => 36,
                // It is 128 MiB, which would make this test slow.
                gl::MAX_SHADER_STORAGE_BLOCK_SIZE => 4096,
                _ => return None,
            };
            unsafe { (result as *mut i32).write(least) };
            Some(0)
        }
        ("BindBufferRange", &[target, point, _, start, size]) => {
            let points = if target as u32 == gl::UNIFORM_BUFFER { 35..36 } else { 0..4 };
            assert!(
                points.contains(&point) && start % 256 == 0 && (1..=4096).contains(&size),
                "{call:?}"
            );
            None
        }
        _ => None,
    });
    // A context reads some of these limits when it is created.
    let rig = &rig.twin();
    let (mut culling, probe) = (Culling::new(rig, 1)?, Probe::<Each>::new(rig)?);
    for least in 1..9 {
        culling.cull(&records(least - 1..least + 4), least)?;
        assert_eq!(culling.drawn(&probe)?, Vec::from_iter(least..least + 4));
    }
    refused(culling.cull(&records(0..1025), 1), Range, &["1025 `Each`", "4096"]);
    refused(Culling::new(rig, 2), Unsupported, &["compute shader includes 5", "allows it 4"]);
    let shaders = Shaders::new("#include <all>\nvoid main() {}", COPY);
    let shaders = shaders.headers(Headers::new().add_storage::<Each>("all", "all"));
    refused(Program::<()>::link(&rig.gl, &shaders), Unsupported, &["vertex shader", "allows it 0"]);
    spy::reset();
    Ok(())
}

fn a_steady_frame_asks_and_allocates_nothing(rig: &Rig) -> Outcome {
    let (mut culling, probe) = (Culling::new(rig, 0)?, Probe::<Each>::new(rig)?);
    let from = records(1..6);
    let mut frame = || {
        culling.program.attach("to", &culling.to)?;
        culling.program.attach("Filter", &culling.filter)?;
        culling.program.attach("kept", &culling.counted)?;
        culling.cull(&from, 2)?;
        culling.draw(&probe)
    };
    rig.words(|| {
        frame()?;
        let calls = spy::omit_allocation_checks(spy::calls(&mut frame)?);
        assert!(
            !calls.iter().any(|name| name.starts_with("Get") || name.starts_with("Map")),
            "{calls:?}"
        );
        assert_eq!(allocation_counter::measure(|| frame().unwrap()).count_total, 0);
        Ok(())
    })?;
    Ok(())
}
