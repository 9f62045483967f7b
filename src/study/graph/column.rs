//! A number for each edge, in as little room as the numbers allow.

use crate::host::{Budget, Reservation, Stop};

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

    pub fn push(&mut self, number: u64) -> Result<(), Stop> {
        let is_small = |number: u64| u8::try_from(number).is_ok();
        match &mut self.values {
            Numbers::Same(usual) if self.len == 0 || *usual == number => *usual = number,
            Numbers::Same(usual) if is_small(*usual) && is_small(number) => {
                self.memory.cover(self.len)?;
                self.values =
                    Numbers::Small(std::iter::repeat_n(*usual as u8, self.len).chain([number as u8]).collect());
            }
            Numbers::Small(numbers) if is_small(number) => {
                self.memory.cover(self.len)?;
                numbers.push(number as u8);
            }
            Numbers::Large(numbers) => {
                self.memory.cover(self.len * size_of::<u64>())?;
                numbers.push(number);
            }
            _ => {
                self.memory.cover(self.len * (1 + size_of::<u64>()))?;
                self.values = Numbers::Large((0..self.len).map(|edge| self.get(edge)).chain([number]).collect());
            }
        }
        self.len += 1;
        Ok(())
    }
}
