//! `assign` and `validate`, and the forms of `from` and `to`.

use tabane_model::definition::{Assign, Assignment};
use tabane_wsdl::{DataType, Query};
use tabane_xml::{Element, escape};
use tabane_xmlexpr::quote_text;
use tabane_xpath::Tree;

use super::Translator;
use super::expressions::{Source, namespaces_at, variable};
use crate::declarations::Kind;
use crate::syntax::{Bpel, Spec};

fn validation(variable: &str) -> String {
    format!("tabane:validate({})", quote_text(variable))
}

pub fn validate(element: Element) -> Assign {
    let variables = element.value("variables").unwrap_or_default();
    Assign {
        set: Vec::new(),
        run: variables.split_whitespace().map(validation).collect(),
    }
}

/// The variable that a `to` writes.
fn written(to: Element) -> Option<String> {
    if let Some(name) = to.value("variable") {
        return Some(name.to_owned());
    }
    let xpath = to.xpath().ok()?;
    let reference = &xpath.variables()[xpath.leading_variable()?].name;
    reference.split('.').next().map(str::to_owned)
}

/// A literal's element, with the declarations of namespaces that it needs from around it.
fn standing_alone(element: Element) -> Option<String> {
    let declared = namespaces_at(element)
        .into_iter()
        .map(|(prefix, namespace)| {
            let colon = if prefix.is_empty() { "" } else { ":" };
            format!(" xmlns{colon}{prefix}=\"{}\"", escape(&*namespace))
        });
    let text = &element.document().text()[element.span()];
    let tree = Tree::parse(&format!("<a{}>{text}</a>", declared.collect::<String>())).ok()?;
    Some(tree.element().children().next()?.to_xml())
}

impl<'a> Translator<'a, '_> {
    pub(super) fn assign(&mut self, element: Element<'a>) -> Assign {
        let mut assign = Assign::default();
        for copy in element.members() {
            let Some((from, to)) = copy.child("from").zip(copy.child("to")) else {
                continue;
            };
            let mut value = self.selection(from);
            if copy.says_yes("keepSrcElementName") {
                value = value.inside("tabane:keepingName");
            }
            let is_whole = matches!(Spec::of(from), Some(Spec::Variable { query: None, .. }));
            if copy.says_yes("ignoreMissingFromData") && !is_whole {
                value = value.inside("tabane:ifPresent");
            }
            assign.set.push(Assignment {
                to: self.selection(to).into(),
                value: value.into(),
            });
            let check = written(to).filter(|_| element.says_yes("validate"));
            let check = check.map(|it| validation(&it));
            assign
                .run
                .extend(check.filter(|it| !assign.run.contains(it)));
        }
        assign
    }

    /// What a `from` or a `to` selects.
    pub(super) fn selection(&mut self, element: Element<'a>) -> Source {
        let xpath = match Spec::of(element) {
            Some(Spec::Variable { name, part, query }) => {
                if let Some(Ok(xpath)) = query.map(Bpel::xpath) {
                    self.embed_stylesheets(&xpath);
                }
                let query = query.map(|it| Query {
                    text: it.text().to_owned(),
                    language: None,
                    namespaces: namespaces_at(it),
                });
                let is_node = self.is_node(self.type_at(name, element), part);
                self.queried(variable(name, part), query.as_ref(), is_node)
            }
            Some(Spec::Property { variable, property }) => {
                let data_type = self.type_at(variable, element);
                let found = data_type.and_then(|it| self.property(variable, &it, &property));
                found.unwrap_or_default()
            }
            Some(Spec::PartnerLink { name, is_my_role }) if is_my_role => {
                let link = self.declarations.find(Kind::PartnerLink, name, element);
                let served = link.map(|it| self.serve(it)).unwrap_or_default();
                let process = self
                    .sources
                    .process
                    .root()
                    .value("name")
                    .unwrap_or_default();
                format!(
                    "tabane:endpoint({})",
                    quote_text(&format!("{process}/{served}"))
                )
            }
            Some(Spec::PartnerLink { name, .. }) => variable(self.names.partner(name), None),
            Some(Spec::Literal(literal)) => match literal.children().next() {
                Some(content) => {
                    let xml = standing_alone(content).unwrap_or_default();
                    format!("tabane:xml({})", quote_text(&xml))
                }
                None => quote_text(literal.text()),
            },
            Some(Spec::Expression | Spec::Empty) | None => return self.expression(element),
        };
        xpath.into()
    }

    /// Where a variable of a type has a property.
    fn property(
        &mut self,
        name: &str,
        data_type: &DataType,
        property: &tabane_xml::QName,
    ) -> Option<String> {
        let alias = self.sources.services.alias(property, data_type)?;
        let part = alias.part.as_deref();
        let is_node = self.is_node(Some(data_type.clone()), part);
        Some(self.queried(variable(name, part), alias.query.as_ref(), is_node))
    }

    pub(super) fn type_at(&self, variable: &str, from: Element<'a>) -> Option<DataType> {
        (self.declarations).type_of(self.declarations.find(Kind::Variable, variable, from)?)
    }

    /// Whether XPath sees a variable, or its part, as an element, so that a path can follow it.
    pub(super) fn is_node(&self, data_type: Option<DataType>, part: Option<&str>) -> bool {
        let services = &self.sources.services;
        let content = match (&data_type, part) {
            (Some(DataType::Message(name)), Some(part)) => {
                (services.messages.get(name)).and_then(|it| Some(&it.part(part)?.content))
            }
            _ => data_type.as_ref(),
        };
        content
            .is_some_and(|it| matches!(it, DataType::Element(_)) || !services.schemas.is_simple(it))
    }
}
