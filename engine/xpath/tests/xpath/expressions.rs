use std::cell::RefCell;

use tabane_xpath::*;

use crate::{Nothing, on_small_stack, parse, prefixes, select};

pub const DOCUMENT: &str = r#"<?top level?><r xmlns:p="urn:p" xml:lang="en-GB"><a n="1" p:m="2">x<b>1</b><b xml:id="i">2</b><!--c--></a><p:a n="3"><b>3</b>y<![CDATA[<]]>&amp;</p:a><c xmlns="urn:q"><d xmlns=""/></c></r>"#;

/// Each line has an expression and its result.
pub fn table() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("expressions.txt").lines();
    let cases = lines.filter(|it| !it.is_empty() && !it.starts_with('#'));
    cases.map(|it| it.rsplit_once(" => ").unwrap())
}

fn outcome(context: Option<Node>, source: &str) -> String {
    let xpath = match XPath::parse(source, &prefixes) {
        Ok(xpath) => xpath,
        Err(error) => return format!("refused at {:?}: {error}", error.span),
    };
    let label = |node: &Node| match node.kind() {
        Kind::Root => "/".into(),
        Kind::Element => node.local_name().into(),
        Kind::Attribute => format!("@{}", node.local_name()),
        Kind::Namespace => format!("xmlns:{}", node.local_name()),
        _ => format!("'{}'", node.string_value()),
    };
    match xpath.evaluate(context, &Nothing) {
        Ok(Object::Nodes(nodes)) => format!(
            "({})",
            nodes.iter().map(label).collect::<Vec<_>>().join(" ")
        ),
        Ok(Object::String(text)) => format!("'{text}'"),
        Ok(other) => other.to_string(),
        Err(error) => format!("failed: {error}"),
    }
}

#[test]
fn expressions_give_what_the_standard_says() {
    let tree = Tree::parse(DOCUMENT).unwrap();
    let results =
        table().map(|(source, expected)| (source, expected, outcome(Some(tree.element()), source)));
    let wrong: Vec<_> = results.filter(|it| it.1 != it.2).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_expression_tells_what_it_needs() {
    let xpath = parse("$order.payload/a[. = $n] + p:f('x', g($n), 1)");
    let variables: Vec<_> = xpath
        .variables()
        .iter()
        .map(|it| format!("{} {:?}", it.name, it.spans))
        .collect();
    assert_eq!(variables, ["order.payload [0..14]", "n [21..23, 38..40]"]);
    let calls: Vec<_> = xpath
        .calls()
        .iter()
        .map(|it| format!("{} {:?} {:?}", it.name, it.span, it.arguments))
        .collect();
    assert_eq!(
        calls,
        [
            r#"{urn:p}f 27..45 [Some("x"), None, None]"#,
            "g 36..41 [None]"
        ]
    );
    for (source, uses_context, leading) in [
        ("$a", false, Some(0)),
        ("($a)[b][last()]/c", false, Some(0)),
        ("$a + 1", false, None),
        ("string($a)", false, None),
        ("string()", true, None),
        ("$a | /b", true, None),
        ("p:f(a)", true, None),
        ("true()", false, None),
    ] {
        let xpath = parse(source);
        assert_eq!(
            (xpath.uses_context_node(), xpath.leading_variable()),
            (uses_context, leading),
            "{source}"
        );
    }
    assert_eq!(outcome(None, "a"), "failed: there is no context node here");
}

struct Recording<'a>(Vec<Node<'a>>, RefCell<Vec<usize>>);

impl<'a> Environment<'a> for Recording<'a> {
    fn variable(&self, index: usize) -> Result<Object<'a>, Error> {
        self.1.borrow_mut().push(index);
        Ok(Object::Nodes(self.0.clone()))
    }

    fn call(&self, name: &QName, arguments: Vec<Object<'a>>) -> Result<Object<'a>, Error> {
        Err(Error::raised("own", format!("{name} {}", arguments[0])))
    }
}

#[test]
fn the_host_is_asked_late_and_keeps_its_errors() {
    let trees = ["<a><b>1</b><b>2</b></a>", "<a><b>3</b></a>"].map(|it| Tree::parse(it).unwrap());
    let [first, second] = [0, 1].map(|it| select(trees[it].root(), "//b"));
    let host = Recording(
        vec![first[1], second[0], first[0], first[1]],
        RefCell::default(),
    );
    let run = |source| parse(source).evaluate(None, &host);
    assert_eq!(run("false() and $a or $b or $c"), Ok(Object::Boolean(true)));
    assert_eq!(host.1.take(), [1]);
    assert_eq!(
        run("$a/../b"),
        Ok(Object::Nodes(vec![first[0], first[1], second[0]]))
    );
    assert_eq!(run("$a[/a/b = 3]"), Ok(Object::Nodes(second)));
    let error = run("1 + $a[p:f(.)]").unwrap_err();
    assert_eq!((error.code(), &*error.message), (Some("own"), "{urn:p}f 1"));
}

#[test]
fn nesting_is_limited_within_a_small_stack() {
    on_small_stack(|| {
        let tree = Tree::parse("<a/>").unwrap();
        for (open, close) in [
            ("(", ")"),
            ("-(", ")"),
            ("self::a[", "]"),
            ("string(", ")"),
            ("(. | (.)[", "]/.)/."),
        ] {
            let nested = |depth| format!("{}.{}", open.repeat(depth), close.repeat(depth));
            let results =
                (1..=MAX_NESTING).map(|depth| outcome(Some(tree.element()), &nested(depth)));
            let results: Vec<_> = results.collect();
            assert!(!results[MAX_NESTING / 2 - 2].contains(':'), "{results:?}");
            assert!(results[MAX_NESTING - 1].ends_with("nested more than 64 deep"));
        }
        assert_eq!(outcome(None, &format!("0{}", "+1".repeat(30_000))), "30000");
        assert_eq!(outcome(None, &format!("{}1", "-".repeat(30_001))), "-1");
        assert!(outcome(None, &"1+".repeat(600_000)).ends_with("longer than 1 MiB"));
    });
}

#[test]
fn ordinary_paths_fit_the_limit_that_quadratic_ones_exceed() {
    let items: String = (0..10_000)
        .map(|it| format!("<a n='{it}'><b/></a>"))
        .collect();
    let tree = Tree::parse(&format!("<r>{items}</r>")).unwrap();
    let run = |source: &str| outcome(Some(tree.element()), source);
    for axis in [
        "following::a",
        "preceding::a",
        "following-sibling::a",
        "preceding-sibling::a",
    ] {
        assert_eq!(run(&format!("count(a/{axis})")), "9999");
        assert_eq!(run(&format!("count(a/{axis}[b][1])")), "9999");
    }
    assert_eq!(run("count(//b/.. | //a | //@n)"), "20000");
    assert_eq!(run("a/@n = a/b or a/@n > a/b or a/b != a/b"), "false");
    assert_eq!(
        run("a[. = /]"),
        "failed: the evaluation takes more than 20 million steps"
    );

    let tree = Tree::parse(&format!(
        "<r>{}{}</r>",
        "<a/>".repeat(300),
        "x".repeat(1 << 20)
    ))
    .unwrap();
    let copies = outcome(Some(tree.element()), "a[string(..)]");
    assert_eq!(
        copies,
        "failed: the evaluation makes more than 256 MiB of data"
    );
}
