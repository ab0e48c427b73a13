//! A program that follows its files, and keeps the last good version when an edit fails.

use std::path::Path;

use instancing_core::{Context, Error, Program, Uniform};

use crate::layouts::{Bar, headers};

pub struct Shaders {
    pub program: Program<Bar>,
    pub time: Uniform<f32>,
    /// What the files held at the last look, or why they could not be read.
    seen: Result<[String; 2], String>,
}

impl Shaders {
    /// As build.rs checked them.
    pub fn built(gl: &Context) -> Result<Self, Error> {
        let vertex = include_str!(concat!(env!("OUT_DIR"), "/bar.vert"));
        let fragment = include_str!(concat!(env!("OUT_DIR"), "/bar.frag"));
        Self::new(gl, [vertex, fragment].map(String::from))
    }

    fn new(gl: &Context, sources: [String; 2]) -> Result<Self, Error> {
        let program = Program::new(gl, &sources[0], &sources[1])?;
        Ok(Self { time: program.uniform("time")?, program, seen: Ok(sources) })
    }

    /// Picks up any edit in `folder`. A bad one is reported once.
    pub fn reload(&mut self, gl: &Context, folder: &Path) -> Result<(), String> {
        let expand = |name| headers().expand(folder.join(name)).map_err(|error| error.to_string());
        let found = expand("bar.vert").and_then(|vertex| Ok([vertex, expand("bar.frag")?]));
        if found != self.seen {
            self.seen = found.clone();
            *self = Self::new(gl, found?).map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}

#[test]
fn a_bad_edit_keeps_the_last_good_program() {
    let ((_display, gl), folder) = (stage::headless().unwrap(), tempfile::tempdir().unwrap());
    for name in ["bar.vert", "bar.frag", "wave.glsl"] {
        std::fs::copy(Path::new(crate::SHADERS).join(name), folder.path().join(name)).unwrap();
    }
    let mut shaders = Shaders::built(&gl).unwrap();
    let built = shaders.program.id();
    shaders.reload(&gl, folder.path()).unwrap();
    let mut edit = |text: &str| {
        std::fs::write(folder.path().join("wave.glsl"), text).unwrap();
        (shaders.reload(&gl, folder.path()), shaders.program.id() == built)
    };
    let typo = "uniform float time;\n\nfloat wave(float x) { return tmie; }";
    assert!(matches!(edit(typo), (Err(error), true) if error.contains("wave.glsl:3 | float wave")));
    assert_eq!(edit(typo), (Ok(()), true));
    assert!(
        matches!(edit("#include \"gone\""), (Err(error), true) if error.contains("wave.glsl:1"))
    );
    assert_eq!(edit(&typo.replace("tmie", "time")), (Ok(()), false));
}
