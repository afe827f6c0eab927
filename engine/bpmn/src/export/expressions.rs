//! Rewrites expressions for places where names mean something else.

use std::ops::Range;

use tabane_expr::{Expression, is_identifier, quote};

/// A name for a variable that only the BPMN file has.
pub fn identifier(words: &[&str]) -> String {
    let name = words
        .join("_")
        .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if is_identifier(&name) {
        name
    } else {
        format!("_{name}")
    }
}

/// Each use of a variable, in the order of the text.
fn uses(source: &str) -> Vec<(String, Range<usize>)> {
    let parsed = Expression::parse(source);
    let names = parsed.as_ref().map(Expression::names).unwrap_or_default();
    let spans = names.iter().flat_map(|name| {
        name.spans
            .iter()
            .map(|span| (name.text.to_string(), span.clone()))
    });
    let mut uses: Vec<_> = spans.collect();
    uses.sort_by_key(|it| it.1.start);
    uses
}

pub fn reads(source: &str, name: &str) -> bool {
    uses(source).iter().any(|it| it.0 == name)
}

pub fn reads_only(source: &str, name: &str) -> bool {
    uses(source).iter().all(|it| it.0 == name)
}

pub fn renamed(source: &str, rename: &dyn Fn(&str) -> Option<String>) -> String {
    let mut text = source.to_owned();
    for (name, span) in uses(source).into_iter().rev() {
        if let Some(new) = rename(&name).filter(|_| source[span.clone()] == name) {
            text.replace_range(span, &new);
        }
    }
    text
}

/// The value of an expression that is just a text in quotes.
pub fn literal_text(source: &str) -> Option<String> {
    let parsed = Expression::parse(source).ok()?;
    parsed.constant()?.as_str().map(str::to_owned)
}

/// The field that `.name` or `['name']` at the start of a text selects, and the length of that.
fn selection(text: &str) -> Option<(String, usize)> {
    if let Some(rest) = text.strip_prefix('[') {
        let end = rest.find(']')?;
        return Some((literal_text(&rest[..end])?, end + 2));
    }
    let rest = text.strip_prefix('.')?;
    let end = rest
        .find(|it: char| !it.is_alphanumeric() && !"_$".contains(it))
        .unwrap_or(rest.len());
    (end > 0 && !rest[end..].trim_start().starts_with('('))
        .then(|| (rest[..end].to_owned(), end + 1))
}

/// The field of `object` that an expression is, with nothing else.
pub fn lone_field(source: &str, object: &str) -> Option<String> {
    let rest = source.trim().strip_prefix(object)?;
    selection(rest)
        .filter(|it| it.1 == rest.len())
        .map(|it| it.0)
}

/// Replaces each `object.field`. It is `None` if the object is used as a whole.
pub fn with_fields(
    source: &str,
    object: &str,
    replace: &mut dyn FnMut(&str) -> String,
) -> Option<String> {
    let (mut text, mut done) = (String::new(), 0);
    for (_, span) in uses(source).into_iter().filter(|it| it.0 == object) {
        let (field, length) = selection(&source[span.end..])?;
        text.extend([source.get(done..span.start)?, &replace(&field)]);
        done = span.end + length;
    }
    Some(text + &source[done..])
}

/// The name of the variable that a place is, if it is a whole one.
pub fn variable_of(place: &str) -> Option<String> {
    let place = place.trim();
    is_identifier(place)
        .then(|| place.to_owned())
        .or_else(|| literal_text(place))
}

/// A write to `order.total` as one to `order`. It is `None` if an index is in the way.
pub fn as_whole_write(place: &str, value: &str) -> Option<(String, String)> {
    if let Some(name) = variable_of(place) {
        return Some((name, value.to_owned()));
    }
    let (base, field) = place
        .trim()
        .rsplit_once('.')
        .filter(|it| is_identifier(it.1))?;
    as_whole_write(
        base,
        &format!(
            "merge(coalesce({base}, {{}}), {{{}: {value}}})",
            quote(field)
        ),
    )
}

/// The further fields of a payload that has all variables in scope.
pub fn added_fields(source: &str) -> Option<Vec<(String, String)>> {
    if source == "execution.variables" {
        return Some(Vec::new());
    }
    let list = source
        .strip_prefix("merge(execution.variables, {")?
        .strip_suffix("})")?;
    let (mut fields, mut start) = (Vec::new(), 0);
    // A comma ends a field if what lies before it is whole.
    for end in list.match_indices(',').map(|it| it.0).chain([list.len()]) {
        let field = list[start..end].split_once(':').and_then(|(name, value)| {
            Expression::parse(value).ok()?;
            Some((variable_of(name)?, value.trim().to_owned()))
        });
        if let Some(field) = field {
            fields.push(field);
            start = end + 1;
        }
    }
    (start > list.len()).then_some(fields)
}
