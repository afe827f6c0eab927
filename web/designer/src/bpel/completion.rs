//! What could be meant by the XPath at the caret: a variable, a part, a step of a path or a function.

use tabane_model::STANDARD_FAULTS;
use tabane_wsdl::DataType;
use tabane_xml::{QName, continues_name};
use tabane_xmlexpr::{fault_name, mentions};
use tabane_xpath::Node as XmlNode;

use super::captions::without_namespaces;
use super::services::{Services, written_type};
use crate::document::{Document, Key, Kind, Role, Variable};
use crate::inspector::completion::{Completion, Suggestion};
use crate::language::{t, translate};

const OPERATORS: [&str; 4] = ["and", "or", "div", "mod"];

#[rustfmt::skip]
const FUNCTIONS: [(&str, &str); 36] = [
    ("boolean(value)", "Whether it is true, or selects anything"),
    ("ceiling(number)", "Rounds up"),
    ("concat(text, text, …)", "Joins texts"),
    ("contains(text, part)", "Whether the text has the part"),
    ("count(nodes)", "How many there are"),
    ("false()", "No"),
    ("floor(number)", "Rounds down"),
    ("lang(language)", "Whether the node is in that language"),
    ("last()", "In a predicate, the last position"),
    ("local-name(node)", "Its name without a prefix"),
    ("name(node)", "Its name as it is written"),
    ("namespace-uri(node)", "The namespace of its name"),
    ("normalize-space(text)", "Trims it, and makes each run of spaces one"),
    ("not(value)", "The opposite"),
    ("number(value)", "The value as a number"),
    ("position()", "In a predicate, the position from 1"),
    ("round(number)", "The nearest whole number"),
    ("starts-with(text, start)", "Whether the text starts so"),
    ("string(value)", "The value as text"),
    ("string-length(text)", "How many characters it has"),
    ("substring(text, from, length)", "A piece of it, counting from 1"),
    ("substring-after(text, part)", "What follows the part"),
    ("substring-before(text, part)", "What precedes the part"),
    ("sum(nodes)", "Adds up their numbers"),
    ("translate(text, from, to)", "Replaces characters"),
    ("true()", "Yes"),
    ("bpel:doXslTransform('file', node)", "Applies a stylesheet"),
    ("bpel:getVariableProperty('variable', 'property')", "What an alias selects from a variable"),
    ("tabane:element('name', value)", "An element that holds the value"),
    ("tabane:endpoint('process/link')", "A reference to a service of this server"),
    ("tabane:ifPresent(value)", "Copies nothing if it selects nothing"),
    ("tabane:keepingName(value)", "Copies the element's name too"),
    ("tabane:key('token', value, …)", "A correlation key: text, token, number or boolean"),
    ("tabane:query($variable, 'query')", "What a query selects from a variable"),
    ("tabane:validate('variable')", "True, or the fault invalidVariables"),
    ("tabane:xml('<a/>')", "The element in the text"),
];

fn suggestion(text: String, hint: String) -> Suggestion {
    let label = text.clone();
    Suggestion { label, hint, text }
}

/// Whether a name starts so, with or without what leads it.
fn begins(name: &str, begun: &str) -> bool {
    let (name, begun) = (name.to_lowercase(), begun.to_lowercase());
    let bare = name.trim_start_matches(['$', '@']);
    let local = bare.split_once(':').map_or(bare, |(_, local)| local);
    [&*name, bare, local]
        .iter()
        .any(|it| it.starts_with(&begun))
}

pub fn complete(
    document: &Document,
    key: Key,
    pointer: &str,
    text: &str,
    caret: usize,
) -> Option<Completion> {
    let (services, role) = (Services::of(document)?, Role::of(&document[key], pointer));
    if pointer == "/fault" {
        return Some(faults(document, &services, text));
    }
    if pointer.ends_with("/xml") && role == Role::Plain {
        return Some(types(&services, text));
    }
    matches!(role, Role::Expression | Role::Place | Role::Template).then_some(())?;
    let is_in_word = |it: char| continues_name(it) || "$:@".contains(it);
    let start = text[..caret].trim_end_matches(is_in_word).len();
    let end = text.len() - text[caret..].trim_start_matches(is_in_word).len();
    let (before, begun) = text[..caret].split_at(start);
    if !mentions(before, role == Role::Template).ends_in_code || OPERATORS.contains(&begun) {
        return Some(Completion::default());
    }
    let references = references(document, key, pointer, &services);
    let mut suggestions: Vec<_> = match before.strip_suffix('/') {
        Some(path) => steps(&services, &references, path).unwrap_or_default(),
        None => (references.into_iter().map(|(offered, _)| offered)).collect(),
    };
    if !before.ends_with('/') && role != Role::Place {
        suggestions.extend(FUNCTIONS.iter().map(|&(signature, summary)| {
            let name = signature.split_inclusive('(').next().unwrap_or_default();
            let is_whole = signature.ends_with("()");
            Suggestion {
                label: signature.into(),
                hint: translate(summary).into(),
                text: if is_whole { signature } else { name }.into(),
            }
        }));
    }
    suggestions.retain(|it| begins(&it.label, begun));
    Some(Completion {
        word: start..end,
        suggestions,
    })
}

