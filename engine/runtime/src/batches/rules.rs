//! When a batch takes a member, is held back and is closed. These know no store, so that a simulation shares them.
//!
//! A `size` counts every case in a batch, and a `weight` an arrival with the merged instances that it carries.

use tabane_expr::{Text, Timestamp};
use tabane_model::program::Batch;

use super::BatchState;
use crate::error::Result;

impl BatchState {
    /// The batch that an arrival opens when it finds none to join.
    pub fn open(
        settings: &Batch,
        key: Text,
        family: Text,
        weight: u32,
        now: Timestamp,
    ) -> Result<Self> {
        let hold = settings.hold.as_ref().filter(|(min, _)| weight < *min);
        Ok(Self {
            key,
            family,
            min: hold.map_or(1, |(min, _)| *min),
            max: settings.max,
            merges: settings.merge,
            held_until: hold.map(|(_, wait)| wait.after(now)).transpose()?,
            revision: 1,
            closed: false,
        })
    }

    /// Whether it has room for anyone.
    pub fn is_open(&self, size: u32) -> bool {
        size > 0 && self.takes(size, 1)
    }

    /// Whether it has room for an arrival. A carrier is never split to fit.
    pub fn takes(&self, size: u32, weight: u32) -> bool {
        !self.closed && size + weight <= self.max
    }

    /// Whether it is held back, and has become large enough to be let out.
    pub fn is_ripe(&self, size: u32) -> bool {
        self.held_until.is_some() && size >= self.min
    }

    /// Lets no more members join, for good.
    pub fn close(&mut self) {
        (self.closed, self.held_until) = (true, None);
    }
}
