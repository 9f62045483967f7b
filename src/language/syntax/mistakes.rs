//! Turns a failed parse into a message in the author's words.

use itertools::Itertools;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::tokens::{self, Kind, Token};
use super::{DIRECTIONS, RESERVED, Rule, STATEMENTS};
use crate::text::diagnostic::{Code, Diagnostic, listing, nearest, quote};
use crate::text::source::Span;

pub fn check_keyword(statement: &Span) -> Result<(), Diagnostic> {
    let Some(first) = tokens::scan(statement.text()).next() else { return Ok(()) };
    if STATEMENTS.contains(&first.text) {
        return Ok(());
    }
    let help = match first.text {
        "#" | ";" | "-" | "/" | "%" => "a comment starts with `//`".to_owned(),
        _ => format!("a line at the left margin starts with one of: {}", STATEMENTS.join(", ")),
    };
    Err(Diagnostic::new(Code::UnknownStatement, format!("no statement starts with {}", quote(first.text)))
        .at(&first.span(statement), "unknown statement")
        .help(help)
        .suggest(first.text, STATEMENTS))
}

pub fn explain(statement: &Span, error: &Error<Rule>) -> Diagnostic {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => &positives[..],
        ErrorVariant::CustomError { .. } => &[],
    };
    let tokens: Vec<Token> = tokens::scan(statement.text()).collect();
    let index = tokens.partition_point(|token| token.end() <= offset);
    let keyword = tokens.first().map_or("", |token| token.text);
    let previous = index.checked_sub(1).map(|index| tokens[index]);
    let is_cost = keyword == "move" && previous.is_some_and(|token| token.text == "cost");
    let wanted = if is_cost { Some("a number".to_owned()) } else { wanted(expected) };
    let Some(&found) = tokens.get(index) else {
        let place = previous.map_or(statement.clone(), |token| token.span(statement));
        let after = previous.map_or(String::new(), |token| format!(" after {}", quote(token.text)));
        return Diagnostic::new(
            Code::Syntax,
            format!("{} is missing{after}", wanted.as_deref().unwrap_or("something")),
        )
        .at(&place, "the statement ends here")
        .help(form(if is_cost { "cost" } else { keyword }));
    };
    let place = found.span(statement);
    let starts_line = previous.is_some_and(|token| statement.text()[token.end()..found.start].contains('\n'));
    if starts_line && STATEMENTS.contains(&found.text) {
        return Diagnostic::new(Code::Indentation, format!("this `{}` is indented", found.text))
            .at(&place, "read as part of the statement above")
            .help("start it at the left margin");
    }
    let message = match wanted {
        Some(wanted) => format!("expected {wanted}, but found {}", quote(found.text)),
        None => format!("{} does not belong here", quote(found.text)),
    };
    let mistake = Diagnostic::new(Code::Syntax, message).at(&place, "not understood").help(form(keyword));
    let keywords: Vec<String> = expected.iter().flat_map(|&rule| keywords(rule)).collect();
    if found.kind == Kind::Word && nearest(found.text, keywords.iter().map(String::as_str)).is_some() {
        return mistake.suggest(found.text, keywords.iter().map(String::as_str));
    }
    let next = tokens.get(index + 1).map_or("", |token| token.text);
    if let Some(help) = misconception(&tokens[..index], found.text, next) {
        return mistake.help(help);
    }
    match habit(keyword, previous.map_or("", |token| token.text), found, expected) {
        Some((help, Some(replacement))) => mistake.help(help).fix(&place, replacement),
        Some((help, None)) => mistake.help(help),
        None => mistake,
    }
}

