//! Generated expressions and documents, here and in sxd-xpath.

use fastrand::Rng;
use sxd_xpath::{Context, Factory, Value, nodeset};
use tabane_xpath::{Kind, Node, Object, Tree};

use crate::generate::{Depth, document, expression, seeds};
use crate::{Nothing, parse};

/// The way to a node from the root.
fn address(node: Node) -> String {
    let Some(parent) = node.parent() else {
        return String::new();
    };
    match node.kind() {
        Kind::Attribute => format!("{}/@{}", address(parent), node.name().unwrap()),
        _ => format!(
            "{}/{}",
            address(parent),
            parent.children().position(|it| it == node).unwrap()
        ),
    }
}

fn their_address(node: nodeset::Node) -> String {
    let Some(parent) = node.parent() else {
        return String::new();
    };
    match node.attribute().map(|it| it.name()) {
        Some(name) => {
            let name = tabane_xpath::QName::new(
                name.namespace_uri().unwrap_or_default(),
                name.local_part(),
            );
            format!("{}/@{name}", their_address(parent))
        }
        None => format!(
            "{}/{}",
            their_address(parent),
            parent.children().iter().position(|it| *it == node).unwrap()
        ),
    }
}

#[test]
fn generated_expressions_give_the_same_results() {
    let mut context = Context::new();
    context.set_namespace("p", "urn:p");
    let (mut differences, mut found_nodes) = (Vec::new(), 0);
    for seed in seeds(50) {
        let rng = &mut Rng::with_seed(seed);
        // It splits text at entities, and loses a default namespace in nested elements.
        let xml = document(rng)
            .replace("&amp;", "")
            .replace(r#" xmlns="urn:p""#, "");
        let (tree, package) = (
            Tree::parse(&xml).unwrap(),
            sxd_document::parser::parse(&xml).unwrap(),
        );
        let top = nodeset::Node::from(package.as_document().root()).children()[0];
        for _ in 0..100 {
            // It compares node-sets wrongly, which is left to the test against libxslt.
            let depth = Depth {
                levels: 3,
                operand: "number",
            };
            let (source, child) = (expression(rng, depth).replace("!=", "="), rng.usize(..3));
            let ours = match parse(&source)
                .evaluate(tree.element().children().nth(child), &Nothing)
                .unwrap()
            {
                Object::Nodes(nodes) => {
                    found_nodes += usize::from(!nodes.is_empty());
                    format!("{:?}", nodes.into_iter().map(address).collect::<Vec<_>>())
                }
                Object::Number(number) => format!("Number({:?})", number + 0.0),
                other => format!("{other:?}"),
            };
            let xpath = Factory::new().build(&source).unwrap().unwrap();
            let theirs = match xpath.evaluate(&context, top.children()[child]).unwrap() {
                Value::Nodeset(nodes) => format!(
                    "{:?}",
                    nodes
                        .document_order()
                        .into_iter()
                        .map(their_address)
                        .collect::<Vec<_>>()
                ),
                Value::Number(number) => format!("Number({:?})", number + 0.0),
                other => format!("{other:?}"),
            };
            if ours != theirs {
                differences.push(format!(
                    "{source}, seed {seed}, child {child}: {ours:.150} and {theirs:.150}"
                ));
            }
        }
    }
    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} differ: {:#?}",
        differences.len(),
        &differences[..differences.len().min(20)]
    );
    assert!(found_nodes > 300, "{found_nodes}");
}
