//! A short way to write definitions: the file format in JSON5, with these abbreviations.
//!
//! - `is: 'task a'` gives the kind and the id, and a bare string is an activity with nothing else.
//! - Further words give the main property: `'throw t oops'`, `'wait w PT1H'`, `'assign a n = n + 1'`.
//! - A link or an edge is `'id from to condition'`, and a variable `'name = initial'`.
//! - The process's id is `p`.

use std::rc::Rc;

use serde_json::{Map, Value, json};
use tabane_model::Program;

pub fn program(source: &str) -> Rc<Program> {
    let definition = json5::from_str(source).unwrap_or_else(|error| panic!("{error} in {source}"));
    let compiled = tabane_model::load(expand(definition).to_string().as_bytes());
    compiled
        .program
        .unwrap_or_else(|| panic!("{:?} in {source}", compiled.diagnostics))
        .into()
}

pub fn expand(mut definition: Value) -> Value {
    definition["id"] = json!("p");
    expand_value("", &mut definition);
    definition
}

fn expand_value(key: &str, value: &mut Value) {
    match value {
        Value::String(text) => *value = abbreviation(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| expand_value(key, item)),
        Value::Object(fields) => {
            fields
                .iter_mut()
                .for_each(|(key, field)| expand_value(key, field));
            if let Some(Value::Object(head)) = fields.remove("is") {
                *fields = head
                    .into_iter()
                    .chain(std::mem::take(fields))
                    .collect::<Map<_, _>>();
            }
        }
        _ => {}
    }
}

fn abbreviation(key: &str, text: &str) -> Value {
    match key {
        "is" | "body" | "steps" | "branches" | "nodes" | "otherwise" | "onCompensate"
        | "onTerminate" => activity(text),
        "links" | "edges" => {
            let words: Vec<_> = text.splitn(4, ' ').collect();
            let mut connection = json!({ "id": words[0], "from": words[1], "to": words[2] });
            match words.get(3) {
                Some(&"default") => connection["default"] = json!(true),
                Some(when) => connection["when"] = json!(when),
                None => {}
            }
            connection
        }
        "variables" => match text.split_once(" = ") {
            Some((name, initial)) => json!({ "name": name, "initial": initial }),
            None => json!({ "name": text }),
        },
        "set" | "output" => match text.split_once(" = ") {
            Some((to, value)) => json!({ "to": to, "value": value }),
            None => json!(text),
        },
        _ => json!(text),
    }
}

fn activity(text: &str) -> Value {
    let words: Vec<_> = text.splitn(3, ' ').collect();
    let (kind, id) = (words[0], words[1]);
    let mut activity = json!({ "kind": kind, "id": id });
    let (key, value) = match (kind, words.get(2)) {
        ("invoke", topic) => ("topic", json!(topic.unwrap_or(&id))),
        (_, None) => return activity,
        ("assign", Some(rest)) => ("set", json!([abbreviation("set", rest)])),
        ("wait", Some(rest)) if rest.starts_with(['P', '$']) => ("timer", json!({ "after": rest })),
        ("wait" | "signal", Some(rest)) => ("signal", json!(rest)),
        ("receive" | "reply" | "send", Some(rest)) => ("message", json!(rest)),
        ("throw", Some(rest)) => ("fault", json!(rest)),
        ("while", Some(rest)) => ("condition", json!(rest)),
        ("gateway", Some(rest)) => ("type", json!(rest)),
        ("compensate", Some(rest)) => ("target", json!(rest)),
        ("call", Some(rest)) => ("process", json!(rest)),
        ("exit", Some(rest)) => ("reason", json!(rest)),
        (_, Some(rest)) => (kind, json!(rest)),
    };
    activity[key] = value;
    activity
}
