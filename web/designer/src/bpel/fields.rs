//! How the inspector's fields differ in a definition that has `xml`.

use super::{controls, description};
use crate::document::{Kind, Node};
use crate::inspector::fields::Format::*;
use crate::inspector::fields::Input::*;
use crate::inspector::fields::table::{
    CORRELATION, ON_CHANGE, ON_CONDITION, ON_ESCALATION, ON_SIGNAL, TIMER,
};
use crate::inspector::fields::{self, Field, Fields, Input, NEW_VARIABLE, field, typed};

#[rustfmt::skip]
mod table {
    use super::*;

    pub const TYPE: Field = field("/xml", "XML type", Custom(controls::xml_type)).hint("None; type to search");
    pub const VARIABLES: Input = List("Variable", NEW_VARIABLE, &[
        typed("/name", "Name", Code, "order").required(),
        typed("/initial", "Initial value", Code, "None"),
        TYPE,
        field("", "", Custom(controls::plain_settings)),
    ]);

    const TO: Field = typed("/to", "To", Code, "$variable.part").required();
    const NEW_COPY: &str = r#"{"to":"","value":""}"#;
    pub const COPIES: Input = List("Copy", NEW_COPY, &[typed("/value", "From", Code, "$order.body/total * 2").required(), TO]);
    pub const FROM_MESSAGE: Input = List("Copy", NEW_COPY, &[typed("/value", "From", Code, "$message").required(), TO]);
    pub const FROM_RESULT: Input = List("Copy", NEW_COPY, &[typed("/value", "From", Code, "$result").required(), TO]);

    const SET: Field = field("/set", "Set", Custom(controls::correlation_set));
    const KEY: Field = typed("/key", "Key", Code, "tabane:key('token', $message.part/id)").required();
    pub const fn correlations(fields: Fields) -> Input {
        List("Correlation", r#"{"set":"","key":""}"#, fields)
    }
    pub const OF_MESSAGE: Fields = &[SET, KEY, CORRELATION[2]];
    pub const OF_CALL: Fields = &[SET, KEY, CORRELATION[2], CORRELATION[3]];

    pub const OPERATION: Field = field("/message", "Operation", Custom(controls::served_operation));
    pub const EVENTS: Input = OneOf(&[
        TIMER, ("Message", r#"{"message":""}"#, &[OPERATION]), ON_SIGNAL, ON_CONDITION, ON_CHANGE, ON_ESCALATION,
    ]);

    pub const SERVICES: Fields = &[
        field("/xml/serves", "Roles that it serves", Custom(description::served_roles)),
        field("/xml/files", "Files", Custom(description::files)),
        field("/xml/namespaces", "Namespaces", Custom(description::namespaces)),
        typed("/xml/imports", "Imported files", Lines, "One per line").advanced(),
        typed("/xml/base", "Path that stylesheets are relative to", Text, "").advanced(),
    ];
}

pub fn of(node: &Node) -> Vec<Field> {
    let is_listener = matches!(node.kind, Kind::Receive | Kind::Event);
    let adapt = |usual: &Field| {
        let essential = |label, input| field(usual.path, label, input);
        let with = |input| Field { input, ..*usual };
        Some(match (node.kind, usual.path) {
            (_, "/variables") => with(table::VARIABLES),
            (Kind::Process, "/correlationSets") => essential(usual.label, usual.input),
            (Kind::Assign, "/set") => essential("Copies", table::COPIES).required(),
            (Kind::Assign, "/run") => usual.hint("tabane:validate('order'); one per line"),
            (Kind::Receive | Kind::Reply, "/message") => table::OPERATION,
            (Kind::Event, "") => with(table::EVENTS),
            (Kind::Reply, "/fault") | (Kind::Invoke, "/input") => return None,
            (Kind::Invoke, "/topic") => essential("Operation", Custom(controls::called_operation)),
            (Kind::Invoke, "/batch") => usual.advanced(),
            (Kind::Invoke, "/output") => essential("From the answer", table::FROM_RESULT),
            (Kind::Invoke, "/correlate") => {
                essential(usual.label, table::correlations(table::OF_CALL))
            }
            (_, "/output" | "/correlate") if node.fields["timer"].is_object() => *usual,
            (_, "/output") if is_listener => essential("From the message", table::FROM_MESSAGE),
            (_, "/correlate") => essential(usual.label, table::correlations(table::OF_MESSAGE)),
            (Kind::Fault | Kind::Throw, "/fault") => with(Custom(controls::completed)),
            (Kind::Case | Kind::While, "/when" | "/condition") => usual.hint("$order.total > 1000"),
            (_, "/completeWhen") => usual.hint("$completed >= 2"),
            _ => *usual,
        })
    };
    let mut fields: Vec<_> = fields::of(node).filter_map(adapt).collect();
    match node.kind {
        Kind::Process => fields.extend(table::SERVICES),
        Kind::Fault => fields.push(Field {
            label: "XML type of its data",
            ..table::TYPE
        }),
        _ => {}
    }
    fields
}
