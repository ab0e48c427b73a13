//! Defines, includes and versions, and the messages that go with them.

use glow::HasContext;
use instancing_core::ErrorKind::{File, Shader};
use instancing_core::glsl::Headers;
use instancing_core::{Api, Draw, Program, Shaders};

use super::{Point, drawn, one_point, version};
use crate::cases::WHITE;
use crate::probe::{COPY, SHOW};
use crate::{Outcome, Rig, refused};

crate::cases![
    defines_keep_their_types,
    bad_defines_are_named,
    strings_include_headers,
    inputs_work_in_every_version,
    the_vertex_id_works_in_every_version,
    an_es_stage_follows_the_other,
    one_file_holds_both_stages,
    messages_are_true_and_short,
    the_least_fragment_shader_draws,
];

fn showing(head: &str, words: &str) -> String {
    format!("{head}\n{SHOW} void main() {{ show(0u, uvec4({words})); }}")
}

fn message(rig: &Rig, shaders: &Shaders) -> String {
    Program::<Point>::link(&rig.gl, shaders).unwrap_err().to_string()
}

fn defines_keep_their_types(rig: &Rig) -> Outcome {
    let head = "#define BOTH (ON && !OFF)\n#if OFF\n#error\n#elif BOTH && defined(OFF)\nconst bool on = ON;\n#endif";
    let vertex = showing(head, "ONE / 2.0 * 8.0, COUNT-BELOW, on ? NAME : 0u, LARGE");
    let shaders =
        Shaders::new(format!("#version {}\n#pragma vertex_layout\n{vertex}", version(rig)), COPY)
            .headers(Headers::new().define("COUNT", 1).define("OFF", false))
            .define("ONE", 1.0)
            .define("COUNT", 7_usize)
            .define("BELOW", -2)
            .define("ON", true)
            .define("NAME", "id // from the layout")
            .define("LARGE", u32::MAX);
    assert_eq!(drawn(rig, &shaders)?[0], [4, 9, 5, u32::MAX]);
    Ok(())
}

fn bad_defines_are_named(rig: &Rig) -> Outcome {
    let plain = || Shaders::new("void main() {}", WHITE);
    for (shaders, words) in [
        (plain().define("MAX LIGHTS", 1), ["\"MAX LIGHTS\"", "identifier"]),
        (plain().define("2D", 1), ["\"2D\"", "identifier"]),
        (plain().define("", 1), ["\"\"", "identifier"]),
        (plain().define("GL_FOG", 1), ["GL_FOG", "reserves"]),
        (plain().define("FAR", f32::INFINITY), ["FAR", "finite"]),
        (plain().define("FAR", u64::MAX), ["FAR", "32 bits"]),
        (plain().define("TEXT", "1\nfloat x;"), ["TEXT", "one line"]),
        (plain().define("TEXT", "1 \\"), ["TEXT", "one line"]),
        (plain().define("TEXT", "1 /*"), ["TEXT", "one line"]),
    ] {
        refused(Program::<Point>::link(&rig.gl, &shaders), Shader, &words);
    }
    Ok(())
}

fn strings_include_headers(rig: &Rig) -> Outcome {
    let light = format!(
        "#version {}\n#ifndef LIGHT\n#define LIGHT\n#if __VERSION__ > 100\n#define WARN\n#endif\n\
         #ifdef WARN\n#extension all : warn\n#else\n#extension GL_none : require\n#endif\n\
         #include \"point.glsl\"\nconst int light = __LINE__ + GLOW;\n#endif",
        version(rig)
    );
    let head = "#extension GL_GOOGLE_include_directive : require\nconst int early = 1;\n\
                #include <lib/light.glsl>\n#include \"lib/light.glsl\"\n#pragma vertex_layout";
    let headers = Headers::new().add::<Point>("point.glsl").add_text("lib/light.glsl", light);
    let shaders =
        |head| Shaders::new(showing(head, "position, id, light"), COPY).headers(headers.clone());
    assert_eq!(drawn(rig, &shaders(head).define("GLOW", 100))?[0], [3, 4, 5, 113]);
    refused(drawn(rig, &shaders(head)), Shader, &["lib/light.glsl:13 | const int light"]);
    refused(
        drawn(rig, &shaders("\n#include <light.glsl>")),
        File,
        &["the vertex shader, line 2", "<light.glsl>", "\"lib/light.glsl\""],
    );
    Ok(())
}

fn inputs_work_in_every_version(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, instancing_core::VertexLayout)]
    #[repr(C)]
    struct Tinted {
        green: f32,
        red: f32,
    }
    let records = instancing_core::Buffer::new(&rig.gl, &[Tinted { green: 0.2, red: 1.0 }])?;
    let array = instancing_core::VertexArray::new(&rig.gl, &records)?;
    let is_desktop = rig.gl.capabilities().api == Api::Gl;
    for version in if is_desktop {
        &["110", "120", "130", "140", "150", "330"][..]
    } else {
        &["100", "300 es"]
    } {
        let (out, fragment) = match *version {
            "100" => ("varying", "varying lowp vec4 tint; void main() { gl_FragColor = tint; }"),
            "110" | "120" => ("varying", "varying vec4 tint; void main() { gl_FragColor = tint; }"),
            _ => ("out", "in lowp vec4 tint; out lowp vec4 color; void main() { color = tint; }"),
        };
        for inputs in ["#pragma vertex_layout", "#include <tinted.glsl>"] {
            let shaders = |red| {
                let vertex = format!(
                    "#version {version}\n{inputs}\n{out} vec4 tint;\nvoid main() {{ tint = vec4({red}, green, 0, 1);
                     gl_PointSize = 1.0; gl_Position = vec4(0.005, 0.005, 0, 1); }}"
                );
                let headers = Headers::new().add::<Tinted>("tinted.glsl");
                Shaders::new(vertex, format!("#version {version}\n{fragment}")).headers(headers)
            };
            let program = Program::<Tinted>::link(&rig.gl, &shaders("red"))?;
            let picture = rig.picture(|| program.bind().draw(&array, Draw::points()))?;
            assert_eq!(picture.at(0.005, 0.005), [255, 51, 0, 255], "{version}");
            refused(
                Program::<Tinted>::link(&rig.gl, &shaders("rde")),
                Shader,
                &["0:4", "line 4 | void main"],
            );
        }
    }
    Ok(())
}

