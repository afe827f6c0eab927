//! The edits that give an activity an operation, with all that it then needs.

use serde_json::{Map, Value, json};
use tabane_wsdl::{DataType, Operation, PortType};
use tabane_xml::QName;
use tabane_xmlexpr::{
    ADDRESS_FIELD, OPERATION_FIELD, PORT_TYPE_FIELD, SOAP_TOPIC, fault_name, message_name,
    quote_text,
};

use super::services::{Services, written_type};
use crate::document::{Change, Document, Key, Kind, Node, Outcome};

const DEFAULT_EXCHANGE: &str = "default";

/// What an activity is to be given, and the variables that the process lacks for it.
struct Plan<'a> {
    document: &'a Document,
    services: &'a Services,
    node: &'a Node,
    fields: Vec<(&'static str, Value)>,
    variables: Vec<Value>,
}

impl<'a> Plan<'a> {
    fn new(document: &'a Document, services: &'a Services, key: Key) -> Self {
        Self {
            document,
            services,
            node: &document[key],
            fields: Vec::new(),
            variables: Vec::new(),
        }
    }

    /// A variable in scope that holds such a message, or else a new one, with its `$`.
    fn holder(&mut self, message: &QName, stem: &str) -> String {
        let wanted = DataType::Message(message.clone());
        let visible = self.document.variables_at(self.node.key, "");
        let fitting = visible.iter().find(|variable| {
            let written = written_type(self.document, variable);
            written.and_then(|it| self.services.data_type(it)).as_ref() == Some(&wanted)
        });
        if let Some(variable) = fitting {
            return format!("${}", variable.name);
        }
        let stem = stem.replace('.', "_");
        let mut names = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}{number}")));
        let name = names.find(|name| visible.iter().all(|other| other.name != name));
        let name = name.unwrap_or_default();
        let xml = self.services.written(&wanted);
        self.variables.push(json!({ "name": name, "xml": xml }));
        format!("${name}")
    }

    fn keep_in_variable(&mut self, given: &str, message: &QName, stem: &str) {
        let copy = json!([{ "to": self.holder(message, stem), "value": given }]);
        self.fields.push(("/output", copy));
    }

    fn carry_out(self) -> Outcome {
        let change = self.document.set(self.node.key, &self.fields)?;
        Ok(change.declaring(&self.variables))
    }
}

/// Adds a name to one of the process's lists, unless it is there.
fn listing(mut change: Change, field: &str, name: &str) -> Outcome {
    let process = change.document.root();
    let mut names = process.items(field).to_vec();
    if names.iter().all(|other| other != name) {
        names.push(name.into());
        let list = [(&*format!("/{field}"), names.into())];
        change.document = change.document.set(process.key, &list)?.document;
    }
    Ok(change)
}

/// Makes a `receive` or an event take the requests for an operation that is served.
pub fn take(
    (document, services, key): (&Document, &Services, Key),
    link: &str,
    operation: &Operation,
) -> Outcome {
    let (mut plan, node) = (Plan::new(document, services, key), &document[key]);
    let message = message_name(link, &operation.name);
    if services.served(node).map(|it| &it.input) != Some(&operation.input) {
        let stem = format!("{}Request", operation.name);
        plan.keep_in_variable("$message", &operation.input, &stem);
    }
    let exchange = operation
        .output
        .as_ref()
        .map(|_| match node.text("exchange") {
            "" => DEFAULT_EXCHANGE,
            own => own,
        });
    plan.fields.push(("/message", json!(message)));
    plan.fields.push(("/exchange", json!(exchange)));
    let mut change = plan.carry_out()?;

    let mut declared = document.ancestry(key).flat_map(|it| it.items("exchanges"));
    if let Some(exchange) = exchange.filter(|&name| declared.all(|it| it != name)) {
        change = listing(change, "exchanges", exchange)?;
    }
    let starts = (document.ancestry(key).take(2)).any(|it| it.fields["start"] == true);
    let must_match = |it: &Value| it["initiate"].is_null() || it["initiate"] == "no";
    match starts || node.items("correlate").iter().any(must_match) {
        true => Ok(change),
        false => listing(change, "unaddressedMessages", &message),
    }
}

