//! Nodes in plain words.

use serde_json::Value;
use tabane_expr::{Cycle, Period};

use super::names::humanize;
use super::{Document, Kind, Node, Slot};
use crate::language::{self, t, translate};

impl Document {
    /// What the node is called on the canvas, in the outline and in messages.
    pub fn title(&self, node: &Node) -> String {
        if let Some(title) = self.notation().and_then(|file| file.title(node)) {
            return title;
        }
        match node.kind {
            _ if !node.text("name").trim().is_empty() => node.text("name").into(),
            Kind::Process if node.id() == "process" => t!("Untitled process").into(),
            Kind::Case => self.tidy(or(node.text("when"), t!("No condition yet")).into()),
            Kind::Otherwise => t!("otherwise").into(),
            Kind::Event => self.tidy(capitalize(trigger(&node.fields))),
            Kind::Fault => self.tidy(t!("On {0}", or(node.text("fault"), t!("any fault")))),
            Kind::Compensation => t!("To compensate").into(),
            Kind::Termination => t!("If canceled").into(),
            Kind::Link | Kind::Edge => self.route(node),
            Kind::Sequence if node.slot == Slot::Branches && self.is_lane(node) => {
                t!("Branch {0}", self.entries[&node.key].index + 1)
            }
            _ => humanize(node.id()),
        }
    }

    fn tidy(&self, text: String) -> String {
        self.xml_tools().map(|xml| xml.tidy(&text)).unwrap_or(text)
    }

    /// The node's icon, and its kind in words.
    pub fn kind_of<'a>(&'a self, node: &Node) -> (&'static str, &'a str) {
        match self.notation().and_then(|file| file.element(node.key)) {
            Some((_, icon, type_name)) => (icon, type_name),
            None => (node.icon(), translate(node.kind.about().label)),
        }
    }

    /// The title, with the owner's where the node is an arm, which many nodes may have alike.
    pub fn full_title(&self, node: &Node) -> String {
        let is_arm = !node.kind.is_activity() && !node.kind.is_connection() || self.is_lane(node);
        match self
            .parent(node.key)
            .filter(|_| is_arm && node.text("name").is_empty())
        {
            Some(owner) => t!("{0} of {1}", self.title(node), self.title(owner)),
            None => self.title(node),
        }
    }

    fn route(&self, connection: &Node) -> String {
        let end = |field| {
            let id = connection.text(field);
            self.find(id)
                .filter(|end| !end.kind.is_connection())
                .map_or(id.into(), |end| self.title(end))
        };
        format!("{} → {}", end("from"), end("to"))
    }

    /// The second line of a card, such as "Managers · due in 2 days".
    pub fn detail(&self, node: &Node) -> String {
        let special = self.xml_tools().and_then(|xml| xml.detail(node));
        self.tidy(special.unwrap_or_else(|| self.usual_detail(node)))
    }

    fn usual_detail(&self, node: &Node) -> String {
        let text = |field| node.text(field);
        let labelled = |label: &str, field| {
            if text(field).is_empty() {
                String::new()
            } else {
                format!("{label}{}", text(field))
            }
        };
        let flagged = |field: &str, words: &str| {
            if node.fields[field] == true {
                words.into()
            } else {
                String::new()
            }
        };
        let mut parts = match node.kind {
            Kind::Task => vec![performers(node), due(text("due"))],
            Kind::Invoke if node.fields["batch"].is_object() => vec![text("topic").into()],
            Kind::Invoke => vec![labelled(t!("Service "), "topic")],
            Kind::Function => vec![labelled(t!("Function "), "function")],
            Kind::Call => vec![labelled(t!("Process "), "process")],
            Kind::Receive | Kind::Send => vec![
                labelled(t!("Message "), "message"),
                flagged("start", t!("starts the process")),
            ],
            Kind::Reply => vec![
                labelled(t!("Answers "), "message"),
                labelled(t!("fault "), "fault"),
            ],
            Kind::Signal => vec![labelled(t!("Signal "), "signal")],
            Kind::Wait => vec![capitalize(trigger(&node.fields))],
            Kind::Throw => vec![labelled(t!("Fault "), "fault")],
            Kind::Escalate => vec![labelled(t!("Escalation "), "escalation")],
            Kind::Break => vec![labelled(t!("Scope "), "scope")],
            Kind::Exit => vec![text("reason").into()],
            Kind::Compensate => vec![
                self.find(text("target"))
                    .map_or(String::new(), |target| t!("Undo {0}", self.title(target))),
            ],
            Kind::Gateway => vec![t!("{0} gateway", capitalize(text("type").into()))],
            Kind::Assign => items(&node.fields["set"])
                .filter(|write| write["to"] != "")
                .map(|write| format!("{} = {}", string(&write["to"]), string(&write["value"])))
                .collect(),
            Kind::While if text("test") == "after" => {
                vec![t!("again while {0}", text("condition"))]
            }
            Kind::While => vec![t!("while {0}", text("condition"))],
            Kind::ForEach => {
                let source = if text("in").is_empty() {
                    t!("{0} to {1}", text("from"), text("to"))
                } else {
                    text("in").into()
                };
                vec![
                    t!("each {0} of {1}", or(text("item"), "one"), source),
                    flagged("parallel", t!("in parallel")),
                ]
            }
            Kind::Link | Kind::Edge => {
                vec![
                    labelled(t!("if "), "when"),
                    flagged("default", t!("otherwise")),
                ]
            }
            Kind::Event if text("name").is_empty() => {
                vec![flagged("interrupting", t!("interrupts"))]
            }
            Kind::Event => vec![
                trigger(&node.fields),
                flagged("interrupting", t!("interrupts")),
            ],
            Kind::Fault if !text("name").is_empty() => vec![text("fault").into()],
            _ => Vec::new(),
        };
        if let Some(most) = node.fields["batch"]["max"].as_u64() {
            parts.insert(1, t!("batches of {0}", most));
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" · ")
    }
}

