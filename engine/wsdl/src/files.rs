//! The files of one deployment, and how they find one another.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use percent_encoding::percent_decode_str;
use tabane_xml::{Document, Element};

use crate::namespaces::{WSDL, XSD};
use crate::{Flaw, Place, Problem};

/// Files by their relative paths. Each is parsed when it is first needed.
#[derive(Clone, Debug, Default)]
pub struct Files {
    files: BTreeMap<String, File>,
}

#[derive(Clone, Debug)]
struct File {
    content: Content,
    parsed: OnceLock<Result<Arc<Document>, tabane_xml::Error>>,
}

#[derive(Clone, Debug)]
enum Content {
    Bytes(Vec<u8>),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Wsdl,
    Schema,
}

impl FileKind {
    pub fn of(root: Element) -> Option<Self> {
        match (root.namespace(), root.name()) {
            (WSDL, "definitions") => Some(Self::Wsdl),
            (XSD, "schema") => Some(Self::Schema),
            _ => None,
        }
    }
}

/// What an import says of the file that it means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    pub location: Option<&'a str>,
    /// A file of this kind and target namespace will do, if the location leads nowhere.
    pub namespace: Option<(FileKind, &'a str)>,
}

/// Empty if there is none.
pub fn target_namespace<'a>(root: Element<'a>) -> &'a str {
    root.attribute("targetNamespace").unwrap_or_default().trim()
}

impl Files {
    /// Adds a file as it was saved, in any encoding.
    pub fn insert(&mut self, path: &str, bytes: Vec<u8>) {
        self.add(path, Content::Bytes(bytes));
    }

    /// Adds a file that has been decoded already, so the encoding that it declares does not count.
    pub fn insert_text(&mut self, path: &str, text: String) {
        self.add(path, Content::Text(text));
    }

    fn add(&mut self, path: &str, content: Content) {
        let parsed = OnceLock::new();
        self.files.insert(normal(path), File { content, parsed });
    }

    /// With `/` between folders, and without `.` or `..` inside.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The path as [`Self::paths`] spells it, if there is such a file.
    pub fn path(&self, path: &str) -> Option<&str> {
        let (path, _) = self.files.get_key_value(&normal(path))?;
        Some(path)
    }

    /// The parsed file, which also holds its decoded text.
    pub fn document(&self, path: &str) -> Result<&Arc<Document>, Problem> {
        let file = self.files.get(&normal(path)).ok_or_else(|| Problem {
            flaw: Flaw::Missing,
            message: "there is no such file".to_owned(),
            place: Place::start_of(path),
        })?;
        let parsed = file.parsed.get_or_init(|| match &file.content {
            Content::Bytes(bytes) => Document::parse(bytes).map(Arc::new),
            Content::Text(text) => Document::from_text(text.clone()).map(Arc::new),
        });
        parsed.as_ref().map_err(|error| {
            let mut place = Place::start_of(path);
            place.position = error.position.unwrap_or(place.position);
            Problem {
                flaw: Flaw::Unreadable,
                message: error.message.clone(),
                place,
            }
        })
    }

    /// The paths of all files of a kind, with their target namespaces.
    pub fn of_kind(&self, kind: FileKind) -> impl Iterator<Item = (&str, &str)> {
        self.paths().filter_map(move |path| {
            let root = self.document(path).ok()?.root();
            (FileKind::of(root) == Some(kind)).then(|| (path, target_namespace(root)))
        })
    }

    /// The file that an import in `importer` means: the one at its location, or else the only one of that file
    /// name, or else the only one of its namespace.
    pub fn resolve(&self, importer: &str, wanted: Wanted) -> Result<&str, String> {
        let location = wanted.location.map(str::trim).filter(|it| !it.is_empty());
        let importer = normal(importer);
        let mut candidates = Vec::new();
        if let Some(location) = location {
            let bare = location.split(['?', '#']).next().unwrap_or_default();
            let decoded = percent_decode_str(bare).decode_utf8_lossy();
            let is_relative = !bare.contains(':') && !bare.starts_with(['/', '\\']);
            let beside = |path: &str| self.path(&format!("{importer}/../{path}"));
            if is_relative && let Some(path) = beside(&decoded).or_else(|| beside(location)) {
                return Ok(path);
            }
            let is_namesake = |path: &&str| file_name(path) == file_name(&decoded);
            candidates.extend((self.paths().filter(is_namesake)).filter(|&it| it != importer));
        }
        if let Some((kind, namespace)) = wanted.namespace {
            let fitting = self.of_kind(kind);
            let fitting = fitting.filter(|&(path, it)| it == namespace && path != importer);
            let mut fitting: Vec<_> = fitting.map(|(path, _)| path).collect();
            if fitting.iter().any(|it| candidates.contains(it)) {
                fitting.retain(|it| candidates.contains(it));
            }
            if !fitting.is_empty() {
                candidates = fitting;
            }
        }
        let subject = match (location, wanted.namespace) {
            (Some(location), _) => format!("\"{location:.200}\""),
            (None, Some((_, namespace))) => format!("the namespace \"{namespace:.200}\""),
            (None, None) => return Err("the import has no location".to_owned()),
        };
        match candidates[..] {
            [path] => Ok(path),
            [] => Err(format!(
                "no file was given for {subject}. Nothing is downloaded, so add it to the files"
            )),
            [first, second, ..] => Err(format!(
                "{subject} could be {first} or {second}. Give the path of one as the location"
            )),
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
}

fn normal(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|&last| last != "..") => {
                steps.pop();
            }
            step => steps.push(step),
        }
    }
    steps.join("/")
}
