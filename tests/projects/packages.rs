//! New projects that depend on the library as a user's would.

use std::path::Path;
use std::process::Command;

use crate::scratch::{Project, ROOT, TARGET, succeed};
use crate::screen::{Running, Screen, wait_until};

pub(crate) const README: &str = include_str!("../../README.md");

/// A page's code blocks in one language.
pub(crate) fn blocks(page: &'static str, language: &str) -> Vec<&'static str> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .collect()
}

fn block(language: &str) -> &'static str {
    blocks(README, language)[0]
}

/// Builds the README's program with `source` as the library's dependency line, and looks at its window.
fn draw_with_the_readme(project: &Project, name: &str, source: &str) {
    let others = block("toml").lines().filter(|line| !line.starts_with("instancing-core"));
    let others = others.collect::<Vec<_>>().join("\n");
    assert!(!others.contains("bytemuck") && !block("rust,no_run").contains("bytemuck"));
    project.write(
        "Cargo.toml",
        format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{others}\n{source}"),
    );
    project.write("src/main.rs", block("rust,no_run"));
    let output = succeed(&mut project.cargo("build"));
    assert!(!output.contains("warning"), "{output}");

    let screen = Screen::new();
    let _program = Running(screen.command(format!("{TARGET}/debug/{name}")).spawn().unwrap());
    wait_until("there are three triangles", || {
        let pixels = screen.pixels();
        [[255, 0, 0], [0, 255, 0], [0, 0, 255]]
            .iter()
            .all(|color| pixels.iter().filter(|pixel| *pixel == color).count() > 5000)
    });
}

/// Builds the first program of the scene's manual with `sources` as the dependency lines of both crates.
fn build_scene_program(project: &Project, name: &str, sources: &str) {
    project.write(
        "Cargo.toml",
        format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\nglam = '0.34'\n\
             instancing-core.features = ['glam-034']\n{sources}"
        ),
    );
    let program = blocks(include_str!("../../docs/scene.md"), "rust")[0];
    let main = "fn main() { std::hint::black_box(draw_rocks as fn(_, _, _) -> _); }";
    project.write("src/main.rs", format!("{program}{main}"));
    let output = succeed(&mut project.cargo("build"));
    assert!(!output.contains("warning"), "{output}");
}

#[test]
fn the_readmes_program_draws_from_the_packages() {
    let (project, version) = (Project::new(), env!("CARGO_PKG_VERSION"));
    let crates = ["-p", "instancing-derive", "-p", "instancing-core", "-p", "instancing-scene"];
    // Building the program is a stricter check than cargo's own.
    succeed(
        project
            .cargo("package")
            .current_dir(ROOT)
            .args(crates)
            .args(["--allow-dirty", "--no-verify"]),
    );
    for name in ["derive", "core", "scene"].map(|part| format!("instancing-{part}-{version}")) {
        succeed(
            Command::new("tar")
                .arg("xmf")
                .arg(format!("{TARGET}/package/{name}.crate"))
                .current_dir(project.path("")),
        );
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            assert!(project.path(&name).join(file).is_file(), "{name} has no {file}");
        }
    }
    let source = format!(
        "instancing-core.path = 'instancing-core-{version}'\n\
         [patch.crates-io]\ninstancing-derive.path = 'instancing-derive-{version}'"
    );
    draw_with_the_readme(&project, "from_packages", &source);
    let sources = format!(
        "instancing-scene.path = 'instancing-scene-{version}'\n\
         {source}\ninstancing-core.path = 'instancing-core-{version}'"
    );
    build_scene_program(&project, "scene_from_packages", &sources);
}

#[test]
fn the_readmes_program_draws_from_git() {
    // Cargo keeps a copy of each URL that it has seen, so this one does not vary.
    let (project, repository) = (Project::new(), Path::new(TARGET).join("repository"));
    succeed(Command::new("git").arg("init").arg(&repository));
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(ROOT).env("GIT_DIR", repository.join(".git")).env("GIT_WORK_TREE", ROOT);
        succeed(
            git.args(["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"])
                .args(arguments),
        )
    };
    git(&["add", "."]);
    git(&["commit", "--allow-empty", "-m", "The working tree"]);
    let [core, scene] = ["core", "scene"]
        .map(|part| format!("instancing-{part}.git = 'file://{}'", repository.display()));
    draw_with_the_readme(&project, "from_git", &core);
    build_scene_program(&project, "scene_from_git", &format!("{core}\n{scene}"));
}

