use fastrand::Rng;
use tabane_xpath::{Kind, QName, Tree};

use crate::generate::{document, pick};
use crate::{meaning, select};

fn tree(xml: &str) -> Tree {
    Tree::parse(xml).unwrap()
}

#[test]
fn trees_and_expressions_can_be_shared_between_threads() {
    let (tree, xpath) = (tree("<a>1</a>"), crate::parse("a + 1"));
    let run = || {
        xpath
            .evaluate(Some(tree.root()), &crate::Nothing)
            .unwrap()
            .to_number()
    };
    assert_eq!(std::thread::scope(|it| it.spawn(run).join().unwrap()), 2.0);
}

#[test]
fn a_document_is_written_as_it_was_meant() {
    let read = tree(
        "\u{feff}<?xml version='1.0'?>\r\n<!--c--><a b='\"\t&#10;' xmlns='u&amp;'>x\r\n&#13;<![CDATA[]]]]>&gt;<?p  d?></a>\n",
    );
    assert_eq!(read.element().namespace(), "u&");
    assert_eq!(
        read.to_xml(),
        "<!--c--><a xmlns=\"u&amp;\" b=\"&quot; &#10;\">x\n&#13;]]&gt;<?p d?></a>"
    );
}

#[test]
fn what_is_not_xml_is_refused_with_its_place() {
    for (xml, message) in [
        ("<a>\n <b></a>", "line 2, column 5"),
        ("<a>&#1;</a>", "does not allow the character U+0001"),
        ("<a b='\u{ffff}'/>", "does not allow the character U+FFFF"),
        ("<a><1/></a>", "line 1, column 4: `1` is not a name"),
        ("<p:a/>", "no xmlns:p declares the prefix"),
        ("<a xmlns:p=''/>", "`xmlns:p` declares no prefix"),
        (
            "<a xmlns:p='u' xmlns:q='u' p:b='' q:b=''/>",
            "two attributes are named `b`",
        ),
        (
            "<!DOCTYPE a [<!ENTITY e 'x'>]><a/>",
            "cannot declare entities",
        ),
        (&"<a>".repeat(257), "nested more than 256 deep"),
        (&" ".repeat((16 << 20) + 1), "larger than 16 MiB"),
    ] {
        let error = Tree::parse(xml).unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn an_element_takes_along_the_prefixes_that_occur_in_it() {
    let envelope = tree(
        "<s:e xmlns:s='S' xmlns='D' xmlns:t='T' xmlns:u='U'><a type='t:x'><b xmlns=''/></a></s:e>",
    );
    let xml = ["*/*", "*/*/*"].map(|it| select(envelope.root(), it)[0].to_xml());
    assert_eq!(
        xml,
        [
            r#"<a xmlns="D" xmlns:t="T" type="t:x"><b xmlns=""/></a>"#,
            r#"<b xmlns=""/>"#
        ]
    );
}

#[test]
fn copied_properties_keep_the_meaning_of_their_prefixes() {
    let source = tree("<s xmlns='S' xmlns:p='P' n='p:x'><c/></s>");
    for (target, expected) in [
        (
            "<t xmlns='S' old=''>old</t>",
            r#"<t xmlns="S" xmlns:p="P" n="p:x"><c/></t>"#,
        ),
        (
            "<p:t xmlns:p='T'/>",
            r#"<ns1:t xmlns="S" xmlns:p="P" xmlns:ns1="T" n="p:x"><c/></ns1:t>"#,
        ),
        ("<t/>", r#"<t xmlns:p="P" n="p:x"><c xmlns="S"/></t>"#),
    ] {
        let mut target = tree(target);
        target.replace_properties(target.element().id(), source.element());
        assert_eq!(target.to_xml(), expected);
    }
    let typed =
        tree("<s xmlns='S' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:type='T'/>");
    let mut target = tree("<t/>");
    target.replace_properties(target.element().id(), typed.element());
    assert_eq!(select(target.element(), "@*")[0].string_value(), "ns1:T");
    assert_eq!(target.element().namespace_of("ns1"), Some("S"));
}

#[test]
fn a_tree_can_be_built_and_text_stays_text() {
    let mut built = Tree::with_element(&QName::new("A", "a"));
    let top = built.element().id();
    let first = built.append_element(top, &QName::new("", "b"));
    built.append_element(top, &QName::new("A", "c"));
    let inner = built.append_element(first, &QName::new("D", "d").with_prefix("p"));
    built.set_text(inner, "</d>&\0");
    built.set_attribute(top, &QName::new("A", "n"), "old");
    built.set_attribute(top, &QName::new("A", "n"), "\"\n");
    built.append_copy(top, tree("<!--x--><e>1</e>").root());
    let expected = r#"<a xmlns="A" xmlns:ns1="A" ns1:n="&quot;&#10;"><b xmlns=""><p:d xmlns:p="D">&lt;/d&gt;&amp;�</p:d></b><c/><e xmlns="">1</e></a>"#;
    assert_eq!(built.to_xml(), expected);
    assert_eq!(built.node(inner).unwrap().namespace_of("ns1"), Some("A"));

    let mut other = tree("<a><!--x--><?p x?></a>");
    for id in other
        .element()
        .children()
        .map(|it| it.id())
        .collect::<Vec<_>>()
    {
        other.set_text(id, "-->?>-");
    }
    assert_eq!(other.to_xml(), "<a><!--- ->?>- --><?p -->? >-?></a>");
}

#[test]
fn any_changes_survive_being_written_and_read() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (mut target, source) = (tree(&document(rng)), tree(&document(rng)));
        let sources = select(source.root(), "//node() | //@*");
        for _ in 0..8 {
            let node = rng
                .choice(select(target.root(), "//* | //text() | //@*"))
                .unwrap();
            let (id, old_name, from) =
                (node.id(), node.name(), sources[rng.usize(..sources.len())]);
            let are_elements = node.is_element() && from.kind() == Kind::Element;
            let name = QName::new(pick(rng, &["", "urn:p", "urn:new"]), "m")
                .with_prefix(pick(rng, &["", "p", "xml", "z"]));
            match rng.u8(..6) {
                0 => target.set_text(id, pick(rng, &["", "<\r"])),
                1 => _ = target.append_element(id, &name),
                2 => target.set_attribute(id, &name, "v"),
                3 => target.append_copy(id, from),
                4 if are_elements => {
                    target.replace_element(id, from);
                    assert_eq!(
                        meaning(target.node(id).unwrap()),
                        meaning(from),
                        "seed {seed}"
                    );
                }
                _ => {
                    target.replace_properties(id, from);
                    let node = target.node(id).unwrap();
                    assert_eq!(node.name(), old_name, "seed {seed}");
                    assert!(
                        from.string_value().is_empty()
                            || node.string_value() == from.string_value()
                    );
                }
            }
        }
        let again = tree(&target.to_xml());
        for path in [
            "//@* | //text()/.. | /",
            "//*[last()]/preceding-sibling::node()",
        ] {
            let all = |tree: &Tree| {
                select(tree.root(), path)
                    .into_iter()
                    .map(meaning)
                    .collect::<Vec<_>>()
            };
            assert_eq!(all(&target), all(&again), "seed {seed}");
        }
        for element in select(target.root(), "//*") {
            assert_eq!(
                meaning(tree(&element.to_xml()).root()),
                meaning(element),
                "seed {seed}"
            );
        }
    }
}
