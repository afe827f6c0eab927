//! The words on the cards of a definition that has `xml`.

use tabane_xmlexpr::{ADDRESS_FIELD, OPERATION_FIELD, mentions, split_declarations};

use super::services::{is_soap_call, unquoted};
use crate::document::{Kind, Node};
use crate::language::t;

/// They say how a value is copied, and not what it is.
const MANNERS: [&str; 2] = ["tabane:ifPresent(", "tabane:keepingName("];

pub fn tidy(text: &str) -> String {
    let mut text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    while let Some(start) = text.find("declare namespace ")
        && let (_, length @ 1..) = split_declarations(&text[start..])
    {
        let rest = text[start + length..].trim_start().to_owned();
        text.replace_range(start.., &rest);
    }
    without_namespaces(&text)
}

/// Turns each `{namespace}name` into `name`.
pub fn without_namespaces(text: &str) -> String {
    let mut pieces = text.split('{');
    let mut bare = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}') {
            Some((namespace, rest))
                if !bare.ends_with('$')
                    && !namespace.contains(' ')
                    && rest.starts_with(tabane_xml::starts_name) =>
            {
                bare += rest
            }
            _ => bare.extend(["{", piece]),
        }
    }
    bare
}

fn argument_of<'a>(call: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(call)?.strip_suffix(')')
}

/// One side of a copy.
fn selection(source: &str) -> String {
    let source = tidy(source);
    let unwrap = |text, call| argument_of(call, text).unwrap_or(text);
    let text = MANNERS.into_iter().fold(&*source, unwrap);
    if let Some((_, markup)) = argument_of("tabane:xml(", text).and_then(|it| it.split_once('<')) {
        let name = markup.split([' ', '>', '/']).next().unwrap_or_default();
        return format!("<{name}>…");
    }
    match argument_of("tabane:query(", text).and_then(|it| it.split_once(", ")) {
        Some((variable, query)) if query.len() > 1 && query.ends_with(['"', '\'']) => {
            format!(
                "{variable}/{}",
                query.get(1..query.len() - 1).unwrap_or(query)
            )
        }
        _ => text.into(),
    }
}

pub fn detail(node: &Node) -> Option<String> {
    let conversation = |word| {
        let (link, operation) = node.text("message").rsplit_once('.')?;
        Some(format!("{operation} · {word} {link}"))
    };
    let parts = match node.kind {
        Kind::Receive if node.fields["start"] == true => {
            vec![conversation("from")?, "starts".into()]
        }
        Kind::Receive => vec![conversation("from")?],
        Kind::Reply if node.text("fault").is_empty() => vec![conversation("to")?],
        Kind::Reply => vec![t!("Fault {0}", node.text("fault")), conversation("to")?],
        Kind::Invoke if is_soap_call(node) => {
            let [partner, operation] =
                [ADDRESS_FIELD, OPERATION_FIELD].map(|it| unquoted(&node.fields["input"][it]));
            let partner = partner.trim_start_matches('$');
            (!operation.is_empty()).then(|| vec![t!("{0} · at {1}", operation, partner)])?
        }
        Kind::Assign => {
            let copies = node.items("set").iter().filter(|copy| copy["to"] != "");
            let copies = copies.map(|copy| {
                let side = |it| selection(copy[it].as_str().unwrap_or_default());
                format!("{} = {}", side("to"), side("value"))
            });
            let checks = node.items("run").iter().filter_map(|it| it.as_str());
            let validated = checks
                .filter(|it| it.starts_with("tabane:validate("))
                .flat_map(|it| mentions(it, false).names);
            let validated = validated.map(|it| t!("Validate ${0}", it.text));
            copies.chain(validated).collect()
        }
        _ => return None,
    };
    Some(parts.join(" · "))
}
