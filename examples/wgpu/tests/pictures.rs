//! The example, from its command line to its two pictures.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::process::Command;

#[test]
fn gl_and_wgpu_draw_alike() {
    let folder = tempfile::tempdir().unwrap();
    let status = Command::new(env!("CARGO_BIN_EXE_gl_and_wgpu")).arg(folder.path()).status();
    assert!(status.unwrap().success());
    let [gl, wgpu] = ["gl.png", "wgpu.png"].map(|name| {
        let file = BufReader::new(File::open(folder.path().join(name)).unwrap());
        let mut pixels = vec![[0; 3]; 768 * 768];
        png::Decoder::new(file).read_info().unwrap().next_frame(pixels.as_flattened_mut()).unwrap();
        pixels
    });
    assert!(gl.iter().collect::<HashSet<_>>().len() > 5000, "GL drew the flower");

    // The two may round a colour differently, or give a pixel on an edge to the other side.
    let differs = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|i| a[i].abs_diff(b[i]) > 2);
    let different = gl.iter().zip(&wgpu).filter(differs).count();
    println!("{different} pixels differ");
    assert!(different < gl.len() / 2000);
}
