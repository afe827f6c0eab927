//! What a host knows of an instance from its journals alone, and the rules that they must keep.

use std::collections::{BTreeMap, BTreeSet};

use tabane_expr::Text;
use tabane_kernel::ActivityState::*;
use tabane_kernel::{ActivityRecord, Effect, Event, Handle, Input, Journal, State, Wait};
use tabane_model::Program;
use tabane_model::program::{Declared, NodeId, NodeKind};

#[derive(Clone, Debug)]
pub struct Opened {
    pub handle: Handle,
    pub node: NodeId,
    pub wait: Wait,
}

#[derive(Default)]
pub struct Ledger {
    pub open: BTreeMap<u64, Opened>,
    pub records: BTreeMap<u64, (Text, ActivityRecord)>,
    /// A migration gives activities new parents, and drops those whose turn has not come.
    has_migrated: bool,
    claims: Vec<(Declared, Text)>,
    requests: BTreeSet<u64>,
}

impl Ledger {
    pub fn give(&mut self, program: &Program, input: &Input) {
        match input {
            Input::Complete { handle, .. }
            | Input::Deliver { handle, .. }
            | Input::Fault { handle, .. } => {
                let opened = self
                    .open
                    .remove(&handle.number())
                    .expect("a closed wait took an answer");
                if let Input::Deliver { message_id, .. } = input
                    && program[opened.node].as_listener().unwrap().expects_reply
                {
                    self.requests.insert(*message_id);
                }
            }
            Input::Reopen => (self.open, self.claims) = Default::default(),
            _ => {}
        }
    }

    /// Whatever is open must be either kept, or closed by the rest of the migration's journal.
    pub fn migrate(&mut self, kept: &[(Handle, NodeId)], rest: &Journal) {
        assert!(
            self.claims.is_empty(),
            "keys are still claimed under the old program"
        );
        self.has_migrated = true;
        let mut unexplained = self.open.clone();
        for &(handle, node) in kept {
            assert_eq!(unexplained.remove(&handle.number()).unwrap().handle, handle);
            self.open.get_mut(&handle.number()).unwrap().node = node;
        }
        unexplained.retain(|&number, _| !rest.effects.contains(&Effect::Close { number }));
        assert!(
            unexplained.is_empty(),
            "neither kept nor closed: {unexplained:?}"
        );
    }

    pub fn take(&mut self, program: &Program, journal: &Journal) {
        for effect in &journal.effects {
            match effect.clone() {
                Effect::Open { handle, node, wait } => {
                    let earlier = self
                        .open
                        .insert(handle.number(), Opened { handle, node, wait });
                    assert!(earlier.is_none(), "{earlier:?} was opened twice");
                }
                Effect::Close { number } => assert!(
                    self.open.remove(&number).is_some(),
                    "#{number} was not open"
                ),
                Effect::Reply { message_id, .. } => assert!(
                    self.requests.remove(&message_id),
                    "nobody awaits {effect:?}"
                ),
                Effect::Claim { set, key } => self.claims.push((set, key)),
                Effect::Release { set, key } => {
                    let claim = (set, key);
                    self.claims.remove(
                        self.claims
                            .iter()
                            .position(|held| *held == claim)
                            .expect("not claimed"),
                    );
                }
                Effect::Send { .. } | Effect::Signal { .. } | Effect::Skip { .. } => {}
            }
        }
        for event in journal.events.iter().flatten() {
            if let Event::Activity(record) = event {
                self.record(program, *record);
            }
        }
    }

    fn record(&mut self, program: &Program, record: ActivityRecord) {
        let node = &program[record.node];
        assert!(!node.hidden, "{} is hidden", node.id);
        let earlier = self
            .records
            .insert(record.number, (node.id.clone(), record));
        let before = earlier
            .as_ref()
            .map_or(Unexecution, |(_, earlier)| earlier.state);
        let is_legal = match (before, record.state) {
            (before, _) if before.has_ended() => false,
            (before, after) if before == after => true,
            (Unomission, after) => after == Omitted || after == Canceled,
            (Executing, Faulting) => node.as_scope().is_some(),
            (Unexecution, after) => after != Faulting,
            (_, after) => after == Executing || after.has_ended(),
        };
        assert!(
            is_legal,
            "{} went from {before:?} to {:?}",
            node.id, record.state
        );
        if self.has_migrated {
            return;
        }
        let place =
            |record: ActivityRecord| (record.node, record.parent, record.scope, record.repeat);
        assert!(
            earlier.is_none_or(|(_, earlier)| place(earlier) == place(record)),
            "{} moved",
            node.id
        );
        assert!(record.scope.max(record.parent) < record.number);
        if let Some(parent) = node.parent
            && matches!(
                program[parent].kind,
                NodeKind::While(_) | NodeKind::ForEach(_)
            )
        {
            assert_eq!(record.repeat, record.number);
        }
    }

    pub fn check(&self, state: &State) {
        if !state.status().has_ended() {
            return assert!(
                state.is_runnable() || !self.open.is_empty(),
                "the instance is stuck"
            );
        }
        assert!(self.open.is_empty(), "left open: {:?}", self.open);
        assert!(self.claims.is_empty(), "never released: {:?}", self.claims);
        assert!(
            self.requests.is_empty(),
            "never answered: {:?}",
            self.requests
        );
        assert_eq!(state.capacity(), 1);
        for (id, record) in self.records.values() {
            assert!(record.state.has_ended(), "{id} never ended");
        }
        if self.has_migrated {
            return;
        }
        assert_eq!(
            self.records.len() as u64,
            state.activity_count(),
            "the numbers have gaps"
        );
        for (id, record) in self.records.values().skip(1) {
            let parent = self.records[&record.parent].1;
            assert!(
                (parent.first_child..=parent.last_child).contains(&record.number),
                "{id} is no child of {parent:?}"
            );
        }
    }
}
