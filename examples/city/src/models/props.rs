//! Everything but buildings. `size` is in 0..1.

use fastrand::Rng;
use glam::{Vec2, Vec3, vec3};

use super::part::Part;
use crate::map::{BLOCK_SIZE, WATER_LEVEL};
use crate::random::sample_range;
use crate::records::Surface::{Emissive, Ground, Plain, Tinted};

const WHITE: u32 = 0xffffff;
const DARK_GRAY: u32 = 0x2c323a;

pub(super) fn build_tree(rng: &mut Rng, size: f32) -> Vec<Part> {
    let (width, height) = (sample_range(rng, 6.0..8.5), 6.0 + 4.0 * size);
    let trunk = Part::new(Vec3::ZERO, vec3(0.7, 2.4, 0.7), Plain, 0x5a4030).with_levels(0..1);
    let stack_crown = |below: &Part, width: f32, height, taper| {
        below.stack_box(vec3(width, height, width), Tinted, WHITE).with_taper(taper, taper)
    };
    if rng.f32() < 0.25 {
        let cone = stack_crown(&trunk, width * 0.7, height * 1.5, 0.0);
        return vec![trunk, cone.clone().with_sides(7).with_levels(0..1), cone.with_levels(1..3)];
    }
    let lower = stack_crown(&trunk, width * 0.5, height * 0.3, 2.0).with_sides(6);
    let middle = stack_crown(&lower, width, height * 0.42, 0.8).with_sides(6);
    let upper = stack_crown(&middle, width * 0.8, height * 0.28, 0.3).with_sides(6);
    let simplified = stack_crown(&trunk, width, height * 0.9, 0.5);
    let mut parts = Vec::from([lower, middle, upper].map(|part| part.with_levels(0..1)));
    parts.push(simplified.clone().with_sides(5).with_levels(1..2));
    parts.extend([simplified.with_sides(3).with_levels(2..3), trunk]);
    parts
}

/// It points along x. The largest variant is a bus.
pub(super) fn build_car(rng: &mut Rng, size: f32) -> Vec<Part> {
    let (body_size, cabin_fraction) = match size {
        ..0.85 => (vec3(4.2 + size, 0.8, 2.0), sample_range(rng, 0.5..0.7)),
        _ => (vec3(10.5, 1.7, 2.5), 0.98),
    };
    let body = Part::new(Vec3::Y * 0.2, body_size, Tinted, WHITE);
    let cabin_size = (body_size * cabin_fraction).with_z(body_size.z - 0.2);
    let cabin = body.stack_box(cabin_size, Plain, DARK_GRAY).with_taper(0.85, 0.9);
    let roof = cabin.stack_box(cabin_size.with_y(0.1) * 0.87, Tinted, WHITE);
    let build_lights = |x, color| {
        Part::new(vec3(x, 0.55, 0.0), vec3(0.3, 0.35, 1.8), Emissive, color).with_levels(0..2)
    };
    vec![
        build_lights(body_size.x / 2.0, 0xfff0c8),
        build_lights(-body_size.x / 2.0, 0xff2010),
        roof.with_levels(0..1),
        cabin.with_levels(0..2),
        body,
    ]
}

pub(super) fn build_boat(rng: &mut Rng, size: f32) -> Vec<Part> {
    let length = 8.0 + 6.0 * size;
    let hull = Part::new(Vec3::Y * WATER_LEVEL, vec3(length, 1.2, 2.8), Tinted, WHITE);
    let sail_size = vec3(length * 0.7, length * sample_range(rng, 1.1..1.4), 0.3);
    let sail = hull.stack_box(sail_size, Plain, 0xfaf4e8).with_taper(0.0, 0.0);
    vec![
        hull.with_sides(6).with_taper(1.15, 1.15),
        Part { top_offset: Vec2::X * length * 0.2, ..sail.with_offset(Vec3::Y * 0.6) },
    ]
}

pub(super) fn build_lamp() -> Vec<Part> {
    let pole = Part::new(Vec3::ZERO, vec3(0.25, 6.5, 0.25), Plain, DARK_GRAY);
    let lantern = pole.stack_box(Vec3::splat(0.7), Emissive, 0xffcf8a);
    vec![pole.with_levels(0..1), lantern.with_levels(0..2)]
}

/// One cable-stayed span along x, as long as a block.
pub(super) fn build_bridge() -> Vec<Part> {
    const PYLON_HEIGHT: f32 = 36.0;
    let mut parts = vec![Part::new(Vec3::Y * -1.5, vec3(BLOCK_SIZE, 1.5, 14.0), Plain, 0xb8b0a4)];
    for z in [-7.0, 7.0] {
        let pylon_size = vec3(3.0, PYLON_HEIGHT - WATER_LEVEL, 2.0);
        let pylon = Part::new(vec3(0.0, WATER_LEVEL, z), pylon_size, Plain, 0xc8452c);
        parts.push(pylon.with_taper(0.5, 0.6));
        for x in [-44.0, -30.0, -16.0, 16.0, 30.0, 44.0] {
            let cable =
                Part::new(vec3(x, 0.0, z), vec3(0.5, PYLON_HEIGHT - 2.0, 0.4), Plain, WHITE);
            parts.push(Part { top_offset: Vec2::X * -x, ..cable.with_levels(0..2) });
        }
    }
    parts
}

/// The ground of one block. Its sides are the quay walls.
pub(super) fn build_block(color: u32) -> Vec<Part> {
    let size = vec3(BLOCK_SIZE, -WATER_LEVEL, BLOCK_SIZE);
    vec![Part::new(Vec3::Y * WATER_LEVEL, size, Ground, color)]
}
