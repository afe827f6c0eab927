//! What the expressions of one definition share: its prefixes, services and stylesheets.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use tabane_model::definition::Xml;
use tabane_wsdl::namespaces::XSD;
use tabane_wsdl::{Files, PortType, Services};
use tabane_xml::QName;
use tabane_xpath::Stylesheet;

use crate::{BPEL, TABANE, Unusable, load_stylesheet};

const USUAL_PREFIXES: [(&str, &str); 3] = [("bpel", BPEL), ("tabane", TABANE), ("xsd", XSD)];

#[derive(Debug, Default)]
pub struct Vocabulary {
    pub services: Services,
    served: Vec<(String, QName)>,
    namespaces: BTreeMap<String, String>,
    files: Files,
    base: String,
    /// By the name that expressions give them, each compiled when it is first named.
    stylesheets: Mutex<BTreeMap<String, Result<Arc<Stylesheet>, Unusable>>>,
}

impl Vocabulary {
    pub fn new(xml: &Xml) -> Result<Self, String> {
        let mut files = Files::default();
        for (path, text) in &xml.files {
            files.insert_text(path, text.to_owned());
        }
        let services = Services::load(xml.imports.iter().map(String::as_str), &files);
        if let Some(problem) = services.problems.first() {
            return Err(problem.to_string());
        }
        let mut vocabulary = Self {
            services,
            namespaces: xml.namespaces.clone().into_iter().collect(),
            files,
            base: xml.base.to_owned(),
            ..Self::default()
        };
        for (name, port_type) in &xml.serves {
            let port_type = vocabulary.port_type(port_type)?.name.clone();
            vocabulary.served.push((name.to_owned(), port_type));
        }
        Ok(vocabulary)
    }

    /// The port types that the process serves, each with the name that it does so under.
    pub fn served(&self) -> impl Iterator<Item = (&str, &PortType)> {
        let port_types = &self.services.port_types;
        (self.served.iter()).filter_map(|(name, it)| Some((&**name, port_types.get(it)?)))
    }

    pub fn port_type(&self, written: &str) -> Result<&PortType, String> {
        let name = self.name(written)?;
        let found = self.services.port_types.get(&name);
        found.ok_or_else(|| format!("no file defines the port type {name}"))
    }

    pub(crate) fn namespace(&self, prefix: &str) -> Option<&str> {
        let usual = USUAL_PREFIXES.iter().find(|(it, _)| *it == prefix);
        (self.namespaces.get(prefix).map(String::as_str)).or(usual.map(|(_, it)| *it))
    }

    /// Reads `prefix:local` or `{namespace}local`.
    pub fn name(&self, written: &str) -> Result<QName, String> {
        if written.starts_with('{') {
            return written.parse();
        }
        QName::resolve(written, |prefix| self.namespace(prefix))
            .ok_or_else(|| format!("`{written:.80}` is not a name with a known prefix"))
    }

    /// Writes a name so that [`Self::name`] reads it, with a prefix if its namespace has one.
    pub fn written(&self, name: &QName) -> String {
        let own = self.namespaces.keys().map(String::as_str);
        let mut prefixes = own.chain(USUAL_PREFIXES.map(|(prefix, _)| prefix));
        match prefixes.find(|prefix| self.namespace(prefix) == Some(&name.namespace)) {
            Some(prefix) => format!("{prefix}:{}", name.local),
            None => name.to_string(),
        }
    }

    pub(crate) fn stylesheet(&self, uri: &str) -> Result<Arc<Stylesheet>, Unusable> {
        let mut known = (self.stylesheets.lock()).unwrap_or_else(PoisonError::into_inner);
        let load = || load_stylesheet(&self.files, &self.base, uri).stylesheet;
        known.entry(uri.to_owned()).or_insert_with(load).clone()
    }
}
