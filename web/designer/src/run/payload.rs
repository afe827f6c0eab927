//! What to ask for in a result or a message.

use serde_json::Value as Json;
use tabane_expr::Expression;
use tabane_model::definition::ValueType;
use tabane_runtime::{Map, Text, Value};

use crate::document::{Document, Node};
pub use crate::form::Input;
use crate::language::t;

/// A field of a form's value, unless it is blank.
pub fn text(value: &Value, field: &str) -> Option<Text> {
    value
        .get(field)
        .filter(|field| !field.is_null())
        .map(Value::to_text)
}

fn fields(value: &Value) -> Map {
    value.as_map().cloned().unwrap_or_default()
}

/// The declarations of the variables that a node sees, innermost first.
fn declarations<'a>(document: &'a Document, node: &Node) -> impl Iterator<Item = &'a Json> {
    document
        .ancestry(node.key)
        .flat_map(|holder| holder.fields["variables"].as_array())
        .flatten()
}

fn declared_type(declaration: &Json) -> ValueType {
    use ValueType::{Boolean, Date, Integer, List, Number, Object, String};
    [String, Number, Integer, Boolean, Date, List, Object]
        .into_iter()
        .find(|value_type| declaration["type"] == value_type.name())
        .unwrap_or_default()
}

/// The initial value of one of the process's variables, if it is a constant.
pub fn initial(document: &Document, name: &str) -> Option<Value> {
    let declaration =
        declarations(document, document.root()).find(|variable| variable["name"] == name)?;
    Expression::parse(declaration["initial"].as_str()?)
        .ok()?
        .constant()
        .cloned()
}

/// An empty input for each variable that a node sees, hinting at the value that it has now.
pub fn variables(document: &Document, node: &Node, current: &Map) -> Vec<Input> {
    let mut inputs: Vec<Input> = Vec::new();
    let undeclared = document.undeclared_variables();
    let declared = declarations(document, node)
        .map(|it| (it["name"].as_str().unwrap_or_default(), it))
        .filter(|(name, it)| !(name.starts_with('$') && it["hidden"] == true))
        .map(|(name, it)| (name, declared_type(it)));
    for (name, value_type) in declared.chain(undeclared.iter().map(|it| (&**it, ValueType::Any))) {
        if inputs.iter().all(|input| input.label != name) {
            let mut input = Input::new(name, name, value_type);
            if let Some(value) = current.get(name).filter(|value| !value.is_null()) {
                input.placeholder = match value
                    .as_bool()
                    .filter(|_| input.value_type == ValueType::Boolean)
                {
                    Some(is_set) => t!("Stays {0}", if is_set { t!("Yes") } else { t!("No") }),
                    None => super::words::value(document, value),
                };
            }
            inputs.push(input);
        }
    }
    inputs
}

/// The paths that an expression reads below a name: `order.id` in `message.order.id + 1`.
fn paths<'a>(expression: &'a str, root: &'a str) -> impl Iterator<Item = &'a str> {
    let words = expression.split_inclusive(|c: char| !c.is_alphanumeric() && !"_$.".contains(c));
    words.filter_map(move |word| {
        let path = word
            .trim_start_matches('$')
            .strip_prefix(root)?
            .strip_prefix('.')?;
        // The last part of `message.lines.size()` is no field.
        let path = if path.ends_with('(') {
            path.rsplit_once('.')?.0
        } else {
            path
        };
        Some(path.trim_end_matches(|c: char| !c.is_alphanumeric() && !"_$".contains(c)))
            .filter(|path| !path.is_empty())
    })
}

fn input_at<'a>(inputs: &'a mut Vec<Input>, path: &str, value_type: ValueType) -> &'a mut Input {
    let index = inputs
        .iter()
        .position(|input| input.label == path)
        .unwrap_or_else(|| {
            let path_parts = path.split('.').map(Text::from).collect();
            inputs.push(Input {
                path: path_parts,
                ..Input::new(path, path, value_type)
            });
            inputs.len() - 1
        });
    &mut inputs[index]
}

