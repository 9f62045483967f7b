//! A spec as written: names are not resolved, and every part has its span.

use crate::puzzle::{Expectation, Link, Reach, Sense};
use crate::text::source::{Span, Text};

/// A name or keyword, with its accents composed.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Integer {
    pub value: i64,
    pub span: Span,
}

#[derive(Debug)]
pub struct Statement {
    pub span: Span,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    Title(Text),
    /// With the moves that are left out.
    Use(Text, Vec<Word>),
    Allow(Vec<Word>),
    Grid(Vec<Word>),
    Piece(Kind),
    Floor(Kind),
    Empty(Vec<Text>),
    Void(Vec<Text>),
    /// What stands before `on`, and after it.
    Glyph(Text, Marked, Option<Marked>),
    Group(Word, Class),
    Counter(Counter),
    Field(Field),
    Links(Vec<Link>),
    Joined(Search),
    Table(Table),
    Let(Let),
    Step(Word, Vec<Step>),
    Move(Move),
    /// With the keyword, like `Start`.
    After(Span, Vec<Step>),
    Start(Span, Vec<Step>),
    Goal(Expr),
    Never(Expr),
    Require(Expr, Option<Text>),
    Score(Sense, Expr),
    Input(Input),
    Level(Level),
    /// A statement that did not parse, kept so that what it would have declared draws no further errors.
    Broken {
        keyword: String,
        name: Option<String>,
    },
}

#[derive(Debug)]
pub struct Kind {
    pub name: Word,
    pub glyphs: Vec<Glyphs>,
    pub alike: Option<Span>,
    pub rigid: Option<Rigid>,
    /// Each with how many of `glyphs` stand before it.
    pub colors: Vec<(usize, Word)>,
}

/// One glyph or number, or a range of them. In a table, a name too.
#[derive(Debug)]
pub struct Glyphs {
    pub first: Member,
    pub last: Option<Member>,
}

impl Glyphs {
    pub fn span(&self) -> Span {
        self.first.span().to(self.last.as_ref().unwrap_or(&self.first).span())
    }
}

#[derive(Debug)]
pub struct Table {
    pub name: Word,
    /// The parts of each key, and last its result.
    pub entries: Vec<Vec<Glyphs>>,
    pub otherwise: Option<Glyphs>,
}

