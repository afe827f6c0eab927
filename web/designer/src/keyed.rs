//! A list that touches as little of the page as it can. Leptos's own moves every element after an insertion
//! when another leaves the end, and the browser then styles them all again.

use std::sync::Arc;

use foldhash::HashMap;
use leptos::prelude::*;
use leptos::tachys::view::any_view::AnyViewState;
use web_sys::Element;

use crate::widgets::effect;

struct Item {
    /// Its place in the last list.
    index: usize,
    state: AnyViewState,
    element: Element,
    owner: Owner,
}

/// A list whose items keep their elements for as long as their ids stay, and follow their values. Each item is
/// one element.
pub fn keyed<T: Copy + PartialEq + Send + Sync + 'static>(
    items: impl Fn() -> Vec<(u64, T)> + Send + Sync + 'static,
    render: impl Fn(ReadSignal<T>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    // The typed part is kept small, since each kind of item has a copy of it.
    let slots = StoredValue::new(Vec::<(T, Option<RwSignal<T>>)>::new());
    let places = StoredValue::new(HashMap::<u64, usize>::default());
    let ids = move || {
        let (items, old) = (items(), std::mem::take(&mut *slots.write_value()));
        let ids: Vec<u64> = items.iter().map(|(id, _)| *id).collect();
        for ((_, value), place) in items.into_iter().zip(renumber(places, &ids)) {
            let earlier = place.map(|place| old[place]);
            let signal = earlier.and_then(|(_, signal)| signal);
            if earlier.is_some_and(|(old, _)| old != value) {
                signal.inspect(|signal| signal.set(value));
            }
            slots.write_value().push((value, signal));
        }
        ids
    };
    let item = move |id| {
        let place = places.read_value()[&id];
        let signal = RwSignal::new(slots.read_value()[place].0);
        slots.write_value()[place].1 = Some(signal);
        render(signal.read_only())
    };
    list(Box::new(ids), Arc::new(item))
}

/// Notes the place of each id, and gives the place that it had.
fn renumber(places: StoredValue<HashMap<u64, usize>>, ids: &[u64]) -> Vec<Option<usize>> {
    let new = ids.iter().copied().zip(0..).collect();
    let old = std::mem::replace(&mut *places.write_value(), new);
    ids.iter().map(|id| old.get(id).copied()).collect()
}

fn list(ids: Box<dyn Fn() -> Vec<u64>>, render: Arc<dyn Fn(u64) -> AnyView>) -> AnyView {
    let (holder, owner) = (NodeRef::<leptos::html::Div>::new(), Owner::new());
    let shown = StoredValue::new_local(HashMap::<u64, Item>::default());
    effect(move || {
        let Some(holder) = holder.get() else { return };
        let (ids, mut old) = (ids(), std::mem::take(&mut *shown.write_value()));
        // Leptos may hand on the element of an earlier list, with the items of that still in it.
        if old.is_empty() {
            holder.set_text_content(None);
        }
        let mut new = HashMap::default();
        // From the end, so that each item has the one that follows it to be put before.
        let (mut next, mut lowest) = (None::<Element>, usize::MAX);
        for (index, id) in ids.into_iter().enumerate().rev() {
            let kept = old.remove(&id);
            let stays = kept.as_ref().is_some_and(|item| item.index < lowest);
            let mut item = kept.unwrap_or_else(|| {
                let owner = owner.child();
                let state = owner.with(|| untrack(|| render(id).build()));
                Item {
                    index,
                    element: state.elements().remove(0),
                    state,
                    owner,
                }
            });
            if stays {
                lowest = item.index;
            } else {
                item.state.mount(&holder, next.as_deref());
            }
            (item.index, next) = (index, Some(item.element.clone()));
            new.insert(id, item);
        }
        for item in old.into_values() {
            item.element.remove();
            drop(item.state);
            item.owner.cleanup();
        }
        shown.set_value(new);
    });
    view! { <div role="none" node_ref=holder></div> }.into_any()
}
