//! What the schema of executable processes allows, but for the order of elements.

use std::collections::BTreeSet;

use tabane_model::Quoted;
use tabane_wsdl::namespaces::XSI;
use tabane_xml::{Attribute, Element, XML_NAMESPACE, is_name};

use super::Checker;
use crate::declarations::Map;
use crate::namespaces::BPEL;
use crate::syntax::{Bpel, XPATH};

/// An element, or `parent/element`, with its attributes and its children.
///
/// A piece is needed once, unless it ends in `?`, `*` or `+`. `a|b` is either child. `(text)` allows text. An
/// attribute's value is a name without a prefix, unless [`VALUES`] says otherwise.
#[rustfmt::skip]
const GRAMMAR: [(&str, &str, &str); 66] = [
    ("process", "name targetNamespace queryLanguage? expressionLanguage? suppressJoinFailure? exitOnStandardFault?",
        "extensions? import* partnerLinks? messageExchanges? variables? correlationSets? faultHandlers? \
         eventHandlers? activity"),
    ("scope", "isolated? exitOnStandardFault?",
        "partnerLinks? messageExchanges? variables? correlationSets? faultHandlers? compensationHandler? \
         terminationHandler? eventHandlers? activity"),
    ("extensions", "", "extension*"),
    ("extension", "namespace mustUnderstand", ""),
    ("import", "namespace? location? importType", ""),
    ("partnerLinks", "", "partnerLink*"),
    ("partnerLink", "name partnerLinkType myRole? partnerRole? initializePartnerRole?", ""),
    ("messageExchanges", "", "messageExchange*"),
    ("messageExchange", "name", ""),
    ("variables", "", "variable*"),
    ("variable", "name messageType? type? element?", "from?"),
    ("correlationSets", "", "correlationSet*"),
    ("correlationSet", "name properties", ""),

    ("faultHandlers", "", "catch* catchAll?"),
    ("catch", "faultName? faultVariable? faultMessageType? faultElement?", "activity"),
    ("catchAll|compensationHandler|terminationHandler|else", "", "activity"),
    ("eventHandlers", "", "onEvent* onAlarm*"),
    ("onEvent", "partnerLink portType? operation variable? messageExchange? messageType? element?",
        "correlations? fromParts? scope"),
    ("eventHandlers/onAlarm", "", "for|until? repeatEvery? scope"),
    ("throw", "faultName faultVariable?", ""),
    ("compensateScope", "target", ""),
    ("compensate", "", ""),
    ("rethrow", "", ""),
    ("exit", "", ""),
    ("empty", "", ""),

    ("invoke", "partnerLink portType? operation inputVariable? outputVariable?",
        "correlations? catch* catchAll? compensationHandler? toParts? fromParts?"),
    ("receive", "partnerLink portType? operation variable? messageExchange? createInstance?",
        "correlations? fromParts?"),
    ("reply", "partnerLink portType? operation variable? messageExchange? faultName?", "correlations? toParts?"),
    ("pick", "createInstance?", "onMessage+ onAlarm*"),
    ("onMessage", "partnerLink portType? operation variable? messageExchange?", "correlations? fromParts? activity"),
    ("onAlarm", "", "for|until activity"),
    ("correlations", "", "correlation+"),
    ("correlation", "set initiate? pattern?", ""),
    ("fromParts", "", "fromPart+"),
    ("fromPart", "part toVariable", ""),
    ("toParts", "", "toPart+"),
    ("toPart", "part fromVariable", ""),

    ("assign", "validate?", "copy|extensionAssignOperation+"),
    ("extensionAssignOperation", "", ""),
    ("copy", "keepSrcElementName? ignoreMissingFromData?", "from to"),
    ("from", "expressionLanguage? variable? part? property? partnerLink? endpointReference?", "literal|query? (text)"),
    ("to", "expressionLanguage? variable? part? property? partnerLink?", "query? (text)"),
    ("query", "queryLanguage?", "(text)"),
    ("literal", "", "(text)"),
    ("validate", "variables", ""),

    ("sequence", "", "activity+"),
    ("if", "", "condition activity elseif* else?"),
    ("elseif", "", "condition activity"),
    ("while", "", "condition activity"),
    ("repeatUntil", "", "activity condition"),
    ("forEach", "counterName parallel", "startCounterValue finalCounterValue completionCondition? scope"),
    ("completionCondition", "", "branches?"),
    ("wait", "", "for|until"),
    ("flow", "", "links? activity+"),
    ("links", "", "link*"),
    ("link", "name", ""),
    ("targets", "", "joinCondition? target+"),
    ("target", "linkName", ""),
    ("sources", "", "source+"),
    ("source", "linkName", "transitionCondition?"),

    ("branches", "expressionLanguage? successfulBranchesOnly?", "(text)"),
    ("condition|joinCondition|transitionCondition", "expressionLanguage?", "(text)"),
    ("for|until|repeatEvery", "expressionLanguage?", "(text)"),
    ("startCounterValue|finalCounterValue", "expressionLanguage?", "(text)"),
    ("extensionActivity", "", ""),
    ("activity", "name? suppressJoinFailure?", "targets? sources?"),
];

