//! The suite's entry point in the browser, and the cases that only make sense there.

use std::cell::RefCell;
use std::rc::Rc;

use instancing_core::{Context, ErrorKind, FastPath, IndexBuffer, Options, Stream, VertexArray};
use wasm_bindgen::prelude::*;
use web_sys::{WebGl2RenderingContext as WebGl, WebglLoseContext};

use crate::probe::{Each, ONE, Probe, counting, records};
use crate::{Case, CaseStatus, Outcome, Platform, Rig, refused};

crate::cases![a_lost_context_gives_errors, options_of_another_canvas_are_rejected if WEBGL_MULTI_DRAW];

thread_local!(static PRESENT: RefCell<Option<WebGl>> = const { RefCell::new(None) });

#[wasm_bindgen]
extern "C" {
    type ProvokingVertex;

    #[wasm_bindgen(method, js_name = provokingVertexWEBGL)]
    fn choose(extension: &ProvokingVertex, mode: u32);

    /// The page's function, which uses a new canvas.
    #[wasm_bindgen(js_name = createContext)]
    fn create_context() -> WebGl;

    /// `WEBGL_multi_draw`, with the counter that the page adds.
    type CountedMultiDraw;

    #[wasm_bindgen(method, getter, js_name = callCount)]
    fn get_call_count(extension: &CountedMultiDraw) -> u32;
}

struct Browser(WebGl);

impl Platform for Browser {
    fn wrap(&self, glow: &Rc<glow::Context>) -> Context {
        let options = Options::new().webgl_context(&self.0);
        unsafe { Context::from_glow_with(Rc::clone(glow), &options) }.unwrap()
    }

    fn wrap_without_multi_draw(&self, glow: &Rc<glow::Context>) -> Context {
        let options = Options::new().webgl_context(&self.0).without(FastPath::WebglMultiDraw);
        unsafe { Context::from_glow_with(Rc::clone(glow), &options) }.unwrap()
    }

    fn get_multi_draw_count(&self) -> u32 {
        let extension = self.0.get_extension("WEBGL_multi_draw").unwrap();
        extension.map_or(0, |it| it.unchecked_into::<CountedMultiDraw>().get_call_count())
    }

    fn provoke_first(&self, first: bool) {
        if let Some(extension) = self.0.get_extension("WEBGL_provoking_vertex").unwrap() {
            let mode =
                if first { glow::FIRST_VERTEX_CONVENTION } else { glow::LAST_VERTEX_CONVENTION };
            extension.unchecked_into::<ProvokingVertex>().choose(mode);
        }
    }

    fn attribute(&self, location: u32) -> [i32; 5] {
        let get =
            |name| self.0.get_vertex_attrib(location, name).unwrap().unchecked_into_f64() as i32;
        [
            get(WebGl::VERTEX_ATTRIB_ARRAY_ENABLED),
            get(WebGl::VERTEX_ATTRIB_ARRAY_SIZE),
            get(WebGl::VERTEX_ATTRIB_ARRAY_STRIDE),
            self.0.get_vertex_attrib_offset(location, WebGl::VERTEX_ATTRIB_ARRAY_POINTER) as i32,
            get(WebGl::VERTEX_ATTRIB_ARRAY_DIVISOR),
        ]
    }
}

fn cases() -> Vec<Case> {
    [&crate::all(), CASES].concat()
}

#[wasm_bindgen]
pub fn names() -> Vec<String> {
    cases().iter().map(|case| case.name.to_owned()).collect()
}

/// Runs case number `index`. Returns the reason if it is ignored, and throws if it fails.
#[wasm_bindgen]
pub fn run(index: usize, webgl: WebGl) -> Result<Option<String>, JsError> {
    // A panic does not unwind here, so after one the hook can no longer be set.
    if !std::thread::panicking() {
        std::panic::set_hook(Box::new(|panic| {
            web_sys::console::error_1(&panic.to_string().into())
        }));
    }
    PRESENT.set(Some(webgl.clone()));
    let glow = Rc::new(glow::Context::from_webgl2_context(webgl.clone()));
    Ok(match Rig::new(glow, Rc::new(Browser(webgl))).run(cases()[index])? {
        CaseStatus::Passed => None,
        CaseStatus::Ignored { reason } => Some(reason),
    })
}

/// Nobody calls `abandon` here, and each call is the first to meet the loss in its own `Context`.
fn a_lost_context_gives_errors(rig: &Rig) -> Outcome {
    let twins: Vec<_> = (0..7).map(|_| rig.twin()).collect();
    let (probe, other) = (Probe::<Each>::new(&twins[0])?, Probe::<Each>::new(&twins[1])?);
    let array = VertexArray::new(&twins[0].gl, &counting(&twins[0].gl, 2)?)?;
    let (mut buffer, mut stream) =
        (counting::<Each>(&twins[2].gl, 1)?, Stream::<Each>::new(&twins[3].gl)?);
    assert_eq!(probe.firsts(&array, ONE)?, [0, 1]);

    let webgl = PRESENT.take().unwrap();
    webgl
        .get_extension("WEBGL_lose_context")
        .unwrap()
        .unwrap()
        .unchecked_into::<WebglLoseContext>()
        .lose_context();
    for outcome in [
        probe.program.bind().draw(&array, ONE),
        other.program.uniform::<f32>("any").map(drop),
        buffer.write(&records(0..9)),
        stream.write(&records(0..9)),
        IndexBuffer::new(&twins[4].gl, &[0u8]).map(drop),
        Probe::<Each>::new(&twins[5]).map(drop),
        unsafe { twins[6].gl.set_pointers::<Each>(0, 0) },
        unsafe { Context::from_glow(Rc::clone(&rig.glow)) }.map(drop),
    ] {
        refused(outcome, ErrorKind::Lost, &["lost"]);
    }
    assert_eq!(webgl.get_error(), WebGl::CONTEXT_LOST_WEBGL);
    Ok(())
}

fn options_of_another_canvas_are_rejected(rig: &Rig) -> Outcome {
    let options = Options::new().webgl_context(&create_context());
    let result = unsafe { Context::from_glow_with(Rc::clone(&rig.glow), &options) };
    refused(result, ErrorKind::Foreign, &["`Options::webgl_context`", "another canvas"]);
    assert!(PRESENT.take().unwrap().is_enabled(WebGl::DITHER));
    Ok(())
}
