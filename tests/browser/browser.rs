//! The suite and the web example in headless Chromium, and the suite in Firefox.

use std::fmt::Debug;
use std::io::{BufReader, Write};

use serve::Site;

/// Runs the cases with `filter` in their name, in the browser whose `console` is given.
fn run_the_suite<E: Debug>(console: fn(Site) -> Result<Vec<String>, E>, filter: &str) {
    const WEB_CASES: [&str; 2] = [
        "suite::web::a_lost_context_gives_errors",
        "suite::web::options_of_another_canvas_are_rejected",
    ];
    let names = suite::all().into_iter().map(|case| case.name).chain(WEB_CASES);
    let expected: Vec<_> = names.filter(|name| name.contains(filter)).collect();
    assert!(!expected.is_empty(), "no case in the browser has {filter:?} in its name");

    let page = include_str!("suite.html").replace("filter = \"\"", &format!("filter = {filter:?}"));
    let messages = console(Site::build("suite", &page, 0).unwrap()).unwrap();
    // Firefox remarks on `Buffer::read`, which is documented to wait for the GPU, and on the cases'
    // own textures that only have a size.
    let remarks = ["getBufferSubData: Reading", "drawArraysInstanced: Tex image TEXTURE_"];
    let messages =
        messages.into_iter().filter(|line| !remarks.iter().any(|remark| line.contains(remark)));
    let (results, others): (Vec<_>, Vec<_>) =
        messages.partition(|line| line.starts_with("passed ") || line.starts_with("ignored "));
    // The library learns of a block with no buffer by a draw that the browser then complains of.
    let is_about_a_block = |line: &String| {
        ["uniform buffer", "uniform block"].iter().any(|words| line.contains(words))
            && !line.contains("panicked")
            && !line.starts_with("failed")
    };
    let (about_blocks, others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_about_a_block);
    assert!(about_blocks.len() <= 3, "{about_blocks:#?}");
    // Written past the test harness's capture, so that a passing run reports its ignored cases.
    let ignored: Vec<_> = results.iter().filter(|line| line.starts_with("ignored ")).collect();
    let mut report = std::io::stderr().lock();
    for line in &ignored {
        writeln!(report, "{line}").unwrap();
    }
    let (passed_count, ignored_count) = (results.len() - ignored.len(), ignored.len());
    writeln!(report, "{passed_count} cases passed; {ignored_count} ignored").unwrap();
    assert!(others.is_empty(), "{others:#?}");
    let reported: Vec<_> =
        results.iter().filter_map(|line| line.split([' ', ',']).nth(1)).collect();
    assert_eq!(reported, expected);
}

#[test]
fn the_suite_passes_with_a_quiet_console() {
    run_the_suite(serve::console, &std::env::var("SUITE_FILTER").unwrap_or_default());
}

#[test]
#[ignore = "`scripts/test-drivers` installs Firefox and runs this"]
fn the_suite_passes_in_firefox() {
    run_the_suite(serve::firefox_console, &std::env::var("SUITE_FILTER").unwrap_or_default());
}

#[test]
fn the_example_shows_both_halves_and_survives_a_lost_context() {
    // The picture is taken after the context has been lost and restored.
    const LOSS: &str = r#"<script type="module">
        const canvas = document.querySelector("canvas");
        while (!document.querySelector("pre").textContent) await new Promise((resume) => setTimeout(resume, 10));
        const extension = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
        canvas.addEventListener("webglcontextlost", () => setTimeout(() => extension.restoreContext()));
        canvas.addEventListener("webglcontextrestored", () => console.log("restored"));
        extension.loseContext();
    </script>"#;
    let output_directory = tempfile::tempdir().unwrap();
    let (html, path) =
        (include_str!("../../examples/web/index.html"), output_directory.path().join("page.png"));
    let mut command = serve::chromium(
        Site::build("web", &format!("{html}{LOSS}"), 0).unwrap(),
        output_directory.path(),
    );
    command.args([
        "--window-size=1000,900",
        "--hide-scrollbars",
        "--virtual-time-budget=3000",
        "--dump-dom",
    ]);
    let output = command
        .arg(format!("--screenshot={}", path.display()))
        .output()
        .expect("`scripts/setup` installs Chromium");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(log.lines().filter_map(serve::message).eq(["restored"]), "{log}");
    assert!(
        String::from_utf8_lossy(&output.stdout)
            .contains("layout(location = 2) in vec3 paint; // per instance")
    );

    let mut reader =
        png::Decoder::new(BufReader::new(std::fs::File::open(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let pixel =
        |x: usize, y: usize| &bytes[y * frame.line_size + x * frame.color_type.samples()..][..3];
    for (column, row) in (0..10).flat_map(|column| (0..6).map(move |row| (column, row))) {
        let (u, v) = ((column as f32 + 0.5) / 10.0, (row as f32 + 0.5) / 6.0);
        let (x, y) = ((u * 500.0) as usize, ((1.0 - v) * 500.0) as usize);
        for (&seen, wanted) in pixel(x, y).iter().zip([u, v, 1.0 - u * v]) {
            assert!((f32::from(seen) - wanted * 255.0).abs() < 2.0, "cover {column}, {row}");
        }
        // On the right, only the first four covers' places are ever read.
        assert!(
            row == 0 && column < 4 || pixel(x + 500, y) == pixel(999, 0),
            "cover {column}, {row}"
        );
    }
    assert!((500..700).any(|x| pixel(x, 458) != pixel(999, 0)), "the wrong shape is there");
}

#[test]
fn the_example_times_the_sprites_both_ways() {
    const USER: &str = r#"<script type="module">
        const { count, way, times } = document.forms[0].elements;
        count.value = "10000";
        way.value = "both";
        while (times.value.split(" ms").length < 3) await new Promise((resume) => setTimeout(resume, 10));
        way.value = "off";
        console.log(times.value);
        console.log("finished");
    </script>"#;
    let html = include_str!("../../examples/web/index.html");
    let lines = serve::console(Site::build("web", &format!("{html}{USER}"), 0).unwrap()).unwrap();
    assert!(matches!(&lines[..], [only] if only.starts_with("attributes: ")), "{lines:?}");
}

#[test]
fn the_example_removes_a_clicked_object_from_the_city_and_survives_a_lost_context() {
    const SCRIPT: &str = r##"<script type="module">
        const { count, pause, stats } = document.querySelector("#city").elements;
        const canvas = document.querySelector("#city canvas");
        const waitForCount = async (objectCount) => {
            while (!stats.value.startsWith(`${objectCount} objects`)) await new Promise((resume) => setTimeout(resume, 10));
        };
        [canvas.width, canvas.height, pause.checked] = [160, 90, true];
        count.add(new Option("500", "500", true, true));
        await waitForCount(500);

        // This point is on a tower.
        const { x, y, width, height } = canvas.getBoundingClientRect();
        const point = { clientX: x + 0.32 * width, clientY: y + 0.4 * height };
        canvas.dispatchEvent(new MouseEvent("click", point));
        canvas.dispatchEvent(new MouseEvent("click", point));
        await waitForCount(499);

        const extension = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
        canvas.addEventListener("webglcontextlost", () => setTimeout(() => extension.restoreContext()));
        extension.loseContext();
        await waitForCount(500);
        console.log("finished");
    </script>"##;
    let html = include_str!("../../examples/web/index.html");
    let lines = serve::console(Site::build("web", &format!("{html}{SCRIPT}"), 0).unwrap()).unwrap();
    assert!(lines.is_empty(), "{lines:?}");
}
