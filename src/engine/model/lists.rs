//! Many short lists in one allocation.

#[derive(Debug)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    pub fn new(keys: usize, pairs: impl Iterator<Item = (usize, T)>) -> Lists<T> {
        let pairs: Vec<(usize, T)> = pairs.collect();
        let mut starts = vec![0; keys + 2];
        pairs.iter().for_each(|&(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); pairs.len()];
        for (key, item) in pairs {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        }
        starts.pop();
        Lists { starts, items }
    }
}

impl<T> Lists<T> {
    /// With room for so many lists, of so many items each.
    pub fn with_capacity(keys: usize, each: usize) -> Lists<T> {
        let mut starts = Vec::with_capacity(keys + 1);
        starts.push(0);
        Lists { starts, items: Vec::with_capacity(keys * each) }
    }

    /// Adds an item to the open list, which follows all the others.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline]
    pub fn open(&mut self) -> &mut [T] {
        &mut self.items[self.starts[self.starts.len() - 1] as usize..]
    }

    /// Gives the open list the next key.
    #[inline]
    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    pub fn bytes(&self) -> usize {
        self.starts.capacity() * size_of::<u32>() + self.items.capacity() * size_of::<T>()
    }

    /// All the lists, one after another.
    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
