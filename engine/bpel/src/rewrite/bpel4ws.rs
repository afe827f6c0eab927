//! BPEL4WS 1.1: its activities and handlers. What is not mapped here is copied, for the rules to judge.

use tabane_wsdl::DataType;
use tabane_xml::{Document, Element, QName};

use super::bpel4ws_data::{Variables, variable_name};
use super::{Attributes, Writer, attributes_of};
use crate::namespaces::BPEL4WS;
use crate::{Finding, Sources};

/// BPEL4WS has one message exchange for the whole process, where WS-BPEL gives each event its own.
const EXCHANGE: &str = "process";

pub(super) struct Mapper<'a, 'f> {
    pub sources: &'a Sources<'f>,
    pub writer: Writer<'a>,
    pub variables: Variables<'a>,
    findings: Vec<Finding>,
    has_several_starts: bool,
    has_events: bool,
}

pub fn from_bpel4ws(sources: &mut Sources, process: &Document) -> String {
    let all = process.root().descendants();
    let mut mapper = Mapper {
        sources,
        writer: Writer::new(),
        variables: Variables::of(process),
        findings: Vec::new(),
        has_several_starts: all.clone().filter(|&it| starts(it)).count() > 1,
        has_events: all.clone().any(is_event),
    };
    mapper.element(process.root());
    let (text, findings) = (mapper.writer.text, mapper.findings);
    sources.findings.extend(findings);
    text
}

pub(super) fn kind<'a>(element: Element<'a>) -> &'a str {
    if element.namespace() == BPEL4WS {
        element.name()
    } else {
        ""
    }
}

fn starts(element: Element) -> bool {
    element.attribute("createInstance") == Some("yes")
}

fn is_event(element: Element) -> bool {
    kind(element) == "onMessage"
        && element
            .parent()
            .is_some_and(|it| kind(it) == "eventHandlers")
}

fn standard_fault(element: Element) -> Option<String> {
    let name = element.resolve(element.attribute("faultName")?)?;
    (name.namespace == BPEL4WS).then_some(name.local)
}

fn is_termination_handler(element: Element) -> bool {
    kind(element) == "catch" && standard_fault(element).as_deref() == Some("forcedTermination")
}

/// Whether it is an event that is answered in its own handler, or that answer.
fn stays_in_event(activity: Element) -> bool {
    let operation = |it: Element<'_>| {
        ["partnerLink", "operation"].map(|name| it.attribute(name).map(str::to_owned))
    };
    let is_alike = |it| operation(it) == operation(activity);
    match kind(activity) {
        "reply" => activity.ancestors().any(|it| is_event(it) && is_alike(it)),
        _ => {
            is_event(activity)
                && activity
                    .descendants()
                    .any(|it| kind(it) == "reply" && is_alike(it))
        }
    }
}

pub(super) fn take(attributes: &mut Attributes, name: &str) -> Option<String> {
    let at = attributes.iter().position(|(it, _)| *it == name)?;
    Some(attributes.remove(at).1)
}

