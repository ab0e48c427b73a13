//! `attach` on a hand-declared `buffer` block.

use std::sync::mpsc;

use bytemuck::{Pod, Zeroable};
use glow::HasContext;
use instancing_core::ErrorKind::Mismatch;
use instancing_core::glsl::Headers;
use instancing_core::{Attach, Buffer, Compute, Program, Stream, VertexArray, VertexLayout};
use suite::fixtures::{
    DrawPath, FRAGMENT_STORAGE, add_storage_version, bind_user_buffer, create_buffer, link_compute,
    read_values,
};
use suite::probe::{COPY, Each, ONE, SHOW, record};
use suite::{Outcome, Rig, refused};

use crate::spy;

suite::cases![
    compute_shader_reads_buffer if COMPUTE,
    compute_shader_reads_stream if COMPUTE,
    stream_ranges_are_aligned if COMPUTE,
    compute_shader_writes_buffer if COMPUTE,
    blocks_with_one_binding_do_not_alias if COMPUTE,
    attachment_is_not_inherited_by_another_program if COMPUTE,
    attaching_leaves_the_users_binding_point_alone if COMPUTE if DESKTOP_GL,
    attachments_are_bound_again_when_a_pass_resumes if COMPUTE,
    vertex_shader_reads_records if VERTEX_STORAGE,
    fragment_shader_reads_records if FRAGMENT_STORAGE,
    update_follows_earlier_draw if FRAGMENT_STORAGE,
    stores_of_a_draw_are_followed_by_a_barrier if FRAGMENT_STORAGE,
];

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, VertexLayout)]
#[repr(C)]
struct Sphere {
    center: [f32; 3],
    radius: f32,
}

const LAYOUT_QUALIFIERS: [&str; 2] = ["std430", "std430, binding = 1"];
/// Each write is shorter or longer than the last, and ends off any alignment.
const LENGTHS: [u32; 7] = [3, 0, 1, 100, 5, 0, 2];
/// The block's length, and a value from each member of its last element.
const SUMMARY: &str = "spheres.length() == 0 ? uvec4(0, 0, 0, 1) : uvec4(spheres.length(),
    spheres[spheres.length() - 1].center.z, spheres[spheres.length() - 1].radius, 1)";

fn declare_spheres(qualifiers: &str) -> String {
    format!(
        "struct S {{ vec3 center; float radius; }};
         layout({qualifiers}) buffer Spheres {{ S spheres[]; }};"
    )
}

fn create_spheres(len: u32) -> Vec<Sphere> {
    let create_sphere = |index| Sphere { center: [0.0, 0.0, 10.0 + index], radius: 500.0 + index };
    (1..=len).map(|index| create_sphere(index as f32)).collect()
}

fn get_expected_summary(len: u32) -> [u32; 4] {
    if len == 0 { [0, 0, 0, 1] } else { [len, 10 + len, 500 + len, 1] }
}

/// A compute program that stores `SUMMARY` through a generated header.
struct SummaryProgram {
    program: Program<Compute>,
    result: Buffer<Each>,
}

impl SummaryProgram {
    fn link(rig: &Rig, qualifiers: &str, spheres: &dyn Attach) -> Outcome<Self> {
        let headers = Headers::new().add_storage::<Each>("result", "result");
        let declarations = format!("#include <result>\n{}", declare_spheres(qualifiers));
        let body = format!("uvec4 summary = {SUMMARY}; result_store(index, Each(summary[index]))");
        let program = link_compute(rig, headers, &declarations, &body)?;
        let result = create_buffer(rig, &[99; 4])?;
        program.attach("result", &result)?;
        program.attach("Spheres", spheres)?;
        Ok(Self { program, result })
    }

    #[track_caller]
    fn check_length(&self, len: u32) -> Outcome {
        self.program.bind().dispatch([4, 1, 1])?;
        assert_eq!(read_values(&self.result)?, get_expected_summary(len));
        Ok(())
    }
}

fn compute_shader_reads_buffer(rig: &Rig) -> Outcome {
    for qualifiers in LAYOUT_QUALIFIERS {
        let mut buffer = Buffer::<Sphere>::new(&rig.gl, &[])?;
        let summary = SummaryProgram::link(rig, qualifiers, &buffer)?;
        summary.check_length(0)?;
        for len in LENGTHS {
            buffer.write(&create_spheres(len))?;
            summary.check_length(len)?;
        }
        // From here on the GL buffer is larger than its records.
        buffer.extend(&create_spheres(3)[2..])?;
        summary.check_length(3)?;
        for len in [1, 0] {
            buffer.truncate(len);
            summary.check_length(len as u32)?;
        }
    }
    Ok(())
}

