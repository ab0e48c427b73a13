//! Opens a glTF file, and finds each accessor's elements in its buffers.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use glam::Vec4;
use gltf::accessor::DataType;
use gltf::{Document, Gltf, buffer};
use instancing_core::{Accessor, Bytes, Component, Context};

pub(crate) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// How the extensions that a file may require begin. All but the first two change only what this
/// example leaves out.
const EXTENSIONS: [&str; 7] = [
    INSTANCING,
    "KHR_mesh_quantization",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_",
    "KHR_technique",
];
/// A sparse accessor can claim any length in a few bytes, so their total has a limit.
const MAX_SPARSE_BYTES: usize = 1 << 30;

pub(crate) fn open(gl: &Context, path: &Path) -> Result<(Document, Buffers)> {
    // The gltf crate panics on some broken files.
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let parsed = std::panic::catch_unwind(|| parse(path));
    std::panic::set_hook(hook);
    let Ok(parsed) = parsed else {
        bail!("an index, a size or a URI in the file is invalid: export it again")
    };
    let (document, data) = parsed?;
    let whole = data.into_iter().map(|data| Buffer::upload(gl, data.0)).collect::<Result<_>>()?;
    Ok((document, Buffers { gl: gl.clone(), whole, sparse: HashMap::new(), sparse_bytes: 0 }))
}

fn parse(path: &Path) -> Result<(Document, Vec<buffer::Data>)> {
    let bytes = std::fs::read(path).context("cannot read the file")?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    // Validation refuses each required extension that the crate does not know, so it comes later.
    let Gltf { document, mut blob } = Gltf::from_slice_without_validation(bytes)
        .map_err(|cause| anyhow!("cannot parse it as glTF 2: {cause}"))?;
    let mut json = document.into_json();
    for name in json.extensions_required.drain(..) {
        ensure!(
            EXTENSIONS.iter().any(|known| name.starts_with(known)),
            "it requires {}, which this example cannot read: export it without",
            name.escape_debug()
        );
    }
    let document = Document::from_json(json)?;
    let data = document.buffers().map(|buffer| {
        let name = match buffer.source() {
            buffer::Source::Uri(uri) if !uri.starts_with("data:") => format!("{uri:?}"),
            _ => format!("buffer {}", buffer.index()),
        };
        let data = buffer::Data::from_source_and_blob(buffer.source(), path.parent(), &mut blob)
            .map_err(|cause| anyhow!("cannot read {name}: {cause}"))?;
        ensure!(data.len() >= buffer.length(), "{name} is short of its {} bytes", buffer.length());
        Ok(data)
    });
    let data = data.collect::<Result<_>>()?;
    Ok((document, data))
}

/// The same bytes on both sides. The CPU reads them only for indices and to place the camera.
struct Buffer {
    cpu: Vec<u8>,
    gpu: Bytes,
}

impl Buffer {
    fn upload(gl: &Context, cpu: Vec<u8>) -> Result<Rc<Self>> {
        Ok(Rc::new(Self { gpu: Bytes::new(gl, &cpu)?, cpu }))
    }
}

pub(crate) struct Buffers {
    gl: Context,
    whole: Vec<Rc<Buffer>>,
    /// GL cannot read a sparse accessor, so each that is used is written out in full.
    sparse: HashMap<usize, Rc<Buffer>>,
    sparse_bytes: usize,
}

impl Buffers {
    /// The elements of `accessor`, which must have one of these numbers of components.
    pub(crate) fn elements(
        &mut self,
        accessor: &gltf::Accessor<'_>,
        components: &[usize],
    ) -> Result<Elements> {
        let (index, dimensions) = (accessor.index(), accessor.dimensions());
        let format = Format {
            data_type: accessor.data_type(),
            components: dimensions.multiplicity(),
            normalized: accessor.normalized(),
        };
        ensure!(
            components.contains(&format.components),
            "accessor {index} is a {dimensions:?}, which is the wrong type for its use"
        );
        self.find(accessor, format).with_context(|| format!("accessor {index}"))
    }

