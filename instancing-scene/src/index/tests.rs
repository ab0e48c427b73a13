use fastrand::Rng;
use glam::{Vec3, Vec3A, Vec4};

use super::*;
use crate::bounds::Aabb;
use crate::simd::iterate_bits;

/// The leaves that a query of a few square units may visit. The largest scene has 2,000.
const MAX_QUERY_COST: usize = 20;

/// An index, and the sphere and tag that each of its items must have.
#[derive(Default)]
struct Model {
    index: SpatialIndex,
    items: Vec<(Sphere, u32)>,
}

impl Model {
    fn from_spheres(spheres: impl IntoIterator<Item = Sphere>) -> Self {
        let mut model = Self::default();
        spheres.into_iter().for_each(|sphere| model.push(sphere));
        model
    }

    fn push(&mut self, sphere: Sphere) {
        let tag = self.items.len() as u32 * 7;
        self.index.push(sphere, tag);
        self.items.push((sphere, tag));
    }

    fn swap_remove(&mut self, item: usize) {
        self.index.swap_remove(item as u32);
        self.items.swap_remove(item);
    }

    fn set_spheres(&mut self, updates: &[(usize, Sphere)]) {
        let mut batch = UpdateBatch::new();
        for &(item, sphere) in updates {
            if batch.iter().all(|(_, entry)| entry.item as usize != item) {
                self.items[item] = (sphere, self.items[item].1 + 1);
                batch.push((sphere, Entry { item: item as u32, tag: self.items[item].1 }));
            }
        }
        self.index.update_entries(batch);
    }

    fn update_all(&mut self, mut update: impl FnMut(Sphere) -> Sphere) {
        self.items.iter_mut().for_each(|(sphere, _)| *sphere = update(*sphere));
        for (&(sphere, tag), item) in self.items.iter().zip(0..) {
            self.index.write_entry(sphere, Entry { item, tag });
        }
        self.index.refit_all();
    }

    /// Asserts the invariants of the structure, and that it holds exactly `items`.
    fn validate(&self) {
        let index = &self.index;
        let roots = [index.root, index.old_root].into_iter().flatten();
        let mut stack: Vec<_> = roots.map(|root| (root, None)).collect();
        let (mut node_count, mut leaf_count, mut item_count) = (0, 0, 0);
        while let Some((node_index, parent)) = stack.pop() {
            let node = &index.nodes[node_index as usize];
            assert_eq!(node.parent, parent);
            assert!(!node.children().is_empty());
            node_count += 1;
            for (lane, &child) in node.children().iter().enumerate() {
                if !node.has_leaves {
                    assert_eq!(node.get_bounds(lane), index.nodes[child as usize].compute_bounds());
                    stack.push((child, Some(node_index)));
                    continue;
                }
                let leaf = &index.leaves[child];
                assert_eq!((leaf.parent, leaf.bounds), (node_index, node.get_bounds(lane)));
                assert_eq!(leaf.bounds.union(leaf.compute_bounds()), leaf.bounds);
                leaf_count += 1;
                item_count += leaf.len();
                for lane in leaf.lanes() {
                    let Entry { item, tag } = leaf.entries[lane];
                    assert_eq!(index.locations[item].split(), (child, lane));
                    assert_eq!(index.get_entry(item), Entry { item, tag });
                    assert_eq!((leaf.get_sphere(lane), tag), self.items[item as usize]);
                }
            }
        }
        assert_eq!(node_count, index.nodes.len());
        assert_eq!(leaf_count, index.leaves.len());
        assert_eq!(item_count, self.items.len());
    }

