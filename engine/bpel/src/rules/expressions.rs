//! XPath expressions and queries.
//!
//! What the standard lets fail at run time, where a process may catch it, is a warning.

use std::collections::BTreeSet;

use tabane_model::Quoted;
use tabane_wsdl::DataType;
use tabane_xml::Element;
use tabane_xmlexpr::{Unusable, load_stylesheet};
use tabane_xpath::{Call, XPath};

use super::Checker;
use crate::Finding;
use crate::declarations::Kind;
use crate::namespaces::BPEL;
use crate::syntax::Bpel;

const FAULTS: &str = "so this faults with subLanguageExecutionFault";

impl<'a> Checker<'a> {
    pub(super) fn expressions(&mut self) {
        for element in self.elements.iter().copied().filter(|it| it.holds_xpath()) {
            match element.xpath() {
                Ok(xpath) if element.kind() == "joinCondition" => self.join(element, &xpath),
                Ok(xpath) => self.expression(element, &xpath),
                Err(error) => {
                    let text = Quoted(element.text().trim());
                    let problem = format!("{text} is not XPath 1.0 ({error})");
                    match element.kind() {
                        "to" | "query" => self.error(element, "xpath", problem),
                        _ => self.warn(element, "xpath", format!("{problem}, {FAULTS}")),
                    }
                }
            }
        }
        self.alias_queries();
        self.all(&["forEach"]).for_each(|it| self.counters(it));
    }

    fn expression(&mut self, at: Element<'a>, xpath: &XPath) {
        if at.kind() == "to" && xpath.leading_variable().is_none() {
            self.error(
                at,
                "SA00033",
                "the expression in a <to> must begin with a variable",
            );
        } else if at.kind() != "query" && xpath.uses_context_node() {
            self.warn(
                at,
                "SA00027",
                format!("a path in an expression must begin with a variable, {FAULTS}"),
            );
        }
        for written in xpath.variables().iter().map(|it| &*it.name) {
            let (name, part) = written
                .split_once('.')
                .map_or((written, None), |it| (it.0, Some(it.1)));
            match (self.variable(at, name), part) {
                (Some(of), Some(part)) => {
                    self.part(at, name, &of, part);
                }
                (Some(DataType::Message(_)), None) => {
                    let message = format!(
                        "XPath sees only the parts of the message {}, {FAULTS}",
                        Quoted(name)
                    );
                    self.warn(at, "xpath", message);
                }
                _ => {}
            }
        }
        for call in xpath.calls() {
            match (&*call.name.namespace, &*call.name.local) {
                (BPEL, "getVariableProperty") => self.variable_property(at, call),
                (BPEL, "doXslTransform") => self.transformation(at, call),
                _ => self.error(
                    at,
                    "function",
                    format!("the function {} is not supported", call.name),
                ),
            }
        }
    }

    fn variable_property(&mut self, at: Element<'a>, call: &Call) {
        let [Some(variable), Some(property)] = &call.arguments[..] else {
            return self.error(
                at,
                "SA00030",
                "getVariableProperty takes two quoted strings",
            );
        };
        let data_type = self.variable(at, variable);
        let Some(property) = at.resolve(property) else {
            return self.error(at, "SA00031", not_a_name(property));
        };
        if let Some((_, data_type)) = self.property(at, &property).zip(data_type) {
            self.has_alias(at, &property, &data_type);
        }
    }

    fn transformation(&mut self, at: Element, call: &Call) {
        match call.arguments.first() {
            Some(Some(uri)) => self.stylesheet(at, uri),
            _ => self.error(
                at,
                "SA00039",
                "doXslTransform takes the stylesheet's location as a quoted string",
            ),
        }
        if call.arguments.len() % 2 == 1 {
            let message = "doXslTransform takes a stylesheet, a source, and then a name and a value for each parameter";
            self.error(at, "SA00040", message);
        }
        for name in call.arguments.iter().skip(2).step_by(2) {
            match name {
                Some(name) if at.resolve(name).is_some() => {}
                Some(name) => self.error(at, "SA00041", not_a_name(name)),
                None => self.error(
                    at,
                    "SA00041",
                    "the name of a stylesheet's parameter is a quoted string",
                ),
            }
        }
    }

