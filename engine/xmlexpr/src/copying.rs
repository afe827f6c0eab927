//! Writing a value to a place, by section 8.4 of WS-BPEL 2.0.

use std::rc::Rc;
use std::sync::Arc;

use tabane_expr::{EvalError, Map, Value};
use tabane_wsdl::DataType;
use tabane_wsdl::namespaces::XSI;
use tabane_xml::QName;
use tabane_xpath::{Error, Kind, Node, NodeId, Object, Tree};
use typed_arena::Arena;

use crate::Vocabulary;
use crate::compiling::Compiled;
use crate::endpoints::address_in;
use crate::faults::{MISMATCH, SELECTION, to_fault};
use crate::forms::Form;
use crate::running::{Run, holding, is_markup};

/// What an expression selects.
pub enum Source<'a> {
    /// Its type, unless it comes from outside.
    Message(&'a Arc<Map>, Option<&'a QName>),
    Element(Node<'a>),
    Scalar(Value),
}

pub fn only_node<'a>(nodes: &[Node<'a>]) -> Result<Node<'a>, Error> {
    match nodes {
        [node] => Ok(*node),
        _ => Err(Error::raised(
            SELECTION,
            format!("one node must be selected, and {} are", nodes.len()),
        )),
    }
}

fn is_nil(node: Node) -> bool {
    matches!(
        node.attribute(XSI, "nil").map(str::trim),
        Some("true" | "1")
    )
}

fn mismatch(message: impl Into<String>) -> Error {
    Error::raised(MISMATCH, message.into())
}

impl<'a> Source<'a> {
    pub fn of(object: Object<'a>) -> Result<Self, Error> {
        Ok(match object {
            Object::Nodes(nodes) => {
                let node = only_node(&nodes)?;
                let mut elements = node.children().filter(|it| it.kind() == Kind::Element);
                match node.kind() {
                    Kind::Element => Self::Element(node),
                    Kind::Root => Self::Element(elements.next().unwrap_or(node)),
                    _ => Self::Scalar(node.string_value().as_str().into()),
                }
            }
            Object::Boolean(value) => Self::Scalar(value.into()),
            Object::Number(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
                Self::Scalar(Value::Int(number as i64))
            }
            other => Self::Scalar(other.to_string().into()),
        })
    }

    /// Nothing, if the expression may select nothing and does.
    pub fn selected(run: &Run<'a>) -> Result<Option<Self>, Error> {
        if let Some(index) = run.compiled.whole {
            match (&run.reference(index).form, run.value(index)?) {
                (Form::Message(name), Value::Map(parts)) => {
                    return Ok(Some(Self::Message(parts, Some(name))));
                }
                (_, Value::Map(parts)) => return Ok(Some(Self::Message(parts, None))),
                // As a number of XPath it could lose digits.
                (Form::Xml { is_bare: true, .. }, value) => {
                    return Ok(Some(Self::Scalar(value.clone())));
                }
                _ => {}
            }
        }
        match run.evaluate()? {
            Object::Nodes(nodes) if nodes.is_empty() && run.may_be_missing.get() => Ok(None),
            object => Self::of(object).map(Some),
        }
    }

    pub fn text(&self) -> Result<String, Error> {
        match self {
            Self::Message(..) => Err(mismatch("a whole message can only be copied to a message")),
            Self::Element(element) if is_nil(*element) => {
                Err(Error::raised(SELECTION, "the element is nil"))
            }
            Self::Element(element) => Ok(element.string_value()),
            Self::Scalar(value) => Ok(value.to_text().to_string()),
        }
    }

    /// Gives a node the attributes and children of an element if it takes those, and otherwise the text.
    pub fn fill(&self, tree: &mut Tree, target: NodeId, takes_markup: bool) -> Result<(), Error> {
        match self {
            Self::Element(element) if takes_markup => tree.replace_properties(target, *element),
            _ => {
                tree.set_text(target, &self.text()?);
                if tree.node(target).is_some_and(is_nil) {
                    tree.set_attribute(target, &QName::new(XSI, "nil"), "false");
                }
            }
        }
        Ok(())
    }
}

/// The whole new value of the variable that a place lies in.
pub fn assign(
    place: &Compiled,
    place_inputs: &[Option<Value>],
    value: &Compiled,
    value_inputs: &[Option<Value>],
) -> Result<Value, EvalError> {
    let trees = Arena::new();
    let run = Run::new(value, value_inputs, &trees);
    let target = place.target();
    let old = place_inputs.get(target.input).cloned().flatten();
    let old = old.unwrap_or_default();
    let Some(source) = Source::selected(&run).map_err(to_fault)? else {
        return Ok(old);
    };
    let new = match place.whole.filter(|_| !run.keeps_name.get()) {
        Some(_) if !matches!(target.form, Form::Xml { is_bare: false, .. }) => {
            fresh(&target.form, source, &place.vocabulary)
        }
        _ => write_inside(place, place_inputs, source, run.keeps_name.get()),
    };
    let new = match (new.map_err(to_fault)?, &target.part) {
        (new, None) => new,
        (new, Some(part)) => {
            let mut parts = old.as_map().cloned().unwrap_or_default();
            parts.insert(part.as_str().into(), new);
            parts.into()
        }
    };
    new.check_limits().map(|()| new)
}

