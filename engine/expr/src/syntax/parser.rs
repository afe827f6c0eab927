//! Precedence climbing over the grammar of Jakarta EL.

use std::ops::Range;

use super::lexer::{Class, Token};
use super::{Chain, Kind, MAX_HEIGHT, MAX_NESTING, MAX_SOURCE_BYTES, Node, Tree};
use crate::error::excerpt;
use crate::evaluator::Evaluator;
use crate::library::Function;
use crate::operators::{Binary, Unary};
use crate::value::Number;
use crate::{Map, Name, SyntaxError, Text, Timestamp, Value, is_identifier};

pub(super) type Parsed<T = Node> = Result<T, SyntaxError>;

#[derive(Clone, Copy)]
enum Infix {
    Binary(Binary),
    Chain(Chain),
}

/// An operator and its precedence. Higher binds tighter.
fn infix(text: &str) -> Option<(Infix, u8)> {
    Some(match text {
        "||" | "or" => (Infix::Chain(Chain::Or), 1),
        "&&" | "and" => (Infix::Chain(Chain::And), 2),
        "==" | "eq" => (Infix::Binary(Binary::Equal), 3),
        "!=" | "ne" => (Infix::Binary(Binary::NotEqual), 3),
        "<" | "lt" => (Infix::Binary(Binary::Less), 4),
        "<=" | "le" => (Infix::Binary(Binary::LessOrEqual), 4),
        ">" | "gt" => (Infix::Binary(Binary::Greater), 4),
        ">=" | "ge" => (Infix::Binary(Binary::GreaterOrEqual), 4),
        "+=" => (Infix::Chain(Chain::Concat), 5),
        "+" => (Infix::Binary(Binary::Add), 6),
        "-" => (Infix::Binary(Binary::Subtract), 6),
        "*" => (Infix::Binary(Binary::Multiply), 7),
        "/" | "div" => (Infix::Binary(Binary::Divide), 7),
        "%" | "mod" => (Infix::Binary(Binary::Remainder), 7),
        _ => return None,
    })
}

