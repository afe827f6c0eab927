use tabane_wsdl::soap::{Call, Fault, Incoming, Outgoing, Parts, Reply, Request, describe};
use tabane_wsdl::{Files, Services, SoapVersion};
use tabane_xpath::Tree;

use crate::{files, name, shop};

const SOAP_11: &str = "http://schemas.xmlsoap.org/soap/envelope/";
const SOAP_12: &str = "http://www.w3.org/2003/05/soap-envelope";
const ORDER: &str = r#"<order xmlns="urn:shop"><item>a &amp; b</item></order>"#;

fn parts(parts: &[(&str, &str)]) -> Parts {
    (parts.iter())
        .map(|(name, xml)| (name.to_string(), xml.to_string()))
        .collect()
}

fn sent(outgoing: &Outgoing) -> Incoming<'_> {
    Incoming {
        content_type: &outgoing.content_type,
        soap_action: outgoing.soap_action.as_deref().unwrap_or_default(),
        body: outgoing.body.as_bytes(),
    }
}

fn envelope(namespace: &str, content: &str) -> String {
    format!("<soap:Envelope xmlns:soap=\"{namespace}\">{content}</soap:Envelope>")
}

fn call<'a>(services: &'a Services, port_type: &str, operation: &str) -> Call<'a> {
    Call::new(
        services,
        &name(&format!("{{urn:shop}}{port_type}")),
        operation,
    )
    .unwrap()
}

fn read<'a>(services: &'a Services, incoming: Incoming) -> Result<Request<'a>, Fault> {
    let port_types = ["{urn:shop}Shop", "{urn:shop}Prices", "{urn:shop}Returns"].map(name);
    Request::read(services, &port_types, incoming)
}

fn body(text: &str) -> Incoming<'_> {
    Incoming {
        body: text.as_bytes(),
        ..Incoming::default()
    }
}

#[test]
fn writes_and_reads_a_document_with_a_header() {
    let services = shop();
    let token = r#"<token xmlns="urn:shop">x</token>"#;
    let message = parts(&[("token", token), ("body", ORDER)]);
    let request = call(&services, "Shop", "buy")
        .write_request(&message)
        .unwrap();
    let content = format!("<soap:Header>{token}</soap:Header><soap:Body>{ORDER}</soap:Body>");
    assert_eq!(request.body, envelope(SOAP_11, &content));
    assert_eq!(request.content_type, "text/xml; charset=utf-8");
    assert_eq!(request.soap_action.as_deref(), Some("\"urn:buy\""));
    let read = read(&services, sent(&request)).unwrap();
    assert_eq!((&*read.call.operation.name, read.parts), ("buy", message));
}

#[test]
fn writes_and_reads_rpc_in_soap_12() {
    let services = shop();
    let quote = call(&services, "Prices", "quote");
    let message = parts(&[
        ("who", "<who><name>n</name></who>"),
        ("count", "<count>4</count>"),
    ]);
    let request = quote.write_request(&message).unwrap();
    let content = "<soap:Body><call:quote xmlns:call=\"urn:calls\"><who><name>n</name></who><count>4</count></call:quote></soap:Body>";
    assert_eq!(request.body, envelope(SOAP_12, content));
    assert_eq!(
        request.content_type,
        "application/soap+xml; charset=utf-8; action=\"urn:quote\""
    );
    assert_eq!(read(&services, sent(&request)).unwrap().parts, message);

    let price = parts(&[("price", "<price>1.5</price>")]);
    let response = quote.write_response(&price).unwrap();
    assert!(response.body.contains("<call:quoteResponse"));
    let qualified = envelope(
        SOAP_12,
        "<soap:Body><quoteResponse xmlns='urn:calls'><price>1.5</price></quoteResponse></soap:Body>",
    );
    assert_eq!(quote.read_reply(sent(&response)), Ok(Reply::Message(price)));
    let Ok(Reply::Message(read)) = quote.read_reply(body(&qualified)) else {
        panic!()
    };
    assert_eq!(
        Tree::parse(&read[0].1).unwrap().element().name(),
        Some(name("price"))
    );
}

