//! Fills the blocks with objects, from the centre outwards.

use std::f32::consts::TAU;

use anyhow::Result;
use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3Swizzles, ivec2, vec2};
use instancing_scene::MeshId;

use crate::map::{BLOCK_SIZE, Zone, compute_density, get_block_center, get_zone};
use crate::models::Models;
use crate::random::{choose_item, sample_range};
use crate::records::{CityScene, Object, layer};
use crate::traffic::{Route, Traffic};

const WALL_COLORS: &[u32] = &[0xf2e4cc, 0xe8cfa6, 0xf4efe6, 0xd9a07a, 0xc4785a, 0xe6bf7e, 0xb9c4c4];
const TOWER_COLORS: &[u32] = &[0xeee2cc, 0xd8c4a4, 0xf0eee8, 0xa9b4be, 0xc08a68, 0x6a7888];
const GLASS_COLORS: &[u32] = &[0x4a94b8, 0x4c9ca4, 0x507cb4, 0xc89c60];
const LEAF_COLORS: &[u32] = &[0x487444, 0x5c8648, 0x386448, 0x78924c, 0x507c48, 0xc08c3c, 0xb0603c];
const CAR_COLORS: &[u32] = &[0xf4f4f0, 0xffc020, 0xd83028, 0x3070c0, 0xb8bcc4, 0xffc020];

const SOLID_LAYERS: u32 = layer::OPAQUE | layer::SHADOW_CASTER | layer::REFLECTED | layer::PICKABLE;
/// The side of the area between a block's pavements.
const BUILDABLE_SIZE: f32 = 72.0;
/// The four sides of a block, as outward unit vectors.
const SIDES: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];

/// Adds the meshes and exactly `object_count` instances to `scene`.
pub(crate) fn populate_scene(scene: &mut CityScene, object_count: usize) -> Result<Traffic> {
    let mut rng = Rng::with_seed(1);
    let models = Models::new(scene, &mut rng)?;
    let placements = list_blocks().flat_map(|block| {
        BlockGenerator { models: &models, rng: rng.fork(), block, placements: Vec::new() }
            .generate_objects()
    });
    let mut traffic = Traffic::default();
    for Placement { mesh, object, layers, route } in placements.take(object_count) {
        let id = scene.add_instance(mesh, object)?;
        scene.set_layers(id, layers)?;
        if let Some(route) = route {
            traffic.add_car(id, route);
        }
    }
    Ok(traffic)
}

/// Returns every block of the unbounded grid, in ascending order of [`get_ring`].
fn list_blocks() -> impl Iterator<Item = IVec2> {
    (0..).flat_map(|ring: i32| {
        let square = (-ring..=ring).flat_map(move |x| (-ring..=ring).map(move |z| ivec2(x, z)));
        square.filter(move |&block| get_ring(block) == ring)
    })
}

/// Returns the distance from the centre in blocks, rounded down.
fn get_ring(block: IVec2) -> i32 {
    block.length_squared().isqrt()
}

struct Placement {
    mesh: MeshId,
    object: Object,
    layers: u32,
    route: Option<Route>,
}

struct BlockGenerator<'a> {
    models: &'a Models,
    rng: Rng,
    block: IVec2,
    placements: Vec<Placement>,
}

