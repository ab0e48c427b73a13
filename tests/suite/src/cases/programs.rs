//! Source preparation and the link check, as the driver sees them.

pub(super) mod builtins;
pub(super) mod primitives;
pub(super) mod stages;
pub(super) mod text;

use instancing_core::ErrorKind::{Mismatch, Shader, Unsupported};
use instancing_core::{Api, Buffer, Draw, Program, Shaders, VertexArray, VertexLayout};

use super::WHITE;
use crate::probe::{COPY, SHOW};
use crate::{Outcome, Rig, refused};

crate::cases![
    sources_as_people_save_them,
    errors_quote_the_users_line,
    an_error_on_line_n_is_reported_on_line_n,
    hints,
    inputs_declared_by_hand,
    inputs_that_disagree,
    a_packed_colour_is_read_as_bytes,
    an_input_starts_at_component_0 if GL_4_4,
    a_borrowed_programs_locations,
    too_many_locations_are_all_counted,
];

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
#[repr(C)]
struct Point {
    position: [f32; 2],
    id: u32,
}

fn version(rig: &Rig) -> &'static str {
    if rig.gl.capabilities().api == Api::Gl { "330 core" } else { "300 es" }
}

/// The same source, saved in several ways.
fn savings(source: &str) -> [String; 6] {
    [
        format!("{source}\0"),
        source.to_owned(),
        format!("\u{feff}{}", source.replace('\n', "\r\n")),
        source.replace('#', "\t # ").replace('\n', " \t\n"),
        source.replace('\n', " // 소행성 /* \n") + "/* #version 100 */",
        source.replace('\n', "\r"),
    ]
}

fn one_point(rig: &Rig) -> Outcome<VertexArray<Point>> {
    VertexArray::new(&rig.gl, &Buffer::new(&rig.gl, &[Point { position: [3.0, 4.0], id: 5 }])?)
}

/// The pixels that `shaders` leave for one point.
fn drawn(rig: &Rig, shaders: &Shaders) -> Outcome<Vec<[u32; 4]>> {
    let array = one_point(rig)?;
    let program = Program::<Point>::link(&rig.gl, shaders)?;
    rig.words(|| program.bind().draw(&array, Draw::points()))
}

fn shown(rig: &Rig, vertex: &str, fragment: &str) -> Outcome<[u32; 4]> {
    Ok(drawn(rig, &Shaders::new(vertex, fragment))?[0])
}

fn sources_as_people_save_them(rig: &Rig) -> Outcome {
    let version = version(rig);
    let body = format!(
        "{} void main() {{ show(0u, uvec4(position, id, __LINE__)); }}",
        SHOW.replace('\n', " ")
    );
    for head in [
        "\n\n\n#pragma vertex_layout".to_owned(),
        format!("\n#version {version}\n#extension all : warn\n#pragma vertex_layout"),
        "#pragma vertex_layout\n#extension all : warn\n\n".to_owned(),
        "#if 1\n#extension all : warn\n#endif\n#pragma vertex_layout".to_owned(),
        "#if 0\n#pragma vertex_layout\n#endif\n#pragma vertex_layout".to_owned(),
    ] {
        for source in savings(&format!("{head}\n{body}")) {
            assert_eq!(shown(rig, &source, COPY)?, [3, 4, 5, 5], "{source}");
        }
    }
    Ok(())
}

fn errors_quote_the_users_line(rig: &Rig) -> Outcome {
    let version = version(rig);
    for head in ["\n".to_owned(), format!("// A comment.\n#version {version}")] {
        for source in savings(&format!(
            "{head}\n#pragma vertex_layout\n\n\nvoid main() {{\ngl_Position = positon;\n}}"
        )) {
            let words = ["the vertex shader", "line 7 | gl_Position = positon;"];
            refused(Program::<Point>::new(&rig.gl, &source, WHITE), Shader, &words);
        }
    }
    let vertex = "void main() { gl_Position = vec4(0); }";
    let fragment = "out vec4 color;\nvoid main() { color = shade; }";
    refused(
        Program::<Point>::new(&rig.gl, vertex, fragment),
        Shader,
        &["the fragment shader", "line 2 | void main"],
    );
    let included =
        "\n#line 1 1 // light.glsl\n\n\nfloat glow() { return brihgt; }\n#line 3 0\nvoid main() {}";
    refused(
        Program::<Point>::new(&rig.gl, included, WHITE),
        Shader,
        &["light.glsl:3 | float glow()"],
    );
    Ok(())
}