/// The value of a variable that had none, once the source has been copied to it.
pub fn fresh(form: &Form, source: Source, vocabulary: &Vocabulary) -> Result<Value, Error> {
    match (form, source) {
        (Form::Message(wanted), Source::Message(parts, name)) => match name {
            Some(name) if name == wanted => Ok(Value::Map(parts.clone())),
            Some(name) => Err(mismatch(format!("the message {name} is not a {wanted}"))),
            None => parts_of(wanted, parts, vocabulary),
        },
        (Form::Message(wanted), _) => Err(mismatch(format!(
            "only a whole message can be copied to the message {wanted}"
        ))),
        (Form::Partner(_), source) => address_in(&source).map(Value::from),
        (Form::Loose, Source::Message(parts, _)) => Ok(Value::Map(parts.clone())),
        (Form::Loose, Source::Scalar(value)) => Ok(value),
        (Form::Loose, source) => source.text().map(Value::from),
        (Form::Xml { scalar, holder, .. }, source) => match scalar {
            Some(scalar) => Ok(scalar.store(&source.text()?)),
            None => {
                let mut tree = Tree::with_element(holder);
                let element = tree.element().id();
                source.fill(&mut tree, element, true)?;
                Ok(tree.element().to_xml().into())
            }
        },
    }
}

/// The parts of a message from outside, each as XML.
fn parts_of(message: &QName, given: &Map, vocabulary: &Vocabulary) -> Result<Value, Error> {
    let message = &vocabulary.services.messages[message];
    let mut parts = Map::default();
    for (name, value) in given {
        let unknown = || mismatch(format!("the message {} has no part {name}", message.name));
        let part = message.part(name).ok_or_else(unknown)?;
        let xml = match value.as_str().is_some_and(is_markup) {
            true => value.clone(),
            false => (holding(&part.holder(), &value.to_text()).element().to_xml()).into(),
        };
        parts.insert(name.clone(), xml);
    }
    Ok(parts.into())
}

/// The new value of the variable or the part that a place starts at.
fn write_inside(
    place: &Compiled,
    inputs: &[Option<Value>],
    source: Source,
    keeps_name: bool,
) -> Result<Value, Error> {
    let target = place.target();
    let Form::Xml {
        content,
        holder,
        scalar,
        is_bare,
    } = &target.form
    else {
        return Err(mismatch(format!("{} is not an element", target.written)));
    };
    let mut tree = match target.stored(inputs) {
        Some(old) => Rc::unwrap_or_clone(target.tree(old)?),
        None => Tree::with_element(holder),
    };
    let (node, is_element, is_outermost) = {
        let trees = Arena::new();
        let selected = Run::new(place, inputs, &trees).writing(&tree).evaluate()?;
        let node = match selected {
            Object::Nodes(nodes) if nodes.len() != 1 => {
                let (count, within) = (nodes.len(), &target.written);
                let problem =
                    format!("the place to copy to must be one node of {within}, and is {count}");
                return Err(Error::raised(SELECTION, problem));
            }
            Object::Nodes(nodes) => Some(nodes[0]).filter(|it| it.is_in(&tree)),
            _ => None,
        };
        let is_writable =
            |it: &Node| matches!(it.kind(), Kind::Element | Kind::Attribute | Kind::Text);
        let outside =
            || Error::raised(SELECTION, format!("the place is not in {}", target.written));
        let node = node.filter(is_writable).ok_or_else(outside)?;
        let is_element = node.kind() == Kind::Element && scalar.is_none();
        (node.id(), is_element, node.id() == tree.element().id())
    };
    match &source {
        Source::Element(element) if keeps_name && is_element => {
            let name = element.name().unwrap_or_default();
            match content {
                DataType::Type(_) if is_outermost => tree.replace_properties(node, *element),
                DataType::Element(head)
                    if is_outermost
                        && !place.vocabulary.services.schemas.substitutes(&name, head) =>
                {
                    return Err(mismatch(format!("{name} cannot stand in place of {head}")));
                }
                _ => tree.replace_element(node, *element),
            }
        }
        _ if keeps_name => return Err(mismatch("a name can only be kept from element to element")),
        _ => source.fill(&mut tree, node, is_element)?,
    }
    Ok(match scalar.filter(|_| *is_bare) {
        Some(scalar) => scalar.store(&tree.element().string_value()),
        None => tree.element().to_xml().into(),
    })
}
