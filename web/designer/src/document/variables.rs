//! Which variables a field sees, where each is used, and renaming one with its uses.

use std::ops::Range;

use serde_json::{Value, json};
use tabane_expr::{Expression, Fact, Name, Place, is_identifier};

use super::{Change, Document, Key, Kind, Node, Outcome, Slot, count};
use crate::language::t;

/// What the text of a field has to do with variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Expression,
    /// What is written: a variable, or a part of one.
    Place,
    /// Text with `${…}` parts.
    Template,
    /// The bare name of a variable.
    Name,
    /// The name that a variable is given.
    Declaration,
}

impl Role {
    pub fn of(node: &Node, pointer: &str) -> Self {
        match steps(pointer)[..] {
            ["variables", _, "name"] | ["item" | "index" | "variable"] => Self::Declaration,
            ["form", _, "name"] if node.fields["output"].is_null() => Self::Name,
            ["set" | "output", _, "to"] | ["collect", "to"] | ["counters", _] => Self::Place,
            ["idVariable"] | ["change", "variable"] => Self::Name,
            ["output", _, "value"] if node.fields["outputSeesCalled"] == true => Self::Plain,
            ["signal"] if node.kind == Kind::Signal => Self::Template,
            ["title" | "category" | "formKey"] if node.kind == Kind::Task => Self::Template,
            ["from" | "to"] if node.kind == Kind::ForEach => Self::Expression,
            ["message"] if node.kind == Kind::Throw => Self::Template,
            ["when" | "condition" | "join" | "in" | "completeWhen" | "completeAfter"]
            | ["collect" | "input" | "data" | "run", ..]
            | ["condition", "when"]
            | ["set" | "output", _, _]
            | ["batch", "key"]
            | ["variables", _, "initial"]
            | ["correlationSets" | "correlate", _, "key"] => Self::Expression,
            ["topic" | "process" | "businessKey" | "reason"]
            | ["description" | "assignee" | "owner" | "priority" | "due"]
            | ["candidateUsers" | "candidateGroups", ..]
            | ["timer", "after" | "at" | "every"] => Self::Template,
            _ => Self::Plain,
        }
    }

    /// The names in a text of this role, each with its places. `None` if the text cannot be parsed.
    fn names(self, document: &Document, text: &str) -> Option<Vec<Name>> {
        Some(match self {
            Self::Expression | Self::Template | Self::Place if document.has_xml => {
                document.xml_tools()?.names(self, text)
            }
            Self::Expression => Expression::parse(text).ok()?.names().to_vec(),
            Self::Template => Expression::parse_template(text).ok()?.names().to_vec(),
            Self::Place => Place::parse(text).ok()?.names().to_vec(),
            Self::Name => vec![Name {
                text: text.into(),
                spans: std::iter::once(0..text.len()).collect(),
            }],
            Self::Plain | Self::Declaration => Vec::new(),
        })
    }

    fn places(self, document: &Document, text: &str, name: &str) -> Option<Vec<Range<usize>>> {
        let found = self
            .names(document, text)?
            .into_iter()
            .find(|other| &*other.text == name);
        Some(found.map(|found| found.spans).unwrap_or_default())
    }
}

fn steps(pointer: &str) -> Vec<&str> {
    pointer.split('/').skip(1).collect()
}

/// A name that an expression can use.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub owner: Key,
    /// The owner's field that names it. It is empty for a name that the engine gives, such as `result`.
    pub pointer: String,
    /// Its entry in `variables`, or null.
    pub settings: &'a Value,
}

impl Variable<'_> {
    /// The entry in `variables` that would declare it elsewhere.
    pub fn declaration(&self) -> Value {
        match self.settings {
            Value::Null => json!({ "name": self.name }),
            settings => settings.clone(),
        }
    }
}

/// Adds what a node declares, up to its variable of the index `until`.
fn declared_by<'a>(node: &'a Node, until: usize, found: &mut Vec<Variable<'a>>) {
    let mut add = |name, pointer, settings| {
        found.push(Variable {
            name,
            owner: node.key,
            pointer,
            settings,
        })
    };
    for (index, settings) in node.items("variables").iter().enumerate().take(until) {
        add(
            settings["name"].as_str().unwrap_or_default(),
            format!("/variables/{index}/name"),
            settings,
        );
    }
    for field in ["item", "index", "variable"] {
        if !node.text(field).is_empty() {
            add(node.text(field), format!("/{field}"), &Value::Null);
        }
    }
}