fn an_error_on_line_n_is_reported_on_line_n(rig: &Rig) -> Outcome {
    const HARMLESS: &[&str] = &[
        "",
        " \t",
        "// #version 100",
        "/* one */ /* two */",
        "/* #extension\n소행성 // */",
        "// carried on \\\n#error no",
        "#define TWO \\\n 2",
        "#if 0\n#error no\n#else\n#endif",
        "# define /* split\n */ THREE 3",
    ];
    let (mut random, version) =
        (fastrand::Rng::with_seed(11), format!("#version {}", version(rig)));
    for _ in 0..60 {
        let mut pieces: Vec<_> =
            (0..random.usize(..8)).map(|_| random.choice(HARMLESS).copied().unwrap()).collect();
        for special in ["#pragma vertex_layout", "#extension all : warn"] {
            if random.bool() {
                pieces.insert(random.usize(..=pieces.len()), special);
            }
        }
        if random.bool() {
            pieces.splice(..0, [HARMLESS[random.usize(..6)], &version]);
        }
        pieces.extend([
            "void main() { gl_Posi\\\ntion = vec4(0);",
            HARMLESS[random.usize(..6)],
            "typo = 1; }",
        ]);
        let source = pieces.join("\n");
        let (line, source) =
            (source.lines().count(), source.replace('\n', random.choice(["\n", "\r\n"]).unwrap()));
        refused(
            Program::<Point>::new(&rig.gl, &source, WHITE),
            Shader,
            &[&format!("line {line} | typo = 1;")],
        );
    }
    Ok(())
}

fn hints(rig: &Rig) -> Outcome {
    let compile = |vertex: &str| Program::<Point>::new(&rig.gl, vertex, WHITE);
    refused(
        compile("void main() { gl_Position = vec4(position, 0, 1); }"),
        Shader,
        &["`#pragma vertex_layout`"],
    );
    refused(compile(""), Shader, &["`void main() {}`"]);
    refused(
        compile("#include \"point.glsl\"\nvoid main() {}"),
        Shader,
        &["`glsl::Headers::build`"],
    );
    refused(compile("v\0o\0i\0d\0"), Shader, &["UTF-16"]);
    let pasted = "void main() {}\n#if 0\n소행성\n#endif\nfloat x = −1.0;";
    refused(compile(pasted), Shader, &["line 5", "`−` (U+2212)"]);
    refused(
        compile(&pasted.replace("#if 0", "#if 1").replace('−', "")),
        Shader,
        &["line 3", "C18C"],
    );
    refused(compile(&" ".repeat((16 << 20) + 1)), Shader, &["16 MiB"]);
    let declared = compile("in vec2 position; void main() { gl_Position = typo; }").unwrap_err();
    assert!(!declared.to_string().contains("#pragma"), "{declared}");
    refused(
        Program::<Point>::new(
            &rig.gl,
            "out vec4 seen; void main() { gl_Position = seen = vec4(0); }",
            COPY,
        ),
        Shader,
        &["do not link", "seen"],
    );
    Ok(())
}

fn inputs_declared_by_hand(rig: &Rig) -> Outcome {
    let reversed = format!(
        "in uint id; in vec2 position; {SHOW} void main() {{ show(0u, uvec4(position, id, gl_InstanceID)); }}"
    );
    assert_eq!(shown(rig, &reversed, COPY)?, [3, 4, 5, 0]);
    let widened = format!("in vec4 position; {SHOW} void main() {{ show(0u, uvec4(position)); }}");
    assert_eq!(shown(rig, &widened, COPY)?, [3, 4, 0, 1]);
    Ok(())
}

