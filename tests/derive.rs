//! The constants that the derive generates for each kind of struct.

use std::mem::offset_of;

use instancing_core::{AttributeType, Format, VertexLayout};

/// Each input's name, location, buffer and offset.
fn list_inputs<L: VertexLayout>() -> Vec<(&'static str, u32, usize, usize)> {
    L::ATTRIBUTES
        .iter()
        .map(|input| (input.name, input.location, input.buffer, input.offset))
        .collect()
}

/// Each buffer's stride and divisor.
fn list_buffers<L: VertexLayout>() -> Vec<(usize, u32)> {
    L::BUFFERS.iter().map(|buffer| (buffer.stride, buffer.divisor)).collect()
}

#[test]
fn several_divisors_generate_records_in_order_of_divisor() {
    #[derive(VertexLayout)]
    struct Asteroid {
        #[divisor(4)]
        #[normalized]
        tint: [u8; 4],
        #[layout(skip)]
        group: u32,
        position: [f32; 3],
        #[per_instance]
        model: [[f32; 4]; 4],
        #[divisor(0)]
        normal: [f32; 3],
    }
    assert_eq!(
        Asteroid::GLSL,
        "layout(location = 0) in vec4 tint; // every 4 instances\n\
         layout(location = 1) in vec3 position;\n\
         layout(location = 2) in mat4 model; // per instance, locations 2-5\n\
         layout(location = 6) in vec3 normal;\n"
    );
    assert_eq!(
        list_inputs::<Asteroid>(),
        [("tint", 0, 2, 0), ("position", 1, 0, 0), ("model", 2, 1, 0), ("normal", 6, 0, 12)]
    );
    assert_eq!(list_buffers::<Asteroid>(), [(24, 0), (64, 1), (8, 4)]);
    let record = AsteroidPer4Instances { tint: [1, 2, 3, 4], group: u32::MAX };
    assert_eq!(bytemuck::bytes_of(&record), [1, 2, 3, 4, 255, 255, 255, 255]);
}

#[test]
fn offsets_and_strides_are_the_compilers() {
    #[derive(VertexLayout)]
    struct Reordered {
        small: u8,
        large: [f32; 2],
        middle: u16,
    }
    assert_ne!(offset_of!(Reordered, small), 0, "the compiler reorders it");
    let offsets: Vec<_> = Reordered::ATTRIBUTES.iter().map(|input| input.offset).collect();
    assert_eq!(
        offsets,
        [offset_of!(Reordered, small), offset_of!(Reordered, large), offset_of!(Reordered, middle)]
    );

    #[derive(VertexLayout)]
    #[repr(C)]
    struct Aligned {
        a: glam::Vec3,
        b: glam::Vec4,
    }
    assert_eq!(
        (list_inputs::<Aligned>(), list_buffers::<Aligned>()),
        (vec![("a", 0, 0, 0), ("b", 1, 0, 16)], vec![(32, 0)])
    );

    #[derive(VertexLayout)]
    struct Padded {
        p: [f32; 2],
        c: [u8; 3],
    }
    assert_eq!(list_buffers::<Padded>(), [(12, 0)]);
}

#[test]
fn the_column_stride_is_the_size_of_the_column_type() {
    #[derive(VertexLayout)]
    #[repr(C)]
    struct Frame {
        n: glam::Mat3A,
        p: glam::Vec3A,
    }
    let format = Frame::ATTRIBUTES[0].format;
    assert_eq!((format.columns(), format.components(), format.column_stride()), (3, 3, 16));
    assert_eq!(
        (list_inputs::<Frame>()[1], Frame::ATTRIBUTES[1].glsl_type()),
        (("p", 3, 0, 48), "vec3")
    );
}

#[test]
fn cfg_removes_fields() {
    #[derive(VertexLayout)]
    struct Without {
        a: f32,
        #[cfg(not(test))]
        b: f32,
        c: f32,
    }
    #[derive(VertexLayout)]
    struct With {
        a: f32,
        #[cfg(test)]
        b: f32,
        #[cfg_attr(test, layout(rename = "last"))]
        c: f32,
    }
    assert_eq!(
        (list_inputs::<Without>()[1], list_buffers::<Without>()),
        (("c", 1, 0, 4), vec![(8, 0)])
    );
    assert_eq!(
        (list_inputs::<With>()[2], list_buffers::<With>()),
        (("last", 2, 0, 8), vec![(12, 0)])
    );
}