impl Document {
    /// The names that a field sees. Of two alike, the first hides the second.
    pub fn variables_at(&self, key: Key, pointer: &str) -> Vec<Variable<'_>> {
        let (mut node, steps) = (&self[key], steps(pointer));
        let given = |name| Variable {
            name,
            owner: key,
            pointer: String::new(),
            settings: &Value::Null,
        };
        let mut found = Vec::new();
        match steps[..] {
            ["correlate", ..] => return vec![given("message")],
            ["join"] => {
                let leads_here =
                    |link: &&Node| link.kind == Kind::Link && link.text("to") == node.id();
                return self
                    .connections(node)
                    .filter(leads_here)
                    .map(|link| given(link.id()))
                    .collect();
            }
            ["output", _, "value"] => found.push(given(match node.kind {
                Kind::Receive | Kind::Wait | Kind::Event => "message",
                _ => "result",
            })),
            ["variables", index, "initial"] => {
                declared_by(node, index.parse().unwrap_or(0), &mut found)
            }
            ["correlationSets", ..] => declared_by(node, usize::MAX, &mut found),
            ["completeWhen"] | ["collect", "value"] => {
                if steps.len() == 1 && node.fields["counters"].is_null() {
                    found.extend(["completed", "active", "total"].map(given));
                }
                declared_by(&node.children[0], usize::MAX, &mut found);
                found.retain(|variable| variable.owner == key || !variable.settings.is_null());
                declared_by(node, usize::MAX, &mut found);
            }
            ["when"] if node.kind == Kind::Gateway => found.push(given("activationCount")),
            ["when"] if node.kind == Kind::Link => {
                node = self.find(node.text("from")).unwrap_or(node)
            }
            _ => {}
        }
        while let Some(parent) = self.parent(node.key) {
            if node.slot == Slot::Body || parent.kind != Kind::ForEach {
                declared_by(parent, usize::MAX, &mut found);
            }
            node = parent;
        }
        found
    }

    fn resolve(&self, key: Key, pointer: &str, name: &str) -> Option<Variable<'_>> {
        self.variables_at(key, pointer)
            .into_iter()
            .find(|variable| variable.name == name)
    }

    /// What an open process, such as one from BPMN, reads without declaring it.
    pub fn undeclared_variables(&self) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        for node in self.nodes().filter(|_| self.root().fields["open"] == true) {
            for (pointer, text) in node.texts() {
                let role = Role::of(node, &pointer);
                let is_read = matches!(role, Role::Expression | Role::Template);
                let names = is_read.then(|| role.names(self, text)).flatten();
                for Name { text: name, .. } in names.unwrap_or_default() {
                    if Fact::named(&name).is_none()
                        && found.iter().all(|it| **it != *name)
                        && self.resolve(node.key, &pointer, &name).is_none()
                    {
                        found.push(name.to_string());
                    }
                }
            }
        }
        found
    }

    pub(super) fn variables_used_by(&self, node: &Node) -> Vec<Variable<'_>> {
        let mut used = Vec::new();
        for (pointer, text) in node.texts() {
            for name in Role::of(node, &pointer)
                .names(self, text)
                .unwrap_or_default()
            {
                used.extend(
                    self.resolve(node.key, &pointer, &name.text)
                        .filter(|found| !found.pointer.is_empty()),
                );
            }
        }
        used
    }

    /// The fields that have `name` in their text, and in which that name would mean the variable declared at
    /// `declaration`.
    fn mentions(&self, owner: Key, declaration: &str, name: &str) -> Vec<(&Node, String, &str)> {
        let mut found = Vec::new();
        for node in self.nodes() {
            for (pointer, text) in node.texts() {
                let is_meant =
                    |variable: Variable| variable.owner == owner && variable.pointer == declaration;
                if text.contains(name)
                    && self.resolve(node.key, &pointer, name).is_some_and(is_meant)
                {
                    found.push((node, pointer, text));
                }
            }
        }
        found
    }

    pub fn name_at(&self, owner: Key, declaration: &str) -> &str {
        let name = self[owner].fields.pointer(declaration);
        name.and_then(Value::as_str).unwrap_or_default()
    }

    /// The fields that read or write the variable declared at a pointer, each with its text.
    pub fn uses(&self, owner: Key, declaration: &str) -> Vec<(&Node, String, &str)> {
        let name = self.name_at(owner, declaration);
        let mut found = self.mentions(owner, declaration, name);
        found.retain(|(node, pointer, text)| {
            Role::of(node, pointer)
                .places(self, text, name)
                .is_some_and(|places| !places.is_empty())
        });
        found
    }

    /// Renames a variable wherever it is meant. It is refused if any name would come to mean another variable.
    pub fn rename_variable(&self, owner: Key, declaration: &str, new: &str) -> Outcome {
        let old = self.name_at(owner, declaration);
        let value = if new.is_empty() && !declaration.ends_with("/name") {
            Value::Null
        } else {
            new.into()
        };
        let mut change = self.set(owner, &[(declaration, value)])?;
        if old == new {
            return Ok(change);
        }
        if self.lacks_xml_tools() {
            return Err(t!("XPath has not been downloaded yet, so its uses cannot follow.").into());
        }
        let uses = if old.is_empty() {
            Vec::new()
        } else {
            self.uses(owner, declaration)
        };
        let is_name = match self.xml_tools() {
            Some(xml) => (xml.names(Role::Expression, &format!("${new}")).first())
                .is_some_and(|read| *read.text == *new && !new.starts_with(char::is_numeric)),
            None => is_identifier(new),
        };
        if !uses.is_empty() && !is_name {
            return Err(t!(
                "It is in use, so it needs a name: letters, digits and _, starting with a letter."
            )
            .into());
        }
        let clash = |node: &Node| {
            t!(
                "{0} means something else in {1}.",
                new,
                self.full_title(node)
            )
        };
        for (node, pointer, _) in change.document.uses(owner, declaration) {
            if self.resolve(node.key, &pointer, new).is_some() && !old.is_empty() {
                return Err(clash(node));
            }
        }
        let mut edited = foldhash::HashMap::<Key, Node>::default();
        for (node, pointer, text) in &uses {
            let (role, mut renamed) = (Role::of(node, pointer), (*text).to_owned());
            let places = role.places(self, text, old).unwrap_or_default();
            for place in places.iter().rev() {
                // A place may have quotes, as in `execution.setVariable('amount', 1)`.
                renamed.replace_range(place.clone(), &text[place.clone()].replacen(old, new, 1));
            }
            let meant = change.document.resolve(node.key, pointer, new);
            // A lambda's parameter of the new name would take some of the places.
            let expected = places.len() + role.places(self, text, new).unwrap_or_default().len();
            if meant.is_none_or(|meant| meant.owner != owner || meant.pointer != declaration)
                || role
                    .places(self, &renamed, new)
                    .is_none_or(|places| places.len() != expected)
            {
                return Err(clash(node));
            }
            let copy = edited
                .entry(node.key)
                .or_insert_with(|| change.document[node.key].clone());
            copy.set(pointer, renamed.into());
        }
        change.document = change
            .document
            .rewrite(&mut |node| edited.remove(&node.key));
        if !old.is_empty() {
            change.side_effects = self.report_renaming(owner, declaration, new, uses.len());
        }
        Ok(change)
    }

    fn report_renaming(
        &self,
        owner: Key,
        declaration: &str,
        new: &str,
        uses: usize,
    ) -> Vec<String> {
        let (old, mut sentences) = (self.name_at(owner, declaration), Vec::new());
        if uses > 0 {
            sentences.push(t!(
                "Renamed {0} to {1} in {2}.",
                old,
                new,
                count(uses, t!("field"))
            ));
        }
        let mut mentions = self.mentions(owner, declaration, old).into_iter();
        if let Some((node, ..)) = mentions
            .find(|(node, pointer, text)| Role::of(node, pointer).names(self, text).is_none())
        {
            sentences.push(t!(
                "{0} has a syntax error, and was left as it is.",
                self.full_title(node)
            ));
        }
        let goes_by_name = |node: &&Node| match node.kind {
            Kind::Invoke | Kind::Function => {
                node.fields["input"].is_null() || node.fields["output"].is_null()
            }
            Kind::Receive => node.fields["output"].is_null(),
            _ => false,
        };
        if let Some(node) = self.subtree(owner).find(goes_by_name).filter(|_| uses > 0) {
            sentences.push(t!(
                "{0} exchanges variables by name, so check what is at its other end.",
                self.title(node)
            ));
        }
        sentences
    }
}

