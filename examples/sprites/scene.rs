//! A galaxy of sprites, drawn from attributes and with `#[layout(fetch)]`. One shader, one mesh and
//! one buffer of stars serve both ways, and the pictures are the same.

use instancing_core::{
    Buffer, BufferOf, Context, Draw, Error, Program, Storable, Uniform, VertexArray, VertexLayout,
};

#[derive(Clone, Copy, VertexLayout)]
struct Corner {
    corner: [f32; 2],
}

/// It has 16 bytes, which is one texel.
#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Star {
    radius: f32,
    angle: f32,
    size: f32,
    #[normalized]
    tint: [u8; 4],
}

/// A program that wants only this way puts `#[layout(fetch)]` on `Star` itself.
#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
#[layout(fetch)]
struct FetchedStar(#[layout(flatten)] Star);

const VERTEX: &str = "
    #pragma vertex_layout
    uniform float seconds;
    out vec3 shade;
    void main() {
        float turn = angle + 0.1 * seconds;
        vec2 place = radius * vec2(cos(turn), sin(turn));
        shade = tint.rgb;
        gl_Position = vec4((place + corner * size) * vec2(0.8, 0.95), 0, 1);
    }
";
const FRAGMENT: &str = "in vec3 shade; out vec4 color; void main() { color = vec4(shade, 1); }";

/// One way to draw the stars.
struct Way<S> {
    program: Program<(Corner, S)>,
    array: VertexArray<(Corner, S)>,
    seconds: Uniform<f32>,
}

impl<S: Storable> Way<S> {
    fn new(gl: &Context, stars: impl BufferOf<S>) -> Result<Self, Error> {
        let corners = [[-1.0, 0.0], [0.0, -1.4], [0.0, 1.4], [1.0, 0.0]];
        let quad = Buffer::new(gl, &corners.map(|corner| Corner { corner }))?;
        let program = Program::new(gl, VERTEX, FRAGMENT)?;
        let array = VertexArray::new(gl, (&quad, stars))?;
        Ok(Self { seconds: program.uniform("seconds")?, program, array })
    }

    fn draw(&self, seconds: f32) -> Result<(), Error> {
        let pass = self.program.bind();
        pass.set(&self.seconds, seconds)?;
        pass.draw(&self.array, Draw::triangle_strip())
    }
}

pub(crate) struct Galaxy {
    attributes: Way<Star>,
    fetched: Way<FetchedStar>,
    /// The milliseconds of the latest frames, without `fetch` and with it.
    times: [Vec<f64>; 2],
}

impl Galaxy {
    pub(crate) fn new(gl: &Context, count: usize) -> Result<Self, Error> {
        let mut random = fastrand::Rng::with_seed(1);
        let star = |arm: usize| {
            let radius = random.f32().powf(0.8);
            let spread = (random.f32() - random.f32()) * random.f32() * 1.6;
            let glow = 0.4 + 0.6 * random.f32();
            let tint = [1.0 - 0.6 * radius, 0.85 - 0.25 * radius, 0.55 + 0.45 * radius, 1.0];
            Star {
                radius,
                angle: (arm % 3) as f32 * std::f32::consts::TAU / 3.0 - 5.0 * radius + spread,
                size: 0.0008 + 0.003 * random.f32().powi(8),
                tint: tint.map(|part| (part * glow * 255.0) as u8),
            }
        };
        let stars = Buffer::new(gl, &(0..count).map(star).collect::<Vec<_>>())?;
        Ok(Self {
            attributes: Way::new(gl, &stars)?,
            fetched: Way::new(gl, &stars.view::<FetchedStar>())?,
            times: Default::default(),
        })
    }

    /// Draws one way, and times it. `finish` waits for the GPU, and then reads a clock in milliseconds.
    pub(crate) fn draw(
        &mut self,
        fetches: bool,
        seconds: f32,
        finish: impl Fn() -> f64,
    ) -> Result<(), Error> {
        let start = finish();
        if fetches { self.fetched.draw(seconds) } else { self.attributes.draw(seconds) }?;
        let times = &mut self.times[usize::from(fetches)];
        times.insert(0, finish() - start);
        times.truncate(15);
        Ok(())
    }

    /// The median time of each way.
    pub(crate) fn report(&self) -> String {
        let [attributes, fetched] = self.times.clone().map(|mut times| {
            times.sort_by(f64::total_cmp);
            times
                .get(times.len() / 2)
                .map_or("not drawn".to_owned(), |time| format!("{time:.2} ms"))
        });
        format!("attributes: {attributes}, fetch: {fetched}")
    }
}
