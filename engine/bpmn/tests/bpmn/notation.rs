//! A short way to write a BPMN file. Lines are XML inside the process `p`, except that:
//!
//! - `^` puts the rest of the line beside the process, and `f:` is Flowable's prefix.
//! - `~ a b c` is a flow from `a` to `b` and one from `b` to `c`. `a [x>1] b` gives the flow a condition.
//! - An id that no element has is declared where it is first used: `start…` and `end…` as those events,
//!   `do…` as a plain task, `xor…`, `and…` and `or…` as gateways, and any other as a user task.

use std::collections::HashSet;

const KINDS: [(&str, &str); 6] = [
    ("start", "startEvent"),
    ("end", "endEvent"),
    ("do", "task"),
    ("xor", "exclusiveGateway"),
    ("and", "parallelGateway"),
    ("or", "inclusiveGateway"),
];

pub fn file(is_flowable: bool, source: &str) -> String {
    let (mut inside, mut beside, mut declared) = (String::new(), String::new(), HashSet::new());
    for line in source.lines() {
        let (text, line) = match line.strip_prefix('^') {
            Some(line) => (&mut beside, line.trim()),
            None => (&mut inside, line.trim()),
        };
        match line.strip_prefix('~') {
            Some(path) => {
                *text += &flows(path, |id| {
                    !source.contains(&format!("id='{id}'")) && declared.insert(id.to_owned())
                })
            }
            None => *text += line,
        }
        text.push('\n');
    }
    // A namespace that is declared further in does not make the file one of Flowable's.
    let namespace = "xmlns:f='http://flowable.org/bpmn'";
    let (outer, inner) = if is_flowable {
        (namespace, "")
    } else {
        ("", namespace)
    };
    format!(
        "<definitions xmlns='{}' xmlns:t='urn:tabane:bpmn' {outer} targetNamespace='urn:test'><process id='p' {inner}>\n{inside}</process>{beside}</definitions>",
        tabane_bpmn::namespaces::MODEL
    )
}

fn flows(path: &str, mut is_new: impl FnMut(&str) -> bool) -> String {
    let (mut text, mut from, mut condition) = (String::new(), None, String::new());
    for word in path.split_whitespace() {
        if let Some(test) = word.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            condition = format!(
                "<conditionExpression>${{{}}}</conditionExpression>",
                tabane_xml::escape(test)
            );
            continue;
        }
        if is_new(word) {
            let kind = KINDS.iter().find(|(start, _)| word.starts_with(start));
            text += &match kind {
                Some((_, kind)) => format!("<{kind} id='{word}'/>"),
                None => format!("<userTask id='{word}'/>"),
            };
        }
        if let Some(from) = from.replace(word) {
            let condition = std::mem::take(&mut condition);
            text += &format!(
                "<sequenceFlow id='{from}-{word}' sourceRef='{from}' targetRef='{word}'>{condition}</sequenceFlow>"
            );
        }
    }
    text
}