impl<'a> Mapper<'a, '_> {
    pub fn refuse(&mut self, at: Element, message: String) {
        (self.findings).push(Finding::error(self.sources.place(at), "bpel4ws", message));
    }

    fn leave_out(&mut self, at: Element, message: &str) {
        (self.findings).push(Finding::warning(
            self.sources.place(at),
            "bpel4ws",
            message.to_owned(),
        ));
    }

    fn element(&mut self, element: Element<'a>) {
        let parent = element.parent().map_or("", kind);
        let mut attributes = self.attributes(element);
        let name = match (parent, kind(element)) {
            (_, "") => return self.writer.leaf(element, element.name(), &[], ""),
            (_, "partners" | "documentation") => return,
            (_, "from" | "to") => return self.spec(element, attributes),
            (_, "catch") => return self.catch(element, attributes),
            ("scope" | "process", "faultHandlers") => return self.fault_handlers(element),
            ("process", "compensationHandler") => {
                return self.leave_out(
                    element,
                    "nothing can run the process's own <compensationHandler>",
                );
            }
            ("eventHandlers", "onMessage") => return self.event(element, attributes),
            (_, "terminate") => "exit",
            (_, "switch") => "if",
            ("switch", "case") => "elseif",
            ("switch", "otherwise") => "else",
            (_, "compensate") if element.attribute("scope").is_some() => "compensateScope",
            (_, name) => name,
        };
        let join = take(&mut attributes, "joinCondition");
        let expressions = ["condition", "for", "until", "transitionCondition"]
            .map(|it| Some((it, take(&mut attributes, it)?)));
        let is_first_case = name == "elseif"
            && element
                .parent()
                .and_then(|it| it.children().find(|&it| kind(it) == "case"))
                == Some(element);
        if !is_first_case {
            self.writer.start(element, name, &attributes);
        }
        if name == "process" && self.has_events {
            self.writer.start(element, "messageExchanges", &[]);
            self.writer.leaf(
                element,
                "messageExchange",
                &[("name", EXCHANGE.to_owned())],
                "",
            );
            self.writer.end();
        }
        for (name, text) in expressions.into_iter().flatten() {
            self.expression(element, name, &text);
        }
        self.links(element, "targets", join);
        self.links(element, "sources", None);
        let needs_scope = (parent, name) == ("eventHandlers", "onAlarm");
        self.within(element, needs_scope.then_some("scope"), |it| {
            it.children(element, |_| true)
        });
        if !is_first_case {
            self.writer.end();
        }
    }

    fn within(&mut self, like: Element<'a>, name: Option<&str>, content: impl FnOnce(&mut Self)) {
        name.inspect(|name| self.writer.start(like, name, &[]));
        content(self);
        name.inspect(|_| self.writer.end());
    }

    fn children(&mut self, parent: Element<'a>, is_wanted: fn(Element) -> bool) {
        self.writer.escaped(parent.text().trim());
        for child in parent
            .children()
            .filter(|&it| is_wanted(it) && !matches!(kind(it), "source" | "target"))
        {
            self.element(child);
        }
    }

    fn links(&mut self, activity: Element<'a>, list: &str, join: Option<String>) {
        let mut ends = activity
            .children()
            .filter(|&it| list.strip_suffix('s') == Some(kind(it)))
            .peekable();
        self.within(
            activity,
            (ends.peek().is_some() || join.is_some()).then_some(list),
            |it| {
                join.inspect(|text| it.expression(activity, "joinCondition", text));
                ends.for_each(|end| it.element(end));
            },
        );
    }

    fn attributes(&mut self, element: Element<'a>) -> Attributes<'a> {
        let mut attributes = attributes_of(element);
        let holder = element.ancestors().nth(1);
        attributes.retain_mut(|(name, value)| {
            match (kind(element), *name, value.trim()) {
                ("process", "abstractProcess" | "enableInstanceCompensation" | "variableAccessSerializable", said) => {
                    if said != "no" {
                        self.refuse(element, format!("{name}=\"{said:.20}\" is not supported on a process"));
                    }
                    return false;
                }
                ("scope", "variableAccessSerializable", _) => *name = "isolated",
                ("compensate", "scope", _) => *name = "target",
                ("correlation", "pattern", "out") if holder.is_some_and(|it| it.attribute("outputVariable").is_none()) => return false,
                ("correlation", "pattern", "out") => *value = "request".to_owned(),
                ("correlation", "pattern", "in") => *value = "response".to_owned(),
                ("correlation", "pattern", "out-in") => *value = "request-response".to_owned(),
                ("correlation", "initiate", "yes") if self.is_one_of_several_starts(holder) => *value = "join".to_owned(),
                (_, "faultName", _) => match standard_fault(element).as_deref() {
                    Some("invalidReply") => *value = value.replace("invalidReply", "missingRequest"),
                    Some(fault @ "repeatedCompensation") => {
                        self.refuse(element, format!("the fault {fault} is not supported: a second compensation does nothing"));
                    }
                    _ => {}
                },
                ("variable", "name", written) | (_, "variable" | "inputVariable" | "outputVariable" | "faultVariable", written) => {
                    *value = variable_name(written);
                }
                _ => {}
            }
            true
        });
        if self.has_events
            && matches!(kind(element), "receive" | "reply" | "onMessage")
            && !stays_in_event(element)
        {
            attributes.push(("messageExchange", EXCHANGE.to_owned()));
        }
        attributes
    }

    fn is_one_of_several_starts(&self, taker: Option<Element>) -> bool {
        let start = taker.and_then(|it| {
            if kind(it) == "onMessage" {
                it.parent()
            } else {
                Some(it)
            }
        });
        self.has_several_starts && start.is_some_and(starts)
    }

    /// A `catch` of `forcedTermination` is the scope's termination handler.
    fn fault_handlers(&mut self, handlers: Element<'a>) {
        let (mut terminations, mut others): (Vec<_>, Vec<_>) = handlers
            .children()
            .partition(|&it| is_termination_handler(it));
        if handlers.parent().is_some_and(|it| kind(it) == "process") {
            for handler in terminations.drain(..) {
                self.leave_out(
                    handler,
                    "only a scope can be forced to terminate, so this never runs",
                );
            }
        }
        let comes_first = handlers
            .children()
            .next()
            .is_some_and(is_termination_handler);
        for is_termination in [comes_first, !comes_first] {
            if is_termination {
                for &handler in &terminations {
                    self.within(handler, Some("terminationHandler"), |it| {
                        it.children(handler, |_| true)
                    });
                }
            } else if !others.is_empty() {
                self.within(handlers, Some("faultHandlers"), |it| {
                    others.drain(..).for_each(|catch| it.element(catch))
                });
            }
        }
    }

    fn catch(&mut self, catch: Element<'a>, mut attributes: Attributes<'a>) {
        if is_termination_handler(catch) {
            self.refuse(
                catch,
                "only a <scope> can catch forcedTermination. Put one around this activity"
                    .to_owned(),
            );
        }
        let outer = self.own_variable(
            catch,
            &mut attributes,
            ["faultVariable", "faultMessageType", "faultElement"],
        );
        if outer.is_none()
            && catch.attribute("faultVariable").is_some()
            && let Some(message) = self.message_of_fault(catch)
        {
            attributes.extend(typed("faultMessageType", &message));
        }
        self.writer.start(catch, "catch", &attributes);
        self.handler(catch, outer);
        self.writer.end();
    }

    /// Some engines let a `catch` declare its variable, with the type of the WSDL fault that it names.
    pub fn message_of_fault(&self, catch: Element) -> Option<QName> {
        let fault = catch.resolve(catch.attribute("faultName")?)?;
        let mut operations = self
            .sources
            .services
            .port_types
            .values()
            .flat_map(|it| &it.operations);
        operations.find_map(|it| it.fault(&fault)).cloned()
    }

    fn event(&mut self, event: Element<'a>, mut attributes: Attributes<'a>) {
        let outer = self.own_variable(
            event,
            &mut attributes,
            ["variable", "messageType", "element"],
        );
        if let (None, Some(name)) = (&outer, event.attribute("variable")) {
            self.refuse(
                event,
                format!("no message variable `{name:.80}` is declared here"),
            );
        }
        self.writer.start(event, "onEvent", &attributes);
        (event.children().filter(|&it| kind(it) == "correlations")).for_each(|it| self.element(it));
        self.within(event, Some("scope"), |it| it.handler(event, outer));
        self.writer.end();
    }

    /// A handler fills a variable that is declared outside, and in WS-BPEL one of its own. This declares that one,
    /// and gives the name of the outer.
    fn own_variable(
        &self,
        handler: Element<'a>,
        attributes: &mut Attributes<'a>,
        names: [&'static str; 3],
    ) -> Option<String> {
        let [variable, as_message, as_element] = names;
        let typing = match self
            .variables
            .type_of(handler.attribute(variable)?, handler)?
        {
            DataType::Message(name) => typed(as_message, &name),
            DataType::Element(name) => typed(as_element, &name),
            DataType::Type(_) => return None,
        };
        let outer = take(attributes, variable)?;
        attributes.push((variable, received(&outer)));
        attributes.extend(typing);
        Some(outer)
    }

    /// The activity of a handler, after a copy of its own variable to the outer one.
    fn handler(&mut self, handler: Element<'a>, outer: Option<String>) {
        self.within(handler, outer.as_ref().map(|_| "sequence"), |it| {
            if let Some(outer) = &outer {
                it.writer.start(handler, "assign", &[]);
                it.writer.start(handler, "copy", &[]);
                it.writer
                    .leaf(handler, "from", &[("variable", received(outer))], "");
                it.writer
                    .leaf(handler, "to", &[("variable", outer.clone())], "");
                it.writer.end();
                it.writer.end();
            }
            it.children(handler, |it| kind(it) != "correlations");
        });
    }
}

fn received(variable: &str) -> String {
    format!("{variable}_received")
}

fn typed(attribute: &'static str, name: &QName) -> Attributes<'static> {
    vec![
        ("xmlns:received", name.namespace.clone()),
        (attribute, format!("received:{}", name.local)),
    ]
}
