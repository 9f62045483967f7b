//! The longer teaching behind each code, cut from the manual.

use crate::text::diagnostic::Code;

const MANUAL: &str = include_str!("../../docs/errors.md");

/// A code's section, with its examples indented instead of fenced.
pub fn explanation(code: Code) -> String {
    let heading = format!("{}\n", code.name());
    let section = MANUAL.split("\n## ").find_map(|section| section.strip_prefix(&heading)).unwrap_or_default();
    let mut is_example = false;
    let lines = section.trim().lines().filter_map(|line| {
        is_example ^= line.starts_with("```");
        (!line.starts_with("```"))
            .then(|| format!("{}{line}\n", if is_example && !line.is_empty() { "    " } else { "" }))
    });
    lines.collect()
}

/// The first sentence of a code's section.
pub fn summary(code: Code) -> String {
    let text = explanation(code).split("\n\n").next().unwrap_or_default().replace('\n', " ");
    text.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
}
