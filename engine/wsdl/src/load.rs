//! From files to [`Services`]: following imports.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use tabane_xml::{Document, Element, QName, XML_NAMESPACE};

use crate::namespaces::{SERVICE_REFERENCE, WSDL, XSD};
use crate::schemas::Schema;
use crate::{
    DataType, FileKind, Files, Flaw, Place, Problem, Query, Services, Wanted, relative_path,
    target_namespace,
};

/// Files often import these from their URLs, and literal messages need nothing from them.
const STANDARD_NAMESPACES: [&str; 4] = [
    XML_NAMESPACE,
    XSD,
    WSDL,
    "http://schemas.xmlsoap.org/soap/encoding/",
];

pub(crate) fn children<'a>(
    parent: Element<'a>,
    namespace: &'a str,
    name: &'a str,
) -> impl Iterator<Item = Element<'a>> {
    (parent.children()).filter(move |it| it.name() == name && it.namespace() == namespace)
}

impl Services {
    /// Reads WSDL and schema files, and all that they import or include. What is wrong with them is in
    /// [`Self::problems`].
    pub fn load<'a>(roots: impl IntoIterator<Item = &'a str>, files: &Files) -> Self {
        let mut reader = Reader {
            files,
            services: Self::default(),
            file: "".into(),
            waiting: VecDeque::new(),
            seen: BTreeSet::new(),
            shared: BTreeSet::new(),
            unlocated: Vec::new(),
            absolute: Vec::new(),
        };
        for root in roots {
            reader.want(files.path(root).unwrap_or(root), None, false);
        }
        reader.read_all();
        let mut services = reader.services;
        let conflicts = services.schemas.index(&reader.shared);
        services.problems.extend(conflicts);
        for key in &reader.absolute {
            services.make_relative(key);
        }
        services
    }

    fn make_relative(&mut self, key: &(QName, DataType)) -> Option<()> {
        let alias = self.aliases.get_mut(key)?;
        let part = self
            .messages
            .get(key.1.name())?
            .part(alias.part.as_ref()?)?;
        let query = alias.query.take()?;
        alias.query =
            relative_path(&query.text, &part.holder()).map(|text| Query { text, ..query });
        Some(())
    }
}

pub(crate) struct Reader<'a> {
    files: &'a Files,
    pub services: Services,
    /// The one being read.
    file: Arc<str>,
    /// Paths, each with the namespace that an including schema lends it.
    waiting: VecDeque<(Arc<str>, Option<String>)>,
    seen: BTreeSet<(Arc<str>, Option<String>)>,
    /// The files that something reaches other than by redefining them.
    shared: BTreeSet<Arc<str>>,
    /// Schema imports that lead to no file, which is fine if the namespace turns up in another.
    unlocated: Vec<Unlocated>,
    /// The aliases of BPEL4WS 1.1, whose queries are absolute paths.
    pub absolute: Vec<(QName, DataType)>,
}

struct Unlocated {
    namespace: String,
    problem: Problem,
}