#[derive(Debug)]
pub struct Let {
    pub name: Word,
    pub parameters: Vec<Word>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Rigid {
    pub span: Span,
    pub size: Option<(i64, i64)>,
}

#[derive(Debug)]
pub struct Counter {
    pub name: Word,
    pub low: Integer,
    pub high: Integer,
    pub start: Option<Integer>,
}

#[derive(Debug)]
pub struct Field {
    pub name: Word,
    pub values: FieldValues,
    pub start: Option<Member>,
    /// `None` for the word `floor`.
    pub owners: Option<Class>,
}

#[derive(Debug)]
pub enum FieldValues {
    Range(Integer, Integer),
    Directions(Vec<Word>),
}

/// `{FIELD = VALUE, …}`.
#[derive(Debug)]
pub struct Braces {
    pub span: Span,
    pub settings: Vec<(Word, Expr)>,
}

/// A label in a `glyph` statement, perhaps with fields.
#[derive(Debug)]
pub struct Marked {
    pub class: Class,
    pub braces: Option<Braces>,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub span: Span,
    pub negated: bool,
    pub members: Vec<Member>,
}

impl Class {
    /// The name, if the class is nothing more than one.
    pub fn as_name(&self) -> Option<&Word> {
        match &self.members[..] {
            [Member::Name(word)] if !self.negated => Some(word),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Member {
    Name(Word),
    Glyph(Text),
    Number(Integer),
    Dot(Span),
}

impl Member {
    pub fn span(&self) -> &Span {
        match self {
            Member::Name(Word { span, .. })
            | Member::Glyph(Text { span, .. })
            | Member::Number(Integer { span, .. })
            | Member::Dot(span) => span,
        }
    }
}

/// `CLASS [on FLOORS]`.
#[derive(Debug)]
pub struct Selection {
    pub class: Class,
    pub floors: Option<Class>,
}

#[derive(Debug)]
pub struct Move {
    pub name: Word,
    pub directions: Vec<Word>,
    pub steps: Vec<Step>,
    pub cost: Option<Expr>,
}

#[derive(Debug)]
pub enum Step {
    Slide(Slide),
    Rule(Rule),
    /// `once`, `settle` or `each`, and its rules.
    Forced(Word, Vec<Rule>),
    /// `repeat (…)` or `settle (…)`.
    Block(Word, Vec<Step>),
    Named(Word),
    Choose(Choose),
    Cycle(Cycle),
}

#[derive(Debug)]
pub struct Choose {
    pub span: Span,
    pub name: Word,
    pub options: Options,
    pub guard: Option<Expr>,
}

#[derive(Debug)]
pub enum Options {
    Range(Expr, Expr),
    Directions(Vec<Word>),
    Class(Class),
}

#[derive(Debug)]
pub struct Cycle {
    pub span: Span,
    pub directions: Vec<Word>,
    /// The numbers in each pair of parentheses.
    pub rings: Vec<Vec<Integer>>,
}

#[derive(Debug)]
pub struct Slide {
    pub span: Span,
    pub directions: Vec<Word>,
    pub all: Option<Span>,
    pub binder: Option<Word>,
    pub class: Class,
    pub lengthwise: Option<Span>,
    pub reaches: Vec<(Reach, Span)>,
    /// Each with its whole clause. More than one is a mistake, as for `reaches` and `ends`.
    pub pushings: Vec<(Class, Span)>,
    pub ends: Vec<(Word, Span)>,
    pub guard: Option<Expr>,
}

#[derive(Debug)]
pub struct Rule {
    pub span: Span,
    pub directions: Vec<Word>,
    pub left: Vec<Bracket>,
    pub right: Vec<Bracket>,
    pub sets: Vec<(Word, Expr)>,
    pub guard: Option<Expr>,
}

#[derive(Debug)]
pub struct Bracket {
    pub span: Span,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug)]
pub struct Cell {
    pub span: Span,
    pub binder: Option<Word>,
    pub content: Content,
    pub braces: Option<Braces>,
    pub floor: Option<Floor>,
    pub suffixes: Vec<(Suffix, Span)>,
}

#[derive(Debug)]
pub enum Content {
    Wildcard,
    Class(Class),
    Reversed(Word),
    Computed(Expr),
}

#[derive(Debug)]
pub struct Floor {
    pub span: Span,
    pub binder: Option<Word>,
    pub content: FloorContent,
    pub braces: Option<Braces>,
}

#[derive(Debug)]
pub enum FloorContent {
    Class(Class),
    Computed(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    Optional,
    ZeroOrMore,
    OneOrMore,
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub form: Box<Form>,
}

#[derive(Debug)]
pub enum Form {
    /// A name, number or glyph, or several joined by `|`.
    Subject(Class),
    At(Class, Expr, Expr),
    Is(Expr, Class),
    /// `facing is up`.
    Bears(Expr, Bearing),
    Not(Expr),
    Negate(Expr),
    /// Operands joined by operators of one precedence. However many they are, the tree gets no deeper.
    Chain(Expr, Vec<(Word, Expr)>),
    If(Expr, Expr, Expr),
    Parenthesised(Expr),
    Call(Word, Vec<Expr>),
    /// `count`, `some`, `no` or `all` of a class.
    Tally(Word, Selection),
    /// The same of a pattern.
    Search(Word, Search),
    /// `NAME(NUMBER for PATTERN)`, where only `sum` will do for the name.
    Sum(Word, Expr, Search),
}

#[derive(Debug)]
pub struct Bearing {
    pub negated: bool,
    pub directions: Vec<Word>,
}

#[derive(Debug)]
pub struct Search {
    /// The word `facing`, where it stands for the directions.
    pub facing: Option<Span>,
    pub directions: Vec<Word>,
    pub brackets: Vec<Bracket>,
    pub guard: Option<Expr>,
}

#[derive(Debug)]
pub struct Input {
    pub items: Vec<InputItem>,
    pub until: Option<Text>,
}

#[derive(Debug)]
pub enum InputItem {
    Name(Word),
    Skip,
    /// `board` or `target`, and its rows and columns.
    Drawing(Word, Vec<Member>),
    Links(Member),
}

#[derive(Debug)]
pub struct Level {
    pub keyword: Span,
    pub name: Option<Text>,
    pub drawing: Option<Text>,
    pub targets: Vec<Text>,
    pub starts: Vec<(Word, Integer)>,
    pub links: Vec<Link>,
    pub expectations: Vec<(Expectation, Span)>,
}
