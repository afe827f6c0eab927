use std::collections::BTreeSet;

use serde_json::Value;

use super::fields::{self, Field, Input};
use crate::document::tests::example;
use crate::document::{Kind, Node, Slot};
use crate::xml::TOOLS;

fn names_in_schema(schema: &Value, names: &mut BTreeSet<String>) {
    names.extend(
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys().cloned()),
    );
    let fields = schema
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.values());
    fields
        .chain(schema.as_array().into_iter().flatten())
        .for_each(|inner| names_in_schema(inner, names));
}

fn names_in_field(field: &Field, names: &mut BTreeSet<String>) {
    names.extend(field.path.split('/').skip(1).map(str::to_owned));
    let inner = match field.input {
        Input::List(_, _, fields) | Input::Optional(_, fields) | Input::Form(fields) => {
            fields.to_vec()
        }
        Input::OneOf(forms) => forms
            .iter()
            .flat_map(|(_, _, fields)| fields.to_vec())
            .collect(),
        _ => Vec::new(),
    };
    inner.iter().for_each(|field| names_in_field(field, names));
}

#[test]
fn the_inspector_and_the_format_have_the_same_fields() {
    crate::bpel::install();
    let (mut format, mut editable) = (BTreeSet::new(), BTreeSet::from(["kind".to_owned()]));
    names_in_schema(
        schemars::schema_for!(tabane_model::Definition).as_value(),
        &mut format,
    );
    for kind in Kind::activities().chain([
        Kind::Process,
        Kind::Case,
        Kind::Event,
        Kind::Fault,
        Kind::Link,
        Kind::Edge,
    ]) {
        let node = Node {
            kind,
            slot: Slot::OnEvent,
            ..example().root().clone()
        };
        let with_xml = TOOLS.get().unwrap().fields(&node).into_iter();
        let all = fields::of(&node).copied().chain(with_xml);
        all.for_each(|field| names_in_field(&field, &mut editable));
        editable.extend(kind.slots().map(|slot| slot.field().to_owned()));
    }
    assert_eq!(
        format.symmetric_difference(&editable).collect::<Vec<_>>(),
        [""; 0]
    );
}
