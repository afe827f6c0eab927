//! Reading and writing properties.

use tabane_xml::{Attribute, Element, Markup, Namespace};

use super::properties::is_defining;
use super::references::references;
use super::step::{MODEL, Step, TABANE, engine, model};
use super::{Editor, Input, Outcome, Property, properties};
use crate::file::is_true;
use crate::namespaces::{CAMUNDA, ENGINES};
use crate::{Bpmn, File};

/// Attributes that name something beside the processes: its element, and the attribute that people know it by.
const SHARED: [(&str, &str, &str); 5] = [
    ("@messageRef", "message", "name"),
    ("@signalRef", "signal", "name"),
    ("@errorRef", "error", "errorCode"),
    ("@escalationRef", "escalation", "escalationCode"),
    ("@categoryValueRef", "categoryValue", "value"),
];

/// Whether something in the file is what a part of a path names. Attributes of BPMN's own have no namespace.
fn is_named(namespace: &str, name: &str, wanted: &str) -> bool {
    match wanted.split_once(':') {
        Some(("t", wanted)) => name == wanted && namespace == TABANE.uri,
        Some((_, "resultVariable")) => {
            name.trim_end_matches("Name") == "resultVariable" && ENGINES.contains(&namespace)
        }
        Some((_, "skipExpression")) if namespace.is_empty() => name == "skipExpression",
        Some((_, wanted)) => name == wanted && ENGINES.contains(&namespace),
        None => name == wanted && ["", MODEL.uri].contains(&namespace),
    }
}

fn spelled(at: Element, part: &'static str) -> (Namespace, &'static str) {
    match part.split_once(':') {
        Some(("t", name)) => (TABANE, name),
        Some((_, name)) => (engine(at), name),
        None => (MODEL, part),
    }
}

pub fn child<'a>(file: &File<'a>, parent: Element<'a>, part: &str) -> Option<Element<'a>> {
    let mut children = parent.children().chain(file.event_definitions(parent));
    children.find(|it| is_named(it.namespace(), it.name(), part))
}

fn attribute<'a>(holder: Element<'a>, part: &str) -> Option<Attribute<'a>> {
    let wanted = part.strip_prefix('@')?;
    holder
        .attributes()
        .find(|it| is_named(it.namespace, it.name, wanted))
}

impl Property {
    fn last_part(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The element that has the last part of the path, as a child or as an attribute.
    fn holder<'a>(&self, file: &File<'a>, element: Element<'a>) -> Option<Element<'a>> {
        self.path
            .split_once('/')
            .map_or(Some(element), |(first, _)| child(file, element, first))
    }

    pub(super) fn attribute<'a>(
        &self,
        file: &File<'a>,
        element: Element<'a>,
    ) -> Option<Attribute<'a>> {
        attribute(self.holder(file, element)?, self.last_part())
    }

    /// Its value as [`Edit::Set`](super::Edit::Set) takes it.
    pub fn get<'a>(&self, file: &File<'a>, element: Element<'a>) -> String {
        let text = || Some(child(file, self.holder(file, element)?, self.last_part())?.text());
        let written = self
            .attribute(file, element)
            .map(|it| it.value)
            .or_else(text);
        let shared = SHARED.iter().find(|it| it.0 == self.last_part());
        let known_as = || file.find(written?)?.attribute(shared?.2);
        match (self.path, self.input) {
            ("#default", _) => (file
                .follow(element, "sourceRef")
                .and_then(|it| file.follow(it, "default"))
                == Some(element))
            .to_string(),
            ("#repeats", _) => match element.child("multiInstanceLoopCharacteristics") {
                Some(each) if each.flag("isSequential") == Some(true) => "sequential",
                Some(_) => "parallel",
                None => element
                    .child("standardLoopCharacteristics")
                    .map_or("", |_| "loop"),
            }
            .into(),
            (_, Input::Flag(usual)) => written.map_or(usual, |it| is_true(it.trim())).to_string(),
            _ => known_as().or(written).unwrap_or_default().into(),
        }
    }
}

impl Editor<'_> {
    pub fn set(&mut self, id: &str, path: &str, value: &str) -> Outcome {
        let subject = self.step(&|step| {
            let element = step.find(id)?;
            let property = properties(&step.file, element).find(|it| it.path == path);
            let property = property.ok_or("This has no such property.")?;
            match path {
                _ if property.get(&step.file, element) == value => {}
                "@id" => return step.rename(element, value.trim()),
                "#default" => step.set_default(element, value == "true"),
                "#repeats" => step.set_repetition(element, value),
                _ => step.set(element, property, value),
            }
            Ok(id.into())
        })?;
        if path == "@f:topic" {
            self.step(&|step| step.match_type_to_topic(step.find(id)?))?;
        }
        Ok(subject)
    }
}

