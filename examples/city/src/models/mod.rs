//! Generates the meshes and their levels of detail.

mod buildings;
mod part;
mod props;

use anyhow::Result;
use fastrand::Rng;
use instancing_scene::MeshId;

use crate::records::{CityScene, Vertex};
use crate::traffic::CAR_DRAW_DISTANCE;
use part::Part;

/// The distances at which the coarser levels start. No part is in level 3, so it draws nothing.
const BUILDING_LOD_DISTANCES: &[f32] = &[900.0, 2200.0];
const TREE_LOD_DISTANCES: &[f32] = &[600.0, 1300.0, 3200.0];
const PROP_LOD_DISTANCES: &[f32] = &[400.0, 800.0, CAR_DRAW_DISTANCE];

/// The variants of each kind of object. Those of buildings are in ascending order of height.
pub(crate) struct Models {
    pub(crate) houses: Vec<MeshId>,
    pub(crate) apartments: Vec<MeshId>,
    pub(crate) towers: Vec<MeshId>,
    /// The floors of a tower, and the transparent curtain wall around them.
    pub(crate) glass_towers: Vec<[MeshId; 2]>,
    pub(crate) trees: Vec<MeshId>,
    pub(crate) cars: Vec<MeshId>,
    pub(crate) boats: Vec<MeshId>,
    pub(crate) lamp: MeshId,
    pub(crate) bridge: MeshId,
    pub(crate) paved_block: MeshId,
    pub(crate) grass_block: MeshId,
}

impl Models {
    pub(crate) fn new(scene: &mut CityScene, rng: &mut Rng) -> Result<Self> {
        let mut add_variants = |count, lod_distances, build: fn(&mut Rng, f32) -> Vec<Part>| {
            list_fractions(count)
                .map(|size| add_model(scene, &build(rng, size), lod_distances))
                .collect::<Result<Vec<_>>>()
        };
        Ok(Self {
            houses: add_variants(48, BUILDING_LOD_DISTANCES, buildings::build_house)?,
            apartments: add_variants(96, BUILDING_LOD_DISTANCES, buildings::build_apartments)?,
            towers: add_variants(96, BUILDING_LOD_DISTANCES, buildings::build_tower)?,
            trees: add_variants(24, TREE_LOD_DISTANCES, props::build_tree)?,
            cars: add_variants(8, PROP_LOD_DISTANCES, props::build_car)?,
            boats: add_variants(4, TREE_LOD_DISTANCES, props::build_boat)?,
            glass_towers: list_fractions(32)
                .map(|size| {
                    let [floors, wall] = buildings::build_glass_tower(rng, size)
                        .map(|parts| add_model(scene, &parts, BUILDING_LOD_DISTANCES));
                    Ok([floors?, wall?])
                })
                .collect::<Result<_>>()?,
            lamp: add_model(scene, &props::build_lamp(), PROP_LOD_DISTANCES)?,
            bridge: add_model(scene, &props::build_bridge(), BUILDING_LOD_DISTANCES)?,
            paved_block: add_model(scene, &props::build_block(0x9a948c), &[])?,
            grass_block: add_model(scene, &props::build_block(0x6f9444), &[])?,
        })
    }
}

/// Returns `count` evenly spaced values in 0..1.
fn list_fractions(count: u16) -> impl Iterator<Item = f32> {
    (0..count).map(move |index| f32::from(index) / f32::from(count))
}

fn add_model(scene: &mut CityScene, parts: &[Part], lod_distances: &[f32]) -> Result<MeshId> {
    let (vertices, indices) = triangulate_level(parts, 0);
    let mesh = scene.add_mesh(&vertices, &indices)?;
    for (level, &min_distance) in (1..).zip(lod_distances) {
        let (vertices, indices) = triangulate_level(parts, level);
        scene.add_lod(mesh, min_distance, &vertices, &indices)?;
    }
    Ok(mesh)
}

fn triangulate_level(parts: &[Part], level: usize) -> (Vec<Vertex>, Vec<u32>) {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for part in parts.iter().filter(|part| part.levels.contains(&level)) {
        part.append_triangles(&mut vertices, &mut indices);
    }
    (vertices, indices)
}
