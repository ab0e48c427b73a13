//! Builds a package for the browser, and serves its page on localhost.

mod chromium;
mod firefox;
mod log;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use tiny_http::{Header, Response, Server};

pub use chromium::{chromium, console, message};
pub use firefox::firefox_console;

/// A page, ready to be served.
pub struct Site {
    server: Server,
    /// Each file's URL, type and contents.
    files: Vec<(String, &'static str, Vec<u8>)>,
}

impl Site {
    /// `html` can import `./PACKAGE.js`. Port 0 is any free one.
    pub fn build(package: &str, html: &str, port: u16) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let mut cargo = Command::new(root.join("scripts/wasm-cargo"));
        ensure!(
            cargo.args(["build", "--release", "--lib", "-p", package]).status()?.success(),
            "{package} does not build"
        );
        let module = root.join(format!("target/web/wasm32-unknown-unknown/release/{package}.wasm"));
        let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
        let mut output = bindings
            .input_path(module)
            .web(true)?
            .omit_default_module_path(false)
            .generate_output()?;
        let files = vec![
            ("/".to_owned(), "text/html", html.into()),
            (format!("/{package}.js"), "text/javascript", output.js().into()),
            (format!("/{package}_bg.wasm"), "application/wasm", output.wasm_mut().emit_wasm()),
        ];
        let server = Server::http(("127.0.0.1", port))
            .map_err(|cause| anyhow!("cannot listen on port {port}: {cause}"))?;
        Ok(Self { server, files })
    }

    /// Serves `contents` at `path`, which is relative to the page.
    pub fn add_file(&mut self, path: &str, content_type: &'static str, contents: Vec<u8>) {
        self.files.push((format!("/{path}"), content_type, contents));
    }

    /// Where the page is.
    pub fn url(&self) -> String {
        format!("http://{}/", self.server.server_addr())
    }

    /// Answers requests until the process ends.
    pub fn serve(self) {
        for request in self.server.incoming_requests() {
            let response = match self.files.iter().find(|(url, ..)| url == request.url()) {
                Some((_, kind, bytes)) => {
                    // An isolated page gets a finer clock.
                    let headers = [
                        ("Content-Type", *kind),
                        ("Cross-Origin-Opener-Policy", "same-origin"),
                        ("Cross-Origin-Embedder-Policy", "require-corp"),
                    ];
                    headers
                        .into_iter()
                        .map(|(name, value)| Header::from_bytes(name, value).expect("it is ASCII"))
                        .fold(Response::from_data(bytes.clone()), Response::with_header)
                }
                None => Response::from_data("not found").with_status_code(404),
            };
            // A browser may hang up at any time.
            _ = request.respond(response);
        }
    }
}
