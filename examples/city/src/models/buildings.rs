//! Buildings. `size` is in 0..1, and selects the height.

use fastrand::Rng;
use glam::{Vec3, vec3};

use super::part::{FLOOR_HEIGHT, Part};
use crate::random::{choose_item, sample_range};
use crate::records::Surface::{Emissive, Facade, Plain, Tinted};

const WHITE: u32 = 0xffffff;
const STEEL: u32 = 0xb4b8bd;
const ROOF_COLORS: [u32; 5] = [0xb5573a, 0xc46a42, 0x9c4632, 0x56606e, 0x5c9486];

/// It fits a lot of 18 m.
pub(super) fn build_house(rng: &mut Rng, size: f32) -> Vec<Part> {
    let height = (1.0 + 2.4 * size).floor() * FLOOR_HEIGHT;
    let wall_size = vec3(sample_range(rng, 11.0..15.0), height, sample_range(rng, 8.0..11.0));
    let walls = Part::new(Vec3::ZERO, wall_size, Facade, WHITE);
    let roof = build_pitched_roof(rng, &walls);
    let chimney = walls.stack_box(vec3(1.0, roof.size.y + 0.8, 1.0), Tinted, 0xc0b0a8);
    vec![walls, roof, chimney.with_offset(vec3(2.5, 0.0, 1.5)).with_levels(0..1)]
}

/// It fits a lot of 24 m.
pub(super) fn build_apartments(rng: &mut Rng, size: f32) -> Vec<Part> {
    let height = (3.0 + 11.0 * size * size).floor() * FLOOR_HEIGHT;
    let wall_size = vec3(sample_range(rng, 19.0..23.0), height, sample_range(rng, 15.0..22.0));
    let walls = Part::new(Vec3::ZERO, wall_size, Facade, WHITE);
    let mut parts = vec![build_cornice(&walls)];
    if size < 0.65 && rng.f32() < 0.7 {
        parts.push(build_pitched_roof(rng, &walls));
    } else {
        let penthouse_size = (wall_size * 0.55).with_y(FLOOR_HEIGHT);
        let penthouse = walls.stack_box(penthouse_size, Facade, 0xe4e0dc);
        parts.push(penthouse.with_offset(vec3(2.0, 0.0, 1.5)).with_levels(0..2));
        let tank = walls.stack_box(vec3(3.0, 4.5, 3.0), Plain, 0x8a6248).with_sides(8);
        let tank = tank.with_offset(wall_size * vec3(-0.34, 0.0, -0.3));
        let lid = tank.stack_box(vec3(3.4, 1.2, 3.4), Plain, 0x56606e).with_sides(8);
        parts.extend([tank, lid.with_taper(0.0, 0.0)].map(|part| part.with_levels(0..1)));
    }
    parts.push(walls);
    parts
}

/// A tower with setbacks. It fits a lot of 36 m.
pub(super) fn build_tower(rng: &mut Rng, size: f32) -> Vec<Part> {
    let side_count = if rng.f32() < 0.2 { 8 } else { 4 };
    let mut floor_count = compute_tower_floor_count(size);
    let mut tier_size = vec3(sample_range(rng, 27.0..34.0), 0.0, sample_range(rng, 23.0..34.0));
    let mut tier = Part::new(Vec3::ZERO, Vec3::ZERO, Facade, WHITE);
    let mut parts = Vec::new();
    for _ in 0..rng.u32(2..=4) {
        let tier_floor_count = (floor_count * sample_range(rng, 0.5..0.8)).ceil().max(1.0);
        floor_count -= tier_floor_count;
        tier_size.y = tier_floor_count * FLOOR_HEIGHT;
        tier = tier.stack_box(tier_size, Facade, WHITE).with_sides(side_count);
        parts.extend([build_cornice(&tier), tier.clone()]);
        tier_size *= sample_range(rng, 0.7..0.86);
    }
    if rng.f32() < 0.3 {
        let spire = tier.stack_box(tier_size.with_y(12.0 + 26.0 * size), Plain, 0x5c9486);
        parts.push(spire.with_sides(side_count).with_taper(0.0, 0.0));
    } else {
        let plant_room = tier.stack_box((tier_size * 0.7).with_y(3.0), Plain, STEEL);
        parts.push(plant_room.with_levels(0..2));
        if size > 0.5 {
            parts.extend(build_antenna(&tier));
        }
    }
    parts
}

/// Returns the opaque floors and the transparent wall of a tower. It fits a lot of 36 m.
pub(super) fn build_glass_tower(rng: &mut Rng, size: f32) -> [Vec<Part>; 2] {
    let (floor_count, side_count) =
        (compute_tower_floor_count(size), choose_item(rng, &[4, 4, 6, 12]));
    let taper = if rng.bool() { 1.0 } else { sample_range(rng, 0.55..0.8) };
    let wall_size = vec3(
        sample_range(rng, 26.0..31.0),
        floor_count * FLOOR_HEIGHT,
        sample_range(rng, 24.0..31.0),
    );
    let wall = Part::new(Vec3::ZERO, wall_size, Facade, WHITE)
        .with_sides(side_count)
        .with_taper(taper, taper);

    // The top floors are omitted, so that the sky shows through the glass.
    let occupied_count = floor_count - 4.0;
    let core_size = (wall_size * 0.4 * taper).with_y((occupied_count + 1.0) * FLOOR_HEIGHT);
    let core = Part::new(Vec3::ZERO, core_size, Plain, 0xd8d0c4);
    let mut floors = Vec::from(build_antenna(&core));
    for floor in (2..=occupied_count as u32).step_by(2) {
        let fraction = floor as f32 / floor_count;
        let slab_size = (wall_size * 0.94 * (1.0 + (taper - 1.0) * fraction)).with_y(0.9);
        let slab = Part::new(Vec3::Y * fraction * wall_size.y, slab_size, Plain, 0xe8e4dc);
        floors.push(slab.with_sides(side_count).with_levels(0..if floor % 4 == 0 { 2 } else { 1 }));
    }
    floors.push(core);
    [floors, vec![wall]]
}

fn compute_tower_floor_count(size: f32) -> f32 {
    (12.0 + 68.0 * size * size).round()
}

fn build_pitched_roof(rng: &mut Rng, walls: &Part) -> Part {
    let size = (walls.size + 1.4).with_y(walls.size.z * sample_range(rng, 0.25..0.4));
    let roof = walls.stack_box(size, Plain, choose_item(rng, &ROOF_COLORS));
    roof.with_taper(sample_range(rng, 0.4..1.0), 0.0)
}

fn build_cornice(walls: &Part) -> Part {
    let cornice = walls.stack_box((walls.size + 1.0).with_y(0.6), Tinted, 0xd8d4d0);
    cornice.with_sides(walls.side_count).with_levels(0..1)
}

fn build_antenna(roof: &Part) -> [Part; 2] {
    let mast = roof.stack_box(vec3(1.8, 28.0, 1.8), Plain, STEEL).with_taper(0.3, 0.3);
    let beacon = mast.stack_box(Vec3::splat(1.2), Emissive, 0xff3020);
    [mast.with_levels(0..2), beacon.with_levels(0..2)]
}