/// A hint where the words before show what was meant.
fn misconception(before: &[Token], found: &str, next: &str) -> Option<String> {
    let back = |nth: usize| before.len().checked_sub(nth).map_or("", |index| before[index].text);
    let (keyword, is_number) = (before.first()?.text, |text: &str| text.parse::<u64>().is_ok());
    let is_size =
        |text: &str| text.split_once('x').is_some_and(|(rows, columns)| is_number(rows) && is_number(columns));
    let step = before.rsplit(|token| token.text == "then").next()?;
    let ends_class_of_slide = [back(2), back(3), back(4)].contains(&"slide") && back(1).starts_with(char::is_uppercase);
    Some(match (keyword, found) {
        ("piece" | "floor" | "empty" | "void", "=" | ":") => {
            format!("leave out the `{found}`: the glyphs follow at once")
        }
        ("piece", size) if is_size(size) => format!("write `rigid {size}`"),
        ("counter", "=") => format!("give its range first, as in `counter {} 0..9 = 3`", back(1)),
        (_, "+" | "-" | "*") if next == "=" => format!("write `{0} = {0} {found} …`", back(1)),
        (_, "," | "or" | "and") if ends_class_of_slide => "join pieces with `|`, as in `slide Box | Ball`".to_owned(),
        (_, ".") if is_number(back(1)) && is_number(next) => "numbers are whole: scale them all by 10".to_owned(),
        _ if back(1) == "at" && found.starts_with(char::is_uppercase) => {
            format!("`at` takes a row and a column; for a floor, write `some({} on {found})`", back(2))
        }
        ("move", "cost") if before.iter().all(|token| token.text != ":") => {
            "`cost` goes at the end, after the steps".to_owned()
        }
        ("move" | "after", "set") if step.iter().any(|token| token.text == "if") => {
            "`set` goes before `if`: `… set n = n + 1 if n < 3`".to_owned()
        }
        _ if [back(1), found].contains(&"if") && [back(1), back(2)].contains(&"cost") => {
            "a cost is a number, with no `if`: write a `move` for each cost, each with its own `if`".to_owned()
        }
        ("move" | "after", "->") if before.iter().any(|token| token.text == "->") => {
            "join steps with `then`; for a choice, write a second `move`".to_owned()
        }
        _ => return None,
    })
}

/// A hint, and perhaps a replacement, for what people write out of habit from other languages.
fn habit(keyword: &str, previous: &str, found: Token, expected: &[Rule]) -> Option<(String, Option<String>)> {
    let replace = |right: &str| Some((format!("write `{right}`"), Some(right.to_owned())));
    let say = |help: &str| Some((help.to_owned(), None));
    match found.text {
        "=>" | "→" | ">" | "-" | "=" if expected.contains(&Rule::arrow) => replace("->"),
        "==" if expected.contains(&Rule::assign) => replace("="),
        "-" | "to" | "…" if expected.contains(&Rule::through) => replace(".."),
        _ if keyword == "level" && previous == ":" => {
            say("a drawing stands in quotes: `\"@..\\n...\"`, or between two lines of `\"\"\"`")
        }
        "on" if expected.contains(&Rule::comparison) => {
            say("say how many are on the floor: `some(Player on Exit)`, `all(Box on Store)` or `no(…)`")
        }
        "!" => replace("not "),
        "'" => say("strings and glyphs stand in double quotes, like `\"X\"`"),
        "#" | ";" if !expected.contains(&Rule::cell) => say("a comment starts with `//`, and nothing ends a line"),
        "," if !expected.contains(&Rule::comma) => say("leave out the comma: spaces are enough"),
        "[" | "slide" | "once" | "settle" | "each" | "set" | "repeat"
            if keyword == "move" && expected.contains(&Rule::colon) =>
        {
            say("put `:` before the first step")
        }
        _ if found.kind == Kind::Word && expected.contains(&Rule::colon) && keyword == "move" => say(&format!(
            "only directions stand between a move's name and `:`; they are {}",
            listing(&DIRECTIONS, "and")
        )),
        "[" | "slide" | "once" | "settle" | "each" | "set" if expected.contains(&Rule::kw_then) => {
            say("join steps with `then`")
        }
        "else" => say("`else` joins the rules of `once`, `settle` or `each`; for a choice, write a second `move`"),
        _ if DIRECTIONS.contains(&found.text) && matches!(keyword, "move" | "after") => {
            say("directions go before the step, as in `down slide Box`, or after the move's name")
        }
        _ if found.kind == Kind::Word && nearest(previous, ["all"]).is_some() => say("did you mean `slide all`?"),
        word if RESERVED.contains(&word) && expected.contains(&Rule::cell) => {
            say("this is a word of the language: give the variable another name")
        }
        glyph if found.kind != Kind::String && (expected.contains(&Rule::cell) || expected.contains(&Rule::glyphs)) => {
            Some((format!("a glyph stands in quotes: `\"{glyph}\"`"), Some(format!("\"{glyph}\""))))
        }
        _ => None,
    }
}