impl Node {
    /// The name of the icon.
    pub fn icon(&self) -> &'static str {
        match self.kind {
            Kind::Event if self.fields["timer"].is_object() => "wait",
            Kind::Event if self.fields["signal"].is_string() => "signal",
            Kind::Event => "receive",
            Kind::Edge => "link",
            Kind::Compensation => "compensate",
            Kind::Termination => "exit",
            Kind::Gateway => "switch",
            kind => kind.about().name,
        }
    }
}

fn or<'a>(text: &'a str, otherwise: &'a str) -> &'a str {
    if text.is_empty() { otherwise } else { text }
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn capitalize(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

fn performers(task: &Node) -> String {
    let assignee = Some(task.text("assignee")).filter(|user| !user.is_empty());
    let candidates =
        items(&task.fields["candidateGroups"]).chain(items(&task.fields["candidateUsers"]));
    let names: Vec<&str> = assignee.into_iter().chain(candidates.map(string)).collect();
    if names.is_empty() {
        t!("Unassigned").into()
    } else {
        capitalize(names.join(", "))
    }
}

fn due(text: &str) -> String {
    match duration_in_words(text) {
        Some(words) => t!("due in {0}", words),
        None if text.is_empty() => String::new(),
        None => t!("due {0}", text),
    }
}

/// Such as "after 2 days" or "on message paid".
fn trigger(fields: &Value) -> String {
    if let Some(kind) = ["message", "signal", "escalation"]
        .into_iter()
        .find(|kind| fields[kind].is_string())
    {
        return t!("on {0} {1}", kind, string(&fields[kind]));
    }
    if let Some(condition) = fields["condition"]["when"].as_str() {
        return t!("when {0}", condition);
    }
    if let Some(variable) = fields["change"]["variable"].as_str() {
        return t!("when {0} changes", variable);
    }
    let part = |field: &str| {
        let text = fields["timer"][field].as_str()?;
        let words = match field {
            "after" => duration_in_words(text).map(|words| t!("after {0}", words)),
            "every" => Cycle::parse(text).ok().map(|cycle| cycle.describe()),
            _ => None,
        };
        Some(words.unwrap_or_else(|| format!("{field} {text}")))
    };
    let parts: Vec<String> = ["after", "at", "every"]
        .into_iter()
        .filter_map(part)
        .collect();
    or(&parts.join(", "), t!("no time yet")).into()
}

/// Turns `P2D` into "2 days".
pub fn duration_in_words(text: &str) -> Option<String> {
    Period::parse(text)
        .ok()
        .map(|period| language::period(&period))
}

/// Such as "1 error" or "2 errors".
pub fn count(number: usize, noun: &str) -> String {
    match language::current() {
        "ja" => format!("{noun} {number} 件"),
        _ => format!("{number} {noun}{}", if number == 1 { "" } else { "s" }),
    }
}
