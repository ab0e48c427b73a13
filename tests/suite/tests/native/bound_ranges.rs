//! Each bound range has at least the size that the driver reports for its block.

use std::rc::Rc;
use std::sync::mpsc;

use glow::HasContext;
use instancing_core::glsl::Headers;
use instancing_core::{
    Attach, Block, Buffer, CountedDraws, Program, Shaders, Storable, Stream, UniformBlock,
    VertexArray, VertexLayout,
};
use suite::fixtures::{create_buffer, get_limit, link_compute, read_values};
use suite::probe::{COPY, Each, ONE, SHOW};
use suite::{Outcome, Rig};

use crate::mocks::{get_bound_size, load_function};
use crate::spy;

suite::cases![
    empty_storage_covers_block_size if COMPUTE,
    short_storage_covers_block_size if COMPUTE,
    uniform_block_covers_padded_size,
];

/// Its header declares an array of `uvec4`.
#[derive(Clone, Copy, Default, VertexLayout)]
struct Quad {
    words: [u32; 4],
}

type GetInterface = extern "system" fn(u32, u32, u32, &mut i32);
type GetResource = extern "system" fn(u32, u32, u32, i32, &u32, i32, &mut i32, &mut i32);

/// Dispatches a shader that uses `attachment`, as the header `source`, and checks each block's range.
fn check_storage_ranges(
    rig: &Rig,
    headers: Headers,
    expression: &str,
    attachment: &dyn Attach,
) -> Outcome<u32> {
    let headers = headers.add_storage::<Each>("result", "result");
    let body = format!("result_store(0, Each(uint({expression})))");
    let program = link_compute(rig, headers, "#include <source>\n#include <result>", &body)?;
    let result = create_buffer(rig, &[99; 4])?;
    program.attach("source", attachment)?;
    program.attach("result", &result)?;

    let get_interface: GetInterface = unsafe { load_function(rig, c"glGetProgramInterfaceiv") };
    let get_resource: GetResource = unsafe { load_function(rig, c"glGetProgramResourceiv") };
    let (name, interface, mut block_count) = (program.id(), gl::SHADER_STORAGE_BLOCK, 0);
    get_interface(name, interface, gl::ACTIVE_RESOURCES, &mut block_count);
    let (glow, (sender, sizes)) = (Rc::clone(&rig.glow), mpsc::channel());
    spy::set(move |call| {
        let is_checked = call.is_draw_or_dispatch()
            && unsafe { glow.get_parameter_i32(gl::CURRENT_PROGRAM) } == name as i32;
        for index in (0..block_count as u32).filter(|_| is_checked) {
            let [binding, data_size] = [gl::BUFFER_BINDING, gl::BUFFER_DATA_SIZE].map(|property| {
                let mut value = 0;
                get_resource(name, interface, index, 1, &property, 1, &mut 0, &mut value);
                value
            });
            let bound_size = get_bound_size(&glow, gl::SHADER_STORAGE_BUFFER, binding as u32);
            _ = sender.send((bound_size, i64::from(data_size)));
        }
        None
    });
    program.bind().dispatch([1, 1, 1])?;
    spy::reset();
    let sizes = Vec::from_iter(sizes);
    assert_eq!(sizes.len(), 2);
    assert!(
        sizes.iter().all(|(bound, required)| bound >= required),
        "(bound, required): {sizes:?}"
    );
    Ok(read_values(&result)?[0])
}

fn check_storage<R: Storable>(rig: &Rig, member: &str, records: &[R]) -> Outcome {
    let mut truncated = Buffer::<R>::zeroed(&rig.gl, 10)?;
    truncated.truncate(records.len());
    let mut stream = Stream::new(&rig.gl)?;
    stream.write(records)?;
    let expression = format!("uint(source_len()) + source_load(0).{member}");
    for attachment in [&Buffer::new(&rig.gl, records)? as &dyn Attach, &truncated, &stream] {
        let headers = Headers::new().add_storage::<R>("source", "source");
        let len = check_storage_ranges(rig, headers, &expression, attachment)?;
        assert_eq!(len as usize, records.len());
    }
    Ok(())
}

fn check_counter(rig: &Rig, draw_count: usize) -> Outcome {
    let counted = CountedDraws::new(&rig.gl, &vec![ONE.instances(0..1); draw_count])?;
    let headers = Headers::new().add_counter("source", "source");
    let claimed_count = check_storage_ranges(rig, headers, "source_claim(0) + 1", &counted)?;
    assert_eq!(claimed_count as usize, draw_count);
    Ok(())
}

fn empty_storage_covers_block_size(rig: &Rig) -> Outcome {
    check_storage::<Quad>(rig, "words.x", &[])?;
    check_storage::<Each>(rig, "first", &[])?;
    check_counter(rig, 0)
}

/// Mesa rounds `GL_BUFFER_DATA_SIZE` up to 16 bytes, which is more than one small record.
fn short_storage_covers_block_size(rig: &Rig) -> Outcome {
    check_storage(rig, "words.x", &[Quad::default()])?;
    check_storage::<Each>(rig, "first", &[bytemuck::Zeroable::zeroed()])?;
    check_counter(rig, 1)
}

fn uniform_block_covers_padded_size(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Frame {
        time: u32,
    }
    const PADDED_SIZE: i32 = 256;
    let (glow, (sender, bound_sizes)) = (Rc::clone(&rig.glow), mpsc::channel());
    let binding_count = get_limit(rig, gl::MAX_UNIFORM_BUFFER_BINDINGS);
    spy::set(move |call| {
        if call.is_draw_or_dispatch() {
            let get_size = |binding| get_bound_size(&glow, gl::UNIFORM_BUFFER, binding);
            _ = sender.send((0..binding_count).map(get_size).max());
        }
        let is_size_query = call.name == "GetActiveUniformBlockiv"
            && call.has_argument(2, gl::UNIFORM_BLOCK_DATA_SIZE);
        is_size_query.then(|| unsafe { (call.arguments[3] as *mut i32).write(PADDED_SIZE) })?;
        Some(0)
    });
    let array = VertexArray::new(&rig.gl, ())?;
    for declaration in ["#include <frame>", "layout(std140) uniform Frame { uint time; };"] {
        let vertex = format!("{declaration}\n{SHOW} void main() {{ show(time, uvec4(time)); }}");
        let shaders =
            Shaders::new(vertex, COPY).headers(Headers::new().add_block::<Frame>("frame"));
        let program = Program::<()>::link(&rig.gl, &shaders)?;
        let mut block = Block::new(&rig.gl, &Frame { time: 1 })?;
        program.attach("Frame", &block)?;
        // These writes reach the end of a ring.
        let pixels = rig.words(|| {
            (2..300).try_for_each(|time| {
                program.bind().draw(&array, ONE)?;
                block.write(&Frame { time })
            })
        })?;
        assert!((1..299).all(|time| pixels[time as usize][0] == time), "{declaration}");
    }
    spy::reset();
    let smallest_size = bound_sizes.into_iter().flatten().min().unwrap();
    assert!(smallest_size >= PADDED_SIZE.into(), "{smallest_size} bytes were bound");
    Ok(())
}
