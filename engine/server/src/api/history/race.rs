//! Flowable moves all tokens of a commit forward in step. So when one of them cancels the others, none has
//! taken more sequence flows than it has, where the engine lets a token take its next flow at once.

use std::collections::{HashMap, VecDeque};

#[derive(Default)]
pub struct Race<'a> {
    commit: u32,
    /// The tokens before each element: how many flows each has taken, and the row of the last.
    arrivals: HashMap<&'a str, VecDeque<(u32, usize)>>,
    /// How many flows led to each element when it last began.
    distances: HashMap<&'a str, u32>,
    /// The same, for the element that began last.
    latest: u32,
}

impl<'a> Race<'a> {
    pub fn enter(&mut self, commit: u32) {
        if commit != self.commit {
            *self = Self {
                commit,
                ..Self::default()
            };
        }
    }

    pub fn move_token(&mut self, from: &str, to: &'a str, row: usize) {
        let distance = self.distances.get(from).map_or(1, |before| before + 1);
        self.arrivals
            .entry(to)
            .or_default()
            .push_back((distance, row));
    }

    pub fn begin(&mut self, element: &'a str, is_join: bool) {
        let Some(tokens) = self.arrivals.get_mut(element) else {
            return;
        };
        let taken = if is_join {
            tokens.len()
        } else {
            tokens.len().min(1)
        };
        if let Some((distance, _)) = tokens.drain(..taken).next_back() {
            self.latest = distance;
            self.distances.insert(element, distance);
        }
    }

    /// An element is canceled before it began. Gives the row of its flow, if Flowable would not have taken that.
    pub fn cancel(&mut self, element: &str) -> Option<usize> {
        let (distance, row) = self.arrivals.get_mut(element)?.pop_front()?;
        (distance > self.latest).then_some(row)
    }
}
