//! XPath as the definition writes it: with the definition's prefixes, and our functions for BPEL's elements.

use std::collections::BTreeMap;

use tabane_wsdl::{DataType, Query};
use tabane_xml::{Element, QName};
use tabane_xmlexpr::{BPEL, TABANE, declare_namespace, load_stylesheet, quote_query, quote_text};
use tabane_xpath::XPath;

use super::Translator;
use crate::declarations::Kind;
use crate::syntax::Bpel;

/// An expression, apart from the prefixes that it has to declare, so that a call can be put around it.
pub struct Source {
    declarations: String,
    pub xpath: String,
}

impl Source {
    pub fn inside(mut self, function: &str) -> Self {
        self.xpath = format!("{function}({})", self.xpath);
        self
    }
}

impl From<String> for Source {
    fn from(xpath: String) -> Self {
        let declarations = String::new();
        Self {
            declarations,
            xpath,
        }
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.declarations + &source.xpath
    }
}

pub fn variable(name: &str, part: Option<&str>) -> String {
    part.map_or_else(|| format!("${name}"), |part| format!("${name}.{part}"))
}

pub fn namespaces_at(element: Element) -> BTreeMap<String, String> {
    let namespaces = element.namespaces().into_iter();
    namespaces.map(|(a, b)| (a.into(), b.into())).collect()
}

impl<'a> Translator<'a, '_> {
    /// The declarations of the prefixes in a text that the definition binds otherwise. It adopts the rest.
    fn declarations_for(&mut self, text: &str, in_scope: &BTreeMap<String, String>) -> String {
        let is_used = |prefix: &str| !prefix.is_empty() && text.contains(&format!("{prefix}:"));
        let mut declarations = String::new();
        for (prefix, namespace) in in_scope.iter().filter(|(prefix, _)| is_used(prefix)) {
            if !self.adopt(prefix, namespace) {
                declarations += &declare_namespace(prefix, namespace);
            }
        }
        declarations
    }

    /// Returns whether the definition now binds the prefix so.
    fn adopt(&mut self, prefix: &str, namespace: &str) -> bool {
        match prefix {
            "tabane" => namespace == TABANE,
            "bpel" => namespace == BPEL,
            _ if self
                .prefixes
                .iter()
                .any(|(a, b)| a == prefix && b != namespace) =>
            {
                false
            }
            _ => {
                *(self.xml.namespaces.entry(prefix.into())).or_insert(namespace.into()) == namespace
            }
        }
    }

    /// A name with a prefix that the process has for its namespace, if it has one.
    pub(super) fn name(&mut self, name: &QName) -> String {
        let prefixes = self.prefixes.iter();
        let found = prefixes.filter(|(_, namespace)| *namespace == name.namespace);
        let found = found.map(|(prefix, _)| prefix.clone()).next();
        match found.filter(|prefix| self.adopt(prefix, &name.namespace)) {
            Some(prefix) => format!("{prefix}:{}", name.local),
            None => name.to_string(),
        }
    }

    pub(super) fn xml_type(&mut self, data_type: &DataType) -> String {
        let kind = match data_type {
            DataType::Message(_) => "message",
            DataType::Element(_) => "element",
            DataType::Type(_) => "type",
        };
        format!("{kind} {}", self.name(data_type.name()))
    }

    /// The text of an element. One that is not an expression faults when it is reached, as the standard has it.
    pub(super) fn expression(&mut self, element: Element<'a>) -> Source {
        let text = element.text().trim();
        let problem = match element.xpath() {
            Ok(xpath) if xpath.uses_context_node() => "there is no context node".to_owned(),
            Ok(xpath) => {
                self.embed_stylesheets(&xpath);
                return Source {
                    declarations: self.declarations_for(text, &namespaces_at(element)),
                    xpath: text.to_owned(),
                };
            }
            Err(error) => error.message,
        };
        let message = format!("{problem} in `{text:.200}`");
        Source::from(quote_text(&message)).inside("tabane:fail")
    }

    /// A join condition, with the ids that its links have been given.
    pub(super) fn join(&mut self, condition: Element<'a>) -> String {
        let mut source = self.expression(condition);
        let xpath = condition.xpath().ok().filter(|it| !it.uses_context_node());
        let mut uses = Vec::new();
        for variable in xpath.iter().flat_map(XPath::variables) {
            let link = self
                .declarations
                .find(Kind::Link, &variable.name, condition);
            let id = link.map_or(variable.name.clone(), |it| self.names.id(it.element));
            uses.extend(variable.spans.iter().map(|it| (it.clone(), id.clone())));
        }
        uses.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        for (span, id) in uses {
            source.xpath.replace_range(span, &format!("${id}"));
        }
        source.into()
    }

    /// A timer's template, which is plain text if the expression is a literal that is valid.
    pub(super) fn template(&mut self, element: Element<'a>, is_valid: fn(&str) -> bool) -> String {
        let source: String = self.expression(element).into();
        let literal = ['\'', '"'].map(|quote| source.strip_prefix(quote)?.strip_suffix(quote));
        match literal.into_iter().flatten().find(|it| is_valid(it)) {
            Some(literal) => literal.to_owned(),
            None => format!("${{{source}}}"),
        }
    }

    /// What a query selects from a variable or a part.
    pub(super) fn queried(&mut self, base: String, query: Option<&Query>, is_node: bool) -> String {
        let Some(query) = query else {
            return base;
        };
        let text = query.text.trim();
        let declarations = self.declarations_for(text, &query.namespaces);
        let is_step = |it: char| it.is_alphanumeric() || "_-.:/@".contains(it);
        let starts_step = |it: char| it.is_alphabetic() || it == '@';
        match is_node && declarations.is_empty() {
            true if text.starts_with(starts_step) && text.chars().all(is_step) => {
                format!("{base}/{text}")
            }
            _ => format!(
                "tabane:query({base}, {})",
                quote_query(&(declarations + text))
            ),
        }
    }

    pub(super) fn embed_stylesheets(&mut self, xpath: &XPath) {
        let calls = xpath.calls().iter();
        let transforms = calls.filter(|it| it.name.is(BPEL, "doXslTransform"));
        for uri in transforms.filter_map(|it| it.arguments.first()?.as_deref()) {
            let base = &*self.sources.path;
            let read = load_stylesheet(self.sources.files, base, uri)
                .files
                .into_iter();
            (self.xml.files).extend(read.map(|(path, text)| (path.into(), text.into())));
            self.xml.base = base.into();
        }
    }
}
