//! Damage to bytes, words, JSON trees and XML trees. Parts of other seeds are grafted in, so that much of what
//! comes out is still valid.

use serde_json::{Value as Json, json};
use tabane_xml::{Document, Element, escape};

use crate::runner::Case;

/// Values at the edge of some type or syntax.
#[rustfmt::skip]
pub const EDGES: &[&str] = &[
    "", " ", "0", "1", "-1", "2", "0.5", "-0", "255", "65536", "2147483648", "4294967295", "4294967296",
    "9223372036854775807", "-9223372036854775808", "1e308", "1e-320", "NaN", "true", "false", "null", "yes", "no",
    "é", "束", "😀", "\u{0}", "\u{202e}", "\u{feff}", "İ", "ß", "\r", "\n", "\t", "'", "\"", "\\", "<", "&", "]]>", "%",
    ":", "a:b", ":a", "{}a", "{", "${", "${}", "#{x}", "${x", "${a.b[0]}", "$", "$a.", "/", "..", "../x", "*", ".", ",",
    "PT0S", "-P1D", "P9999Y", "PT0.0001S", "P99999999999999999999D", "R/PT0S", "R0/PT1S", "R/PT1S", "* * * * * ?",
    "0 0 0 30 2 ?", "0000-01-01", "9999-12-31T23:59:59.999Z", "2030-02-30", "24:00",
];

pub fn bytes(case: &mut Case, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..case.random.u8(1..4) {
        let start = case.random.usize(..=bytes.len());
        let end = bytes.len().min(start + case.random.usize(1..12));
        let (range, new) = match case.random.u8(..7) {
            0 => (start..bytes.len(), Vec::new()),
            1 => (start..end, Vec::new()),
            2 => (start..start, case.pick(EDGES).as_bytes().to_vec()),
            3 => (start..start, bytes[start..end].repeat(times(case))),
            4 => (start..end, vec![*case.pick(&[0, 0x7f, 0xff]); end - start]),
            _ => (start..end.min(start + 1), vec![case.random.u8(..)]),
        };
        bytes.splice(range, new);
    }
    bytes
}

/// Mostly a few, and now and then enough to pass a limit on nesting.
fn times(case: &mut Case) -> usize {
    *case.pick(&[1, 1, 1, 1, 2, 2, 3, 15, 63, 127, 250, 3000])
}

fn words_of(text: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut rest = text;
    std::iter::from_fn(|| {
        let first = rest.chars().next()?;
        let end = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
        let word;
        (word, rest) = rest.split_at(end.max(first.len_utf8()));
        Some(word)
    })
    .collect()
}

pub fn words(case: &mut Case, original: &str, donor: &str) -> String {
    let (mut words, donated) = (words_of(original), words_of(donor));
    for _ in 0..case.random.u8(1..3) {
        let start = case.random.usize(..=words.len());
        let end = words.len().min(start + case.random.usize(1..4));
        let one = start..end.min(start + 1);
        let (range, new) = match case.random.u8(..8) {
            0 => (start..end, Vec::new()),
            1 => (start..start, words[start..end].repeat(times(case))),
            2 => (one, donated.clone()),
            3 | 4 if !donated.is_empty() => (one, vec![*case.pick(&donated)]),
            _ => (one, vec![*case.pick(EDGES)]),
        };
        words.splice(range, new);
    }
    words.concat()
}

fn value(case: &mut Case, original: &str, donor: &str) -> String {
    match case.random.u8(..4) {
        0 => case.pick(EDGES).to_string(),
        1 => words(case, original, donor),
        _ => donor.to_owned(),
    }
}

/// Every part, with its pointer and the name of the field that it is in.
fn parts(root: &Json) -> Vec<(String, &str, &Json)> {
    let mut found = vec![(String::new(), "", root)];
    let mut next = 0;
    while let Some((pointer, field, part)) = found.get(next).cloned() {
        let items = part.as_array().into_iter().flatten().enumerate();
        found.extend(items.map(|(index, it)| (format!("{pointer}/{index}"), field, it)));
        for (name, it) in part.as_object().into_iter().flatten() {
            let step = name.replace('~', "~0").replace('/', "~1");
            found.push((format!("{pointer}/{step}"), name, it));
        }
        next += 1;
    }
    found
}

/// Gives a graft ids of its own, here and wherever it refers to them.
fn renamed(graft: &Json) -> Json {
    let ids = parts(graft).into_iter().filter(|it| it.1 == "id");
    let ids = ids.filter_map(|it| {
        it.2.as_str()
            .filter(|id| id.chars().all(char::is_alphanumeric))
    });
    let text = ids.fold(graft.to_string(), |text, id| {
        text.replace(&format!(":\"{id}\""), &format!(":\"{id}2\""))
    });
    serde_json::from_str(&text).unwrap_or_default()
}

