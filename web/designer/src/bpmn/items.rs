//! The elements of a BPMN file as the outline and the list of problems have them.

use foldhash::HashSet;
use tabane_bpmn::diagram::{Drawing, name_of, type_of};
use tabane_bpmn::edit::Type;
use tabane_bpmn::{Bpmn, File};
use tabane_xml::Element;

use super::Model;
use crate::document::{Key, Kind, Node, Row, Slot, humanize};
use crate::notation::Notation;
use crate::problems::{Problem, Problems};

/// An element that can be selected.
#[derive(Debug)]
pub struct Item {
    /// Stands for it where the translation has nothing that does. It has its id, and its title as the name.
    pub node: Node,
    pub icon: &'static str,
    /// Such as "Timer boundary event".
    pub type_name: String,
    pub(super) kind: Option<Type>,
    /// The name of its element.
    pub(super) tag: String,
    pub(super) parent: Option<Key>,
}

pub fn icon_of(kind: Type) -> &'static str {
    match (kind.kind, kind.trigger) {
        ("userTask" | "manualTask", _) => "task",
        ("scriptTask" | "businessRuleTask", _) => "function",
        ("sendTask", _) | ("endEvent" | "intermediateThrowEvent", "message") => "send",
        ("receiveTask", _) | (_, "message") => "receive",
        ("serviceTask", _) => "invoke",
        ("callActivity", _) => "call",
        ("task", _) => "activity",
        ("participant" | "lane", _) => "pool",
        ("parallelGateway", _) => "parallelGateway",
        ("textAnnotation" | "dataObjectReference" | "dataStoreReference", _) => "note",
        (_, "timer") => "wait",
        (_, "error") => "throw",
        (_, "escalation") => "escalate",
        (_, trigger @ ("signal" | "compensate" | "link")) => trigger,
        ("endEvent", _) => "endEvent",
        (name, _) if name.ends_with("Event") => "startEvent",
        (name, _) if name.ends_with("Gateway") => "gateway",
        _ => "scope",
    }
}

fn title<'a>(file: &File<'a>, element: Element<'a>) -> String {
    let name = name_of(file, element)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let ends = ["sourceRef", "targetRef"].map(|end| {
        file.follow(element, end)
            .filter(|it| it.attribute("sourceRef").is_none())
    });
    match ends {
        _ if !name.is_empty() => name,
        [Some(from), Some(to)] => format!("{} → {}", title(file, from), title(file, to)),
        // Tools make up ids that say nothing.
        _ if element.id().matches(|it: char| it.is_ascii_digit()).count() > 2 => {
            type_of(file, element)
        }
        _ => humanize(element.id()),
    }
}

/// All processes and all that is drawn. Each comes before what it holds, and flows come after nodes.
pub fn items(file: &File, drawings: &[Drawing], key_of: &mut dyn FnMut(&str) -> Key) -> Vec<Item> {
    let drawn: HashSet<&str> = drawings
        .iter()
        .flat_map(|it| &it.figures)
        .map(|it| it.id.as_str())
        .collect();
    let (mut items, mut pending) = (Vec::new(), vec![(file.root, None)]);
    while let Some((element, mut parent)) = pending.pop() {
        let is_item = element.is_flow_node()
            || matches!(element.kind(), "process" | "sequenceFlow")
            || drawn.contains(element.id());
        if is_item && file.find(element.id()) == Some(element) {
            let (key, kind) = (key_of(element.id()), Type::of(file, element));
            let is_connection =
                element.kind().ends_with("Flow") || element.kind().ends_with("ssociation");
            let (node_kind, icon) = match (element.kind(), kind) {
                _ if is_connection => (Kind::Edge, "link"),
                ("process", _) => (Kind::Process, "process"),
                ("participant" | "lane", _) => (Kind::Process, "pool"),
                (_, kind) => (Kind::Empty, kind.map_or("empty", icon_of)),
            };
            // What does not run is hidden from Run, as a helper is.
            let fields = serde_json::json!({ "id": element.id(), "name": title(file, element), "hidden": true });
            items.push(Item {
                node: Node {
                    key,
                    kind: node_kind,
                    slot: Slot::Nodes,
                    fields: fields.into(),
                    children: Vec::new(),
                    automatic_id: false,
                    notation: None,
                },
                icon,
                type_name: type_of(file, element),
                kind,
                tag: element.kind().into(),
                parent: parent.replace(key),
            });
        }
        let children: Vec<_> = element
            .children()
            .filter(|it| !matches!(it.kind(), "" | "extensionElements"))
            .collect();
        let (flows, nodes): (Vec<_>, Vec<_>) = children
            .into_iter()
            .partition(|it| it.attribute("sourceRef").is_some());
        pending.extend(
            nodes
                .into_iter()
                .chain(flows)
                .rev()
                .map(|child| (child, parent)),
        );
    }
    items
}

impl Model {
    /// An item and those around it, innermost first.
    fn ancestry(&self, key: Key) -> impl Iterator<Item = &Item> {
        std::iter::successors(self.item(key), |item| self.item(item.parent?))
    }

    pub(super) fn outline(&self, is_collapsed: &dyn Fn(Key) -> bool, text: &str) -> Vec<Row> {
        let is_flat = !text.is_empty();
        let is_shown = |item: &&Item| match is_flat {
            true => [item.node.text("name"), item.node.id(), &item.type_name]
                .iter()
                .any(|it| it.to_lowercase().contains(text)),
            false => !self
                .ancestry(item.node.key)
                .skip(1)
                .any(|it| is_collapsed(it.node.key)),
        };
        let parents: HashSet<Key> = self.items.iter().filter_map(|it| it.parent).collect();
        let mut counts = foldhash::HashMap::<Option<Key>, usize>::default();
        let mut rows = Vec::new();
        for item in self.items.iter().filter(is_shown) {
            let (key, parent) = (item.node.key, item.parent.filter(|_| !is_flat));
            let position = *counts
                .entry(parent)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            let level = if is_flat {
                1
            } else {
                self.ancestry(key).count()
            };
            let expanded = (!is_flat && parents.contains(&key)).then(|| !is_collapsed(key));
            rows.push((
                parent,
                Row {
                    key,
                    level,
                    position,
                    siblings: 0,
                    expanded,
                },
            ));
        }
        rows.into_iter()
            .map(|(parent, row)| Row {
                siblings: counts[&parent],
                ..row
            })
            .collect()
    }

    pub(super) fn findings(&self, root: Key) -> Problems {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            self.diagnostics.iter().partition(|it| it.is_error());
        let mut problems = Problems::default();
        for diagnostic in errors.into_iter().chain(warnings) {
            let key = diagnostic.element.as_ref().and_then(|id| self.key(id));
            let key = key.filter(|key| self.item(*key).is_some());
            let text = match key {
                Some(_) => format!(
                    "{}. {}",
                    diagnostic.message,
                    diagnostic.suggestion.as_deref().unwrap_or_default()
                ),
                None => crate::document::explain(diagnostic),
            };
            let key = key.unwrap_or(root);
            let problem = Problem {
                key,
                pointer: String::new(),
                is_error: diagnostic.is_error(),
                text,
                repair: None,
                undeclared: None,
            };
            problems.add(problem, &mut self.ancestry(key).map(|it| it.node.key));
        }
        problems
    }
}