fn compute_shader_reads_stream(rig: &Rig) -> Outcome {
    for qualifiers in LAYOUT_QUALIFIERS {
        let mut stream = Stream::new(&rig.gl)?;
        SummaryProgram::link(rig, qualifiers, &stream)?.check_length(0)?;
        let mut stream_written_before_attach = Stream::new(&rig.gl)?;
        (1..3).try_for_each(|len| stream_written_before_attach.write(&create_spheres(len)))?;
        let summary = SummaryProgram::link(rig, qualifiers, &stream_written_before_attach)?;
        summary.check_length(2)?;
        summary.program.attach("Spheres", &stream)?;
        for len in LENGTHS {
            stream.write(&create_spheres(len))?;
            summary.check_length(len)?;
        }
    }
    Ok(())
}

fn stream_ranges_are_aligned(rig: &Rig) -> Outcome {
    const ALIGNMENT: u64 = 256;
    let (sender, offsets) = mpsc::channel();
    spy::set(move |call| match (call.name, call.arguments) {
        ("GetIntegerv", &[_, output])
            if call.has_argument(0, gl::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT) =>
        {
            unsafe { (output as *mut i32).write(ALIGNMENT as i32) };
            Some(0)
        }
        ("BindBufferRange", &[.., offset, _]) => sender.send(offset).ok().and(None),
        _ => None,
    });
    compute_shader_reads_stream(&rig.twin())?;
    spy::reset();
    let offsets = Vec::from_iter(offsets);
    assert!(offsets.len() > LENGTHS.len(), "{offsets:?}");
    assert!(offsets.iter().all(|offset| offset % ALIGNMENT == 0), "{offsets:?}");
    Ok(())
}

fn compute_shader_writes_buffer(rig: &Rig) -> Outcome {
    for qualifiers in LAYOUT_QUALIFIERS {
        let body = "spheres[index].radius += spheres[index].center.z";
        let program = link_compute(rig, Headers::new(), &declare_spheres(qualifiers), body)?;
        let mut expected = create_spheres(3);
        let buffer = Buffer::new(&rig.gl, &expected)?;
        program.attach("Spheres", &buffer)?;
        program.bind().dispatch([3, 1, 1])?;
        expected.iter_mut().for_each(|sphere| sphere.radius += sphere.center[2]);
        assert_eq!(buffer.read()?, expected);
    }
    Ok(())
}

/// Adds one block to another, and returns the values of both.
fn add_blocks(rig: &Rig, qualifiers: &str) -> Outcome<[Vec<u32>; 2]> {
    let declarations = format!(
        "layout({qualifiers}) readonly buffer Inputs {{ uint inputs[]; }};
         layout({qualifiers}) buffer Sums {{ uint values[]; }} sums;"
    );
    let body = "sums.values[index] += inputs[index]";
    let program = link_compute(rig, Headers::new(), &declarations, body)?;
    let (inputs, sums) = (create_buffer(rig, &[1, 2])?, create_buffer(rig, &[10, 20])?);
    program.attach("Inputs", &inputs)?;
    program.attach("Sums", &sums)?;
    program.bind().dispatch([2, 1, 1])?;
    Ok([read_values(&inputs)?, read_values(&sums)?])
}

fn blocks_with_one_binding_do_not_alias(rig: &Rig) -> Outcome {
    for qualifiers in ["std430", "std430, binding = 1"] {
        let result = add_blocks(rig, qualifiers);
        if rig.gl.capabilities().api == instancing_core::Api::Gl {
            assert_eq!(result?, [[1, 2], [11, 22]]);
        } else {
            // ES cannot change a binding after the link.
            refused(result, Mismatch, &["Inputs", "Sums", "layout(binding = n)"]);
        }
    }
    Ok(())
}

fn attachment_is_not_inherited_by_another_program(rig: &Rig) -> Outcome {
    for qualifiers in LAYOUT_QUALIFIERS {
        let buffer = Buffer::new(&rig.gl, &create_spheres(3))?;
        let owner = SummaryProgram::link(rig, qualifiers, &buffer)?;
        owner.check_length(3)?;
        let body = "spheres[2].radius = 0.0";
        let other = link_compute(rig, Headers::new(), &declare_spheres(qualifiers), body)?;
        refused(other.bind().dispatch([1, 1, 1]), Mismatch, &["Spheres"]);
        owner.check_length(3)?;
    }
    Ok(())
}

fn attaching_leaves_the_users_binding_point_alone(rig: &Rig) -> Outcome {
    let user_buffer = bind_user_buffer(rig, gl::SHADER_STORAGE_BUFFER, 0, &[0; 4])?;
    let declaration = "layout(std430, binding = 0) buffer Totals { uint totals[]; };";
    let increment = link_compute(rig, Headers::new(), declaration, "totals[index] += 1u")?;
    increment.bind().dispatch([1, 1, 1])?;
    SummaryProgram::link(rig, "std430", &Buffer::new(&rig.gl, &create_spheres(3))?)?
        .check_length(3)?;
    increment.bind().dispatch([1, 1, 1])?;
    assert_eq!(read_values(&user_buffer)?[0], 2);
    Ok(())
}

