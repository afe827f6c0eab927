//! A short text that matches a pattern of XML Schema.

use std::iter::Peekable;
use std::str::CharIndices;

use uppsala::XsdRegex;

const MAX_BYTES: usize = 1_000;
/// The characters that are tried for a class, before those that it names.
const CANDIDATES: &str = "aA1 -_.:+$あアー亜";

/// It takes the first alternative, and repeats as little as it may, or `usually` times where it has the choice.
pub fn sample(pattern: &str, usually: usize) -> Option<String> {
    let mut rest = pattern.char_indices().peekable();
    // For each open group its text, and whether its first alternative has ended.
    let mut groups = vec![(String::new(), false)];
    while let Some((start, character)) = rest.next() {
        let atom = match character {
            '(' => {
                groups.push((String::new(), false));
                continue;
            }
            '|' => {
                groups.last_mut()?.1 = true;
                continue;
            }
            ')' => groups.pop()?.0,
            '[' | '\\' | '.' => {
                skip_class(character, &mut rest)?;
                let end = rest.peek().map_or(pattern.len(), |&(at, _)| at);
                member(&pattern[start..end])?
            }
            other => other.to_string(),
        };
        let times = times(&mut rest, usually)?;
        if let (text, false) = groups.last_mut()? {
            if text.len().saturating_add(atom.len().saturating_mul(times)) > MAX_BYTES {
                return None;
            }
            *text += &atom.repeat(times);
        }
    }
    groups.pop().map(|(text, _)| text)
}

fn skip_class(first: char, rest: &mut Peekable<CharIndices>) -> Option<()> {
    let (mut character, mut depth) = (first, 0);
    loop {
        match character {
            '\\' if matches!(rest.next()?.1, 'p' | 'P') => {
                rest.find(|&(_, it)| it == '}')?;
            }
            '[' => depth += 1,
            ']' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Some(());
        }
        character = rest.next()?.1;
    }
}

fn member(class: &str) -> Option<String> {
    let regex = XsdRegex::compile(class).ok()?;
    let mut candidates = CANDIDATES.chars().chain(class.chars()).map(String::from);
    candidates.find(|it| regex.is_match(it))
}

fn times(rest: &mut Peekable<CharIndices>, usually: usize) -> Option<usize> {
    let (least, most) = match rest.next_if(|(_, it)| "?*+{".contains(*it)) {
        None => (1, 1),
        Some((_, '?')) => (0, 1),
        Some((_, '*')) => (0, usize::MAX),
        Some((_, '+')) => (1, usize::MAX),
        Some(_) => {
            let range: String = rest.map(|(_, it)| it).take_while(|&it| it != '}').collect();
            let (least, most) = range.split_once(',').unwrap_or((&range, &range));
            (least.parse().ok()?, most.parse().unwrap_or(usize::MAX))
        }
    };
    Some(usually.min(most).max(least))
}
