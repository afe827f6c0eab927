//! From files to [`Services`]: following imports, and reading definitions.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use tabane_xml::{Document, Element, QName, XML_NAMESPACE};

use crate::namespaces::{PARTNER_LINK_TYPES, PROPERTIES, WSDL, XSD};
use crate::schemas::Schema;
use crate::{
    Alias, DataType, FileKind, Files, Flaw, Message, Operation, Part, PartnerLinkType, Place,
    PortType, Problem, Property, Query, Services, Wanted, relative_path, target_namespace,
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
    services: Services,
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
    absolute: Vec<(QName, DataType)>,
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

    fn definition(&mut self, element: Element) -> Option<()> {
        let is_in = |namespaces: [&str; 2]| namespaces.contains(&element.namespace());
        match (element.namespace(), element.name()) {
            (WSDL, "message") => {
                let message = self.message(element)?;
                self.define(element, message, |it| &mut it.messages, |it| &it.place)
            }
            (WSDL, "portType") => {
                let port_type = self.port_type(element)?;
                self.define(element, port_type, |it| &mut it.port_types, |it| &it.place)
            }
            (WSDL, "binding") => {
                let binding = self.binding(element)?;
                self.define(element, binding, |it| &mut it.bindings, |it| &it.place)
            }
            (WSDL, "service") => {
                let name = self.name(element)?;
                for port in children(element, WSDL, "port") {
                    let port = self.port(&name, port);
                    self.services.ports.extend(port);
                }
                Some(())
            }
            (_, "partnerLinkType") if is_in(PARTNER_LINK_TYPES) => {
                let it = self.partner_link_type(element)?;
                self.define(element, it, |it| &mut it.partner_link_types, |it| &it.place)
            }
            (_, "property") if is_in(PROPERTIES) => {
                let property = Property {
                    content: self.content(element, Flaw::PropertyType)?,
                    place: self.place(element),
                };
                self.define(element, property, |it| &mut it.properties, |it| &it.place)
            }
            (_, "propertyAlias") if is_in(PROPERTIES) => self.alias(element),
            _ => None,
        }
    }

    fn define<T>(
        &mut self,
        element: Element,
        definition: T,
        table: fn(&mut Services) -> &mut BTreeMap<QName, T>,
        place_of: fn(&T) -> &Place,
    ) -> Option<()> {
        let name = self.name(element)?;
        match table(&mut self.services).entry(name) {
            Entry::Vacant(entry) => {
                entry.insert(definition);
            }
            Entry::Occupied(entry) => {
                let message = defined_twice(element, entry.key(), place_of(entry.get()));
                self.report(Flaw::Conflict, element, message);
            }
        }
        Some(())
    }

    fn message(&mut self, element: Element) -> Option<Message> {
        let (mut parts, mut names) = (Vec::new(), BTreeSet::new());
        for part in children(element, WSDL, "part") {
            let name = self.required(part, "name")?;
            if !tabane_xml::is_name(name) || !names.insert(name) {
                let message = format!("\"{name:.80}\" is not a name, or another part has it");
                return self.malformed(part, message);
            }
            parts.push(Part {
                name: name.to_owned(),
                content: self.content(part, Flaw::Malformed)?,
                place: self.place(part),
            });
        }
        Some(Message {
            name: self.name(element)?,
            parts,
            place: self.place(element),
        })
    }

    fn content(&mut self, element: Element, flaw: Flaw) -> Option<DataType> {
        match (element.attribute("element"), element.attribute("type")) {
            (Some(_), None) => self.reference(element, "element").map(DataType::Element),
            (None, Some(_)) => self.reference(element, "type").map(DataType::Type),
            _ => {
                let kind = element.name();
                let message = format!("a {kind} needs either a type or an element, and not both");
                self.report(flaw, element, message);
                None
            }
        }
    }

    fn port_type(&mut self, element: Element) -> Option<PortType> {
        let mut port_type = PortType {
            name: self.name(element)?,
            operations: Vec::new(),
            outbound: Vec::new(),
            overloaded: Vec::new(),
            place: self.place(element),
        };
        let mut names = BTreeSet::new();
        for operation in children(element, WSDL, "operation") {
            let name = self.required(operation, "name")?;
            let named = (name.to_owned(), self.place(operation));
            let [input, output] =
                ["input", "output"].map(|it| children(operation, WSDL, it).next());
            let speaks_first = |output: Element| input.is_none_or(|it| output.index() < it.index());
            if !names.insert(name) {
                port_type.overloaded.push(named);
            } else if output.is_some_and(speaks_first) {
                port_type.outbound.push(named);
            } else if let Some(input) = input {
                let faults = children(operation, WSDL, "fault");
                let faults =
                    faults.map(|it| Some((self.name(it)?, self.reference(it, "message")?)));
                port_type.operations.push(Operation {
                    faults: faults.collect::<Option<_>>()?,
                    name: named.0,
                    input: self.reference(input, "message")?,
                    output: output.and_then(|it| self.reference(it, "message")),
                    place: named.1,
                });
            } else {
                return self.malformed(operation, "the operation has no input".to_owned());
            }
        }
        Some(port_type)
    }

    fn partner_link_type(&mut self, element: Element) -> Option<PartnerLinkType> {
        let mut roles = BTreeMap::new();
        for role in children(element, element.namespace(), "role") {
            let port_type = match children(role, element.namespace(), "portType").next() {
                Some(as_in_bpel4ws) => self.reference(as_in_bpel4ws, "name")?,
                None => self.reference(role, "portType")?,
            };
            roles.insert(self.required(role, "name")?.to_owned(), port_type);
        }
        let place = self.place(element);
        Some(PartnerLinkType { roles, place })
    }

    fn alias(&mut self, element: Element) -> Option<()> {
        let given = ["messageType", "part", "type", "element"].map(|it| element.attribute(it));
        let target = match given {
            [Some(_), Some(_), None, None] => {
                DataType::Message(self.reference(element, "messageType")?)
            }
            [None, None, Some(_), None] | [None, None, None, Some(_)] => {
                self.content(element, Flaw::AliasTarget)?
            }
            _ => {
                let message = "an alias needs a messageType with a part, or a type, or an element";
                self.report(Flaw::AliasTarget, element, message.to_owned());
                return None;
            }
        };
        let as_child = children(element, element.namespace(), "query").next();
        let holder = as_child.unwrap_or(element);
        let text = as_child.map(Element::text).or(element.attribute("query"));
        let query = text.filter(|it| !it.trim().is_empty()).map(|text| Query {
            text: text.trim().to_owned(),
            language: holder.attribute("queryLanguage").map(str::to_owned),
            namespaces: (holder.namespaces().into_iter())
                .map(|(prefix, namespace)| (prefix.to_owned(), namespace.to_owned()))
                .collect(),
        });
        let alias = Alias {
            part: given[1].map(|it| it.trim().to_owned()),
            query,
            place: self.place(element),
        };
        let key = (self.reference(element, "propertyName")?, target);
        if let Some(first) = self.services.aliases.get(&key) {
            let ((property, target), place) = (key, &first.place);
            let message = format!("{property} already has an alias for {target}, at {place}");
            self.report(Flaw::RepeatedAlias, element, message);
            return None;
        }
        self.absolute
            .extend(as_child.is_none().then(|| key.clone()));
        self.services.aliases.insert(key, alias);
        Some(())
    }

    pub fn name(&mut self, element: Element) -> Option<QName> {
        let namespace = target_namespace(element.document().root());
        Some(QName::new(namespace, self.required(element, "name")?))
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

    fn report(&mut self, flaw: Flaw, element: Element, message: String) {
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
