//! What sends and takes messages, with its variables, correlations and message exchanges.

use std::collections::{BTreeMap, BTreeSet};

use tabane_model::Quoted;
use tabane_wsdl::{DataType, Message, Operation};
use tabane_xml::Element;

use super::names::{no_such_part, properties_of};
use super::{Checker, line};
use crate::declarations::{Kind, default_exchange_owner, role_of};
use crate::syntax::Bpel;

/// How an activity fills or empties a message.
#[derive(Clone, Copy)]
struct Side {
    variable: &'static str,
    parts: &'static str,
    /// The rule against having both.
    either: &'static str,
    /// The rule for the type of the variable.
    fitting: &'static str,
}

const fn side(variable: &'static str, parts: &'static str, rules: [&'static str; 2]) -> Side {
    Side {
        variable,
        parts,
        either: rules[0],
        fitting: rules[1],
    }
}

const RESPONSE: Side = side("outputVariable", "fromParts", ["SA00052", "SA00048"]);

fn side_of(activity: Element) -> Side {
    match activity.kind() {
        "invoke" => side("inputVariable", "toParts", ["SA00051", "SA00048"]),
        "reply" => side("variable", "toParts", ["SA00059", "SA00058"]),
        "receive" => side("variable", "fromParts", ["SA00055", "SA00058"]),
        "onMessage" => side("variable", "fromParts", ["SA00063", "SA00058"]),
        _ => side("variable", "fromParts", ["SA00085", "SA00087"]),
    }
}

/// What uses one operation in one message exchange.
#[derive(Default)]
struct Exchange<'a> {
    request: Option<Element<'a>>,
    replies: Vec<Element<'a>>,
}

impl<'a> Checker<'a> {
    pub(super) fn messages(&mut self) {
        for activity in self.all(&["invoke", "receive", "reply", "onMessage", "onEvent"]) {
            self.addressing(activity);
            let operation = self
                .declarations
                .interaction(activity)
                .map(|it| it.operation);
            if let Some(operation) = operation {
                self.operation(activity, operation);
            }
            self.data(
                activity,
                side_of(activity),
                self.declarations.message(activity),
            );
            match activity.kind() {
                "invoke" => self.data(activity, RESPONSE, self.declarations.response(activity)),
                "onEvent" => self.event_variable(activity),
                _ => {}
            }
            for correlation in activity.list("correlations") {
                self.pattern(activity, correlation, operation);
                self.correlation(activity, correlation);
            }
        }
        self.exchanges();
        self.start_activities();
    }

