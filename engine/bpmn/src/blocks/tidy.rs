//! Takes away wrappers that do nothing.

use std::collections::BTreeSet;

use tabane_model::definition::{Activity, Kind, Sequence};

/// Adds the ids by which other parts know activities.
pub fn collect_references(activity: &Activity, ids: &mut BTreeSet<String>) {
    match &activity.kind {
        Kind::Flow(flow) => ids.extend(
            flow.links
                .iter()
                .flat_map(|it| [it.from.clone(), it.to.clone()]),
        ),
        Kind::Graph(graph) => ids.extend(graph.nodes.iter().map(|it| it.id.clone())),
        Kind::Compensate(undo) => ids.extend(undo.target.iter().chain(&undo.scope).cloned()),
        Kind::Break(leave) => ids.extend(leave.scope.clone()),
        _ => {}
    }
    activity
        .children()
        .for_each(|child| collect_references(child, ids));
}

pub fn tidy(activity: &mut Activity, referenced: &BTreeSet<String>) {
    // The nodes of a graph keep their origins, by which they are drawn.
    let is_graph = matches!(activity.kind, Kind::Graph(_));
    for child in activity.children_mut() {
        tidy(child, referenced);
        if !is_graph && !child.id.contains('/') {
            child.origin = None;
        }
    }
    activity.name = (activity.name.as_deref().and_then(crate::file::filled))
        .filter(|&name| name != activity.id)
        .map(str::to_owned);
    let is_wrapper = |it: &Activity| {
        let has_settings = it.name.is_some() || it.note.is_some() || it.join_failure.is_some();
        it.hidden && !has_settings && it.handlers.is_empty() && !referenced.contains(&it.id)
    };
    if let Kind::Sequence(Sequence { steps }) = &mut activity.kind {
        for step in std::mem::take(steps) {
            match (is_wrapper(&step), step) {
                (
                    true,
                    Activity {
                        kind: Kind::Sequence(inner),
                        ..
                    },
                ) => steps.extend(inner.steps),
                (
                    true,
                    Activity {
                        kind: Kind::Empty, ..
                    },
                ) => {}
                (_, step) => steps.push(step),
            }
        }
    }
    let is_needless = is_wrapper(activity);
    match &mut activity.kind {
        Kind::Sequence(Sequence { steps }) if steps.is_empty() => activity.kind = Kind::Empty,
        Kind::Sequence(Sequence { steps }) if steps.len() == 1 && is_needless => {
            *activity = steps.remove(0)
        }
        _ => {}
    }
}
