//! Calls of methods that the language does not have, for a front end that has them made elsewhere.

use std::ops::Range;

use super::lexer::{Class, Token};
use super::{Chain, Kind, Node};
use crate::Expression;
use crate::library::Function;

/// A call such as `rates.lookUp(order)`, with any further such calls on its result.
#[derive(Clone, Debug, PartialEq)]
pub struct ForeignCall<'a> {
    pub span: Range<usize>,
    /// What the first method is called on.
    pub receiver: &'a str,
    pub methods: Vec<&'a str>,
    /// Those of all the methods.
    pub arguments: Vec<&'a str>,
}

impl<'a> ForeignCall<'a> {
    /// Reads the call that begins with `callee`, which is a receiver, a point and a method's name.
    pub fn read(source: &'a str, callee: Range<usize>) -> Option<Self> {
        let (receiver, method) = source[callee.clone()].rsplit_once('.')?;
        let mut call = Self {
            span: callee,
            receiver: receiver.trim(),
            methods: vec![method.trim()],
            arguments: Vec::new(),
        };
        loop {
            call.read_arguments(source)?;
            let Some(method) = further_method(source, call.span.end) else {
                return Some(call);
            };
            call.methods.push(method.text);
            call.span.end = method.end();
        }
    }

    fn read_arguments(&mut self, source: &'a str) -> Option<()> {
        let mut token = next(source, self.span.end).filter(|it| it.text == "(")?;
        let (mut depth, mut start) = (1_usize, token.end());
        while depth > 0 {
            token = next(source, token.end())?;
            match token.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            if depth == 0 || (depth == 1 && token.text == ",") {
                let argument = source[start..token.start].trim();
                self.arguments
                    .extend(Some(argument).filter(|it| !it.is_empty()));
                start = token.end();
            }
        }
        self.span.end = token.end();
        Some(())
    }
}

fn next(source: &str, position: usize) -> Option<Token<'_>> {
    let token = Token::read(source, position).ok()?;
    (token.class != Class::End).then_some(token)
}

fn further_method(source: &str, position: usize) -> Option<Token<'_>> {
    let point = next(source, position).filter(|it| it.text == ".")?;
    let method = next(source, point.end()).filter(|it| it.class == Class::Word)?;
    let is_call = next(source, method.end())?.text == "(";
    (is_call && Function::find(method.text, method.span()).is_err()).then_some(method)
}

impl Expression {
    /// The conditions that all hold if the evaluation gets to a byte of the source. There is nothing if that
    /// lies in a lambda, and so may be reached any number of times.
    pub fn conditions_at(&self, position: usize) -> Option<Vec<String>> {
        let source = |node: &Node| &self.source()[node.span.clone()];
        let (mut node, mut conditions) = (&self.0.root, Vec::new());
        loop {
            let children = node.kind.children();
            let Some(at) = children.iter().position(|it| it.span.contains(&position)) else {
                return Some(conditions);
            };
            let (earlier, holds) = match node.kind {
                Kind::Lambda { .. } => return None,
                Kind::Chain(Chain::And, _) => (&children[..at], true),
                Kind::Chain(Chain::Or, _) => (&children[..at], false),
                Kind::Conditional(_) => (&children[..at.min(1)], at == 1),
                _ => (&children[..0], true),
            };
            let not = if holds { "" } else { "!" };
            conditions.extend(earlier.iter().map(|it| format!("{not}({})", source(it))));
            node = &children[at];
        }
    }
}