    /// Checks a query of a cube against brute force, and returns the number of leaves that it visited.
    fn query_cube(&self, center: Vec3, half_size: f32) -> usize {
        let planes: [Vec4; 6] = std::array::from_fn(|index| {
            let normal = Vec3::AXES[index / 2] * [1.0, -1.0][index % 2];
            normal.extend(half_size - normal.dot(center))
        });
        let (mut actual, mut leaf_count) = (Vec::new(), 0);
        self.index.query_frustum(&planes, &mut |leaf, lanes| {
            leaf_count += 1;
            actual.extend(iterate_bits(lanes).map(|lane| leaf.entries[lane].item));
        });
        actual.sort_unstable();
        let cube = Aabb { min: (center - half_size).into(), max: (center + half_size).into() };
        let overlaps =
            |other: Aabb| other.min.cmple(cube.max).all() && other.max.cmpge(cube.min).all();
        assert_eq!(actual, self.filter_items(|sphere| overlaps(sphere.to_aabb())));
        leaf_count
    }

    /// Checks a ray along the x axis against brute force.
    fn query_ray(&self, origin: Vec3) {
        let mut actual = Vec::new();
        self.index.query_ray(origin.into(), Vec3A::X, &mut |entry| {
            actual.push(entry.item);
            f32::MAX
        });
        actual.sort_unstable();
        let is_hit = |Sphere(sphere): Sphere| {
            origin.with_x(origin.x.max(sphere.x)).distance(sphere.truncate()) <= sphere.w
        };
        assert_eq!(actual, self.filter_items(is_hit));
    }

    fn filter_items(&self, predicate: impl Fn(Sphere) -> bool) -> Vec<u32> {
        (0..self.items.len() as u32)
            .filter(|&item| predicate(self.items[item as usize].0))
            .collect()
    }

    /// The mean number of leaves that a small query visits, in the square that `random_sphere` fills.
    fn measure_query_cost(&self, side: u32) -> usize {
        let mut rng = Rng::with_seed(0);
        (0..20)
            .map(|_| self.query_cube(random_sphere(&mut rng, side).0.truncate(), 2.0))
            .sum::<usize>()
            / 20
    }

    fn fill_ratio(&self) -> f32 {
        self.items.len() as f32 / (self.index.leaves.len() * LEAF_CAPACITY) as f32
    }
}

/// Its coordinates are multiples of a quarter, so that brute force has no rounding error.
fn random_sphere(rng: &mut Rng, side: u32) -> Sphere {
    let [x, y, z] = [side, 2, side].map(|range| rng.u32(..4 * range) as f32 / 4.0);
    Sphere(Vec4::new(x, y, z, 0.375))
}

fn random_spheres(seed: u64, side: u32) -> impl Iterator<Item = Sphere> {
    let mut rng = Rng::with_seed(seed);
    (0..side * side).map(move |_| random_sphere(&mut rng, side))
}

#[test]
fn random_operations_match_brute_force() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut model = Model::default();
        let create_sphere = |rng: &mut Rng| match rng.u32(..200) {
            0 => Sphere::EMPTY,
            1 => Sphere(Vec4::new(0.0, 0.0, 0.0, f32::INFINITY)),
            2 => Sphere(Vec4::new(1e30, -1e30, 0.0, 1.0)),
            3..20 => Sphere(Vec4::new(5.0, 1.0, 5.0, 0.375)),
            _ => random_sphere(rng, 100),
        };
        for target_len in [100, 0, 15_000, 3000, 6000, 10, 0] {
            for step in 0.. {
                let len = model.items.len();
                match rng.u32(..10) {
                    _ if len == target_len => break,
                    0..6 if len < target_len => model.push(create_sphere(&mut rng)),
                    _ if len == 0 => {}
                    0..7 => model.swap_remove(rng.usize(..len)),
                    7 => {
                        let batch_len = rng.usize(..=BATCH_LEN);
                        let updates =
                            (0..batch_len).map(|_| (rng.usize(..len), create_sphere(&mut rng)));
                        model.set_spheres(&Vec::from_iter(updates));
                    }
                    8 => {
                        let item = rng.usize(..len);
                        model
                            .set_spheres(&[(item, Sphere(model.items[item].0.0 + Vec4::X * 0.25))]);
                    }
                    _ => model.index.advance_rebuild(),
                }
                if step % 6007 == 50 {
                    model.update_all(|_| create_sphere(&mut rng));
                }
                if step % 499 == 0 {
                    model.validate();
                    let point = random_sphere(&mut rng, 100).0.truncate();
                    model.query_cube(point, rng.u32(..60) as f32);
                    model.query_ray(point);
                }
            }
            model.validate();
        }
        assert_eq!((model.index.nodes.len(), model.index.leaves.len()), (0, 0));
    }
}

