//! A user's text inside XML, HTML and DOT, where it must stay text.

use super::harmless;

/// For the content of an element or of a quoted attribute.
pub fn xml(text: &str) -> String {
    // XML has no way to write these two.
    quick_xml::escape::escape(harmless(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}

/// For a quoted label. Graphviz reads entities there, and `\l` ends a line that is set flush left.
pub fn dot(text: &str) -> String {
    harmless(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l")
}

/// JSON for a `script` element, which any `</script` or `<!--` would derail.
pub fn script_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string").replace('<', "\\u003c")
}
