//! Ad-hoc sub-processes. In the standard, someone chooses what to do, and here each activity is offered once.
//! In Flowable nothing starts until it is asked for, which here is by a message named like the activity.

use tabane_model::definition::{Activity, Break, Edge, GatewayType, Kind, Receive, Scope};
use tabane_xml::Element;

use super::build::{assign, bookkeeping, gateway, scope, switch, write};
use super::containers::{Draft, Layout};
use super::{Translator, element_id};
use crate::Bpmn;

const RUNNING: &str = "$runningActivities";

fn lets_finish(container: Element) -> bool {
    container.flag("cancelRemainingInstances") == Some(false)
}

impl<'a> Translator<'a, '_> {
    /// Puts a request before each first node. One that is named like the sub-process ends it.
    pub(super) fn await_requests(&mut self, layout: &Layout<'a>, draft: &mut Draft) {
        let container = layout.container;
        let end = self.helper(
            container,
            "last",
            Kind::Break(Break {
                scope: Some(element_id(container)),
            }),
        );
        let entries = layout
            .nodes
            .iter()
            .map(|&node| (node, draft.ends[&node.index()].0.clone()));
        let mut first: Vec<_> = entries
            .filter(|(node, _)| layout.at(*node).incoming.is_empty())
            .collect();
        first.push((container, end.id.clone()));
        draft.graph.nodes.push(end);
        draft.graph.start.clear();
        for (node, entry) in first {
            let request = Kind::Receive(Receive {
                message: element_id(node),
                ..Receive::default()
            });
            let request = self.waiting_helper(node, "request", request);
            draft
                .graph
                .edges
                .extend([&entry, &request.id].map(|to| self.hidden_edge(&request.id, to)));
            draft.graph.start.push(request.id.clone());
            draft.graph.nodes.push(request);
        }
        self.temporaries.push(bookkeeping(RUNNING, "0"));
    }

    fn completion_condition(&mut self, container: Element<'a>) -> Option<String> {
        self.formula(*self.survey.completion_conditions.get(&container.index())?)
    }

    /// Tests the completion condition after an activity. Sequential ones take turns with the isolation lock.
    pub(super) fn ad_hoc_turn(&mut self, element: Element<'a>, activity: Activity) -> Activity {
        let Some(parent) = element.parent().filter(|it| it.kind() == "adHocSubProcess") else {
            return activity;
        };
        let is_sequential = parent.value("ordering") == Some("Sequential");
        let counts = self.is_flowable() && lets_finish(parent);
        let mut steps = vec![activity];
        if counts {
            let [up, down] =
                ['+', '-'].map(|sign| assign(vec![write(RUNNING, format!("{RUNNING} {sign} 1"))]));
            steps.insert(0, self.helper(element, "count", up));
            steps.push(self.helper(element, "count", down));
        }
        if is_sequential || counts || !lets_finish(parent) {
            let (prelude, condition) = self.with_prelude(|this| this.completion_condition(parent));
            steps.extend(prelude);
            if let Some(condition) = condition {
                let condition = if counts {
                    format!("{RUNNING} == 0 && ({condition})")
                } else {
                    condition
                };
                let end = self.helper(
                    element,
                    "last",
                    Kind::Break(Break {
                        scope: Some(element_id(parent)),
                    }),
                );
                steps.push(self.helper(element, "enough", switch(condition, end, None)));
            }
        }
        let body = self.in_order(element, steps);
        match is_sequential {
            true => self.helper(
                element,
                "turn",
                Kind::Scope(Scope {
                    isolated: true,
                    ..scope(Vec::new(), body)
                }),
            ),
            false => body,
        }
    }

    /// Where running activities may finish, a completion condition only keeps others from starting.
    pub(super) fn stop_if_complete(
        &mut self,
        node: Element<'a>,
        from: String,
        draft: &mut Draft,
    ) -> String {
        let parent = node
            .parent()
            .filter(|&it| lets_finish(it) && node.is_activity() && !self.is_flowable());
        let (mut steps, condition) = self.with_prelude(|this| this.completion_condition(parent?));
        let Some(condition) = condition else {
            return from;
        };
        steps.push(self.helper(
            node,
            "enough",
            Kind::Gateway(gateway(GatewayType::Exclusive)),
        ));
        let test = self.append(from, steps, draft);
        let [stop, go_on] = ["stop", "goOn"].map(|role| self.helper(node, role, Kind::Empty));
        draft.graph.edges.push(Edge {
            when: Some(condition),
            ..self.hidden_edge(&test, &stop.id)
        });
        draft.graph.nodes.push(stop);
        self.append(test, vec![go_on], draft)
    }
}