#[test]
fn aliases_own_types_and_foreign_types() {
    type Alias = [f32; 3];
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Own([f32; 3]);
    impl AttributeType for Own {
        const FORMAT: Format = <[f32; 3]>::FORMAT;
    }
    #[derive(VertexLayout)]
    struct Colors {
        plain: [f32; 3],
        alias: Alias,
        own: Own,
        #[layout(as = [f32; 3])]
        foreign: (f32, f32, f32),
    }
    assert!(Colors::ATTRIBUTES.iter().all(|input| input.format == <[f32; 3]>::FORMAT));
    assert_eq!(Colors::ATTRIBUTES.len(), 4);
}

#[test]
fn glsl_names_follow_prefix_and_rename() {
    #[derive(VertexLayout)]
    #[layout(prefix = "a_")]
    struct Prefixed {
        r#in: f32,
        #[layout(rename = "aPos")]
        position: f32,
    }
    #[derive(VertexLayout)]
    struct Raw {
        r#type: f32,
    }
    #[derive(VertexLayout)]
    struct Unnamed(#[layout(skip)] u32, #[layout(rename = "size")] f32);
    let names: Vec<_> =
        <(Prefixed, Raw, Unnamed)>::ATTRIBUTES.iter().map(|input| input.name).collect();
    assert_eq!(names, ["a_in", "aPos", "type", "size"]);
}

#[test]
fn flattened_inputs_have_the_outer_divisor() {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
    #[repr(C)]
    struct Transform {
        rotation: [[f32; 2]; 2],
        translation: [f32; 2],
    }
    #[derive(VertexLayout)]
    #[divisor(3)]
    struct Shape {
        #[divisor(0)]
        corner: [f32; 2],
        id: u32,
        #[location(5)]
        #[layout(flatten)]
        transform: Transform,
    }
    assert_eq!(
        list_inputs::<Shape>()[1..],
        [("id", 1, 1, 0), ("rotation", 5, 1, 4), ("translation", 7, 1, 20)]
    );
    assert_eq!(Shape::ATTRIBUTES[3].divisor, 3);
}

#[test]
fn a_flatten_prefix_works_in_generic_and_generated_records() {
    #[derive(Clone, Copy, VertexLayout)]
    #[layout(prefix = "p_")]
    struct Point {
        x: f32,
    }
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    struct Pair<T> {
        #[layout(flatten, prefix = "a_")]
        first: T,
        #[layout(flatten, prefix = "b_")]
        second: T,
    }
    #[derive(VertexLayout)]
    #[layout(prefix = "outer_")]
    struct Line {
        side: f32,
        #[per_instance]
        #[layout(flatten, prefix = "line_")]
        ends: Pair<Point>,
    }
    let expected = [("outer_side", 0, 0, 0), ("line_a_p_x", 1, 1, 0), ("line_b_p_x", 2, 1, 4)];
    assert_eq!(list_inputs::<Line>(), expected);

    // These exceed the small capacities for prefixed names: 8 inputs and 256 bytes.
    #[derive(VertexLayout)]
    struct Large {
        #[layout(flatten, prefix = "a_long_prefix_")]
        points: Pair<Pair<Pair<Pair<Point>>>>,
    }
    let large = list_inputs::<Large>();
    assert_eq!((large.len(), large[14]), (16, ("a_long_prefix_b_b_b_a_p_x", 14, 0, 56)));
}

#[test]
fn tuples_keep_their_order_and_their_highest_max_locations() {
    #[derive(VertexLayout)]
    #[per_instance]
    #[layout(max_locations = 20)]
    struct Instance<T, const N: usize> {
        #[location(15)]
        value: [T; N],
    }
    #[derive(VertexLayout)]
    struct Vertex<'a> {
        position: f32,
        #[layout(skip)]
        owner: std::marker::PhantomData<&'a ()>,
    }
    type Both = (Instance<[f32; 2], 3>, Vertex<'static>);
    assert_eq!(list_inputs::<Both>(), [("value", 15, 0, 0), ("position", 18, 1, 0)]);
    assert_eq!(list_buffers::<Both>(), [(24, 1), (4, 0)]);
    assert_eq!(<Instance<u8, 2>>::GLSL, "layout(location = 15) in uvec2 value; // per instance\n");
}

#[test]
fn long_declarations_are_not_truncated() {
    macro_rules! many {
        ($($field:ident)*) => {
            #[derive(VertexLayout)]
            #[layout(max_locations = 26, prefix = "a_prefix_so_long_that_the_text_exceeds_the_small_capacity_")]
            struct Many { $($field: f32),* }
        };
    }
    many!(a b c d e f g h i j k l m n o p q r s t u v w x y z);
    assert_eq!((Many::ATTRIBUTES.len(), Many::GLSL.lines().count()), (26, 26));
    assert!(Many::GLSL.ends_with("_capacity_z;\n"));
}

#[test]
fn records_take_more_derives() {
    #[derive(VertexLayout)]
    #[layout(derive(Clone, Debug, Default, core::cmp::PartialEq))]
    struct Tile {
        corner: f32,
        #[per_instance]
        kind: u32,
    }
    assert_eq!(TilePerVertex::default(), TilePerVertex { corner: 0.0 });
    assert_eq!(format!("{:?}", TilePerInstance { kind: 3 }), "TilePerInstance { kind: 3 }");
}

#[test]
fn joined_scalars_are_one_vector() {
    #[derive(VertexLayout)]
    #[layout(prefix = "a_")]
    struct Sprite {
        #[location(2)]
        #[layout(join = "position")]
        x: f32,
        #[layout(join = "position")]
        y: f32,
        #[per_instance]
        size: u16,
        #[per_instance]
        #[layout(join = "flags", as = u8)]
        lit: bool,
        #[per_instance]
        #[layout(join = "flags")]
        team: u8,
        #[per_instance]
        #[layout(join = "flags")]
        r#in: u8,
        last: f32,
    }
    assert_eq!(
        Sprite::GLSL,
        "layout(location = 2) in vec2 position;\n\
         layout(location = 3) in uint a_size; // per instance\n\
         layout(location = 4) in uvec3 flags; // per instance\n\
         layout(location = 5) in float a_last;\n"
    );
    assert_eq!(list_inputs::<Sprite>()[2..], [("flags", 4, 1, 2), ("a_last", 5, 0, 8)]);
    assert_eq!(Sprite::ATTRIBUTES[2].format, <[u8; 3]>::FORMAT);

    #[derive(VertexLayout)]
    #[repr(C)]
    struct Color<T>(
        #[normalized]
        #[layout(bgra, join = "color")]
        T,
        #[normalized]
        #[layout(bgra, join = "color")]
        T,
        #[normalized]
        #[layout(bgra, join = "color")]
        T,
        #[normalized]
        #[layout(bgra, join = "color")]
        T,
    );
    assert_eq!(<(Color<u8>,)>::GLSL, "layout(location = 0) in vec4 color;\n");
}

#[test]
fn a_tuple_has_up_to_sixteen_records() {
    macro_rules! tuple {
        ($($record:ident $field:ident)*) => {
            $(#[derive(VertexLayout)] struct $record { $field: f32 })*
            type Tuple = ($($record,)*);
        };
    }
    tuple!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);
    assert_eq!((list_inputs::<Tuple>()[15], Tuple::BUFFERS.len()), (("p", 15, 15, 0), 16));
}

#[test]
fn the_empty_tuple_has_no_inputs() {
    let (): <() as VertexLayout>::Records = ();
    assert_eq!((list_inputs::<()>(), list_buffers::<()>(), <()>::GLSL), (vec![], vec![], ""));
}

#[test]
fn fetched_fields_use_no_locations() {
    const NONE: u32 = u32::MAX;
    #[derive(VertexLayout)]
    #[layout(fetch, max_locations = 2)]
    struct Sprite {
        corner: [f32; 2],
        #[per_instance]
        model: [[f32; 4]; 4],
        #[divisor(8)]
        team: u32,
        uv: [f32; 2],
    }
    assert_eq!(
        list_inputs::<Sprite>(),
        [("corner", 0, 0, 0), ("model", NONE, 1, 0), ("team", NONE, 2, 0), ("uv", 1, 0, 8)]
    );
    let fetched: Vec<_> = Sprite::BUFFERS.iter().map(|buffer| buffer.fetched).collect();
    assert_eq!(fetched, [false, true, true]);
    assert!(!Sprite::GLSL.contains("in mat4") && Sprite::GLSL.contains("= 1) in vec2 uv;"));

    #[derive(VertexLayout)]
    #[per_instance]
    struct Explicit {
        #[location(5)]
        glow: f32,
    }
    assert_eq!(
        list_inputs::<(SpritePerInstance, Explicit)>(),
        [("model", NONE, 0, 0), ("glow", 5, 1, 0)],
        "`fetch` applies to each record of a tuple separately"
    );

    #[derive(VertexLayout)]
    #[per_instance]
    struct Plain {
        #[layout(flatten)]
        inner: SpritePerInstance,
    }
    #[derive(VertexLayout)]
    #[per_instance]
    #[layout(fetch)]
    struct Fetching {
        #[layout(flatten)]
        inner: Explicit,
    }
    assert_eq!(
        list_inputs::<(Fetching, Plain)>(),
        [("glow", NONE, 0, 0), ("model", 0, 1, 0)],
        "only `fetch` on the outer struct applies"
    );
}
