//! The load that a `variant` stands for: the rest of the file, with some values in place of its own.

use tabane_expr::{Map, Value};

use crate::capacity::value_at;

/// In these, a variant changes single entries and leaves the others.
const SECTIONS: [&str; 7] = [
    "data",
    "calendars",
    "pools",
    "durations",
    "results",
    "failures",
    "messages",
];

fn with_entries(section: &str, own: &Map, changes: &Map) -> Value {
    let mut entries = own.clone();
    for (name, change) in changes {
        match (entries.get_mut(name), change) {
            (Some(_), Value::Null) => drop(entries.shift_remove(name)),
            // One more person keeps the hours of the others.
            (Some(Value::Map(pool)), _) if section == "pools" => {
                let settings = change
                    .as_map()
                    .cloned()
                    .unwrap_or_else(|| Map::from_iter([("size".into(), change.clone())]));
                std::sync::Arc::make_mut(pool).extend(settings);
            }
            _ => drop(entries.insert(name.clone(), change.clone())),
        }
    }
    entries.into()
}

pub fn variant_of(load: &Value) -> Option<Value> {
    let variant = load.get("variant").filter(|variant| !variant.is_null())?;
    let (Some(own), Some(changes)) = (load.as_map(), variant.as_map()) else {
        return Some(variant.clone());
    };
    let mut changed = own.clone();
    changed.retain(|key, _| !matches!(&**key, "variant" | "name"));
    for (key, change) in changes {
        let value = match (own.get(key), change) {
            (Some(Value::Map(own)), Value::Map(changes)) if SECTIONS.contains(&&**key) => {
                with_entries(key, own, changes)
            }
            _ => change.clone(),
        };
        changed.insert(key.clone(), value);
    }
    if let Some(Value::List(guesses)) = own
        .get("guesses")
        .filter(|_| !changes.contains_key("guesses"))
    {
        let result = Value::from(changed.clone());
        let remains = |guess: &&Value| {
            guess
                .as_str()
                .is_some_and(|pointer| value_at(&result, pointer).is_some())
        };
        changed.insert(
            "guesses".into(),
            guesses
                .iter()
                .filter(remains)
                .cloned()
                .collect::<Vec<_>>()
                .into(),
        );
    }
    Some(changed.into())
}
