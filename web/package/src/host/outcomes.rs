//! The instances that ended last. A store keeps nothing of one without history, and yet whoever started
//! it may ask for its end a moment too late.

use std::collections::VecDeque;

use tabane_expr::MAX_VALUE_BYTES;
use tabane_runtime::instances::Instance;
use tabane_runtime::{Caller, Id};

const MAX_COUNT: usize = 10_000;
const MAX_WEIGHT: usize = 2 * MAX_VALUE_BYTES;

#[derive(Default)]
pub struct Outcomes {
    latest: VecDeque<(Box<Instance>, usize)>,
    weight: usize,
}

impl Outcomes {
    pub fn remember(&mut self, instance: Box<Instance>) {
        let fault_data = instance.fault.as_ref().map(|fault| &fault.data);
        let values = instance.variables.values().chain(fault_data);
        let weight = values
            .map(|value| value.weight().unwrap_or(MAX_VALUE_BYTES))
            .fold(0, |sum, weight| MAX_WEIGHT.min(sum + weight));
        self.weight += weight;
        while (self.latest.len() >= MAX_COUNT || self.weight > MAX_WEIGHT)
            && let Some((_, weight)) = self.latest.pop_front()
        {
            self.weight -= weight;
        }
        self.latest.push_back((instance, weight));
    }

    pub fn forget(&mut self, is_purged: &dyn Fn(&Instance) -> bool) {
        self.latest.retain(|(instance, _)| !is_purged(instance));
        self.weight = self.latest.iter().map(|(_, weight)| weight).sum();
    }

    pub fn find(&self, caller: &Caller, id: Id) -> Option<Instance> {
        let (instance, _) = self
            .latest
            .iter()
            .rfind(|(instance, _)| instance.id == id)?;
        (caller.sees_instance(&instance.tenant, instance.started_by.as_ref()))
            .then(|| Instance::clone(instance))
    }
}