#[test]
fn binds_a_port_type_that_has_no_binding_by_its_parts() {
    let services = shop();
    let receipt = r#"<receipt xmlns="urn:shop">1</receipt>"#;
    let document = call(&services, "Returns", "return").write_request(&parts(&[("body", receipt)]));
    assert!(
        document
            .unwrap()
            .body
            .contains(&format!("Body>{receipt}</soap:"))
    );
    let question = parts(&[("who", "<who/>"), ("count", "<count/>")]);
    let estimate = call(&services, "Returns", "estimate");
    let rpc = estimate.write_request(&question).unwrap();
    assert!(
        rpc.body
            .contains("<call:estimate xmlns:call=\"urn:shop\"><who/>")
    );
    assert_eq!(
        estimate.write_request(&question[..1]).unwrap_err(),
        "the part count has no value"
    );
}

#[test]
fn tells_operations_of_one_body_apart_by_the_action() {
    let (services, empty) = (shop(), envelope(SOAP_11, "<soap:Body/>"));
    let operation = |content_type, soap_action| {
        let read = read(
            &services,
            Incoming {
                content_type,
                soap_action,
                ..body(&empty)
            },
        );
        read.map_or_else(|it| it.reason, |it| it.call.operation.name.clone())
    };
    assert_eq!(operation("text/xml", "\"urn:close\""), "close");
    assert_eq!(
        operation(
            "application/soap+xml;x=\"a;action=b\";action=\"urn:open\"",
            ""
        ),
        "open"
    );
    assert!(operation("text/xml", "").starts_with("both open and close take an empty body"));
}

#[test]
fn reads_a_request_in_the_charset_of_its_content_type() {
    let text = envelope(
        SOAP_11,
        "<soap:Body><receipt xmlns='urn:shop'>@</receipt></soap:Body>",
    );
    let bytes = text
        .split('@')
        .map(str::as_bytes)
        .collect::<Vec<_>>()
        .join(&b"\x92\x8d"[..]);
    let incoming = Incoming {
        content_type: "text/xml; Charset=\"Shift_JIS\"",
        soap_action: "",
        body: &bytes,
    };
    assert!(read(&shop(), incoming).unwrap().parts[0].1.contains('注'));
}

#[test]
fn refuses_bad_requests_with_the_right_fault() {
    let services = shop();
    let with_header = |attributes| {
        envelope(
            SOAP_12,
            &format!(
                "<soap:Header><h xmlns='urn:h' {attributes}/></soap:Header><soap:Body>{ORDER}</soap:Body>"
            ),
        )
    };
    let in_body = |content: &str| envelope(SOAP_12, &format!("<soap:Body>{content}</soap:Body>"));
    for (text, status, fault) in [
        ("{}".to_owned(), 500, "Client: the message is not XML"),
        (
            envelope("urn:other", ""),
            500,
            "VersionMismatch: {urn:other}Envelope is not",
        ),
        (
            envelope(SOAP_12, ""),
            400,
            "Sender: the envelope has no Body",
        ),
        (in_body("<x/>"), 400, "Sender: no operation takes x"),
        (
            in_body(&format!("{ORDER}<x/>")),
            400,
            "Sender: the message has no part for x",
        ),
        (
            in_body("<quote xmlns='urn:calls'><who/></quote>"),
            400,
            "Sender: the message lacks count",
        ),
        (
            with_header("soap:mustUnderstand='true'"),
            500,
            "MustUnderstand: the header {urn:h}h",
        ),
    ] {
        let refusal = read(&services, body(&text)).unwrap_err();
        assert!(refusal.to_string().starts_with(fault), "{refusal}");
        assert_eq!(refusal.write().status, status, "{refusal}");
    }
    for harmless in ["", "soap:mustUnderstand='1' soap:role='urn:gateway'"] {
        assert_eq!(
            read(&services, body(&with_header(harmless)))
                .unwrap()
                .parts
                .len(),
            1
        );
    }
}

