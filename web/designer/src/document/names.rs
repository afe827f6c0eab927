//! Ids from names, and names from ids.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{Document, Key};

/// Hands out ids that are not in use.
#[derive(Default)]
pub(super) struct Ids<'a> {
    /// Their ids are in use, but for that of the node `except`.
    documents: Vec<&'a Document>,
    except: Option<Key>,
    taken: HashSet<String>,
    last_number: HashMap<String, u32>,
}

impl<'a> Ids<'a> {
    pub fn avoiding(documents: &[&'a Document], except: Option<Key>) -> Self {
        Self {
            documents: documents.to_vec(),
            except,
            ..Self::default()
        }
    }

    pub fn reserve_all_in(&mut self, json: &Value) {
        if let Some(id) = json["id"].as_str() {
            self.taken.insert(id.into());
        }
        let items = json.as_array().into_iter().flatten();
        let fields = json
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        items
            .chain(fields)
            .for_each(|inner| self.reserve_all_in(inner));
    }

    pub fn take(&mut self, name: &str) -> String {
        self.numbered(camel_case(name))
    }

    /// The stem itself if it is free, or else the stem and a number.
    pub fn numbered(&mut self, stem: String) -> String {
        let number = self.last_number.entry(stem.clone()).or_insert(0);
        if *number == 0 {
            for node in self.documents.iter().flat_map(|document| document.nodes()) {
                if node.id().starts_with(&stem) && Some(node.key) != self.except {
                    self.taken.insert(node.id().into());
                }
            }
        }
        loop {
            *number += 1;
            let id = if *number == 1 {
                stem.clone()
            } else {
                format!("{stem}{number}")
            };
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}

/// Keeps the ASCII words of a name, from its first letter on.
pub(super) fn camel_case(name: &str) -> String {
    let mut id = String::new();
    let from_letter = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    for word in from_letter.split(|c: char| !c.is_ascii_alphanumeric()) {
        let start = id.len();
        id.push_str(&word.to_ascii_lowercase());
        if start > 0 && !word.is_empty() {
            id[start..=start].make_ascii_uppercase();
        }
    }
    id
}

/// Turns `checkBudget2` into `Check budget 2`.
pub fn humanize(id: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for c in id.chars() {
        let starts_word =
            previous.is_ascii_lowercase() && (c.is_ascii_uppercase() || c.is_ascii_digit());
        match c {
            '_' | '-' => words.push(' '),
            _ if words.is_empty() => words.push(c.to_ascii_uppercase()),
            _ if starts_word => words.extend([' ', c.to_ascii_lowercase()]),
            _ => words.push(c),
        }
        previous = c;
    }
    words
}
