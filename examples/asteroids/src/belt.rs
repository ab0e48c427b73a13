//! The shape of a rock, and the orbits of the belt. The planet has radius 1.

use std::f32::consts::{GOLDEN_RATIO, TAU};

use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};

#[rustfmt::skip]
pub(crate) const FACES: [[u8; 3]; 20] = [
    [0, 1, 2], [0, 2, 6], [0, 6, 5], [0, 5, 7], [0, 7, 1], [1, 8, 2], [2, 4, 6], [6, 10, 5], [5, 11, 7], [7, 3, 1],
    [1, 3, 8], [2, 8, 4], [6, 4, 10], [5, 10, 11], [7, 11, 3], [9, 8, 3], [9, 4, 8], [9, 10, 4], [9, 11, 10], [9, 3, 11],
];

/// The corners of a dented icosahedron.
pub(crate) fn rock(random: &mut Rng) -> [Vec3; 12] {
    std::array::from_fn(|i| {
        let sign = |bit: usize| if (i / 3) & bit == 0 { -1.0 } else { 1.0 };
        let mut corner = [0.0, sign(2), sign(1) * GOLDEN_RATIO];
        corner.rotate_left(i % 3);
        Vec3::from(corner).normalize() * 0.9 + scatter(random) * 0.25
    })
}

/// Rust, sand, slate or ice.
pub(crate) fn tint(random: &mut Rng) -> [u8; 4] {
    let kinds =
        [[214, 132, 84], [232, 200, 156], [226, 186, 140], [158, 150, 146], [176, 214, 240]];
    let [r, g, b] = kinds[random.usize(..kinds.len())].map(|channel: u8| channel - random.u8(..16));
    [r, g, b, 255]
}

pub(crate) struct Orbit {
    start: Vec3,
    speed: f32,
    size: Vec3,
    axis: Vec3,
    spin: f32,
}

impl Orbit {
    pub(crate) fn new(random: &mut Rng) -> Self {
        let rings = [(1.62, 0.2), (2.15, 0.3), (2.2, 0.25), (2.9, 0.35), (3.0, 0.4), (3.65, 0.3)];
        let (middle, width) = rings[random.usize(..rings.len())];
        let radius = middle + width * (random.f32() - random.f32());
        let height = 0.016 * radius * (random.f32() - random.f32());
        // Many small rocks, and a few large ones.
        let size = 0.0032 * (random.f32() + 0.002).powf(-0.36);
        Self {
            start: Quat::from_rotation_y(random.f32() * TAU) * Vec3::new(radius, height, 0.0),
            speed: 0.12 * radius.powf(-1.5),
            size: (Vec3::ONE + scatter(random) * 0.35) * size,
            axis: scatter(random).normalize_or(Vec3::Y),
            spin: 0.3 + random.f32() * 1.5,
        }
    }

    pub(crate) fn at(&self, seconds: f32) -> Mat4 {
        let tumble = Quat::from_axis_angle(self.axis, self.spin * (seconds + 10.0));
        Mat4::from_scale_rotation_translation(
            self.size,
            tumble,
            Quat::from_rotation_y(self.speed * seconds) * self.start,
        )
    }
}

fn scatter(random: &mut Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}
