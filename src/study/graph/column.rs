//! A number for each edge, in as little room as the numbers allow.

use crate::host::{Budget, Reservation, Stop, make_room};

pub struct Column {
    values: Numbers,
    len: usize,
    memory: Reservation,
}

enum Numbers {
    Same(u64),
    Small(Vec<u8>),
    Large(Vec<u64>),
}

impl Column {
    pub fn new(budget: &Budget) -> Column {
        Column { values: Numbers::Same(0), len: 0, memory: budget.resources.reservation() }
    }

    pub fn get(&self, edge: usize) -> u64 {
        match &self.values {
            Numbers::Same(number) => *number,
            Numbers::Small(numbers) => numbers[edge].into(),
            Numbers::Large(numbers) => numbers[edge],
        }
    }

    pub fn uniform(&self) -> Option<u64> {
        if let Numbers::Same(number) = self.values { Some(number) } else { None }
    }

    /// Moves the numbers to its end.
    pub fn append(&mut self, numbers: &mut Vec<u64>) -> Result<(), Stop> {
        let Some(&first) = numbers.first() else { return Ok(()) };
        if self.len == 0 {
            self.values = Numbers::Same(first);
        }
        let len = self.len + numbers.len();
        let is_small = |number: &u64| u8::try_from(*number).is_ok();

        match &mut self.values {
            Numbers::Same(usual) if numbers.iter().all(|number| number == usual) => {}
            Numbers::Same(usual) if is_small(usual) && numbers.iter().all(is_small) => {
                self.memory.cover(len)?;
                let earlier = std::iter::repeat_n(*usual as u8, self.len);
                self.values = Numbers::Small(earlier.chain(numbers.iter().map(|&number| number as u8)).collect());
            }
            Numbers::Small(own) if numbers.iter().all(is_small) => {
                self.memory.cover(len)?;
                make_room(own, numbers.len());
                own.extend(numbers.iter().map(|&number| number as u8));
            }
            Numbers::Large(own) => {
                self.memory.cover(len * size_of::<u64>())?;
                make_room(own, numbers.len());
                own.extend_from_slice(numbers);
            }
            _ => {
                self.memory.cover(len * (1 + size_of::<u64>()))?;
                let earlier = (0..self.len).map(|edge| self.get(edge));
                self.values = Numbers::Large(earlier.chain(numbers.iter().copied()).collect());
            }
        }
        self.len = len;
        numbers.clear();
        Ok(())
    }
}
