//! Times a small and a large order, here and in sxd-xpath: `cargo bench -p tabane-xpath`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use tabane_xpath::{Environment, Object, QName, Stylesheet, Tree, XPath};

const EXPRESSIONS: [&str; 3] = [
    "string(/o:order/o:line[last()]/@sku)",
    "sum(/o:order/o:line[o:count > 3]/o:price)",
    "count(//o:note)",
];

const IDENTITY: &str = r#"<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
    <template match="@*|node()"><copy><apply-templates select="@*|node()"/></copy></template>
</stylesheet>"#;

struct Nothing;

impl<'a> Environment<'a> for Nothing {
    fn variable(&self, _: usize) -> Result<Object<'a>, tabane_xpath::Error> {
        Err(tabane_xpath::Error::new("no variables"))
    }

    fn call(&self, _: &QName, _: Vec<Object<'a>>) -> Result<Object<'a>, tabane_xpath::Error> {
        Err(tabane_xpath::Error::new("no functions"))
    }
}

/// The best of the runs that fit in half a second.
fn best<T>(run: impl Fn() -> T) -> Duration {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while began.elapsed() < Duration::from_millis(500) {
        let start = Instant::now();
        black_box(run());
        best = best.min(start.elapsed());
    }
    best
}

fn order(bytes: usize) -> String {
    let mut xml = String::from(r#"<o:order xmlns:o="urn:orders">"#);
    while xml.len() < bytes {
        let (sku, count) = (xml.len(), xml.len() % 7);
        xml += &format!(
            "\n  <o:line sku=\"A{sku}\"><o:count>{count}</o:count><o:price>12.5</o:price>\
             <o:note>Pens &amp; ink</o:note></o:line>"
        );
    }
    xml + "</o:order>"
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut context = sxd_xpath::Context::new();
    context.set_namespace("o", "urn:orders");
    let identity = Stylesheet::parse(IDENTITY, &|_| None).map_err(|it| format!("{it:?}"))?;
    let row = |what: &str, ours: Duration, theirs: Duration| {
        println!("{ours:9.1?} {theirs:9.1?}  {what}")
    };
    for bytes in [1_000, 1_000_000] {
        println!("\n   Tabane sxd-xpath  {bytes} bytes");
        let xml = order(bytes);
        let (tree, package) = (Tree::parse(&xml)?, sxd_document::parser::parse(&xml)?);
        let document = package.as_document();
        row(
            "parse",
            best(|| Tree::parse(&xml)),
            best(|| sxd_document::parser::parse(&xml)),
        );
        let write = || sxd_document::writer::format_document(&document, &mut Vec::new());
        row("serialise", best(|| tree.to_xml()), best(write));
        for source in EXPRESSIONS {
            let ours = XPath::parse(source, &|_| Some("urn:orders".into()))?;
            let theirs = sxd_xpath::Factory::new()
                .build(source)?
                .ok_or("no expression")?;
            let ours = || ours.evaluate(Some(tree.root()), &Nothing);
            let theirs = || theirs.evaluate(&context, document.root());
            assert_eq!(ours()?.to_string(), theirs()?.string());
            row(source, best(ours), best(theirs));
        }
        let transform = || identity.transform(tree.root(), &[]);
        transform()?;
        println!("{:9.1?} {:9}  the identity stylesheet", best(transform), "");
    }
    Ok(())
}
