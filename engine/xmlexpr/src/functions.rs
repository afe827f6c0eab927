//! BPEL's functions, and ours for what BPEL writes as XML and not as XPath.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use tabane_expr::Value;
use tabane_xml::QName;
use tabane_xpath::{Error, Kind, Node, Object, Output, Stylesheet, Tree};

use crate::compiling::Prepared;
use crate::copying::{Source, only_node};
use crate::endpoints::{SOAP_PATH, reference_to};
use crate::faults::{BAD_SOURCE, EXECUTION, INVALID, NO_STYLESHEET, NO_VALUE};
use crate::forms::Form;
use crate::running::{Run, holding};
use crate::{BPEL, TABANE, Unusable, keys};

/// The name by which the engine gives the address of its server.
pub const SERVER_URL: &str = "execution.serverUrl";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Property,
    Transform,
    Query,
    Xml,
    Element,
    IfPresent,
    KeepingName,
    Key,
    Validate,
    Endpoint,
    Fail,
}

const MANY: usize = usize::MAX;
const FUNCTIONS: [(&str, &str, Function, RangeInclusive<usize>); 11] = [
    (BPEL, "getVariableProperty", Function::Property, 2..=2),
    (BPEL, "doXslTransform", Function::Transform, 2..=MANY),
    (TABANE, "query", Function::Query, 2..=2),
    (TABANE, "xml", Function::Xml, 1..=1),
    (TABANE, "element", Function::Element, 2..=2),
    (TABANE, "ifPresent", Function::IfPresent, 1..=1),
    (TABANE, "keepingName", Function::KeepingName, 1..=1),
    (TABANE, "key", Function::Key, 2..=MANY),
    (TABANE, "validate", Function::Validate, 1..=1),
    (TABANE, "endpoint", Function::Endpoint, 1..=1),
    (TABANE, "fail", Function::Fail, 1..=1),
];

impl Function {
    pub fn checked(name: &QName, arguments: usize) -> Result<Self, String> {
        let found = FUNCTIONS.iter().find(|it| name.is(it.0, it.1));
        let (_, local, function, arity) =
            found.ok_or_else(|| format!("unknown function {name}"))?;
        let takes_pairs = matches!(function, Self::Transform | Self::Key);
        if !arity.contains(&arguments) || takes_pairs && !arguments.is_multiple_of(2) {
            return Err(format!("`{local}` cannot take {arguments} arguments"));
        }
        Ok(*function)
    }

    /// The positions of the arguments that must be literals.
    pub fn literals(self) -> Range<usize> {
        match self {
            Self::Property => 0..2,
            Self::Query => 1..2,
            Self::Transform | Self::Validate => 0..1,
            _ => 0..0,
        }
    }
}

fn failed(message: String) -> Error {
    Error::raised(EXECUTION, message)
}

fn node(node: Node) -> Object {
    Object::Nodes(vec![node])
}

impl<'a> Run<'a> {
    pub fn call(&self, name: &QName, mut arguments: Vec<Object<'a>>) -> Result<Object<'a>, Error> {
        let function = Function::checked(name, arguments.len()).map_err(failed)?;
        let literals = arguments[function.literals()].iter().map(Object::to_string);
        let key = (function, literals.collect());
        let mut prepared = self.compiled.uses.prepared.iter();
        let prepared = prepared.find(|(it, _)| *it == key).map(|(_, it)| it);
        let text = |position: usize| arguments[position].to_string();
        match (function, prepared) {
            (_, Some(Prepared::Property { reference, query })) => match query {
                Some(query) => match self.follow(query, Some(self.element(*reference)?))? {
                    Object::Nodes(nodes) => only_node(&nodes).map(node),
                    scalar => Ok(scalar),
                },
                None => self.object(*reference),
            },
            (_, Some(Prepared::Query(query))) => {
                let context = match &arguments[0] {
                    Object::Nodes(nodes) => only_node(nodes)?,
                    _ => self.keep(holding(&QName::new("", "value"), &text(0))),
                };
                self.follow(query, Some(context))
            }
            (Function::Validate, Some(&Prepared::Variable(index))) => self.validate(index),
            (Function::Endpoint, Some(&Prepared::Variable(index))) => {
                let server = self.stored(index).map(Value::to_text).unwrap_or_default();
                let address = format!("{server}{SOAP_PATH}/{}", text(0));
                Ok(node(self.keep(reference_to(&address))))
            }
            (_, Some(Prepared::Stylesheet(stylesheet))) => self.transform(stylesheet, &arguments),
            (Function::Xml, _) => Ok(node(self.keep(Tree::parse(&text(0))?))),
            (Function::Element, _) => {
                let mut tree = Tree::with_element(&self.compiled.name(&text(0)).map_err(failed)?);
                let element = tree.element().id();
                Source::of(arguments.swap_remove(1))?.fill(&mut tree, element, true)?;
                Ok(node(self.keep(tree)))
            }
            (Function::IfPresent, _) => {
                self.may_be_missing.set(true);
                Ok(arguments.swap_remove(0))
            }
            (Function::KeepingName, _) => {
                self.keeps_name.set(true);
                Ok(arguments.swap_remove(0))
            }
            (Function::Key, _) => keys::join(&arguments).map(Object::String),
            (Function::Fail, _) => Err(failed(text(0))),
            _ => Err(failed(format!("an alias cannot call {name}"))),
        }
    }

    fn validate(&self, index: usize) -> Result<Object<'a>, Error> {
        let (reference, value) = (self.reference(index), self.value(index)?);
        let services = &self.compiled.vocabulary.services;
        let check = |content, written: &str, element: Node| {
            let invalid = |problem| Error::raised(INVALID, format!("{written}: {problem}"));
            services.schemas.validate(content, element).map_err(invalid)
        };
        match &reference.form {
            Form::Message(message) => {
                for part in &services.messages[message].parts {
                    let written = format!("{}.{}", reference.written, part.name);
                    let missing = || Error::raised(NO_VALUE, format!("{written} has no value yet"));
                    let xml = value.get(&part.name).ok_or_else(missing)?;
                    check(
                        &part.content,
                        &written,
                        Tree::parse(&xml.to_text())?.element(),
                    )?;
                }
            }
            Form::Xml { content, .. } => {
                check(content, &reference.written, self.element(index)?)?;
            }
            Form::Loose | Form::Partner(_) => {}
        }
        Ok(Object::Boolean(true))
    }

    fn transform(
        &self,
        stylesheet: &Result<Arc<Stylesheet>, Unusable>,
        arguments: &[Object<'a>],
    ) -> Result<Object<'a>, Error> {
        let source = match &arguments[1] {
            Object::Nodes(nodes) if nodes.len() == 1 && nodes[0].kind() == Kind::Element => {
                nodes[0]
            }
            _ => return Err(Error::raised(BAD_SOURCE, "the source is not one element")),
        };
        let stylesheet = stylesheet.as_ref().map_err(|unusable| match unusable {
            Unusable::Missing(cause) => Error::raised(NO_STYLESHEET, cause),
            flawed => failed(flawed.to_string()),
        })?;
        let mut parameters = Vec::new();
        for [name, value] in arguments[2..].as_chunks().0 {
            let name = self.compiled.name(&name.to_string()).map_err(failed)?;
            parameters.push((name, value.clone()));
        }
        Ok(match stylesheet.transform(source, &parameters)? {
            Output::Xml(tree) => node(self.keep(tree)),
            Output::Text(text) => Object::String(text),
        })
    }
}
