//! Looking at an instance without changing it.

use tabane_expr::{Map, Text, Timestamp, Value};
use tabane_model::Program;
use tabane_model::program::{LinkId, NodeId};

use crate::activation::{Activation, Cell, Frame, Handle, ScopeFrame, Slot};
use crate::arena::{PAGE_SLOTS, Page, Part, PartId, page_count};
use crate::event::ActivityRecord;
use crate::input::Error;
use crate::lifecycle::{child_record, shown_record};
use crate::state::{ActivityState, State};

/// An activity that has not ended.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveActivity {
    pub record: ActivityRecord,
    /// There is none while it waits for its turn in a sequence.
    pub handle: Option<Handle>,
    pub waits_for: Option<WaitReason>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitReason {
    Turn,
    Link(LinkId),
    /// Another isolated scope is running.
    Lock,
    Timer(Timestamp),
    /// A message, signal, person, job or called process, according to the activity's kind.
    Answer,
    Incident,
}

/// The variables of one live scope.
#[derive(Clone, Debug, PartialEq)]
pub struct ScopeVariables {
    pub node: NodeId,
    pub number: u64,
    pub variables: Map,
}

/// Reads an instance. Each method asks for all the parts that it needs before it reports one as missing.
pub struct View<'a> {
    program: &'a Program,
    state: &'a State,
    load: &'a mut dyn FnMut(PartId) -> Option<Part>,
}

impl<'a> View<'a> {
    pub fn new(
        program: &'a Program,
        state: &'a State,
        load: &'a mut dyn FnMut(PartId) -> Option<Part>,
    ) -> Self {
        Self {
            program,
            state,
            load,
        }
    }

    /// The variables that an activity sees, or else the process's own. An instance keeps those when it ends.
    pub fn variables(&mut self, at: Option<Handle>) -> Result<Map, Error> {
        let mut variables = Map::default();
        let mut complete = true;
        let mut current = Some(at.map_or(Slot::ROOT, |handle| handle.slot));
        let mut expected = at.map(|handle| handle.number);
        while let Some(slot) = current {
            let page;
            let activations = match slot.index() / PAGE_SLOTS {
                0 => &self.state.first_page,
                number if number < page_count(self.state) => {
                    page = self.page(number).ok_or(Error::Missing)?;
                    &page.0
                }
                _ => return Err(Error::Stale),
            };
            let activation = activations
                .get(slot.index() % PAGE_SLOTS)
                .ok_or(Error::Stale)?;
            if expected
                .take()
                .is_some_and(|number| number != activation.record.number)
            {
                return Err(Error::Stale);
            }
            if let Frame::Scope(frame) = &activation.frame {
                complete &= self.add_variables(activation.record.node, frame, &mut variables);
            }
            current = activation.scope;
        }
        if complete {
            Ok(variables)
        } else {
            Err(Error::Missing)
        }
    }

    /// Adds the names that `variables` lacks, and returns whether every value was at hand.
    fn add_variables(&mut self, node: NodeId, frame: &ScopeFrame, variables: &mut Map) -> bool {
        let mut complete = true;
        variables.reserve(frame.declared.len());
        for (name, cell) in named_cells(self.program, node, frame) {
            variables.entry(name.clone()).or_insert_with(|| match cell {
                Cell::Inline(value) => value.clone(),
                Cell::Apart(id) => match (self.load)(PartId::Value(*id)) {
                    Some(Part::Value(value)) => value,
                    _ => {
                        complete = false;
                        Value::Null
                    }
                },
            });
        }
        complete
    }

    fn page(&mut self, number: usize) -> Option<Page> {
        match (self.load)(PartId::Page(number as u32)) {
            Some(Part::Page(page)) => Some(page),
            _ => None,
        }
    }

    fn pages(&mut self) -> Result<Vec<Page>, Error> {
        let pages: Vec<_> = (1..page_count(self.state))
            .map(|number| self.page(number))
            .collect();
        pages
            .into_iter()
            .collect::<Option<_>>()
            .ok_or(Error::Missing)
    }

    /// The activities that have not ended, in no particular order.
    pub fn activities(&mut self) -> Result<Vec<LiveActivity>, Error> {
        let (program, pages) = (self.program, self.pages()?);
        let mut activities = Vec::new();
        for (slot, activation) in live(self.state, &pages) {
            if let Some(record) = shown_record(program, activation) {
                let handle = Some(Handle {
                    slot,
                    number: record.number,
                });
                activities.push(LiveActivity {
                    record,
                    handle,
                    waits_for: wait_reason(program, activation),
                });
            }
            let Frame::Block(block) = &activation.frame else {
                continue;
            };
            let waiting = program[activation.record.node]
                .block_children()
                .iter()
                .skip(block.next_child as usize);
            for (number, &child) in (block.next_number..).zip(waiting) {
                let mut record = child_record(program, activation, program.shown(child), number);
                if activation.is_dead_path() {
                    record.state = ActivityState::Unomission;
                }
                if !program[record.node].hidden {
                    activities.push(LiveActivity {
                        record,
                        handle: None,
                        waits_for: Some(WaitReason::Turn),
                    });
                }
            }
        }
        Ok(activities)
    }

