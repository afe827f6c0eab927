//! What Flowable adds to the language: `execution.…` and the `var:` functions. They reach variables by
//! name, so they are read into ordinary nodes here and have no entry in the library.

use std::ops::Range;

use super::lexer::{Class, Token};
use super::parser::{Parsed, Parser};
use super::{Chain, Kind, Node};
use crate::library::Function;
use crate::operators::{Binary, Unary};
use crate::{Fact, SyntaxError, Value};

const ALL_VARIABLES: &str = "execution.variables";

impl Parser<'_> {
    /// Reads one of these forms, if the current token starts it.
    pub(super) fn flowable_form(&mut self) -> Parsed<Option<Kind>> {
        let first = self.token;
        let joint = match first.text {
            "execution" | "variableContainer" | "task" => ".",
            "var" | "vars" | "variables" => ":",
            _ => return Ok(None),
        };
        let member = self
            .after(first)
            .filter(|next| next.text == joint && !self.is_local(first.text))
            .and_then(|joint| self.after(joint))
            .filter(|member| member.class == Class::Word);
        let Some(member) = member else {
            return Ok(None);
        };
        let is_call = self.after(member).is_some_and(|next| next.text == "(");
        if joint == ":" {
            // With spaces, as in `a ? var : get(b)`, the colon is a conditional's.
            if !is_call || member.start != first.end() + 1 {
                return Ok(None);
            }
            return self.variable_function(member).map(Some);
        }
        if is_call && let Some(kind) = self.variable_method(member)? {
            return Ok(Some(kind));
        }
        if first.text == "task" {
            return Ok(None);
        }
        self.fact(first.start, member, is_call)
    }

    /// `execution.tenantId`, or `execution.getTenantId()`.
    fn fact(&mut self, start: usize, member: Token, is_call: bool) -> Parsed<Option<Kind>> {
        let property = match (is_call, member.text.strip_prefix("get")) {
            (false, _) => member.text.to_owned(),
            (true, Some(rest)) if rest.is_char_boundary(1) => rest[..1].to_lowercase() + &rest[1..],
            _ => return Ok(None),
        };
        let name = ["execution.", &property].concat();
        if Fact::named(&name).is_none() {
            return Ok(None);
        }
        self.go_past(member)?;
        if is_call {
            self.expect("(")?;
            self.expect(")")?;
        }
        Ok(Some(Kind::Variable(self.name(&name, start..self.end))))
    }

    fn variable_method(&mut self, method: Token) -> Parsed<Option<Kind>> {
        let (is_local, count) = match method.text {
            "getVariable" | "getVariableLocal" | "hasVariable" | "hasVariableLocal" => (false, 1),
            "setVariable" => (false, 2),
            "setVariableLocal" => (true, 2),
            "setVariables" => (false, 1),
            "setVariablesLocal" => (true, 1),
            _ => return Ok(None),
        };
        self.go_past(method)?;
        self.expect("(")?;
        let mut arguments = self.items_until(")")?;
        let span = method.start..self.end;
        if arguments.len() != count {
            return Err(wrong_count(method));
        }
        if method.text.starts_with("set") {
            let variables = match count {
                2 => self.node(Kind::Map(arguments), span)?,
                _ => arguments.remove(0),
            };
            let variables = variables.into();
            return Ok(Some(Kind::Write {
                is_local,
                variables,
            }));
        }
        let (name, is_test) = (arguments.remove(0), method.text.starts_with("has"));
        if let Kind::Literal(Value::Text(text)) = &name.kind {
            let index = self.name(text, inside_quotes(&name.span));
            return Ok(Some(if is_test {
                Kind::Exists(index)
            } else {
                Kind::Optional(index)
            }));
        }
        let all = Kind::Variable(self.name(ALL_VARIABLES, span.clone()));
        let arguments = vec![self.node(all, span.clone())?, name];
        call(if is_test { "has" } else { "get" }, arguments, span).map(Some)
    }

    fn variable_function(&mut self, function: Token) -> Parsed<Kind> {
        self.go_past(function)?;
        self.expect("(")?;
        let subject = self.advance()?;
        let index = match subject.class {
            Class::Word => self.name(subject.text, subject.span()),
            Class::String => self.name(&subject.unquote()?, inside_quotes(&subject.span())),
            _ => {
                return Err(SyntaxError::new(
                    "expected a variable's name",
                    subject.span(),
                ));
            }
        };
        if self.token.text != ")" {
            self.expect(",")?;
        }
        let mut others = self.items_until(")")?;
        let span = function.start..self.end;
        let variable = || Node::new(Kind::Optional(index), subject.span());
        let node = |kind| Node::new(kind, span.clone());
        let negated = |kind| Kind::Unary(Unary::Not, node(kind).into());
        let with = |name, other| call(name, vec![variable(), other], span.clone());
        let is_empty = || Kind::Unary(Unary::Empty, variable().into());
        let order = match function.text {
            "lt" | "lowerThan" | "lessThan" => Some(Binary::Less),
            "lte" | "lowerThanOrEquals" | "lessThanOrEquals" => Some(Binary::LessOrEqual),
            "gt" | "greaterThan" => Some(Binary::Greater),
            "gte" | "greaterThanOrEquals" => Some(Binary::GreaterOrEqual),
            _ => None,
        };
        Ok(match (function.text, others.len(), order) {
            (_, 1, Some(order)) => Kind::Binary(order, [variable(), others.remove(0)].into()),
            ("get", 0, _) => Kind::Optional(index),
            ("exists" | "exist", 0, _) => {
                negated(with("equals", node(Kind::Literal(Value::Null)))?)
            }
            ("empty" | "isEmpty", 0, _) => is_empty(),
            ("notEmpty" | "isNotEmpty", 0, _) => negated(is_empty()),
            ("base64", 0, _) => call("base64", vec![variable()], span.clone())?,
            ("getOrDefault", 1, _) => with("coalesce", others.remove(0))?,
            ("eq" | "equals", 1, _) => with("equals", others.remove(0))?,
            ("ne" | "notEquals", 1, _) => negated(with("equals", others.remove(0))?),
            ("contains" | "containsAll" | "containsAny", 1.., _) => {
                let tests = others
                    .into_iter()
                    .map(|part| with("contains", part).map(node));
                let chain = if function.text == "containsAny" {
                    Chain::Or
                } else {
                    Chain::And
                };
                Kind::Chain(chain, tests.collect::<Parsed<_>>()?)
            }
            _ => {
                let message = format!(
                    "no function `var:{:.60}` takes these arguments",
                    function.text
                );
                return Err(SyntaxError::new(message, span));
            }
        })
    }
}

fn call(name: &str, arguments: Vec<Node>, span: Range<usize>) -> Parsed<Kind> {
    Ok(Kind::Call {
        is_method: false,
        function: Function::find(name, span)?,
        arguments,
    })
}

fn inside_quotes(span: &Range<usize>) -> Range<usize> {
    span.start + 1..span.end - 1
}

fn wrong_count(method: Token) -> SyntaxError {
    let message = format!("`{}` has the wrong number of arguments", method.text);
    SyntaxError::new(message, method.span())
}