impl Reader<'_> {
    fn want(&mut self, path: &str, including: Option<&str>, is_redefined: bool) -> Arc<str> {
        let path = Arc::<str>::from(path);
        let has_none = |it: &Arc<Document>| target_namespace(it.root()).is_empty();
        let borrows = self.files.document(&path).is_ok_and(has_none);
        let lent = including.filter(|it| borrows && !it.is_empty());
        let job = (path.clone(), lent.map(str::to_owned));
        if self.seen.insert(job.clone()) {
            self.waiting.push_back(job);
        }
        if !is_redefined {
            self.shared.insert(path.clone());
        }
        path
    }

    fn read_all(&mut self) {
        while let Some((path, lent)) = self.waiting.pop_front() {
            self.file = path;
            let document = match self.files.document(&self.file) {
                Ok(document) => document,
                Err(problem) => {
                    self.services.problems.push(problem);
                    continue;
                }
            };
            (self.services.documents).insert(self.file.clone(), document.clone());
            let root = document.root();
            match FileKind::of(root) {
                Some(FileKind::Wsdl) => self.definitions(document),
                Some(FileKind::Schema) => self.schema(document, root, lent),
                None => {
                    let name = root.qname();
                    let message = format!("the file holds {name}, and not WSDL 1.1 or a schema");
                    self.report(Flaw::Malformed, root, message);
                }
            }
        }
        // Processes use BPEL's own schema of references without giving its file.
        if !self.services.schemas.has_namespace(SERVICE_REFERENCE)
            && let Ok(document) = Document::from_text(include_str!("service-ref.xsd").into())
        {
            let document = Arc::new(document);
            self.file = "service-ref.xsd".into();
            self.schema(&document, document.root(), None);
        }
        for Unlocated { namespace, problem } in std::mem::take(&mut self.unlocated) {
            if !self.services.schemas.has_namespace(&namespace) {
                self.services.problems.push(problem);
            }
        }
    }

    fn follow(&mut self, import: Element, wanted: Wanted, including: Option<&str>) {
        match self.files.resolve(&self.file, wanted) {
            Ok(path) => {
                let path = self.want(path, including, import.name() == "redefine");
                (self.services.imports).insert((self.file.clone(), import.index()), path);
            }
            Err(message) => {
                let problem = Problem {
                    flaw: Flaw::Missing,
                    message,
                    place: self.place(import),
                };
                match wanted.namespace {
                    Some((_, namespace)) if STANDARD_NAMESPACES.contains(&namespace) => {}
                    Some((FileKind::Schema, namespace)) => self.unlocated.push(Unlocated {
                        namespace: namespace.to_owned(),
                        problem,
                    }),
                    _ => self.services.problems.push(problem),
                }
            }
        }
    }

    fn schema(&mut self, document: &Arc<Document>, element: Element, lent: Option<String>) {
        let namespace = lent.unwrap_or_else(|| target_namespace(element).to_owned());
        let siblings = element.parent().into_iter().flat_map(Element::children);
        for child in element.children().filter(|it| it.namespace() == XSD) {
            let mut wanted = Wanted {
                location: child.attribute("schemaLocation"),
                namespace: None,
            };
            match child.name() {
                "include" | "redefine" => self.follow(child, wanted, Some(&namespace)),
                "import" => {
                    let imported = child.attribute("namespace").unwrap_or_default().trim();
                    let is_beside = (siblings.clone()).any(|it| target_namespace(it) == imported);
                    wanted.namespace = Some((FileKind::Schema, imported));
                    if wanted.location.is_some() || !is_beside {
                        self.follow(child, wanted, None);
                    }
                }
                _ => {}
            }
        }
        let schema = Schema::new(self.file.clone(), document.clone(), element, namespace);
        self.services.schemas.add(schema);
    }

    fn definitions(&mut self, document: &Arc<Document>) {
        for element in document.root().children() {
            match (element.namespace(), element.name()) {
                (WSDL, "import") => {
                    let namespace = element.attribute("namespace");
                    let location = element.attribute("location");
                    let is_schema = location.is_some_and(|it| it.ends_with(".xsd"));
                    let kind = [FileKind::Wsdl, FileKind::Schema][usize::from(is_schema)];
                    let namespace = namespace.map(|it| (kind, it.trim()));
                    let wanted = Wanted {
                        location,
                        namespace,
                    };
                    self.follow(element, wanted, None);
                }
                (WSDL, "types") => {
                    for schema in children(element, XSD, "schema") {
                        self.schema(document, schema, None);
                    }
                }
                _ => {
                    self.definition(element);
                }
            }
        }
    }

    pub fn required<'e>(&mut self, element: Element<'e>, name: &str) -> Option<&'e str> {
        element.attribute(name).map(str::trim).or_else(|| {
            let message = format!("<{}> needs the attribute {name}", element.name());
            self.malformed(element, message)
        })
    }

    pub fn reference(&mut self, element: Element, name: &str) -> Option<QName> {
        let written = self.required(element, name)?;
        element.resolve(written).or_else(|| {
            let message = format!("\"{written:.80}\" is not a name with a declared prefix");
            self.malformed(element, message)
        })
    }

    pub fn malformed<T>(&mut self, element: Element, message: String) -> Option<T> {
        self.report(Flaw::Malformed, element, message);
        None
    }

    pub fn report(&mut self, flaw: Flaw, element: Element, message: String) {
        let place = self.place(element);
        self.services.problems.push(Problem {
            flaw,
            message,
            place,
        });
    }

    pub fn place(&self, element: Element) -> Place {
        Place::of(&self.file, element)
    }
}

pub(crate) fn defined_twice(element: Element, name: &QName, first: &Place) -> String {
    format!("the {} {name} is also defined at {first}", element.name())
}
