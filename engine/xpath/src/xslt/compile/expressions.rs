//! The values of attributes: names, expressions, patterns and templates of text.

use super::markup::{Checked, Flaw, required};
use super::{Compiler, Named};
use crate::xpath::syntax::{Axis, Expr, Start, Step, Test};
use crate::xpath::{self, check_arguments};
use crate::xslt::program::{Binding, Expression, Function, Namespaces, Part, Text};
use crate::{Call, Node, QName, XPath};

const SHARED_NAMESPACES: usize = 8;

pub fn default_priority(pattern: &Expr) -> f64 {
    let Expr::Path(Start::Context, steps) = pattern else {
        return 0.5;
    };
    match &steps[..] {
        [step] if step.predicates.is_empty() => match step.test {
            Test::Name { .. } | Test::Instruction(_) => 0.0,
            Test::InNamespace(_) => -0.25,
            _ => -0.5,
        },
        _ => 0.5,
    }
}

fn is_pattern(expr: &Expr, functions: &[Function]) -> bool {
    let is_anchor = |expr: &Expr| match expr {
        Expr::Call(index, _) => functions[*index] == Function::Key,
        other => matches!(other, Expr::Core(xpath::Function::Id, _)),
    };
    let is_allowed = |step: &Step| match step.axis {
        Axis::Child | Axis::Attribute => true,
        // What `//` is parsed to.
        Axis::Descendant | Axis::DescendantOrSelf => !step.is_positional(),
        _ => false,
    };
    match expr {
        Expr::Path(Start::Nodes(start), _) if !is_anchor(start) => false,
        Expr::Path(_, steps) => steps.iter().all(is_allowed),
        other => is_anchor(other),
    }
}

impl Compiler<'_> {
    pub fn share<'n>(
        &mut self,
        bindings: impl Iterator<Item = (&'n str, &'n str)> + Clone,
    ) -> Namespaces {
        let wanted: Vec<_> = bindings.clone().collect();
        if let Some(known) = self
            .namespaces
            .iter()
            .find(|it| it.iter().eq(wanted.iter().copied()))
        {
            return known.clone();
        }
        let namespaces = Namespaces::new(bindings);
        self.namespaces.truncate(SHARED_NAMESPACES - 1);
        self.namespaces.insert(0, namespaces.clone());
        namespaces
    }

    pub fn resolve(&mut self, element: Node, written: &str) -> Checked<QName> {
        let resolved = self.share(element.bindings()).resolve(written);
        resolved.map_err(|message| Flaw::new(element, message))
    }

    pub fn name(&mut self, element: Node) -> Checked<QName> {
        self.resolve(element, required(element, "name")?)
    }

    pub fn mode(&mut self, element: Node) -> Checked<QName> {
        let mode = element.attribute("", "mode");
        mode.map_or(Ok(QName::default()), |it| self.resolve(element, it))
    }

    pub fn expression(&mut self, element: Node, source: &str) -> Checked<Expression> {
        let namespaces = self.share(element.bindings());
        let xpath = XPath::parse(source, &|prefix| namespaces.get(prefix).map(String::from))
            .map_err(|error| Flaw::new(element, format!("in `{source:.80}`: {error}")))?;
        let (mut variables, mut functions) = (Vec::new(), Vec::new());
        for call in xpath.calls() {
            functions.push(self.function(element, call)?);
        }
        for variable in xpath.variables() {
            let name = self.resolve(element, &variable.name)?;
            variables.push(match self.local_numbers.get(&name) {
                Some(&number) => Binding::Local(number),
                None => Binding::Global(self.find(element, Named::Variable, name)?.index),
            });
        }
        Ok(Expression {
            xpath: xpath.into(),
            variables,
            functions,
            namespaces,
        })
    }

    fn function(&mut self, element: Node, call: &Call) -> Checked<Function> {
        let unknown = || Flaw::unsupported(element, &format!("the function {}()", call.name));
        let (function, counts) = Function::named(&call.name).ok_or_else(unknown)?;
        let wrong = |message| Flaw::new(element, message);
        check_arguments(&call.name.local, counts, call.arguments.len()).map_err(wrong)?;
        let (kind, name) = match (function, &call.arguments[..]) {
            (Function::Document(_), [Some(href)]) => return self.document(element, href),
            (Function::Document(_), _) => {
                return Err(Flaw::unsupported(
                    element,
                    "document() with anything but one literal",
                ));
            }
            (Function::FormatNumber, [_, _, Some(name)]) => (Named::DecimalFormat, name),
            (Function::Key, [Some(name), _]) => (Named::Key, name),
            _ => return Ok(function),
        };
        let name = self.resolve(element, name)?;
        self.find(element, kind, name).map(|_| function)
    }

    fn document(&mut self, element: Node, href: &str) -> Checked<Function> {
        let file = self.files.fetch(self.place(element), href)?;
        let index = self.documents.entry(file).or_insert_with(|| {
            let index = self.program.documents.len();
            self.program.documents.extend(self.files.parse(file));
            index
        });
        Ok(Function::Document(*index))
    }

    pub fn pattern(&mut self, element: Node, source: &str) -> Checked<Expression> {
        let pattern = self.expression(element, source)?;
        if pattern.functions.contains(&Function::Current) {
            return Err(Flaw::new(element, "a pattern cannot call current()"));
        }
        match pattern
            .alternatives()
            .iter()
            .all(|it| is_pattern(it, &pattern.functions))
        {
            true => Ok(pattern),
            false => Err(Flaw::new(
                element,
                format!("`{source:.80}` is not a pattern"),
            )),
        }
    }

    /// An attribute value template.
    pub fn text(&mut self, element: Node, source: &str) -> Checked<Text> {
        let (mut parts, mut literal, mut rest) = (Text::new(), String::new(), source);
        while let Some(at) = rest.find(['{', '}']) {
            literal += &rest[..at];
            let (brace, after) = rest[at..].split_at(1);
            if let Some(after) = after.strip_prefix(brace) {
                literal += brace;
                rest = after;
                continue;
            }
            let lone = || {
                Flaw::new(
                    element,
                    format!("in `{source:.80}`: a lone `{brace}` must be written twice"),
                )
            };
            let length = crate::expression_length(after)
                .filter(|_| brace == "{")
                .ok_or_else(lone)?;
            if !literal.is_empty() {
                parts.push(Part::Literal(std::mem::take(&mut literal)));
            }
            parts.push(Part::Value(self.expression(element, &after[..length])?));
            rest = &after[length + 1..];
        }
        literal += rest;
        if !literal.is_empty() || parts.is_empty() {
            parts.push(Part::Literal(literal));
        }
        Ok(parts)
    }

    /// An attribute that need not be there.
    pub fn optional<T>(
        &mut self,
        element: Node,
        attribute: &str,
        compile: fn(&mut Self, Node, &str) -> Checked<T>,
    ) -> Checked<Option<T>> {
        element
            .attribute("", attribute)
            .map(|it| compile(self, element, it))
            .transpose()
    }
}
