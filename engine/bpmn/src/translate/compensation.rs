//! Events that throw compensation.

use tabane_model::definition::{Compensate, Kind};
use tabane_xml::Element;

use super::build::sequence;
use super::containers::Draft;
use super::{Translator, element_id};
use crate::Bpmn;

impl<'a> Translator<'a, '_> {
    /// Flowable runs services in order before it goes on, but starts all work for people at once, and goes on.
    pub(super) fn waits_for_compensation(
        &self,
        event: Element<'a>,
        definition: Element<'a>,
    ) -> bool {
        let leaves_people_to_it = self.is_flowable() && self.survey.people_compensate;
        !event.is_event()
            || (definition.flag("waitForCompletion") != Some(false) && !leaves_people_to_it)
    }

    /// Starts a compensation that the event does not wait for, as a token of its own.
    pub(super) fn compensate_meanwhile(
        &mut self,
        event: Element<'a>,
        from: String,
        draft: &mut Draft,
    ) -> String {
        let throws = matches!(event.kind(), "intermediateThrowEvent" | "endEvent");
        let mut definitions = self.file.event_definitions(event).into_iter();
        let Some(definition) = definitions.find(|&it| {
            throws
                && it.kind() == "compensateEventDefinition"
                && !self.waits_for_compensation(event, it)
        }) else {
            return from;
        };
        let kind = self.compensate(event, definition, self.is_flowable());
        let [undo, go_on] = [("undoing", kind), ("goOn", Kind::Empty)]
            .map(|(role, kind)| self.helper(event, role, kind));
        self.append(from.clone(), vec![undo], draft);
        self.append(from, vec![go_on], draft)
    }

    pub(super) fn compensate(
        &mut self,
        event: Element<'a>,
        definition: Element<'a>,
        parallel: bool,
    ) -> Kind {
        let undo = |this: &Self, container: Element<'a>, target| {
            Kind::Compensate(Compensate {
                target,
                scope: Some(this.scope_id(container)),
                parallel,
            })
        };
        let container = event.parent().unwrap_or(self.process);
        match (
            self.file.follow(definition, "activityRef"),
            container.parent(),
        ) {
            (Some(target), _) if !self.can_be_undone(target) => {
                self.disregard(
                    definition,
                    "compensating an activity that has no handler for it",
                    "",
                );
                Kind::Empty
            }
            (Some(target), _) => undo(
                self,
                target.parent().unwrap_or(container),
                Some(element_id(target)),
            ),
            (None, Some(outer)) if container.is_event_sub_process() => {
                let kinds = [container, outer].map(|it| undo(self, it, None));
                sequence(kinds.map(|kind| self.helper(event, "undo", kind)).into())
            }
            (None, _) => undo(self, container, None),
        }
    }

    fn can_be_undone(&self, activity: Element<'a>) -> bool {
        activity.is_sub_process() || self.survey.undoable.contains(&activity.index())
    }
}
