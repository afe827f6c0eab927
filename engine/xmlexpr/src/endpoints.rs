//! References to endpoints, which are stored as their addresses.

use tabane_wsdl::namespaces::SERVICE_REFERENCE;
use tabane_xml::QName;
use tabane_xpath::{Error, Kind, Node, Tree};

use crate::copying::Source;
use crate::faults::REFERENCE;

/// Where on a server its processes are served.
pub const SOAP_PATH: &str = "/process-api/soap";
const WSA: &str = "http://www.w3.org/2005/08/addressing";
const EARLIER_ADDRESSING: [&str; 3] = [
    "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "http://schemas.xmlsoap.org/ws/2004/03/addressing",
    "http://schemas.xmlsoap.org/ws/2003/03/addressing",
];

pub fn reference_to(address: &str) -> Tree {
    let addressing = |local| QName::new(WSA, local).with_prefix("wsa");
    let name = QName::new(SERVICE_REFERENCE, "service-ref").with_prefix("sref");
    let mut tree = Tree::with_element(&name);
    let endpoint = tree.append_element(tree.element().id(), &addressing("EndpointReference"));
    let holder = tree.append_element(endpoint, &addressing("Address"));
    tree.set_text(holder, address);
    tree
}

fn elements(node: Node) -> impl Iterator<Item = Node> {
    node.children().filter(|it| it.kind() == Kind::Element)
}

fn is_addressing(node: Node, local: &str) -> bool {
    let name = node.name().unwrap_or_default();
    name.local == local && (name.namespace == WSA || EARLIER_ADDRESSING.contains(&&*name.namespace))
}

/// Takes a URL, or a WS-Addressing reference, which may lie in a `service-ref` or in a part of that type.
pub fn address_in(source: &Source) -> Result<String, Error> {
    let unsupported = |problem: &str| Error::raised(REFERENCE, problem);
    let address = match *source {
        Source::Element(element) if elements(element).next().is_some() => {
            let nested = std::iter::successors(Some(element), |&it| elements(it).next());
            let found = nested.take(3).find_map(|endpoint| {
                let address = elements(endpoint).find(|&it| is_addressing(it, "Address"))?;
                Some((endpoint, address))
            });
            let (endpoint, address) =
                found.ok_or_else(|| unsupported("the reference is not one of WS-Addressing"))?;
            let needs_headers = |it: Node| {
                (is_addressing(it, "ReferenceParameters")
                    || is_addressing(it, "ReferenceProperties"))
                    && elements(it).next().is_some()
            };
            if elements(endpoint).any(needs_headers) {
                return Err(unsupported("reference parameters cannot be sent"));
            }
            address.string_value().to_string()
        }
        _ => source.text()?,
    };
    match address.trim() {
        url if url.contains('/') && !url.contains(char::is_whitespace) => Ok(url.to_owned()),
        other => Err(unsupported(&format!("\"{other:.80}\" is not a URL"))),
    }
}
