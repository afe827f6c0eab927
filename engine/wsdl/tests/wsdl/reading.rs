use tabane_wsdl::DataType::{Element, Message, Type};
use tabane_wsdl::{FileKind, Files, Primitive, Services, SoapVersion, Style, Wanted};

use crate::{files_of, name, schema, shop};

#[test]
fn reads_definitions_through_imports() {
    let services = shop();
    assert_eq!(services.documents.len(), 4);
    let shop = &services.port_types[&name("{urn:shop}Shop")];
    let buy = shop.operation("buy").unwrap();
    assert_eq!(buy.place.to_string(), "wsdl/shop.wsdl:28:5");
    let refused = buy.fault(&name("{urn:shop}refused"));
    assert_eq!(refused, Some(&name("{urn:shop}soldOut")));
    let count = services.messages[&name("{urn:shop}question")].part("count");
    assert_eq!(count.unwrap().content, Type(name("{urn:parties}Digit")));

    let (port, binding) = services.port(&name("{urn:shop}Prices")).unwrap();
    assert_eq!(port.address, "http://shop.example/prices");
    let style = binding.operations["quote"].style;
    assert_eq!((binding.version, style), (SoapVersion::V12, Style::Rpc));
}

#[test]
fn reads_links_and_aliases_of_both_versions() {
    let services = shop();
    let seller = |of| &services.partner_link_types[&name(of)].roles["seller"].local;
    assert_eq!(seller("{urn:links}Buying"), "Shop");
    assert_eq!(seller("{urn:links}Asking"), "Prices");
    let alias = |of| services.alias(&name("{urn:links}item"), &of).unwrap();
    let query = |of| alias(of).query.as_ref().unwrap();
    let order = query(Element(name("{urn:shop}order")));
    assert_eq!(
        (&*order.text, &*order.namespaces["o"]),
        ("o:item", "urn:shop")
    );
    assert_eq!(
        query(Message(name("{urn:shop}question"))).text,
        "self::*/name"
    );
}

#[test]
fn knows_how_types_and_elements_relate() {
    let schemas = shop().schemas;
    let primitive = |of| schemas.primitive(&Type(name(of)));
    assert_eq!(primitive("{urn:parties}Digit"), Some(Primitive::Number));
    assert_eq!(primitive("{urn:parties}Digits"), Some(Primitive::Other));
    assert_eq!(primitive("{urn:parties}Party"), None);
    assert_eq!(primitive("{http://www.w3.org/2001/XMLSchema}integr"), None);
    let (bank, party) = (name("{urn:parties}bank"), name("{urn:parties}party"));
    assert_eq!(schemas.element_type(&bank).unwrap().local, "Company");
    assert!(schemas.substitutes(&bank, &party) && !schemas.substitutes(&party, &bank));
    assert!(schemas.derives(&Element(bank), &name("{urn:parties}Party")));
}

#[test]
fn finds_imports_only_among_the_files() {
    let files = files_of(&[
        ("a/x.xsd", schema("urn:a", "")),
        ("b\\x.xsd", schema("urn:b", "")),
        ("b/y.xsd", schema("urn:b", "")),
    ]);
    let resolve = |location, namespace: Option<&str>| {
        let namespace = namespace.map(|it| (FileKind::Schema, it));
        let wanted = Wanted {
            location,
            namespace,
        };
        let found = files.resolve("a/main.wsdl", wanted);
        found.map_or_else(|error| error, str::to_owned)
    };
    assert_eq!(resolve(Some("x.xsd"), Some("urn:b")), "a/x.xsd");
    assert_eq!(resolve(Some("./../b/%78.xsd"), None), "b/x.xsd");
    assert_eq!(resolve(Some("file:///C:/old/y.xsd"), None), "b/y.xsd");
    assert_eq!(
        resolve(Some("http://h.example/x.xsd"), Some("urn:b")),
        "b/x.xsd"
    );
    assert_eq!(resolve(None, Some("urn:a")), "a/x.xsd");
    assert!(resolve(None, Some("urn:b")).contains("could be b/x.xsd or b/y.xsd"));
    assert!(resolve(Some("../../Cargo.toml"), None).contains("no file was given"));
}

#[test]
fn reads_shift_jis_and_utf_16_and_their_decoded_text() {
    let text = |name| {
        let schema = schema("urn:a", &format!("<element name='{name}'/>"));
        format!("<?xml version='1.0' encoding='Shift_JIS'?>{schema}")
    };
    let marked = format!("\u{feff}{}", text("注文").replace("Shift_JIS", "UTF-16"));
    let utf_16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let around = text("@");
    let around: Vec<_> = around.split('@').map(str::as_bytes).collect();
    for bytes in [utf_16, around.join(&b"\x92\x8d\x95\xb6"[..])] {
        let mut files = Files::default();
        files.insert("a.xsd", bytes);
        let decoded = files.document("a.xsd").unwrap().text().to_owned();
        for files in [files, files_of(&[("a.xsd", decoded)])] {
            let services = Services::load(["a.xsd"], &files);
            assert!(services.defines(&Element(name("{urn:a}注文"))));
        }
    }
}

#[test]
fn reports_problems_at_their_places() {
    let twice = "<simpleType name='T'><restriction base='int'/></simpleType>";
    let files = files_of(&[
        ("a.xsd", schema("urn:a", twice)),
        ("copy.xsd", schema("urn:a", &format!("\n{twice}"))),
        ("other.xsd", schema("urn:a", "\n<complexType name='T'/>")),
        (
            "lost.xsd",
            schema("urn:b", "\n\n<include schemaLocation='c.xsd'/>"),
        ),
        ("cut.xsd", "\n<schema>".to_owned()),
    ]);
    let problems = Services::load(files.paths(), &files).problems;
    let problems: Vec<_> = problems.iter().map(ToString::to_string).collect();
    assert_eq!(
        problems,
        [
            "cut.xsd:2:1: the file ends before <schema> is closed",
            "lost.xsd:3:1: no file was given for \"c.xsd\". Nothing is downloaded, so add it to the files",
            "other.xsd:2:1: the complexType {urn:a}T is also defined at a.xsd:1:90",
        ]
    );
}
