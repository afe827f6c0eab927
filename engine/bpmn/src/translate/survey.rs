//! What many elements of a process need to know about the others, gathered in one pass.

use tabane_xml::Element;

use super::{Set, Table};
use crate::{Bpmn, File};

/// Elements are known by their indexes.
#[derive(Default)]
pub struct Survey<'a> {
    /// The nodes that follow an event-based gateway.
    pub rivals: Set<usize>,
    /// The activities that have a handler for compensation.
    pub undoable: Set<usize>,
    /// Some handler for compensation waits for a person or a trigger.
    pub people_compensate: bool,
    /// By ad-hoc sub-process.
    pub completion_conditions: Table<usize, Element<'a>>,
    /// Those of the process itself.
    pub event_listeners: Vec<Element<'a>>,
    pub has_end_listeners: bool,
}

impl<'a> Survey<'a> {
    pub fn of(file: &File<'a>, process: Element<'a>) -> Self {
        let mut listeners = process.extensions("executionListener");
        let mut survey = Self {
            event_listeners: process.extensions("eventListener").collect(),
            has_end_listeners: listeners.any(|it| it.value("event") == Some("end")),
            ..Self::default()
        };
        for element in process.descendants() {
            let index_of = |attribute| file.follow(element, attribute).map(|it| it.index());
            match element.kind() {
                "sequenceFlow" => {
                    let source = file.follow(element, "sourceRef");
                    if source.is_some_and(|it| it.kind() == "eventBasedGateway") {
                        survey.rivals.extend(index_of("targetRef"));
                    }
                }
                "boundaryEvent" => {
                    if let Some(undo) = file.compensation_activity(element) {
                        survey.undoable.extend(index_of("attachedToRef"));
                        survey.people_compensate |= undo
                            .descendants()
                            .any(|it| matches!(it.kind(), "userTask" | "receiveTask"));
                    }
                }
                "adHocSubProcess" => {
                    let condition = element.child("completionCondition");
                    let conditions = &mut survey.completion_conditions;
                    conditions.extend(condition.map(|it| (element.index(), it)));
                }
                _ => {}
            }
        }
        survey
    }
}