/// The user's own dispatch follows a call that puts the pass's program back in use.
fn attachments_are_bound_again_when_a_pass_resumes(rig: &Rig) -> Outcome {
    let declarations = "uniform uint value; layout(std430) buffer Totals { uint totals[]; };";
    let program = link_compute(rig, Headers::new(), declarations, "totals[index] = value")?;
    let (other, result) =
        (link_compute(rig, Headers::new(), "", "")?, create_buffer(rig, &[0; 4])?);
    program.attach("Totals", &result)?;
    let pass = program.bind();
    drop(other.bind());
    pass.set(&program.uniform("value")?, 7_u32)?;
    unsafe {
        rig.glow.dispatch_compute(1, 1, 1);
        rig.glow.memory_barrier(gl::ALL_BARRIER_BITS);
    }
    assert_eq!(read_values(&result)?[0], 7);
    Ok(())
}

fn link_drawing_program(rig: &Rig, vertex: &str, fragment: &str) -> Outcome<Program<()>> {
    let [vertex, fragment] = [vertex, fragment].map(|source| add_storage_version(rig, source));
    Program::new(&rig.gl, &vertex, &fragment)
}

fn link_fragment_program(rig: &Rig, declarations: &str, body: &str) -> Outcome<Program<()>> {
    let vertex = format!("{SHOW} void main() {{ show(0u, uvec4(0)); }}");
    let fragment = format!("{declarations} out uvec4 words; void main() {{ {body}; }}");
    link_drawing_program(rig, &vertex, &fragment)
}

fn check_draws(rig: &Rig, program: &Program<()>) -> Outcome {
    let array = VertexArray::new(&rig.gl, ())?;
    let (mut buffer, mut stream) = (Buffer::new(&rig.gl, &[])?, Stream::new(&rig.gl)?);
    for len in LENGTHS {
        buffer.write(&create_spheres(len))?;
        stream.write(&create_spheres(len))?;
        for spheres in [&buffer as &dyn Attach, &stream] {
            program.attach("Spheres", spheres)?;
            for path in DrawPath::list_supported::<()>(rig) {
                let pixels = rig.words(|| path.submit(rig, program, &array, ONE))?;
                assert_eq!(pixels[0], get_expected_summary(len), "{path:?}");
            }
        }
    }
    Ok(())
}

fn vertex_shader_reads_records(rig: &Rig) -> Outcome {
    LAYOUT_QUALIFIERS.into_iter().map(declare_spheres).try_for_each(|declarations| {
        let vertex = format!("{declarations} {SHOW} void main() {{ show(0u, {SUMMARY}); }}");
        check_draws(rig, &link_drawing_program(rig, &vertex, COPY)?)
    })
}

fn fragment_shader_reads_records(rig: &Rig) -> Outcome {
    LAYOUT_QUALIFIERS.into_iter().map(declare_spheres).try_for_each(|declarations| {
        check_draws(rig, &link_fragment_program(rig, &declarations, &format!("words = {SUMMARY}"))?)
    })
}

fn update_follows_earlier_draw(rig: &Rig) -> Outcome {
    let declaration = "layout(std430) readonly buffer Values { uint values[]; };";
    let program = link_fragment_program(rig, declaration, "words = uvec4(values[0])")?;
    let (array, mut buffer) = (VertexArray::new(&rig.gl, ())?, create_buffer(rig, &[7; 4])?);
    program.attach("Values", &buffer)?;
    let pixels = rig.words(|| {
        program.bind().draw(&array, ONE)?;
        buffer.update(0, &[record(9)])
    })?;
    assert_eq!(pixels[0], [7; 4]);
    Ok(())
}

/// Software drivers forgive a missing barrier, so this checks the calls too.
fn stores_of_a_draw_are_followed_by_a_barrier(rig: &Rig) -> Outcome {
    let declaration = "layout(std430) buffer Totals { uint totals[]; };";
    let body = "words = uvec4(atomicAdd(totals[0], 1u))";
    let program = link_fragment_program(rig, declaration, body)?;
    let (array, buffer) = (VertexArray::new(&rig.gl, ())?, create_buffer(rig, &[0; 4])?);
    program.attach("Totals", &buffer)?;
    let (sender, missing_barriers) = mpsc::channel();
    let mut pending_bits = 0;
    spy::set(move |call| {
        let required_bits = match call.name {
            "MemoryBarrier" => {
                pending_bits &= !call.arguments[0] as u32;
                0
            }
            "MapBufferRange" | "GetBufferSubData" => gl::BUFFER_UPDATE_BARRIER_BIT,
            _ if call.is_draw_or_dispatch() => gl::SHADER_STORAGE_BARRIER_BIT,
            _ => 0,
        };
        if pending_bits & required_bits != 0 {
            _ = sender.send(call.name);
        }
        if call.is_draw_or_dispatch() {
            pending_bits = u32::MAX;
        }
        None
    });
    rig.words(|| {
        let pass = program.bind();
        (0..2).try_for_each(|_| pass.draw(&array, ONE))?;
        assert_eq!(read_values(&buffer)?[0], 2);
        Ok(())
    })?;
    spy::reset();
    assert_eq!(Vec::from_iter(missing_barriers), [""; 0]);
    Ok(())
}
