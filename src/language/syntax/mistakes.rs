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
        .help(if is_cost { form("cost") } else { form_at(&tokens) });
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
    let mistake = Diagnostic::new(Code::Syntax, message).at(&place, "not understood").help(form_at(&tokens[..index]));
    // `xor` is no slip for `or`.
    let keywords: Vec<String> =
        expected.iter().flat_map(|&rule| keywords(rule)).filter(|word| word.len() > 2).collect();
    if found.kind == Kind::Word && nearest(found.text, keywords.iter().map(String::as_str)).is_some() {
        return mistake.suggest(found.text, keywords.iter().map(String::as_str));
    }
    match () {
        _ if found.kind == Kind::Word && expected.contains(&Rule::colon) && keyword == "move" => mistake.help(format!(
            "only directions stand between a move's name and `:`; they are {}",
            listing(&DIRECTIONS, "and")
        )),
        _ if RESERVED.contains(&found.text) && expected.contains(&Rule::cell) => {
            mistake.help("this is a word of the language: give the variable another name")
        }
        _ => mistake,
    }
}

/// What could have come next, if that is short enough to be of use.
fn wanted(expected: &[Rule]) -> Option<String> {
    // Where a statement may end, or a closing sign may come, all else is optional and only distracts.
    const DECISIVE: [Rule; 6] =
        [Rule::EOI, Rule::arrow, Rule::colon, Rule::close, Rule::close_brace, Rule::close_bracket];
    let decisive = DECISIVE.iter().find(|rule| expected.contains(rule));
    let rules = decisive.map_or(expected, std::slice::from_ref);
    let things: Vec<String> = rules.iter().filter_map(|&rule| describe(rule)).unique().collect();
    (1..=3).contains(&things.len()).then(|| listing(&things, "or"))
}

fn describe(rule: Rule) -> Option<String> {
    let thing = match rule {
        Rule::name | Rule::move_name | Rule::setting | Rule::start => "a name",
        Rule::string | Rule::level_name => "text in quotes",
        Rule::integer | Rule::signed | Rule::chain => "a number",
        Rule::step => "a slide or a rule",
        Rule::rewrite => "a rule",
        Rule::pattern | Rule::bracket | Rule::open_bracket | Rule::search => "a pattern in brackets",
        Rule::cell | Rule::row => "a cell",
        Rule::entry | Rule::entry_item => "a label, a number or a direction",
        Rule::class | Rule::selection | Rule::marked => "a piece or a floor",
        Rule::expression | Rule::subject => "a number or a condition",
        Rule::grid_option => "`ragged`, `words`, `fenced`, `wrap` or `hex`",
        Rule::arrow => "`->`",
        Rule::assign => "`=`",
        Rule::close => "`)`",
        Rule::close_bracket => "`]`",
        Rule::close_brace => "`}`",
        Rule::link_sign => "`-` or `->`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::open | Rule::ring => "`(`",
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
        Rule::step | Rule::rewrite => {
            [&DIRECTIONS[..], &["slide", "once", "settle", "each", "repeat", "set", "choose", "cycle"]].concat()
        }
        Rule::grid_option => vec!["ragged", "words", "fenced", "wrap", "hex"],
        Rule::reach => vec!["any", "until"],
        Rule::and | Rule::or => vec!["and", "or"],
        Rule::membership => vec!["is"],
        Rule::pushing => vec!["pushing"],
        _ => return keyword(rule).into_iter().collect(),
    };
    words.into_iter().map(str::to_owned).collect()
}