/// Makes a `reply` answer an operation, with the declared fault of this index if there is one.
pub fn answer(
    (document, services, key): (&Document, &Services, Key),
    (link, operation): (&str, &Operation),
    fault: Option<usize>,
) -> Outcome {
    let mut plan = Plan::new(document, services, key);
    let message = message_name(link, &operation.name);
    let fault = fault.map(|index| &operation.faults[index]);
    let data = match fault {
        Some((name, data)) => Some(plan.holder(data, &format!("{}Fault", name.local))),
        None => (operation.output.as_ref())
            .map(|data| plan.holder(data, &format!("{}Response", operation.name))),
    };
    let takes_it = |it: &&Node| {
        matches!(it.kind, Kind::Receive | Kind::Event) && it.text("message") == message
    };
    let earlier = document.nodes().take_while(|it| it.key != key);
    let taker = earlier.filter(takes_it).last();
    let taker = taker.or(document.nodes().find(takes_it));
    plan.fields.extend([
        ("/exchange", json!(taker.map(|it| &it.fields["exchange"]))),
        ("/message", json!(message)),
        ("/fault", json!(fault.map(|(name, _)| fault_name(name)))),
        ("/data", json!(data)),
    ]);
    plan.carry_out()
}

/// Makes an `invoke` call an operation of the partner in a variable.
pub fn call(
    (document, services, key): (&Document, &Services, Key),
    (partner, port_type): (&str, &PortType),
    operation: &Operation,
) -> Outcome {
    let (mut plan, node) = (Plan::new(document, services, key), &document[key]);
    let before = services.called(node);
    let mut input = Map::new();
    let port_type = quote_text(&services.0.written(&port_type.name));
    input.insert(ADDRESS_FIELD.into(), format!("${partner}").into());
    input.insert(PORT_TYPE_FIELD.into(), port_type.into());
    input.insert(OPERATION_FIELD.into(), quote_text(&operation.name).into());
    let request = services.message(&operation.input);
    let parts = request.map_or(&[][..], |it| &it.parts);
    let is_alike = before.is_some_and(|it| it.input == operation.input);
    let holder = (!is_alike && !parts.is_empty())
        .then(|| plan.holder(&operation.input, &format!("{}Request", operation.name)));
    for part in parts {
        let value = match &holder {
            Some(holder) => format!("{holder}.{}", part.name),
            None => (node.fields["input"][&part.name]
                .as_str()
                .unwrap_or_default())
            .into(),
        };
        input.insert(part.name.clone(), value.into());
    }
    plan.fields.push(("/topic", SOAP_TOPIC.into()));
    plan.fields.push(("/input", input.into()));
    match &operation.output {
        None => plan.fields.push(("/output", json!([]))),
        Some(_) if before.is_some_and(|it| it.output == operation.output) => {}
        Some(output) => {
            plan.keep_in_variable("$result", output, &format!("{}Response", operation.name))
        }
    }
    plan.carry_out()
}

/// The messages and the endpoint references of a role that is served follow its name.
pub fn with_role_renamed(document: Document, old: &str, new: &str) -> Document {
    let endpoint = |role| format!("tabane:endpoint('{}/{role}')", document.root().id());
    let (old_endpoint, new_endpoint) = (endpoint(old), endpoint(new));
    document.rewrite(&mut |node| {
        let mut changed: Option<Node> = None;
        for (pointer, text) in node.texts() {
            let is_message = match pointer.as_str() {
                "/message" => matches!(node.kind, Kind::Receive | Kind::Reply | Kind::Event),
                other => other.starts_with("/unaddressedMessages/"),
            };
            let renamed = match text.rsplit_once('.') {
                Some((role, operation)) if is_message && role == old => {
                    message_name(new, operation)
                }
                _ if text.contains(&old_endpoint) => text.replace(&old_endpoint, &new_endpoint),
                _ => continue,
            };
            (changed.get_or_insert_with(|| node.clone())).set(&pointer, renamed.into());
        }
        changed
    })
}
