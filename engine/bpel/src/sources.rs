//! A process, and the files that it uses.

use std::collections::BTreeSet;
use std::sync::Arc;

use tabane_wsdl::namespaces::{SERVICE_REFERENCE, WSDL, XSD};
use tabane_wsdl::{FileKind, Files, Place, Services, Wanted, target_namespace};
use tabane_xml::{Document, Element};

use crate::namespaces::{ABSTRACT_BPEL, BPEL, BPEL4WS};
use crate::syntax::Bpel;
use crate::{Finding, rewrite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// BPEL4WS 1.1
    V1,
    /// WS-BPEL 2.0
    V2,
}

pub struct Sources<'f> {
    pub files: &'f Files,
    /// Of the process, among the files.
    pub path: Arc<str>,
    /// Always WS-BPEL 2.0, with the line numbers of the file.
    pub process: Arc<Document>,
    /// That of the file.
    pub version: Version,
    /// The paths of the files that it imports itself.
    pub imports: Vec<&'f str>,
    pub services: Services,
    /// What reading found. [`crate::check`] gives these with the rest.
    pub(crate) findings: Vec<Finding>,
}

impl<'f> Sources<'f> {
    /// Fails only if the file is not an executable process at all.
    pub fn load(path: &str, files: &'f Files) -> Result<Self, Finding> {
        let process = files.document(path)?.clone();
        let root = process.root();
        let mut sources = Self {
            files,
            path: files.path(path).unwrap_or(path).into(),
            process: process.clone(),
            version: Version::V2,
            imports: Vec::new(),
            services: Services::default(),
            findings: Vec::new(),
        };
        let place = sources.place(root);
        let refusal = |rule, message| Err(Finding::error(place.clone(), rule, message));
        let rewritten = match (root.namespace(), root.name()) {
            (BPEL, "process") => {
                let imports = root.members().filter(|it| it.kind() == "import");
                sources.imports = imports.filter_map(|it| sources.import(it)).collect();
                sources.services = Services::load(sources.imports.iter().copied(), files);
                rewrite::without_extension_activities(&mut sources, &process)
            }
            (BPEL4WS, "process") => {
                // Those that cannot be read are known only by their names.
                let named = files.paths().filter(|it| it.ends_with(".wsdl"));
                let read = files.of_kind(FileKind::Wsdl).map(|(path, _)| path);
                sources.imports = Vec::from_iter(BTreeSet::from_iter(read.chain(named)));
                sources.services = Services::load(sources.imports.iter().copied(), files);
                sources.version = Version::V1;
                Some(rewrite::from_bpel4ws(&mut sources, &process))
            }
            (ABSTRACT_BPEL, "process") => {
                return refusal("abstract", "an abstract process cannot run".to_owned());
            }
            _ => {
                let message = format!("the file holds {}, and not a BPEL process", root.qname());
                return refusal("structure", message);
            }
        };
        match rewritten.map(Document::from_text) {
            Some(Ok(document)) => sources.process = Arc::new(document),
            Some(Err(error)) => {
                return refusal("xml", format!("as WS-BPEL 2.0, {}", error.message));
            }
            None => {}
        }
        Ok(sources)
    }

    /// The place of an element of the process.
    pub fn place(&self, element: Element) -> Place {
        Place::of(&self.path, element)
    }

    /// The path of the file that an `import` means.
    fn import(&mut self, import: Element) -> Option<&'f str> {
        let place = self.place(import);
        let mut refuse = |rule, message| {
            (self.findings).push(Finding::error(place.clone(), rule, message));
        };
        let (namespace, language) = (import.value("namespace"), import.value("importType")?);
        let kind = match language {
            WSDL => Some(FileKind::Wsdl),
            XSD => Some(FileKind::Schema),
            _ => None,
        };
        if kind.is_none() {
            let message = format!("the importType \"{language:.200}\" is neither {WSDL} nor {XSD}");
            refuse("SA00013", message);
        }
        let wanted = Wanted {
            location: import.value("location"),
            namespace: kind.zip(Some(namespace.unwrap_or_default())),
        };
        let path = match self.files.resolve(&self.path, wanted) {
            Ok(path) => path,
            Err(_) if matches!(namespace, Some(SERVICE_REFERENCE | XSD)) => return None,
            Err(message) => {
                refuse("missing-file", message);
                return None;
            }
        };
        let Ok(document) = self.files.document(path) else {
            return Some(path);
        };
        match (FileKind::of(document.root()), kind) {
            (Some(FileKind::Wsdl), Some(FileKind::Schema)) => refuse(
                "SA00013",
                format!("{path} is WSDL, whose importType is {WSDL}"),
            ),
            (Some(FileKind::Schema), Some(FileKind::Wsdl)) => refuse(
                "SA00013",
                format!("{path} is a schema, whose importType is {XSD}"),
            ),
            _ => {}
        }
        match (namespace, target_namespace(document.root())) {
            (Some(said), actual) if said != actual => refuse(
                "SA00011",
                format!("the target namespace of {path} is \"{actual}\", and not \"{said}\""),
            ),
            (None, actual) if !actual.is_empty() => refuse(
                "SA00012",
                format!(
                    "{path} has a target namespace, so the import needs namespace=\"{actual}\""
                ),
            ),
            _ => {}
        }
        Some(path)
    }
}
