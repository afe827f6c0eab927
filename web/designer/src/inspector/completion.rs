//! What could be meant by the word at the caret.

use std::ops::Range;

use super::type_in_words;
use crate::document::{Document, Key, Role};
use crate::language::t;

const MOST: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub label: String,
    pub hint: String,
    /// What takes the place of the word.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Completion {
    /// The bytes of the word.
    pub word: Range<usize>,
    pub suggestions: Vec<Suggestion>,
}

/// Whether the text ends where a name can stand: in an expression, and not in a string or after a dot.
fn expects_name(role: Role, before: &str) -> bool {
    let expression = match role {
        Role::Template => match before.rsplit_once("${") {
            Some((_, part)) if !part.contains('}') => part,
            _ => return false,
        },
        Role::Expression | Role::Place | Role::Name => before,
        Role::Plain | Role::Declaration => return false,
    };
    let (mut quote, mut characters) = (None, expression.chars());
    while let Some(c) = characters.next() {
        match c {
            '\\' => _ = characters.next(),
            '\'' | '"' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    quote.is_none() && !expression.ends_with('.')
}

/// The variables that the field sees, then the functions. Unless they are `asked` for, a word must have been
/// begun, and be no whole name yet.
pub fn complete(
    document: &Document,
    key: Key,
    pointer: &str,
    text: &str,
    caret: usize,
    asked: bool,
) -> Completion {
    let in_xpath = document.xml_tools();
    if let Some(mut found) =
        in_xpath.and_then(|it| it.complete((document, key, pointer), text, caret))
    {
        let word = &text[found.word.clone()];
        let is_begun = found.word.start < caret || text[..caret].ends_with('/');
        let is_whole = found.suggestions.iter().any(|it| it.text == word);
        (found.suggestions).truncate(if asked || is_begun && !is_whole {
            MOST
        } else {
            0
        });
        return found;
    }
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let start = text[..caret].trim_end_matches(is_letter).len();
    let end = text.len() - text[caret..].trim_start_matches(is_letter).len();
    let (role, begun) = (
        Role::of(&document[key], pointer),
        text[start..caret].to_lowercase(),
    );
    if !expects_name(role, &text[..start]) || begun.is_empty() && !asked {
        return Completion::default();
    }
    let mut suggestions = Vec::<Suggestion>::new();
    for variable in document.variables_at(key, pointer) {
        let name = variable.name;
        if name.to_lowercase().starts_with(&begun)
            && !name.is_empty()
            && suggestions.iter().all(|other| other.text != name)
        {
            let hint = match variable.pointer.is_empty() {
                true => t!("Given here").into(),
                false => t!(
                    "{0}, of {1}",
                    type_in_words(variable.settings),
                    document.title(&document[variable.owner])
                ),
            };
            suggestions.push(Suggestion {
                label: name.into(),
                hint,
                text: name.into(),
            });
        }
    }
    let is_written = matches!(role, Role::Name | Role::Place) || pointer == "/join";
    for function in tabane_expr::functions().iter().filter(|_| !is_written) {
        if function.name.to_lowercase().starts_with(&begun) {
            let (label, hint) = (function.signature.into(), function.summary.into());
            suggestions.push(Suggestion {
                label,
                hint,
                text: format!("{}(", function.name),
            });
        }
    }
    let word = &text[start..end];
    let is_whole = suggestions.iter().any(|suggestion| suggestion.text == word)
        || !word.is_empty() && !tabane_expr::is_identifier(word);
    suggestions.truncate(if is_whole && !asked { 0 } else { MOST });
    Completion {
        word: start..end,
        suggestions,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::tests::{example, key};

    fn offered(id: &str, pointer: &str, text: &str) -> Vec<String> {
        let document = example();
        let found = complete(
            &document,
            key(&document, id),
            pointer,
            text,
            text.len(),
            false,
        );
        found
            .suggestions
            .into_iter()
            .map(|suggestion| suggestion.text)
            .collect()
    }

    #[test]
    fn variables_come_before_functions() {
        assert_eq!(
            offered("untilApproved", "/condition", "'é' == p")[..3],
            ["purpose", "paid", "parseJson("]
        );
        assert_eq!(offered("submit", "/form/0/name", "p"), ["purpose", "paid"]);
        assert_eq!(offered("pay", "/output/0/value", "resu"), ["result"]);
        assert_eq!(offered("submit", "/assignee", "by ${pur"), ["purpose"]);
    }

    #[test]
    fn nothing_is_offered_where_no_name_is_wanted() {
        for text in ["'pur", "order.pur", "purpose", "1 + ", "resu", "paid or"] {
            assert_eq!(
                offered("untilApproved", "/condition", text),
                [""; 0],
                "{text}"
            );
        }
        assert_eq!(offered("submit", "/assignee", "${paid} pur"), [""; 0]);
    }
}
