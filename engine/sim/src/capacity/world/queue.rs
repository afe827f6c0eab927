//! A priority queue whose entries are withdrawn by going out of date.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

const LEAST_TO_SWEEP: usize = 1024;

/// The least `rank` comes first, and then the oldest ticket.
#[derive(Clone, Copy)]
pub struct Queued<T> {
    pub rank: u64,
    pub ticket: u64,
    pub item: T,
}

impl<T> Ord for Queued<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (other.rank, other.ticket).cmp(&(self.rank, self.ticket))
    }
}

impl<T> PartialOrd for Queued<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Queued<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Queued<T> {}

pub struct Queue<T> {
    entries: BinaryHeap<Queued<T>>,
    sweep_at: usize,
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self {
            entries: BinaryHeap::new(),
            sweep_at: LEAST_TO_SWEEP,
        }
    }

    pub fn push(&mut self, rank: u64, ticket: u64, item: T) {
        self.entries.push(Queued { rank, ticket, item });
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// The first entry that is not out of date. Those are swept out before they outnumber the others, so
    /// that a deadline of a year costs nothing once its task is done.
    pub fn pop(&mut self, is_current: impl Fn(&Queued<T>) -> bool) -> Option<Queued<T>> {
        if self.entries.len() >= self.sweep_at {
            self.entries.retain(&is_current);
            self.sweep_at = LEAST_TO_SWEEP.max(2 * self.entries.len());
        }
        std::iter::from_fn(|| self.entries.pop()).find(is_current)
    }
}