pub fn json(case: &mut Case, original: &Json, donor: &Json) -> Vec<u8> {
    let mut root = original.clone();
    for _ in 0..case.random.u8(1..3) {
        let before = root.clone();
        let own = parts(&before);
        let (pointer, field, part) = case.pick(&own);
        let mut alike = parts(if case.one_in(2) { donor } else { original });
        alike.retain(|it| it.1 == *field && it.2.is_object() == part.is_object());
        let graft = case.random.choice(alike).map_or(*part, |it| it.2);
        let target = root.pointer_mut(pointer).unwrap();
        match (target, case.random.u8(..8)) {
            (target, 0) => *target = case.pick(EDGES).parse().unwrap_or(json!([])),
            (Json::String(text), _) => *text = value(case, text, graft.as_str().unwrap_or("")),
            (target @ Json::Number(_), _) => *target = case.pick(&EDGES[2..17]).parse().unwrap(),
            (Json::Bool(flag), _) => *flag = !*flag,
            (Json::Array(items), 1..3) => case.random.shuffle(items),
            (Json::Array(items), 3) => items.truncate(case.random.usize(..=items.len())),
            (Json::Array(items), _) => {
                items.extend(graft.as_array().into_iter().flatten().map(renamed))
            }
            (Json::Object(fields), 1) => fields.retain(|_, _| !case.one_in(4)),
            (Json::Object(fields), 2..5) => {
                let extra = graft.as_object().into_iter().flatten();
                let extra = extra.filter(|(name, _)| *name != "id" && case.one_in(3));
                fields.extend(extra.map(|(name, it)| (name.clone(), renamed(it))));
            }
            (target, _) => *target = renamed(graft),
        }
    }
    let text = root.to_string().into_bytes();
    if case.one_in(12) {
        bytes(case, &text)
    } else {
        text
    }
}

fn xml_once(case: &mut Case, document: &Document, donor: &Document) -> String {
    let text = document.text();
    let own: Vec<_> = document.root().descendants().collect();
    let element = *case.pick(&own);
    let others = if case.one_in(2) { donor } else { document };
    let others: Vec<_> = others.root().descendants().collect();
    let mut find = |is_wanted: &dyn Fn(Element) -> bool| {
        let wanted: Vec<_> = others.iter().filter(|it| is_wanted(**it)).collect();
        case.random.choice(wanted).map_or(element, |it| *it)
    };
    let markup = |it: Element<'_>| it.document().text()[it.span()].to_owned();
    let parent = |it: Element<'_>| it.parent().map(|it| it.name().to_owned());
    let neighbour = find(&|it| parent(it) == parent(element));
    let namesake = find(&|it| it.name() == element.name());
    let (span, whole) = (element.span(), markup(element));
    let tag_end = span.start + 1 + element.qualified_name().len();
    let content = element.content_span().unwrap_or(span.end..span.end);
    let attributes: Vec<_> = element.attributes().collect();
    let (range, new) = match (case.random.u8(..12), case.random.choice(attributes)) {
        (0, _) => (span, String::new()),
        (1, _) => (span, whole.repeat(times(case).min(15) + 1)),
        (2, _) => (span, markup(neighbour)),
        (3, _) => (span, whole + &markup(neighbour).replace(" id='", " id='_")),
        (4, _) => (span, markup(namesake)),
        (5, _) if content.end < span.end => {
            let (open, close) = (
                &text[span.start..content.start],
                &text[content.end..span.end],
            );
            let times = times(case);
            (span, open.repeat(times) + &whole + &close.repeat(times))
        }
        (6, _) => {
            let extra = namesake.attributes().chain(neighbour.attributes());
            let extra: Vec<_> = extra
                .filter(|it| element.attribute(it.name).is_none())
                .collect();
            let extra = case.random.choice(extra);
            let extra = extra.map(|it| format!(" {}=\"{}\"", it.name, escape(it.value)));
            (tag_end..tag_end, extra.unwrap_or_default())
        }
        _ if !element.text().trim().is_empty() => (
            content,
            escape(value(case, element.text(), namesake.text())).into(),
        ),
        (_, Some(attribute)) => {
            let donated = [namesake, neighbour].map(|it| it.attribute(attribute.name));
            let donated = case.pick(&donated).unwrap_or("");
            let new = value(case, attribute.value, donated);
            let quoted =
                ['"', '\''].map(|it| format!("{}={it}{}{it}", attribute.name, attribute.value));
            let new = format!("{}=\"{}\"", attribute.name, escape(new));
            let old = quoted.iter().find(|it| whole.contains(*it)).unwrap_or(&new);
            (span, whole.replacen(old, &new, 1))
        }
        _ => (content, markup(neighbour)),
    };
    [&text[..range.start], &new, &text[range.end..]].concat()
}

pub fn xml(case: &mut Case, original: &[u8], donor: &[u8]) -> Vec<u8> {
    let mut text = original.to_vec();
    for _ in 0..case.random.u8(1..4) {
        text = match (Document::parse(&text), Document::parse(donor)) {
            _ if text.len() > 200_000 => break,
            (Ok(document), Ok(donor)) if !case.one_in(20) => {
                xml_once(case, &document, &donor).into()
            }
            _ => return bytes(case, &text),
        };
    }
    text
}
