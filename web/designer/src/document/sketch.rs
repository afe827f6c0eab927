//! A whole step from one line of text, such as `task Approve @managers` or `if amount > 1000`.

use serde_json::{Value, json};
use tabane_expr::{Expression, is_identifier};

use super::names::{camel_case, humanize};
use super::{Change, Key, Kind, Outcome};

/// An activity that is yet to be added.
#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    pub kind: Kind,
    pub json: Value,
    /// Its name, from which it takes its id. It may be empty.
    pub name: String,
    /// The variables that it needs.
    pub variables: Vec<Value>,
}

impl Sketch {
    pub fn of(kind: Kind) -> Self {
        Self {
            kind,
            json: kind.template(),
            name: String::new(),
            variables: Vec::new(),
        }
    }

    /// A task that asks for yes or no.
    pub fn approval() -> Self {
        let mut sketch = Self::of(Kind::Task);
        sketch.json["form"] = json!([{ "name": "approved", "type": "boolean", "label": "Approve", "required": true }]);
        sketch
            .variables
            .push(json!({ "name": "approved", "type": "boolean", "initial": "false" }));
        sketch
    }

    /// What a line may mean. Without a kind in front, it is the name of a task or a service call.
    pub fn read(line: &str) -> Vec<Self> {
        let line = line.trim();
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (word, rest) = (word.to_ascii_lowercase(), rest.trim());
        let is_named = |kind: &Kind| {
            let about = kind.about();
            about.name.eq_ignore_ascii_case(&word)
                || about.label.to_ascii_lowercase().split(' ').next() == Some(&word)
        };
        let meant = match word.as_str() {
            _ if rest.is_empty() => None,
            "if" | "while" | "until" => Some(Self::conditional(&word, rest)),
            "approval" => Some(Self::approval().named(rest)),
            _ => Kind::activities()
                .find(is_named)
                .map(|kind| Self::of(kind).named(rest)),
        };
        let plain = [Kind::Task, Kind::Invoke].map(|kind| Self::of(kind).named(line));
        let is_another =
            |sketch: &Self| meant.as_ref().is_none_or(|meant| meant.kind != sketch.kind);
        meant
            .clone()
            .into_iter()
            .chain(plain.into_iter().filter(is_another))
            .collect()
    }

    /// In a task's name, each `@group` says who does it.
    fn named(mut self, text: &str) -> Self {
        let (mut words, mut groups) = (Vec::new(), Vec::new());
        for word in text.split_whitespace() {
            match word
                .strip_prefix('@')
                .filter(|group| self.kind == Kind::Task && !group.is_empty())
            {
                Some(group) => groups.push(Value::from(group)),
                None => words.push(word),
            }
        }
        if !groups.is_empty() {
            self.json["candidateGroups"] = groups.into();
        }
        Self {
            name: words.join(" "),
            ..self
        }
    }

    fn conditional(word: &str, condition: &str) -> Self {
        let mut sketch = Self::of(if word == "if" {
            Kind::Switch
        } else {
            Kind::While
        });
        sketch.variables = variables_of(condition);
        let subject = sketch
            .variables
            .last()
            .and_then(|variable| variable["name"].as_str());
        let subject = subject.map(humanize).unwrap_or_default();
        sketch.name = match word {
            "if" if !subject.is_empty() => format!("{subject}?"),
            "until" if is_identifier(condition) => format!("Until {}", subject.to_lowercase()),
            _ => String::new(),
        };
        match word {
            "if" => sketch.json["cases"][0]["when"] = condition.into(),
            "while" => sketch.json["condition"] = condition.into(),
            _ => {
                let negated = if is_identifier(condition) {
                    format!("!{condition}")
                } else {
                    format!("!({condition})")
                };
                sketch.json["condition"] = negated.into();
                sketch.json["test"] = "after".into();
            }
        }
        sketch
    }

    /// With its expressions in the language of a document.
    pub fn for_use_in(mut self, document: &super::Document) -> Self {
        document.xml_tools().inspect(|xml| xml.adapt(&mut self));
        self
    }

    /// Its groups or its condition, to show before it is added.
    pub fn gist(&self) -> String {
        let groups = self.json["candidateGroups"]
            .as_array()
            .into_iter()
            .flatten();
        let conditions = [&self.json["cases"][0]["when"], &self.json["condition"]];
        let parts: Vec<_> = groups.chain(conditions).filter_map(Value::as_str).collect();
        parts.join(", ")
    }

