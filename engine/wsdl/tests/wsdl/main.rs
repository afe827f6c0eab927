mod reading;
mod schemas;
mod soap;

use tabane_wsdl::{Files, Services};
use tabane_xml::QName;

fn files() -> Files {
    let mut files = Files::default();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/wsdl/files");
    for path in [
        "links.wsdl",
        "wsdl/shop.wsdl",
        "types/parties.xsd",
        "types/basic types.xsd",
    ] {
        files.insert(path, std::fs::read(format!("{folder}/{path}")).unwrap());
    }
    files
}

fn shop() -> Services {
    let services = Services::load(["links.wsdl"], &files());
    assert_eq!(services.problems, []);
    services
}

fn name(text: &str) -> QName {
    text.parse().unwrap()
}

fn schema(namespace: &str, content: &str) -> String {
    format!(
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' targetNamespace='{namespace}' \
         xmlns:t='{namespace}'>{content}</schema>"
    )
}

fn files_of(texts: &[(&str, String)]) -> Files {
    let mut files = Files::default();
    for (path, text) in texts {
        files.insert_text(path, text.clone());
    }
    files
}
