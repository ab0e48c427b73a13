//! Each format, from each size of texel, as a shader that fetches it receives it.

use half::f16;
use instancing_core::{
    Buffer, Conversion, ErrorKind, F10_11_11, I2_10_10_10, Program, Storable, U2_10_10_10,
    VertexArray, VertexLayout,
};

use crate::cases::samples::{Number, Sample};
use crate::probe::{COPY, ONE, SHOW};
use crate::{Outcome, Rig, refused};

crate::cases![every_format, doubles, every_half, the_largest_record];

/// A record, with the numbers in each of its fields.
type Sampled<R> = (R, Vec<Vec<Number>>);

/// Declares a fetched record, and gives three of it.
macro_rules! sampled {
    ($($(#[$attribute:meta])* $field:ident: $ty:ty),* $(,)?) => {{
        #[derive(Clone, Copy, VertexLayout)]
        #[repr(C)]
        #[per_instance]
        #[layout(fetch)]
        struct Record { $($(#[$attribute])* $field: $ty),* }
        $(let mut $field = 0;)*
        [(); 3].map(|()| {
            let mut numbers = Vec::new();
            let record = Record { $($field: {
                let (value, parts) = <$ty>::sample(&mut $field);
                numbers.push(parts);
                value
            }),* };
            (record, numbers)
        })
    }};
}

/// Shows each component of each record on a pixel of its own.
fn check<R: Storable>(rig: &Rig, stride: usize, samples: [Sampled<R>; 3]) -> Outcome {
    assert_eq!(size_of::<R>(), stride);
    let mut cases = Vec::new();
    let mut expected = Vec::new();
    for (index, input) in R::ATTRIBUTES.iter().enumerate() {
        let (name, rows) = (input.name, input.format.components());
        for part in 0..input.format.columns() * rows {
            let component = match (input.format.columns(), rows) {
                (1, 1) => name.to_owned(),
                (1, _) => format!("{name}[{part}]"),
                _ => format!("{name}[{}][{}]", part / rows, part % rows),
            };
            let bits = match input.conversion {
                Conversion::Double => format!("unpackDouble2x32({component})"),
                Conversion::Integer => format!("{component}, 0"),
                _ => format!("floatBitsToUint({component}), 0"),
            };
            cases.push(format!("if (gl_VertexID == {}) bits = uvec2({bits});", cases.len()));
            let swaps = input.conversion == Conversion::NormalizedBgra && part % 2 == 0;
            let stored = if swaps { 2 - part } else { part };
            expected.push((input, samples.each_ref().map(|sample| sample.1[index][stored])));
        }
    }
    let vertex = format!(
        "#pragma vertex_layout\n{SHOW}
         void main() {{ uvec2 bits; {} show(uint(gl_VertexID * 3 + gl_InstanceID), uvec4(bits, 1, 1)); }}",
        cases.join("\n")
    );
    let program = Program::new(&rig.gl, &vertex, COPY)?;
    let [a, b, c] = samples.map(|sample| sample.0);
    let array = VertexArray::<(R,)>::new(&rig.gl, &Buffer::new(&rig.gl, &[c, a, b, c])?)?;
    let words =
        rig.words(|| program.bind().draw(&array, ONE.vertices(0..cases.len()).base_instance(1)))?;
    for ((input, numbers), pixels) in expected.into_iter().zip(words.chunks(3)) {
        for (Number { value, one }, &[low, high, ..]) in numbers.into_iter().zip(pixels) {
            let float = f64::from(f32::from_bits(low));
            let is_right = match input.conversion {
                Conversion::Double => (u64::from(high) << 32 | u64::from(low)) == value.to_bits(),
                Conversion::Integer => low == value as i64 as u32,
                Conversion::Float | Conversion::Scaled => float == f64::from(value as f32),
                _ if value.abs() >= one => float == value.signum(),
                _ => (float - value / one).abs() <= f32::EPSILON.into(),
            };
            assert!(is_right, "{}: {value} read as {low:#X}, or {float}", input.name);
        }
    }
    Ok(())
}

/// These include formats that the context's attributes lack.
#[rustfmt::skip]
fn every_format(rig: &Rig) -> Outcome {
    check(rig, 23, sampled! {
        a: u8, b: [i8; 3], c: [u8; 2], #[normalized] d: [i8; 4], #[normalized] e: [u8; 3],
        #[normalized] #[layout(bgra)] f: [u8; 4], #[layout(scaled)] g: [[i8; 3]; 2],
    })?;
    check(rig, 58, sampled! {
        a: i16, b: [u16; 3], c: [f16; 3], #[normalized] d: [[i16; 2]; 3], #[normalized] e: [u16; 4],
        #[layout(scaled)] f: [u16; 2], #[layout(scaled)] g: u8, h: [[f16; 4]; 2], i: i8,
    })?;
    check(rig, 84, sampled! {
        a: f32, b: [i32; 2], c: [u32; 3], #[normalized] d: [i32; 4], #[normalized] e: [u32; 4],
        #[layout(scaled)] f: [i32; 3], #[layout(scaled)] g: [u32; 4],
    })?;
    check(rig, 40, sampled! {
        #[normalized] a: I2_10_10_10, #[normalized] b: U2_10_10_10,
        #[layout(scaled)] c: I2_10_10_10, #[layout(scaled)] d: U2_10_10_10,
        #[normalized] #[layout(bgra)] e: I2_10_10_10, #[normalized] #[layout(bgra)] f: U2_10_10_10,
        g: F10_11_11, h: [f32; 3],
    })?;
    check(rig, 224, sampled! {
        a: [[f32; 4]; 4], b: glam::Mat3A, c: glam::Affine3A, d: [[f32; 3]; 2], e: f16, f: [f32; 4],
    })
}

fn doubles(rig: &Rig) -> Outcome {
    let outcome = check(rig, 88, sampled! { a: f32, b: f64, c: [f64; 3], d: [[f64; 2]; 3] });
    if rig.gl.capabilities().doubles {
        return outcome;
    }
    refused(outcome, ErrorKind::Unsupported, &["field `b`", "use `f32`"]);
    Ok(())
}

fn every_half(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    #[layout(fetch)]
    struct Halves {
        halves: [f16; 4],
    }
    let vertex = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(uint(gl_InstanceID), floatBitsToUint(halves)); }}"
    );
    let program = Program::new(&rig.gl, &vertex, COPY)?;
    let all: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
    let records: Vec<_> = all.as_chunks().0.iter().map(|&halves| Halves { halves }).collect();
    let array = VertexArray::<Halves>::new(&rig.gl, &Buffer::new(&rig.gl, &records)?)?;
    for (start, halves) in (0..).step_by(4096).zip(all.chunks(4 * 4096)) {
        let words =
            rig.words(|| program.bind().draw(&array, ONE.instances(start..start + 4096)))?;
        for (half, &bits) in halves.iter().zip(words.as_flattened()) {
            let is_right =
                bits == half.to_f32().to_bits() || half.is_nan() && f32::from_bits(bits).is_nan();
            assert!(is_right, "{half:?} read as {bits:#X}");
        }
    }
    Ok(())
}

fn the_largest_record(rig: &Rig) -> Outcome {
    macro_rules! largest {
        ($($field:ident)*) => {{
            #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
            #[repr(C)]
            #[per_instance]
            #[layout(fetch)]
            struct Largest { $($field: [[f32; 4]; 2]),* }
            check_largest::<Largest>(rig)
        }};
    }
    largest!(
        a0 a1 a2 a3 a4 a5 a6 a7 b0 b1 b2 b3 b4 b5 b6 b7 c0 c1 c2 c3 c4 c5 c6 c7 d0 d1 d2 d3 d4 d5 d6 d7
        e0 e1 e2 e3 e4 e5 e6 e7 f0 f1 f2 f3 f4 f5 f6 f7 g0 g1 g2 g3 g4 g5 g6 g7 h0 h1 h2 h3 h4 h5 h6 h7
    )
}

fn check_largest<R: instancing_core::Record>(rig: &Rig) -> Outcome {
    assert_eq!((R::ATTRIBUTES.len(), size_of::<R>()), (64, 2048));
    let sum: Vec<_> = R::ATTRIBUTES.iter().map(|input| format!("{}[1]", input.name)).collect();
    let vertex = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(uint(gl_InstanceID), uvec4({})); }}",
        sum.join(" + ")
    );
    let program = Program::new(&rig.gl, &vertex, COPY)?;
    let floats: Vec<_> = (0..100 * 512).map(|number| number as f32).collect();
    let array = VertexArray::<(R,)>::new(
        &rig.gl,
        &Buffer::<R>::new(&rig.gl, bytemuck::cast_slice(&floats))?,
    )?;
    let words = rig.words(|| program.bind().draw(&array, ONE))?;
    for (instance, words) in (0..100).zip(words) {
        let sum = |row: u32| (0..64).map(|input| instance * 512 + input * 8 + 4 + row).sum::<u32>();
        assert_eq!(words, [0, 1, 2, 3].map(sum));
    }
    Ok(())
}
