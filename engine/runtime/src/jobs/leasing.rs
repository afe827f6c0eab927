//! Keeps the workers that ask one engine at the same time from all reaching for the oldest job.

use crate::engine::Engine;
use crate::ids::WorkId;
use crate::limits::MAX_PAGE_SIZE;
use crate::portable::HashMap;

#[derive(Default)]
pub(crate) struct Leasing {
    /// How many jobs the requests under way ask for.
    wanted: usize,
    picked: HashMap<WorkId, ()>,
}

/// One request's part in [`Leasing`], which ends when it is dropped.
pub(super) struct Share<'a> {
    engine: &'a Engine,
    limit: usize,
    picked: Vec<WorkId>,
}

impl<'a> Share<'a> {
    pub fn new(engine: &'a Engine, limit: usize) -> Self {
        engine.own_jobs(|own, _, _| own.leasing.wanted += limit);
        Self {
            engine,
            limit,
            picked: Vec::new(),
        }
    }

    /// How many jobs to look at, so that some are left if the other requests pick first.
    pub fn window(&self) -> usize {
        let wanted = self.engine.own_jobs(|own, _, _| own.leasing.wanted);
        wanted.min(self.limit + MAX_PAGE_SIZE as usize)
    }

    /// Takes from the candidates those that no other request has picked, up to the limit.
    pub fn pick(&mut self, candidates: &mut dyn Iterator<Item = WorkId>) -> Vec<WorkId> {
        let picked: Vec<WorkId> = self.engine.own_jobs(|own, _, _| {
            let free = candidates.filter(|&id| own.leasing.picked.insert(id, ()).is_none());
            free.take(self.limit).collect()
        });
        self.picked.extend(&picked);
        picked
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.engine.own_jobs(|own, _, _| {
            own.leasing.wanted -= self.limit;
            for id in &self.picked {
                own.leasing.picked.remove(id);
            }
        });
    }
}