/// Records that are padded by hand and `Pod`, and code that is generic over `Record`.
#[test]
fn a_program_that_uses_pod_and_record_builds() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        format!(
            "[package]\nname = 'with_pod'\nedition = '2024'\n[dependencies]\n\
             bytemuck = {{ version = '1', features = ['derive'] }}\n\
             instancing-core.path = '{ROOT}/instancing-core'"
        ),
    );
    project.write(
        "src/main.rs",
        "use bytemuck::{Pod, Zeroable};
         use instancing_core::{Buffer, Context, Error, Record, Stream, VertexArray, VertexLayout};
         #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)] #[repr(C)]
         struct Vertex { position: [f32; 3], kind: u8, #[layout(skip)] padding: [u8; 3] }
         #[derive(VertexLayout)] struct Rock { position: [f32; 3], #[per_instance] size: f32 }
         fn hold<R: Record>(gl: &Context, bytes: &[u8]) -> Result<(Buffer<R>, Stream<R>), Error> {
             let mut stream = Stream::new(gl)?;
             stream.write_with(1, |records| records.fill(R::zeroed()))?;
             Ok((Buffer::new(gl, bytemuck::cast_slice(bytes))?, stream))
         }
         fn arrays(gl: &Context) -> Result<(VertexArray<Vertex>, VertexArray<Rock>), Error> {
             let (mesh, sizes) = (hold::<RockPerVertex>(gl, &[])?.0, hold::<RockPerInstance>(gl, &[])?.1);
             let vertices = hold::<Vertex>(gl, &[])?.0;
             Ok((VertexArray::new(gl, &vertices)?, VertexArray::new(gl, (&mesh, &sizes))?))
         }
         fn main() {
             std::hint::black_box(arrays as fn(_) -> _);
             print!(\"{}\", bytemuck::cast::<f32, RockPerInstance>(2.5).size);
         }",
    );
    assert_eq!(succeed(project.cargo("run").arg("--quiet")), "2.5");
}

#[test]
fn glams_scalar_math_keeps_its_columns() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        format!(
            "[package]\nname = 'scalar'\nedition = '2024'\n[dependencies]\n\
             glam = {{ version = '0.34', features = ['scalar-math'] }}\n\
             instancing-core = {{ path = '{ROOT}/instancing-core', default-features = false, features = ['glam-034'] }}"
        ),
    );
    project.write(
        "src/main.rs",
        "use instancing_core::VertexLayout;
         #[derive(VertexLayout)] #[repr(C)] struct Frame { n: glam::Mat3A, p: glam::Vec3A }
         fn main() {
             let [n, p] = Frame::ATTRIBUTES else { return };
             print!(\"{} by {}, {} at {}\", n.glsl_type(), n.format.column_stride(), p.glsl_type(), p.offset);
         }",
    );
    assert_eq!(succeed(project.cargo("run").arg("--quiet")), "mat3 by 16, vec3 at 48");
}

#[test]
fn without_features_there_is_no_gl_and_with_glow_no_gl_crate() {
    let dependencies = |features: &str| {
        let mut tree = Command::new(env!("CARGO"));
        tree.current_dir(ROOT).args([
            "tree",
            "-p",
            "instancing-core",
            "-e",
            "normal",
            "--depth=1",
            "--prefix=none",
        ]);
        let text = succeed(tree.args(["--quiet", "--no-default-features", "--features", features]));
        text.lines().skip(1).filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(dependencies(""), "bytemuck instancing-derive");
    assert_eq!(dependencies("glow-018"), "bytemuck glow instancing-derive strsim");
}

#[test]
fn only_its_own_feature_brings_wgpu_and_that_brings_no_gl() {
    let has = |arguments: &str, names: &[&str]| -> Vec<bool> {
        let mut tree = Command::new(env!("CARGO"));
        tree.current_dir(ROOT).args(["tree", "--quiet", "--prefix=none"]);
        let text = succeed(tree.args(arguments.split(' ')));
        let crates: Vec<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
        names.iter().map(|name| crates.contains(name)).collect()
    };
    let alone = "-p instancing-core -e no-dev --no-default-features --features wgpu-31";
    assert_eq!(has(alone, &["wgpu", "gl", "glow", "khronos-egl"]), [true, false, false, false]);
    assert_eq!(has("-p instancing -p suite -p benches", &["gl", "wgpu"]), [true, false]);
    // `ash` is Vulkan, which only `examples/wgpu` builds.
    assert_eq!(has("--workspace --all-features", &["wgpu", "ash"]), [true, false]);
}
