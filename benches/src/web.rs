//! What `browser/harness.js` calls: a workload's data for the peers, and its frames through `Scene`.

use std::rc::Rc;

use bytemuck::Pod;
use instancing_core::{Context, Options};
use instancing_scene::SceneInstance;
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext as WebGl;

use crate::renderer::SceneRenderer;
use crate::world::{
    ASPECT_RATIO, FetchedRock, LOD_DISTANCES, MAIN_ROWS, MEDIUM, Motion, Move, NEAR_DISTANCE, Rock,
    VERTICAL_FOV_DEGREES, Workload, generate_mesh, get_common_speed,
};

fn list_rows() -> Vec<(&'static str, Workload)> {
    let sorted = Workload { is_sorted: true, ..MEDIUM };
    let sorted_rows = [
        ("102,400, sorted", sorted),
        ("102,400 of one mesh, sorted", Workload { mesh_count: 1, ..sorted }),
    ];
    MAIN_ROWS.iter().copied().filter(|row| !row.1.is_all_visible).chain(sorted_rows).collect()
}

#[wasm_bindgen]
pub struct BrowserWorkload(Workload);

#[wasm_bindgen]
impl BrowserWorkload {
    pub fn list_names() -> Vec<String> {
        list_rows().iter().map(|row| row.0.to_owned()).collect()
    }

    #[wasm_bindgen(constructor)]
    pub fn new(row_index: usize) -> Self {
        Self(list_rows()[row_index].1)
    }

    pub fn is_sorted(&self) -> bool {
        self.0.is_sorted
    }

    pub fn get_mesh_count(&self) -> usize {
        self.0.mesh_count
    }

    pub fn get_lod_distances(&self) -> Vec<f32> {
        LOD_DISTANCES.to_vec()
    }

    pub fn generate_vertices(&self, mesh_index: usize, level: usize) -> Vec<f32> {
        bytemuck::cast_slice(&generate_mesh(mesh_index)[level].vertices).to_vec()
    }

    pub fn generate_indices(&self, mesh_index: usize, level: usize) -> Vec<u32> {
        generate_mesh(mesh_index)[level].indices.clone()
    }

    pub fn generate_records(&self) -> Vec<f32> {
        self.0
            .generate_instances()
            .flat_map(|(_, record)| bytemuck::cast::<_, [f32; 20]>(record))
            .collect()
    }

    pub fn generate_mesh_indices(&self) -> Vec<u32> {
        self.0.generate_instances().map(|(mesh_index, _)| mesh_index as u32).collect()
    }

    /// The instance index, x offset and z offset of each move.
    pub fn generate_moves(&self, frame_index: u32) -> Vec<f32> {
        let flatten = |(index, movement)| match movement {
            Move::By(offset) => [index as f32, offset.x, offset.z],
            Move::To(_) => unreachable!("no row of the browser teleports"),
        };
        let mut moves = Vec::new();
        self.0.generate_moves(frame_index, &mut moves);
        moves.into_iter().flat_map(flatten).collect()
    }

    /// Zero unless every instance moves.
    pub fn get_common_speed(&self, frame_index: u32) -> f32 {
        if self.0.motion == Motion::All { get_common_speed(frame_index) } else { 0.0 }
    }

    /// The field of view, aspect ratio, near and far distances, eye and target.
    pub fn get_camera(&self, frame_index: u32) -> Vec<f32> {
        let camera = self.0.get_camera(frame_index);
        let projection = [VERTICAL_FOV_DEGREES, ASPECT_RATIO, NEAR_DISTANCE, camera.far_distance];
        [&projection[..], &camera.eye.to_array(), &camera.target.to_array()].concat()
    }
}

/// Takes a frame index, whether to move the instances first, and the scale of the levels' distances.
type RenderFunction = Box<dyn FnMut(u32, bool, f32) -> anyhow::Result<()>>;

fn create_render_function<I: SceneInstance + Pod>(
    gl: &Context,
    workload: Workload,
) -> anyhow::Result<RenderFunction> {
    let mut renderer = SceneRenderer::<I>::new(gl, workload)?;
    Ok(Box::new(move |frame_index, moves_instances, lod_scale| {
        if moves_instances {
            renderer.move_instances(frame_index)?;
        }
        renderer.draw_instances(frame_index, lod_scale)
    }))
}

#[wasm_bindgen]
pub struct BrowserScene {
    render: RenderFunction,
    webgl: WebGl,
}

fn convert_error(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}

#[wasm_bindgen]
impl BrowserScene {
    #[wasm_bindgen(constructor)]
    pub fn new(
        webgl: WebGl,
        workload: &BrowserWorkload,
        uses_fetch: bool,
    ) -> Result<Self, JsError> {
        let glow = Rc::new(glow::Context::from_webgl2_context(webgl.clone()));
        // SAFETY: a WebGL context is always current, and the page has one thread.
        let gl = unsafe { Context::from_glow_with(glow, &Options::new().webgl_context(&webgl)) }?;
        webgl.enable(WebGl::DEPTH_TEST);
        webgl.enable(WebGl::CULL_FACE);
        let render = match uses_fetch {
            true => create_render_function::<FetchedRock>(&gl, workload.0),
            false => create_render_function::<Rock>(&gl, workload.0),
        };
        Ok(Self { render: render.map_err(convert_error)?, webgl })
    }

    pub fn render_frame(
        &mut self,
        frame_index: u32,
        moves_instances: bool,
        lod_scale: f32,
    ) -> Result<(), JsError> {
        self.webgl.clear(WebGl::COLOR_BUFFER_BIT | WebGl::DEPTH_BUFFER_BIT);
        (self.render)(frame_index, moves_instances, lod_scale).map_err(convert_error)
    }
}
