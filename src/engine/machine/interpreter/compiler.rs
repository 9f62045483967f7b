//! What the parts of a program share while it is specialised to a level: registers, planes, watches and tables.

use std::marker::PhantomData;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::frame::{Frame, Stride};
use super::room::Room;
use super::run::Run;
use super::store::{self, Traits};
use super::tally::Tally;
use crate::engine::core::{
    CONTENT, Class, Expr, LAYERS, Offset, Origin, Place, Program, Register, Source, Survey, Symbol, VOID,
};
use crate::engine::thresholds::interpreter::{LEAST_LISTED_WORDS, MOST_FILTERS};
use crate::host::{Reservation, Stop};

pub struct Compiler<'a, R: Room> {
    pub program: &'a Program,
    pub survey: &'a Survey<'a>,
    pub frame: &'a Frame,
    /// What each register starts with. Those after the program's hold constants and the compiler's own values.
    pub registers: Vec<i64>,
    constants: HashMap<i64, usize>,
    /// The registers that some part reads. A program is compiled from its end, so those are known when they are bound.
    pub read: FixedBitSet,
    pub planes: Vec<Class>,
    pub listed_planes: u64,
    watches: Vec<Watch>,
    /// Each expression that has memos, in its canonical form, with where they begin.
    pub memoised: Vec<(Expr, usize)>,
    pub memos: usize,
    /// Of all zones together.
    pub zone_words: usize,
    pub tally: Tally,
    sole: HashMap<Symbol, bool>,
    strides: HashMap<Offset, Arc<[u32]>>,
    /// The symbols that may be more than one cell of a body.
    pub compound: Class,
    /// Whether anything marks sets of cells.
    pub has_stamps: bool,
    pub has_paths: bool,
    /// For each symbol, how many slots are likely to hold it.
    pub abundance: Vec<usize>,
    memory: Reservation,
    bytes: usize,
    /// The limit that was reached, if any. What is compiled after that is never run.
    pub stop: Option<Stop>,
    room: PhantomData<R>,
}

/// The symbols and counters whose writes may change the value of an expression.
#[derive(Clone, PartialEq)]
pub struct Watch {
    symbols: Class,
    counters: FixedBitSet,
}

/// How the index of a place is found.
#[derive(Clone)]
pub enum Address {
    Near(usize, Stride),
    /// From a register, by some cells and by multiples of other registers.
    Along(usize, isize, Vec<(usize, isize)>),
    /// The same where the board wraps or has fences.
    Walked(usize, Place),
}

impl Address {
    #[inline(always)]
    pub fn index<R: Room>(&self, run: &Run<R>) -> usize {
        match self {
            Address::Near(origin, stride) => stride.from::<R>(run.index(*origin)),
            Address::Along(origin, delta, runs) => {
                let further = runs.iter().map(|&(length, step)| run.registers[length] as isize * step);
                run.index(*origin).wrapping_add_signed(delta + further.sum::<isize>())
            }
            Address::Walked(origin, place) => Address::walk(run, *origin, place),
        }
    }

    fn walk<R: Room>(run: &Run<R>, origin: usize, place: &Place) -> usize {
        let (frame, offset) = (&run.level.frame, place.displacement(|length| run.registers[length.0]));
        let cell = run.level.program.displaced(frame.cell(run.index(origin)), offset);
        cell.map_or(super::frame::OUTSIDE, |cell| frame.index(cell))
    }
}

