//! The WSDL of a service that is offered at a URL.

use std::collections::BTreeSet;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tabane_xml::{QName, Splices, escape};

use super::Call;
use crate::bindings::extension;
use crate::load::children;
use crate::namespaces::{WSDL, XSD};
use crate::{FileKind, Message, PortType, Services, SoapVersion, Style, target_namespace};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'/');

/// The answer to `url?wsdl`, or with a `file` to `url?wsdl=file`, for a service that offers these port types.
///
/// The answer is the file that has their ports, if one has them all and imports all that they need. Otherwise it is
/// written anew, and imports the rest. Files that the port types do not need are not given out.
pub fn describe(
    services: &Services,
    name: &str,
    port_types: &[QName],
    url: &str,
    file: Option<&str>,
) -> Option<String> {
    let offered: BTreeSet<_> = port_types.iter().collect();
    let port_types = offered
        .iter()
        .filter_map(|&it| services.port_types.get(it))
        .collect();
    let service = Service {
        services,
        port_types,
        url,
    };
    let needed = service.needed_files();
    if let Some(file) = file {
        return service
            .reached(&needed)
            .contains(file)
            .then(|| service.relocated(file))?;
    }
    let whole = service.whole_file().filter(|&it| {
        service
            .reached(&[it])
            .is_superset(&needed.iter().copied().collect())
    });
    whole.map_or_else(
        || Some(service.written(name, &needed)),
        |it| service.relocated(it),
    )
}

struct Service<'a> {
    services: &'a Services,
    port_types: Vec<&'a PortType>,
    url: &'a str,
}

impl<'a> Service<'a> {
    fn messages(&self, port_type: &'a PortType) -> impl Iterator<Item = &'a Message> {
        let names = port_type.operations.iter().flat_map(|it| {
            let faults = it.faults.iter().map(|(_, message)| message);
            [&it.input].into_iter().chain(&it.output).chain(faults)
        });
        names.filter_map(|it| self.services.messages.get(it))
    }

    /// Those that import others come first.
    fn needed_files(&self) -> Vec<&'a str> {
        let mut files = Vec::new();
        for &port_type in &self.port_types {
            files.extend(
                self.services
                    .binding(&port_type.name)
                    .map(|it| &*it.place.file),
            );
            files.push(&*port_type.place.file);
            files.extend(self.messages(port_type).map(|it| &*it.place.file));
        }
        let parts = self
            .port_types
            .iter()
            .flat_map(|it| self.messages(it))
            .flat_map(|it| &it.parts);
        let places = parts.filter_map(|it| self.services.schemas.place(&it.content));
        files.extend(
            places.filter_map(|it| Some(&**self.services.documents.get_key_value(&it.file)?.0)),
        );
        files
    }

