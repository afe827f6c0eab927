//! XML values as people read and type them.

use tabane_expr::Value;
use tabane_xml::{Document, Element};
use tabane_xpath::{Node, Tree};

use crate::language::t;
use crate::xml::Part;

/// A longer value is shown as it is, cut short.
const LONGEST_PARSED: usize = 200_000;
const LONGEST_BRIEF: usize = 400;
const MOST_LINES: usize = 60;

fn is_markup(text: &str) -> bool {
    text.trim_start().starts_with('<')
}

fn parsed(text: &str) -> Option<Tree> {
    (is_markup(text) && text.len() <= LONGEST_PARSED).then(|| Tree::parse(text).ok())?
}

fn is_plain(element: Node) -> bool {
    element.attributes().next().is_none() && !element.children().any(Node::is_element)
}

pub fn to_typed(part: &Part, xml: &str) -> String {
    let plain = parsed(xml)
        .zip(parsed(&part.sample))
        .and_then(|(tree, sample)| {
            let (element, sample) = (tree.element(), sample.element());
            (is_plain(element) && element.name() == sample.name()).then(|| element.string_value())
        });
    let plain = plain.filter(|text| !is_markup(text) && !text.contains('\n'));
    plain.unwrap_or_else(|| indented(xml, &str::to_owned))
}

pub fn to_xml(part: &Part, typed: &str) -> Result<String, String> {
    let not_xml = |error| t!("this is not XML: {0}", error);
    if is_markup(typed) {
        return Tree::parse(typed)
            .map(|_| typed.trim().into())
            .map_err(not_xml);
    }
    let name = Tree::parse(&part.sample).map_err(not_xml)?.element().name();
    let mut tree = Tree::with_element(&name.unwrap_or_default());
    tree.set_text(tree.element().id(), typed);
    Ok(tree.to_xml())
}

/// Each element on a line of its own, but for those in mixed content. Start tags pass through `tag`.
fn indented(xml: &str, tag: &dyn Fn(&str) -> String) -> String {
    fn write(
        element: Element,
        depth: usize,
        tag: &dyn Fn(&str) -> String,
        lines: &mut Vec<String>,
    ) {
        let (source, span) = (element.document().text(), element.span());
        let margin = "  ".repeat(depth);
        let mut edges = vec![span.start];
        edges.extend((element.children()).flat_map(|it| [it.span().start, it.span().end]));
        edges.push(span.end);
        let gaps: Vec<_> = edges
            .chunks(2)
            .map(|it| source[it[0]..it[1]].trim())
            .collect();
        match gaps[..] {
            [start, ref between @ .., end]
                if start.ends_with('>')
                    && between.iter().all(|gap| gap.is_empty())
                    && end.starts_with("</") =>
            {
                lines.push(margin.clone() + &tag(start));
                (element.children()).for_each(|child| write(child, depth + 1, tag, lines));
                lines.push(margin + end);
            }
            _ => {
                let whole = &source[span];
                let (start, rest) = whole.split_at(whole.find('>').unwrap_or_default());
                lines.push(margin + &tag(start) + rest);
            }
        }
    }
    let Ok(document) = Document::from_text(xml.to_owned()) else {
        return xml.into();
    };
    let mut lines = Vec::new();
    write(document.root(), 0, tag, &mut lines);
    lines.join("\n")
}

fn without_declarations(tag: &str) -> String {
    let mut pieces = tag.split(" xmlns");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.splitn(3, ['"', '\'']).nth(2).unwrap_or(piece));
    [first].into_iter().chain(rest).collect()
}

/// The properties of a message or of a call's input that are parts, or else the value itself without a name.
fn parts(value: &Value) -> Vec<(&str, &Value)> {
    let Some(fields) = value.as_map() else {
        return vec![("", value)];
    };
    let named = fields.iter().map(|(name, part)| (&**name, part));
    named.filter(|(name, _)| !name.starts_with('@')).collect()
}

fn braced(fields: impl Iterator<Item = String>) -> String {
    let mut room = LONGEST_BRIEF;
    let shown = fields.take_while(|field| {
        let had_room = room > 0;
        room = room.saturating_sub(field.len());
        had_room
    });
    format!("{{{}}}", shown.collect::<Vec<_>>().join(", "))
}

fn outline(node: Node) -> String {
    let text = || match node.string_value().trim() {
        "" => "\"\"".to_owned(),
        text => text.into(),
    };
    if is_plain(node) {
        return text();
    }
    let attributes = node.attributes();
    let attributes = attributes.map(|it| format!("@{}: {}", it.local_name(), outline(it)));
    let children = node.children().filter(|it| it.is_element());
    let own_text = children.clone().next().is_none().then(text);
    let children = children.map(|it| format!("{}: {}", it.local_name(), outline(it)));
    braced(attributes.chain(children).chain(own_text))
}

pub fn in_brief(value: &Value) -> String {
    if value.as_map().is_some() {
        let parts = parts(value).into_iter();
        return braced(parts.map(|(name, part)| format!("{name}: {}", in_brief(part))));
    }
    match value.as_str().and_then(parsed) {
        Some(tree) => outline(tree.element()),
        None => value.to_string(),
    }
}

pub fn in_full(value: &Value) -> Option<String> {
    let is_nested = |part: &Value| {
        let tree = part.as_str().and_then(parsed);
        tree.is_some_and(|tree| !is_plain(tree.element()))
    };
    let parts = parts(value);
    parts.iter().find(|(_, part)| is_nested(part))?;
    let mut lines = Vec::new();
    for (name, part) in parts {
        if !is_nested(part) {
            lines.push(format!("{name}: {}", in_brief(part)));
            continue;
        }
        let margin = if name.is_empty() { "" } else { "  " };
        lines.extend((!name.is_empty()).then(|| format!("{name}:")));
        let xml = indented(&part.to_text(), &without_declarations);
        lines.extend(xml.lines().map(|line| format!("{margin}{line}")));
    }
    if lines.len() > MOST_LINES + 1 {
        let more = lines.split_off(MOST_LINES).len();
        lines.push(t!("… {0} more lines", more));
    }
    Some(lines.join("\n"))
}