impl BlockGenerator<'_> {
    fn generate_objects(mut self) -> Vec<Placement> {
        let (models, zone) = (self.models, get_zone(self.block));
        let (ground, lots_per_side) = match zone {
            Zone::Water => {
                self.add_water_objects();
                return self.placements;
            }
            Zone::Park => (models.grass_block, 6),
            Zone::Houses => (models.grass_block, 4),
            Zone::Apartments => (models.paved_block, 3),
            Zone::Towers => (models.paved_block, 2),
        };
        self.add_object(ground, Vec2::ZERO, Vec2::X, &[0]).layers =
            layer::OPAQUE | layer::REFLECTED;
        for index in 0..lots_per_side * lots_per_side {
            let lot = ivec2(index % lots_per_side, index / lots_per_side).as_vec2();
            self.fill_lot(zone, ((lot + 0.5) / lots_per_side as f32 - 0.5) * BUILDABLE_SIZE);
        }
        for side in SIDES {
            for distance in [-30.0, -15.0, 0.0, 15.0, 30.0] {
                self.add_tree(side * 39.0 + side.perp() * distance, 0.7);
            }
            for distance in [-22.5, 22.5] {
                let offset = side * 40.5 + side.perp() * distance;
                self.add_object(models.lamp, offset, side, &[0]).layers =
                    layer::OPAQUE | layer::PICKABLE;
            }
            self.add_car();
            self.add_car();
        }
        self.placements
    }

    fn fill_lot(&mut self, zone: Zone, offset: Vec2) {
        let models = self.models;
        let heading = choose_item(&mut self.rng, &SIDES);
        let density = compute_density(get_block_center(self.block) + offset);
        let tower_size = density * sample_range(&mut self.rng, 0.25..1.0);
        match (zone, self.rng.f32()) {
            (Zone::Houses, ..0.8) => {
                let mesh = choose_item(&mut self.rng, &models.houses);
                self.add_object(mesh, offset, heading, WALL_COLORS);
            }
            (Zone::Apartments, ..0.88) => {
                let mesh =
                    select_by_size(&models.apartments, self.rng.f32() * (0.45 + 1.4 * density));
                self.add_object(mesh, offset, heading, WALL_COLORS);
            }
            (Zone::Towers, ..0.3) => {
                let [floors, wall] = select_by_size(&models.glass_towers, tower_size + 0.15);
                self.add_object(floors, offset, heading, &[0]);
                self.add_object(wall, offset, heading, GLASS_COLORS).layers =
                    layer::GLASS | layer::REFLECTED | layer::PICKABLE;
            }
            (Zone::Towers, ..0.9) => {
                let mesh = select_by_size(&models.towers, tower_size);
                self.add_object(mesh, offset, heading, TOWER_COLORS);
            }
            (Zone::Park, ..0.25) => {}
            _ => {
                let jitter = self.sample_offset(9.0);
                self.add_tree(offset + jitter, 1.2);
            }
        }
    }

    fn add_water_objects(&mut self) {
        // A bridge continues the street on one side of its block.
        if self.block.y.rem_euclid(14) == 3 {
            self.add_object(self.models.bridge, Vec2::Y * BLOCK_SIZE / 2.0, Vec2::X, &[0]);
        } else if self.block.x == -3 * self.block.y.signum() && self.block.y.abs() < 10 {
            self.add_object(self.models.bridge, Vec2::X * BLOCK_SIZE / 2.0, Vec2::Y, &[0]);
        } else if self.rng.bool() {
            let (mesh, heading) =
                (choose_item(&mut self.rng, &self.models.boats), self.sample_heading());
            let offset = self.sample_offset(60.0);
            self.add_object(mesh, offset, heading, CAR_COLORS);
        }
    }

    fn add_tree(&mut self, offset: Vec2, mean_scale: f32) {
        let (mesh, heading) =
            (choose_item(&mut self.rng, &self.models.trees), self.sample_heading());
        let scale = mean_scale * sample_range(&mut self.rng, 0.75..1.25);
        self.add_object(mesh, offset, heading, LEAF_COLORS).object.scale = scale;
    }

    /// Adds a car that drives around this block and up to two more in each direction.
    fn add_car(&mut self) {
        let block = self.block;
        let extent = -block.signum() * ivec2(self.rng.i32(0..3), self.rng.i32(0..3));
        let (min, max) = (block.min(block + extent), block.max(block + extent));
        let is_on_land =
            (min.x..=max.x).all(|x| (min.y..=max.y).all(|z| get_zone(ivec2(x, z)) != Zone::Water));
        let extent = if is_on_land { extent.as_vec2() } else { Vec2::ZERO };
        let (lane_offset, speed) = choose_item(&mut self.rng, &[(1.8, 14.0), (5.2, 10.0)]);
        let route = Route {
            center: get_block_center(block) + extent * BLOCK_SIZE / 2.0,
            half_size: (extent.abs() + 1.0) * BLOCK_SIZE / 2.0 - lane_offset,
            phase: self.rng.f32(),
            speed,
        };
        let mesh = choose_item(&mut self.rng, &self.models.cars);
        let car = self.add_object(mesh, Vec2::ZERO, Vec2::X, CAR_COLORS);
        car.object = route.position_car(car.object, 0.0);
        car.layers &= !layer::REFLECTED;
        car.route = Some(route);
    }

    /// Adds an object at `offset` from the block's centre, with a random tint from `palette`.
    fn add_object(
        &mut self,
        mesh: MeshId,
        offset: Vec2,
        heading: Vec2,
        palette: &[u32],
    ) -> &mut Placement {
        let [_, red, green, blue] = choose_item(&mut self.rng, palette).to_be_bytes();
        let translation = (get_block_center(self.block) + offset).extend(0.0).xzy();
        let object =
            Object { translation, heading, scale: 1.0, tint: [red, green, blue, self.rng.u8(..)] };
        self.placements.push_mut(Placement { mesh, object, layers: SOLID_LAYERS, route: None })
    }

    fn sample_heading(&mut self) -> Vec2 {
        Vec2::from_angle(TAU * self.rng.f32())
    }

    /// Returns a point in a square of side `size` around the origin.
    fn sample_offset(&mut self, size: f32) -> Vec2 {
        (vec2(self.rng.f32(), self.rng.f32()) - 0.5) * size
    }
}

/// Returns the variant at the fraction `size` of `variants`, or the last if `size` is 1 or more.
fn select_by_size<T: Copy>(variants: &[T], size: f32) -> T {
    variants[((size * variants.len() as f32) as usize).min(variants.len() - 1)]
}