/// Each scene has one sphere per unit square, plus what its name says. A query of a few units must
/// visit a few leaves, whatever the size of the scene.
#[test]
fn query_cost_and_fill_are_independent_of_size_and_distribution() {
    for side in [100, 316] {
        let grid = (0..side * side)
            .map(|index| Vec4::new((index % side) as f32, 0.0, (index / side) as f32, 0.375));
        let distant = (1..9).map(|index| Sphere(Vec4::new(1e9 * index as f32, 0.0, -1e7, 1.0)));
        let huge = Sphere(Vec4::new(50.0, 0.0, 50.0, 1e6));
        let invalid = [Sphere::EMPTY, Sphere(Vec4::W * f32::MAX), Sphere(Vec4::MAX)];
        let scenes = [
            ("random", Model::from_spheres(random_spheres(1, side))),
            ("sorted", Model::from_spheres(grid.map(Sphere))),
            ("distant", Model::from_spheres(distant.chain(random_spheres(2, side)))),
            ("huge", Model::from_spheres([huge].into_iter().chain(random_spheres(3, side)))),
            ("invalid", Model::from_spheres(invalid.into_iter().chain(random_spheres(4, side)))),
        ];
        for (name, model) in scenes {
            let (cost, fill_ratio) = (model.measure_query_cost(side), model.fill_ratio());
            assert!(
                cost <= MAX_QUERY_COST && fill_ratio > 0.65,
                "{name} {side}: {cost} leaves, fill {fill_ratio}"
            );
        }
    }
}

#[test]
fn coincident_spheres_do_not_slow_queries_elsewhere() {
    let coincident = std::iter::repeat_n(Sphere(Vec4::new(-9.0, 0.0, -9.0, 0.375)), 100_000);
    let model = Model::from_spheres(coincident.chain(random_spheres(1, 100)));
    model.validate();
    assert!(model.measure_query_cost(100) <= MAX_QUERY_COST);
}

#[test]
fn query_cost_stays_low_under_single_moves() {
    let mut rng = Rng::with_seed(1);
    let mut model = Model::from_spheres(random_spheres(1, 150));
    for is_teleport in [true, false] {
        for _ in 0..50 * model.items.len() {
            let item = rng.usize(..model.items.len());
            let step = Vec4::new(rng.i8(-4..=4).into(), 0.0, rng.i8(-4..=4).into(), 0.0) / 4.0;
            let moved = Sphere(model.items[item].0.0 + step);
            model.set_spheres(&[(
                item,
                if is_teleport { random_sphere(&mut rng, 150) } else { moved },
            )]);
        }
        model.validate();
        assert!(model.measure_query_cost(150) <= MAX_QUERY_COST && model.fill_ratio() > 0.65);
    }
}

#[test]
fn rebuild_repairs_a_scrambled_tree_in_bounded_steps() {
    let mut rng = Rng::with_seed(2);
    let mut model = Model::from_spheres(random_spheres(1, 200));
    model.update_all(|Sphere(sphere)| Sphere(sphere + Vec4::X));
    model.index.advance_rebuild();
    assert_eq!(model.index.old_root, None, "a uniform translation needs no rebuild");

    model.update_all(|_| random_sphere(&mut rng, 200));
    assert!(model.measure_query_cost(200) > 500);
    let mut step_count = 0;
    while step_count == 0 || model.index.old_root.is_some() {
        model.index.advance_rebuild();
        step_count += 1;
    }
    assert!((REBUILD_STEP_COUNT / 2..2 * REBUILD_STEP_COUNT).contains(&step_count), "{step_count}");
    model.validate();
    assert!(model.measure_query_cost(200) <= MAX_QUERY_COST);
}
