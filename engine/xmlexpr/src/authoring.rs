//! Messages for a person to start from.

use std::sync::Arc;

use tabane_expr::{Language, Timestamp, Value};
use tabane_wsdl::Message;

use crate::keys::MARK;
use crate::{Vocabulary, XmlLanguage, message_of, quote_text, split_declarations};

impl Vocabulary {
    /// A message of sample values that has these correlation keys, each given with its compiled source.
    pub fn sample(self: &Arc<Self>, message: &Message, keys: &[(&str, &str)]) -> Value {
        let (language, own_type) = (
            XmlLanguage(self.clone()),
            format!("message {}", message.name),
        );
        let type_of = |_: &str| Some(&*own_type);
        let mut sample = message_of(self.services.sample(message), None);
        for (place, value) in keys.iter().flat_map(|(source, key)| pieces(source, key)) {
            let copy = language.parse_assignment(&place, &quote_text(&value), &type_of, &type_of);
            let inputs = [Some(sample.clone())];
            // A key that is computed, and is no place, keeps its sample value.
            let written = copy.map(|copy| copy.evaluate(&inputs, Timestamp::default()));
            if let Ok(Ok(written)) = written {
                sample = written;
            }
        }
        sample
    }
}

/// Each value that a key is made of, with the expression that finds it.
fn pieces(source: &str, key: &str) -> Vec<(String, String)> {
    let source = source.trim_start_matches(MARK);
    let (declarations, xpath) = source.split_at(split_declarations(source).1);
    let call = xpath.trim().strip_prefix("tabane:key(");
    let places = match call.and_then(|it| it.strip_suffix(')')) {
        Some(list) => arguments(list).into_iter().skip(1).step_by(2).collect(),
        None => vec![xpath],
    };
    let values = match serde_json::from_str(key) {
        Ok(values) if places.len() > 1 => values,
        _ => vec![key.to_owned()],
    };
    let places = places
        .into_iter()
        .map(|it| [declarations, it.trim()].concat());
    places.zip(values).collect()
}

fn arguments(list: &str) -> Vec<&str> {
    let (mut quote, mut depth) = (None, 0);
    let is_separator = |character| {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        character == ',' && quote.is_none() && depth == 0
    };
    list.split(is_separator).collect()
}
