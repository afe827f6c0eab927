//! BPEL processes over SOAP: one server's process calls another's, and zeep calls both.

use std::io::{Cursor, Write};

use base64::prelude::*;
use reqwest::Method;
use serde_json::{Value, json};

use crate::clients::client;
use crate::harness::*;
use crate::support::{PASSWORD, eventually};

const QUOTE: &str = include_str!("../../../../examples/bpel/quote.bpel");
const QUOTE_WSDL: &str = include_str!("../../../../examples/bpel/quote.wsdl");

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

async fn seller() -> Api {
    let api = Api::start().await;
    let files = [
        ("quote.bpel", QUOTE.as_bytes()),
        ("quote.wsdl", QUOTE_WSDL.as_bytes()),
    ];
    api.upload("", "quote.zip", zipped(&files), 201).await;
    api
}

async fn counter(flags: &[&str]) -> Api {
    let api = Api::start_with(flags).await;
    let process = include_str!("counter/counter.bpel");
    let process = tabane_xml::encode(process, process.as_bytes());
    assert!(String::from_utf8(process.to_vec()).is_err());
    let utf16 = ["\u{feff}", include_str!("counter/counter.xsd")].concat();
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [
        ("app/counter.bpel", &*process),
        ("app/counter.wsdl", include_bytes!("counter/counter.wsdl")),
        ("app/types/counter.xsd", &utf16),
        ("shared/quote.wsdl", QUOTE_WSDL.as_bytes()),
    ];
    api.upload("", "counter.zip", zipped(&files), 201).await;
    api
}

async fn post(api: &Api, path: &str, body: &str) -> (u16, String) {
    let envelope = format!(
        r#"<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{body}</e:Body></e:Envelope>"#
    );
    let request = api
        .request(Method::POST, path)
        .header("content-type", "text/xml");
    let response = request.body(envelope).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn zeep_calls_a_process_that_calls_another() {
    let seller = seller().await;
    let credentials = tempfile::NamedTempFile::new().unwrap();
    let basic = format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("admin:{PASSWORD}"))
    );
    let listed = json!([{ "origin": seller.server.url, "headers": { "Authorization": basic } }]);
    std::fs::write(&credentials, listed.to_string()).unwrap();
    let path = credentials.path().to_str().unwrap();
    let counter = counter(&["--allow-host", "127.0.0.1", "--service-credentials", path]).await;

    let mut zeep = client("python_modules", "python3");
    zeep.args([
        "soap.py",
        &seller.server.url,
        &counter.server.url,
        "admin",
        PASSWORD,
    ]);
    let output = tokio::task::spawn_blocking(move || zeep.output())
        .await
        .unwrap()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let answers: Value = serde_json::from_slice(&output.stdout).unwrap();
    let fault = json!([
        "{urn:example:quote}tooMany",
        "{urn:example:quote}largest",
        "100"
    ]);
    assert_eq!(
        answers,
        json!([
            12,
            fault,
            "<b>茶 & 米</b>: 18円",
            "上限 100",
            "Soap12Binding"
        ])
    );
}

#[tokio::test]
async fn a_partner_is_called_only_on_an_allowed_host() {
    let (seller, counter) = (seller().await, counter(&[]).await);
    let order = format!(
        r#"<order xmlns="urn:counter"><item>tea</item><count>1</count><seller>{}/process-api/soap/quote</seller></order>"#,
        seller.server.url
    );
    let incident = eventually("the call has been refused", async || {
        counter.get("/runtime/incidents").await["data"]
            .get(0)
            .cloned()
    });
    let incident = tokio::select! {
        answer = post(&counter, "/soap/窓口", &order) => panic!("{answer:?}"),
        incident = incident => incident,
    };
    assert!(
        incident["message"]
            .as_str()
            .unwrap()
            .contains("--allow-host"),
        "{incident}"
    );
    assert_eq!(
        seller.get("/history/historic-process-instances").await["total"],
        0
    );
}

#[tokio::test]
async fn bad_requests_and_bad_processes_are_told_why() {
    let api = seller().await;
    let quote =
        r#"<q:quote xmlns:q="urn:example:quote"><item>tea</item><count>2</count></q:quote>"#;
    let (status, answer) = post(
        &api.user("w", &["worker"]).await,
        "/soap/quote/buyer",
        quote,
    )
    .await;
    assert!(status == 200 && answer.contains(">8</price>"), "{answer}");
    assert_eq!(
        post(&api.user("u", &["user"]).await, "/soap/quote", quote)
            .await
            .0,
        403
    );
    assert_eq!(post(&api, "/soap/quote/seller", quote).await.0, 404);
    for body in ["<other/>", "<open>", &quote.replace("<count>2</count>", "")] {
        let (status, answer) = post(&api, "/soap/quote", body).await;
        assert!(status == 500 && answer.contains(":Client<"), "{answer}");
    }

    let twice = QUOTE.replace(r#"<variable name="quote""#, r#"<variable name="request""#);
    let files = [
        ("a/quote.bpel", twice.as_bytes()),
        ("a/quote.wsdl", QUOTE_WSDL.as_bytes()),
    ];
    let refusal = api.upload("", "quote.zip", zipped(&files), 400).await;
    let expected = json!({ "code": "SA00023", "file": "a/quote.bpel", "position": { "line": 12, "column": 5 } });
    assert_has(&refusal["diagnostics"][0], expected);
}

#[tokio::test]
async fn an_operation_is_served_while_an_earlier_version_waits_for_it() {
    let api = Api::start().await;
    let again = r#"<receive partnerLink="buyer" operation="again" variable="refusal"/></sequence></process>"#;
    let waiting = QUOTE.replace("</sequence>\n</process>", again);
    let operation =
        r#"<operation name="again"><input message="q:TooMany"/></operation></portType>"#;
    let wider = QUOTE_WSDL.replace("</portType>", operation);
    let deploy = async |process: &str, wsdl: &str| {
        let files = [
            ("quote.bpel", process.as_bytes()),
            ("quote.wsdl", wsdl.as_bytes()),
        ];
        api.upload("", "quote.zip", zipped(&files), 201).await;
    };
    deploy(&waiting, &wider).await;
    let quote =
        r#"<q:quote xmlns:q="urn:example:quote"><item>tea</item><count>2</count></q:quote>"#;
    assert_eq!(post(&api, "/soap/quote", quote).await.0, 200);
    deploy(QUOTE, QUOTE_WSDL).await;

    let again = r#"<q:largest xmlns:q="urn:example:quote">1</q:largest>"#;
    assert_eq!(post(&api, "/soap/quote", again).await, (202, String::new()));
    assert_eq!(api.get("/runtime/process-instances").await["total"], 0);
    assert_eq!(post(&api, "/soap/quote", again).await.0, 500);
}