    /// The variables of each live scope that has any.
    pub fn scopes(&mut self) -> Result<Vec<ScopeVariables>, Error> {
        let pages = self.pages()?;
        let (mut scopes, mut complete) = (Vec::new(), true);
        for (_, activation) in live(self.state, &pages) {
            let ActivityRecord { node, number, .. } = activation.record;
            let Frame::Scope(frame) = &activation.frame else {
                continue;
            };
            let mut variables = Map::default();
            complete &= self.add_variables(node, frame, &mut variables);
            if !variables.is_empty() && !activation.is_dead_path() {
                scopes.push(ScopeVariables {
                    node: self.program.shown(node),
                    number,
                    variables,
                });
            }
        }
        if complete {
            Ok(scopes)
        } else {
            Err(Error::Missing)
        }
    }

    /// Every part that belongs to the instance, for whoever copies or deletes it.
    pub fn parts(&mut self) -> Result<Vec<PartId>, Error> {
        let pages = self.pages()?;
        let mut parts: Vec<_> = (1..page_count(self.state) as u32)
            .map(PartId::Page)
            .collect();
        for (_, activation) in entries(self.state, &pages) {
            let cells: Vec<&Cell> = match &activation.frame {
                Frame::Scope(scope) => scope.cells().collect(),
                Frame::ForEach(repetitions) => vec![&repetitions.items],
                _ => continue,
            };
            parts.extend(cells.into_iter().filter_map(|cell| match cell {
                Cell::Apart(id) => Some(PartId::Value(*id)),
                Cell::Inline(_) => None,
            }));
        }
        Ok(parts)
    }

    /// Checks that each slot is in exactly one place: the tree, a kept list, the lock's queue or the vacant list.
    pub fn audit(&mut self) -> Result<(), Error> {
        let pages = self.pages()?;
        let state = self.state;
        let mut unseen: Vec<_> = entries(state, &pages)
            .map(|(_, entry)| Some(entry))
            .collect();
        let root = (state.slots > 0).then_some(Slot::ROOT);
        let mut lists = vec![
            (None, root),
            (None, state.vacant),
            (None, state.lock.first_queued),
        ];
        while let Some((owner, first)) = lists.pop() {
            let (mut previous, mut current) = (None, first);
            while let Some(slot) = current {
                let entry = unseen
                    .get_mut(slot.index())
                    .and_then(Option::take)
                    .ok_or(Error::Corrupt)?;
                if owner.is_some() && (entry.parent, entry.previous) != (owner, previous) {
                    return Err(Error::Corrupt);
                }
                if entry.record.number != 0 {
                    lists.extend([(Some(slot), entry.children), (Some(slot), entry.kept)]);
                }
                (previous, current) = (current, entry.next);
            }
        }
        let is_whole = unseen.len() == state.slots as usize && unseen.iter().all(Option::is_none);
        is_whole.then_some(()).ok_or(Error::Corrupt)
    }
}

impl State {
    /// The process's own variables, less those that are large enough to be stored apart.
    pub fn small_variables<'a>(
        &'a self,
        program: &'a Program,
    ) -> impl Iterator<Item = (&'a Text, &'a Value)> {
        let root = self.first_page.first().and_then(Activation::as_scope);
        root.into_iter()
            .flat_map(|frame| named_cells(program, NodeId::ROOT, frame))
            .filter_map(|(name, cell)| match cell {
                Cell::Inline(value) => Some((name, value)),
                Cell::Apart(_) => None,
            })
    }
}

pub(crate) fn named_cells<'a>(
    program: &'a Program,
    node: NodeId,
    frame: &'a ScopeFrame,
) -> impl Iterator<Item = (&'a Text, &'a Cell)> {
    let declared = program[node]
        .as_scope()
        .into_iter()
        .flat_map(|scope| scope.variables.keys());
    declared
        .zip(&frame.declared)
        .chain(frame.undeclared.iter().flat_map(|cells| cells.iter()))
}

fn entries<'a>(
    state: &'a State,
    pages: &'a [Page],
) -> impl Iterator<Item = (Slot, &'a Activation)> {
    (0..).map(Slot::from_index).zip(
        state
            .first_page
            .iter()
            .chain(pages.iter().flat_map(|page| page.0.iter())),
    )
}

fn live<'a>(state: &'a State, pages: &'a [Page]) -> impl Iterator<Item = (Slot, &'a Activation)> {
    entries(state, pages).filter(|(_, activation)| {
        activation.record.number != 0 && !activation.record.state.has_ended()
    })
}

fn wait_reason(program: &Program, activation: &Activation) -> Option<WaitReason> {
    let node = &program[activation.record.node];
    let awaited_link = || {
        let linkage = node.links.as_ref()?;
        linkage
            .incoming
            .iter()
            .chain(&linkage.before_lock)
            .nth(activation.settled_links.checked_sub(1)? as usize)
    };
    match &activation.frame {
        _ if activation.stalled.is_some() => Some(WaitReason::Incident),
        Frame::Timer(alarm) => Some(WaitReason::Timer(alarm.due)),
        Frame::Waiting | Frame::Listening(_) | Frame::Watching { .. } | Frame::Dormant => {
            Some(WaitReason::Answer)
        }
        Frame::Scope(scope) if scope.awaits_lock => Some(WaitReason::Lock),
        _ if activation.record.started_at.is_none() && activation.children.is_none() => {
            awaited_link().copied().map(WaitReason::Link)
        }
        _ => None,
    }
}
