//! Activities that take, answer or send a message, and their correlations.

use indexmap::IndexMap;
use tabane_model::definition::{
    Assignment, Correlation, EventHandler, Initiate, Invoke, Payload, Receive, Reply, Trigger,
};
use tabane_wsdl::{DataType, Message};
use tabane_xml::Element;
use tabane_xmlexpr::{
    ADDRESS_FIELD, OPERATION_FIELD, PORT_TYPE_FIELD, SOAP_TOPIC, fault_name, key_kind,
    message_name, quote_text,
};

use super::Translator;
use super::expressions::variable;
use crate::declarations::{Declaration, Kind};
use crate::syntax::Bpel;

fn initiate(correlation: Element) -> Initiate {
    match correlation.value("initiate") {
        Some("yes") => Initiate::Yes,
        Some("join") => Initiate::Join,
        _ => Initiate::No,
    }
}

impl<'a> Translator<'a, '_> {
    /// The name under which the process serves a partner link's own role.
    pub(super) fn serve(&mut self, link: Declaration<'a>) -> String {
        let port_type = self.declarations.port_type(link, "myRole");
        let port_type = port_type.map(|it| self.name(&it.name)).unwrap_or_default();
        let mut name = link.name.to_owned();
        // Links of two scopes may share a name.
        while *(self.xml.serves.entry(name.clone())).or_insert(port_type.clone()) != port_type {
            name.push('_');
        }
        name
    }

    /// The name of the message that it takes or answers, and its exchange if there is an answer.
    fn conversation(&mut self, element: Element<'a>) -> (String, Option<String>) {
        let Some(interaction) = self.declarations.interaction(element) else {
            return Default::default();
        };
        let (served, operation) = (self.serve(interaction.partner_link), interaction.operation);
        let exchange = (element.value("messageExchange")).unwrap_or(&self.names.default_exchange);
        let exchange = operation.output.as_ref().map(|_| exchange.to_owned());
        (message_name(&served, &operation.name), exchange)
    }

    /// The key of a correlation set in a message, which is in the variable `holder`.
    pub(super) fn key(
        &mut self,
        correlation: Element<'a>,
        message: &Message,
        holder: &str,
    ) -> String {
        let services = &self.sources.services;
        let set = self
            .declarations
            .named(Kind::CorrelationSet, correlation, "set");
        let properties = set.iter().flat_map(|set| {
            let written = set.element.value("properties").unwrap_or_default();
            (written.split_whitespace()).filter_map(|it| set.element.resolve(it))
        });
        let mut arguments = Vec::new();
        for name in properties {
            let found = services.message_alias(&name, message).and_then(|alias| {
                let part = alias
                    .part
                    .as_ref()
                    .map_or(message.parts.first(), |it| message.part(it))?;
                let is_node = self.is_node(Some(part.content.clone()), None);
                Some(self.queried(
                    variable(holder, Some(&part.name)),
                    alias.query.as_ref(),
                    is_node,
                ))
            });
            match found.zip(services.properties.get(&name)) {
                Some((value, property)) => {
                    let kind = key_kind(&property.content, &services.schemas);
                    arguments.extend([quote_text(kind), value]);
                }
                None => {
                    let problem = format!("no alias says where {} has {name}", message.name);
                    self.refuse(correlation, "SA00021", problem);
                }
            }
        }
        format!("tabane:key({})", arguments.join(", "))
    }

    fn correlation(&mut self, correlation: Element<'a>, message: &Message) -> Correlation {
        Correlation {
            set: correlation.value("set").unwrap_or_default().to_owned(),
            key: self.key(correlation, message, "message"),
            initiate: initiate(correlation),
            on_result: false,
        }
    }

    /// Whether a correlation of an `onEvent` is with a set of the handler's own scope, which the message starts.
    pub(super) fn is_of_own_scope(&self, correlation: Element<'a>, event: Element<'a>) -> bool {
        let set = self
            .declarations
            .named(Kind::CorrelationSet, correlation, "set");
        event.kind() == "onEvent" && set.is_some_and(|it| it.owner.parent() == Some(event))
    }

    fn correlations(&mut self, element: Element<'a>) -> Vec<Correlation> {
        let Some(message) = self.declarations.message(element) else {
            return Vec::new();
        };
        let mut correlations = Vec::new();
        for correlation in element.list("correlations") {
            if !self.is_of_own_scope(correlation, element) {
                correlations.push(self.correlation(correlation, message));
            } else if initiate(correlation) == Initiate::No {
                let problem =
                    "a set of the handler's own scope has no key when the message arrives";
                self.refuse(correlation, "unreachable", problem.to_owned());
            }
        }
        correlations
    }

    /// The variables that a message goes to, each with what it gets of `holder`.
    pub(super) fn targets(
        &self,
        element: Element<'a>,
        attribute: &str,
        message: Option<&Message>,
        holder: &str,
    ) -> Vec<(&'a str, String)> {
        let whole = element.value(attribute).map(|name| {
            let part = message.and_then(|it| it.parts.first());
            match (self.type_at(name, element), part) {
                (Some(DataType::Element(_)), Some(part)) => {
                    let part = variable(holder, Some(&part.name));
                    (name, format!("tabane:keepingName({part})"))
                }
                _ => (name, variable(holder, None)),
            }
        });
        let parts = element.list("fromParts");
        let parts = parts
            .filter_map(|it| Some((it.value("toVariable")?, variable(holder, it.value("part")))));
        whole.into_iter().chain(parts).collect()
    }

    fn output(
        &self,
        element: Element<'a>,
        attribute: &str,
        message: Option<&Message>,
        holder: &str,
    ) -> Option<Vec<Assignment>> {
        let targets = self
            .targets(element, attribute, message, holder)
            .into_iter();
        let assignments = targets.map(|(name, value)| Assignment {
            to: variable(name, None),
            value,
        });
        Some(assignments.collect())
    }

    /// Each part of the message that an activity sends.
    fn parts(&mut self, element: Element<'a>, attribute: &str) -> IndexMap<String, String> {
        let whole = element.value(attribute);
        let is_message = whole.and_then(|it| self.type_at(it, element));
        let is_message = matches!(is_message, Some(DataType::Message(_)));
        let mut fields = IndexMap::new();
        for part in (self.declarations.message(element).iter()).flat_map(|it| &it.parts) {
            let mut given = element.list("toParts");
            let given = given.find(|it| it.value("part") == Some(&part.name));
            let value = match (whole, given.and_then(|it| it.value("fromVariable"))) {
                (Some(name), _) => variable(name, is_message.then_some(&*part.name)),
                (None, name) => {
                    let holder = quote_text(&self.name(&part.holder()));
                    format!("tabane:element({holder}, ${})", name.unwrap_or_default())
                }
            };
            fields.insert(part.name.clone(), value);
        }
        fields
    }

    pub(super) fn receive(&mut self, element: Element<'a>, start: bool) -> Receive {
        let ((message, exchange), correlate) =
            (self.conversation(element), self.correlations(element));
        let has_key = correlate.iter().any(|it| it.initiate == Initiate::No);
        if !start && !has_key && !self.unaddressed.contains(&message) {
            self.unaddressed.push(message.clone());
        }
        let taken = self.declarations.message(element);
        Receive {
            message,
            start,
            exchange,
            correlate,
            output: self.output(element, "variable", taken, "message"),
        }
    }

    /// An `onMessage` or an `onEvent`, without its body.
    pub(super) fn on_message(&mut self, element: Element<'a>, start: bool) -> EventHandler {
        let receive = self.receive(element, start);
        EventHandler {
            exchange: receive.exchange,
            correlate: receive.correlate,
            output: receive.output,
            ..EventHandler::new(self.names.id(element), Trigger::Message(receive.message))
        }
    }

    pub(super) fn reply(&mut self, element: Element<'a>) -> Reply {
        let (message, exchange) = self.conversation(element);
        let whole = element.value("variable");
        let data = match whole.and_then(|name| Some((name, self.type_at(name, element)?))) {
            Some((name, DataType::Message(_))) => Payload::Value(variable(name, None)),
            _ => Payload::Fields(self.parts(element, "variable")),
        };
        Reply {
            message,
            exchange,
            data: Some(data),
            fault: element.reference("faultName").map(|it| fault_name(&it)),
            correlate: self.correlations(element),
        }
    }

    pub(super) fn invoke(&mut self, element: Element<'a>) -> Invoke {
        let Some(interaction) = self.declarations.interaction(element) else {
            return Invoke::default();
        };
        let partner = variable(self.names.partner(interaction.partner_link.name), None);
        let mut input = IndexMap::from([
            (ADDRESS_FIELD.to_owned(), partner),
            (
                PORT_TYPE_FIELD.to_owned(),
                quote_text(&self.name(&interaction.port_type.name)),
            ),
            (
                OPERATION_FIELD.to_owned(),
                quote_text(&interaction.operation.name),
            ),
        ]);
        input.extend(self.parts(element, "inputVariable"));
        let (request, response) = (
            self.declarations.message(element),
            self.declarations.response(element),
        );
        let mut correlate = Vec::new();
        for correlation in element.list("correlations") {
            let pattern = correlation.value("pattern").unwrap_or("request");
            let request = request.filter(|_| pattern != "response");
            correlate.extend(request.map(|it| self.correlation(correlation, it)));
            if let Some(response) = response.filter(|_| pattern != "request") {
                let mut answer = self.correlation(correlation, response);
                answer.on_result = true;
                if request.is_some() {
                    answer.initiate = Initiate::No;
                }
                correlate.push(answer);
            }
        }
        Invoke {
            topic: SOAP_TOPIC.to_owned(),
            input: Some(Payload::Fields(input)),
            output: self.output(element, "outputVariable", response, "result"),
            correlate,
            ..Invoke::default()
        }
    }
}