impl<'a> Step<'a> {
    fn set(&mut self, element: Element<'a>, property: Property, value: &str) {
        let part = property.last_part();
        let Some(holder) = property.holder(&self.file, element) else {
            // What is missing is `extensionElements`.
            let (namespace, name) = spelled(element, part);
            let setting = Markup::new(namespace, name).saying(value);
            return self.insert(element, &model("extensionElements").holding([setting]));
        };
        let shared = SHARED.iter().find(|it| it.0 == part && !value.is_empty());
        let value = shared.map_or(value.into(), |&(_, kind, key)| {
            self.shared(holder, part, kind, key, value)
        });
        let is_usual = matches!(property.input, Input::Flag(usual) if usual == (value == "true") && part != "@isExecutable");
        // The schema demands these two.
        let is_needed = part == "condition" || (part == "@name" && is_defining(holder.kind()));
        let value = Some(value.as_str()).filter(|it| is_needed || !(it.is_empty() || is_usual));
        if part.starts_with('@') {
            return self.set_attribute(holder, part, value);
        }
        match (child(&self.file, holder, part), value) {
            (Some(child), Some(value)) => self.splices.set_text(child, value),
            (Some(_), None)
                if holder.kind() == "extensionElements" && holder.children().count() == 1 =>
            {
                self.splices.remove(holder)
            }
            (Some(child), None) => self.splices.remove(child),
            (None, Some(value)) => {
                let (namespace, name) = spelled(holder, part);
                // A timer has one of its three settings.
                let rivals = holder
                    .children()
                    .filter(|it| name.starts_with("time") && it.kind().starts_with("time"));
                rivals.for_each(|rival| self.splices.remove(rival));
                self.insert(holder, &Markup::new(namespace, name).saying(value));
            }
            (None, None) => {}
        }
    }

    fn set_attribute(&mut self, holder: Element<'a>, part: &'static str, value: Option<&str>) {
        match (attribute(holder, part), spelled(holder, &part[1..]), value) {
            (Some(known), ..) => self.splices.change(&known, value),
            (None, (MODEL, name), _) => self.splices.set(holder, name, value),
            (None, (namespace, name), Some(value)) => {
                self.splices.add(holder, namespace, name, value)
            }
            (None, _, None) => {}
        }
    }

    /// The id of the message, error or such that is known by a value. It is renamed or made if there is none.
    fn shared(
        &mut self,
        holder: Element<'a>,
        part: &str,
        kind: &str,
        key: &'static str,
        value: &str,
    ) -> String {
        if let Some(known) = self
            .file
            .root
            .descendants()
            .find(|it| it.kind() == kind && it.attribute(key) == Some(value))
        {
            return known.id().into();
        }
        let is_only_ours = |own: &Element<'a>| {
            own.kind() == kind
                && references(&self.file)
                    .iter()
                    .filter(|it| it.target == *own)
                    .count()
                    == 1
        };
        if let Some(own) = self.file.follow(holder, &part[1..]).filter(is_only_ours) {
            self.splices.set(own, key, Some(value));
            return own.id().into();
        }
        let id = self.new_id(kind);
        let mut markup = model(kind).with("id", &id).with(key, value);
        if kind == "categoryValue" {
            markup = model("category")
                .with("id", &self.new_id("category"))
                .holding([markup]);
        }
        self.insert(self.file.root, &markup);
        id
    }

    fn set_default(&mut self, flow: Element<'a>, is_default: bool) {
        if let Some(source) = self.file.follow(flow, "sourceRef") {
            self.splices
                .set(source, "default", is_default.then_some(flow.id()));
        }
        // A default flow has no condition.
        flow.all("conditionExpression")
            .filter(|_| is_default)
            .for_each(|it| self.splices.remove(it));
    }

    fn set_repetition(&mut self, activity: Element<'a>, value: &str) {
        let wanted = match value {
            "loop" => "standardLoopCharacteristics",
            "parallel" | "sequential" => "multiInstanceLoopCharacteristics",
            _ => "",
        };
        let is_sequential = (value == "sequential").to_string();
        match activity
            .children()
            .find(|it| it.kind().ends_with("LoopCharacteristics"))
        {
            Some(old) if old.kind() == wanted => {
                return self.splices.set(old, "isSequential", Some(&is_sequential));
            }
            Some(old) => self.splices.remove(old),
            None => {}
        }
        match value {
            "loop" => self.insert(activity, &model(wanted)),
            "parallel" | "sequential" => self.insert(
                activity,
                &model(wanted).with("isSequential", &is_sequential),
            ),
            _ => {}
        }
    }

    /// A topic only counts on a task of the type for external workers.
    fn match_type_to_topic(&mut self, task: Element<'a>) -> Outcome {
        let external = if engine(task).uri == CAMUNDA {
            "external"
        } else {
            "external-worker"
        };
        match (task.setting("topic"), task.setting("type")) {
            (Some(_), None) => self.set_attribute(task, "@f:type", Some(external)),
            (None, Some(kind)) if kind == external => self.set_attribute(task, "@f:type", None),
            _ => {}
        }
        Ok(String::new())
    }
}
