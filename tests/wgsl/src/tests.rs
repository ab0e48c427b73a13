use instancing_core::VertexLayout;
use instancing_core::wgpu::{buffers, wgsl};
use wgpu::VertexFormat::*;
use wgpu::VertexStepMode::{Instance, Vertex};
use wgpu::naga::front::wgsl::parse_str;
use wgpu::naga::valid::{Capabilities, Validator};
use wgpu::{VertexBufferLayout, VertexFormat, VertexStepMode};

/// A buffer's stride and rate, and the location, offset and format of each attribute.
type Slot = (u64, VertexStepMode, Vec<(u32, u64, VertexFormat)>);

fn slots(buffers: &[Option<VertexBufferLayout<'_>>]) -> Vec<Slot> {
    let slot = |buffer: &VertexBufferLayout<'_>| {
        let attributes = buffer.attributes.iter().map(|a| (a.shader_location, a.offset, a.format));
        (buffer.array_stride, buffer.step_mode, attributes.collect())
    };
    buffers.iter().map(|buffer| slot(buffer.as_ref().unwrap())).collect()
}

/// Validates a shader whose position is `expression`, in which `v` is the unpacked input.
#[track_caller]
fn validate<L: VertexLayout>(name: &str, expression: &str) {
    let text = format!(
        "{}@vertex fn main(raw: {name}Input) -> @builtin(position) vec4f {{
            let v: {name} = unpack_{name}(raw);
            return {expression};
        }}",
        wgsl::<L>(name)
    );
    let module = parse_str(&text).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    Validator::new(Default::default(), Capabilities::empty()).validate(&module).expect(&text);
}

#[derive(VertexLayout)]
#[repr(C)]
struct Mesh {
    position: [f32; 3],
    #[layout(skip)]
    spare: u32,
    #[layout(join = "uv")]
    u: f32,
    #[layout(join = "uv")]
    v: f32,
}

#[test]
fn fields_of_alternating_rates_are_sorted_into_their_buffers() {
    #[derive(VertexLayout)]
    struct Rock {
        #[per_instance]
        turn: [[f32; 2]; 3],
        position: [f32; 3],
        #[per_instance]
        #[location(9)]
        #[normalized]
        tint: [u8; 4],
        #[layout(rename = "kind")]
        r#type: i32,
    }
    const BUFFERS: &[Option<VertexBufferLayout<'_>>] = buffers::<Rock>();
    let copies = vec![(0, 0, Float32x2), (1, 8, Float32x2), (2, 16, Float32x2), (9, 24, Unorm8x4)];
    assert_eq!(
        slots(BUFFERS),
        [(16, Vertex, vec![(3, 0, Float32x3), (10, 12, Sint32)]), (28, Instance, copies)]
    );
    validate::<Rock>("Rock", "vec4f(v.turn * v.position, f32(v.kind), 1) * v.tint");
}

#[test]
fn a_tuple_keeps_its_order_and_reaches_through_flatten() {
    #[derive(VertexLayout)]
    #[per_instance]
    #[repr(C)]
    struct Copies {
        size: u16,
        #[layout(flatten)]
        mesh: Mesh,
    }
    #[derive(VertexLayout)]
    struct Weight {
        weight: f32,
    }
    let copies = vec![(0, 0, Uint16), (1, 4, Float32x3), (2, 20, Float32x2)];
    assert_eq!(
        slots(buffers::<(Copies, Weight)>()),
        [(28, Instance, copies), (4, Vertex, vec![(3, 0, Float32)])]
    );
    validate::<(Copies, Weight)>("Both", "vec4f(v.uv, v.position.x * v.weight, f32(v.size))");
}

#[test]
fn no_field_collides_with_a_generated_name() {
    #[derive(VertexLayout)]
    #[allow(non_snake_case)]
    struct Rock {
        m: [[f32; 2]; 2],
        m_: [[f32; 2]; 2],
        m0: f32,
        m_0: f32,
        f32: f32,
        vec4f: f32,
        Rock: f32,
        unpack_Rock: f32,
    }
    for name in ["Rock", "input", "m", "_rock", "Größe"] {
        validate::<Rock>(name, "vec4f(v.m[0] + v.m_[1], v.m0 + v.m_0 + v.f32, v.Rock + v.vec4f)");
    }
}

#[test]
fn the_largest_layout_fits() {
    macro_rules! matrices {
        ($($field:ident)*) => {
            #[derive(VertexLayout)]
            #[layout(max_locations = 256)]
            #[repr(C)]
            struct Wide { $(#[normalized] $field: [[u8; 4]; 4]),* }
        };
    }
    matrices!(
        a0 a1 a2 a3 a4 a5 a6 a7 b0 b1 b2 b3 b4 b5 b6 b7 c0 c1 c2 c3 c4 c5 c6 c7 d0 d1 d2 d3 d4 d5 d6 d7
        e0 e1 e2 e3 e4 e5 e6 e7 f0 f1 f2 f3 f4 f5 f6 f7 g0 g1 g2 g3 g4 g5 g6 g7 h0 h1 h2 h3 h4 h5 h6 h7
    );
    let columns = (0..256).map(|column| (column, u64::from(column) * 4, Unorm8x4));
    assert_eq!(slots(buffers::<Wide>()), [(1024, Vertex, columns.collect())]);
    validate::<Wide>("Wide", "v.a0 * v.h7[3]");
}

#[test]
fn the_layout_with_no_inputs_declares_nothing() {
    assert_eq!((buffers::<()>(), wgsl::<()>("Nothing").as_str()), (&[][..], ""));
}

#[test]
fn a_name_that_is_no_identifier_never_becomes_code() {
    for name in ["", "_", "__a", "2d", "type", "a b", "A { a: f32 }\nstruct B", "a\u{2028}b"] {
        let text = wgsl::<Mesh>(name);
        let error = parse_str(&text).unwrap_err().emit_to_string(&text);
        assert!(error.contains("expected a WGSL identifier"), "{error}");
        assert!(text.trim_end().chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{text}");
    }
}

#[test]
fn the_manual_shows_what_is_generated() {
    #[derive(VertexLayout)]
    struct Rock {
        position: [f32; 3],
        #[per_instance]
        model: [[f32; 4]; 4],
        #[per_instance]
        #[normalized]
        tint: [u8; 4],
    }
    let block = format!("```wgsl\n{}```", wgsl::<Rock>("Rock"));
    assert!(include_str!("../../../docs/wgpu.md").contains(&block), "{block}");
}

/// wgpu's GL back end passes each format to GL unchanged, and ES has no `GL_BGRA` attribute size.
#[test]
fn the_manual_lists_bgra_as_unreadable_on_gl_es() {
    #[derive(VertexLayout)]
    struct Vertex {
        #[normalized]
        #[layout(bgra)]
        color: [u8; 4],
    }
    let format = buffers::<Vertex>()[0].as_ref().unwrap().attributes[0].format;
    let row = format!("| `{format:?}` | GL ES and WebGL2 |");
    assert!(include_str!("../../../docs/wgpu.md").contains(&row), "{row}");
}