    fn find(&mut self, accessor: &gltf::Accessor<'_>, format: Format) -> Result<Elements> {
        let (count, size) = (accessor.count(), format.size());
        let dense =
            accessor.view().map(|view| self.in_view(&view, accessor.offset(), count, format));
        let dense = dense.transpose()?;
        let Some(sparse) = accessor.sparse() else { return dense.context("it has no data") };

        if !self.sparse.contains_key(&accessor.index()) {
            self.sparse_bytes = self.sparse_bytes.saturating_add(count.saturating_mul(size));
            ensure!(
                self.sparse_bytes <= MAX_SPARSE_BYTES,
                "the sparse accessors pass the limit of {MAX_SPARSE_BYTES} bytes"
            );
            let mut full = match dense {
                Some(dense) => dense.iter().flatten().copied().collect(),
                None => vec![0; count * size],
            };
            let (places, values) = (sparse.indices(), sparse.values());
            let data_type = match places.index_type().size() {
                1 => DataType::U8,
                2 => DataType::U16,
                _ => DataType::U32,
            };
            let index = Format { data_type, components: 1, normalized: false };
            let places = self.in_view(&places.view(), places.offset(), sparse.count(), index)?;
            let values = self.in_view(&values.view(), values.offset(), sparse.count(), format)?;
            for (place, value) in places.indices()?.into_iter().zip(values.iter()) {
                let element = full.chunks_exact_mut(size).nth(place as usize);
                element
                    .with_context(|| format!("sparse index {place} is past its {count} elements"))?
                    .copy_from_slice(value);
            }
            self.sparse.insert(accessor.index(), Buffer::upload(&self.gl, full)?);
        }
        let buffer = Rc::clone(&self.sparse[&accessor.index()]);
        Ok(Elements { buffer, offset: 0, stride: size, count, format })
    }

    fn in_view(
        &self,
        view: &buffer::View<'_>,
        offset: usize,
        count: usize,
        format: Format,
    ) -> Result<Elements> {
        let buffer = Rc::clone(&self.whole[view.buffer().index()]);
        let (index, length) = (view.index(), view.length());
        ensure!(
            view.offset().saturating_add(length) <= view.buffer().length(),
            "buffer view {index} passes the end of its buffer"
        );
        let stride = view.stride().unwrap_or(format.size());
        ensure!(stride >= format.size(), "its elements overlap, at a stride of {stride}");
        let last = count.checked_sub(1).context("it has no elements")?;
        ensure!(
            last.saturating_mul(stride).saturating_add(offset).saturating_add(format.size())
                <= length,
            "its {count} elements pass the end of buffer view {index}"
        );
        Ok(Elements { buffer, offset: view.offset() + offset, stride, count, format })
    }
}

#[derive(Clone, Copy)]
struct Format {
    data_type: DataType,
    components: usize,
    normalized: bool,
}

impl Format {
    fn size(self) -> usize {
        self.data_type.size() * self.components
    }

    /// One component, as the shader gets it.
    fn float(self, bytes: &[u8]) -> f32 {
        let bits = little_endian(bytes);
        let (value, max) = match self.data_type {
            DataType::F32 => return f32::from_bits(bits),
            DataType::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
            DataType::U8 => (bits as f32, f32::from(u8::MAX)),
            DataType::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
            DataType::U16 => (bits as f32, f32::from(u16::MAX)),
            DataType::U32 => (bits as f32, u32::MAX as f32),
        };
        if self.normalized { (value / max).max(-1.0) } else { value }
    }
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte))
}

/// Elements that lie inside their buffer.
pub(crate) struct Elements {
    buffer: Rc<Buffer>,
    offset: usize,
    stride: usize,
    pub(crate) count: usize,
    format: Format,
}

impl Elements {
    /// For a view: where they are on the GPU, and how to read them as floats.
    pub(crate) fn accessor(&self) -> Accessor {
        let Format { data_type, components, normalized } = self.format;
        let component = match data_type {
            DataType::I8 => Component::I8,
            DataType::U8 => Component::U8,
            DataType::I16 => Component::I16,
            DataType::U16 => Component::U16,
            DataType::U32 => Component::U32,
            DataType::F32 => Component::F32,
        };
        let accessor = self.buffer.gpu.accessor(component, components, self.count);
        let accessor = accessor.offset(self.offset).stride(self.stride);
        match (data_type, normalized) {
            (DataType::F32, _) => accessor,
            (_, true) => accessor.normalized(),
            (_, false) => accessor.scaled(),
        }
    }

    /// Element `index`, with zeros for the components that it lacks.
    pub(crate) fn vector(&self, index: usize) -> Vec4 {
        let mut components = self.get(index).chunks(self.format.data_type.size());
        Vec4::from([(); 4].map(|()| components.next().map_or(0.0, |one| self.format.float(one))))
    }

    pub(crate) fn indices(&self) -> Result<Vec<u32>> {
        let data_type = self.format.data_type;
        ensure!(
            matches!(data_type, DataType::U8 | DataType::U16 | DataType::U32),
            "its indices are {data_type:?}, and must be unsigned integers"
        );
        Ok(self.iter().map(little_endian).collect())
    }

    fn get(&self, index: usize) -> &[u8] {
        &self.buffer.cpu[self.offset + index * self.stride..][..self.format.size()]
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.count).map(|index| self.get(index))
    }
}