impl Change {
    /// Declares on the process those of the variables that the selected node does not see, and says so.
    pub fn declaring(mut self, variables: &[Value]) -> Self {
        let (document, mut names) = (&self.document, Vec::new());
        let mut process = document.root().clone();
        for variable in variables {
            let name = variable["name"].as_str().unwrap_or_default();
            if document.resolve(self.select, "", name).is_none()
                && !process
                    .items("variables")
                    .iter()
                    .any(|other| other["name"] == name)
            {
                process.push("variables", variable.clone());
                names.push(name);
            }
        }
        if !names.is_empty() {
            self.side_effects
                .push(t!("Declared {0}.", names.join(", ")));
            self.document = document.update(process.key, &mut |node| *node = process.clone());
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{errors, key};
    use super::*;

    const EVERYTHING: &[u8] =
        include_bytes!("../../../../engine/model/tests/fixtures/everything.tabane.json");

    fn shadowed() -> Document {
        let assign = |id: &str, value: &str| json!({ "id": id, "kind": "assign", "set": [{ "to": "n", "value": value }] });
        Document::from_json(json!({
            "id": "p",
            "variables": [{ "name": "n" }, { "name": "m", "initial": "n" }],
            "body": { "steps": [
                assign("outer", "n.n + size('n') + size(filter([n], x -> x > n)) + size(map([], n -> n)) + var:get('n')"),
                { "id": "note", "kind": "exit", "reason": "n is ${n}" },
                { "id": "inner", "kind": "scope", "variables": [{ "name": "n" }, { "name": "k" }], "body": assign("hidden", "n + m") },
            ] },
        }))
    }

    #[test]
    fn renaming_follows_the_parser_and_the_scopes() {
        let document = shadowed();
        let renamed = document
            .rename_variable(document.root().key, "/variables/0/name", "sum")
            .unwrap()
            .document;
        let set = |id| &renamed[key(&renamed, id)].fields["set"][0];
        assert_eq!(
            *set("outer"),
            json!({ "to": "sum", "value": "sum.n + size('n') + size(filter([sum], x -> x > sum)) + size(map([], n -> n)) + var:get('sum')" })
        );
        assert_eq!(*set("hidden"), json!({ "to": "n", "value": "n + m" }));
        assert_eq!(renamed[key(&renamed, "note")].text("reason"), "n is ${sum}");
        assert_eq!(renamed.root().items("variables")[1]["initial"], "sum");
    }

    #[test]
    fn a_name_that_would_change_a_meaning_is_refused() {
        let document = shadowed();
        let (process, inner) = (document.root().key, key(&document, "inner"));
        for (owner, index, name) in [
            (process, 0, "x"),
            (process, 0, "m"),
            (process, 1, "k"),
            (inner, 1, "m"),
            (process, 0, "a b"),
        ] {
            let outcome =
                document.rename_variable(owner, &format!("/variables/{index}/name"), name);
            assert!(outcome.is_err(), "{name}");
        }
    }

    #[test]
    fn the_validator_finds_no_use_that_renaming_missed() {
        let closed =
            String::from_utf8_lossy(EVERYTHING).replace(r#""open": true"#, r#""open": false"#);
        let original = Document::open(closed.as_bytes()).unwrap();
        let mut document = Document::new(original.root.clone());
        let mut renamed = 0;
        for node in original.nodes() {
            for (pointer, _) in node.texts() {
                if Role::of(node, &pointer) == Role::Declaration {
                    renamed += 1;
                    document = document
                        .rename_variable(node.key, &pointer, &format!("renamed{renamed}"))
                        .unwrap()
                        .document;
                }
            }
        }
        assert!(renamed > 5);
        assert_eq!(
            errors(&document).len(),
            errors(&original).len(),
            "{:?}",
            errors(&document)
        );
    }
}
