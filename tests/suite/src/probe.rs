//! Reports the elements that each vertex of a draw read.
//!
//! A record holds one number. Each vertex becomes a point that carries its numbers, at a pixel that
//! they choose.

use bytemuck::{Pod, Zeroable};
use instancing_core::{Buffer, Context, Draw, Pass, Program, Record, VertexArray, VertexLayout};

use crate::{Outcome, Rig};

/// Declares records of one number, each with its input's name and its divisor.
#[macro_export]
macro_rules! numbers {
    ($($visibility:vis $record:ident { $field:ident } $divisor:tt;)*) => {$(
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable, instancing_core::VertexLayout)]
        #[repr(C)]
        #[divisor($divisor)]
        $visibility struct $record {
            $field: u32,
        }
    )*};
}

numbers! {
    pub Vertex { vertex } 0;
    pub Each { first } 1;
    pub Pair { second } 2;
    pub Triple { second } 3;
}

/// As [`Each`], but fetched.
#[derive(Clone, Copy, Debug, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
#[layout(fetch)]
pub struct Fetched {
    first: u32,
}

/// The largest record that WebGL2 takes, 252 bytes, with its number at the end.
#[derive(Clone, Copy, Debug, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
pub struct Wide {
    #[layout(skip)]
    before: [u32; 62],
    first: u32,
}

/// The record that holds `number`.
pub fn record<R: Record>(number: u32) -> R {
    let mut record = R::zeroed();
    bytemuck::cast_slice_mut(std::slice::from_mut(&mut record))[R::ATTRIBUTES[0].offset / 4] =
        number;
    record
}

pub fn records<R: Record>(numbers: impl IntoIterator<Item = u32>) -> Vec<R> {
    numbers.into_iter().map(record).collect()
}

/// A buffer whose records hold their own positions.
pub fn counting<R: Record>(gl: &Context, len: u32) -> Outcome<Buffer<R>> {
    Buffer::new(gl, &records(0..len))
}

/// What one vertex read. An input that the layout lacks reads 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Read {
    pub instance_id: u32,
    pub first: u32,
    pub second: u32,
    pub vertex: u32,
}

impl Read {
    fn pixel(self) -> u32 {
        (self.vertex + 67 * self.instance_id + 1031 * self.first + 313 * self.second) % 4093
    }
}

/// Of these reads, in drawing order, those that no later one hides.
pub fn visible(reads: impl IntoIterator<Item = Read>) -> Vec<Read> {
    let mut pixels = vec![None; 4096];
    reads.into_iter().for_each(|read| pixels[read.pixel() as usize] = Some(read));
    sorted(pixels.into_iter().flatten())
}

fn sorted(reads: impl Iterator<Item = Read>) -> Vec<Read> {
    let mut reads: Vec<_> = reads.collect();
    reads.sort();
    reads
}

/// Declares `seen`, and `show`, which puts the vertex on a pixel.
pub const SHOW: &str = "
    flat out uvec4 seen;
    void show(uint pixel, uvec4 words) {
        seen = words;
        gl_PointSize = 1.0;
        gl_Position = vec4((vec2(pixel % 64u, pixel / 64u) + 0.5) / 32.0 - 1.0, 0, 1);
    }
";
pub const COPY: &str = "flat in uvec4 seen; out uvec4 words; void main() { words = seen; }";

pub struct Probe<'a, L> {
    rig: &'a Rig,
    pub program: Program<L>,
}

impl<'a, L: VertexLayout> Probe<'a, L> {
    pub fn new(rig: &'a Rig) -> Outcome<Self> {
        let [vertex, first, second] = ["vertex", "first", "second"].map(|name| {
            if L::ATTRIBUTES.iter().any(|input| input.name == name) { name } else { "0u" }
        });
        let source = format!(
            "#pragma vertex_layout
             {SHOW}
             void main() {{
                 uvec4 read = uvec4(gl_InstanceID, {first}, {second}, {vertex});
                 show((read.w + 67u * read.x + 1031u * read.y + 313u * read.z) % 4093u, read + 1u);
             }}"
        );
        Ok(Self { rig, program: Program::new(&rig.gl, &source, COPY)? })
    }

    /// What the draws of one pass read, sorted.
    pub fn watch(&self, draw: impl FnOnce(&Pass<'_, L>) -> Outcome) -> Outcome<Vec<Read>> {
        self.watch_all(|| draw(&self.program.bind()))
    }

    /// As `watch`, for passes of the caller's own.
    pub fn watch_all(&self, draw: impl FnOnce() -> Outcome) -> Outcome<Vec<Read>> {
        let drawn = self.rig.words(draw)?.into_iter().filter(|words| words[0] != 0);
        Ok(sorted(drawn.map(|words| {
            let [instance_id, first, second, vertex] = words.map(|word| word.wrapping_sub(1));
            Read { instance_id, first, second, vertex }
        })))
    }

    pub fn reads(&self, array: &VertexArray<L>, draw: Draw) -> Outcome<Vec<Read>> {
        self.watch(|pass| pass.draw(array, draw))
    }

    pub fn firsts(&self, array: &VertexArray<L>, draw: Draw) -> Outcome<Vec<u32>> {
        self.reads(array, draw).map(firsts)
    }

    pub fn seconds(&self, array: &VertexArray<L>, draw: Draw) -> Outcome<Vec<u32>> {
        Ok(self.reads(array, draw)?.iter().map(|read| read.second).collect())
    }

    pub fn vertices(&self, array: &VertexArray<L>, draw: Draw) -> Outcome<Vec<u32>> {
        Ok(self.reads(array, draw)?.iter().map(|read| read.vertex).collect())
    }
}

pub fn firsts(reads: Vec<Read>) -> Vec<u32> {
    reads.iter().map(|read| read.first).collect()
}

/// One vertex of each instance.
pub const ONE: Draw = Draw::points().vertices(0..1);
