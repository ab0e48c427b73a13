//! Driver faults, and the workaround for each.

/// A workaround for one driver fault. [`Context::workarounds`](crate::Context::workarounds) lists the
/// enabled ones, and [`Options::with`](crate::Options::with) enables another. None changes what a
/// draw reads, and each is harmless on a driver that does not need it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workaround {
    /// Mesa: given a recycled buffer name, `glBindVertexBuffer` keeps the deleted buffer. So a new
    /// buffer is first set with `glVertexAttribPointer`. It is always enabled, since it costs nothing.
    // Test: `an_array_sees_its_buffers_grow`.
    PointersForNewBuffers,
    /// ANGLE: with a divisor above 1, attributes that share a binding point read the wrong bytes.
    /// So such buffers are set with one `glVertexAttribPointer` for each location.
    // Test: `fields_of_one_group_keep_their_offsets`.
    PointersForDivisors,
    /// Intel on macOS, except Haswell: the `first` of `glDrawArraysInstanced` also offsets
    /// per-instance attributes. So the per-vertex pointers are offset, and `first` is 0.
    EmulatedFirstVertex,
    /// Mali's Valhall GPUs draw artifacts with a base vertex, AMD on macOS omits it from
    /// `gl_VertexID`, and Zink on lavapipe loses it between draws with primitive restart. So the
    /// per-vertex pointers are offset, and the shader adds the base to `gl_VertexID`.
    // Test, on Zink: `restart`.
    EmulatedBaseVertex,
    /// Apple, Mali, Adreno, PowerVR, and ANGLE on Metal: `glBufferSubData` stalls while the GPU reads
    /// any part of the buffer. So `write` orphans the buffer first.
    OrphanOnWrite,
    /// Mesa's hardware drivers move a buffer to system memory if it is mapped for reading. So
    /// `Stream::write_with`, whose slice is readable, fills a staging buffer and copies it.
    WriteOnlyMapping,
    /// Firefox validates only indices that were uploaded through `GL_ELEMENT_ARRAY_BUFFER`, and WebGL
    /// lets a buffer hold indices only if it was first bound there. So uploads use that target.
    IndicesThroughElementTarget,
    /// ANGLE on Vulkan, where it emulates a divisor above 1, misreads indirect draws and crashes on
    /// empty ones. So `draw_counted` reads such a layout's counts back, and draws directly.
    // Test: `counted_draws_read_what_a_list_of_their_counts_reads`.
    ReadCountsForDivisors,
    /// Zink: once a buffer has been the source of a copy, `glBufferSubData` overtakes earlier draws
    /// that read it. So the first write after such a copy calls `glFlush`.
    FlushBeforeWrite,
    /// ANGLE converts the formats that its GPU lacks into a cached copy, which a write through a
    /// persistent mapping does not invalidate. So streams orphan their buffers instead.
    // Test: `converted_formats_read_the_latest_write`.
    UnmappedStreams,
}

/// The strings that identify a driver.
pub(crate) struct DriverInfo {
    pub(crate) vendor: String,
    pub(crate) renderer: String,
    pub(crate) version: String,
}

impl Workaround {
    /// Every workaround.
    pub const ALL: &[Self] = &[
        Self::PointersForNewBuffers,
        Self::PointersForDivisors,
        Self::EmulatedFirstVertex,
        Self::EmulatedBaseVertex,
        Self::OrphanOnWrite,
        Self::WriteOnlyMapping,
        Self::IndicesThroughElementTarget,
        Self::ReadCountsForDivisors,
        Self::FlushBeforeWrite,
        Self::UnmappedStreams,
    ];

