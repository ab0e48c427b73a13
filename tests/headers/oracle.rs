//! Random trees of includes must mean to `cpp` just what their expansions do.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use instancing_core::glsl::Headers;

const FILE_COUNT: usize = 6;

/// The tokens that `cpp` leaves, and its `#extension` lines apart, or `None` if it fails.
fn run_cpp(directory: &Path, file: &str, defines: &[&str]) -> Option<(Vec<String>, Vec<String>)> {
    let output = Command::new("cpp")
        .args([
            "-P",
            "-undef",
            "-nostdinc",
            "-w",
            "-fmax-include-depth=60",
            "-Wfatal-errors",
            "-I.",
            file,
        ])
        .args(defines.iter().map(|define| format!("-D{define}")))
        .current_dir(directory)
        .output()
        .expect("cpp cannot be run: run `scripts/setup`");
    let text = String::from_utf8(output.stdout).unwrap();
    let words = text.split_whitespace().filter(|word| *word != "#pragma").map(str::to_owned);
    output.status.success().then(|| words.partition(|word| !word.starts_with("GL_X")))
}

/// `cpp` refuses a file's number in `#line`. It refuses `#extension` too, but passes a pragma on.
fn adapt_for_cpp(text: &str) -> String {
    let line = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        ["#line", number, ..] => format!("#line {number}\n"),
        ["#extension", name, ..] => format!("#pragma {name}\n"),
        _ => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

fn random_condition(random: &mut Rng, depth: usize) -> String {
    let name = random.choice(["A", "B", "C", "GL_ES"]).unwrap();
    match random.usize(..if depth < 2 { 8 } else { 4 }) {
        0 => random.usize(..3).to_string(),
        1 => format!("defined({name})"),
        2 => format!("defined G{}", random.usize(..FILE_COUNT)),
        3 => name.to_owned(),
        4 => {
            format!(
                "{}({})",
                random.choice(["!", "-", "~"]).unwrap(),
                random_condition(random, depth + 1)
            )
        }
        _ => {
            let operator = random
                .choice("&& || && || == != < >= + - * & | ^".split(' ').collect::<Vec<_>>())
                .unwrap();
            format!(
                "{} {operator} {}",
                random_condition(random, depth + 1),
                random_condition(random, depth + 1)
            )
        }
    }
}

/// Random lines for `file`. An include is of a later file, or of any that stops a cycle.
fn random_lines(random: &mut Rng, file: usize, guarded: &[bool], depth: usize) -> String {
    let line = |_| {
        let name = random.choice(["A", "B", "C"]).unwrap();
        let other = random.usize(1..FILE_COUNT);
        match random.usize(..20) {
            0..8 if other > file || guarded[other] => random
                .choice([format!("#include \"f{other}\"\n"), format!("#include <f{other}>\n")])
                .unwrap(),
            8..12 if depth < 2 => {
                let opening = match random.usize(..3) {
                    0 => format!("#ifdef {name}"),
                    1 => format!("#ifndef {name}"),
                    _ => format!("#if {}", random_condition(random, 0)),
                };
                let mut text =
                    format!("{opening}\n{}", random_lines(random, file, guarded, depth + 1));
                for branch in [format!("#elif {}", random_condition(random, 0)), "#else".to_owned()]
                {
                    if random.usize(..3) == 0 {
                        text += &format!(
                            "{branch}\n{}",
                            random_lines(random, file, guarded, depth + 1)
                        );
                    }
                }
                text + "#endif\n"
            }
            12 | 13 => format!("#undef {name}\n#define {name} {}\n", random.usize(..3)),
            14 => format!("#undef {name}\n"),
            15 if file == 0 => {
                format!("#{} G{other}\n", random.choice(["undef", "undef", "define"]).unwrap())
            }
            16 if depth > 0 && file > 0 => "#pragma once\n".to_owned(),
            17 => format!("#extension GL_X{} : enable\n", random.u16(..)),
            18 if depth == 2 && random.usize(..4) == 0 => "#include \"gone\"\n".to_owned(),
            _ => format!("word{} {name} __LINE__\n", random.u16(..)),
        }
    };
    (0..if depth == 0 { 5 } else { 2 }).map(line).collect()
}

#[test]
fn cpp_reads_an_expansion_as_it_reads_the_files() {
    let mut compared = 0;
    for seed in 0..80 {
        let mut random = Rng::with_seed(seed);
        let guarded: Vec<_> =
            (0..FILE_COUNT).map(|file| file > 0 && random.usize(..4) > 0).collect();
        let text = |file: usize| {
            let body = random_lines(&mut random, file, &guarded, 0);
            match (guarded[file], random.usize(..5)) {
                (false, _) => body,
                (true, 0) => format!("#pragma once\n{body}"),
                (true, 1) => {
                    format!("#ifndef G{file}\n#define G{file}\n{body}#endif\nafter{file}\n")
                }
                (true, _) => format!("#ifndef G{file}\n#define G{file}\n{body}#endif\n"),
            }
        };
        compared += compare_with_cpp(&(0..FILE_COUNT).map(text).collect::<Vec<_>>());
    }
    assert!(compared > 2000, "{compared}");
}

/// A second copy of a file is skipped where the first was read, with all that it would include.
#[test]
fn a_file_is_left_out_only_if_it_was_certainly_compiled() {
    let guarded = |guard, body| format!("#ifndef {guard}\n#define {guard}\n{body}\n#endif\n");
    for (conditional_text, later_text, body) in [
        ("#include \"f1\"", "#define A", "#ifdef A\n#include \"f2\"\n#endif"),
        ("#include \"f1\"", "#undef G2", "#include \"f2\""),
        ("#define G1", "", "#include \"f2\""),
        ("#define G2\n#include \"f1\"", "#undef G2", "#include \"f2\""),
    ] {
        let main = format!(
            "#undef A\n#ifdef GL_ES\n{conditional_text}\n#endif\n{later_text}\n#include \"f1\"\n#include \"f2\"\n"
        );
        assert!(compare_with_cpp(&[main, guarded("G1", body), guarded("G2", "word")]) >= 2);
    }
    let twice = "#ifndef AGAIN\n#define AGAIN\nfirst\n#include \"f1\"\n#else\nsecond\n#endif\n";
    assert_eq!(compare_with_cpp(&["#include \"f1\"\n".to_owned(), twice.to_owned()]), 4);
}

/// Checks the expansion of the first of these files, and counts the tokens that were compared.
fn compare_with_cpp(texts: &[String]) -> usize {
    let files = || texts.iter().enumerate().map(|(file, text)| (format!("f{file}"), text));
    let original = crate::create_directory(files());
    let adapted = crate::create_directory(files().map(|(name, text)| (name, adapt_for_cpp(text))));
    let expanded =
        Headers::new().search(&original).define("C", 2).expand(original.path().join("f0"));
    // The expansion does not know the driver's macros.
    let compared = [&[][..], &["GL_ES=1"]].map(|defines| {
        let expected = run_cpp(adapted.path(), "f0", &[defines, &["C=2"]].concat());
        let actual = expanded.as_ref().ok().and_then(|text| {
            std::fs::write(adapted.path().join("expanded"), adapt_for_cpp(text)).unwrap();
            run_cpp(adapted.path(), "expanded", defines)
        });
        assert_eq!(actual, expected, "{texts:#?}, with {defines:?}: {:?}", expanded.as_ref().err());
        expected.map_or(0, |(words, _)| words.len())
    });
    compared.iter().sum()
}
