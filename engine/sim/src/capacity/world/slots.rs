//! Numbered places for things that come and go. A place keeps its buffers for whatever comes next.

use std::ops::{Index, IndexMut};

#[derive(Default)]
pub struct Slots<T> {
    items: Vec<T>,
    vacant: Vec<u32>,
}

impl<T: Default> Slots<T> {
    /// The place still holds what its last user left.
    pub fn occupy(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            self.items.push(T::default());
            self.items.len() as u32 - 1
        })
    }

    pub fn vacate(&mut self, slot: u32) {
        self.vacant.push(slot);
    }

    pub fn occupied(&self) -> usize {
        self.items.len() - self.vacant.len()
    }

    /// How many places there are, vacant ones included.
    pub fn count(&self) -> u32 {
        self.items.len() as u32
    }
}

impl<T> Index<u32> for Slots<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: u32) -> &T {
        &self.items[slot as usize]
    }
}

impl<T> IndexMut<u32> for Slots<T> {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut T {
        &mut self.items[slot as usize]
    }
}