    /// Adds it through `place`, names it, and declares what it needs.
    pub fn add(&self, place: &dyn Fn(Value) -> Outcome) -> Outcome {
        let mut change = place(self.json.clone())?;
        if !self.name.is_empty() {
            let named = change
                .document
                .set(change.select, &[("/name", self.name.as_str().into())])?;
            change.document = named.document;
        }
        Ok(change.declaring(&self.variables))
    }
}

/// Declarations for the names in a condition, typed by how it uses them.
fn variables_of(condition: &str) -> Vec<Value> {
    let Ok(parsed) = Expression::parse(condition) else {
        return Vec::new();
    };
    let declare = |name: &tabane_expr::Name| {
        let place = &name.spans[0];
        let before = condition[..place.start].trim_end().trim_end_matches('=');
        let after = condition[place.end..].trim_start();
        let stands_alone = (after.is_empty() || after.starts_with(['&', '|']))
            && (before.is_empty() || before.ends_with(['&', '|', '!']));
        if after.starts_with(['<', '>']) || before.ends_with(['<', '>']) {
            json!({ "name": &*name.text, "type": "number", "input": "required" })
        } else if stands_alone {
            json!({ "name": &*name.text, "type": "boolean", "initial": "false" })
        } else {
            json!({ "name": &*name.text, "input": "optional" })
        }
    };
    parsed.names().iter().map(declare).collect()
}

impl super::Document {
    /// Adds a field to a task's form, under a name made of its label, and declares the variable that takes it.
    pub fn add_form_field(&self, task: Key, mut field: Value) -> Change {
        if field["name"].is_null() {
            let label = field["label"].as_str().unwrap_or_default();
            let stem = [
                label.is_ascii().then(|| camel_case(label)),
                Some(label.replace(' ', "_")),
            ];
            let stem = stem
                .into_iter()
                .flatten()
                .find(|stem| is_identifier(stem))
                .unwrap_or("field".into());
            let (visible, form) = (self.variables_at(task, ""), self[task].items("form"));
            let is_free = |name: &String| {
                visible.iter().all(|variable| variable.name != name)
                    && form.iter().all(|other| other["name"] != **name)
            };
            let numbered = (2..).map(|number| format!("{stem}{number}"));
            field["name"] = std::iter::once(stem.clone())
                .chain(numbered)
                .find(is_free)
                .into();
        }
        let change = self
            .update(task, &mut |task| task.push("form", field.clone()))
            .selecting(task);
        match self[task].fields["output"] {
            Value::Null => change.declaring(&[
                json!({ "name": field["name"], "type": field["type"].as_str().unwrap_or("any") }),
            ]),
            _ => change,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Document;
    use super::*;
    use crate::problems::Problems;

    #[test]
    fn a_few_lines_make_a_process_without_problems() {
        let mut document = Document::blank();
        let mut gap = document.gaps()[0];
        for line in [
            "until approved",
            "if amount > 1000 && !urgent",
            "approval Finance check @finance @audit",
        ] {
            let change = Sketch::read(line)[0]
                .add(&|json| document.insert_json(gap, json))
                .unwrap();
            (gap, document) = (change.document.gap_to_go_on(change.select), change.document);
        }
        assert_eq!(Problems::of(&document).list, []);
        let types: Vec<_> = document
            .root()
            .items("variables")
            .iter()
            .map(|variable| &variable["type"])
            .collect();
        assert_eq!(types, ["boolean", "number", "boolean"]);
        let (task, repeat) = (
            document.find("financeCheck").unwrap(),
            document.find("untilApproved").unwrap(),
        );
        assert_eq!(task.fields["candidateGroups"], json!(["finance", "audit"]));
        assert_eq!(document.detail(repeat), "again while !approved");
        assert!(document.is_within(task.key, repeat.key));
    }

    #[test]
    fn a_name_that_starts_like_a_kind_can_still_be_a_task() {
        let readings = Sketch::read("Send the invoice");
        let found: Vec<_> = readings
            .iter()
            .map(|sketch| (sketch.kind, sketch.name.as_str()))
            .collect();
        assert_eq!(
            found[..2],
            [
                (Kind::Send, "the invoice"),
                (Kind::Task, "Send the invoice")
            ]
        );
    }

    #[test]
    fn a_new_form_field_gets_a_variable_of_its_own() {
        let mut document = super::super::tests::example();
        let task = document.find("submit").unwrap().key;
        for label in ["Cost centre", "Amount", "領収書", "?"] {
            document = document
                .add_form_field(task, json!({ "label": label, "type": "string" }))
                .document;
        }
        let names: Vec<_> = document[task]
            .items("form")
            .iter()
            .map(|field| &field["name"])
            .collect();
        assert_eq!(names[2..], ["costCentre", "amount2", "領収書", "field"]);
        assert_eq!(Problems::of(&document).list, []);
    }
}
