//! The capabilities that a case can require in its [`cases!`](crate::cases) entry.

use glow::HasContext;
use instancing_core::Api;

use crate::Rig;

/// A property of the context under test.
#[derive(Clone, Copy)]
pub struct Requirement {
    /// Completes "requires ..." in the report of an ignored case.
    pub description: &'static str,
    pub is_met: fn(&Rig) -> bool,
}

/// Whether the context is at least `desktop_version` of GL, or `es_version` of ES.
pub fn has_version(rig: &Rig, desktop_version: (u32, u32), es_version: (u32, u32)) -> bool {
    let capabilities = rig.gl.capabilities();
    capabilities.version >= if capabilities.api == Api::Gl { desktop_version } else { es_version }
}

pub const DESKTOP_GL: Requirement =
    Requirement { description: "desktop GL", is_met: |rig| rig.gl.capabilities().api == Api::Gl };

pub const WEBGL: Requirement =
    Requirement { description: "WebGL", is_met: |rig| rig.gl.capabilities().api == Api::WebGl };

pub const GL_4_0: Requirement = Requirement {
    description: "GL 4.0",
    is_met: |rig| (DESKTOP_GL.is_met)(rig) && rig.gl.capabilities().version >= (4, 0),
};

pub const GL_4_4: Requirement = Requirement {
    description: "GL 4.4",
    is_met: |rig| (DESKTOP_GL.is_met)(rig) && rig.gl.capabilities().version >= (4, 4),
};

pub const COMPUTE: Requirement =
    Requirement { description: "compute shaders", is_met: |rig| rig.gl.capabilities().compute };

pub const VERTEX_STORAGE: Requirement = Requirement {
    description: "storage blocks in the vertex stage",
    is_met: |rig| {
        (COMPUTE.is_met)(rig)
            && unsafe { rig.glow.get_parameter_i32(glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS) } > 0
    },
};

pub const GEOMETRY: Requirement =
    Requirement { description: "geometry shaders", is_met: |rig| has_version(rig, (3, 3), (3, 2)) };

/// Softpipe reports the version that it is configured to, and cannot tessellate.
pub const TESSELLATION: Requirement = Requirement {
    description: "tessellation shaders",
    is_met: |rig| has_version(rig, (4, 0), (3, 2)) && !rig.is_on("softpipe"),
};

pub const DOUBLES: Requirement =
    Requirement { description: "`f64` attributes", is_met: |rig| rig.gl.capabilities().doubles };

pub const BGRA: Requirement =
    Requirement { description: "BGRA attributes", is_met: |rig| rig.gl.capabilities().bgra };

pub const PERSISTENT_MAPPING: Requirement = Requirement {
    description: "persistent mapping",
    is_met: |rig| rig.gl.capabilities().persistent_mapping,
};

pub const MULTI_DRAW_INDIRECT: Requirement = Requirement {
    description: "multi-draw indirect",
    is_met: |rig| rig.gl.capabilities().multi_draw_indirect,
};

pub const WEBGL_MULTI_DRAW: Requirement = Requirement {
    description: "`WEBGL_multi_draw`",
    is_met: |rig| rig.glow.supported_extensions().contains("WEBGL_multi_draw"),
};
