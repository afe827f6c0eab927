//! One evaluation, which parses each variable when it first gets to it.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use tabane_expr::Value;
use tabane_xml::QName;
use tabane_xpath::{Environment, Error, Node, Object, Tree};
use typed_arena::Arena;

use crate::compiling::{Compiled, Path, Reference};
use crate::endpoints::reference_to;
use crate::faults::{EXECUTION, NO_PARTNER, NO_VALUE};
use crate::forms::Form;
use crate::parsing::parse;

pub struct Run<'a> {
    pub compiled: &'a Compiled,
    inputs: &'a [Option<Value>],
    trees: &'a Arena<Rc<Tree>>,
    /// The element of each reference.
    elements: Vec<OnceCell<Node<'a>>>,
    /// The reference that is being written, which is seen as its element whatever its type.
    target: Option<usize>,
    /// Set by `tabane:ifPresent`.
    pub may_be_missing: Cell<bool>,
    /// Set by `tabane:keepingName`.
    pub keeps_name: Cell<bool>,
}

impl Reference {
    pub fn stored<'v>(&self, inputs: &'v [Option<Value>]) -> Option<&'v Value> {
        let whole = inputs.get(self.input)?.as_ref()?;
        let value = self.part.as_ref().map_or(Some(whole), |it| whole.get(it))?;
        Some(value).filter(|it| !it.is_null())
    }

    /// Its value as a tree. Whoever sends a message may give a part as a plain value, which is then its text.
    pub fn tree(&self, value: &Value) -> Result<Rc<Tree>, Error> {
        let (holder, is_bare) = match &self.form {
            Form::Xml {
                holder, is_bare, ..
            } => (holder.clone(), *is_bare),
            _ => (QName::new("", "value"), self.part.is_none()),
        };
        match value {
            Value::Text(xml) if !is_bare && is_markup(xml) => parse(xml).map_err(|error| {
                Error::raised(EXECUTION, format!("{} is not XML: {error}", self.written))
            }),
            _ => Ok(holding(&holder, &value.to_text()).into()),
        }
    }
}

pub fn is_markup(text: &str) -> bool {
    let text = text.trim_ascii();
    text.starts_with('<') && text.ends_with('>')
}

pub fn holding(name: &QName, text: &str) -> Tree {
    let mut tree = Tree::with_element(name);
    tree.set_text(tree.element().id(), text);
    tree
}

impl<'a> Run<'a> {
    pub fn new(
        compiled: &'a Compiled,
        inputs: &'a [Option<Value>],
        trees: &'a Arena<Rc<Tree>>,
    ) -> Self {
        Self {
            compiled,
            inputs,
            trees,
            elements: vec![OnceCell::new(); compiled.uses.references.len()],
            target: None,
            may_be_missing: Cell::new(false),
            keeps_name: Cell::new(false),
        }
    }

    pub fn writing(mut self, tree: &'a Tree) -> Self {
        self.elements[self.compiled.target] = tree.element().into();
        self.target = Some(self.compiled.target);
        self
    }

    pub fn evaluate(&self) -> Result<Object<'a>, Error> {
        self.follow(&self.compiled.path, None)
    }

    pub fn follow(&self, path: &'a Path, context: Option<Node<'a>>) -> Result<Object<'a>, Error> {
        path.xpath.evaluate(context, &Within { run: self, path })
    }

    /// Keeps a tree until the evaluation ends, and gives its element.
    pub fn keep(&self, tree: impl Into<Rc<Tree>>) -> Node<'a> {
        self.trees.alloc(tree.into()).element()
    }

    pub fn reference(&self, index: usize) -> &'a Reference {
        &self.compiled.uses.references[index]
    }

    pub fn stored(&self, index: usize) -> Option<&'a Value> {
        self.reference(index).stored(self.inputs)
    }

    pub fn value(&self, index: usize) -> Result<&'a Value, Error> {
        let Reference { form, written, .. } = self.reference(index);
        self.stored(index).ok_or_else(|| match form {
            Form::Partner(_) => Error::raised(NO_PARTNER, format!("{written} has no address")),
            _ => Error::raised(NO_VALUE, format!("{written} has no value yet")),
        })
    }

    pub fn element(&self, index: usize) -> Result<Node<'a>, Error> {
        if let Some(&element) = self.elements[index].get() {
            return Ok(element);
        }
        let (reference, value) = (self.reference(index), self.value(index)?);
        let mut tree = match reference.form {
            Form::Partner(_) => reference_to(&value.to_text()).into(),
            _ => reference.tree(value)?,
        };
        // Two variables with one text still have nodes of their own.
        if (self.elements.iter().filter_map(OnceCell::get)).any(|it| it.is_in(&tree)) {
            tree = Tree::clone(&tree).into();
        }
        Ok(*self.elements[index].get_or_init(|| self.keep(tree)))
    }

    pub fn object(&self, index: usize) -> Result<Object<'a>, Error> {
        let reference = self.reference(index);
        let node = || Ok(Object::Nodes(vec![self.element(index)?]));
        if self.target == Some(index) {
            return node();
        }
        match (&reference.form, self.value(index)?) {
            (_, Value::Map(_) | Value::List(_)) => {
                let message = format!("{} has parts. Name one after a dot", reference.written);
                Err(Error::raised(EXECUTION, message))
            }
            (
                &Form::Xml {
                    scalar: Some(scalar),
                    is_bare,
                    ..
                },
                value,
            ) => Ok(match is_bare {
                true => scalar.object(&value.to_text()),
                false => scalar.object(&self.element(index)?.string_value()),
            }),
            (Form::Xml { .. } | Form::Partner(_), _) => node(),
            (_, Value::Text(text)) if reference.part.is_some() && is_markup(text) => node(),
            (_, &Value::Bool(value)) => Ok(Object::Boolean(value)),
            (_, &Value::Int(value)) => Ok(Object::Number(value as f64)),
            (_, &Value::Float(value)) => Ok(Object::Number(value)),
            (_, value) => Ok(Object::String(value.to_text().to_string())),
        }
    }
}

struct Within<'r, 'a> {
    run: &'r Run<'a>,
    path: &'a Path,
}

impl<'a> Environment<'a> for Within<'_, 'a> {
    fn variable(&self, index: usize) -> Result<Object<'a>, Error> {
        let unknown = || Error::raised(EXECUTION, "an alias cannot use variables");
        (self.run).object(*self.path.references.get(index).ok_or_else(unknown)?)
    }

    fn call(&self, name: &QName, arguments: Vec<Object<'a>>) -> Result<Object<'a>, Error> {
        self.run.call(name, arguments)
    }
}
