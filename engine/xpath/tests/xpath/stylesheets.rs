//! Refusals, failures and limits of XSLT, and where it follows the standard and libxslt does not.

use fastrand::Rng;
use tabane_xpath::{Object, Output, QName, Stylesheet, Tree};

use crate::{on_small_stack, select};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/xpath/xslt");

pub fn read(href: &str) -> Option<String> {
    std::fs::read_to_string(format!("{FOLDER}/{href}")).ok()
}

/// The content begins on line 2.
pub fn whole(content: &str) -> String {
    let prefixes = r#"xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common" xmlns:p="urn:p""#;
    format!(
        "<xsl:stylesheet version='1.0' {prefixes} exclude-result-prefixes='exsl p'>\n{content}</xsl:stylesheet>"
    )
}

fn at_root(body: &str) -> String {
    format!("<xsl:template match='/'>{body}</xsl:template>")
}

fn outcome(content: &str, source: &str) -> String {
    let stylesheet = match Stylesheet::parse(&whole(content), &read) {
        Ok(stylesheet) => stylesheet,
        Err(problems) => {
            let kind = |is_unsupported| {
                if is_unsupported {
                    "unsupported"
                } else {
                    "wrong"
                }
            };
            return problems
                .iter()
                .map(|it| format!("{} at {it}", kind(it.is_unsupported)))
                .collect::<Vec<_>>()
                .join("\n");
        }
    };
    match stylesheet.transform(Tree::parse(source).unwrap().root(), &[]) {
        Ok(Output::Xml(tree)) => tree.to_xml(),
        Ok(Output::Text(text)) => format!("'{text}'"),
        Err(error) => format!("failed at {error}"),
    }
}

