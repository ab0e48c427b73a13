//! What a user of wgpu already has: a device, and a picture to draw in. The tests share it.

use anyhow::{Context as _, Result};
use wgpu::util::{BufferInitDescriptor, DeviceExt};

/// A device with no window.
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

/// One draw call, into a black picture.
pub struct Job<'a> {
    /// WGSL with one vertex and one fragment entry point.
    pub shader: &'a str,
    pub layouts: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    /// The contents of the buffer in each slot.
    pub contents: &'a [&'a [u8]],
    pub topology: wgpu::PrimitiveTopology,
    pub vertices: u32,
    pub instances: u32,
    pub format: wgpu::TextureFormat,
    /// A row takes a multiple of 256 bytes.
    pub size: [u32; 2],
}

impl Gpu {
    pub fn new(in_software: bool) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            force_fallback_adapter: in_software,
            ..Default::default()
        };
        let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&options))
            .context("Vulkan has no device: `scripts/setup wgpu` installs Mesa's")?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue })
    }

    /// The bytes of the picture, top row first.
    pub fn draw(&self, job: &Job<'_>) -> Result<Vec<u8>> {
        let [width, height] = job.size;
        let target = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: job.format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline(job));
        for (slot, contents) in (0..).zip(job.contents) {
            let usage = wgpu::BufferUsages::VERTEX;
            let descriptor = BufferInitDescriptor { label: None, contents, usage };
            pass.set_vertex_buffer(slot, self.device.create_buffer_init(&descriptor).slice(..));
        }
        pass.draw(0..job.vertices, 0..job.instances);
        drop(pass);
        self.read(encoder, &target)
    }

    fn pipeline(&self, job: &Job<'_>) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(job.shader.into());
        let module =
            &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: job.layouts,
            },
            primitive: wgpu::PrimitiveState { topology: job.topology, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(job.format.into())],
            }),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Runs the commands, and returns what they leave in `target`.
    fn read(&self, mut encoder: wgpu::CommandEncoder, target: &wgpu::Texture) -> Result<Vec<u8>> {
        let pixel = target.format().block_copy_size(None).context("not a colour format")?;
        let row = pixel * target.width();
        let buffer = &self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row * target.height()),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(target.as_image_copy(), destination, target.size());
        self.queue.submit([encoder.finish()]);
        // If mapping fails, so does `get_mapped_range`.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(buffer.get_mapped_range(..)?.to_vec())
    }
}
