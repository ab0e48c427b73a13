//! Suggestions for a misspelt name.

/// The one of `candidates` that is closest to `name`, if it is close enough for a typo. Case and
/// underscores are ignored.
pub(super) fn find_similar_name<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let normalize = |name: &str| name.replace('_', "").to_ascii_lowercase();
    let name = normalize(name);
    let (mut closest, mut distance_limit) = (None, (name.len() / 3).max(1) + 1);
    for &candidate in candidates {
        let normalized = normalize(candidate);
        if normalized.len().abs_diff(name.len()) < distance_limit
            && let distance = strsim::osa_distance(&name, &normalized)
            && distance < distance_limit
        {
            (closest, distance_limit) = (Some(candidate), distance);
        }
    }
    closest
}

/// The first 16 of `names` in backticks, or "none".
pub(super) fn format_names(names: &[&str]) -> String {
    const MAX_SHOWN: usize = 16;
    match names.len() {
        0 => "none".to_owned(),
        1..=MAX_SHOWN => format!("`{}`", names.join("`, `")),
        count => format!("`{}` and {} more", names[..MAX_SHOWN].join("`, `"), count - MAX_SHOWN),
    }
}

#[test]
fn suggests_only_for_typos() {
    let suggest = |name| find_similar_name(name, &["position", "view_projection", "tint"]);
    assert_eq!(
        ["postion", "aPosition", "viewProjection", "tnit"].map(suggest),
        ["position", "position", "view_projection", "tint"].map(Some)
    );
    assert_eq!(["normal", "time", ""].map(suggest), [None; 3]);
}
