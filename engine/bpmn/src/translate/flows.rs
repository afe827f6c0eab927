//! Gateways and sequence flows.

use tabane_model::definition::{Activity, Edge, Gateway, GatewayType, Kind};
use tabane_xml::Element;

use super::build::gateway;
use super::containers::{Attached, Draft, Layout, joins};
use super::starts::instantiates;
use super::{Table, Translator};
use crate::Bpmn;
use crate::file::is_true;

/// The tokens that an activity waits for, or gives.
const MAX_QUANTITY: u32 = 1_000;

pub const SKIPPING: &str = "(var:equals(_FLOWABLE_SKIP_EXPRESSION_ENABLED, true) || var:equals(_ACTIVITI_SKIP_EXPRESSION_ENABLED, true))";

fn gateway_type(node: Element) -> Option<GatewayType> {
    Some(match node.kind() {
        "exclusiveGateway" => GatewayType::Exclusive,
        "parallelGateway" => GatewayType::Parallel,
        "inclusiveGateway" => GatewayType::Inclusive,
        "complexGateway" => GatewayType::Complex,
        "eventBasedGateway" if node.value("eventGatewayType") == Some("Parallel") => {
            GatewayType::Parallel
        }
        "eventBasedGateway" => GatewayType::Event,
        _ => return None,
    })
}

