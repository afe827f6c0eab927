//! Where activations live: slots in pages, of which a step loads only those that it touches.

use std::sync::Arc;

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tabane_expr::Value;
use tabane_model::program::NodeId;

use crate::MAX_LIVE_ACTIVITIES;
use crate::activation::{
    Activation, BlockFrame, Cell, ForEachFrame, Frame, Handle, Join, ScopeFrame, Slot,
};
use crate::host::Host;
use crate::state::State;
use crate::step::{Halt, Outcome};

pub(crate) const PAGE_SLOTS: usize = 16;

/// A value that weighs more than this is stored apart, and loaded only when it is used.
pub const INLINE_BYTES: usize = 2048;

/// A step that misses a page with this many loaded is walking the whole instance.
const PAGES_BEFORE_LOADING_ALL: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum PartId {
    Page(u32),
    Value(u64),
}

/// A piece of an instance's state that is stored apart from its head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Page(Page),
    Value(Value),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page(pub(crate) Arc<Vec<Activation>>);

enum LoadedPage {
    Stored(Page),
    Changed(Vec<Activation>),
}

impl LoadedPage {
    #[inline]
    fn read(&self) -> &[Activation] {
        match self {
            Self::Stored(page) => &page.0,
            Self::Changed(activations) => activations,
        }
    }

    #[inline]
    fn write(&mut self) -> &mut Vec<Activation> {
        match self {
            Self::Changed(activations) => activations,
            Self::Stored(_) => self.copy(),
        }
    }

    #[cold]
    fn copy(&mut self) -> &mut Vec<Activation> {
        *self = Self::Changed(self.read().to_vec());
        self.write()
    }
}

struct LoadedValue {
    /// `None` once it has been dropped.
    value: Option<Value>,
    changed: bool,
}

/// The two lists that an activation heads.
#[derive(Clone, Copy)]
pub(crate) enum List {
    Children,
    Kept,
}

pub(crate) struct Arena<'a> {
    pub state: &'a mut State,
    pub host: &'a mut dyn Host,
    /// By page number. Page 0 is in the state.
    pages: IndexMap<usize, LoadedPage, FixedState>,
    /// The position in `pages` of the one that was used last.
    recent: usize,
    values: IndexMap<u64, LoadedValue, FixedState>,
    stored_pages: usize,
    stored_values: u64,
}

impl<'a> Arena<'a> {
    pub fn new(state: &'a mut State, host: &'a mut dyn Host) -> Self {
        let (stored_pages, stored_values) = (page_count(state), state.last_value_id);
        Self {
            state,
            host,
            pages: IndexMap::default(),
            recent: 0,
            values: IndexMap::default(),
            stored_pages,
            stored_values,
        }
    }

    #[inline]
    pub fn get(&mut self, slot: Slot) -> Outcome<&Activation> {
        if slot.index() < self.state.first_page.len() {
            return Ok(&self.state.first_page[slot.index()]);
        }
        self.get_in_page(slot)
    }

    #[inline]
    pub fn at(&mut self, slot: Slot) -> Outcome<&mut Activation> {
        if slot.index() < self.state.first_page.len() {
            return Ok(&mut self.state.first_page[slot.index()]);
        }
        self.at_in_page(slot)
    }

    #[inline(never)]
    fn get_in_page(&mut self, slot: Slot) -> Outcome<&Activation> {
        let page = self.page(slot.index() / PAGE_SLOTS)?.read();
        page.get(slot.index() % PAGE_SLOTS).ok_or(Halt::Corrupt)
    }

    #[inline(never)]
    fn at_in_page(&mut self, slot: Slot) -> Outcome<&mut Activation> {
        let page = self.page(slot.index() / PAGE_SLOTS)?.write();
        page.get_mut(slot.index() % PAGE_SLOTS).ok_or(Halt::Corrupt)
    }

    #[inline(always)]
    fn page(&mut self, number: usize) -> Outcome<&mut LoadedPage> {
        if self
            .pages
            .get_index(self.recent)
            .is_none_or(|(&recent, _)| recent != number)
        {
            self.recent = self.find_page(number)?;
        }
        Ok(&mut self.pages[self.recent])
    }

    #[inline(never)]
    fn find_page(&mut self, number: usize) -> Outcome<usize> {
        if let Some(position) = self.pages.get_index_of(&number) {
            return Ok(position);
        }
        if number == 0 || number >= page_count(self.state) {
            return Err(Halt::Corrupt);
        }
        let page = if number < self.stored_pages {
            LoadedPage::Stored(self.load_page(number)?)
        } else {
            LoadedPage::Changed(Vec::with_capacity(PAGE_SLOTS))
        };
        Ok(self.pages.insert_full(number, page).0)
    }

