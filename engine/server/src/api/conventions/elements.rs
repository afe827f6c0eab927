//! From the nodes of a program to the BPMN elements that they came from.

use tabane_model::program::Node;
use tabane_runtime::Text;
use tabane_runtime::repository::Outline;

pub fn node<'a>(outline: &'a Outline, activity: &str) -> Option<&'a Node> {
    Some(&outline.program[outline.program.find(activity)?])
}

pub fn comes_from(outline: &Outline, activity: &str, origin: &str) -> bool {
    node(outline, activity).is_some_and(|node| node.origin.as_deref() == Some(origin))
}

/// The id of the element that an activity serves, or else its own.
pub fn element_id(outline: &Outline, activity: &str) -> Text {
    node(outline, activity)
        .map_or(activity, Node::element_id)
        .into()
}

/// The name of the element that an activity serves, or else its own.
pub fn activity_name(outline: &Outline, activity: &str) -> Option<Text> {
    node(outline, &element_id(outline, activity))?.name.clone()
}
