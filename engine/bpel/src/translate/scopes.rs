//! Scopes, what they declare, and their handlers.

use std::cmp::Reverse;

use tabane_model::definition::{
    Activity, CorrelationSet, EventHandler, FaultHandler, Handlers, Kind as Does, Scope, Sequence,
    Trigger, Variable,
};
use tabane_wsdl::DataType;
use tabane_xml::Element;
use tabane_xmlexpr::{fault_name, quote_text};

use super::{Translator, inherits};
use crate::declarations::Kind;
use crate::syntax::Bpel;

fn name_of(element: Element) -> String {
    element.value("name").unwrap_or_default().to_owned()
}

impl<'a> Translator<'a, '_> {
    /// A scope or the process, without its handlers.
    pub(super) fn scope(&mut self, element: Element<'a>) -> Scope {
        let event = element.parent().filter(|it| it.kind() == "onEvent");
        let mut variables = event.map(|it| self.event_variables(it)).unwrap_or_default();
        for link in element.list("partnerLinks") {
            variables.extend(self.partner_link(link));
        }
        for declared in element.list("variables") {
            let initial = declared.child("from").map(|it| self.selection(it).into());
            variables.push(self.variable(&name_of(declared), declared, initial));
        }
        let sets = element.list("correlationSets");
        let mut exchanges: Vec<_> = element.list("messageExchanges").map(name_of).collect();
        if self.names.has_default_exchange(element) {
            exchanges.push(self.names.default_exchange.clone());
        }
        Scope {
            variables,
            correlation_sets: sets.map(|it| self.correlation_set(it, event)).collect(),
            exchanges,
            exit_on_standard_fault: inherits(element, "exitOnStandardFault"),
            isolated: element.says_yes("isolated"),
            body: Box::new(self.body(element)),
            ..Scope::default()
        }
    }

    fn variable(&mut self, name: &str, at: Element<'a>, initial: Option<String>) -> Variable {
        Variable {
            name: name.to_owned(),
            xml: self.type_at(name, at).map(|it| self.xml_type(&it)),
            initial,
            ..Variable::default()
        }
    }

    /// Serves the link's own role, and gives the variable for the address of its partner.
    fn partner_link(&mut self, element: Element<'a>) -> Option<Variable> {
        let link = self
            .declarations
            .named(Kind::PartnerLink, element, "name")?;
        if element.value("myRole").is_some() {
            self.serve(link);
        }
        let port_type = &self.declarations.port_type(link, "partnerRole")?.name;
        let address = self
            .sources
            .services
            .port(port_type)
            .map(|(it, _)| &it.address);
        let is_early = element.value("initializePartnerRole") != Some("no");
        Some(Variable {
            name: self.names.partner(link.name).to_owned(),
            xml: Some(format!("partner {}", self.name(port_type))),
            initial: (address.filter(|it| is_early && it.contains("://"))).map(|it| quote_text(it)),
            ..Variable::default()
        })
    }

    fn event_variables(&mut self, event: Element<'a>) -> Vec<Variable> {
        let message = self.declarations.message(event);
        let targets = self.targets(event, "variable", message, &self.names.event);
        let declare = |(name, initial)| self.variable(name, event, Some(initial));
        targets.into_iter().map(declare).collect()
    }

    fn correlation_set(&mut self, set: Element<'a>, event: Option<Element<'a>>) -> CorrelationSet {
        let key = event.and_then(|event| {
            let mut correlations = event.list("correlations");
            let correlation = correlations.find(|it| it.value("set") == set.value("name"))?;
            let (message, holder) = (self.declarations.message(event)?, self.names.event.clone());
            Some(self.key(correlation, message, &holder))
        });
        CorrelationSet {
            name: name_of(set),
            key,
            shared: !self.unique_sets.contains(&set.index()),
        }
    }

    /// Those of the process, a scope or an `invoke`.
    pub(super) fn handlers(&mut self, element: Element<'a>) -> Handlers {
        let is_catch = |it: &Element| matches!(it.kind(), "catch" | "catchAll");
        let inline = element.members().filter(is_catch);
        let mut catches: Vec<_> = element.list("faultHandlers").chain(inline).collect();
        catches.sort_by_key(|&it| self.precedence(it));
        let mut handler = |kind| element.child(kind).map(|it| Box::new(self.body(it)));
        Handlers {
            on_compensate: handler("compensationHandler"),
            on_terminate: handler("terminationHandler"),
            on_fault: catches.into_iter().map(|it| self.catch(it)).collect(),
            on_event: (element.list("eventHandlers").map(|it| self.on_event(it))).collect(),
        }
    }

    fn caught_type(&self, catch: Element<'a>) -> Option<DataType> {
        self.type_at(catch.value("faultVariable")?, catch)
    }

    /// The kernel tries the handlers that name a fault before the others, and each group in order.
    fn precedence(&self, catch: Element<'a>) -> (u8, Reverse<usize>) {
        match self.caught_type(catch) {
            Some(DataType::Element(name)) => {
                let heads = self.sources.services.schemas.substitution_heads(&name);
                (1, Reverse(heads.len()))
            }
            Some(_) => (0, Reverse(0)),
            None => (2, Reverse(0)),
        }
    }

    fn catch(&mut self, element: Element<'a>) -> FaultHandler {
        let (variable, mut body) = (element.value("faultVariable"), self.body(element));
        // A scope that was the body would take the variable as one of its own.
        if variable.is_some() && matches!(body.kind, Does::Scope(_)) {
            let steps = vec![body];
            body = Activity::new(
                self.names.extra(element, "sequence"),
                Does::Sequence(Sequence { steps }),
            );
            body.hidden = true;
        }
        FaultHandler {
            id: self.names.id(element),
            fault: element.reference("faultName").map(|it| fault_name(&it)),
            variable: variable.map(str::to_owned),
            xml: self.caught_type(element).map(|it| self.xml_type(&it)),
            body: Some(body),
            ..FaultHandler::default()
        }
    }

    fn on_event(&mut self, element: Element<'a>) -> EventHandler {
        let mut handler = self.branch(element, false);
        if element.kind() == "onEvent" {
            (handler.variable, handler.output) = (Some(self.names.event.clone()), None);
        }
        handler
    }

    /// A branch of a `pick`, or an event handler.
    pub(super) fn branch(&mut self, element: Element<'a>, start: bool) -> EventHandler {
        let mut handler = match element.kind() {
            "onAlarm" => {
                EventHandler::new(self.names.id(element), Trigger::Timer(self.timer(element)))
            }
            _ => self.on_message(element, start),
        };
        handler.body = Some(self.body(element));
        handler
    }
}
