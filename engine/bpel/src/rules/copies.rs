//! Assignments, and the initial values of variables.

use tabane_model::Quoted;
use tabane_wsdl::DataType;
use tabane_xml::Element;

use super::Checker;
use super::names::no_such_part;
use crate::declarations::Kind;
use crate::syntax::{Bpel, Spec};

/// What is known of the value that a `from` or a `to` selects.
#[derive(PartialEq)]
enum Selected {
    /// All of a variable or a part.
    Whole(DataType),
    Text,
    /// An element or text.
    Xml,
    /// It has a finding already.
    Unknown,
}

impl<'a> Checker<'a> {
    pub(super) fn copies(&mut self) {
        for copy in self.all(&["copy"]) {
            let [from, to] =
                ["from", "to"].map(|it| copy.child(it).and_then(|it| self.selected(it)));
            self.fit(
                copy,
                from.unwrap_or(Selected::Unknown),
                to.unwrap_or(Selected::Unknown),
            );
        }
        for variable in self.all(&["variable"]) {
            if let Some(from) = variable.child("from").and_then(|it| self.selected(it))
                && let Some(to) = variable
                    .value("name")
                    .and_then(|it| self.variable(variable, it))
            {
                self.fit(variable, from, Selected::Whole(to));
            }
        }
        for validate in self.all(&["validate"]) {
            for name in validate
                .value("variables")
                .unwrap_or_default()
                .split_whitespace()
            {
                self.variable(validate, name);
            }
        }
    }

    fn selected(&mut self, at: Element<'a>) -> Option<Selected> {
        match Spec::of(at) {
            None | Some(Spec::Empty) => {
                let literal = if at.kind() == "from" {
                    ", a literal"
                } else {
                    ""
                };
                let message = format!(
                    "<{}> takes exactly one of these: a variable with an optional part and query, a variable with a \
                     property, a partner link{literal} or an expression",
                    at.kind()
                );
                self.error(at, "SA00032", message);
                None
            }
            Some(Spec::Variable { name, part, query }) => {
                let mut data_type = self.variable(at, name)?;
                match part {
                    Some(part) => data_type = self.part(at, name, &data_type, part)?,
                    None if query.is_some() && matches!(data_type, DataType::Message(_)) => {
                        self.error(at, "SA00032", "a query on a message needs a part");
                    }
                    None => {}
                }
                Some(query.map_or(Selected::Whole(data_type), |_| Selected::Xml))
            }
            Some(Spec::Property { variable, property }) => {
                let data_type = self.variable(at, variable);
                self.property(at, &property)?;
                self.has_alias(at, &property, &data_type?);
                Some(Selected::Xml)
            }
            Some(Spec::PartnerLink { name, is_my_role }) => {
                self.endpoint(at, name, is_my_role);
                Some(Selected::Xml)
            }
            Some(Spec::Literal(literal)) => {
                let elements = literal.children().count();
                if elements > usize::from(literal.text().trim().is_empty()) {
                    self.error(
                        literal,
                        "SA00038",
                        "a literal is either one element or text",
                    );
                }
                let name = literal.children().next().map(Element::qname);
                Some(name.map_or(Selected::Text, |it| Selected::Whole(DataType::Element(it))))
            }
            Some(Spec::Expression) => Some(Selected::Xml),
        }
    }

    /// What a part of a variable holds.
    pub(super) fn part(
        &mut self,
        at: Element,
        variable: &str,
        of: &DataType,
        part: &str,
    ) -> Option<DataType> {
        let DataType::Message(name) = of else {
            let message = format!(
                "{} holds {of}, and only messages have parts",
                Quoted(variable)
            );
            self.error(at, "SA00034", message);
            return None;
        };
        let message = self.services.messages.get(name)?;
        if message.part(part).is_none() {
            self.error(at, "SA00010", no_such_part(message, part));
        }
        message.part(part).map(|it| it.content.clone())
    }

    fn endpoint(&mut self, at: Element<'a>, name: &str, is_my_role: bool) {
        let (rule, role) = match at.kind() {
            "to" => ("SA00037", "partnerRole"),
            _ if is_my_role => ("SA00035", "myRole"),
            _ => ("SA00036", "partnerRole"),
        };
        let link = self.declarations.find(Kind::PartnerLink, name, at);
        let name = Quoted(name);
        match link.map(|it| it.element.attribute(role)) {
            None => self.error(
                at,
                "SA00010",
                format!("no partner link {name} is declared here"),
            ),
            Some(None) => self.error(at, rule, format!("the partner link {name} has no {role}")),
            Some(Some(_)) => {}
        }
    }

    /// These are warnings, because the standard also has a fault for them, which a process may catch.
    fn fit(&mut self, copy: Element, from: Selected, to: Selected) {
        let is_message = |it: &Selected| matches!(it, Selected::Whole(DataType::Message(_)));
        let is_no_element = |it: &Selected| match it {
            Selected::Whole(simple @ DataType::Type(_)) => self.services.schemas.is_simple(simple),
            other => is_message(other) || *other == Selected::Text,
        };
        let keeps_name = copy.says_yes("keepSrcElementName");
        let (rule, cause) = match (&from, &to) {
            (Selected::Unknown, _) | (_, Selected::Unknown) => return,
            _ if (is_message(&from) || is_message(&to)) && from != to => (
                "SA00043",
                "a whole message is copied only to or from one of the same type".to_owned(),
            ),
            _ if keeps_name && (is_no_element(&from) || is_no_element(&to)) => (
                "SA00042",
                "keepSrcElementName needs an element on both sides".to_owned(),
            ),
            (Selected::Whole(DataType::Element(from)), Selected::Whole(DataType::Element(to)))
                if keeps_name && !self.services.schemas.substitutes(from, to) =>
            {
                (
                    "SA00094",
                    format!("{from} is not in the substitution group of {to}"),
                )
            }
            _ => return,
        };
        self.warn(
            copy,
            rule,
            format!("{cause}, so this faults with mismatchedAssignmentFailure"),
        );
    }
}