/// Inputs for the data that a node takes under the name `root`: first the fields that it reads, filled with
/// the correlation `keys` that it waits for, and then whatever else the data could hold.
pub fn arriving(
    document: &Document,
    node: &Node,
    root: &str,
    current: &Map,
    keys: &[(Text, Text)],
) -> (Vec<Input>, Vec<Input>) {
    if let Some(xml) = document.xml_tools()
        && let Some(parts) = xml.arriving(document, node, keys)
    {
        let inputs = parts.into_iter().map(|part| Input::of_part(xml, part));
        return (inputs.collect(), Vec::new());
    }
    let seen = variables(document, node, current);
    let type_of = |name: &str| {
        seen.iter()
            .find(|input| input.label == name)
            .map(|input| input.value_type)
            .unwrap_or_default()
    };
    let is_by_name = node.fields["output"].is_null() && node.fields["variable"].is_null();
    let items = |field: &str| node.fields[field].as_array().into_iter().flatten();
    let mut read = Vec::new();
    for correlation in
        items("correlate").filter(|item| root == "message" || item["onResult"] == true)
    {
        for path in paths(correlation["key"].as_str().unwrap_or_default(), "message") {
            input_at(
                &mut read,
                path,
                if is_by_name {
                    type_of(path)
                } else {
                    ValueType::Any
                },
            );
        }
    }
    for write in items("output") {
        let [to, value] = ["to", "value"].map(|field| write[field].as_str().unwrap_or_default());
        for path in paths(value, root) {
            let is_copy = value.trim().len() == root.len() + 1 + path.len();
            input_at(
                &mut read,
                path,
                if is_copy { type_of(to) } else { ValueType::Any },
            );
        }
    }
    for (expression, key) in keys {
        let parts = match serde_json::from_str(key) {
            Ok(Value::List(parts)) if expression.trim_start().starts_with('[') => {
                parts.iter().map(Value::to_text).collect()
            }
            _ => vec![key.clone()],
        };
        for (path, part) in paths(expression, "message").zip(parts) {
            input_at(&mut read, path, ValueType::Any).text = part.to_string();
        }
    }
    let mut others = if is_by_name { seen } else { Vec::new() };
    others.retain(|other| read.iter().all(|input| input.label != other.label));
    others.push(Input::of_whole());
    (read, others)
}

/// Puts a value back into the inputs that [`arriving`] gave. What has no input of its own goes into the last.
pub fn fill(read: &mut [Input], others: &mut [Input], value: &Value) {
    let (whole, others) = match others.split_last_mut() {
        Some((whole, others)) => (Some(whole), others),
        None => (None, &mut [][..]),
    };
    let mut rest = fields(value);
    for input in read
        .iter_mut()
        .chain(others)
        .filter(|input| input.path.len() == 1)
    {
        if let Some(field) = rest.shift_remove(&input.path[0]) {
            input.text = input.to_text(&field);
        }
    }
    let Some(whole) = whole else { return };
    whole.text = match value.as_map() {
        Some(_) if rest.is_empty() => String::new(),
        Some(_) => whole.to_text(&rest.into()),
        None => whole.to_text(value),
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_asked_for_by_what_its_receiver_reads() {
        let document = Document::from_draft(
            r#"{"id":"p","variables":[{"name":"sum","type":"number"}],"body":{"id":"r","kind":"receive","message":"m",
                "correlate":[{"set":"s","key":"[message.order.id, message.shop]"}],
                "output":[{"to":"sum","value":"message.total"},{"to":"sum","value":"message.lines.size() + my.message.x"}]}}"#,
        )
        .unwrap();
        let keys = [(
            "[message.order.id, message.shop]".into(),
            r#"["7","north"]"#.into(),
        )];
        let (read, others) = arriving(
            &document,
            document.find("r").unwrap(),
            "message",
            &Map::default(),
            &keys,
        );
        let summary: Vec<_> = read
            .iter()
            .map(|input| (&*input.label, input.value_type, &*input.text))
            .collect();
        use ValueType::{Any, Number};
        assert_eq!(
            summary,
            [
                ("order.id", Any, "7"),
                ("shop", Any, "north"),
                ("total", Number, ""),
                ("lines", Any, "")
            ]
        );

        let mut whole = Value::Null;
        for (input, text) in [
            (&read[0], "7"),
            (&read[1], "north"),
            (&others[0], r#"{"more": [1]}"#),
        ] {
            input
                .write(&mut whole, input.to_value(text).unwrap())
                .unwrap();
        }
        assert_eq!(
            whole.to_string(),
            r#"{"order":{"id":7},"shop":"north","more":[1]}"#
        );
    }

    #[test]
    fn text_comes_back_from_an_input_as_it_went_in() {
        for value_type in [ValueType::Any, ValueType::String] {
            let input = Input::new("x", "x", value_type);
            for text in ["plain", "12", "true", "{broken", "\"quoted\""] {
                assert_eq!(
                    input.to_value(&input.to_text(&text.into())),
                    Ok(text.into())
                );
            }
        }
    }
}
