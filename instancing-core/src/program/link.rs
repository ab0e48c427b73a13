//! The GL calls that compile and link a program. `glsl` prepares the source and formats the errors.

use std::rc::Rc;

use super::fetch::FetchUniforms;
use super::resources::{RequiredResource, StorageBindings};
use super::uniform::sort_by_name;
use super::{LinkedProgram, inputs, stages};
use crate::backend::{Backend, ProgramHandle, ShaderHandle};
use crate::context::{Api, Device, Owned};
use crate::error::{Error, error};
use crate::glsl::Shaders;
use crate::glsl::prepare::{PreparedProgram, PreparedStage, Target, reflect_sources};
use crate::glsl::preprocess::{LineNumbering, Stage};
use crate::glsl::reflect::Reflection;
use crate::layout::{Attribute, VertexLayout};

pub(super) fn link_for_drawing<L: VertexLayout>(
    device: &Rc<Device>,
    shaders: &Shaders,
) -> Result<LinkedProgram, Error> {
    device.capabilities().check_layout(L::ATTRIBUTES, L::BUFFERS)?;
    let mut prepared = PreparedProgram::for_drawing::<L>(shaders, get_target(device))?;
    let (object, resources) = link_with_resources(device, &mut prepared, L::ATTRIBUTES)?;
    check_against_layout::<L>(object, prepared.reflection, resources)
}

impl LinkedProgram {
    pub(crate) fn link_compute(device: &Rc<Device>, shaders: &Shaders) -> Result<Self, Error> {
        device.capabilities().check_compute("a compute shader")?;
        let mut prepared = PreparedProgram::for_compute(shaders, get_target(device))?;
        let (object, resources) = link_with_resources(device, &mut prepared, &[])?;
        check_against_layout::<()>(object, prepared.reflection, resources)
    }
}

/// Wraps a program that the user has linked.
#[allow(dead_code, reason = "on the web only glow's constructor calls it")]
pub(super) fn borrow_program<L: VertexLayout>(
    device: &Rc<Device>,
    handle: Option<ProgramHandle>,
) -> Result<LinkedProgram, Error> {
    let gl = device.checked_backend()?;
    device.capabilities().check_layout(L::ATTRIBUTES, L::BUFFERS)?;
    let id = handle.map_or(0, ProgramHandle::id);
    let Some(handle) = handle.filter(|&handle| gl.is_program(handle) && gl.get_link_status(handle))
    else {
        return Err(error!(Foreign, "{id} is not a linked program of this context: link it first"));
    };
    let reflection = reflect_sources(&stages::get_attached_stages(device, handle)?);
    if reflection.has_stage(Stage::Compute) {
        return Err(error!(
            Mismatch,
            "{id} is a compute program, which cannot draw: pass one with a vertex and a fragment shader"
        ));
    }
    check_against_layout::<L>(Owned::borrow_from_user(device, handle), reflection, Vec::new())
}

fn get_target(device: &Device) -> Target {
    let capabilities = device.capabilities();
    Target {
        is_es: capabilities.api != Api::Gl,
        version: capabilities.version,
        emulates_base_vertex: device.emulates_base_vertex(),
        webgl_multi_draw: capabilities.webgl_multi_draw,
    }
}

fn check_against_layout<L: VertexLayout>(
    object: Owned<ProgramHandle>,
    reflection: Reflection,
    resources: Vec<RequiredResource>,
) -> Result<LinkedProgram, Error> {
    let mut active_inputs = object.device.checked_backend()?.get_active_attribs(object.handle);
    sort_by_name(&mut active_inputs);
    let layout_name = const { &L::DESCRIPTOR.type_name() }.as_str();
    inputs::check_inputs(&object, &reflection, &active_inputs, layout_name, L::ATTRIBUTES)?;
    let mut program = LinkedProgram::new(object, reflection, resources, &active_inputs)?;
    program.fetch = FetchUniforms::new::<L>(&program, layout_name)?;
    Ok(program)
}

/// Links `prepared`, and returns the resources of its headers that are active.
///
/// ES cannot change a storage binding after the link, and only the link reveals the bindings of the
/// user's own blocks. So if two collide, the program is linked a second time.
fn link_with_resources(
    device: &Rc<Device>,
    prepared: &mut PreparedProgram,
    inputs: &[Attribute],
) -> Result<(Owned<ProgramHandle>, Vec<RequiredResource>), Error> {
    prepared.resolve_conditional_builtins(|stage, source| {
        let shader = create_shader(device, stage)?;
        Ok(try_compile(device.checked_backend()?, shader.handle, source).is_ok())
    })?;
    let mut bindings = StorageBindings::assign(device, prepared)?;
    let mut object = link_once(device, prepared, inputs)?;
    if bindings.resolve_conflicts(&object, prepared)? {
        object = link_once(device, prepared, inputs)?;
    }
    let resources = bindings.into_required_resources()?;
    Ok((object, resources))
}

fn link_once(
    device: &Rc<Device>,
    prepared: &PreparedProgram,
    inputs: &[Attribute],
) -> Result<Owned<ProgramHandle>, Error> {
    let mut shaders = Vec::new();
    for stage in &prepared.stages {
        shaders.push(compile_stage(device, prepared, stage)?);
    }
    let object = Owned::create(device, Backend::create_program)?;
    let (gl, program) = (device.checked_backend()?, object.handle);
    shaders.iter().for_each(|shader| gl.attach_shader(program, shader.handle));
    for input in inputs.iter().filter(|input| !input.fetched) {
        gl.bind_attrib_location(program, input.location, input.name);
    }
    let varyings = Vec::from_iter(prepared.feedback_varyings.iter().map(String::as_str));
    gl.link_with_feedback(program, &varyings);
    shaders.iter().for_each(|shader| gl.detach_shader(program, shader.handle));
    if !gl.get_link_status(program) {
        return Err(
            prepared.build_link_error(&device.checked_backend()?.get_program_info_log(program))
        );
    }
    Ok(object)
}

fn compile_stage(
    device: &Rc<Device>,
    prepared: &PreparedProgram,
    stage: &PreparedStage,
) -> Result<Owned<ShaderHandle>, Error> {
    let shader = create_shader(device, stage.stage)?;
    let source = stage.to_source(LineNumbering::Original);
    let Err(log) = try_compile(device.checked_backend()?, shader.handle, &source) else {
        return Ok(shader);
    };
    // Some drivers lose the source numbers of `#line`, so a second log locates the errors.
    let source = stage.to_source(LineNumbering::Sequential);
    let sequential_log = try_compile(device.checked_backend()?, shader.handle, &source).err();
    Err(prepared.build_compile_error(stage, &log, &sequential_log.unwrap_or_default()))
}

fn create_shader(device: &Rc<Device>, stage: Stage) -> Result<Owned<ShaderHandle>, Error> {
    Owned::create(device, |gl| gl.create_shader(stages::get_stage_enums(stage).shader_type))
}

/// The error is the info log.
fn try_compile(gl: &Backend, shader: ShaderHandle, source: &str) -> Result<(), String> {
    gl.shader_source(shader, source);
    gl.compile_shader(shader);
    gl.get_compile_status(shader).ok_or_else(|| gl.get_shader_info_log(shader))
}