impl<'a, R: Room> Compiler<'a, R> {
    pub fn new(program: &'a Program, survey: &'a Survey, frame: &'a Frame, memory: Reservation) -> Compiler<'a, R> {
        let alphabet = &program.alphabet;
        let (weights, arriving) = (survey.weights(&survey.reachable), survey.arriving());
        let may_spread = |symbol: usize| weights[symbol] == 0 && arriving.contains(symbol);
        let likely =
            |(symbol, drawn): (usize, &usize)| drawn + usize::from(may_spread(symbol)) * (1 + program.start.len() / 32);
        Compiler {
            program,
            survey,
            frame,
            registers: vec![0; program.registers.len() + 1],
            constants: HashMap::default(),
            read: FixedBitSet::new(),
            planes: Vec::new(),
            listed_planes: 0,
            watches: Vec::new(),
            memoised: Vec::new(),
            memos: 0,
            zone_words: 0,
            tally: Tally::default(),
            sole: HashMap::default(),
            strides: HashMap::default(),
            compound: &alphabet.rigid() | &program.joinable(),
            has_stamps: false,
            has_paths: false,
            abundance: survey.drawn.iter().enumerate().map(likely).collect(),
            memory,
            bytes: 0,
            stop: None,
            room: PhantomData,
        }
    }

    /// False, for good, once there is no room.
    pub fn reserve(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.stop = self.stop.or_else(|| self.memory.cover(self.bytes).err());
        self.stop.is_none()
    }

    pub fn into_memory(self) -> (Tally, Reservation) {
        (self.tally, self.memory)
    }

    pub fn temporary(&mut self) -> usize {
        self.registers.push(0);
        self.registers.len() - 1
    }

    /// A register that is never read.
    pub fn scrap(&self) -> usize {
        self.program.registers.len()
    }

    /// A register that always holds a number.
    pub fn constant(&mut self, value: i64) -> usize {
        *self.constants.entry(value).or_insert_with(|| {
            self.registers.push(value);
            self.registers.len() - 1
        })
    }

    /// Has whatever binds the register fill it.
    pub fn reading(&mut self, register: Register) -> usize {
        self.read.grow_and_insert(register.0);
        register.0
    }

    /// Whether neighbours are a fixed distance away.
    pub fn is_regular(&self) -> bool {
        !self.program.layout.wrap && !self.program.layout.has_fences()
    }

    pub fn stride(&mut self, offset: Offset) -> Stride {
        let is_known = self.strides.contains_key(&offset);
        if self.is_regular() || offset == (0, 0) || !is_known && !self.reserve(self.frame.len * size_of::<u32>()) {
            return Stride::by(self.frame.delta(offset));
        }
        let table = self.strides.entry(offset).or_insert_with(|| self.frame.table(self.program, offset));
        Stride { delta: 0, table: Some(Arc::clone(table)) }
    }

    pub fn address(&mut self, place: &Place) -> Address {
        let runs = place.runs.iter().map(|&(run, factor)| (self.reading(run), factor * self.frame.delta(place.way)));
        let (runs, delta) = (runs.collect::<Vec<_>>(), self.frame.delta(place.offset));
        match place.origin {
            Origin::Cell(cell) => Address::Near(self.constant(self.frame.index(cell) as i64), Stride::by(0)),
            Origin::Piece(origin) => Address::Near(self.reading(origin), Stride::by(delta)),
            Origin::Match(origin) if runs.is_empty() => Address::Near(self.reading(origin), self.stride(place.offset)),
            Origin::Match(origin) if self.is_regular() => Address::Along(self.reading(origin), delta, runs),
            Origin::Match(origin) => Address::Walked(self.reading(origin), place.clone()),
        }
    }

    /// The symbols that a slot of a layer can hold on the board.
    pub fn possible(&self, layer: usize) -> Class {
        &self.program.alphabet.on_board(layer) & &self.survey.reachable
    }

    /// Whether no two slots ever hold a symbol.
    pub fn is_sole(&mut self, symbol: Symbol) -> bool {
        let (survey, alphabet) = (self.survey, &self.program.alphabet);
        let is_sole = || survey.is_lone(&alphabet.class([symbol]));
        survey.drawn[symbol as usize] <= 1 && *self.sole.entry(symbol).or_insert_with(is_sole)
    }

    /// The plane of a class without void, to filter by. `None` if there are too many.
    pub fn plane(&mut self, class: &Class) -> Option<usize> {
        self.plane_within(class, MOST_FILTERS)
    }

    /// The same, to be scanned; and whether its words are listed.
    pub fn scanned_plane(&mut self, class: &Class) -> Option<(usize, bool)> {
        let plane = self.plane_within(class, store::MOST)?;
        let is_listed = !R::IS_SMALL && self.frame.words.len() >= LEAST_LISTED_WORDS;
        self.listed_planes |= u64::from(is_listed) << plane;
        Some((plane, is_listed))
    }

    fn plane_within(&mut self, class: &Class, most: usize) -> Option<usize> {
        let class = class & &self.survey.reachable;
        self.planes.iter().position(|known| *known == class).or_else(|| {
            (self.planes.len() < most).then(|| self.planes.push(class))?;
            Some(self.planes.len() - 1)
        })
    }

    /// Where a plane begins among the store's.
    pub fn plane_start(&self, plane: usize) -> usize {
        plane * store::plane_words::<R>(self.frame.len * LAYERS)
    }

    pub fn watch(&mut self, watch: Watch) -> usize {
        self.watches.iter().position(|known| *known == watch).unwrap_or_else(|| {
            self.watches.push(watch);
            self.watches.len() - 1
        })
    }

    pub fn watch_of(&self, expression: &Expr) -> Watch {
        let (alphabet, mut bound) = (&self.program.alphabet, Vec::new());
        let mut watch = Watch { symbols: alphabet.none(), counters: FixedBitSet::new() };
        expression.reads(&mut |register| bound.push(register));
        // Where only membership counts, a slot enters a class just when it leaves the rest.
        let crossing = |layer: usize, class: &Class| {
            let mut rest = self.possible(layer);
            rest.difference_with(class);
            let abundance = |class: &Class| class.ones().map(|symbol| self.abundance[symbol]).sum::<usize>();
            if abundance(&rest) < abundance(class) { rest } else { class.clone() }
        };
        expression.walk(&mut |part| {
            for item in part.queries().into_iter().flat_map(|query| query.items()) {
                for (layer, class) in item.classes.iter().enumerate() {
                    let is_read = bound.contains(&item.symbols[layer]);
                    watch.symbols |= if is_read { class.clone() } else { crossing(layer, class) };
                }
            }
            match part {
                Expr::Counter(counter) => watch.counters.grow_and_insert(*counter),
                Expr::In(Source::Slot(layer, _), class) => watch.symbols |= crossing(*layer, class),
                Expr::Symbol(Source::Slot(layer, _)) | Expr::Map(Source::Slot(layer, _), _) => {
                    watch.symbols |= self.possible(*layer)
                }
                Expr::FirstCorner(_, class) => watch.symbols |= class,
                Expr::Sorted(_) => watch.symbols |= self.possible(CONTENT),
                Expr::Shows(_) => (0..LAYERS).for_each(|layer| watch.symbols |= self.possible(layer)),
                Expr::Joined(_) | Expr::Bodies(_) => {
                    let bodies = self.watch_of_bodies();
                    watch.symbols |= bodies.symbols;
                    watch.counters |= bodies.counters;
                }
                _ => {}
            }
        });
        watch
    }

    pub fn watch_of_bodies(&self) -> Watch {
        let mut watch =
            self.watch_of(&Expr::Exists(self.program.bonds.iter().map(|bond| bond.query.clone()).collect()));
        watch.symbols |= self.program.alphabet.contents_where(|label| label.is_piece());
        watch
    }

    /// For each symbol, and then for each counter.
    pub fn traits(&self) -> Vec<Traits> {
        let symbols = self.program.alphabet.len();
        let mut traits = vec![Traits::default(); symbols + self.program.counters.len()];
        for (plane, class) in self.planes.iter().enumerate() {
            class
                .ones()
                .filter(|&symbol| symbol != VOID as usize)
                .for_each(|symbol| traits[symbol].planes |= 1 << plane);
        }
        for (nth, watch) in self.watches.iter().enumerate() {
            let counters = watch.counters.ones().map(|counter| symbols + counter);
            watch.symbols.ones().chain(counters).for_each(|own| traits[own].watches |= 1 << (nth % store::MOST));
        }
        traits
    }
}
