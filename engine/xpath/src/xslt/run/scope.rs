//! Expressions in a stylesheet: their variables, and the functions that XSLT adds.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Run;
use crate::tree::ROOT;
use crate::xpath::{self, Evaluator, Focus, Host};
use crate::xslt::XSLT;
use crate::xslt::compile::instruction_attributes;
use crate::xslt::program::{Binding, Expression, Function, Key, Part};
use crate::{Error, Node, Object, QName, Tree};

const EMPTY_TREE_BYTES: usize = 256;

/// What an instruction sees.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub run: &'s Run<'a>,
    pub locals: &'s [Object<'a>],
    pub focus: Focus<'a>,
}

pub struct Within<'s, 'a>(pub Scope<'s, 'a>, pub &'s Expression);

impl<'a> Run<'a> {
    /// The root of a result tree fragment, whose content has been paid for.
    pub fn keep(&self, fragment: Tree) -> Result<Node<'a>, Error> {
        self.meter.make(EMPTY_TREE_BYTES)?;
        Ok(self.fragments.alloc(fragment).root())
    }
}

impl<'a> Scope<'_, 'a> {
    pub fn evaluate(&self, expression: &Expression) -> Result<Object<'a>, Error> {
        let host = Within(*self, expression);
        host.evaluator()
            .evaluate(&expression.xpath.expr, Some(self.focus))
    }

    pub fn text<'t>(&self, parts: &'t [Part]) -> Result<Cow<'t, str>, Error> {
        let (mut text, meter) = (Cow::Borrowed(""), self.run.meter);
        for part in parts {
            meter.spend(1)?;
            text += match part {
                Part::Literal(literal) => {
                    meter.read(literal).map(|()| Cow::Borrowed(&**literal))?
                }
                Part::Value(expression) => meter.string(self.evaluate(expression)?)?.into(),
                Part::Local(local) => meter.string(self.locals[*local].clone())?.into(),
            };
        }
        Ok(text)
    }

    fn key(&self, name: &QName, values: Object, root: Node<'a>) -> Result<Vec<Node<'a>>, Error> {
        let Run {
            program,
            meter,
            keys: indexes,
            ..
        } = self.run;
        let keys = program
            .keys
            .get(name)
            .ok_or_else(|| Error::new(format!("no key is named `{name}`")))?;
        let which = (keys.as_ptr().addr(), root);
        if !indexes.borrow().contains_key(&which) {
            let index = self.index(keys, root)?;
            indexes.borrow_mut().insert(which, index);
        }
        let (indexes, mut found) = (indexes.borrow(), Vec::new());
        let mut values = meter.strings(values)?;
        values.sort();
        values.dedup();
        for value in values {
            found.extend(indexes[&which].get(&value).into_iter().flatten());
        }
        meter.sort(&mut found)?;
        Ok(found)
    }

    fn index(
        &self,
        keys: &[Key],
        root: Node<'a>,
    ) -> Result<BTreeMap<String, Vec<Node<'a>>>, Error> {
        let mut index: BTreeMap<String, Vec<Node>> = BTreeMap::new();
        let nodes = root
            .descendants()
            .flat_map(|it| [it].into_iter().chain(it.attributes()));
        for node in [root].into_iter().chain(nodes) {
            let scope = Scope {
                focus: Focus::on(node),
                ..*self
            };
            for key in keys {
                if scope.matches(&key.pattern, node)? {
                    for value in self.run.meter.strings(scope.evaluate(&key.value)?)? {
                        self.run.meter.make(size_of::<(String, Vec<Node>)>())?;
                        index.entry(value).or_default().push(node);
                    }
                }
            }
        }
        Ok(index)
    }
}

impl<'a> Within<'_, 'a> {
    pub fn evaluator(&self) -> Evaluator<'_, 'a> {
        Evaluator {
            host: self,
            meter: self.0.run.meter,
        }
    }

    fn name(&self, object: Object) -> Result<QName, Error> {
        self.1
            .namespaces
            .resolve(&self.0.run.meter.string(object)?)
            .map_err(Error::new)
    }
}

impl<'a> Host<'a> for Within<'_, 'a> {
    fn variable(&self, index: usize) -> Result<Object<'a>, Error> {
        let Scope { run, locals, .. } = self.0;
        match self.1.variables[index] {
            Binding::Local(local) => Ok(locals[local].clone()),
            Binding::Global(global) => run.globals[global].clone().ok_or_else(|| {
                run.missing.set(Some(global));
                Error::new("the variable has no value yet")
            }),
        }
    }

    fn call(
        &self,
        index: usize,
        arguments: Vec<Object<'a>>,
        focus: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error> {
        let (scope, node) = (self.0, Focus::needed(focus)?.node);
        let Run { program, meter, .. } = scope.run;
        let (count, mut arguments) = (arguments.len(), arguments.into_iter());
        let mut next = || {
            arguments
                .next()
                .unwrap_or_else(|| Object::Nodes(vec![node]))
        };
        Ok(match self.1.functions[index] {
            Function::Current => Object::Nodes(vec![scope.focus.node]),
            Function::Document(index) => Object::Nodes(vec![program.documents[index].root()]),
            Function::Key => {
                Object::Nodes(scope.key(&self.name(next())?, next(), node.tree().root())?)
            }
            Function::GenerateId => {
                let nodes = next().into_nodes("generate-id()")?;
                let id = |&node: &Node| {
                    format!("t{}n{}", meter.rank(node), node.place().rotate_left(32))
                };
                Object::String(nodes.first().map(id).unwrap_or_default())
            }
            Function::FormatNumber => {
                let (number, pattern) = (meter.number(&next())?, meter.string(next())?);
                let name = if count == 3 {
                    self.name(next())?
                } else {
                    QName::default()
                };
                let unknown = || Error::new(format!("no decimal format is named `{name}`"));
                let format = program.decimal_formats.get(&name).ok_or_else(unknown)?;
                Object::String(format.format(number, &pattern).map_err(Error::new)?)
            }
            Function::NodeSet => match next() {
                nodes @ Object::Nodes(_) => nodes,
                other => {
                    let mut fragment = Tree::empty();
                    fragment.add_text(ROOT, &meter.string(other)?);
                    Object::Nodes(scope.run.keep(fragment)?.children().collect())
                }
            },
            Function::IsAvailable => {
                let name = self.name(next())?;
                let is_core =
                    name.namespace.is_empty() && xpath::Function::named(&name.local).is_some();
                Object::Boolean(is_core || Function::named(&name).is_some())
            }
            Function::ElementAvailable => {
                let name = self
                    .1
                    .namespaces
                    .new_name(&meter.string(next())?, None, true)
                    .map_err(Error::new)?;
                Object::Boolean(
                    name.namespace == XSLT && instruction_attributes(&name.local).is_some(),
                )
            }
            Function::SystemProperty => match self.name(next())? {
                name if name.is(XSLT, "version") => Object::Number(1.0),
                name if name.is(XSLT, "vendor") => Object::String("Tabane".into()),
                _ => Object::String(String::new()),
            },
        })
    }
}