/// Its lines are rewritten where the context cannot take a base vertex.
fn the_vertex_id_works_in_every_version(rig: &Rig) -> Outcome {
    let is_desktop = rig.gl.capabilities().api == Api::Gl;
    for version in if is_desktop { &["130", "150", "330"][..] } else { &["300 es"] } {
        let head = format!(
            "#version {version}\n#ifdef GL_ES\n#extension all : warn\n#endif\n#define ID gl_VertexID"
        );
        let fragment = format!("#version {version}\nprecision highp int; {COPY}");
        let shaders = |words| Shaders::new(showing(&head, words), &fragment);
        assert_eq!(drawn(rig, &shaders("2*ID + 1, gl_VertexID + 7, 0, 0"))?[0], [1, 7, 0, 0]);
        refused(
            drawn(rig, &shaders("gl_VertexID + typo")),
            Shader,
            &["line 13 | ", "uvec4(gl_VertexID + typo)"],
        );
    }
    Ok(())
}

fn an_es_stage_follows_the_other(rig: &Rig) -> Outcome {
    let has = rig.gl.capabilities();
    let stated = if has.api == Api::Es && has.version >= (3, 1) { "310 es" } else { version(rig) };
    let vertex = showing(&format!("#version {stated}"), "1");
    let fragment = COPY.replace("= seen", "= seen * uint(__VERSION__)");
    assert_eq!(drawn(rig, &Shaders::new(vertex, fragment))?[0][0].to_string(), stated[..3]);
    if has.api != Api::Gl {
        let oldest = "uniform float grey; void main() { gl_FragColor = vec4(grey); }";
        Program::<Point>::new(
            &rig.gl,
            "#version 100\nvoid main() { gl_Position = vec4(0); }",
            oldest,
        )?;
    }
    Ok(())
}

fn one_file_holds_both_stages(rig: &Rig) -> Outcome {
    let both = format!(
        "#ifdef VERTEX\n{}\n#endif\n#ifdef FRAGMENT\n{COPY}\n#endif",
        showing("#pragma vertex_layout", "id")
    );
    let shaders = |text: &str| {
        Shaders::new(format!("#define VERTEX\n{text}"), format!("#define FRAGMENT\n{text}"))
    };
    assert_eq!(drawn(rig, &shaders(&both))?[0], [5; 4]);
    let typo = message(rig, &shaders(&both.replace("words = seen", "words = sene")));
    assert!(typo.contains("words = sene") && !typo.contains("help"), "{typo}");
    refused(drawn(rig, &Shaders::new(&both, &both)), Shader, &["give the define that selects it"]);
    Ok(())
}

fn messages_are_true_and_short(rig: &Rig) -> Outcome {
    let of = |vertex: &str| message(rig, &Shaders::new(vertex, WHITE));
    // A `#line` applies until the end of its branch.
    for condition in ["0", "defined(GL_none)", "1"] {
        let error =
            of(&format!("#if {condition}\n#line 100\n#endif\n\n\nvoid main() {{\ntypo = 1; }}"));
        assert!(error.contains("0:7") && error.contains("line 7 | typo"), "{error}");
        assert!(!error.contains("help"), "{error}");
    }

    let padding = "/* padding */ ".repeat(40_000);
    let error = of(&format!("void main() {{ {padding} typo = 1; {padding} }}"));
    assert!(error.len() < 1000 && error.contains("typo = 1;"), "{}", error.len());

    let supplied = format!("`#version {}`", version(rig));
    let error = of("layout(std430) buffer Points { vec4 points[]; };\nvoid main() {}");
    assert!(error.contains(&supplied) && error.contains("a `buffer` block needs"), "{error}");
    let stated = of(&format!("#version {}\ntypo typo;\nvoid main() {{}}", version(rig)));
    assert!(!stated.contains("no `#version`"), "{stated}");
    Ok(())
}

fn the_least_fragment_shader_draws(rig: &Rig) -> Outcome {
    let vertex = "void main() { gl_PointSize = 1.0; gl_Position = vec4(0.005, 0.005, 0, 1); }";
    let error = message(rig, &Shaders::new(vertex, ""));
    let program = Program::<Point>::new(&rig.gl, vertex, error.rsplit('`').nth(1).unwrap())?;
    let array = one_point(rig)?;
    // The suggested shader writes zeros, which only show on another background.
    let picture = rig.picture(|| {
        unsafe { rig.glow.clear_buffer_f32_slice(glow::COLOR, 0, &[1.0; 4]) };
        program.bind().draw(&array, Draw::points())
    })?;
    assert_eq!([picture.at(0.005, 0.005), picture.at(0.5, 0.5)], [[0; 4], [255; 4]]);
    Ok(())
}
