//! A BPMN file as XML: its elements by id, and its vocabulary.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use tabane_model::{Diagnostic, Severity};
use tabane_xml::{Document, Element, Problem};

use crate::report::position;

pub mod namespaces {
    pub const MODEL: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";
    pub const FLOWABLE: &str = "http://flowable.org/bpmn";
    pub const ACTIVITI: &str = "http://activiti.org/bpmn";
    pub const CAMUNDA: &str = "http://camunda.org/schema/1.0/bpmn";
    pub const TABANE: &str = "urn:tabane:bpmn";

    /// The namespaces that share Flowable's vocabulary.
    pub const ENGINES: [&str; 3] = [FLOWABLE, ACTIVITI, CAMUNDA];
}

use namespaces::{ACTIVITI, ENGINES, FLOWABLE, MODEL};

/// Whose behaviour a file gets where the two disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Standard,
    /// The root element declares the namespace of Flowable or Activiti.
    Flowable,
}

/// Reads a file's XML, and checks that it is BPMN.
pub fn parse(bytes: &[u8]) -> Result<Document, Box<Diagnostic>> {
    let refuse = |code, message, place: Option<_>| {
        let mut diagnostic = Box::new(Diagnostic::new(Severity::Error, code, message));
        diagnostic.position = place.map(position);
        diagnostic
    };
    let document = Document::parse(bytes).map_err(|error| {
        let code = match error.problem {
            Problem::Encoding => "encoding",
            Problem::Syntax => "xml-syntax",
            Problem::TooLarge => "too-large",
            Problem::TooDeep => "too-deep",
        };
        refuse(code, error.message, error.position)
    })?;
    let root = document.root();
    if root.kind() != "definitions" {
        let message =
            format!("the outermost element is not <definitions> in the namespace {MODEL}");
        return Err(refuse("not-bpmn", message, Some(root.position())));
    }
    Ok(document)
}

pub struct File<'a> {
    pub root: Element<'a>,
    pub dialect: Dialect,
    /// Of elements that share an id, the first.
    ids: HashMap<&'a str, Element<'a>, RandomState>,
    /// The activity that an association from each element leads to.
    associated: HashMap<usize, Element<'a>, RandomState>,
}

impl<'a> File<'a> {
    pub fn new(document: &'a Document) -> Self {
        let root = document.root();
        let mut ids = HashMap::default();
        for element in root.descendants().filter(|it| !it.kind().is_empty()) {
            if !element.id().is_empty() {
                ids.entry(element.id()).or_insert(element);
            }
        }
        let mut declared = root.attributes().filter(|it| it.declares_namespace());
        let dialect = match declared.any(|it| [FLOWABLE, ACTIVITI].contains(&it.value)) {
            true => Dialect::Flowable,
            false => Dialect::Standard,
        };
        let mut file = Self {
            root,
            dialect,
            ids,
            associated: HashMap::default(),
        };
        for association in root.descendants().filter(|it| it.kind() == "association") {
            if let [Some(source), Some(target)] =
                ["sourceRef", "targetRef"].map(|end| file.follow(association, end))
                && target.is_activity()
            {
                file.associated.entry(source.index()).or_insert(target);
            }
        }
        file
    }