impl<'a> Translator<'a, '_> {
    pub(super) fn gateway(&mut self, node: Element<'a>, attached: &Attached<'a>) -> Gateway {
        let mut gateway = gateway(gateway_type(node).unwrap_or_default());
        // Flowable counts the tokens at a gateway, and does not ask by which flows they came.
        let (counts, flows) = (self.is_flowable(), attached.incoming.len() as u32);
        match gateway.gateway_type {
            GatewayType::Parallel if counts && flows > 1 => gateway.tokens = Some(flows),
            GatewayType::Inclusive => gateway.drain = counts,
            GatewayType::Complex => {
                gateway.when = self.without_prelude(node, |this| {
                    this.formula(node.child("activationCondition")?)
                });
            }
            _ => {}
        }
        gateway
    }

    fn quantity(&mut self, node: Element<'a>, attribute: &str) -> Option<u32> {
        let quantity = node
            .value(attribute)
            .filter(|_| node.is_activity())?
            .parse()
            .ok();
        if quantity.is_none_or(|it| !(1..=MAX_QUANTITY).contains(&it)) {
            let message = format!("`{attribute}` must be from 1 to {MAX_QUANTITY}");
            self.report.error(node, "out-of-range", message, "");
            return None;
        }
        quantity.filter(|&it| it > 1)
    }

    pub(super) fn start_quantity(&mut self, node: Element<'a>) -> Vec<Activity> {
        let gather = |count| {
            Kind::Gateway(Gateway {
                tokens: Some(count),
                ..gateway(GatewayType::Parallel)
            })
        };
        let quantity = self.quantity(node, "startQuantity");
        Vec::from_iter(quantity.map(|count| self.helper(node, "gather", gather(count))))
    }

    fn completion_quantity(
        &mut self,
        node: Element<'a>,
        from: String,
        draft: &mut Draft,
    ) -> String {
        let Some(count) = self.quantity(node, "completionQuantity") else {
            return from;
        };
        let copy = self.helper(node, "copy", Kind::Empty);
        for _ in 1..count {
            draft.graph.edges.push(self.hidden_edge(&from, &copy.id));
        }
        self.append(from, vec![copy], draft)
    }

    /// Adds what follows a node before its flows. Returns where those start, and their edges.
    pub(super) fn leave(
        &mut self,
        node: Element<'a>,
        from: String,
        layout: &Layout<'a>,
        draft: &mut Draft,
    ) -> (String, Vec<(Element<'a>, Edge)>) {
        let mut steps = self.departure(node);
        let (prelude, mut edges) =
            self.with_prelude(|this| this.edges_from(node, &layout.at(node).outgoing));
        steps.extend(prelude);
        if instantiates(self.file, node, layout) {
            steps.push(self.helper(node, "received", Kind::Empty));
        }
        let mut from = self.append(from, steps, draft);
        if let Some(gateway_type) = gateway_type(node).filter(|_| from != node.id()) {
            let split = self.helper(node, "split", Kind::Gateway(gateway(gateway_type)));
            from = self.append(from, vec![split], draft);
        }
        from = self.compensate_meanwhile(node, from, draft);
        from = self.stop_if_complete(node, from, draft);
        from = self.completion_quantity(node, from, draft);
        edges
            .iter_mut()
            .for_each(|(_, edge)| edge.from.clone_from(&from));
        (from, edges)
    }

    fn edges_from(&mut self, node: Element<'a>, flows: &[Element<'a>]) -> Vec<(Element<'a>, Edge)> {
        let takes_all = matches!(
            gateway_type(node),
            Some(GatewayType::Parallel | GatewayType::Event)
        );
        let default = self.file.follow(node, "default").filter(|_| !takes_all);
        let mut edges = Vec::new();
        for &flow in flows {
            let is_default = Some(flow) == default;
            let written = flow
                .child("conditionExpression")
                .filter(|it| !it.text().trim().is_empty());
            if written.is_some() && (takes_all || is_default) {
                let advice = "Neither a default flow nor one from a parallel or event-based gateway has a condition.";
                self.disregard(flow, "the condition", advice);
            }
            let mut when = written
                .filter(|_| !takes_all && !is_default)
                .and_then(|it| self.formula(it));
            if let Some(skip) = self
                .setting(flow, "skipExpression")
                .filter(|_| !takes_all && !is_default)
            {
                let skip = if flows.len() == 1 {
                    "true".to_owned()
                } else {
                    self.expression(flow, skip)
                };
                when = Some(format!(
                    "{SKIPPING} ? ({skip}) : ({})",
                    when.as_deref().unwrap_or("true")
                ));
            }
            let id = flow
                .attribute("id")
                .filter(|id| !id.trim().is_empty())
                .map_or_else(|| self.id_of_unnamed(node, flow), str::to_owned);
            let name = flow.attribute("name").map(str::to_owned);
            edges.push((
                flow,
                Edge {
                    id,
                    name,
                    when,
                    default: is_default,
                    ..Edge::default()
                },
            ));
        }
        if !self.is_flowable() && !node.is_gateway() {
            overlook_unconditional_flows(&mut edges);
        }
        if self.is_flowable() && node.kind() != "exclusiveGateway" {
            edges.sort_by_key(|&(flow, _)| self.leads_to_interruption(flow));
        }
        edges
    }

    /// In Flowable, the other branches of a split begin before such an event cancels them.
    fn leads_to_interruption(&self, flow: Element<'a>) -> bool {
        let target = self.file.follow(flow, "targetRef");
        let Some(event) =
            target.filter(|it| matches!(it.kind(), "endEvent" | "intermediateThrowEvent"))
        else {
            return false;
        };
        let mut definitions = self.file.event_definitions(event).into_iter();
        definitions.any(|it| match it.kind() {
            "terminateEventDefinition" => {
                event.parent() != Some(self.process)
                    && !it.setting("terminateAll").is_some_and(is_true)
            }
            kind => matches!(kind, "errorEventDefinition" | "escalationEventDefinition"),
        })
    }

    /// The id that Flowable's history gives a flow that has none.
    fn id_of_unnamed(&mut self, source: Element<'a>, flow: Element<'a>) -> String {
        let target = flow.value("targetRef").unwrap_or_default();
        let id = format!("_flow_{}__{target}", source.id());
        match self.unique(id.clone()) == id {
            true => id,
            false => self.id_after(&id, "again"),
        }
    }

    /// Leads a flow's edge to its target, through whatever has to run on the way.
    pub(super) fn connect(
        &mut self,
        flow: Element<'a>,
        mut edge: Edge,
        layout: &Layout<'a>,
        draft: &mut Draft,
    ) {
        let target = self.file.follow(flow, "targetRef");
        let Some((target, (entry, _))) =
            target.and_then(|it| Some((it, draft.ends.get(&it.index())?.clone())))
        else {
            let message = "no token can enter the target of this flow".to_owned();
            return self.report.error(flow, "invalid-flow", message, "");
        };
        let mut steps = self.execution_listeners(flow, &["start", "take", "end"]);
        if joins(target, layout) {
            steps.extend(self.arrival(target));
        }
        edge.to = match self.chain(steps, draft) {
            Some((first, last)) => {
                draft.graph.edges.push(self.hidden_edge(&last, &entry));
                first
            }
            None => entry,
        };
        draft.graph.edges.push(edge);
    }

    /// Joins each link throw event to its catch event.
    pub(super) fn connect_links(&mut self, layout: &Layout<'a>, draft: &mut Draft) {
        let file = self.file;
        let links = |kind: &'static str| {
            layout.container.all(kind).filter_map(move |event| {
                let mut definitions = file.event_definitions(event).into_iter();
                Some((
                    event,
                    definitions.find(|it| it.kind() == "linkEventDefinition")?,
                ))
            })
        };
        let name =
            |event: Element<'a>, link: Element<'a>| link.value("name").or(event.value("name"));
        let catches =
            links("intermediateCatchEvent").map(|(event, link)| (name(event, link), event));
        let catches: Table<_, _> = catches.collect();
        for (throw, link) in links("intermediateThrowEvent") {
            let named = link
                .child("target")
                .and_then(|target| file.find(target.text())?.parent());
            let catch = named.or_else(|| catches.get(&name(throw, link)).copied());
            let ends = [Some(throw), catch].map(|event| draft.ends.get(&event?.index()));
            match ends {
                [Some((_, from)), Some((to, _))] => {
                    draft.graph.edges.push(self.hidden_edge(from, to))
                }
                _ => self.lacks(link, "catch event of its name"),
            }
        }
    }
}

/// In the standard, an activity's default flow gives way only to a flow whose condition is true.
fn overlook_unconditional_flows(edges: &mut [(Element, Edge)]) {
    let has_unconditional = edges
        .iter()
        .any(|(_, edge)| edge.when.is_none() && !edge.default);
    let conditions = edges
        .iter()
        .filter_map(|(_, edge)| Some(format!("!({})", edge.when.as_ref()?)));
    let none_holds = conditions.collect::<Vec<_>>().join(" && ");
    if let Some((_, edge)) = edges
        .iter_mut()
        .find(|(_, edge)| edge.default && has_unconditional)
    {
        (edge.default, edge.when) = (false, Some(none_holds).filter(|it| !it.is_empty()));
    }
}
