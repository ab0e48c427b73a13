//! Checks the README and the manual. Their Rust examples are this library's doctests.

#![cfg(any(test, doctest))]

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    /// The path and the text of each page.
    fn read_pages() -> impl Iterator<Item = (PathBuf, String)> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        [root.join("docs"), root]
            .into_iter()
            .flat_map(|directory| fs::read_dir(directory).unwrap())
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension() == Some("md".as_ref()))
            .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
    }

    /// Whether a heading of the page at `path` has this anchor on GitHub.
    fn has_anchor(path: &Path, anchor: &str) -> bool {
        let text = fs::read_to_string(path).unwrap();
        text.lines().filter(|line| line.starts_with('#')).any(|heading| {
            let mut title = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
            title.retain(|character| character.is_alphanumeric() || "-_".contains(character));
            title == anchor
        })
    }

    #[test]
    fn link_targets_exist() {
        let mut broken_links = Vec::new();
        for (page, text) in read_pages() {
            let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
            for link in links.filter(|link| !link.starts_with("https:")) {
                let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
                let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
                if !target.exists() || !anchor.is_empty() && !has_anchor(&target, anchor) {
                    broken_links.push(format!("{}: {link}", page.display()));
                }
            }
        }
        assert!(broken_links.is_empty(), "{broken_links:#?}");
    }

    /// A code block that follows a link and a colon is a quotation from the linked file.
    #[test]
    fn quotations_are_exact() {
        let trim_lines = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let mut quotation_count = 0;
        for (page, text) in read_pages() {
            for (offset, opening) in text.match_indices("):\n\n```") {
                let link = text[..offset].rsplit_once("](").unwrap().1;
                let (_language, rest) = text[offset + opening.len()..].split_once('\n').unwrap();
                let block = rest.split_once("```").unwrap().0;
                let source = fs::read_to_string(page.with_file_name(link)).unwrap();
                assert!(trim_lines(&source).contains(&trim_lines(block)), "{link} lacks:\n{block}");
                quotation_count += 1;
            }
        }
        assert!(quotation_count >= 6);
    }
}
