//! The contexts that the suite runs on.

use instancing_core::{FastPath, Workaround};
use stage::Profile;
use suite::Rig;

use crate::drivers::Driver::{self, *};

/// Mesa keeps its extensions and its functions at a lower version, so a tier removes both.
pub(crate) struct Tier {
    pub(crate) profile: Profile,
    version: (u32, u32),
    pub(crate) functions: Functions,
    /// Whether it keeps the extensions that give what later versions have.
    pub(crate) is_extended: bool,
}

/// The functions that the loader gives.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Functions {
    Es30,
    Es32,
    Gl33,
    Gl41,
    All,
}

const fn tier(profile: Profile, version: (u32, u32), functions: Functions) -> Tier {
    Tier { profile, version, functions, is_extended: matches!(functions, Functions::All) }
}

const GL46: Tier = tier(Profile::Core, (4, 6), Functions::All);
const GL45: Tier = tier(Profile::Core, (4, 5), Functions::All);
const GL41: Tier = tier(Profile::Core, (4, 1), Functions::Gl41);
const GL33: Tier = tier(Profile::Core, (3, 3), Functions::Gl33);
const ES32: Tier = tier(Profile::Es, (3, 2), Functions::Es32);
/// ANGLE has the functions of 3.2 too, through extensions.
const ES31: Tier = tier(Profile::Es, (3, 1), Functions::Es32);
const ES30: Tier = tier(Profile::Es, (3, 0), Functions::Es30);

/// What drivers give that report exactly the version that was asked for.
const GL33_EXTENDED: Tier = tier(Profile::Core, (3, 3), Functions::All);
const ES32_EXTENDED: Tier = Tier { is_extended: true, ..ES32 };

const NEWER_EXTENSIONS: &str = "-GL_ARB_base_instance -GL_ARB_multi_draw_indirect -GL_ARB_buffer_storage \
    -GL_ARB_vertex_type_10f_11f_11f_rev -GL_ARB_ES3_compatibility";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backend {
    Gl,
    Glow017,
    Glow018,
}

pub(crate) struct Setup {
    pub(crate) driver: Driver,
    pub(crate) tier: Tier,
    pub(crate) backend: Backend,
    pub(crate) choice: Choice,
}

/// What the context's `Options` say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Choice {
    Default,
    With(Workaround),
    Without(&'static [FastPath]),
    GlowLoader,
}

const fn choosing(choice: Choice) -> Setup {
    Setup { choice, ..on(Llvmpipe, GL45, Backend::Gl) }
}

const fn on(driver: Driver, tier: Tier, backend: Backend) -> Setup {
    Setup { driver, tier, backend, choice: Choice::Default }
}

/// The set-ups of `scripts/test`: each back end, and the newest and oldest tiers.
pub(crate) static MAIN_SETUPS: &[Setup] = &[
    on(Llvmpipe, GL45, Backend::Gl),
    on(Llvmpipe, GL33, Backend::Glow018),
    on(Llvmpipe, ES30, Backend::Gl),
];

/// The set-ups that `scripts/test --all` adds.
pub(crate) static OTHER_SETUPS: &[Setup] = &[
    on(Llvmpipe, GL41, Backend::Gl),
    on(Llvmpipe, GL33, Backend::Gl),
    on(Llvmpipe, ES32, Backend::Gl),
    on(Llvmpipe, GL45, Backend::Glow018),
    on(Llvmpipe, ES30, Backend::Glow018),
    on(Llvmpipe, GL41, Backend::Glow017),
    on(Softpipe, GL45, Backend::Gl),
    on(Softpipe, GL33, Backend::Gl),
    on(Softpipe, ES30, Backend::Gl),
    on(Llvmpipe, GL33_EXTENDED, Backend::Glow018),
    on(Llvmpipe, ES32_EXTENDED, Backend::Gl),
    Setup { choice: Choice::GlowLoader, ..on(Llvmpipe, GL45, Backend::Glow018) },
    Setup { choice: Choice::GlowLoader, ..on(Llvmpipe, GL33, Backend::Glow017) },
    choosing(Choice::With(Workaround::PointersForDivisors)),
    choosing(Choice::With(Workaround::EmulatedFirstVertex)),
    choosing(Choice::With(Workaround::EmulatedBaseVertex)),
    choosing(Choice::With(Workaround::OrphanOnWrite)),
    choosing(Choice::With(Workaround::WriteOnlyMapping)),
    choosing(Choice::With(Workaround::IndicesThroughElementTarget)),
    choosing(Choice::With(Workaround::ReadCountsForDivisors)),
    choosing(Choice::Without(&[FastPath::AttributeBinding, FastPath::PersistentMapping])),
    choosing(Choice::Without(&[
        FastPath::BaseInstance,
        FastPath::BaseVertex,
        FastPath::MultiDrawIndirect,
    ])),
    on(Own, GL33_EXTENDED, Backend::Gl),
];

