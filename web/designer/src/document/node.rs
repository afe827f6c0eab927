//! The tree that is edited, and its JSON form.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::names::Ids;
use super::{Kind, Slot};
use crate::notation::Notation;

/// Identifies a node for as long as the page lives. Ids cannot: people edit them, and may repeat them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub u32);

impl Key {
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Versions of a document share the nodes that an edit did not touch.
#[derive(Clone, Debug)]
pub struct Node {
    pub key: Key,
    pub kind: Kind,
    pub slot: Slot,
    /// An object with the node's fields, except `kind` and those that hold children.
    pub fields: Shared,
    pub children: Vec<Arc<Node>>,
    /// The id was made up by the designer, and follows the name.
    pub automatic_id: bool,
    /// On the root of a tree that is the translation of a BPMN file, that file.
    pub notation: Option<Arc<dyn Notation>>,
}

/// JSON that is copied only when it is written. Every edit copies the process's node, which may hold whole WSDL files.
#[derive(Clone, Debug, PartialEq)]
pub struct Shared(Arc<Value>);

impl From<Value> for Shared {
    fn from(json: Value) -> Self {
        Self(json.into())
    }
}

impl Deref for Shared {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl DerefMut for Shared {
    fn deref_mut(&mut self) -> &mut Value {
        Arc::make_mut(&mut self.0)
    }
}

impl Node {
    /// Builds a tree, and gives it the ids and bodies that it lacks. An activity of no kind is a sequence.
    pub(super) fn build(mut json: Value, slot: Slot, ids: &mut Ids) -> Self {
        let mut fields = json.as_object_mut().map(std::mem::take).unwrap_or_default();
        let kind = slot.kind().unwrap_or_else(|| {
            let name = fields.shift_remove("kind").unwrap_or_default();
            Kind::activities()
                .find(|kind| name == kind.about().name)
                .unwrap_or(Kind::Sequence)
        });
        if kind.is_transparent() {
            let body = Value::Object(std::mem::take(&mut fields));
            fields.insert("body".into(), body);
        }
        let automatic_id = kind.has_id() && !fields.contains_key("id");
        if automatic_id {
            let id = ids.take(if kind == Kind::Event {
                "event"
            } else {
                kind.about().label
            });
            for value in fields.values_mut().filter(|value| *value == "$id") {
                *value = id.as_str().into();
            }
            fields.insert("id".into(), id.into());
        }
        let mut children = Vec::new();
        for slot in kind.slots() {
            let items = match fields.shift_remove(slot.field()) {
                Some(Value::Array(items)) => items,
                Some(item) => vec![item],
                None if slot.is_always_filled() => vec![Value::Null],
                None => continue,
            };
            children.extend(
                items
                    .into_iter()
                    .map(|item| Arc::new(Self::build(item, slot, ids))),
            );
        }
        Self {
            key: Key::fresh(),
            notation: None,
            kind,
            slot,
            fields: Value::from(fields).into(),
            children,
            automatic_id,
        }
    }

    /// The text of a field, which is empty if the field is missing.
    pub fn text(&self, field: &str) -> &str {
        // There are few, so comparing their names is quicker than hashing one.
        let mut fields = self.fields.as_object().into_iter().flatten();
        let found = fields.find(|(name, _)| *name == field);
        found
            .and_then(|(_, value)| value.as_str())
            .unwrap_or_default()
    }

    /// The items of a field that is a list.
    pub fn items(&self, field: &str) -> &[Value] {
        self.fields[field].as_array().map_or(&[], Vec::as_slice)
    }

    pub(super) fn push(&mut self, field: &str, item: Value) {
        let mut items = self.items(field).to_vec();
        items.push(item);
        self.fields[field] = items.into();
    }

    /// Every text among the fields, with its JSON pointer.
    pub fn texts(&self) -> Vec<(String, &str)> {
        fn gather<'a>(value: &'a Value, pointer: String, texts: &mut Vec<(String, &'a str)>) {
            for (index, item) in value.as_array().into_iter().flatten().enumerate() {
                gather(item, format!("{pointer}/{index}"), texts);
            }
            for (name, field) in value.as_object().into_iter().flatten() {
                let step = name.replace('~', "~0").replace('/', "~1");
                gather(field, format!("{pointer}/{step}"), texts);
            }
            texts.extend(value.as_str().map(|text| (pointer, text)));
        }
        let mut texts = Vec::new();
        gather(&self.fields, String::new(), &mut texts);
        texts
    }

