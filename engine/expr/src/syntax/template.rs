//! The two outer forms of a source: a bare expression, and text with `${…}` parts.

use std::ops::Range;

use super::lexer::skip_space;
use super::parser::Parser;
use super::{Chain, Kind, Node, Tree};
use crate::SyntaxError;

fn opens_part(text: &str) -> bool {
    text.starts_with("${") || text.starts_with("#{")
}

pub(crate) fn parse_expression(source: &str) -> Result<Tree, SyntaxError> {
    let mut parser = Parser::new(source)?;
    let trimmed = skip_space(source);
    if !opens_part(trimmed) {
        let (root, _) = parser.expression_until(0, "")?;
        return Ok(parser.finish(root));
    }
    let (root, end) = parser.expression_until(source.len() - trimmed.len() + 2, "}")?;
    if !skip_space(&source[end..]).is_empty() {
        return Err(
            SyntaxError::new("unexpected text after `}`", end..source.len())
                .suggest("put the whole expression inside one `${…}`"),
        );
    }
    Ok(parser.finish(root))
}

fn parts(parser: &mut Parser, source: &str) -> Result<Vec<(Node, Range<usize>)>, SyntaxError> {
    let mut parts = Vec::new();
    let mut position = 0;
    while position < source.len() {
        let (part, end) = if opens_part(&source[position..]) {
            parser.expression_until(position + 2, "}")?
        } else {
            literal(source, position)
        };
        parts.push((part, position..end));
        position = end;
    }
    Ok(parts)
}

/// The literal that stands for a text.
pub fn quote(text: &str) -> String {
    ["'", &text.replace('\\', "\\\\").replace('\'', "\\'"), "'"].concat()
}

/// The expression that gives what a template does.
pub fn template_as_expression(source: &str) -> Result<String, SyntaxError> {
    let parts = parts(&mut Parser::new(source)?, source)?;
    let written = parts
        .iter()
        .map(|(part, span)| match (&source[span.clone()], &part.kind) {
            (text, Kind::Literal(value)) if !opens_part(text) => quote(&value.to_text()),
            (text, _) if parts.len() == 1 => text[2..text.len() - 1].trim().to_owned(),
            (text, _) => ["(", &text[2..text.len() - 1], ")"].concat(),
        });
    let written: Vec<String> = written.collect();
    Ok(if written.is_empty() {
        quote("")
    } else {
        written.join(" += ")
    })
}

pub(crate) fn parse_template(source: &str) -> Result<Tree, SyntaxError> {
    let mut parser = Parser::new(source)?;
    let parts = parts(&mut parser, source)?
        .into_iter()
        .map(|(part, _)| part);
    let parts: Vec<Node> = parts.collect();
    let root = match <[Node; 1]>::try_from(parts) {
        Ok([only]) => only,
        Err(parts) => parser.node(Kind::Chain(Chain::Concat, parts), 0..source.len())?,
    };
    Ok(parser.finish(root))
}

/// The text from `start` up to the next part, and where it ends. `\${` is a plain `${`.
fn literal(source: &str, start: usize) -> (Node, usize) {
    let mut text = String::new();
    let mut chars = source[start..].chars();
    while !opens_part(chars.as_str())
        && let Some(c) = chars.next()
    {
        if c == '\\' && opens_part(chars.as_str()) {
            text.extend(chars.next());
        } else {
            text.push(c);
        }
    }
    let end = source.len() - chars.as_str().len();
    (Node::new(Kind::Literal(text.into()), start..end), end)
}