#[test]
fn each_stylesheet_has_its_outcome() {
    let lines = include_str!("xslt/outcomes.txt").lines().skip(1);
    let cases = lines
        .filter(|it| !it.is_empty())
        .map(|it| it.split_once(" => ").unwrap());
    let outcomes = cases.map(|(content, expected)| {
        let content = content.strip_prefix("/ ").map_or(content.into(), at_root);
        (
            expected,
            outcome(&content, "<r><a>b</a><a>B</a><a>a</a><a>A</a></r>"),
        )
    });
    let wrong: Vec<_> = outcomes.filter(|it| it.0 != it.1).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_problem_is_reported_with_its_file() {
    let other = whole(&at_root(
        "<xsl:variable name='v' select='('/>\n<a b='{$v}'/><xsl:if/>",
    ));
    let problems = |main: &str, other: &str| {
        let problems = Stylesheet::parse(main, &|_| Some(other.into())).unwrap_err();
        problems.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    let main = whole("<xsl:include href='b.xsl'/>");
    let expected = [
        "b.xsl, line 2, column 25: in `(`: expected a value or a path, but the expression ends",
        "b.xsl, line 3, column 14: xsl:if needs the attribute test",
    ];
    assert_eq!(problems(&main, &other), expected);
    assert_eq!(
        problems(&main, &main),
        ["b.xsl, line 2, column 1: the stylesheet includes or imports itself"]
    );
    assert_eq!(
        problems(&main, "\n<a>"),
        ["b.xsl, line 2, column 1: the file ends before <a> is closed"]
    );
    assert_eq!(
        problems(&main.replace("1.0", "2.0"), ""),
        ["line 1, column 1: XSLT 2.0 is not supported"]
    );
    assert!(problems("<a/>", "")[0].contains("this is not a stylesheet"));
    let endless = whole("<xsl:import href='x/b.xsl'/>");
    assert!(problems(&endless, &endless)[0].ends_with("more than 16 deep"));
    let wide = whole(&"<xsl:import href='b.xsl'/>".repeat(100));
    assert!(problems(&wide, &whole(""))[0].ends_with("more than 100 files or 16 MiB"));
}

#[test]
fn an_element_is_a_document_of_its_own_and_parameters_may_be_nodes() {
    let content = "<xsl:param name='p:more'/>".to_owned()
        + &at_root("<o n='{name(*)}'><xsl:copy-of select='$p:more'/></o>");
    let stylesheet = Stylesheet::parse(&whole(&content), &read).unwrap();
    let (source, more) = (
        Tree::parse("<a><b/></a>").unwrap(),
        Tree::parse("<m>1</m>").unwrap(),
    );
    let parameters = [(
        QName::new("urn:p", "more"),
        Object::Nodes(vec![more.element()]),
    )];
    let run = || stylesheet.transform(select(source.root(), "//b")[0], &parameters);
    let Ok(Output::Xml(tree)) = std::thread::scope(|it| it.spawn(run).join().unwrap()) else {
        panic!("a tree")
    };
    assert_eq!(tree.to_xml(), r#"<o n="b"><m>1</m></o>"#);
}

#[test]
fn recursion_and_nesting_fit_a_small_stack() {
    on_small_stack(|| {
        let countdown = |from: u32, open: &str, close: &str| {
            let call = "<xsl:call-template name='t'><xsl:with-param name='n' select='$n - 1'/></xsl:call-template>";
            let body = format!(
                "<xsl:param name='n' select='{from}'/><xsl:if test='$n'>{open}{call}{close}</xsl:if>"
            );
            outcome(
                &format!("<xsl:template name='t' match='/'>{body}</xsl:template>"),
                "<a/>",
            )
        };
        let sum = countdown(
            9_999,
            "<xsl:variable name='v'>",
            "</xsl:variable><xsl:value-of select='string-length($v)'/>",
        );
        assert_eq!(sum, "'1'");
        assert!(countdown(10_000, "", "").ends_with("more than 10000 deep"));
        assert!(countdown(256, "<a>", "</a>").starts_with("<a><a>"));
        assert!(countdown(257, "<a>", "</a>").ends_with("nested more than 256 deep"));

        let deep = format!("{}.{}", "self::node()[".repeat(61), "]".repeat(61));
        let key = format!("<xsl:key name='k' match='*[{deep}]' use='1'/>");
        let deep = deep.replace('.', "key('k', 1)");
        let nested = |depth| {
            let (open, close) = (
                "<xsl:for-each select='.'>".repeat(depth),
                "</xsl:for-each>".repeat(depth),
            );
            outcome(
                &(at_root(&format!("{open}<xsl:value-of select=\"{deep}\"/>{close}")) + &key),
                "<a>x</a>",
            )
        };
        assert_eq!(nested(63), "'x'");
        assert!(nested(64).ends_with("instructions are nested more than 64 deep"));

        let chain: String = (0..2_000)
            .map(|it| format!("<xsl:variable name='v{it}' select='$v{} + 1'/>", it + 1))
            .collect();
        let content = chain
            + "<xsl:variable name='v2000' select='0'/>"
            + &at_root("<xsl:value-of select='$v0'/>");
        assert_eq!(outcome(&content, "<a/>"), "'2000'");
    });
}

#[test]
fn long_lists_are_matched_numbered_and_grouped_within_the_limit() {
    let source = format!(
        "<r>{}</r>",
        (0..12_000)
            .map(|it| format!("<a n='{it}'/>"))
            .collect::<String>()
    );
    let content = "<xsl:key name='k' match='a' use='@n'/><xsl:template match='a[position() > 1]'>\
        <xsl:variable name='v'><xsl:number/>,<xsl:number level='any'/></xsl:variable>\
        <xsl:if test='not(key(\"k\", @n + 1))'><xsl:value-of select='$v'/></xsl:if></xsl:template>";
    assert_eq!(outcome(content, &source), "'12000,12000'");
}

#[test]
fn a_damaged_stylesheet_is_refused_or_runs() {
    let cases: Vec<_> = include_str!("xslt/cases.txt")
        .split("\n## ")
        .skip(1)
        .collect();
    let (mut refused, mut ran) = (0, 0);
    for seed in crate::generate::seeds(20) {
        let rng = &mut Rng::with_seed(seed);
        for case in &cases {
            // The odd pieces are the values of attributes.
            let mut pieces: Vec<_> = case.split_once('\n').unwrap().1.split('"').collect();
            let [to, from] = [(); 2].map(|()| rng.usize(..pieces.len() / 2) * 2 + 1);
            let cut = pieces[from].floor_char_boundary(rng.usize(..60));
            pieces[to] = &pieces[from][..cut];
            let result = outcome(&pieces.join("\""), include_str!("xslt/orders.xml"));
            refused += usize::from(result.starts_with("wrong at "));
            ran += usize::from(result.starts_with('<'));
        }
    }
    assert!(refused > 50 && ran > 50, "{refused} and {ran}");
}
