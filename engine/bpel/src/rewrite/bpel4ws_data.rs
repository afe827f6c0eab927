//! BPEL4WS 1.1: its expressions, queries and assignments.

use tabane_wsdl::{DataType, relative_path};
use tabane_xml::{Document, Element, QName};
use tabane_xpath::Call;

use super::Attributes;
use super::bpel4ws::{Mapper, kind, take};
use crate::declarations::Map;
use crate::namespaces::BPEL4WS;
use crate::syntax::parse_xpath;

/// In WS-BPEL, a dot parts a variable from its part.
pub(super) fn variable_name(written: &str) -> String {
    written.trim().replace('.', "__")
}

/// By the index of the process or scope that declares them, and by name.
pub(super) struct Variables<'a>(Map<(usize, &'a str), Element<'a>>);

impl<'a> Variables<'a> {
    pub fn of(process: &'a Document) -> Self {
        let variables = process
            .root()
            .descendants()
            .filter(|&it| kind(it) == "variable");
        let keyed = variables.filter_map(|it| {
            Some((
                (it.parent()?.parent()?.index(), it.attribute("name")?.trim()),
                it,
            ))
        });
        Self(keyed.collect())
    }

    pub fn type_of(&self, name: &str, at: Element) -> Option<DataType> {
        let variable = at
            .ancestors()
            .find_map(|it| self.0.get(&(it.index(), name.trim())).copied())?;
        crate::declarations::declared_type(variable)
    }
}

impl<'a> Mapper<'a, '_> {
    pub fn expression(&mut self, at: Element<'a>, name: &str, text: &str) {
        let text = self.mapped(at, text);
        self.writer.leaf(at, name, &[], &text);
    }

    /// A `from` or a `to`.
    pub fn spec(&mut self, spec: Element<'a>, mut attributes: Attributes<'a>) {
        let is_literal =
            kind(spec) == "from" && attributes.iter().all(|(name, _)| name.contains(':'));
        let (expression, query) = (
            take(&mut attributes, "expression"),
            take(&mut attributes, "query"),
        );
        attributes.retain(|(name, value)| *name != "part" || !value.is_empty());
        self.writer.start(spec, kind(spec), &attributes);
        if let Some(expression) = expression {
            let text = self.mapped(spec, &expression);
            self.writer.escaped(&text);
        }
        if let Some(query) = query {
            let variable = spec.attribute("variable").unwrap_or_default();
            let value = self.value(spec, variable, spec.attribute("part"));
            (self.path(spec, value.as_ref(), &query))
                .inspect(|it| self.expression(spec, "query", it));
        }
        if is_literal {
            let content = spec.content_span().unwrap_or_default();
            self.writer.skip_to(spec.document().position(content.start));
            self.writer.start(spec, "literal", &[]);
            self.writer.content_of(spec);
            self.writer.end();
        } else if spec.children().next().is_some() || !spec.text().trim().is_empty() {
            self.refuse(
                spec,
                format!(
                    "<{}> has attributes, so it cannot hold a value too",
                    kind(spec)
                ),
            );
        }
        self.writer.end();
    }

    /// What a variable or its part holds, and the name of the element around that.
    fn value(&self, at: Element, variable: &str, part: Option<&str>) -> Option<(DataType, QName)> {
        let fault = || {
            let catch = at
                .ancestors()
                .find(|it| kind(*it) == "catch" && it.attribute("faultVariable") == Some(variable));
            self.message_of_fault(catch?).map(DataType::Message)
        };
        match self.variables.type_of(variable, at).or_else(fault)? {
            DataType::Message(name) => {
                let part = self
                    .sources
                    .services
                    .messages
                    .get(&name)?
                    .part(part?.trim())?;
                Some((part.content.clone(), part.holder()))
            }
            DataType::Element(name) => Some((DataType::Element(name.clone()), name)),
            typed => Some((typed, QName::new("", variable))),
        }
    }

    /// A query as a path from the value. Nothing if it means all of it.
    fn path(
        &mut self,
        at: Element,
        value: Option<&(DataType, QName)>,
        query: &str,
    ) -> Option<String> {
        let is_path = parse_xpath(query, at).is_ok_and(|it| it.is_location_path());
        if !is_path && !query.trim().is_empty() {
            self.refuse(
                at,
                format!("the query `{query:.120}` is not one location path"),
            );
            return None;
        }
        let path = value.map_or_else(
            || Some(query.to_owned()),
            |(_, holder)| relative_path(query, holder),
        )?;
        (!self.is_plain(value) || path != "self::*/text()").then_some(path)
    }

    /// Whether XPath sees a string, a number or a boolean, where BPEL4WS has an element.
    fn is_plain(&self, value: Option<&(DataType, QName)>) -> bool {
        matches!(value, Some((it @ DataType::Type(_), _)) if self.sources.services.schemas.is_simple(it))
    }

    /// What is not XPath stays as it is, for the rules to report.
    fn mapped(&mut self, at: Element, text: &str) -> String {
        let Ok(xpath) = parse_xpath(text, at) else {
            return text.to_owned();
        };
        let (mut result, mut done) = (String::new(), 0);
        for call in xpath
            .calls()
            .iter()
            .filter(|it| it.name.namespace == BPEL4WS)
        {
            let around = (&text[..call.span.start], &text[call.span.end..]);
            match self.call(at, call, around) {
                Some(mapped) => {
                    result = result + &text[done..call.span.start] + &mapped;
                    done = call.span.end;
                }
                None => {
                    let call = &text[call.span.clone()];
                    self.refuse(at, format!("{call:.120} is not a function of BPEL4WS with quoted strings as its arguments"));
                    return "false()".to_owned();
                }
            }
        }
        result + &text[done..]
    }

    fn call(&mut self, at: Element, call: &Call, (before, after): (&str, &str)) -> Option<String> {
        let arguments: Vec<_> = call
            .arguments
            .iter()
            .map(|it| it.as_deref().map(str::trim))
            .collect::<Option<_>>()?;
        let (variable, part, query) = match (&*call.name.local, &arguments[..]) {
            ("getLinkStatus", [link]) => return Some(format!("(${link})")),
            ("getVariableProperty", [variable, property]) => {
                let prefix = call.name.prefix.as_deref()?;
                return Some(format!(
                    "{prefix}:getVariableProperty('{}', '{property}')",
                    variable_name(variable)
                ));
            }
            ("getVariableData", &[variable]) => (variable, "", ""),
            ("getVariableData", &[variable, query]) if query.starts_with('/') => {
                (variable, "", query)
            }
            ("getVariableData", &[variable, part]) => (variable, part, ""),
            ("getVariableData", &[variable, part, query]) => (variable, part, query),
            _ => return None,
        };
        let value = self.value(at, variable, Some(part));
        let dot = if part.is_empty() { "" } else { "." };
        let path = match self
            .path(at, value.as_ref(), query)
            .filter(|it| !it.is_empty())
        {
            Some(path) if path.starts_with('/') => path,
            Some(path) => format!("/{path}"),
            None => String::new(),
        };
        // Compared as a boolean, every string but the empty one would be true, 'false' too.
        let is_operator = |it: char| it.is_whitespace() || "!=".contains(it);
        let meets_string = before.trim_end_matches(is_operator).ends_with(['\'', '"'])
            || after
                .trim_start_matches(is_operator)
                .starts_with(['\'', '"']);
        let function = if meets_string && self.is_plain(value.as_ref()) {
            "string"
        } else {
            ""
        };
        Some(format!(
            "{function}(${}{dot}{part}{path})",
            variable_name(variable)
        ))
    }
}