pub(super) struct Parser<'a> {
    source: &'a str,
    pub(super) token: Token<'a>,
    /// Where the previous token ended.
    pub(super) end: usize,
    names: Vec<Name>,
    /// The same names in the same order, for finding one's index.
    seen: Map,
    /// The parameters of the enclosing lambdas.
    locals: Vec<&'a str>,
    depth: usize,
    nodes: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a str) -> Parsed<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            let message = format!(
                "the expression is longer than {} MiB",
                MAX_SOURCE_BYTES >> 20
            );
            return Err(SyntaxError::new(message, 0..source.len()));
        }
        Ok(Self {
            source,
            token: Token::read("", 0)?,
            end: 0,
            names: Vec::new(),
            seen: Map::default(),
            locals: Vec::new(),
            depth: 0,
            nodes: 0,
        })
    }

    /// The expression from `start` up to `closer`, or to the end of the source if that is
    /// empty, and the position after it.
    pub(super) fn expression_until(&mut self, start: usize, closer: &str) -> Parsed<(Node, usize)> {
        self.token = Token::read(self.source, start)?;
        let node = self.expression()?;
        match closer {
            _ if self.token.text == closer => Ok((node, self.token.end())),
            "" => Err(self.expected("an operator")),
            _ => Err(self.expected("`}`")),
        }
    }

    pub(super) fn finish(self, root: Node) -> Tree {
        Tree {
            source: self.source.into(),
            names: self.names,
            root,
        }
    }

    /// Makes a node, or a literal of its value if that is already known.
    pub(super) fn node(&mut self, kind: Kind, span: Range<usize>) -> Parsed {
        self.nodes += 1;
        let node = Node::new(kind, span);
        if node.height > MAX_HEIGHT {
            return Err(too_deep(MAX_HEIGHT, node.span));
        }
        Ok(fold(node, self.source))
    }

    /// Makes a node that reaches from `start` to the end of the previous token.
    fn node_from(&mut self, start: usize, kind: Kind) -> Parsed {
        self.node(kind, start..self.end)
    }

    /// Goes on after a token that was looked ahead to.
    pub(super) fn go_past(&mut self, token: Token) -> Parsed<()> {
        self.end = token.end();
        self.token = Token::read(self.source, self.end)?;
        Ok(())
    }

    pub(super) fn advance(&mut self) -> Parsed<Token<'a>> {
        self.end = self.token.end();
        Ok(std::mem::replace(
            &mut self.token,
            Token::read(self.source, self.end)?,
        ))
    }

    fn take(&mut self, symbol: &str) -> Parsed<bool> {
        if self.token.text != symbol {
            return Ok(false);
        }
        self.advance().map(|_| true)
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.take(symbol)? {
            Ok(())
        } else {
            Err(self.expected(&format!("`{symbol}`")))
        }
    }

    fn expected(&self, what: &str) -> SyntaxError {
        let text = self.token.text;
        let message = match self.token.class {
            Class::End => format!("expected {what}, but the expression ends"),
            _ => format!("expected {what}, found `{}`", excerpt(text)),
        };
        let error = SyntaxError::new(message, self.token.span());
        match text {
            "AND" | "OR" | "And" | "Or" => error.suggest("operators are written in lower case"),
            "in" => error.suggest("use `contains(list, item)`"),
            "->" => {
                error.suggest("a lambda can only be an argument, as in `filter(list, x -> x > 1)`")
            }
            _ => error,
        }
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth > MAX_NESTING {
            return Err(too_deep(MAX_NESTING, self.token.span()));
        }
        self.depth += 1;
        let node = rule(self);
        self.depth -= 1;
        node
    }

    fn expression(&mut self) -> Parsed {
        self.nested(Self::conditional)
    }

    fn conditional(&mut self) -> Parsed {
        let start = self.token.start;
        let condition = self.operation(0)?;
        if !self.take("?")? {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        let parts = Box::new([condition, then, self.expression()?]);
        self.node_from(start, Kind::Conditional(parts))
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn operation(&mut self, floor: u8) -> Parsed {
        let start = self.token.start;
        let mut left = self.unary()?;
        while let Some((operator, level)) =
            infix(self.token.text).filter(|(_, level)| *level > floor)
        {
            let kind = match operator {
                Infix::Binary(operator) => {
                    Kind::Binary(operator, Box::new([left, self.right_operand(level)?]))
                }
                Infix::Chain(chain) => {
                    let mut operands = vec![left];
                    while infix(self.token.text).is_some_and(|(_, next)| next == level) {
                        operands.push(self.right_operand(level)?);
                    }
                    Kind::Chain(chain, operands)
                }
            };
            left = self.node_from(start, kind)?;
        }
        Ok(left)
    }

    fn right_operand(&mut self, level: u8) -> Parsed {
        self.advance()?;
        self.depth += 1;
        let operand = self.operation(level);
        self.depth -= 1;
        operand
    }

    fn unary(&mut self) -> Parsed {
        let operator = match self.token.text {
            "-" => Unary::Negate,
            "!" | "not" => Unary::Not,
            "empty" => Unary::Empty,
            _ => return self.postfix(),
        };
        let start = self.advance()?.start;
        // The least integer has no positive twin to negate.
        if operator == Unary::Negate && self.take("9223372036854775808")? {
            return self.node_from(start, Kind::Literal(i64::MIN.into()));
        }
        let operand = self.nested(Self::unary)?;
        self.node_from(start, Kind::Unary(operator, operand.into()))
    }

    fn postfix(&mut self) -> Parsed {
        let start = self.token.start;
        let mut node = self.primary()?;
        loop {
            let kind = if self.take(".")? {
                self.after_dot(start, node)?
            } else if self.take("[")? {
                let key = self.expression()?;
                self.expect("]")?;
                Kind::Member(Box::new([node, key]))
            } else {
                return Ok(node);
            };
            node = self.node_from(start, kind)?;
        }
    }

    fn after_dot(&mut self, start: usize, base: Node) -> Parsed<Kind> {
        if self.token.class != Class::Word {
            return Err(self.expected("a property name"));
        }
        let name = self.advance()?;
        if self.token.text == "(" {
            return self.call(start, name, Some(base));
        }
        Ok(Kind::Member(Box::new([base, self.word_as_string(name)?])))
    }

    fn word_as_string(&mut self, word: Token) -> Parsed {
        self.node(Kind::Literal(word.text.into()), word.span())
    }

    fn primary(&mut self) -> Parsed {
        let start = self.token.start;
        let kind = if self.take("(")? {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        } else if self.take("[")? {
            Kind::List(self.items_until("]")?)
        } else if self.take("{")? {
            Kind::Map(self.separated(Vec::new(), "}", Self::entry)?)
        } else if let Some(kind) = self.flowable_form()? {
            kind
        } else if is_identifier(self.token.text) {
            let name = self.advance()?;
            if self.token.text == "(" {
                self.call(start, name, None)?
            } else {
                self.variable(name)
            }
        } else {
            Kind::Literal(self.literal()?)
        };
        self.node_from(start, kind)
    }

    fn literal(&mut self) -> Parsed<Value> {
        let token = self.token;
        let value = match (token.class, token.text) {
            (Class::String, _) => token.unquote()?.into(),
            (Class::Number, text) => Number::parse(text)
                .ok_or_else(|| {
                    SyntaxError::new("the number does not fit in 64 bits", token.span())
                })?
                .into(),
            (_, "null") => Value::Null,
            (_, "true") => true.into(),
            (_, "false") => false.into(),
            _ => return Err(self.expected("a value")),
        };
        self.advance()?;
        Ok(value)
    }

    fn variable(&mut self, word: Token) -> Kind {
        if let Some(index) = self.locals.iter().rposition(|local| *local == word.text) {
            return Kind::Local(index);
        }
        Kind::Variable(self.name(word.text, word.span()))
    }

    pub(super) fn is_local(&self, name: &str) -> bool {
        self.locals.contains(&name)
    }

    /// Notes a use of a name, and returns its index.
    pub(super) fn name(&mut self, text: &str, span: Range<usize>) -> usize {
        let text = Text::from(text);
        let (index, earlier) = self.seen.insert_full(text.clone(), Value::Null);
        if earlier.is_none() {
            self.names.push(Name {
                text,
                spans: Vec::new(),
            });
        }
        self.names[index].spans.push(span);
        index
    }

    pub(super) fn items_until(&mut self, closer: &str) -> Parsed<Vec<Node>> {
        self.separated(Vec::new(), closer, Self::item)
    }

    /// Adds what `rule` reads to `nodes`, between commas and up to `closer`.
    fn separated(
        &mut self,
        mut nodes: Vec<Node>,
        closer: &str,
        rule: fn(&mut Self, &mut Vec<Node>) -> Parsed<()>,
    ) -> Parsed<Vec<Node>> {
        while !self.take(closer)? {
            rule(self, &mut nodes)?;
            if self.token.text != closer && !self.take(",")? {
                return Err(self.expected(&format!("`,` or `{closer}`")));
            }
        }
        Ok(nodes)
    }

    fn item(&mut self, nodes: &mut Vec<Node>) -> Parsed<()> {
        nodes.push(self.expression()?);
        Ok(())
    }

    fn entry(&mut self, nodes: &mut Vec<Node>) -> Parsed<()> {
        let word = self.token;
        if word.class == Class::Word && self.after(word).is_some_and(|next| next.text == ":") {
            self.advance()?;
            nodes.push(self.word_as_string(word)?);
        } else {
            self.item(nodes)?;
        }
        self.expect(":")?;
        self.item(nodes)
    }

    fn call(&mut self, start: usize, name: Token, receiver: Option<Node>) -> Parsed<Kind> {
        let unknown = |error| SyntaxError {
            unknown_callee: Some(start..name.end()),
            ..error
        };
        let function = Function::find(name.text, name.span()).map_err(unknown)?;
        let is_method = receiver.is_some();
        self.advance()?;
        let arguments = self.separated(Vec::from_iter(receiver), ")", Self::argument)?;
        let has_lambda = (arguments.iter()).any(|it| matches!(it.kind, Kind::Lambda { .. }));
        let check = function.check(&arguments, name.start..self.end);
        check.map_err(|error| if has_lambda { error } else { unknown(error) })?;
        Ok(Kind::Call {
            is_method,
            function,
            arguments,
        })
    }

    fn argument(&mut self, nodes: &mut Vec<Node>) -> Parsed<()> {
        let Some((parameters, arrow)) = self.lambda_head() else {
            return self.item(nodes);
        };
        let (start, outer, nodes_before) = (self.token.start, self.locals.len(), self.nodes);
        self.token = arrow;
        self.advance()?;
        self.locals.extend(&parameters);
        let body = self.expression()?.into();
        self.locals.truncate(outer);
        let (parameters, steps) = (parameters.len(), self.nodes - nodes_before);
        nodes.push(self.node_from(
            start,
            Kind::Lambda {
                parameters,
                steps,
                body,
            },
        )?);
        Ok(())
    }

    /// Looks ahead for `x ->`, `(x) ->` or `(x, y) ->`, and returns the names and the arrow.
    fn lambda_head(&self) -> Option<(Vec<&'a str>, Token<'a>)> {
        let mut token = self.token;
        let mut parameters = vec![token.text];
        if token.text == "(" {
            parameters.clear();
            while token.text != ")" {
                let name = self.after(token)?;
                parameters.push(name.text);
                token = self
                    .after(name)
                    .filter(|next| matches!(next.text, "," | ")") && parameters.len() <= 2)?;
            }
        }
        let arrow = self.after(token).filter(|next| next.text == "->")?;
        parameters
            .iter()
            .all(|name| is_identifier(name))
            .then_some((parameters, arrow))
    }

    pub(super) fn after(&self, token: Token) -> Option<Token<'a>> {
        Token::read(self.source, token.end()).ok()
    }
}

fn too_deep(limit: usize, span: Range<usize>) -> SyntaxError {
    SyntaxError::new(
        format!("the expression is nested more than {limit} levels deep"),
        span,
    )
}

/// Calls are left alone, as they may read the time or cost far more than their source's length.
/// So is what fails: that is an error only if it is evaluated.
fn fold(node: Node, source: &str) -> Node {
    let is_literal = |child: &Node| matches!(child.kind, Kind::Literal(_));
    let is_foldable = !matches!(
        node.kind,
        Kind::Literal(_)
            | Kind::Variable(_)
            | Kind::Local(_)
            | Kind::Optional(_)
            | Kind::Exists(_)
            | Kind::Write { .. }
            | Kind::Call { .. }
            | Kind::Lambda { .. }
    );
    if !is_foldable || !node.kind.children().iter().all(is_literal) {
        return node;
    }
    match Evaluator::new(source, &[], &[], Timestamp::default()).evaluate(&node) {
        Ok(value) => Node::new(Kind::Literal(value), node.span),
        Err(_) => node,
    }
}