    /// The element that a reference names, with or without a prefix.
    pub fn find(&self, reference: &str) -> Option<Element<'a>> {
        let reference = reference.trim();
        let local = || self.ids.get(reference.split_once(':')?.1);
        self.ids.get(reference).or_else(local).copied()
    }

    /// The element that an attribute such as `targetRef` names.
    pub fn follow(&self, element: Element<'a>, attribute: &str) -> Option<Element<'a>> {
        self.find(element.attribute(attribute)?)
    }

    /// An event's definitions, whether written inside it or referred to.
    pub fn event_definitions(&self, event: Element<'a>) -> Vec<Element<'a>> {
        let resolve = |child: Element<'a>| match child.kind() {
            "eventDefinitionRef" => self.find(child.text()),
            kind => kind.ends_with("EventDefinition").then_some(child),
        };
        let standard = event.children().filter_map(resolve);
        standard
            .chain(event.extensions("variableListenerEventDefinition"))
            .collect()
    }

    /// The activity that undoes, if this is a compensation boundary event.
    pub fn compensation_activity(&self, event: Element<'a>) -> Option<Element<'a>> {
        let activity = *self.associated.get(&event.index())?;
        let mut definitions = self.event_definitions(event).into_iter();
        definitions
            .any(|it| it.kind() == "compensateEventDefinition")
            .then_some(activity)
    }

    /// The processes that are not marked `isExecutable="false"`.
    pub fn executable_processes(&self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let processes = self.root.all("process");
        processes.filter(|process| process.flag("isExecutable") != Some(false))
    }
}

/// What an XML element means in BPMN.
pub trait Bpmn<'a>: Copy {
    /// Its name if it is of BPMN's own namespace, or else the empty text.
    fn kind(self) -> &'a str;

    /// The empty text if it has none.
    fn id(self) -> &'a str;

    /// The children of a kind.
    fn all(self, kind: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a, Self>;

    fn child(self, kind: &'static str) -> Option<Element<'a>> {
        self.all(kind).next()
    }

    /// An attribute's value without the space around it, unless that leaves nothing.
    fn value(self, attribute: &str) -> Option<&'a str>;

    fn flag(self, attribute: &str) -> Option<bool> {
        self.value(attribute).map(is_true)
    }

    /// Like [`value`](Self::value), for an attribute such as `flowable:assignee`.
    fn setting(self, name: &str) -> Option<&'a str>;

    /// The extension elements of a name, such as `flowable:field`.
    fn extensions(self, name: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a, Self>;

    fn is_task(self) -> bool {
        family(self.kind()) == Some(Family::Task)
    }

    fn is_sub_process(self) -> bool {
        family(self.kind()) == Some(Family::SubProcess)
    }

    fn is_event_sub_process(self) -> bool {
        self.is_sub_process() && self.flag("triggeredByEvent") == Some(true)
    }

    fn is_activity(self) -> bool {
        matches!(
            family(self.kind()),
            Some(Family::Task | Family::SubProcess | Family::Call)
        )
    }

    fn is_gateway(self) -> bool {
        family(self.kind()) == Some(Family::Gateway)
    }

    fn is_event(self) -> bool {
        family(self.kind()) == Some(Family::Event)
    }

    /// Whether sequence flows can join it to others in a process.
    fn is_flow_node(self) -> bool {
        family(self.kind()).is_some()
    }
}

#[derive(PartialEq, Eq)]
enum Family {
    Task,
    SubProcess,
    Call,
    Gateway,
    Event,
}

/// What sort of flow node an element of this kind is, if it is one.
fn family(kind: &str) -> Option<Family> {
    match kind {
        "" | "implicitThrowEvent" => None,
        "task" | "businessRuleTask" | "manualTask" | "receiveTask" | "scriptTask" | "sendTask"
        | "serviceTask" | "userTask" => Some(Family::Task),
        "subProcess" | "transaction" | "adHocSubProcess" => Some(Family::SubProcess),
        "callActivity" => Some(Family::Call),
        _ if kind.ends_with("Gateway") => Some(Family::Gateway),
        _ => kind.ends_with("Event").then_some(Family::Event),
    }
}

pub(crate) fn is_true(text: &str) -> bool {
    text == "1" || text.eq_ignore_ascii_case("true")
}

pub(crate) fn filled(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

impl<'a> Bpmn<'a> for Element<'a> {
    fn kind(self) -> &'a str {
        if self.namespace() == MODEL {
            self.name()
        } else {
            ""
        }
    }

    fn id(self) -> &'a str {
        self.value("id").unwrap_or_default()
    }

    fn all(self, kind: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.children().filter(move |child| child.kind() == kind)
    }

    fn value(self, attribute: &str) -> Option<&'a str> {
        filled(self.attribute(attribute)?)
    }

    fn setting(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.attributes();
        let found = attributes.find(|it| it.name == name && ENGINES.contains(&it.namespace));
        filled(found?.value)
    }

    fn extensions(self, name: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let elements = self.all("extensionElements").flat_map(Element::children);
        elements.filter(move |it| it.name() == name && ENGINES.contains(&it.namespace()))
    }
}