fn inputs_that_disagree(rig: &Rig) -> Outcome {
    for (declaration, name, words) in [
        (
            "in vec3 position",
            "position",
            &["`vec3 position`", "field `position` of `Point`", "`vec2`"][..],
        ),
        ("in float id", "id", &["`float id`", "`uint`", "`#[normalized]`"]),
        ("in int id", "id", &["`int id`", "`uint`"]),
        ("in uvec4 id", "id", &["`uvec4 id`", "`uint`"]),
        ("layout(location = 4) in uint id", "id", &["at location 4", "at location 1"]),
        ("in vec2 positon", "positon", &["did you mean `position`?"]),
        ("in vec2 wind", "wind", &["`position`", "`id`", "rename = \"wind\""]),
    ] {
        let source = format!("{declaration}; void main() {{ gl_Position = vec4(float({name})); }}");
        refused(Program::<Point>::new(&rig.gl, &source, WHITE), Mismatch, words);
    }
    Ok(())
}

fn a_packed_colour_is_read_as_bytes(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
    #[repr(C)]
    struct Colours {
        plain: u32,
        #[normalized]
        normalized: u32,
        #[normalized]
        #[layout(as = [u8; 4])]
        bytes: u32,
    }
    let link = |name| {
        let source = format!(
            "in vec4 {name}; {SHOW} void main() {{ show(0u, uvec4({name} * 255.0 + 0.5)); }}"
        );
        Program::<Colours>::new(&rig.gl, &source, COPY)
    };
    for name in ["plain", "normalized"] {
        refused(link(name), Mismatch, &[&format!("`vec4 {name}`"), "`#[layout(as = [u8; 4])]`"]);
    }
    let colours = Colours { plain: 0, normalized: 0, bytes: u32::from_ne_bytes([1, 2, 3, 4]) };
    let (program, buffer) = (link("bytes")?, Buffer::new(&rig.gl, &[colours])?);
    let array = VertexArray::new(&rig.gl, &buffer)?;
    assert_eq!(rig.words(|| program.bind().draw(&array, Draw::points()))?[0], [1, 2, 3, 4]);
    Ok(())
}

fn an_input_starts_at_component_0(rig: &Rig) -> Outcome {
    let from = |component: u32| {
        let source = format!(
            "#version 440
             layout(location = 0, component = {component}) in vec2 position;
             {SHOW} void main() {{ show(0u, uvec4(position, 0, 0)); }}"
        );
        shown(rig, &source, COPY)
    };
    assert_eq!(from(0)?, [3, 4, 0, 0]);
    refused(from(2), Mismatch, &["`vec2 position`", "component 2"]);
    Ok(())
}

fn a_borrowed_programs_locations(rig: &Rig) -> Outcome {
    let vertex = "in uint id; void main() { gl_Position = vec4(id); }";
    let sources = [(glow::VERTEX_SHADER, vertex), (glow::FRAGMENT_SHADER, WHITE)];
    let program = primitives::link_by_hand(rig, 330, &sources);
    let error = unsafe { Program::<Point>::from_glow(&rig.gl, program) }.unwrap_err().to_string();
    assert!(error.contains("`glBindAttribLocation(program, 1, \"id\")` before linking"), "{error}");
    assert!(!error.contains("#[location"), "{error}");
    Ok(())
}

fn too_many_locations_are_all_counted(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    #[allow(dead_code, reason = "nothing is drawn")]
    #[layout(max_locations = 18)]
    struct Large {
        #[location(15)]
        across: [[f32; 2]; 2],
        after: f32,
    }
    let linked = Program::<Large>::new(&rig.gl, "void main() { gl_Position = vec4(0); }", WHITE);
    if rig.gl.capabilities().max_locations < 18 {
        refused(linked, Unsupported, &["needs 18 locations"]);
    }
    Ok(())
}
