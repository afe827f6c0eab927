//! The layout of a saved file.

use super::syntax::Tokens;
use crate::Definition;

/// The most characters of a list or an object on one line. Indentation does not count, so that
/// wrapping an activity in another changes nothing else.
const LINE_WIDTH: usize = 100;

impl Definition {
    /// The definition as a `*.tabane.json` file, without the properties that have their default.
    pub fn to_json(&self) -> String {
        let compact = serde_json::to_string(self).expect("every key of a definition is a string");
        lay_out(&compact)
    }
}

impl super::JsonFile<'_> {
    /// Breaks compact JSON into lines, as a definition's is.
    pub fn lay_out(compact: &str) -> String {
        lay_out(compact)
    }
}

fn lay_out(compact: &str) -> String {
    let mut out = String::with_capacity(compact.len() * 2);
    let mut tokens = Tokens::new(compact);
    let mut depth = 0;
    while let Some(range) = tokens.next() {
        match &compact[range] {
            bracket @ ("{" | "[") => {
                let (length, mut ahead) = (out.len(), tokens.clone());
                out += bracket;
                if depth > 0 && write_on_one_line(&mut out, compact, &mut ahead) {
                    tokens = ahead;
                } else {
                    out.truncate(length + 1);
                    depth += 1;
                    break_line(&mut out, depth);
                }
            }
            bracket @ ("}" | "]") => {
                depth -= 1;
                break_line(&mut out, depth);
                out += bracket;
            }
            "," => {
                out.push(',');
                break_line(&mut out, depth);
            }
            ":" => out += ": ",
            value => out += without_zero_fraction(value),
        }
    }
    out + "\n"
}

/// Writes the rest of a list or an object that has just been opened. Gives up if it is too long, or
/// holds an activity or several objects in a row, which each get lines of their own.
fn write_on_one_line(out: &mut String, compact: &str, tokens: &mut Tokens) -> bool {
    let (start, mut depth) = (out.len() - 1, 1);
    for range in tokens {
        let token = &compact[range.clone()];
        let nested_id = depth > 1 && compact[range.start..].starts_with("\"id\":");
        if nested_id || compact[range.start..].starts_with("},{") && depth > 1 {
            return false;
        }
        if out.ends_with('{') != (token == "}") || out.ends_with([',', ':']) {
            out.push(' ');
        }
        *out += without_zero_fraction(token);
        match token {
            "{" | "[" => depth += 1,
            "}" | "]" => depth -= 1,
            _ => {}
        }
        let line = &out[start..];
        if line.len() > LINE_WIDTH && line.chars().nth(LINE_WIDTH).is_some() {
            return false;
        }
        if depth == 0 {
            break;
        }
    }
    true
}

fn without_zero_fraction(token: &str) -> &str {
    token.strip_suffix(".0").unwrap_or(token)
}

fn break_line(out: &mut String, depth: usize) {
    out.push('\n');
    (0..depth).for_each(|_| out.push_str("  "));
}