    fn stylesheet(&mut self, at: Element, uri: &str) {
        let loaded = load_stylesheet(self.sources.files, &self.sources.path, uri);
        match loaded.stylesheet {
            Err(Unusable::Missing(cause)) => {
                let message =
                    format!("this faults, because the stylesheet cannot be read: {cause}");
                self.warn(at, "xslt", message);
            }
            Err(Unusable::Flawed(problems)) if self.stylesheets.insert(loaded.files[0].0) => {
                let findings = problems
                    .into_iter()
                    .map(|(place, it)| match it.is_unsupported {
                        true => Finding::error(place, "xslt", it.message),
                        false => Finding::warning(place, "xslt", it.message),
                    });
                self.findings.extend(findings);
            }
            _ => {}
        }
    }

    fn join(&mut self, at: Element<'a>, xpath: &XPath) {
        for call in xpath.calls() {
            self.error(
                at,
                "SA00028",
                format!("a join condition cannot call {}", call.name),
            );
        }
        if xpath.uses_context_node() {
            self.error(
                at,
                "SA00073",
                "a join condition has no paths. Write a link as $name",
            );
        }
        let targets = at.parent().into_iter().flat_map(Bpel::members);
        let incoming: BTreeSet<_> = targets.filter_map(|it| it.value("linkName")).collect();
        for name in xpath
            .variables()
            .iter()
            .map(|it| &*it.name)
            .filter(|it| !incoming.contains(it))
        {
            let noun = match self.declarations.find(Kind::Variable, name, at) {
                Some(_) => "is a variable, and not",
                None => "is not",
            };
            self.error(
                at,
                "SA00073",
                format!("{} {noun} a link into this activity", Quoted(name)),
            );
        }
    }

    fn alias_queries(&mut self) {
        for alias in self.services.aliases.values() {
            let Some(query) = &alias.query else { continue };
            match XPath::parse(&query.text, &|prefix| query.namespaces.get(prefix).cloned()) {
                Ok(xpath) if xpath.variables().is_empty() && xpath.calls().is_empty() => {}
                Ok(_) => {
                    let message =
                        "an alias's query has no variables, and only XPath's own functions";
                    self.error_at(&alias.place, "SA00029", message);
                }
                Err(error) => {
                    let message = format!("{} is not XPath 1.0 ({error})", Quoted(&query.text));
                    (self.findings).push(Finding::warning(alias.place.clone(), "xpath", message));
                }
            }
        }
    }

    fn counters(&mut self, each: Element) {
        let branches = each.list("completionCondition").next();
        let given = [
            each.child("startCounterValue"),
            each.child("finalCounterValue"),
            branches,
        ];
        let constants = given.map(|at| {
            let (at, text) = (at?, at?.text().trim());
            let is_number = text
                .chars()
                .all(|it| it.is_ascii_digit() || "-.".contains(it));
            let number: f64 = text.parse().ok().filter(|_| is_number)?;
            if f64::from(number as u32) != number {
                let rule = if at.kind() == "branches" {
                    "SA00075"
                } else {
                    "SA00074"
                };
                let message = format!(
                    "{text} is not an unsignedInt, so this faults with invalidExpressionValue"
                );
                self.warn(at, rule, message);
            }
            Some((at, number))
        });
        if let [Some((_, first)), Some((_, last)), Some((at, needed))] = constants
            && needed > (last - first + 1.0).max(0.0)
        {
            let message = format!(
                "there are fewer than {needed} branches, so this faults with invalidBranchCondition"
            );
            self.warn(at, "SA00075", message);
        }
    }
}

fn not_a_name(written: &str) -> String {
    format!(
        "{} is not a name, or no xmlns declares its prefix",
        Quoted(written)
    )
}