    pub(super) fn moved(nodes: Vec<Node>, slot: Slot) -> Vec<Arc<Node>> {
        let moved = |node| Arc::new(Node { slot, ..node });
        nodes.into_iter().map(moved).collect()
    }

    /// The one activity, or else a sequence of them.
    pub(super) fn joined(mut nodes: Vec<Node>, ids: &mut Ids) -> Node {
        if nodes.len() == 1 {
            return nodes.remove(0);
        }
        Node {
            children: Self::moved(nodes, Slot::Steps),
            ..Self::build(Value::Null, Slot::Steps, ids)
        }
    }

    pub fn id(&self) -> &str {
        self.text("id")
    }

    pub fn children_in(&self, slot: Slot) -> impl Iterator<Item = &Node> {
        self.children
            .iter()
            .map(Arc::as_ref)
            .filter(move |child| child.slot == slot)
    }

    /// A sequence that only holds the steps of a body or a branch, and has no settings of its own.
    pub(super) fn is_bare_sequence(&self) -> bool {
        self.kind == Kind::Sequence
            && matches!(self.slot, Slot::Body | Slot::Branches)
            && self.fields.as_object().is_some_and(|fields| {
                fields
                    .keys()
                    .all(|field| field == "id" || field == "hidden")
            })
            && self
                .children
                .last()
                .is_none_or(|child| !child.slot.is_handler())
    }

    /// Sets the value at a JSON pointer, making the objects on the way to it. Null removes it.
    pub(crate) fn set(&mut self, pointer: &str, value: Value) {
        fn set_in(target: &mut Value, path: &[String], value: Value) {
            let [step, rest @ ..] = path else {
                return *target = value;
            };
            let removes = value.is_null() && rest.is_empty();
            if target.is_null() && !value.is_null() {
                *target = Value::Object(Default::default());
            }
            match (target, step.parse::<usize>()) {
                (Value::Array(items), Ok(index)) if index < items.len() && removes => {
                    drop(items.remove(index))
                }
                (Value::Array(items), Ok(index)) if index < items.len() => {
                    set_in(&mut items[index], rest, value)
                }
                (Value::Object(fields), _) if removes => drop(fields.shift_remove(step)),
                (Value::Object(fields), _) if fields.contains_key(step) || !value.is_null() => {
                    set_in(fields.entry(step).or_insert(Value::Null), rest, value);
                }
                _ => {}
            }
        }
        let path: Vec<_> = pointer
            .split('/')
            .skip(1)
            .map(|step| step.replace("~1", "/").replace("~0", "~"))
            .collect();
        set_in(&mut self.fields, &path, value);
    }
}

/// A node as files have it.
pub(super) struct Written<'a> {
    pub node: &'a Node,
    pub document: &'a super::Document,
}

impl Written<'_> {
    /// Whether the node only stands in for a body that the format lets one leave out.
    fn omits(&self, child: &Node) -> bool {
        let body = match (self.node.kind, child.slot) {
            (Kind::Fault | Kind::Event, Slot::Body) => child,
            (_, Slot::Otherwise) => &child.children[0],
            _ => return false,
        };
        body.children.is_empty() && self.document.is_lane(body)
    }
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { node, document } = *self;
        if node.kind.is_transparent() {
            return Written {
                node: &node.children[0],
                document,
            }
            .serialize(serializer);
        }
        let mut map = serializer.serialize_map(None)?;
        if node.kind.is_activity() {
            map.serialize_entry("kind", node.kind.about().name)?;
        }
        for (field, value) in node.fields.as_object().into_iter().flatten() {
            map.serialize_entry(field.as_str(), value)?;
        }
        for slot in node.kind.slots() {
            let children = node.children_in(slot).filter(|child| !self.omits(child));
            let children: Vec<_> = children.map(|node| Written { node, document }).collect();
            match children.first() {
                None if slot >= Slot::Links || !slot.is_list() => {}
                Some(only) if !slot.is_list() => map.serialize_entry(slot.field(), only)?,
                _ => map.serialize_entry(slot.field(), &children)?,
            }
        }
        map.end()
    }
}