    fn load_page(&mut self, number: usize) -> Outcome<Page> {
        if let Some(Part::Page(page)) = self.host.load(PartId::Page(number as u32)) {
            return Ok(page);
        }
        // Asking for the rest now saves the host a round trip for each.
        if self.pages.len() >= PAGES_BEFORE_LOADING_ALL {
            for number in 1..self.stored_pages {
                self.host.load(PartId::Page(number as u32));
            }
        }
        Err(Halt::Missing)
    }

    #[inline]
    pub fn is_live(&mut self, handle: Handle) -> Outcome<bool> {
        if handle.slot.index() >= self.state.slots as usize {
            return Ok(false);
        }
        let record = &self.get(handle.slot)?.record;
        Ok(record.number == handle.number && !record.state.has_ended())
    }

    pub fn handle(&mut self, slot: Slot) -> Outcome<Handle> {
        Ok(Handle {
            slot,
            number: self.get(slot)?.record.number,
        })
    }

    /// Activities ask before they begin, and parallel containers before they add a child, since failing
    /// halfway through would leave it lost.
    #[inline]
    pub fn check_room(&self) -> Outcome {
        if self.state.vacant.is_none() && self.state.slots >= MAX_LIVE_ACTIVITIES {
            return Err(Halt::failure(format!(
                "an instance may hold at most {MAX_LIVE_ACTIVITIES} activities at a time"
            )));
        }
        Ok(())
    }

    #[inline]
    pub fn insert(&mut self, activation: Activation) -> Outcome<Slot> {
        if let Some(slot) = self.state.vacant {
            let place = self.at(slot)?;
            let next_vacant = place.next;
            *place = activation;
            self.state.vacant = next_vacant;
            return Ok(slot);
        }
        let slot = Slot::from_index(self.state.slots);
        self.state.slots += 1;
        if slot.index() < PAGE_SLOTS {
            self.state.first_page.push(activation);
        } else {
            self.page(slot.index() / PAGE_SLOTS)?
                .write()
                .push(activation);
        }
        Ok(slot)
    }

    /// Frees a slot that is in no list, with everything that it keeps.
    #[inline]
    pub fn remove(&mut self, slot: Slot) -> Outcome {
        if self.get(slot)?.kept.is_some() {
            let mut pending = self.list(slot, List::Kept)?;
            while let Some(kept) = pending.pop() {
                pending.extend(self.list(kept, List::Kept)?);
                self.vacate(kept)?;
            }
        }
        self.vacate(slot)
    }

