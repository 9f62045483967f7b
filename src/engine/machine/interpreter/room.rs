//! Where a program keeps what it works on. The interpreter is written once, and compiled for each of two rooms.
//!
//! Its loops are short, so most of their time goes into finding a list and checking an index. A level of a real game's
//! size fits into arrays of fixed lengths within one struct, where neither costs anything.

use std::ops::{Index, IndexMut};

use super::store;
use crate::engine::core::{Class, LAYERS};

/// The lengths of the arrays of the [`Small`] room.
pub const INDICES: usize = 1 << 10;
pub const SLOTS: usize = INDICES * LAYERS;
pub const PLANE_WORDS: usize = store::MOST * INDICES / 64;
pub const SYMBOLS: usize = 1 << 8;
pub const REGISTERS: usize = 1 << 9;
pub const ACCOUNTS: usize = 1 << 8;

pub trait Room: Copy + Send + Sync + 'static {
    /// Then neighbours are a fixed distance away too, and no plane is listed.
    const IS_SMALL: bool;
    /// In the small room, of at most `N` items.
    type Array<T: Copy + Send + Sync + 'static, const N: usize>: Array<T>;
}

pub trait Array<T>: IndexMut<usize, Output = T> + AsRef<[T]> + AsMut<[T]> + Clone + Send + Sync {
    /// Any room that is left over holds the default.
    fn of(items: Vec<T>) -> Self
    where
        T: Default;
}

#[derive(Clone, Copy)]
pub struct Small;

#[derive(Clone, Copy)]
pub struct Large;

impl Room for Small {
    const IS_SMALL: bool = true;
    type Array<T: Copy + Send + Sync + 'static, const N: usize> = Inline<T, N>;
}

impl Room for Large {
    const IS_SMALL: bool = false;
    type Array<T: Copy + Send + Sync + 'static, const N: usize> = Vec<T>;
}

impl<T: Copy + Send + Sync> Array<T> for Vec<T> {
    fn of(items: Vec<T>) -> Vec<T> {
        items
    }
}

/// `N` is a power of two.
#[derive(Clone)]
pub struct Inline<T, const N: usize>([T; N]);

impl<T: Copy + Send + Sync, const N: usize> Array<T> for Inline<T, N> {
    fn of(items: Vec<T>) -> Inline<T, N>
    where
        T: Default,
    {
        let mut all = [T::default(); N];
        all[..items.len()].copy_from_slice(&items);
        Inline(all)
    }
}

impl<T, const N: usize> Index<usize> for Inline<T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        debug_assert!(index < N);
        &self.0[index % N]
    }
}

impl<T, const N: usize> IndexMut<usize> for Inline<T, N> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        debug_assert!(index < N);
        &mut self.0[index % N]
    }
}

impl<T, const N: usize> AsRef<[T]> for Inline<T, N> {
    #[inline(always)]
    fn as_ref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const N: usize> AsMut<[T]> for Inline<T, N> {
    fn as_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// A class of symbols, to be asked as a program runs. A small room has a byte for each, and a large one a bit.
#[derive(Clone)]
pub struct Set<R: Room>(R::Array<u8, SYMBOLS>);

impl<R: Room> Set<R> {
    const PER_BYTE: usize = if R::IS_SMALL { 1 } else { 8 };

    pub fn of(class: &Class) -> Set<R> {
        let mut bytes = vec![0; class.len().div_ceil(Self::PER_BYTE)];
        class.ones().for_each(|symbol| bytes[symbol / Self::PER_BYTE] |= 1 << (symbol % Self::PER_BYTE));
        Set(Array::of(bytes))
    }

    #[inline(always)]
    pub fn has(&self, symbol: u32) -> bool {
        self.0[symbol as usize / Self::PER_BYTE] >> (symbol as usize % Self::PER_BYTE) & 1 == 1
    }
}
