//! Functions on lists, some of which serve strings and objects too.

use std::cmp::Ordering;

use super::{Call, Outcome, objects, strings};
use crate::budget::make_room;
use crate::operators::{Binary, count, not_comparable};
use crate::value::{ITEM_BYTES, sort_by_first};
use crate::{Map, Value};

pub(super) fn size(call: &mut Call) -> Outcome {
    Ok(count(match call.value(0) {
        Value::Null => 0,
        Value::Text(_) => call.text(0)?.chars().count(),
        Value::List(items) => items.len(),
        Value::Map(map) => map.len(),
        other => return Err(other.is_not("a string, a list or an object")),
    }))
}

pub(super) fn equals(call: &mut Call) -> Outcome {
    let (a, b) = (call.value(0), call.value(1));
    call.budget().read_both(a, b)?;
    Ok(a.equals(b).into())
}

fn position(call: &mut Call) -> Outcome<Option<usize>> {
    if call.value(0).as_str().is_some() {
        let (text, part) = (call.text(0)?, call.text(1)?);
        return Ok(text
            .find(&*part)
            .map(|offset| text[..offset].chars().count()));
    }
    let (items, wanted) = (call.peek_list(0)?, call.value(1));
    position_among(call, &mut items.iter(), wanted)
}

fn position_among(
    call: &mut Call,
    items: &mut dyn Iterator<Item = &Value>,
    wanted: &Value,
) -> Outcome<Option<usize>> {
    for (position, item) in items.enumerate() {
        call.budget().spend(1)?;
        call.budget().read_both(item, wanted)?;
        if item.equals(wanted) {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

pub(super) fn last_index_of(call: &mut Call) -> Outcome {
    let position = if call.value(0).as_str().is_some() {
        let (text, part) = (call.text(0)?, call.text(1)?);
        let offset = text.rfind(&*part);
        offset.map(|offset| text[..offset].chars().count())
    } else {
        let (items, wanted) = (call.peek_list(0)?, call.value(1));
        position_among(call, &mut items.iter().rev(), wanted)?.map(|back| items.len() - 1 - back)
    };
    Ok(position.map_or(Value::Int(-1), count))
}

pub(super) fn contains_all(call: &mut Call) -> Outcome {
    let items = call.peek_list(0)?;
    for wanted in call.peek_list(1)? {
        if position_among(call, &mut items.iter(), wanted)?.is_none() {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

pub(super) fn compare_to(call: &mut Call) -> Outcome {
    let (a, b) = (call.value(0), call.value(1));
    call.budget().read_both(a, b)?;
    let order = a.compare(b).ok_or_else(|| {
        let (a, b) = (a.type_name(), b.type_name());
        crate::EvalError::new(format!("cannot order this {a} and this {b}"))
    })?;
    Ok(Value::Int(order as i64))
}

pub(super) fn contains(call: &mut Call) -> Outcome {
    match call.value(0) {
        Value::Map(_) => objects::has(call),
        _ => Ok(position(call)?.is_some().into()),
    }
}

pub(super) fn index_of(call: &mut Call) -> Outcome {
    Ok(position(call)?.map_or(Value::Int(-1), count))
}

pub(super) fn slice(call: &mut Call) -> Outcome {
    let from = call.size(1)?;
    let to = if call.has(2) {
        call.size(2)?
    } else {
        usize::MAX
    };
    let Some(items) = call.value(0).as_list() else {
        return Ok(strings::slice(&call.text(0)?, from, to).into());
    };
    let part = items.get(from..to.min(items.len())).unwrap_or_default();
    call.budget().spend(part.len())?;
    Ok(part.to_vec().into())
}

pub(super) fn concat(call: &mut Call) -> Outcome {
    if !call.arguments.iter().any(|value| value.as_list().is_some()) {
        let mut text = String::new();
        for value in call.arguments {
            call.budget().write(&mut text, value)?;
        }
        return Ok(text.into());
    }
    let mut items = Vec::new();
    for position in 0..call.arguments.len() {
        let more = call.list(position)?;
        make_room((items.len() + more.len()) * ITEM_BYTES)?;
        items.extend_from_slice(more);
    }
    call.made(items)
}

pub(super) fn append(call: &mut Call) -> Outcome {
    let items = [call.peek_list(0)?, &call.arguments[1..]].concat();
    call.made(items)
}

pub(super) fn flatten(call: &mut Call) -> Outcome {
    let mut items = Vec::new();
    for item in call.list(0)? {
        let inner = item.as_list().unwrap_or(std::slice::from_ref(item));
        call.budget().spend(inner.len())?;
        items.extend_from_slice(inner);
    }
    Ok(items.into())
}

pub(super) fn range(call: &mut Call) -> Outcome {
    let (from, to) = (call.int(0)?, call.int(1)?);
    let length = usize::try_from(to.saturating_sub(from).max(0)).unwrap_or(usize::MAX);
    make_room(length.saturating_mul(ITEM_BYTES))?;
    call.budget().spend(length)?;
    Ok((from..to).map(Value::Int).collect::<Vec<_>>().into())
}

pub(super) fn reverse(call: &mut Call) -> Outcome {
    let mut items = call.list(0)?.to_vec();
    items.reverse();
    Ok(items.into())
}

pub(super) fn distinct(call: &mut Call) -> Outcome {
    let mut seen = Map::default();
    for item in call.list(0)? {
        seen.entry(call.measure(item)?.to_key())
            .or_insert_with(|| item.clone());
    }
    Ok(seen.into_values().collect::<Vec<_>>().into())
}

pub(super) fn filter(call: &mut Call) -> Outcome {
    let mut kept = Vec::new();
    for item in call.list(0)? {
        if call.test(item)? {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

pub(super) fn count_matching(call: &mut Call) -> Outcome {
    if call.lambda.is_none() {
        return Ok(count(call.peek_list(0)?.len()));
    }
    Ok(count(filter(call)?.as_list().map_or(0, <[Value]>::len)))
}

pub(super) fn map(call: &mut Call) -> Outcome {
    let items = call.list(0)?;
    let mut results = Vec::with_capacity(items.len());
    for item in items {
        results.push(call.apply(item)?);
    }
    call.made(results)
}

/// The first item for which the lambda gives `wanted`.
pub(super) fn search(call: &mut Call, wanted: bool) -> Outcome<Option<Value>> {
    for item in call.peek_list(0)? {
        call.budget().spend(1)?;
        if call.test(item)? == wanted {
            return Ok(Some(item.clone()));
        }
    }
    Ok(None)
}

pub(super) fn reduce(call: &mut Call) -> Outcome {
    let mut total = call.value(1).clone();
    for item in call.list(0)? {
        call.evaluator.locals.push(total);
        total = call.apply(item)?;
        call.evaluator.locals.pop();
    }
    Ok(total)
}

pub(super) fn sum(call: &mut Call) -> Outcome {
    let mut total = Value::Int(0);
    for item in call.list(0)? {
        total = Binary::Add.apply(&total, &call.measure(item)?.to_number()?.into())?;
    }
    Ok(total)
}

pub(super) fn average(call: &mut Call) -> Outcome {
    match call.peek_list(0)?.len() {
        0 => Ok(Value::Null),
        length => Binary::Divide.apply(&sum(call)?, &count(length)),
    }
}

/// The least or greatest of the arguments, or of one list's items. Nulls are passed over.
pub(super) fn extreme(call: &mut Call, wanted: Ordering) -> Outcome {
    let items = match call.arguments {
        [Value::List(_)] => call.list(0)?,
        several => several,
    };
    let mut best = &Value::Null;
    for item in items.iter().filter(|item| !item.is_null()) {
        call.budget().read_both(item, best)?;
        if best.is_null()
            || item
                .compare(best)
                .ok_or_else(|| not_comparable(best, item))?
                == wanted
        {
            best = item;
        }
    }
    Ok(best.clone())
}

pub(super) fn sort(call: &mut Call, descending: bool) -> Outcome {
    let items = call.list(0)?;
    call.budget()
        .spend(items.len() * items.len().max(1).ilog2() as usize / 2)?;
    let mut pairs = Vec::with_capacity(items.len());
    let mut sample = Value::Null;
    for item in items {
        let key = call.measure(item)?;
        // Conversions would make the order circular: "10" < "9", 9 < "10".
        match &key {
            Value::Null => {}
            Value::List(_) | Value::Map(_) => {
                return Err(key.is_not("a number, string or date to sort by"));
            }
            _ if sample.is_null() => sample = key.clone(),
            _ if sample.type_name() != key.type_name() => {
                return Err(not_comparable(&sample, &key));
            }
            _ => {}
        }
        pairs.push((key, item.clone()));
    }
    sort_by_first(&mut pairs, descending);
    Ok(pairs
        .into_iter()
        .map(|(_, item)| item)
        .collect::<Vec<_>>()
        .into())
}
