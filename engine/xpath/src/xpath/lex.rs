//! From the source to tokens.

use std::ops::Range;

use tabane_xml::{continues_name, starts_name};

use super::object::is_space;
use crate::SyntaxError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'s> {
    Number(f64),
    Literal(&'s str),
    Variable(&'s str),
    /// A name, or `prefix:*`. Whether it is an operator, an axis or a function is for the parser to say.
    Name(&'s str),
    Symbol(&'s str),
    End,
}

const SYMBOLS: [&str; 21] = [
    "//", "::", "..", "!=", "<=", ">=", "/", ".", "(", ")", "[", "]", "@", ",", "|", "+", "-", "=",
    "<", ">", "*",
];

fn length(text: &str, belongs: fn(char) -> bool) -> usize {
    text.find(|it| !belongs(it)).unwrap_or(text.len())
}

fn name_length(text: &str) -> usize {
    if !text.starts_with(starts_name) {
        return 0;
    }
    let first = length(text, continues_name);
    match text[first..].strip_prefix(':') {
        Some(local) if local.starts_with(starts_name) => first + 1 + length(local, continues_name),
        _ => first,
    }
}

/// The length of the number, without a sign, that the text starts with.
pub(super) fn number_length(text: &str) -> usize {
    let digits = |text: &str| length(text, |it| it.is_ascii_digit());
    let whole = digits(text);
    match text[whole..].strip_prefix('.').map(digits) {
        Some(fraction) if whole + fraction > 0 => whole + 1 + fraction,
        _ => whole,
    }
}

/// The first token at or after an offset.
pub(super) fn token(source: &str, from: usize) -> Result<(Token<'_>, Range<usize>), SyntaxError> {
    let start = from + length(&source[from..], is_space);
    let rest = &source[start..];
    let refuse =
        |message: &str, length: usize| Err(SyntaxError::new(message, start..start + length));
    let (token, length) = match (rest.chars().next(), number_length(rest), name_length(rest)) {
        (None, ..) => (Token::End, 0),
        (_, length @ 1.., _) => {
            let number = rest[..length].parse().unwrap_or(f64::NAN);
            (Token::Number(number), length)
        }
        (.., length @ 1..) => {
            let length = length
                + if rest[length..].starts_with(":*") {
                    2
                } else {
                    0
                };
            (Token::Name(&rest[..length]), length)
        }
        (Some(quote @ ('"' | '\'')), ..) => match rest[1..].split_once(quote) {
            Some((text, _)) => (Token::Literal(text), text.len() + 2),
            None => return refuse("the string is not closed", rest.len()),
        },
        (Some('$'), ..) => match name_length(&rest[1..]) {
            0 => return refuse("expected the name of a variable after `$`", 1),
            length => (Token::Variable(&rest[1..=length]), length + 1),
        },
        (Some(other), ..) => match SYMBOLS.iter().find(|it| rest.starts_with(**it)) {
            Some(symbol) => (Token::Symbol(symbol), symbol.len()),
            None => return refuse(&format!("`{other}` has no meaning here"), other.len_utf8()),
        },
    };
    Ok((token, start..start + length))
}
