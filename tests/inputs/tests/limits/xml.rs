//! XML, XPath and XSLT.

use tabane_xml::{Document, QName};
use tabane_xpath::{Environment, Error, Node, Object, Stylesheet, Tree, XPath};

use crate::*;

const ENDLESS: &str = "<x:template match='/'><x:for-each select='//*'><x:for-each select='//*'>\
    <x:for-each select='//*'/></x:for-each></x:for-each></x:template>";

fn read(text: &str) -> Outcome {
    let as_file = outcome(Document::parse(text.as_bytes()).map_err(|it| it.message));
    assert_eq!(as_file.is_ok(), Tree::parse(text).is_ok());
    as_file
}

pub fn items(count: usize) -> String {
    format!(
        "<r>{}</r>",
        numbered(count, |it| format!("<a n='{it}'>x</a>"))
    )
}

/// Any function transforms the document.
struct Transforming<'a>(Node<'a>, Stylesheet);

impl<'a> Environment<'a> for Transforming<'a> {
    fn variable(&self, _: usize) -> Result<Object<'a>, Error> {
        Ok(Object::Boolean(true))
    }

    fn call(&self, _: &QName, _: Vec<Object<'a>>) -> Result<Object<'a>, Error> {
        self.1.transform(self.0, &[]).map(|_| Object::Boolean(true))
    }
}

pub fn evaluate(source: &str, document: &str) -> Outcome {
    let xpath = XPath::parse(source, &|_| Some("urn:a".into())).map_err(|it| it.message)?;
    let tree = Tree::parse(document).unwrap();
    let environment = Transforming(tree.root(), compile(ENDLESS, &|_| None)?);
    outcome(xpath.evaluate(Some(tree.root()), &environment))
}

fn stylesheet(content: &str) -> String {
    format!(
        "<x:stylesheet version='1.0' xmlns:x='http://www.w3.org/1999/XSL/Transform'>{content}</x:stylesheet>"
    )
}

fn compile(content: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<Stylesheet, String> {
    Stylesheet::parse(&stylesheet(content), read).map_err(|problems| problems[0].to_string())
}

pub fn transform(content: &str, document: &str) -> Outcome {
    outcome(compile(content, &|_| None)?.transform(Tree::parse(document).unwrap().root(), &[]))
}

fn recursion(depth: usize, text: &str) -> Outcome {
    let call = |n: &str, text: &str| {
        format!(
            "<x:call-template name='t'><x:with-param name='n' select='{n}'/><x:with-param name='s' select='{text}'/></x:call-template>"
        )
    };
    let (first, next) = (call(&depth.to_string(), "1"), call("$n - 1", text));
    let templates = format!(
        "<x:template match='/'>{first}</x:template>\
         <x:template name='t'><x:param name='n'/><x:param name='s'/><x:if test='$n > 1'>{next}.</x:if></x:template>"
    );
    transform(&templates, "<a/>")
}

capped! {
    #[ignore = "slow"]
    fn size_of_a_document() {
        holds(16 * MIB, "larger than 16 MiB", |size| read(&padded(&nest("<r>", &"<a/>".repeat(4_000_000), "</r>", 1), size)));
    }

    fn shape_of_a_document() {
        holds(256, "256", |depth| read(&nest("<a>", "", "</a>", depth)));
        holds(1_000, "1000", |count| read(&format!("<a {}/>", numbered(count, |it| format!("a{it}='' ")))));
        holds(128, "128", |count| outcome(Tree::parse(&format!("<a {}/>", numbered(count, |it| format!("xmlns:a{it}='urn:{it}' "))))));
        refused("entit", read("<!DOCTYPE a [<!ENTITY b 'c'><!ENTITY d '&b;&b;'>]><a>&d;</a>"));
    }

    fn source_of_an_expression() {
        holds(MIB, "1 MiB", |size| evaluate(&padded("1", size), "<a/>"));
        holds(64, "more than 64 deep", |depth| evaluate(&nest("(", "1", ")", depth - 1), "<a/>"));
    }

    #[ignore = "slow"]
    fn steps_of_an_evaluation() {
        assert_eq!(evaluate("//*[count(//*) = 0]", &items(1_000)), Ok(()));
        refused("20 million steps", evaluate("//*[//*[count(//*) = 0]]", &items(1_000)));
    }

    #[ignore = "slow"]
    fn steps_of_a_transformation() {
        assert_eq!(transform(ENDLESS, &items(100)), Ok(()));
        refused("steps", transform(&ENDLESS.replace("'//*'/>", "'//*[0 = 1]'/>"), &items(10_000)));
        refused("functions that the expression calls", evaluate("//*[a:transform()]", &items(100)));
    }

    #[ignore = "slow"]
    fn data_that_is_made() {
        assert_eq!(recursion(24, "concat($s, $s)"), Ok(()));
        refused("more than 256 MiB", recursion(100, "concat($s, $s)"));
    }

    fn nested_templates() {
        holds(10_000, "10000", |depth| recursion(depth - 1, "1"));
    }

    fn shape_of_a_stylesheet() {
        holds(64, "more than 64 deep", |depth| {
            transform(&nest("<x:template match='/'>", &nest("<a>", "", "</a>", depth), "</x:template>", 1), "<a/>")
        });
        let include = |number: usize| format!("<x:include href='{number}'/>");
        holds(100, "more than 100 files", |count| outcome(compile(&numbered(count - 1, include), &|_| Some(stylesheet("")))));
        holds(16, "more than 16 deep", |depth| {
            let next = |name: &str| Some(stylesheet(&name.parse::<usize>().unwrap().checked_sub(1).map(include).unwrap_or_default()));
            outcome(compile(&include(depth - 2), &next))
        });
    }
}
