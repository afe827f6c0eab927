//! Positions and lengths count Unicode characters.

use super::{Call, Outcome};
use crate::budget::make_room;
use crate::value::ITEM_BYTES;
use crate::{EvalError, Value};

pub(super) fn convert(call: &mut Call, conversion: fn(&str) -> String) -> Outcome {
    let converted = conversion(&call.text(0)?);
    call.made(converted)
}

pub(super) fn test(call: &mut Call, test: fn(&str, &str) -> bool) -> Outcome {
    Ok(test(&call.text(0)?, &call.text(1)?).into())
}

pub(super) fn replace(call: &mut Call) -> Outcome {
    let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let mut result = String::new();
    for (position, piece) in text.split(&*old).enumerate() {
        let before = if position == 0 { "" } else { &new };
        make_room(result.len() + before.len() + piece.len())?;
        result.push_str(before);
        result.push_str(piece);
    }
    call.made(result)
}

pub(super) fn split(call: &mut Call) -> Outcome {
    let (text, separator) = (call.text(0)?, call.text(1)?);
    // Java's `split` takes a regular expression, and such a call would quietly match nothing.
    if is_like_a_pattern(&separator) {
        return Err(EvalError::new(
            "the separator is plain text, not a regular expression",
        ));
    }
    let mut pieces = Vec::new();
    for piece in text.split(&*separator) {
        if !piece.is_empty() || !(separator.is_empty() || text.is_empty()) {
            make_room(pieces.len() * ITEM_BYTES)?;
            pieces.push(call.made(piece)?);
        }
    }
    call.made(pieces)
}

/// Whether it has an escape, a class of characters or a repetition, as `\s`, `[,;]` and `, *` do.
fn is_like_a_pattern(separator: &str) -> bool {
    match separator.as_bytes() {
        [] | [_] => false,
        [.., before, last @ (b'+' | b'*')] if before != last => true,
        [b'[', _, .., b']'] => true,
        bytes => bytes.contains(&b'\\'),
    }
}

pub(super) fn split_list(call: &mut Call) -> Outcome {
    if call.value(0).as_list().is_some() {
        return Ok(call.value(0).clone());
    }
    let text = call.text(0)?;
    let pieces = text.split(',').map(str::trim).filter(|it| !it.is_empty());
    make_room(pieces.clone().count() * ITEM_BYTES)?;
    call.made(pieces.map(Value::from).collect::<Vec<_>>())
}

pub(super) fn join(call: &mut Call) -> Outcome {
    let separator = if call.has(1) {
        call.value(1).clone()
    } else {
        ", ".into()
    };
    let mut text = String::new();
    for (position, item) in call.list(0)?.iter().enumerate() {
        if position > 0 {
            call.budget().write(&mut text, &separator)?;
        }
        call.budget().write(&mut text, item)?;
    }
    Ok(text.into())
}

pub(super) fn pad_start(call: &mut Call) -> Outcome {
    let (text, width) = (call.text(0)?, call.size(1)?);
    let filler = if call.has(2) {
        call.text(2)?
    } else {
        " ".into()
    };
    make_room(width)?;
    let missing = width.saturating_sub(text.chars().count());
    let padding: String = filler.chars().cycle().take(missing).collect();
    call.made(padding + &text)
}

pub(super) fn parse_json(call: &mut Call) -> Outcome {
    let text = call.text(0)?;
    // Paid in advance: a few bytes of JSON can stand for a whole object.
    call.budget().spend(text.len())?;
    let parsed = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    call.made(parsed.map_err(|error| EvalError::new(format!("invalid JSON: {error}")))?)
}

/// The text from character `from` up to character `to`.
pub(super) fn slice(text: &str, from: usize, to: usize) -> &str {
    let offset = |position| {
        text.char_indices()
            .nth(position)
            .map_or(text.len(), |(offset, _)| offset)
    };
    &text[offset(from.min(to))..offset(to)]
}
