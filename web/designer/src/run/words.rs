//! Times, values and the engine's ids, as people read them.

use js_sys::{Date, Function, Intl::DateTimeFormat, JSON};
use tabane_runtime::{Fault, Map, Period, Timestamp, Value};
use wasm_bindgen::{JsCast, JsValue};

use crate::document::{Document, Node};
use crate::language::{self, intl, t};

pub const HOUR: i64 = 3_600_000;
pub const DAY: i64 = 24 * HOUR;
const MOST_FIELDS: usize = 12;
const MOST_CHARS: usize = 300;

/// Such as "Mon, Jan 4, 9:30 AM", in the browser's language and zone.
pub fn time(at: Timestamp) -> String {
    const OPTIONS: &str = r#"{"weekday":"short","month":"short","day":"numeric","hour":"numeric","minute":"2-digit"}"#;
    thread_local! {
        static FORMAT: Function =
            DateTimeFormat::new(&intl::locales(false), JSON::parse(OPTIONS).unwrap_or_default().unchecked_ref()).format();
    }
    let date = Date::new(&(at.millis() as f64).into());
    FORMAT
        .with(|format| format.call1(&JsValue::NULL, &date))
        .ok()
        .and_then(|text| text.as_string())
        .unwrap_or_default()
}

/// Such as "1 day 23 hours": no more than two units, and none below a second.
pub fn duration(millis: i64) -> Option<String> {
    let unit = match millis {
        DAY.. => HOUR,
        HOUR.. => 60_000,
        _ => 1000,
    };
    let rounded = (millis + unit / 2) / unit * unit;
    (rounded > 0).then(|| language::period(&Period::from_millis(rounded)))
}

/// Such as "in 2 days" or "1 hour ago".
pub fn relative(at: Timestamp, now: Timestamp) -> String {
    match duration((at.millis() - now.millis()).abs()) {
        None => t!("now").into(),
        Some(length) if at > now => t!("in {0}", length),
        Some(length) => t!("{0} ago", length),
    }
}

/// A value of a document's process on one line, cut short if it is long.
pub fn value(document: &Document, value: &Value) -> String {
    let mut text = match (value, document.xml_tools()) {
        (Value::Date(at), _) => time(*at),
        (_, Some(xml)) => xml.in_brief(value),
        _ => value.to_string(),
    };
    if let Some((end, _)) = text.char_indices().nth(MOST_CHARS) {
        text.replace_range(end.., "…");
    }
    text
}

/// The first fields of an object that have values, such as `amount 1250 · approved false`.
pub fn fields(document: &Document, fields: &Map, most: usize) -> String {
    let given = fields
        .iter()
        .filter(|(name, field)| !(field.is_null() || document.has_xml && name.starts_with('@')))
        .take(most);
    given
        .map(|(name, field)| format!("{name}\u{a0}{}", value(document, field)))
        .collect::<Vec<_>>()
        .join(" · ")
}

/// What a job or a member of a batch brings.
pub fn input(document: &Document, input: &Value) -> String {
    input.as_map().map_or_else(
        || value(document, input),
        |map| fields(document, map, MOST_FIELDS),
    )
}

/// Without the namespace that a name from XML has.
pub fn fault_name(name: &str) -> &str {
    let qualified = name.strip_prefix('{').and_then(|it| it.rsplit_once('}'));
    qualified.map_or(name, |(_, local)| local)
}

pub fn fault(fault: &Fault) -> String {
    let name = fault_name(&fault.name);
    match fault.message.as_deref() {
        None | Some("") => name.into(),
        Some(message) => format!("{name} ({message})"),
    }
}

/// The node behind an id of the engine's, which adds `#…` for the scopes that it wraps around things.
pub fn node<'a>(document: &'a Document, id: &str) -> &'a Node {
    let found = match id.split_once('#') {
        Some((_, "process")) => None,
        Some((id, _)) => document.find(id),
        None => document.find(id),
    };
    found.unwrap_or(document.root())
}

/// What only another version has goes by its id.
pub fn title(document: &Document, id: &str) -> String {
    if !id.is_empty()
        && !id.contains('#')
        && id != document.root().id()
        && document.find(id).is_none()
    {
        return id.into();
    }
    document.full_title(document.visible(node(document, id)))
}

/// A sentence with titles in place of the ids that it has in backticks.
pub fn titled(document: &Document, text: &str) -> String {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ if document.find(part).is_some() || part == document.root().id() => title(document, part),
        _ => format!("`{part}`"),
    };
    text.split('`').enumerate().map(part).collect()
}