/// The variables that a field sees, and the parts of those that are messages.
fn references(
    document: &Document,
    key: Key,
    pointer: &str,
    services: &Services,
) -> Vec<(Suggestion, Option<DataType>)> {
    let mut found = Vec::<(Suggestion, _)>::new();
    for variable in document.variables_at(key, pointer) {
        let name = format!("${}", variable.name);
        if variable.name.is_empty() || found.iter().any(|(other, _)| other.text == name) {
            continue;
        }
        let written = written_type(document, &variable);
        let data_type = match written {
            Some(written) => services.data_type(written),
            None => given(document, &variable, pointer, services).map(DataType::Message),
        };
        let hint = match (&data_type, written) {
            (Some(data_type), _) => services.written(data_type),
            (_, Some(written)) => written.into(),
            _ if variable.pointer.is_empty() => t!("Given here").into(),
            _ => t!("Of {0}", document.title(&document[variable.owner])),
        };
        let message = match &data_type {
            Some(DataType::Message(name)) => services.message(name),
            _ => None,
        };
        found.push((
            suggestion(name.clone(), without_namespaces(&hint)),
            data_type,
        ));
        for part in message.iter().flat_map(|it| &it.parts) {
            let hint = without_namespaces(&services.written(&part.content));
            let offered = suggestion(format!("{name}.{}", part.name), hint);
            found.push((offered, Some(part.content.clone())));
        }
    }
    found
}

/// The message that a name without a type stands for, such as `$message`.
fn given(
    document: &Document,
    variable: &Variable,
    pointer: &str,
    services: &Services,
) -> Option<QName> {
    let node = &document[variable.owner];
    (variable.pointer == "/variable" || variable.pointer.is_empty() && pointer != "/join")
        .then_some(())?;
    let operation = services.served(node).or(services.called(node))?;
    let holder = pointer.strip_suffix("/key");
    let correlation = holder.and_then(|it| node.fields.pointer(it));
    let is_answer = node.kind == Kind::Reply
        || variable.name == "result"
        || correlation.is_some_and(|it| it["onResult"] == true);
    match is_answer {
        true => operation.output.clone(),
        false => Some(operation.input.clone()),
    }
}

/// The elements and attributes that may follow the path at the end of a text. A sample of its type tells.
fn steps(
    services: &Services,
    references: &[(Suggestion, Option<DataType>)],
    text: &str,
) -> Option<Vec<Suggestion>> {
    let mut path = text[text.rfind('$')?..].split('/');
    let start = path.next()?;
    let (_, data_type) = references.iter().find(|(it, _)| it.text == start)?;
    let schemas = &services.0.services.schemas;
    let sample = schemas.sample(data_type.as_ref()?, &QName::new("", "value"));
    let mut node = sample.element();
    for step in path {
        let name = match step.strip_prefix("*[local-name()='") {
            Some(rest) => rest.split('\'').next()?,
            None => step.split('[').next()?.rsplit(':').next()?,
        };
        node = node.children().find(|it| it.local_name() == name)?;
    }
    let offer = |inner: XmlNode| {
        let (name, mark) = (inner.name()?, if inner.is_element() { "" } else { "@" });
        let written = services.0.written(&name);
        let step = match written.starts_with('{') {
            true => format!("*[local-name()='{}']", name.local),
            false => written.clone(),
        };
        Some(Suggestion {
            label: format!("{mark}{}", without_namespaces(&written)),
            hint: if inner.is_element() {
                t!("Element")
            } else {
                t!("Attribute")
            }
            .into(),
            text: format!("{mark}{step}"),
        })
    };
    let elements = node.children().filter(|it| it.is_element());
    let mut offered: Vec<_> = elements
        .chain(node.attributes())
        .filter_map(offer)
        .collect();
    offered.dedup();
    Some(offered)
}

fn types(services: &Services, text: &str) -> Completion {
    let (mut types, wanted) = (services.types(), text.to_lowercase());
    types.retain(|it| it.to_lowercase().contains(&wanted));
    let offer = |it: String| Suggestion {
        label: without_namespaces(&it),
        ..suggestion(it, String::new())
    };
    Completion {
        word: 0..text.len(),
        suggestions: types.into_iter().map(offer).collect(),
    }
}

/// Those that operations declare, that the process throws, and that the standard has.
fn faults(document: &Document, services: &Services, text: &str) -> Completion {
    let mut known = Vec::new();
    let port_types = services.0.services.port_types.values();
    for operation in port_types.flat_map(|it| &it.operations) {
        let hint = t!("Declared by {0}", operation.name);
        known.extend((operation.faults.iter()).map(|(name, _)| (fault_name(name), hint.clone())));
    }
    for node in document.nodes().filter(|node| node.kind == Kind::Throw) {
        let hint = t!("Thrown by {0}", document.title(node));
        known.extend((node.text("fault") != text).then(|| (node.text("fault").into(), hint)));
    }
    known.extend(
        STANDARD_FAULTS
            .split(' ')
            .map(|name| (name.into(), t!("A standard fault").into())),
    );
    let mut suggestions = Vec::<Suggestion>::new();
    for (name, hint) in known {
        let label = without_namespaces(&name);
        let fits = begins(&label, text) || name.starts_with(text);
        if fits && suggestions.iter().all(|other| other.text != name) {
            suggestions.push(Suggestion {
                label,
                ..suggestion(name, hint)
            });
        }
    }
    Completion {
        word: 0..text.len(),
        suggestions,
    }
}
