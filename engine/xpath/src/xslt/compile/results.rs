//! The instructions that add to the result.

use super::markup::{Checked, Flaw, only, required, words, written};
use super::{Compiler, Named};
use crate::Node;
use crate::xslt::XSLT;
use crate::xslt::program::{
    Action, Body, Level, Namespaces, NewName, Numbering, Part, Text, Value,
};

/// The namespaces that an attribute lists by prefix, at an element and around it.
fn listed<'t>(element: Node<'t>, attribute: &str) -> Checked<Vec<&'t str>> {
    let mut namespaces = Vec::new();
    for around in element.lineage() {
        for word in words(around, attribute) {
            let namespace = around.namespace_of(if word == "#default" { "" } else { word });
            let undeclared = || {
                Flaw::new(
                    around,
                    format!("{attribute} names `{word:.40}`, which is not declared"),
                )
            };
            namespaces.push(namespace.ok_or_else(undeclared)?);
        }
    }
    Ok(namespaces)
}

impl Compiler<'_> {
    pub fn result(&mut self, name: &str, element: Node, body: &mut Body) -> Checked<Action> {
        match name {
            "element" | "copy" => self.element(element),
            "attribute" | "comment" | "processing-instruction" | "message" | "text" => {
                self.with_text(element, body)
            }
            "value-of" | "copy-of" => self.selected(element),
            "number" => self.number(element),
            _ => Err(Flaw::misplaced(element)),
        }
    }

    pub fn literal_element(&mut self, element: Node) -> Checked<Action> {
        let mut excluded = listed(element, "extension-element-prefixes")?;
        if excluded.contains(&element.namespace()) {
            return Err(Flaw::unsupported(
                element,
                &format!("the extension element {}", written(element)),
            ));
        }
        excluded.extend(listed(element, "exclude-result-prefixes")?);
        let is_kept =
            |it: &(&str, &str)| it.0 != "xml" && it.1 != XSLT && !excluded.contains(&it.1);
        let namespaces = self.share(element.bindings().filter(is_kept));
        let fixed = |node: Node| {
            let mut name = node.name().unwrap_or_default();
            name.prefix.get_or_insert_default();
            NewName::Fixed(name)
        };
        let mut body = self.attribute_sets(element)?;
        for attribute in element.attributes().filter(|it| it.namespace() != XSLT) {
            let value = self.text(element, attribute.value())?;
            body.push(self.placed(element, Action::Attribute(fixed(attribute), value)));
        }
        body.extend(self.content(element));
        Ok(Action::Element {
            name: fixed(element),
            namespaces,
            body,
        })
    }

    pub fn attribute_sets(&mut self, element: Node) -> Checked<Body> {
        let mut calls = Body::new();
        for word in words(element, "use-attribute-sets") {
            let name = self.resolve(element, word)?;
            let set = self.find(element, Named::AttributeSet, name)?.index;
            calls.push(self.placed(element, Action::Call(set, Default::default())));
        }
        Ok(calls)
    }

    fn element(&mut self, element: Node) -> Checked<Action> {
        let mut body = self.attribute_sets(element)?;
        let sets = body.len();
        body.extend(self.content(element));
        Ok(match element.local_name() {
            "copy" => Action::Copy(sets, body),
            _ => Action::Element {
                name: self.new_name(element)?,
                namespaces: Namespaces::default(),
                body,
            },
        })
    }

    fn new_name(&mut self, element: Node) -> Checked<NewName> {
        let name = self.text(element, required(element, "name")?)?;
        let namespace = self.optional(element, "namespace", Self::text)?;
        let namespaces = self.share(element.bindings());
        let (name, namespace) = match (&name[..], namespace.as_deref()) {
            ([Part::Literal(name)], None) => (name, None),
            ([Part::Literal(name)], Some([Part::Literal(namespace)])) => (name, Some(&**namespace)),
            _ => {
                return Ok(NewName::Computed {
                    name,
                    namespace,
                    namespaces,
                });
            }
        };
        let name = namespaces.new_name(name, namespace, element.local_name() == "element");
        name.map(NewName::Fixed)
            .map_err(|message| Flaw::new(element, message))
    }

    fn with_text(&mut self, element: Node, body: &mut Body) -> Checked<Action> {
        let inner = element.children().find(|it| it.is_element());
        if let ("text", Some(inner)) = (element.local_name(), inner) {
            return Err(Flaw::misplaced(inner));
        }
        let (content, mut text) = (self.content(element), Text::new());
        if content
            .iter()
            .all(|it| matches!(it.action, Action::Text(_)))
        {
            for instruction in content {
                if let Action::Text(parts) = instruction.action {
                    text.extend(parts);
                }
            }
        } else {
            let (local, value) = (self.locals.len(), Value::Fragment(content));
            body.push(self.placed(
                element,
                Action::Bind {
                    local,
                    parameter: None,
                    value,
                },
            ));
            text.push(Part::Local(local));
        }
        Ok(match element.local_name() {
            "text" => Action::Text(text),
            "comment" => Action::Comment(text),
            "message" => Action::Terminate(text),
            "attribute" => Action::Attribute(self.new_name(element)?, text),
            _ => {
                Action::ProcessingInstruction(self.text(element, required(element, "name")?)?, text)
            }
        })
    }

    fn selected(&mut self, element: Node) -> Checked<Action> {
        only(element, &[])?;
        let select = self.expression(element, required(element, "select")?)?;
        Ok(match element.local_name() {
            "copy-of" => Action::CopyOf(select),
            _ => Action::Text(vec![Part::Value(select)]),
        })
    }

    fn number(&mut self, element: Node) -> Checked<Action> {
        only(element, &[])?;
        let level = match element.attribute("", "level").map(str::trim_ascii) {
            None | Some("single") => Level::Single,
            Some("multiple") => Level::Multiple,
            Some("any") => Level::Any,
            Some(_) => {
                return Err(Flaw::new(
                    element,
                    "level must be `single`, `multiple` or `any`",
                ));
            }
        };
        let separator = self.optional(element, "grouping-separator", Self::text)?;
        Ok(Action::Number(Box::new(Numbering {
            level,
            value: self.optional(element, "value", Self::expression)?,
            count: self.optional(element, "count", Self::pattern)?,
            from: self.optional(element, "from", Self::pattern)?,
            format: self.optional(element, "format", Self::text)?,
            grouping: separator.zip(self.optional(element, "grouping-size", Self::text)?),
        })))
    }
}
