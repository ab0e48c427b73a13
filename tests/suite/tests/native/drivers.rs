//! The GL implementations that the suite runs on, and how a process selects each.

/// The variable that holds the directory of the drivers that `scripts/test-drivers` unpacks.
const DOWNLOADS_VARIABLE: &str = "SUITE_DOWNLOADS";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Driver {
    /// The first device that EGL lists, unconfigured: the GPU, if there is one.
    Own,
    Llvmpipe,
    Softpipe,
    /// Mesa's GL over Vulkan. Its queue runs behind the program, as a GPU's does.
    Zink,
    /// Chromium's ES over Vulkan, on SwiftShader.
    Angle,
    /// conda-forge's llvmpipe, which is years newer than Debian's.
    Mesa26,
}

impl Driver {
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether a context with these strings is this driver, and no other that the loader fell back to.
    pub(crate) fn matches(self, renderer: &str, version: &str) -> bool {
        match self {
            Self::Own => true,
            Self::Llvmpipe | Self::Softpipe | Self::Zink => renderer.starts_with(&self.name()),
            Self::Angle => renderer.starts_with("ANGLE") && renderer.contains("SwiftShader"),
            Self::Mesa26 => renderer.starts_with("llvmpipe") && version.contains("Mesa 26."),
        }
    }

    pub(crate) fn environment(self) -> Vec<(&'static str, String)> {
        let mesa = |gallium_driver: &str| {
            vec![
                ("LIBGL_ALWAYS_SOFTWARE", "1".to_owned()),
                ("GALLIUM_DRIVER", gallium_driver.to_owned()),
                ("MESA_DEBUG", "silent".to_owned()),
                // As other drivers do.
                ("force_gl_names_reuse", "true".to_owned()),
            ]
        };
        let get_directory = || {
            let downloads = std::env::var(DOWNLOADS_VARIABLE)
                .expect("SUITE_DOWNLOADS is unset: run this driver with `scripts/test-drivers`");
            format!("{downloads}/{}", self.name())
        };
        match self {
            Self::Own => Vec::new(),
            Self::Llvmpipe | Self::Softpipe => mesa(&self.name()),
            Self::Zink => {
                let vulkan = vec![
                    ("MESA_LOADER_DRIVER_OVERRIDE", "zink".to_owned()),
                    // Vulkan's choice of a device looks here for Wayland, and complains if it is unset.
                    ("XDG_RUNTIME_DIR", std::env::temp_dir().display().to_string()),
                ];
                [mesa("zink"), vulkan].concat()
            }
            Self::Angle => vec![
                ("ANGLE_DEFAULT_PLATFORM", "swiftshader".to_owned()),
                ("VK_ICD_FILENAMES", format!("{}/vk_swiftshader_icd.json", get_directory())),
                ("LD_LIBRARY_PATH", get_directory()),
            ],
            Self::Mesa26 => {
                let directory = get_directory();
                let libraries = vec![
                    ("LD_LIBRARY_PATH", format!("{directory}/lib")),
                    // The system's Mesa uses the default cache directory.
                    ("MESA_SHADER_CACHE_DIR", format!("{directory}/cache")),
                    ("__EGL_VENDOR_LIBRARY_DIRS", format!("{directory}/share/glvnd/egl_vendor.d")),
                ];
                [mesa("llvmpipe"), libraries].concat()
            }
        }
    }
}