    /// An `onEvent` looks for names in its own way, and has its own rule for when it finds nothing that fits.
    fn unresolved(
        &mut self,
        at: Element,
        activity: Element,
        rules: [&'static str; 2],
        message: String,
    ) {
        if activity.kind() == "onEvent" {
            self.error(at, rules[1], message.clone());
        }
        self.error(at, rules[0], message);
    }

    fn addressing(&mut self, activity: Element<'a>) -> Option<()> {
        let (name, role) = (activity.value("partnerLink")?, role_of(activity));
        let link = self.declarations.find(Kind::PartnerLink, name, activity);
        let name = Quoted(name);
        let flaw = match link {
            None => Some(format!("no partner link {name} is declared here")),
            Some(link) if link.element.attribute(role).is_none() => {
                Some(format!("the partner link {name} has no {role}"))
            }
            Some(_) => None,
        };
        if let Some(message) = flaw {
            self.unresolved(activity, activity, ["SA00010", "SA00084"], message);
        }
        let port_type = self.declarations.port_type(link?, role)?;
        let actual = &port_type.name;
        if let Some(said) = activity.reference("portType").filter(|it| it != actual) {
            let message =
                format!("the {role} of {name} has the port type {actual}, and not {said}");
            self.error(activity, "SA00005", message);
        }
        let operation = activity.value("operation")?;
        let bound = self
            .services
            .binding(actual)
            .and_then(|it| it.operations.get(operation));
        if let Some(place) = bound.and_then(|it| it.encoded.as_ref()) {
            self.error_at(
                place,
                "wsdl",
                "use=\"encoded\" is not supported. Give the port type a literal binding",
            );
        }
        if port_type.operation(operation).is_none() {
            let message = format!(
                "the port type {actual} has no operation {}",
                Quoted(operation)
            );
            self.error(activity, "SA00010", message);
        }
        Some(())
    }

    fn operation(&mut self, activity: Element, operation: &Operation) {
        let faults = operation.faults.iter().map(|(_, message)| message);
        for message in [&operation.input]
            .into_iter()
            .chain(&operation.output)
            .chain(faults)
        {
            self.needs(&operation.place, &DataType::Message(message.clone()));
        }
        let (name, is_one_way) = (Quoted(&operation.name), operation.output.is_none());
        let takes_response =
            activity.value("outputVariable").is_some() || activity.child("fromParts").is_some();
        match (activity.kind(), activity.reference("faultName")) {
            ("invoke", _) if is_one_way && takes_response => {
                self.error(
                    activity,
                    "SA00047",
                    format!("{name} is one-way, so it has no response to keep"),
                );
            }
            ("reply", _) if is_one_way => {
                self.error(
                    activity,
                    "SA00058",
                    format!("{name} is one-way, so it takes no reply"),
                );
            }
            ("reply", Some(fault)) if operation.fault(&fault).is_none() => {
                self.error(
                    activity,
                    "SA00010",
                    format!("the operation {name} has no fault {fault}"),
                );
            }
            _ => {}
        }
    }

    fn data(&mut self, activity: Element<'a>, side: Side, message: Option<&Message>) {
        let Side {
            variable, parts, ..
        } = side;
        let (name, list) = (activity.value(variable), activity.child(parts));
        if name.is_some() && list.is_some() {
            self.error(
                activity,
                side.either,
                format!("use the {variable} or <{parts}>, and not both"),
            );
        }
        let data_type = name.and_then(|it| self.variable(activity, it));
        for part in activity.list(parts) {
            let name = part.value("toVariable").or(part.value("fromVariable"));
            if let Some(DataType::Message(_)) = name.and_then(|it| self.variable(part, it)) {
                self.warn(
                    part,
                    "SA00043",
                    "a part cannot be copied to or from a whole message",
                );
            }
        }
        let Some(message) = message else { return };
        let of = DataType::Message(message.name.clone());
        if let Some(data_type) = data_type
            && data_type != of
            && message
                .sole_element()
                .is_none_or(|it| data_type != DataType::Element(it.clone()))
        {
            self.error(
                activity,
                side.fitting,
                format!("the {variable} holds {data_type}, but the operation has {of}"),
            );
        }
        match list {
            Some(list) if message.parts.is_empty() => {
                self.error(
                    list,
                    "SA00047",
                    format!("{of} has no parts, so leave <{parts}> out"),
                );
            }
            Some(list) => self.parts(list, message),
            None if name.is_none() && !message.parts.is_empty() => {
                self.error(
                    activity,
                    "SA00047",
                    format!("{of} has parts, so it needs the {variable} or <{parts}>"),
                );
            }
            None => {}
        }
    }

    fn parts(&mut self, list: Element, message: &Message) {
        let is_sent = list.kind() == "toParts";
        let mut listed = BTreeSet::new();
        for (at, name) in list
            .members()
            .filter_map(|it| Some((it, it.value("part")?)))
        {
            listed.insert(name);
            if message.part(name).is_none() {
                let rule = if is_sent { "SA00054" } else { "SA00053" };
                self.error(at, rule, no_such_part(message, name));
            }
        }
        for part in message
            .parts
            .iter()
            .filter(|it| is_sent && !listed.contains(&*it.name))
        {
            self.error(
                list,
                "SA00050",
                format!("the part {} has no <toPart>", Quoted(&part.name)),
            );
        }
    }

    fn event_variable(&mut self, event: Element) {
        let types = ["messageType", "element"].map(|it| event.attribute(it));
        let types = types.iter().flatten().count();
        if types > 0 && event.child("fromParts").is_some() {
            self.error(
                event,
                "SA00085",
                "an event with <fromParts> has no messageType or element",
            );
        } else if types != usize::from(event.attribute("variable").is_some()) {
            self.error(
                event,
                "SA00090",
                "an event's variable goes together with one of messageType and element",
            );
        }
    }

    fn pattern(&mut self, activity: Element, correlation: Element, operation: Option<&Operation>) {
        let has_pattern = correlation.attribute("pattern").is_some();
        let has_response = operation.map(|it| it.output.is_some());
        let (rule, message) = match (activity.kind(), has_response, has_pattern) {
            ("invoke", Some(true), false) => (
                "SA00046",
                "the operation has a response, so the correlation needs a pattern",
            ),
            ("invoke", Some(false), true) => (
                "SA00046",
                "the operation is one-way, so the correlation has no pattern",
            ),
            ("invoke", ..) | (_, _, false) => return,
            _ => (
                "structure",
                "only the correlations of an <invoke> have a pattern",
            ),
        };
        self.error(correlation, rule, message);
    }

    fn correlation(&mut self, activity: Element<'a>, correlation: Element<'a>) {
        let Some(name) = correlation.value("set") else {
            return;
        };
        let Some(set) = self
            .declarations
            .find(Kind::CorrelationSet, name, correlation)
        else {
            let message = format!("no correlation set {} is declared here", Quoted(name));
            return self.unresolved(correlation, activity, ["undeclared", "SA00088"], message);
        };
        let pattern = correlation.value("pattern").unwrap_or("request");
        let messages = [
            (self.declarations.message(activity)).filter(|_| pattern.starts_with("request")),
            (self.declarations.response(activity)).filter(|_| pattern.ends_with("response")),
        ];
        let properties =
            properties_of(set.element).filter(|it| self.services.properties.contains_key(it));
        for property in properties {
            for message in messages.iter().flatten() {
                let of = DataType::Message(message.name.clone());
                let alias = self.services.message_alias(&property, message);
                if !self.is_alias(correlation, alias, &property, &of)
                    && activity.kind() == "onEvent"
                {
                    let (name, line) = (Quoted(name), line(set.element));
                    let message = format!(
                        "{name} means the set on line {line}, which does not fit the message"
                    );
                    self.error(correlation, "SA00088", message);
                }
            }
        }
    }

    fn exchanges(&mut self) {
        // By partner link and operation, then by message exchange.
        let mut conversations: BTreeMap<_, BTreeMap<usize, Exchange>> = BTreeMap::new();
        for activity in self.all(&["receive", "reply", "onMessage", "onEvent"]) {
            let exchange = match activity.value("messageExchange") {
                None => default_exchange_owner(activity),
                Some(name) => match self
                    .declarations
                    .find(Kind::MessageExchange, name, activity)
                {
                    Some(declaration) => declaration.element,
                    None => {
                        let message =
                            format!("no message exchange {} is declared here", Quoted(name));
                        self.unresolved(activity, activity, ["SA00061", "SA00089"], message);
                        continue;
                    }
                },
            };
            let Some(it) = self.declarations.interaction(activity) else {
                continue;
            };
            let exchanges =
                conversations.entry((it.partner_link.element.index(), &it.operation.name));
            let exchange = exchanges.or_default().entry(exchange.index()).or_default();
            match activity.kind() {
                "reply" => exchange.replies.push(activity),
                _ => exchange.request = Some(activity),
            }
        }
        let names_one = |it: &Element| it.attribute("messageExchange").is_some();
        for exchanges in conversations.values() {
            let unanswered = exchanges.values().filter(|it| it.replies.is_empty());
            let unanswered = unanswered.filter_map(|it| it.request).find(names_one);
            let unasked = exchanges.values().filter(|it| it.request.is_none());
            for &reply in unasked.flat_map(|it| &it.replies) {
                let message = match unanswered.map(line) {
                    Some(line) => format!(
                        "the request on line {line} is in another message exchange than this reply"
                    ),
                    None if names_one(&reply) => {
                        "nothing takes a request in this reply's message exchange".to_owned()
                    }
                    None => continue,
                };
                self.error(reply, "SA00061", message);
            }
        }
    }

    fn start_activities(&mut self) {
        let starts: Vec<_> = self
            .all(&["receive", "pick"])
            .filter(|it| it.is_start_activity())
            .collect();
        if starts.is_empty() {
            let message =
                "nothing starts the process: no <receive> or <pick> has createInstance=\"yes\"";
            self.error(self.sources.process.root(), "SA00015", message);
        }
        for alarm in starts.iter().filter_map(|it| it.child("onAlarm")) {
            self.error(
                alarm,
                "SA00062",
                "a <pick> that starts the process cannot have an <onAlarm>",
            );
        }
        if starts.len() > 1 {
            let takers = starts
                .iter()
                .flat_map(|&it| [it].into_iter().chain(it.members()));
            let takers = takers.filter(|it| matches!(it.kind(), "receive" | "onMessage"));
            self.rendezvous(&takers.collect::<Vec<_>>());
        }
    }

    /// Several start activities find the same instance by the correlation sets that they all join.
    fn rendezvous(&mut self, takers: &[Element<'a>]) {
        let declarations = self.declarations;
        let set = |it| {
            Some(
                declarations
                    .named(Kind::CorrelationSet, it, "set")?
                    .element
                    .index(),
            )
        };
        let correlations = || takers.iter().flat_map(|it| it.list("correlations"));
        let Some(mut common) = correlations()
            .next()
            .map(|_| correlations().filter_map(set).collect::<BTreeSet<_>>())
        else {
            return;
        };
        for &taker in takers {
            common = &common & &taker.list("correlations").filter_map(set).collect();
            if common.is_empty() {
                let message = "the start activities do not all share a correlation set";
                return self.error(taker, "SA00057", message);
            }
        }
        for correlation in
            correlations().filter(|&it| set(it).is_some_and(|it| common.contains(&it)))
        {
            if correlation.value("initiate") != Some("join") {
                let message = "all start activities share this set, so it needs initiate=\"join\"";
                self.error(correlation, "SA00057", message);
            }
        }
    }
}
