use tabane_xml::{Document, MAX_DEPTH, Problem};

fn refusal(bytes: &[u8]) -> (Problem, String) {
    let error = Document::parse(bytes).unwrap_err();
    let place = error
        .position
        .map(|it| format!("{}:{} ", it.line, it.column));
    (error.problem, place.unwrap_or_default() + &error.message)
}

#[test]
fn the_tree_has_names_text_and_places() {
    let text = "<a xmlns='urn:a' xmlns:p='urn:p'>\r\n <p:b p:x='1 &lt; 2' y=''>é&amp;<![CDATA[<]]>&#65;</p:b><c/></a>";
    let document = Document::parse(text.as_bytes()).unwrap();
    let [b, c] = document.root().children().collect::<Vec<_>>()[..] else {
        panic!("expected two children");
    };
    assert_eq!((b.namespace(), b.name(), b.text()), ("urn:p", "b", "é&<A"));
    assert_eq!((b.position().line, b.position().column), (2, 2));
    let x = b.attributes().next().unwrap();
    assert_eq!((x.namespace, x.name, x.value), ("urn:p", "x", "1 < 2"));
    assert_eq!(&text[x.span], "p:x='1 &lt; 2'");
    assert_eq!((b.attribute("x"), b.attribute("y")), (None, Some("")));
    assert_eq!((c.namespace(), &text[c.span()]), ("urn:a", "<c/>"));
    assert_eq!(c.namespace_of("p"), Some("urn:p"));
    assert_eq!(c.content_span(), None);
}

#[test]
fn every_usual_encoding_gives_the_same_text() {
    let file = |label: &str| format!("<?xml version='1.0' encoding='{label}'?><a>承認</a>");
    let utf16 =
        |text: String, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let encodings: [Vec<u8>; 7] = [
        file("UTF-8").into(),
        format!("\u{feff}{}", file("utf-8")).into(),
        format!("\n  {}", file("UTF-16")).into(),
        encoding_rs::SHIFT_JIS.encode(&file("Shift_JIS")).0.into(),
        utf16(format!("\u{feff}{}", file("UTF-16")), u16::to_le_bytes),
        utf16(format!("\u{feff}{}", file("UTF-8")), u16::to_be_bytes),
        utf16(file("UTF-16"), u16::to_le_bytes),
    ];
    for bytes in encodings {
        assert_eq!(Document::parse(&bytes).unwrap().root().text(), "承認");
    }
}

#[test]
fn bad_files_are_refused_with_their_place() {
    let deep = "<a>".repeat(MAX_DEPTH + 1);
    let cases: [(&[u8], Problem, &str); 9] = [
        (b"", Problem::Syntax, "1:1 the file has no element"),
        (b"{}", Problem::Syntax, "1:1 the file is not XML"),
        (b"<a>\n<b>", Problem::Syntax, "2:1 the file ends before <b>"),
        (b"<a>\n<b></a>", Problem::Syntax, "2:4 "),
        (b"<a/><b/>", Problem::Syntax, "1:5 a file has one"),
        (b"<p:a/>", Problem::Syntax, "1:1 no xmlns:p"),
        (
            b"<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>",
            Problem::Syntax,
            "1:1 a document type cannot",
        ),
        (
            b"<a>\ncaf\xe9</a>",
            Problem::Encoding,
            "2:4 the file is not valid UTF-8",
        ),
        (
            deep.as_bytes(),
            Problem::TooDeep,
            "1:769 elements are nested",
        ),
    ];
    for (bytes, problem, start) in cases {
        let found = refusal(bytes);
        assert!(
            found.0 == problem && found.1.starts_with(start),
            "{found:?}"
        );
    }
}

#[test]
fn ill_formed_xml_is_told_why() {
    for (text, cause) in [
        ("<a><b></a>", "`</b>`"),
        ("<a><!-- </a>", "`-->`"),
        ("<a>fish & chips</a>", "`;`"),
        ("<a>&#0;</a>", "character"),
        ("<a b='&nbsp;'/>", "nbsp"),
    ] {
        let message = refusal(text.as_bytes()).1;
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn names_in_values_resolve_by_the_prefixes_in_scope() {
    let text = r#"<a xmlns="urn:a" xmlns:p="urn:old"><p:b xmlns:p="urn:p"><c xmlns=""/></p:b></a>"#;
    let document = Document::parse(text.as_bytes()).unwrap();
    let [_, b, c] = document.root().descendants().collect::<Vec<_>>()[..] else {
        panic!("three elements");
    };
    assert_eq!(b.qname().to_string(), "{urn:p}b");
    assert_eq!(b.resolve(" p:x "), "{urn:p}x".parse().ok());
    assert_eq!(b.resolve("x").unwrap().to_string(), "{urn:a}x");
    assert_eq!(c.resolve("x").unwrap().to_string(), "x");
    assert_eq!([b.resolve("q:x"), b.resolve("1x")], [None, None]);
    assert_eq!(c.namespaces(), [("p", "urn:p")].into());
}
