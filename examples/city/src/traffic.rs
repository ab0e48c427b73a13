//! Cars that drive around rectangles of blocks.

use std::f32::consts::FRAC_PI_2;

use anyhow::Result;
use glam::{Vec2, Vec3, Vec3Swizzles};
use instancing_scene::InstanceId;

use crate::records::{CityScene, Object};

/// Cars farther than this from the eye are not drawn.
pub(crate) const CAR_DRAW_DISTANCE: f32 = 1500.0;
const TURN_RADIUS: f32 = 6.0;
const TURN_LENGTH: f32 = TURN_RADIUS * FRAC_PI_2;

/// A clockwise loop with rounded corners.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub(crate) center: Vec2,
    pub(crate) half_size: Vec2,
    /// The fraction of the loop that the car has covered at time 0.
    pub(crate) phase: f32,
    /// In metres per second.
    pub(crate) speed: f32,
}

impl Route {
    /// Returns `car` with its translation and heading at `seconds`.
    pub(crate) fn position_car(&self, car: Object, seconds: f32) -> Object {
        let inner_half_size = self.half_size - TURN_RADIUS;
        let loop_length = 4.0 * (inner_half_size.element_sum() + TURN_LENGTH);
        let mut distance = (self.phase * loop_length + self.speed * seconds) % loop_length;
        let mut direction = Vec2::X;
        loop {
            let side_length = 2.0 * inner_half_size.dot(direction.abs());
            if distance <= side_length + TURN_LENGTH {
                let turn_angle = (distance - side_length).max(0.0) / TURN_RADIUS;
                let heading = direction.rotate(Vec2::from_angle(turn_angle));
                let side_start = self.center - (direction + direction.perp()) * inner_half_size;
                let pivot = side_start + direction * distance.min(side_length);
                let translation = (pivot - heading.perp() * TURN_RADIUS).extend(0.0).xzy();
                return Object { translation, heading, ..car };
            }
            distance -= side_length + TURN_LENGTH;
            direction = direction.perp();
        }
    }
}

#[derive(Default)]
pub(crate) struct Traffic {
    cars: Vec<(InstanceId, Route)>,
}

impl Traffic {
    pub(crate) fn add_car(&mut self, id: InstanceId, route: Route) {
        self.cars.push((id, route));
    }

    /// Does nothing if `id` is not a car.
    pub(crate) fn remove_car(&mut self, id: InstanceId) {
        self.cars.retain(|&(car_id, _)| car_id != id);
    }

    /// Moves the cars whose routes are within the draw distance of `eye`, and returns their number.
    /// A position depends on `seconds` alone, so the others need no update until they are in range.
    pub(crate) fn move_cars(
        &self,
        scene: &mut CityScene,
        eye: Vec3,
        seconds: f32,
    ) -> Result<usize> {
        let mut moved_count = 0;
        for &(id, route) in &self.cars {
            let gap = ((route.center - eye.xz()).abs() - route.half_size).max(Vec2::ZERO);
            if gap.length_squared() < CAR_DRAW_DISTANCE * CAR_DRAW_DISTANCE {
                scene.update_instance(id, |car| *car = route.position_car(*car, seconds))?;
                moved_count += 1;
            }
        }
        Ok(moved_count)
    }
}
