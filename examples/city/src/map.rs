//! The street grid, and the zone of each block.

use glam::{IVec2, Vec2};

/// The distance between the centre lines of adjacent streets.
pub(crate) const BLOCK_SIZE: f32 = 96.0;
/// The streets are at y = 0.
pub(crate) const WATER_LEVEL: f32 = -5.0;
/// The radius of the circular canal around the centre.
pub(crate) const CANAL_RADIUS: f32 = 760.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Zone {
    Water,
    Park,
    Houses,
    Apartments,
    Towers,
}

pub(crate) fn get_block_center(block: IVec2) -> Vec2 {
    block.as_vec2() * BLOCK_SIZE
}

pub(crate) fn get_zone(block: IVec2) -> Zone {
    let center = get_block_center(block);
    let canal_distance = (center.length() - CANAL_RADIUS).abs();
    let river_distance = (center.x - 420.0 * (center.y / 800.0).sin()).abs();
    if canal_distance < 140.0 || river_distance < 150.0 && center.length() > CANAL_RADIUS {
        return Zone::Water;
    }
    if sample_noise(center / 130.0) > if canal_distance < 230.0 { 0.1 } else { 0.5 } {
        return Zone::Park;
    }
    match compute_density(center) {
        ..0.12 => Zone::Houses,
        ..0.42 => Zone::Apartments,
        _ => Zone::Towers,
    }
}

/// Returns the building density, which is 1 at the centre and has lower peaks in other districts.
pub(crate) fn compute_density(position: Vec2) -> f32 {
    let downtown = (-position.length_squared() / (520.0 * 520.0)).exp();
    // No tower stands in the camera's path.
    let district_weight = ((position.length() - 700.0) / 1200.0).clamp(0.0, 1.0);
    downtown.max(0.13 + 0.8 * district_weight * sample_noise(position / 520.0))
}

/// Returns a smooth, aperiodic function of `point`, in -1..=1.
fn sample_noise(point: Vec2) -> f32 {
    let Vec2 { x, y } = point;
    ((x + 0.6 * y + 1.0).sin()
        + (1.3 * y - 0.7 * x + 4.0).sin()
        + (0.45 * x - 0.2 * y).cos() * (1.9 * x).sin())
        / 3.0
}