#[test]
fn knows_declared_faults_by_their_detail() {
    let services = shop();
    let (buy, refused) = (call(&services, "Shop", "buy"), name("{urn:shop}refused"));
    let sold_out = r#"<soldOut xmlns="urn:shop">a</soldOut>"#;
    for version in [SoapVersion::V11, SoapVersion::V12] {
        let declared = Fault::named(version, &name("other"), [sold_out]).write();
        let expected = Reply::Declared {
            name: refused.clone(),
            message: name("{urn:shop}soldOut"),
            parts: parts(&[("item", sold_out)]),
        };
        assert_eq!(buy.read_reply(sent(&declared)), Ok(expected));
        let other = Fault::named(version, &refused, ["<why>a &lt; b</why>"]);
        assert_eq!(
            buy.read_reply(sent(&other.write())),
            Ok(Reply::Undeclared(other))
        );
    }
    let subcode = "<soap:Body><soap:Fault><soap:Code><soap:Value>soap:Sender</soap:Value><soap:Subcode>\
        <soap:Value xmlns:m='urn:m'>m:Late</soap:Value></soap:Subcode></soap:Code></soap:Fault></soap:Body>";
    let reply = buy.read_reply(body(&envelope(SOAP_12, subcode)));
    assert!(matches!(reply, Ok(Reply::Undeclared(it)) if it.code == name("{urn:m}Late")));
    assert!(buy.read_reply(body("<html/>")).is_err());
    assert_eq!(
        call(&services, "Shop", "open").read_reply(body("")),
        Ok(Reply::Message(vec![]))
    );
}

#[test]
fn refuses_the_encoded_use_by_name() {
    let mut files = files();
    let text = files.document("wsdl/shop.wsdl").unwrap().text();
    let text = text.replace("\"literal\" namespace", "\"encoded\" namespace");
    files.insert_text("wsdl/shop.wsdl", text);
    let services = Services::load(["links.wsdl"], &files);
    let refusal = Call::new(&services, &name("{urn:shop}Prices"), "quote").unwrap_err();
    assert!(
        refusal.starts_with("use=\"encoded\" at wsdl/shop.wsdl:58:"),
        "{refusal}"
    );
}

/// What a client gets that follows every import.
fn served(services: &Services, port_types: &[&str]) -> Services {
    let port_types: Vec<_> = port_types.iter().map(|it| name(it)).collect();
    let fetch = |file| {
        describe(
            services,
            "Store",
            &port_types,
            "http://host.example/s",
            file,
        )
    };
    assert_eq!(fetch(Some("links.wsdl")), None);
    let mut files = Files::default();
    let mut open = vec![("root".to_owned(), fetch(None).unwrap())];
    while let Some((path, text)) = open.pop() {
        for link in text.split("\"http://host.example/s?wsdl=").skip(1) {
            let file = link[..link.find('"').unwrap()].replace("%20", " ");
            let text = describe(
                services,
                "Store",
                &port_types,
                "http://host.example/s",
                Some(&file),
            );
            open.push((file, text.unwrap()));
        }
        files.insert_text(&path, text.replace("http://host.example/s?wsdl=", "/"));
    }
    let served = Services::load(["root"], &files);
    assert_eq!(served.problems, []);
    served
}

#[test]
fn describes_a_service_at_its_address() {
    let services = shop();
    let address = |served: &Services, of| served.port(&name(of)).unwrap().0.address.clone();
    let as_written = served(&services, &["{urn:shop}Shop", "{urn:shop}Prices"]);
    assert_eq!(as_written.documents.len(), 3);
    assert_eq!(
        address(&as_written, "{urn:shop}Prices"),
        "http://host.example/s"
    );

    let generated = served(&services, &["{urn:shop}Shop", "{urn:shop}Returns"]);
    assert_eq!(
        address(&generated, "{urn:shop}Returns"),
        "http://host.example/s"
    );
    assert_eq!(
        address(&generated, "{urn:shop}Prices"),
        "http://shop.example/prices"
    );
    let question = parts(&[("who", "<who/>"), ("count", "<count/>")]);
    let request = call(&generated, "Returns", "estimate")
        .write_request(&question)
        .unwrap();
    assert_eq!(read(&services, sent(&request)).unwrap().parts, question);
}

#[test]
fn the_reason_of_a_fault_stays_text() {
    for version in [SoapVersion::V11, SoapVersion::V12] {
        let written = Fault::new(
            version,
            tabane_wsdl::soap::Code::Sender,
            "</a><b c=\"&amp;\"/>]]>\0\u{1b}",
        )
        .write();
        let document = tabane_xml::Document::parse(written.body.as_bytes()).unwrap();
        let mut texts = document.root().descendants().map(|it| it.text());
        assert!(
            texts.any(|it| it == "</a><b c=\"&amp;\"/>]]>\u{fffd}\u{fffd}"),
            "{}",
            written.body
        );
    }
}