#[derive(Clone, Copy)]
enum Value {
    Name,
    QName,
    ListOf(&'static Value),
    OneOf(&'static str),
    Language,
    Any,
}

#[rustfmt::skip]
const VALUES: [(&str, Value); 9] = [
    ("suppressJoinFailure exitOnStandardFault isolated mustUnderstand initializePartnerRole createInstance validate \
      keepSrcElementName ignoreMissingFromData parallel successfulBranchesOnly", Value::OneOf("yes, no")),
    ("initiate", Value::OneOf("yes, join, no")),
    ("pattern", Value::OneOf("request, response, request-response")),
    ("endpointReference", Value::OneOf("myRole, partnerRole")),
    ("partnerLinkType messageType type element faultName faultMessageType faultElement portType property", Value::QName),
    ("properties", Value::ListOf(&Value::QName)),
    ("variables", Value::ListOf(&Value::Name)),
    ("queryLanguage expressionLanguage", Value::Language),
    ("targetNamespace namespace location importType", Value::Any),
];

const OWN_NAMESPACES: [&str; 4] = ["", BPEL, XSI, XML_NAMESPACE];
/// An extension directly inside one of these is meant to do something, so each is reported.
const HOLDERS_OF_WORK: [&str; 4] = ["sequence", "flow", "assign", "extensionAssignOperation"];

#[derive(Clone, Default)]
struct Form {
    attributes: Vec<Piece>,
    children: Vec<Piece>,
    has_text: bool,
}

#[derive(Clone, Copy)]
struct Piece {
    name: &'static str,
    is_needed: bool,
    repeats: bool,
}

impl Piece {
    fn all(pieces: &'static str) -> impl Iterator<Item = Self> {
        let pieces = pieces.split_whitespace().filter(|&it| it != "(text)");
        pieces.map(|it| Self {
            name: it.trim_end_matches(['?', '*', '+']),
            is_needed: !it.ends_with(['?', '*']),
            repeats: it.ends_with(['*', '+']),
        })
    }

    fn takes(self, child: Element) -> bool {
        match self.name {
            "activity" => child.is_activity() || child.kind() == "extensionActivity",
            names => names.split('|').any(|it| it == child.kind()),
        }
    }

    fn described(self) -> String {
        match self.name {
            "activity" => self.name.to_owned(),
            names => format!("<{}>", names.replace('|', "> or <")),
        }
    }
}

fn form_of(parent: &str, element: Element) -> Option<Form> {
    let row = |key: &str| (GRAMMAR.iter()).find(|row| row.0.split('|').any(|it| it == key));
    let kind = element.kind();
    let own = row(&format!("{parent}/{kind}")).or_else(|| row(kind))?;
    let standard = row("activity").filter(|_| element.is_activity());
    let mut form = Form::default();
    for (_, attributes, children) in [own].into_iter().chain(standard) {
        form.attributes.extend(Piece::all(attributes));
        form.children.extend(Piece::all(children));
        form.has_text |= children.ends_with("(text)");
    }
    Some(form)
}

impl Checker<'_> {
    pub(super) fn structure(&mut self) {
        let mut forms = Map::default();
        let values = VALUES
            .iter()
            .flat_map(|&(names, value)| names.split_whitespace().map(move |name| (name, value)));
        let values: Map<_, _> = values.collect();
        for &element in self.elements {
            let parent = element.parent().map_or("", Bpel::kind);
            let form = forms.entry((parent, element.kind()));
            if let Some(form) = form.or_insert_with(|| form_of(parent, element)) {
                self.attributes(element, form, &values);
                self.children(element, form);
            }
        }
        self.extensions();
        for alarm in self.all(&["eventHandlers"]).flat_map(Bpel::members) {
            if alarm.kind() == "onAlarm" && alarm.members().all(|it| it.kind() == "scope") {
                let message = "<onAlarm> needs <for>, <until> or <repeatEvery>";
                self.error(alarm, "structure", message);
            }
        }
        for choice in self.all(&["if"]) {
            let mut after_else = choice.members().skip_while(|it| it.kind() != "else");
            if let Some(late) = after_else.find(|it| it.kind() == "elseif") {
                self.error(late, "structure", "<elseif> cannot follow <else>");
            }
        }
    }

    fn attributes(&mut self, element: Element, form: &Form, values: &Map<&str, Value>) {
        let kind = element.kind();
        let is_ours = |it: &Attribute| matches!(it.namespace, "" | BPEL) && it.name != "xmlns";
        for it in element.attributes().filter(is_ours) {
            if it.namespace == BPEL || form.attributes.iter().all(|known| known.name != it.name) {
                let name = Quoted(&element.document().text()[it.span.start..it.value_span.start]);
                let name = Quoted(name.0.trim_end_matches(['"', '\'', '=', ' ']));
                self.error(
                    element,
                    "structure",
                    format!("<{kind}> has no attribute {name}"),
                );
            } else {
                let value = values.get(it.name).copied().unwrap_or(Value::Name);
                self.value(element, it.name, it.value.trim(), value);
            }
        }
        for Piece { name, .. } in form.attributes.iter().filter(|it| it.is_needed) {
            if element.attribute(name).is_none() {
                self.error(
                    element,
                    "structure",
                    format!("<{kind}> needs the attribute {name}"),
                );
            }
        }
    }

    fn value(&mut self, element: Element, name: &str, text: &str, value: Value) {
        let flaw = match value {
            Value::Name if !is_name(text) => "is not a name without spaces or a prefix".to_owned(),
            Value::QName if element.resolve(text).is_none() => {
                "is not a name, or no xmlns declares its prefix".to_owned()
            }
            Value::OneOf(words) if words.split(", ").all(|it| it != text) => {
                format!("is not one of {words}")
            }
            Value::Language if !XPATH.contains(&text) => {
                return self.error(element, "SA00004", unknown_language(text));
            }
            Value::ListOf(_) if text.is_empty() => "is empty".to_owned(),
            Value::ListOf(&item) => {
                return (text.split_whitespace())
                    .for_each(|it| self.value(element, name, it, item));
            }
            _ => return,
        };
        self.error(
            element,
            "structure",
            format!("the {name} {} {flaw}", Quoted(text)),
        );
    }

    fn children(&mut self, element: Element, form: &Form) {
        let kind = element.kind();
        for child in element.members() {
            if !form.children.iter().any(|it| it.takes(child)) {
                let message = format!("<{kind}> cannot hold <{:.80}>", child.kind());
                self.error(child, "structure", message);
            }
        }
        for &piece in &form.children {
            let mut found = element.members().filter(|&it| piece.takes(it));
            match (found.next(), found.next()) {
                (None, _) if piece.is_needed => {
                    let message = format!("<{kind}> lacks its {}", piece.described());
                    self.error(element, "structure", message);
                }
                (_, Some(second)) if !piece.repeats => {
                    let message = format!("<{kind}> holds only one {}", piece.described());
                    self.error(second, "structure", message);
                }
                _ => {}
            }
        }
        let text = element.text().trim();
        if !form.has_text && !text.is_empty() {
            let message = format!("<{kind}> cannot hold the text {}", Quoted(text));
            self.error(element, "structure", message);
        }
    }

    /// None is known, so those that must be understood are refused and the others have no effect.
    fn extensions(&mut self) {
        let mut mentioned = BTreeSet::from(OWN_NAMESPACES);
        for it in self
            .all(&["extension"])
            .filter(|it| it.says_yes("mustUnderstand"))
        {
            let namespace = it.value("namespace").unwrap_or_default();
            let message = format!("the extension {} is not supported", Quoted(namespace));
            self.error(it, "SA00009", message);
            mentioned.insert(namespace);
        }
        for &element in self.elements.iter().filter(|it| it.kind() != "literal") {
            for child in element.children().filter(|it| it.namespace().is_empty()) {
                let message = format!(
                    "<{:.80}> is in no namespace, so it is not BPEL",
                    child.name()
                );
                self.error(child, "structure", message);
            }
            let attributes = element.attributes().filter(|it| !it.declares_namespace());
            let attributes = attributes.map(|it| (element, it.namespace));
            for (at, namespace) in
                attributes.chain(element.children().map(|it| (it, it.namespace())))
            {
                let is_foreign = at != element && !OWN_NAMESPACES.contains(&namespace);
                if is_foreign && HOLDERS_OF_WORK.contains(&element.kind()) {
                    let message = format!("{} is not supported, and does nothing", at.qname());
                    self.warn(at, "extension", message);
                } else if mentioned.insert(namespace) {
                    let message = format!("the extension {} has no effect", Quoted(namespace));
                    self.warn(at, "extension", message);
                }
            }
        }
    }
}

pub(super) fn unknown_language(language: &str) -> String {
    format!(
        "the language {} is not supported. Use XPath 1.0",
        Quoted(language)
    )
}
