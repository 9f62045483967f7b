//! Where the pieces that a condition speaks of may stand.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::smallvec;

use super::{Grounder, Refusal};
use crate::engine::model::*;
use crate::engine::survey::Survey;
use crate::puzzle::Class;
use crate::puzzle::board::Piece;
use crate::puzzle::rules::Game;

/// A place where a piece may stand: the test that it does, and its cells.
#[derive(Clone)]
pub struct Standing {
    pub is_there: Term,
    pub cells: Piece,
}

pub struct Places {
    /// Sets of values of which only one cell ever holds any.
    loners: Vec<Values>,
    /// The tests that hold wherever the term being ground is evaluated, and that find such a cell.
    pins: Vec<(Var, Values)>,
    known: HashMap<Values, Vec<Standing>>,
}

impl Places {
    pub fn new(game: Game, survey: &Survey, vocabulary: &Vocabulary) -> Places {
        let families = survey.bounded_families();
        let mut sizes = vec![0; families.len()];
        game.setup
            .start
            .cells
            .iter()
            .filter_map(|cell| families[usize::from(cell.label())])
            .for_each(|member| sizes[member.family] += member.weight);
        let members = |family| {
            vocabulary.contents_where(|label| families[usize::from(label)].is_some_and(|own| own.family == family))
        };
        let loners = sizes.into_iter().positions(|size| size == 1).map(members).collect();
        Places { loners, pins: Vec::new(), known: HashMap::default() }
    }

    /// To be called when the domains have changed.
    pub fn forget(&mut self) {
        self.known.clear();
    }
}

impl Grounder<'_> {
    /// Grounds a term that is evaluated only where an op's tests hold.
    pub(super) fn knowing<T>(&mut self, op: &Op, ground: impl FnOnce(&mut Self) -> T) -> T {
        let Places { loners, pins, .. } = &mut self.places;
        let (outer, cells) = (pins.len(), self.vocabulary.floor_var(0));
        pins.extend(
            op.tests.iter().filter(|test| test.0 < cells && loners.iter().any(|&loner| test.1.is_within(loner))),
        );
        let term = ground(self);
        self.places.pins.truncate(outer);
        term
    }

    /// Grounds a term that is evaluated anywhere.
    pub(super) fn knowing_nothing<T>(&mut self, ground: impl FnOnce(&mut Self) -> T) -> T {
        let pins = std::mem::take(&mut self.places.pins);
        let term = ground(self);
        self.places.pins = pins;
        term
    }

    /// The places where a piece of the class may stand, in reading order.
    pub(super) fn standing(&mut self, class: &Class) -> Result<Vec<Standing>, Refusal> {
        let values = self.values_of(class);
        let is_same_piece =
            |pin: &&(Var, Values)| self.places.loners.iter().any(|&loner| (values | pin.1).is_within(loner));
        if let Some(&pin) = self.places.pins.iter().find(is_same_piece) {
            return Ok(vec![Standing { is_there: Term::within(pin, values), cells: smallvec![pin.0 as usize] }]);
        }
        if !self.places.known.contains_key(&values) {
            let places = self.everywhere(values);
            self.places.known.insert(values, places);
        }
        self.spend(self.places.known[&values].len() + 1)?;
        Ok(self.places.known[&values].clone())
    }

    fn everywhere(&self, values: Values) -> Vec<Standing> {
        let vocabulary = &self.vocabulary;
        let singles: Values =
            values.iter().filter(|&value| value != VOID && vocabulary.shape(value).is_none()).collect();
        let shapes: Vec<&Shape> = vocabulary.shapes.iter().filter(|shape| values.has(shape.first)).collect();
        let places = (0..vocabulary.layout.cells()).flat_map(|cell| {
            let rigid = shapes
                .iter()
                .filter_map(move |shape| Some((Values::of(shape.first), shape.at(&vocabulary.layout, cell)?)));
            rigid.chain([(singles, smallvec![cell])])
        });
        let places = places.map(|(values, cells)| Standing { is_there: self.within(cells[0] as Var, values), cells });
        places.filter(|place| place.is_there != Term::FALSE).collect()
    }
}
