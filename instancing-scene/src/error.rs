//! The error type.

use std::fmt;

use crate::ids::{InstanceId, MeshId};

/// Why a call failed. A failed call leaves the scene unchanged. `Debug` prints the message too.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    /// A buffer write or a draw failed, for example because the context is lost.
    #[error(transparent)]
    Core(#[from] instancing_core::Error),

    #[error("{0:?} is not in this scene: it was removed, or belongs to another scene")]
    UnknownInstance(InstanceId),

    #[error("{0:?} is not in this scene: it was removed, or belongs to another scene")]
    UnknownMesh(MeshId),

    #[error(
        "{mesh:?} has an instance count of {instance_count}; expected 0: remove its instances or call `set_mesh` first"
    )]
    MeshInUse { mesh: MeshId, instance_count: usize },

    #[error("`indices` has length {index_count}; expected a multiple of 3, for a triangle list")]
    PartialTriangle { index_count: usize },

    #[error(
        "`indices[{position}]` is {index}; expected less than the length of `vertices`, {vertex_count}"
    )]
    IndexOutOfRange { position: usize, index: u32, vertex_count: usize },

    #[error("`vertices[{vertex_index}]` has position {position:?}; expected finite coordinates")]
    NonFinitePosition { vertex_index: usize, position: [f32; 3] },

    #[error(
        "{mesh:?} already has a level with `min_distance` {min_distance}; expected a distinct distance for each level"
    )]
    DuplicateLevel { mesh: MeshId, min_distance: f32 },

    #[error("`{parameter}` is {value}; expected a finite value of at least 0")]
    InvalidScalar { parameter: &'static str, value: f32 },

    #[error("`{parameter}` contains {value}; expected finite elements")]
    NonFiniteCamera { parameter: &'static str, value: f32 },

    #[error("record `{record}` has divisor {divisor}; expected {expected}: {hint}")]
    WrongDivisor { record: &'static str, divisor: u32, expected: u32, hint: &'static str },

    #[error("the scene has {limit} instances, which is the limit: use several scenes")]
    TooManyInstances { limit: usize },
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

pub(crate) fn check_non_negative(parameter: &'static str, value: f32) -> Result<(), Error> {
    (value.is_finite() && value >= 0.0).ok_or(Error::InvalidScalar { parameter, value })
}
