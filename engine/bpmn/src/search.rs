//! Questions about all that lies in an activity.

use tabane_model::Definition;
use tabane_model::definition::{Activity, Kind};

/// Whether something holds of an activity or of any inside it, handlers included.
pub fn contains(activity: &Activity, test: &dyn Fn(&Activity) -> bool) -> bool {
    test(activity) || activity.children().any(|child| contains(child, test))
}

pub fn can_be_undone(activity: &Activity) -> bool {
    activity.handlers.on_compensate.is_some()
}

pub fn undoes(activity: &Activity) -> bool {
    matches!(activity.kind, Kind::Compensate(_))
}

/// A process as the activity that it behaves like.
pub fn as_scope(definition: &Definition) -> Activity {
    Activity {
        handlers: definition.handlers.clone(),
        ..Activity::new(&definition.id, Kind::Scope(definition.scope.clone()))
    }
}

/// Adds the ids of all activities, handlers, links and edges.
pub fn collect_ids<'d>(activity: &'d Activity, ids: &mut Vec<&'d str>) {
    ids.push(&activity.id);
    ids.extend(activity.handlers.on_fault.iter().map(|it| &*it.id));
    ids.extend(activity.handlers.on_event.iter().map(|it| &*it.id));
    match &activity.kind {
        Kind::Pick(pick) => ids.extend(pick.branches.iter().map(|it| &*it.id)),
        Kind::Flow(flow) => ids.extend(flow.links.iter().map(|it| &*it.id)),
        Kind::Graph(graph) => ids.extend(graph.edges.iter().map(|it| &*it.id)),
        _ => {}
    }
    activity
        .children()
        .for_each(|child| collect_ids(child, ids));
}
