//! The programs that every tutorial on instancing has.

#[path = "../../../../examples/covers/scene.rs"]
mod covers;

use glam::{Mat4, Vec3};
use instancing_core::{
    Api, Buffer, Draw, ErrorKind, IndexBuffer, Program, Stream, VertexArray, VertexLayout,
};

use super::WHITE;
use crate::{Outcome, Rig, refused};

crate::cases![matrices, offsets, swaying_covers, asteroids];

const SHADED: &str = "in vec4 shade; out vec4 color; void main() { color = shade; }";
const TRIANGLE: [[f32; 3]; 3] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]];

fn matrices(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    struct Copy {
        #[layout(rename = "aPos")]
        position: [f32; 3],
        #[layout(rename = "aNormal")]
        normal: [f32; 3],
        #[per_instance]
        #[layout(rename = "aInstanceMatrix")]
        model: Mat4,
    }
    let gl = &rig.gl;
    let version = if gl.capabilities().api == Api::Gl { "330 core" } else { "300 es" };
    let vertex = format!(
        "#version {version}
         layout(location = 0) in vec3 aPos;
         layout(location = 1) in vec3 aNormal;
         layout(location = 2) in mat4 aInstanceMatrix;
         uniform mat4 uViewProjection;
         out vec4 shade;
         void main() {{
             shade = vec4(aNormal, 1);
             gl_Position = uViewProjection * aInstanceMatrix * vec4(aPos, 1);
         }}"
    );
    let program = Program::<Copy>::new(gl, &vertex, SHADED)?;
    let camera = program.uniform("uViewProjection")?;
    let mesh = Buffer::new(
        gl,
        &TRIANGLE.map(|position| CopyPerVertex { position, normal: [0.0, 0.0, 1.0] }),
    )?;
    // The dark squares of a 50 by 50 chequerboard.
    let squares = || (0..2500).map(|i| (i % 50, i / 50));
    let middle = |(x, y)| Vec3::new(x as f32 - 24.5, y as f32 - 24.5, 0.0);
    let place = |square| CopyPerInstance {
        model: Mat4::from_translation(middle(square)) * Mat4::from_scale(Vec3::splat(0.5)),
    };
    let models = Buffer::new(
        gl,
        &squares().filter(|(x, y)| (x + y) % 2 == 0).map(place).collect::<Vec<_>>(),
    )?;
    for array in [
        VertexArray::new(gl, (&mesh, &models))?,
        VertexArray::indexed(gl, (&mesh, &models), &IndexBuffer::new(gl, &[2u16, 0, 1])?)?,
    ] {
        let picture = rig.picture(|| {
            let pass = program.bind();
            pass.set(&camera, Mat4::from_scale(Vec3::splat(0.04)))?;
            pass.draw(&array, Draw::triangles())
        })?;
        for (x, y) in squares() {
            let at = middle((x, y)) * 0.04;
            let expected = if (x + y) % 2 == 0 { [0, 0, 255, 255] } else { [0; 4] };
            assert_eq!(picture.at(at.x, at.y - 0.005), expected, "square {x}, {y}");
        }
    }
    Ok(())
}

fn offsets(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    struct Twin {
        position: [f32; 3],
        #[per_instance]
        #[location(2)]
        offset: [f32; 3],
    }
    let gl = &rig.gl;
    let vertex = "layout(location = 0) in vec3 position; layout(location = 2) in vec3 offset;
                  void main() { gl_Position = vec4(position * 0.1 + offset, 1); }";
    let program = Program::<Twin>::new(gl, vertex, WHITE)?;
    let triangle = Buffer::new(gl, &TRIANGLE.map(|position| TwinPerVertex { position }))?;
    let places = Buffer::new(gl, &[-0.4, 0.4].map(|x| TwinPerInstance { offset: [x, 0.0, 0.0] }))?;
    let twins = VertexArray::new(gl, (&triangle, &places))?;
    let picture = rig.picture(|| program.bind().draw(&twins, Draw::triangles()))?;
    assert_eq!([-0.4, 0.0, 0.4].map(|x| picture.is_drawn_at(x, 0.0)), [true, false, true]);
    let three = program.bind().draw(&twins, Draw::triangles().instances(0..3));
    refused(three, ErrorKind::Range, &["needs 3 `TwinPerInstance`", "has 2"]);
    Ok(())
}

fn swaying_covers(rig: &Rig) -> Outcome {
    let covers = covers::Covers::new(&rig.gl)?;
    let picture = rig.picture(|| covers.draw(0.0))?;
    for (place, paint) in (0..60).map(covers::cover) {
        let [x, y, _] = place.place;
        for (seen, wanted) in picture.at(x, y).into_iter().zip(paint.paint) {
            assert!((f32::from(seen) - wanted * 255.0).abs() <= 1.0, "the cover at {x}, {y}");
        }
        assert!(!picture.is_drawn_at(x + 0.095, y), "the gap beside {x}, {y}");
    }
    assert!(picture != rig.picture(|| covers.draw(1.0))?, "they sway");
    Ok(())
}

fn asteroids(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    struct Asteroid {
        position: [f32; 3],
        normal: [f32; 3],
        #[per_instance]
        model: [[f32; 4]; 4],
        #[divisor(4)]
        #[normalized]
        tint: [u8; 4],
    }
    const VERTEX: &str = "
        #pragma vertex_layout
        uniform mat4 view_projection;
        out vec4 shade;
        void main() { shade = tint * max(normal.y, 0.2); gl_Position = view_projection * model * vec4(position, 1); }
    ";
    let gl = &rig.gl;
    let program = Program::<Asteroid>::new(gl, VERTEX, SHADED)?;
    let view_projection = program.uniform::<[[f32; 4]; 4]>("view_projection")?;
    let mesh = Buffer::new(
        gl,
        &TRIANGLE.map(|position| AsteroidPerVertex { position, normal: [0.0, 1.0, 0.0] }),
    )?;
    let indices = IndexBuffer::new(gl, &[0u16, 1, 2])?;
    let tint = |group: usize| [group as u8 * 10, 0, 51, 255];
    let tints = Buffer::new(
        gl,
        &std::array::from_fn::<_, 25, _>(|group| AsteroidPer4Instances { tint: tint(group) }),
    )?;
    let mut models = Stream::<AsteroidPerInstance>::new(gl)?;
    let rocks = VertexArray::<Asteroid>::indexed(gl, (&mesh, &models, &tints), &indices)?;

    let middle =
        |i: usize| Vec3::new((i % 10) as f32 * 2.0 - 9.0, (i / 10) as f32 * 2.0 - 9.0, 0.0);
    for count in [2, 100, 37] {
        models.write_iter((0..count).map(|i| AsteroidPerInstance {
            model: Mat4::from_translation(middle(i)).to_cols_array_2d(),
        }))?;
        let picture = rig.picture(|| {
            let pass = program.bind();
            pass.set(&view_projection, Mat4::from_scale(Vec3::splat(0.1)).to_cols_array_2d())?;
            pass.draw(&rocks, Draw::triangles())
        })?;
        for i in 0..100 {
            let expected = if i < count { tint(i / 4) } else { [0; 4] };
            assert_eq!(
                picture.at(middle(i).x * 0.1, middle(i).y * 0.1),
                expected,
                "rock {i} of {count}"
            );
        }
    }
    Ok(())
}