/// The form of the innermost part that the tokens have begun.
fn form_at(before: &[Token]) -> String {
    let keyword = before.first().map_or("goal", |token| token.text);
    const PARTS: &str = "[ { -> slide choose cycle for then set cost if goal never require let";
    let mut closed = 0_usize;
    let part = before.iter().rev().map(|token| token.text).find(|&text| match text {
        "]" | ")" | "}" => {
            closed += 1;
            false
        }
        "[" | "(" | "{" if closed > 0 => {
            closed -= 1;
            false
        }
        _ => closed == 0 && PARTS.split(' ').any(|part| part == text),
    });
    let has_steps = ["move", "after", "start", "step"].contains(&keyword);
    let form = match (keyword, part.unwrap_or(keyword)) {
        ("piece", _) => {
            "one statement declares one kind: its name, its glyphs, and perhaps `rigid`, `alike` or `color`, as in `piece King \"X\" rigid 2x2` or `piece Tile 1..15`"
        }
        ("floor", _) => {
            "a floor has only a name, glyphs and perhaps a `color`, as in `floor Store \".\"`; what it does is said in rules, by `on Store`"
        }
        ("level", _) => {
            "the form is `level \"name\": \"drawing\"`, and then perhaps `target \"drawing\"`, `with fuel = 3`, `links 1-2-3` and `expect 5`"
        }
        ("let", _) if before.iter().all(|token| token.text != "=") => return form(keyword),
        (_, "[") => {
            "a cell is `.`, `any`, `edge`, a class such as `Box|Wall` or `not Wall`, or a variable such as `x:Box`, perhaps `on` a floor; `*` or `+` repeats it, and `/` ends a row"
        }
        (_, "{") => "fields are written like `x{fuel = fuel(x) - 1, heading = up}`",
        (_, "choose") if has_steps => {
            "the form is `choose NAME in VALUES [if CONDITION]`, where the values are like `1..9`, `Ball` or `left right`"
        }
        (_, "cycle") if has_steps => {
            "the form is like `cycle (1 2 3) (4 5)`, with the numbers of cells in reading order"
        }
        (_, "for") => "the form is like `sum(c for [c:Coin] if c > 1)`",
        (_, "slide") => {
            "the form is `[DIRECTIONS] slide [all] CLASS [lengthwise] [any distance | any path | until blocked] [pushing CLASS] [to y] [if CONDITION]`; `then` starts another step"
        }
        (_, "->") if has_steps => {
            "a rule is `[…] -> […]`, perhaps with `set n = n + 1` and then `if CONDITION`; `then` starts another step"
        }
        (_, "set") => "the form is like `set fuel = fuel - 1, keys = 0`, perhaps with `if CONDITION`",
        (_, "cost") => "a cost is a number, such as `2`, `length(r) + 1` or `(if C then 2 else 1)`, and ends the move",
        (_, "if" | "goal" | "never" | "require" | "let") => {
            "conditions are like `no(Gem)`, `all(Box on Store)`, `some([Box Wall])`, `King at (1, 1)`, `x is Box` or `count(Gem) > fuel`, joined by `and`, `or` and `not`"
        }
        _ => return form(keyword),
    };
    form.to_owned()
}

fn form(keyword: &str) -> String {
    let example = match keyword {
        "puzzle" => r#"puzzle "Title""#,
        "use" => r#"use "sokoban"` or `use "sokoban" without push"#,
        "grid" => "grid ragged",
        "empty" => r#"empty "_""#,
        "void" => r##"void "#""##,
        "glyph" => r#"glyph "*" = Box on Store"#,
        "group" => "group Marble = Red | Blue",
        "counter" => "counter fuel 0..9 = 3",
        "field" => "field fuel 0..3 = 3 of Car` or `field heading orthogonal of Robot",
        "links" => "links 1-2-3, 3->1 = 5",
        "maximize" => "maximize count(Gem)",
        "minimize" => "minimize count(Peg)",
        "move" => "move push: [Player Box .] -> [. Player Box]` or `move walk: slide Player",
        "after" => "after down slide all Rock until blocked",
        "start" => "start down slide all Rock until blocked",
        "allow" => "allow unused",
        "joined" => "joined [x:Jelly x]",
        "table" => r#"table price: "a" -> 1, "b".."d" -> 5 else 0"#,
        "let" => "let in_hall(x) = row(x) == 2",
        "step" => "step fall: down slide all Rock until blocked",
        "cost" => "move push: slide Box cost 2",
        "input" => r#"input h w board(h, w) until "0 0""#,
        _ => "King at (1, 1)` or `all(Box on Store)",
    };
    format!("the form is like `{example}`")
}
