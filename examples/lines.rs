//! A thick line from one growing buffer of points. Two views read it as the start and the end of
//! each segment, so no point is stored twice.

use glam::{Mat4, Vec3};
use instancing_core::{Buffer, Draw, Program, VertexArray, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
struct Point {
    position: Vec3,
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Start {
    start: Vec3,
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct End {
    end: Vec3,
}

// Each segment is a quad on the screen, and the fragment shader rounds its ends.
const VERTEX: &str = "
    #pragma vertex_layout
    uniform mat4 view_projection;
    uniform float aspect;
    out vec2 place; // from the segment's middle, in radii
    flat out float reach;
    flat out vec3 paint;
    void main() {
        const float RADIUS = 0.011;
        vec2 corner = vec2(gl_VertexID % 2, gl_VertexID / 2) * 2.0 - 1.0;
        vec2 radii = vec2(aspect, 1) / RADIUS;
        vec4 a = view_projection * vec4(start, 1), b = view_projection * vec4(end, 1);
        vec2 span = (b.xy / b.w - a.xy / a.w) * radii;
        vec2 along = length(span) > 0.0 ? normalize(span) : vec2(1, 0);
        vec4 tip = corner.x < 0.0 ? a : b;
        gl_Position = tip / tip.w + vec4(mat2(along, -along.y, along.x) * corner / radii, 0, 0);
        reach = length(span) / 2.0;
        place = corner * vec2(reach + 1.0, 1);
        paint = 0.6 + 0.4 * cos(distance(start, end) * 6.0 + vec3(3.0, 4.2, 5.4));
    }
";
const FRAGMENT: &str = "
    in vec2 place;
    flat in float reach;
    flat in vec3 paint;
    out vec4 color;
    void main() {
        if (length(vec2(max(abs(place.x) - reach, 0.0), place.y)) > 1.0) discard;
        color = vec4(paint * (1.0 - 0.75 * place.y * place.y), 1);
        gl_FragDepth = gl_FragCoord.z + 1e-4 * place.y * place.y; // lines that touch meet in a groove
    }
";

/// The next point of Lorenz's attractor, which is upright and around the origin.
fn step(point: &Point) -> Option<Point> {
    let Vec3 { x, y, z } = point.position;
    let velocity = Vec3::new(10.0 * (z - x), x * z - (y + 25.0) * 8.0 / 3.0, x * (3.0 - y) - z);
    Some(Point { position: point.position + velocity * 0.003 })
}

fn main() {
    stage::run("lines", "A thick line from one growing buffer of points", |gl| {
        let mut points = Buffer::<Point>::new(gl, &[])?;
        // Instance i is the segment from point i to point i + 1.
        let starts = points.view::<Start>().skip_last(1);
        let ends = points.view::<End>().skip(1);
        let segments = VertexArray::<(Start, End)>::new(gl, (&starts, &ends))?;

        let program = Program::new(gl, VERTEX, FRAGMENT)?;
        let view_projection = program.uniform::<Mat4>("view_projection")?;
        let aspect = program.uniform::<f32>("aspect")?;
        let mut path = std::iter::successors(Some(Point { position: Vec3::ONE }), step);
        Ok(Box::new(move |frame| {
            // The views follow the buffer's length, so the array needs no change.
            let due = (10_000.0 + frame.seconds * 300.0).min(50_000.0) as usize;
            points.extend(&path.by_ref().take(due - points.len()).collect::<Vec<_>>())?;

            let pass = program.bind();
            pass.set(&view_projection, frame.camera(Vec3::ZERO, 65.0, 0.1))?;
            pass.set(&aspect, frame.aspect)?;
            Ok(pass.draw(&segments, Draw::triangle_strip().vertices(0..4))?)
        }))
    });
}
