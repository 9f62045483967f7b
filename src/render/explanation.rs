//! The longer teaching behind each code, cut from the manual.

use crate::text::diagnostic::Code;

const MANUAL: &str = include_str!("../../docs/errors.md");

/// A code's section, with its examples indented instead of fenced.
pub fn explanation(code: Code) -> String {
    cut(MANUAL, code)
}

/// It goes by lines, since a checkout may have ended them in `\r\n`.
fn cut(manual: &str, code: Code) -> String {
    let heading = format!("## {}", code.name());
    let below = manual.lines().skip_while(|line| *line != heading).skip(1);
    let section = below.take_while(|line| !line.starts_with("## ")).collect::<Vec<_>>().join("\n");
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_the_manuals_lines_do_not_matter() {
        let manual = MANUAL.lines().collect::<Vec<_>>().join("\r\n");
        assert!(explanation(Code::Syntax).contains("Wrong"));
        assert_eq!(cut(&manual, Code::Syntax), explanation(Code::Syntax));
    }
}