/// The set-ups that only `scripts/test-gpu` and `scripts/test-drivers` run.
pub(crate) static DRIVER_SETUPS: &[Setup] = &[
    on(Own, GL33_EXTENDED, Backend::Glow018),
    on(Own, GL46, Backend::Gl),
    Setup { choice: Choice::GlowLoader, ..on(Own, GL46, Backend::Glow018) },
    on(Own, ES32_EXTENDED, Backend::Gl),
    on(Own, ES32_EXTENDED, Backend::Glow018),
    on(Zink, GL46, Backend::Gl),
    on(Zink, GL41, Backend::Gl),
    on(Zink, GL33, Backend::Gl),
    on(Zink, ES32_EXTENDED, Backend::Gl),
    on(Zink, ES30, Backend::Gl),
    on(Zink, GL46, Backend::Glow018),
    on(Angle, ES31, Backend::Gl),
    on(Angle, ES31, Backend::Glow018),
    // This build of Mesa has no ES.
    on(Mesa26, GL46, Backend::Gl),
    on(Mesa26, GL41, Backend::Gl),
    on(Mesa26, GL33, Backend::Gl),
    on(Mesa26, GL46, Backend::Glow018),
];

impl Setup {
    pub(crate) fn name(&self) -> String {
        let (api, (major, minor)) =
            (if self.tier.profile == Profile::Es { "es" } else { "gl" }, self.tier.version);
        let is_unusual = self.tier.is_extended && self.tier.version < (4, 5);
        let extended = if is_unusual { "x" } else { "" };
        let choice = match self.choice {
            Choice::Default => String::new(),
            Choice::With(workaround) => format!("_{workaround:?}"),
            Choice::Without(paths) => format!("_without_{:?}", paths[0]),
            Choice::GlowLoader => "_loader".to_owned(),
        };
        let Self { driver, backend, .. } = self;
        format!("{driver:?}_{api}{major}{minor}{extended}_{backend:?}{choice}").to_lowercase()
    }

    /// Whether to request the driver's newest version. Other drivers' environment sets the version.
    pub(crate) fn requests_newest_version(&self) -> bool {
        self.driver == Own && self.tier.version != (3, 3)
    }

    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        let (major, minor) = self.tier.version;
        let mut variables = self.driver.environment();
        if self.driver == Own {
            return variables;
        }
        if self.tier.profile == Profile::Es {
            variables.push(("MESA_GLES_VERSION_OVERRIDE", format!("{major}.{minor}")));
        } else {
            variables.push(("MESA_GL_VERSION_OVERRIDE", format!("{major}.{minor}")));
            variables.push(("MESA_GLSL_VERSION_OVERRIDE", format!("{major}{minor}0")));
        }
        if !self.tier.is_extended {
            variables.push(("MESA_EXTENSION_OVERRIDE", NEWER_EXTENSIONS.to_owned()));
        }
        variables
    }

    /// Asserts that the context is the one asked for, and that the library takes the paths that it has.
    pub(crate) fn check(&self, rig: &Rig) {
        let driver = self.driver;
        if driver == Own {
            return;
        }
        let [renderer, version] = Rig::driver(&rig.glow);
        assert!(driver.matches(&renderer, &version), "{renderer}, {version} is not {driver:?}");
        let has = rig.gl.capabilities();
        let functions = self.tier.functions;
        let has_loader = self.backend == Backend::Gl || self.choice == Choice::GlowLoader;
        let all = functions == Functions::All;
        let es = self.tier.profile == Profile::Es;
        let uses = |workaround| rig.gl.workarounds().contains(&workaround);
        let allows = |path| !matches!(self.choice, Choice::Without(paths) if paths.contains(&path));
        let mut workarounds = vec![Workaround::PointersForNewBuffers];
        workarounds.extend(match (self.choice, driver) {
            (Choice::With(workaround), _) => Some(workaround),
            (_, Zink) => Some(Workaround::EmulatedBaseVertex),
            (_, Angle) => Some(Workaround::PointersForDivisors),
            _ => None,
        });
        workarounds.extend((driver == Angle).then_some(Workaround::ReadCountsForDivisors));
        workarounds.extend((driver == Zink).then_some(Workaround::FlushBeforeWrite));
        workarounds.extend((driver == Angle).then_some(Workaround::UnmappedStreams));
        assert_eq!(rig.gl.workarounds(), workarounds);
        assert_eq!(has.version, self.tier.version);
        assert_eq!(has.packed_floats, all);
        assert_eq!(has.base_instance, all && allows(FastPath::BaseInstance));
        let maps = self.tier.is_extended && !uses(Workaround::UnmappedStreams);
        assert_eq!(has.persistent_mapping, maps && allows(FastPath::PersistentMapping));
        let has_bases =
            has.base_vertex && has.base_instance && !uses(Workaround::EmulatedFirstVertex);
        assert_eq!(has.multi_draw_indirect, has_bases && has_loader);
        assert_eq!(
            has.attribute_binding,
            (all || functions == Functions::Es32) && allows(FastPath::AttributeBinding)
        );
        assert_eq!(
            has.base_vertex,
            has.version >= (3, 2)
                && allows(FastPath::BaseVertex)
                && !uses(Workaround::EmulatedBaseVertex)
        );
        assert_eq!(has.primitive_restart, all || es || has_loader);
        assert_eq!(has.doubles, !es && has.version >= (4, 1));
        assert_eq!(has.bgra, !es);
        assert_eq!(has.compute, has.version >= if es { (3, 1) } else { (4, 3) });
    }
}