/// What could have come next, if that is short enough to be of use.
fn wanted(expected: &[Rule]) -> Option<String> {
    // Where a statement may end, or a closing sign may come, all else is optional and only distracts.
    const DECISIVE: [Rule; 5] = [Rule::EOI, Rule::arrow, Rule::colon, Rule::close, Rule::close_bracket];
    let decisive = DECISIVE.iter().find(|rule| expected.contains(rule));
    let rules = decisive.map_or(expected, std::slice::from_ref);
    let things: Vec<String> = rules.iter().filter_map(|&rule| describe(rule)).unique().collect();
    (1..=3).contains(&things.len()).then(|| listing(&things, "or"))
}

fn describe(rule: Rule) -> Option<String> {
    let thing = match rule {
        Rule::name | Rule::move_name | Rule::setting | Rule::start => "a name",
        Rule::string | Rule::level_name => "text in quotes",
        Rule::integer | Rule::signed => "a number",
        Rule::step => "a slide or a rule",
        Rule::rewrite => "a rule",
        Rule::pattern | Rule::bracket | Rule::open_bracket | Rule::search => "a pattern in brackets",
        Rule::cell | Rule::row => "a cell",
        Rule::entry | Rule::entry_item => "a label, a number or a direction",
        Rule::class | Rule::selection => "a piece or a floor",
        Rule::expression | Rule::subject => "a number or a condition",
        Rule::grid_option => "`ragged`, `words`, `fenced` or `wrap`",
        Rule::arrow => "`->`",
        Rule::assign => "`=`",
        Rule::close => "`)`",
        Rule::close_bracket => "`]`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::open => "`(`",
        Rule::through => "`..`",
        Rule::kw_not | Rule::kw_all => return None,
        _ => return keyword(rule).map(|word| format!("`{word}`")),
    };
    Some(thing.to_owned())
}

fn keyword(rule: Rule) -> Option<String> {
    format!("{rule:?}").strip_prefix("kw_").map(str::to_owned)
}

/// The keywords with which a rule can start.
fn keywords(rule: Rule) -> Vec<String> {
    let words: Vec<&str> = match rule {
        Rule::direction | Rule::directions => [&DIRECTIONS[..], &["mirrored"]].concat(),
        Rule::step | Rule::rewrite => [&DIRECTIONS[..], &["slide", "once", "settle", "each", "repeat", "set"]].concat(),
        Rule::grid_option => vec!["ragged", "words", "fenced", "wrap"],
        Rule::reach => vec!["any", "until"],
        Rule::and | Rule::or => vec!["and", "or"],
        Rule::membership => vec!["is"],
        Rule::pushing => vec!["pushing"],
        _ => return keyword(rule).into_iter().collect(),
    };
    words.into_iter().map(str::to_owned).collect()
}

fn form(keyword: &str) -> String {
    let example = match keyword {
        "puzzle" => r#"puzzle "Title""#,
        "use" => r#"use "sokoban""#,
        "grid" => "grid ragged",
        "piece" => r#"piece King "X" rigid 2x2` or `piece Tile 1..15"#,
        "floor" => r#"floor Store ".""#,
        "empty" => r#"empty "_""#,
        "void" => r##"void "#""##,
        "glyph" => r#"glyph "*" = Box on Store"#,
        "group" => "group Marble = Red | Blue",
        "counter" => "counter fuel 0..9 = 3",
        "move" => "move push: [Player Box .] -> [. Player Box]` or `move walk: slide Player",
        "after" => "after down slide all Rock until blocked",
        "start" => "start down slide all Rock until blocked",
        "allow" => "allow unused",
        "joined" => "joined [x:Jelly x]",
        "table" => r#"table price: "a" -> 1, "b".."d" -> 5 else 0"#,
        "let" => "let in_hall(x) = row(x) == 2",
        "step" => "step fall: down slide all Rock until blocked",
        "cost" => "move push: slide Box cost 2",
        "never" => "never no(Player)",
        "require" => r#"require count(King) == 1 else "one king, please""#,
        "input" => r#"input h w board(h, w) until "0 0""#,
        "level" => r#"level "name": "drawing" expect 3"#,
        "goal" => "goal King at (1, 1)` or `goal all(Box on Store)",
        _ => "King at (1, 1)` or `all(Box on Store)",
    };
    format!("the form is like `{example}`")
}