    pub(crate) fn is_needed_by(self, driver: &DriverInfo) -> bool {
        const HASWELL: &[&str] = &["HD Graphics 5000", "Iris OpenGL", "Iris Pro OpenGL"];
        const VALHALL: &[&str] =
            &["57", "68", "77", "78", "310", "510", "610", "615", "710", "715"];
        let DriverInfo { vendor, renderer, version } = driver;
        let renderer_contains = |names: &[&str]| names.iter().any(|name| renderer.contains(name));
        // Apple's drivers for other vendors' GPUs have these markers in `GL_VERSION`.
        let is_mac_intel = version.contains(" INTEL-");
        let is_mac_amd = version.contains(" ATI-");
        let is_mac = is_mac_intel || is_mac_amd || version.contains(" NVIDIA-");
        let mali_model = renderer
            .split_once("Mali-G")
            .and_then(|(_, model)| model.split(|c: char| !c.is_ascii_digit()).next());
        match self {
            Self::PointersForNewBuffers => true,
            Self::PointersForDivisors | Self::UnmappedStreams => {
                renderer_contains(&["ANGLE"]) || version.contains("ANGLE")
            }
            Self::ReadCountsForDivisors => {
                renderer_contains(&["Vulkan"]) && version.contains("ANGLE")
            }
            Self::EmulatedFirstVertex => is_mac_intel && !renderer_contains(HASWELL),
            Self::EmulatedBaseVertex => {
                let is_lavapipe = renderer.starts_with("zink") && renderer_contains(&["llvmpipe"]);
                is_mac_amd
                    || is_lavapipe
                    || mali_model.is_some_and(|model| VALHALL.contains(&model))
            }
            Self::OrphanOnWrite => {
                is_mac
                    || vendor.starts_with("Apple")
                    || renderer_contains(&["Mali", "Adreno", "PowerVR", "Metal"])
            }
            Self::WriteOnlyMapping => {
                version.contains("Mesa") && !renderer_contains(&["llvmpipe", "softpipe"])
            }
            Self::FlushBeforeWrite => renderer.starts_with("zink"),
            Self::IndicesThroughElementTarget => version.contains("WebGL"),
        }
    }
}

#[test]
fn workarounds_are_selected_by_driver_strings() {
    use Workaround::*;
    for (strings, expected) in [
        ("NVIDIA Corporation|NVIDIA GeForce RTX 3060/PCIe/SSE2|4.6.0 NVIDIA 550.54", &[][..]),
        ("Intel|Intel(R) UHD Graphics 630|4.6.0 - Build 31.0.101.2111", &[]),
        ("ATI Technologies Inc.|AMD Radeon RX 6800|4.6.0 Core Profile Context 23.10.2", &[]),
        ("Mesa/X.org|llvmpipe (LLVM 15.0.6, 256 bits)|4.5 (Core Profile) Mesa 22.3.6", &[]),
        (
            "Collabora Ltd|zink (llvmpipe (LLVM 15.0.6, 256 bits))|4.6 (Core Profile) Mesa 22.3.6",
            &[EmulatedBaseVertex, FlushBeforeWrite],
        ),
        (
            "Intel|Mesa Intel(R) Xe Graphics (TGL GT2)|4.6 (Core Profile) Mesa 23.2.1",
            &[WriteOnlyMapping],
        ),
        (
            "Intel Inc.|Intel(R) UHD Graphics 630|4.1 INTEL-14.7.8",
            &[EmulatedFirstVertex, OrphanOnWrite],
        ),
        ("Intel Inc.|Intel Iris Pro OpenGL Engine|4.1 INTEL-14.7.8", &[OrphanOnWrite]),
        (
            "ATI Technologies Inc.|AMD Radeon Pro 560 OpenGL Engine|4.1 ATI-3.10.19",
            &[EmulatedBaseVertex, OrphanOnWrite],
        ),
        ("Apple|Apple M2|4.1 Metal - 88", &[OrphanOnWrite]),
        ("ARM|Mali-G710 MC10|OpenGL ES 3.2 v1.r38p1", &[EmulatedBaseVertex, OrphanOnWrite]),
        ("ARM|Mali-G71|OpenGL ES 3.2 v1.r16p0", &[OrphanOnWrite]),
        (
            "Imagination Technologies|PowerVR Rogue GE8320|OpenGL ES 3.2 build 1.13",
            &[OrphanOnWrite],
        ),
        ("Qualcomm|Adreno (TM) 530|OpenGL ES 3.2 V@415.0", &[OrphanOnWrite]),
        (
            "Google Inc.|ANGLE (Google, Vulkan 1.3.0 (SwiftShader))|OpenGL ES 3.1 (ANGLE 2.1)",
            &[PointersForDivisors, ReadCountsForDivisors, UnmappedStreams],
        ),
        (
            "Google Inc.|ANGLE (Apple, ANGLE Metal Renderer: Apple M2)|OpenGL ES 3.0 (ANGLE 2.1)",
            &[PointersForDivisors, OrphanOnWrite, UnmappedStreams],
        ),
        ("Mozilla|llvmpipe, or similar|WebGL 2.0", &[IndicesThroughElementTarget]),
    ] {
        let mut parts = strings.split('|').map(str::to_owned);
        let [vendor, renderer, version] = std::array::from_fn(|_| parts.next().unwrap());
        let driver = DriverInfo { vendor, renderer, version };
        let needed =
            Workaround::ALL.iter().copied().filter(|workaround| workaround.is_needed_by(&driver));
        assert_eq!(
            needed.collect::<Vec<_>>(),
            [&[PointersForNewBuffers], expected].concat(),
            "{strings}"
        );
    }
}