    /// The files, and all that they import.
    fn reached(&self, files: &[&'a str]) -> BTreeSet<&'a str> {
        let (mut reached, mut open) = (BTreeSet::new(), files.to_vec());
        while let Some(file) = open.pop() {
            if reached.insert(file) {
                let imports = self
                    .services
                    .imports
                    .range((file.into(), 0)..=(file.into(), usize::MAX));
                open.extend(imports.map(|(_, it)| &**it));
            }
        }
        reached
    }

    fn offers(&self, binding: &QName) -> bool {
        let binding = self.services.bindings.get(binding);
        binding.is_some_and(|binding| {
            self.port_types
                .iter()
                .any(|it| it.name == binding.port_type)
        })
    }

    /// The file whose ports are just those of this service.
    fn whole_file(&self) -> Option<&'a str> {
        let file_of = |it: &&PortType| Some(&*self.services.port(&it.name)?.0.place.file);
        let file = file_of(self.port_types.first()?)?;
        let mut ports = self
            .services
            .ports
            .iter()
            .filter(|it| *it.place.file == *file);
        let has_all = self.port_types.iter().all(|it| file_of(it) == Some(file));
        (has_all && ports.all(|it| self.offers(&it.binding))).then_some(file)
    }

    fn url_of(&self, file: &str) -> String {
        format!("{}?wsdl={}", self.url, utf8_percent_encode(file, IN_QUERY))
    }

    /// A file in UTF-8, with this service's address and with imports that lead to it.
    fn relocated(&self, file: &str) -> Option<String> {
        let (document, file) = (self.services.documents.get(file)?, Arc::<str>::from(file));
        let mut splices = Splices::new(document);
        // Some clients, zeep among them, do not lend a namespace to the references in an included schema.
        if let Some(namespace) = self.services.schemas.lent_namespace(&file) {
            let root = document.root();
            splices.set(root, "targetNamespace", Some(namespace));
            splices.set(root, "xmlns", root.attribute("xmlns").or(Some(namespace)));
        }
        for element in document.root().descendants() {
            if let Some(imported) = self.services.imports.get(&(file.clone(), element.index())) {
                let attribute = if element.namespace() == WSDL {
                    "location"
                } else {
                    "schemaLocation"
                };
                splices.set(element, attribute, Some(&self.url_of(imported)));
            } else if element.qname().is(XSD, "import")
                && self
                    .services
                    .schemas
                    .has_namespace(element.attribute("namespace").unwrap_or_default())
            {
                splices.set(element, "schemaLocation", None);
            }
        }
        for port in children(document.root(), WSDL, "service").flat_map(|it| it.children()) {
            let binding = port.attribute("binding").and_then(|it| port.resolve(it));
            if let Some((_, address)) =
                extension(port, "address").filter(|_| binding.is_some_and(|it| self.offers(&it)))
            {
                splices.set(address, "location", Some(self.url));
            }
        }
        let changed = splices.apply().ok()?;
        Some(format!(
            "{DECLARATION}{}\n",
            &changed.text()[changed.root().span()]
        ))
    }

    /// Schemas come first, for the clients that resolve a message as soon as they read it.
    fn imports(&self, needed: &[&'a str]) -> String {
        let (mut imports, mut reached) = (Vec::new(), BTreeSet::new());
        for &file in needed {
            if let Some(document) = self
                .services
                .documents
                .get(file)
                .filter(|_| !reached.contains(file))
            {
                reached.extend(self.reached(&[file]));
                let root = document.root();
                let (namespace, url) = (escape(target_namespace(root)), escape(self.url_of(file)));
                let import = format!("  <import namespace=\"{namespace}\" location=\"{url}\"/>\n");
                imports.push((FileKind::of(root) == Some(FileKind::Wsdl), import));
            }
        }
        imports.sort();
        imports.into_iter().map(|(_, import)| import).collect()
    }

    fn written(&self, name: &str, needed: &[&'a str]) -> String {
        let imports = self.imports(needed);
        let own = format!("urn:tabane:service:{}", utf8_percent_encode(name, IN_QUERY));
        let (mut bindings, mut ports) = (String::new(), String::new());
        for (index, port_type) in self.port_types.iter().enumerate() {
            let is_taken = self.port_types[..index]
                .iter()
                .any(|it| it.name.local == port_type.name.local);
            let mut port = escape(&port_type.name.local).into_owned();
            port.extend(is_taken.then(|| index.to_string()));
            let bound = self.services.binding(&port_type.name);
            let binding = bound.map_or_else(
                || QName::new(&own, format!("{port}Binding")),
                |it| it.name.clone(),
            );
            if bound.is_none() {
                bindings += &self.binding(&binding.local, port_type);
            }
            ports += &format!(
                "    <port name=\"{port}Port\" {}>\n      <soap:address xmlns:soap=\"{}\" location=\"{}\"/>\n    </port>\n",
                reference("binding", &binding),
                bound
                    .map(|it| it.version)
                    .unwrap_or_default()
                    .binding_namespace(),
                escape(self.url),
            );
        }
        let (name, soap) = (escape(name), SoapVersion::V11.binding_namespace());
        format!(
            "{DECLARATION}<definitions xmlns=\"{WSDL}\" xmlns:soap=\"{soap}\" name=\"{name}\" targetNamespace=\"{own}\">\n\
             {imports}{bindings}  <service name=\"{name}\">\n{ports}  </service>\n</definitions>\n"
        )
    }

    fn binding(&self, name: &str, port_type: &PortType) -> String {
        let mut text = format!(
            "  <binding name=\"{name}\" {}>\n",
            reference("type", &port_type.name)
        );
        text += "    <soap:binding transport=\"http://schemas.xmlsoap.org/soap/http\"/>\n";
        for operation in &port_type.operations {
            let bound = Call::bind(self.services, port_type, operation, None).bound;
            let (style, namespace) = match bound.style {
                Style::Document => ("document", String::new()),
                Style::Rpc => (
                    "rpc",
                    format!(" namespace=\"{}\"", escape(&port_type.name.namespace)),
                ),
            };
            text += &format!("    <operation name=\"{}\">\n", escape(&operation.name));
            text += &format!(
                "      <soap:operation style=\"{style}\" soapAction=\"{}\"/>\n",
                escape(&bound.action)
            );
            for side in ["input"]
                .into_iter()
                .chain(operation.output.as_ref().map(|_| "output"))
            {
                text +=
                    &format!("      <{side}><soap:body use=\"literal\"{namespace}/></{side}>\n");
            }
            for name in operation.faults.iter().map(|(name, _)| escape(&name.local)) {
                text += &format!(
                    "      <fault name=\"{name}\"><soap:fault name=\"{name}\" use=\"literal\"/></fault>\n"
                );
            }
            text += "    </operation>\n";
        }
        text + "  </binding>\n"
    }
}

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// An attribute whose value is a name, with the declaration of its prefix.
fn reference(attribute: &str, name: &QName) -> String {
    format!(
        "xmlns:of=\"{}\" {attribute}=\"of:{}\"",
        escape(&name.namespace),
        escape(&name.local)
    )
}
