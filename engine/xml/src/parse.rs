//! From the pieces of a document to the tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Error;
use crate::read::{Piece, read, span_of};
use crate::tree::{Document, Lines, Node, StoredAttribute, StoredName};

pub fn parse(text: String) -> Result<Document, Error> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut open: Option<usize> = None;
    let mut namespaces: BTreeSet<Arc<str>> = BTreeSet::new();
    let mut shared = |namespace: &str| {
        namespaces.get(namespace).cloned().unwrap_or_else(|| {
            let namespace = Arc::<str>::from(namespace);
            namespaces.insert(namespace.clone());
            namespace
        })
    };
    let stored = |name: &str| StoredName::new(&text, span_of(&text, name));
    read(&text, |piece, span| {
        match (piece, open) {
            (Piece::Start(name, attributes), parent) => {
                let attributes = attributes.iter().map(|it| StoredAttribute {
                    namespace: shared(it.name.namespace),
                    name: stored(it.name.written),
                    value: (*it.value).into(),
                    value_span: it.value_span.clone(),
                });
                open = Some(nodes.len());
                nodes.push(Node {
                    attributes: attributes.collect(),
                    namespace: shared(name.namespace),
                    name: stored(name.written),
                    text: String::new(),
                    parent,
                    end: 0,
                    span,
                    content: None,
                });
            }
            (Piece::End, Some(index)) => {
                let end = nodes.len();
                let node = &mut nodes[index];
                node.content = (!span.is_empty()).then_some(node.span.end..span.start);
                (node.span.end, node.end, open) = (span.end, end, node.parent);
                if node.text.trim().is_empty() && end > index + 1 {
                    node.text = String::new();
                }
            }
            (Piece::Text(text), Some(index)) => nodes[index].text += text,
            _ => {}
        }
        Ok(())
    })?;
    let lines = Lines::of(&text);
    Ok(Document { text, lines, nodes })
}
