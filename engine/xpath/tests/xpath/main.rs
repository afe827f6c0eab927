mod expressions;
mod generate;
mod reference;
mod stylesheets;
mod tree;
mod xsltproc;

use tabane_xpath::{Environment, Error, Kind, Node, Object, QName, XPath};

struct Nothing;

impl<'a> Environment<'a> for Nothing {
    fn variable(&self, _: usize) -> Result<Object<'a>, Error> {
        Err(Error::new("no variables"))
    }

    fn call(&self, _: &QName, _: Vec<Object<'a>>) -> Result<Object<'a>, Error> {
        Err(Error::new("no functions"))
    }
}

fn prefixes(prefix: &str) -> Option<String> {
    matches!(prefix, "p" | "q").then(|| format!("urn:{prefix}"))
}

fn parse(source: &str) -> XPath {
    XPath::parse(source, &prefixes).unwrap_or_else(|error| panic!("{source}: {error}"))
}

fn select<'a>(node: Node<'a>, source: &str) -> Vec<Node<'a>> {
    match parse(source).evaluate(Some(node), &Nothing) {
        Ok(Object::Nodes(nodes)) => nodes,
        other => panic!("{source}: {other:?}"),
    }
}

/// All that a node means, whatever its prefixes and the order of its attributes.
fn meaning(node: Node) -> String {
    let name = node.name().unwrap_or_default();
    let mut attributes: Vec<_> = node.attributes().map(meaning).collect();
    attributes.sort();
    let children: String = node.children().map(meaning).collect();
    match node.kind() {
        Kind::Root => children,
        Kind::Element => format!("<{name}{}>{children}</>", attributes.concat()),
        kind => format!("[{kind:?} {name} {:?}]", node.string_value()),
    }
}

/// The stack of a browser's wasm.
fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread.spawn(test).unwrap().join().unwrap();
}