    #[inline]
    fn vacate(&mut self, slot: Slot) -> Outcome {
        let vacant = self.state.vacant.replace(slot);
        let activation = self.at(slot)?;
        activation.record.number = 0;
        activation.next = vacant;
        if matches!(activation.frame, Frame::Plain) {
            return Ok(());
        }
        match std::mem::take(&mut activation.frame) {
            Frame::Scope(scope) => scope.cells().for_each(|cell| self.drop_cell(cell)),
            Frame::ForEach(repetitions) => self.drop_cell(&repetitions.items),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn head(&mut self, owner: Slot, list: List) -> Outcome<&mut Option<Slot>> {
        let owner = self.at(owner)?;
        Ok(match list {
            List::Children => &mut owner.children,
            List::Kept => &mut owner.kept,
        })
    }

    /// Puts `slot` in one of `owner`'s lists: behind `previous`, or else at the front.
    #[inline]
    pub fn link(&mut self, owner: Slot, list: List, previous: Option<Slot>, slot: Slot) -> Outcome {
        let next = match previous {
            Some(previous) => self.at(previous)?.next.replace(slot),
            None => self.head(owner, list)?.replace(slot),
        };
        if let Some(next) = next {
            self.at(next)?.previous = Some(slot);
        }
        let activation = self.at(slot)?;
        (activation.parent, activation.previous, activation.next) = (Some(owner), previous, next);
        Ok(())
    }

    /// Takes `slot` out of the list that it is in, and returns that list's owner.
    #[inline]
    pub fn unlink(&mut self, slot: Slot, list: List) -> Outcome<Slot> {
        let &Activation {
            parent,
            previous,
            next,
            ..
        } = self.get(slot)?;
        let owner = parent.ok_or(Halt::Corrupt)?;
        match previous {
            Some(previous) => self.at(previous)?.next = next,
            None => *self.head(owner, list)? = next,
        }
        if let Some(next) = next {
            self.at(next)?.previous = previous;
        }
        Ok(owner)
    }

    /// The members of a list, latest first.
    pub fn list(&mut self, owner: Slot, list: List) -> Outcome<Vec<Slot>> {
        let owner = self.get(owner)?;
        let mut current = match list {
            List::Children => owner.children,
            List::Kept => owner.kept,
        };
        let mut members = Vec::new();
        while let Some(slot) = current {
            members.push(slot);
            current = self.get(slot)?.next;
        }
        Ok(members)
    }

    /// `top` and the live activations under it: parents before children, and older children first.
    pub fn subtree(&mut self, top: Slot) -> Outcome<Vec<Slot>> {
        self.subtree_where(top, &|_| true)
    }

    /// The same, without looking under the activations of nodes that `enters` refuses.
    pub fn subtree_where(
        &mut self,
        top: Slot,
        enters: &dyn Fn(NodeId) -> bool,
    ) -> Outcome<Vec<Slot>> {
        let (mut found, mut pending) = (Vec::new(), vec![top]);
        while let Some(slot) = pending.pop() {
            found.push(slot);
            if enters(self.get(slot)?.record.node) {
                pending.extend(self.list(slot, List::Children)?);
            }
        }
        Ok(found)
    }

    pub fn parent(&mut self, slot: Slot) -> Outcome<Slot> {
        self.get(slot)?.parent.ok_or(Halt::Corrupt)
    }

    #[inline]
    pub fn scope(&mut self, slot: Slot) -> Outcome<&ScopeFrame> {
        self.get(slot)?.as_scope().ok_or(Halt::Corrupt)
    }

    #[inline]
    pub fn scope_mut(&mut self, slot: Slot) -> Outcome<&mut ScopeFrame> {
        match &mut self.at(slot)?.frame {
            Frame::Scope(frame) => Ok(frame),
            _ => Err(Halt::Corrupt),
        }
    }

    pub fn block(&mut self, slot: Slot) -> Outcome<&mut BlockFrame> {
        match &mut self.at(slot)?.frame {
            Frame::Block(frame) => Ok(frame),
            _ => Err(Halt::Corrupt),
        }
    }

    pub fn repetitions(&mut self, slot: Slot) -> Outcome<&mut ForEachFrame> {
        match &mut self.at(slot)?.frame {
            Frame::ForEach(frame) => Ok(frame),
            _ => Err(Halt::Corrupt),
        }
    }

    pub fn joins(&mut self, slot: Slot) -> Outcome<&mut Vec<Join>> {
        match &mut self.at(slot)?.frame {
            Frame::Graph(joins) => Ok(joins),
            _ => Err(Halt::Corrupt),
        }
    }

    pub fn value_of(&mut self, cell: Cell) -> Outcome<Value> {
        let id = match cell {
            Cell::Inline(value) => return Ok(value),
            Cell::Apart(id) => id,
        };
        if let Some(loaded) = self.values.get(&id) {
            return loaded.value.clone().ok_or(Halt::Corrupt);
        }
        let Some(Part::Value(value)) = self.host.load(PartId::Value(id)) else {
            return Err(Halt::Missing);
        };
        self.values.insert(
            id,
            LoadedValue {
                value: Some(value.clone()),
                changed: false,
            },
        );
        Ok(value)
    }

    #[inline]
    pub fn cell_for(&mut self, value: Value) -> Cell {
        if !value.weighs_more_than(INLINE_BYTES) {
            return Cell::Inline(value);
        }
        self.state.last_value_id += 1;
        self.values.insert(
            self.state.last_value_id,
            LoadedValue {
                value: Some(value),
                changed: true,
            },
        );
        Cell::Apart(self.state.last_value_id)
    }

    #[inline]
    pub fn drop_cell(&mut self, cell: &Cell) {
        match *cell {
            Cell::Inline(_) => {}
            Cell::Apart(id) if id > self.stored_values => drop(self.values.swap_remove(&id)),
            Cell::Apart(id) => drop(self.values.insert(
                id,
                LoadedValue {
                    value: None,
                    changed: true,
                },
            )),
        }
    }

    /// Keeps the root alone, for its variables. Everything else must have been removed.
    pub fn shrink_to_root(&mut self) {
        self.state.first_page.truncate(1);
        self.state.first_page.shrink_to_fit();
        self.state.slots = 1;
        self.state.vacant = None;
        self.pages.clear();
    }

    /// Hands the host the parts that changed.
    pub fn store(self) {
        for number in page_count(self.state).max(1)..self.stored_pages {
            self.host.store(PartId::Page(number as u32), None);
        }
        if self.pages.is_empty() && self.values.is_empty() {
            return;
        }
        for (number, page) in self.pages {
            if let LoadedPage::Changed(activations) = page {
                self.host.store(
                    PartId::Page(number as u32),
                    Some(Part::Page(Page(Arc::new(activations)))),
                );
            }
        }
        for (id, LoadedValue { value, changed }) in self.values {
            if changed {
                self.host.store(PartId::Value(id), value.map(Part::Value));
            }
        }
    }
}

pub(crate) fn page_count(state: &State) -> usize {
    (state.slots as usize).div_ceil(PAGE_SLOTS)
}
