//! The global components of XML schemas, and how their types relate.

mod merge;
mod merge_types;
mod pattern;
mod sample;
mod validate;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use tabane_xml::{Document, Element, QName};

use crate::load::defined_twice;
use crate::namespaces::XSD;
use crate::{DataType, Flaw, Place, Problem, target_namespace};

/// Types or elements that derive from one another. It ends the search in a schema that has a cycle.
const MAX_DERIVATIONS: usize = 64;

/// The built-in types, by the type that they derive from.
const BUILT_IN: [(&str, &str); 18] = [
    ("", "anyType"),
    ("anyType", "anySimpleType"),
    (
        "anySimpleType",
        "string boolean decimal float double duration dateTime time date gYearMonth gYear gMonthDay gDay gMonth \
         hexBinary base64Binary anyURI QName NOTATION NMTOKENS IDREFS ENTITIES",
    ),
    ("string", "normalizedString"),
    ("normalizedString", "token"),
    ("token", "language NMTOKEN Name"),
    ("Name", "NCName"),
    ("NCName", "ID IDREF ENTITY"),
    ("decimal", "integer"),
    ("integer", "nonPositiveInteger long nonNegativeInteger"),
    ("nonPositiveInteger", "negativeInteger"),
    ("long", "int"),
    ("int", "short"),
    ("short", "byte"),
    ("nonNegativeInteger", "unsignedLong positiveInteger"),
    ("unsignedLong", "unsignedInt"),
    ("unsignedInt", "unsignedShort"),
    ("unsignedShort", "unsignedByte"),
];

fn base_of_built_in(name: &str) -> Option<&'static str> {
    let lists = |derived: &str| derived.split(' ').any(|it| it == name);
    let (base, _) = BUILT_IN.iter().find(|(_, derived)| lists(derived))?;
    Some(base)
}

/// What the values of a simple type are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Boolean,
    /// `decimal`, `float`, `double` and all that derives from them.
    Number,
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Schemas {
    schemas: Vec<Schema>,
    components: BTreeMap<(Space, QName), Location>,
    /// What a component inside `redefine` takes the place of.
    redefined: BTreeMap<Location, Location>,
    validator: OnceLock<Result<Arc<validate::Validator>, String>>,
}

/// The index of a schema, and that of an element in its file.
type Location = (usize, usize);

/// Components of different spaces may share a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Space {
    Type,
    Element,
    Attribute,
    Group,
    AttributeGroup,
}

impl Space {
    pub fn of(element: Element) -> Option<Self> {
        match element.name() {
            _ if element.namespace() != XSD => None,
            "simpleType" | "complexType" => Some(Self::Type),
            "element" => Some(Self::Element),
            "attribute" => Some(Self::Attribute),
            "group" => Some(Self::Group),
            "attributeGroup" => Some(Self::AttributeGroup),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    file: Arc<str>,
    document: Arc<Document>,
    root: usize,
    /// A schema without a target namespace has that of the one that includes it.
    pub namespace: String,
}

impl Schema {
    pub fn new(file: Arc<str>, document: Arc<Document>, root: Element, namespace: String) -> Self {
        Self {
            file,
            document,
            root: root.index(),
            namespace,
        }
    }

    pub fn root(&self) -> Element<'_> {
        self.document.element(self.root)
    }

    /// What it defines, whatever its prefixes, layout and documentation.
    fn outline(&self) -> Vec<(usize, &str, BTreeMap<&str, &str>)> {
        fn counts(element: Element) -> bool {
            !matches!(element.name(), "annotation" | "import" | "include")
        }
        let root = self.root();
        let around = |it| std::iter::once(it).chain(Element::ancestors(it));
        let elements = (root.descendants().skip(1)).filter(|&it| around(it).all(counts));
        let outline = elements.map(|element| {
            let attributes = element.attributes().filter(|it| !it.declares_namespace());
            let bare = attributes.map(|it| (it.name, it.value.rsplit(':').next().unwrap_or("")));
            let depth = element.ancestors().take_while(|&it| it != root).count();
            (depth, element.name(), bare.collect())
        });
        outline.collect()
    }
}

/// An element of a schema.
#[derive(Clone, Copy)]
pub(crate) struct Component<'a> {
    schemas: &'a Schemas,
    schema: usize,
    pub element: Element<'a>,
}

/// A type, which need not have a name.
#[derive(Clone)]
pub(crate) enum Type<'a> {
    BuiltIn(String),
    Defined(Component<'a>),
}

impl<'a> Component<'a> {
    pub fn schema(self) -> &'a Schema {
        &self.schemas.schemas[self.schema]
    }

    pub fn kind(self) -> &'a str {
        self.element.name()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.element.attribute(name).map(str::trim)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let counts = |it: &Element| it.namespace() == XSD && it.name() != "annotation";
        (self.element.children().filter(counts)).map(move |element| Self { element, ..self })
    }

    pub fn child(self, kinds: &[&str]) -> Option<Self> {
        self.children().find(|it| kinds.contains(&it.kind()))
    }

    pub fn place(self) -> Place {
        Place::of(&self.schema().file, self.element)
    }

    pub fn location(self) -> Location {
        (self.schema, self.element.index())
    }

    /// The name that a reference written here stands for.
    pub fn resolve(self, written: &str) -> Option<QName> {
        let mut name = self.element.resolve(written)?;
        if name.namespace.is_empty() && target_namespace(self.schema().root()).is_empty() {
            name.namespace.clone_from(&self.schema().namespace);
        }
        Some(name)
    }

    /// What a reference written here leads to. A redefinition that names itself means the original.
    pub fn find(self, space: Space, written: &str) -> Option<Self> {
        let found = self.schemas.component(space, &self.resolve(written)?)?;
        let is_around = self.element.ancestors().any(|it| it == found.element);
        let means_original = is_around && self.kind() != "element";
        match self.schemas.redefined.get(&found.location()) {
            Some(&original) if means_original => Some(self.schemas.at(original)),
            _ => Some(found),
        }
    }

    pub fn find_type(self, written: &str) -> Option<Type<'a>> {
        let name = self.resolve(written)?;
        let defined = || self.find(Space::Type, written).map(Type::Defined);
        Type::built_in(&name).or_else(defined)
    }

    /// The type that an attribute names, or else the one that is written inside.
    pub fn type_in(self, attribute: &str) -> Option<Type<'a>> {
        match self.attribute(attribute) {
            Some(written) => self.find_type(written),
            None => (self.child(&["simpleType", "complexType"])).map(Type::Defined),
        }
    }

    /// An element, the head of its substitution group, the head of that, and so on.
    pub fn heads(self) -> impl Iterator<Item = Self> {
        let head = |it: &Self| it.find(Space::Element, it.attribute("substitutionGroup")?);
        std::iter::successors(Some(self), head).take(MAX_DERIVATIONS)
    }

    /// The type of an element or an attribute.
    pub fn declared_type(self) -> Type<'a> {
        let declared = self.heads().find_map(|it| it.type_in("type"));
        declared.unwrap_or_else(|| Type::BuiltIn("anyType".to_owned()))
    }

    /// The `restriction`, `extension`, `list` or `union` of a type.
    pub fn derivation(self) -> Option<Self> {
        let content = self.child(&["simpleContent", "complexContent"]);
        (content.unwrap_or(self)).child(&["restriction", "extension", "list", "union"])
    }

    pub fn is_global(self) -> bool {
        self.element.parent() == Some(self.schema().root())
    }

    /// The name that a declaration of an element or an attribute, or a reference to one, gives it in a document.
    pub fn declared_name(self) -> Option<QName> {
        let Some(name) = self.name() else {
            return self.resolve(self.attribute("ref")?);
        };
        let usual = self
            .schema()
            .root()
            .attribute(&format!("{}FormDefault", self.kind()));
        let is_qualified =
            self.is_global() || self.attribute("form").or(usual) == Some("qualified");
        Some(if is_qualified {
            name
        } else {
            QName::new("", name.local)
        })
    }

    /// The name of a global component.
    pub fn name(self) -> Option<QName> {
        Some(QName::new(
            &self.schema().namespace,
            self.attribute("name")?,
        ))
    }
}

impl<'a> Type<'a> {
    fn built_in(name: &QName) -> Option<Self> {
        let is_known = name.namespace == XSD && base_of_built_in(&name.local).is_some();
        is_known.then(|| Self::BuiltIn(name.local.clone()))
    }

    pub fn name(&self) -> Option<QName> {
        match self {
            Self::BuiltIn(name) => Some(QName::new(XSD, name)),
            Self::Defined(component) => component.name(),
        }
    }

    pub fn defined(self) -> Option<Component<'a>> {
        match self {
            Self::Defined(component) => Some(component),
            Self::BuiltIn(_) => None,
        }
    }

    pub fn is_simple(&self) -> bool {
        match self {
            Self::BuiltIn(name) => name != "anyType",
            Self::Defined(component) => component.kind() == "simpleType",
        }
    }

    fn base(&self) -> Option<Self> {
        let name = match self {
            Self::BuiltIn(name) => base_of_built_in(name).filter(|it| !it.is_empty())?,
            Self::Defined(component) => match component.derivation() {
                Some(it) if matches!(it.kind(), "list" | "union") => "anySimpleType",
                Some(derivation) => return derivation.type_in("base"),
                None => "anyType",
            },
        };
        Some(Self::BuiltIn(name.to_owned()))
    }

    /// Itself, its base, the base of that, and so on.
    pub fn lineage(self) -> impl Iterator<Item = Self> + 'a {
        std::iter::successors(Some(self), Self::base).take(MAX_DERIVATIONS)
    }
}

impl Schemas {
    pub(crate) fn add(&mut self, schema: Schema) {
        self.schemas.push(schema);
    }

    pub(crate) fn has_namespace(&self, namespace: &str) -> bool {
        self.schemas.iter().any(|it| it.namespace == namespace)
    }

    /// The namespace that a file without one has from those that include it, if they agree.
    pub(crate) fn lent_namespace(&self, file: &str) -> Option<&str> {
        let borrows = |it: &&Schema| it.namespace != target_namespace(it.root());
        let mut uses = self
            .schemas
            .iter()
            .filter(|it| *it.file == *file)
            .filter(borrows);
        let only = uses.next().filter(|_| uses.next().is_none())?;
        Some(&only.namespace)
    }

    fn at(&self, (schema, index): Location) -> Component<'_> {
        Component {
            schemas: self,
            schema,
            element: self.schemas[schema].document.element(index),
        }
    }

    /// Finds the components of all schemas, and gives the names that are defined twice. `shared` has the files
    /// that are not only there to be redefined.
    pub(crate) fn index(&mut self, shared: &BTreeSet<Arc<str>>) -> Vec<Problem> {
        let (mut components, mut redefined) = (BTreeMap::new(), BTreeMap::new());
        let (mut originals, mut redefinitions) = (Vec::new(), Vec::new());
        let mut seen = BTreeSet::new();
        for (index, schema) in self.schemas.iter().enumerate() {
            // Tools copy a whole schema into each WSDL file that uses it.
            if !seen.insert((&schema.namespace, schema.outline())) {
                continue;
            }
            for child in self.at((index, schema.root)).children() {
                match child.kind() {
                    "redefine" => redefinitions.extend(child.children()),
                    _ => originals.push(child),
                }
            }
        }
        let mut conflicts = Vec::new();
        // A schema is read before those that it redefines.
        for component in originals.into_iter().chain(redefinitions.into_iter().rev()) {
            let Some(key) = Space::of(component.element).zip(component.name()) else {
                continue;
            };
            let mut entry = match components.entry(key) {
                Entry::Occupied(entry) => entry,
                Entry::Vacant(entry) => {
                    entry.insert(component.location());
                    continue;
                }
            };
            let first = self.at(*entry.get());
            let redefines = (component.element.parent()).is_some_and(|it| it.name() == "redefine");
            if redefines && !shared.contains(&first.schema().file) {
                redefined.insert(component.location(), entry.insert(component.location()));
            } else {
                conflicts.push(Problem {
                    flaw: Flaw::Conflict,
                    message: defined_twice(component.element, &entry.key().1, &first.place()),
                    place: component.place(),
                });
            }
        }
        (self.components, self.redefined) = (components, redefined);
        conflicts
    }

    pub(crate) fn component(&self, space: Space, name: &QName) -> Option<Component<'_>> {
        let location = self.components.get(&(space, name.clone()))?;
        Some(self.at(*location))
    }

    /// A type itself, or the type of an element.
    pub(crate) fn type_of(&self, of: &DataType) -> Option<Type<'_>> {
        match of {
            DataType::Message(_) => None,
            DataType::Element(name) => Some(self.component(Space::Element, name)?.declared_type()),
            DataType::Type(name) => Type::built_in(name)
                .or_else(|| self.component(Space::Type, name).map(Type::Defined)),
        }
    }

    /// Every global element and type that the files define.
    pub fn defined(&self) -> impl Iterator<Item = DataType> {
        (self.components.keys()).filter_map(|(space, name)| match space {
            Space::Element => Some(DataType::Element(name.clone())),
            Space::Type => Some(DataType::Type(name.clone())),
            _ => None,
        })
    }

    pub fn defines(&self, data_type: &DataType) -> bool {
        self.type_of(data_type).is_some()
    }

    /// Where a global element or type is defined. Built-in types have no place.
    pub fn place(&self, of: &DataType) -> Option<Place> {
        let component = match of {
            DataType::Message(_) => None,
            DataType::Element(name) => self.component(Space::Element, name),
            DataType::Type(name) => self.component(Space::Type, name),
        };
        component.map(Component::place)
    }

    /// The type of a global element, unless it has no name.
    pub fn element_type(&self, element: &QName) -> Option<QName> {
        self.type_of(&DataType::Element(element.clone()))?.name()
    }

    /// Whether a type, or the type of an element, is simple.
    pub fn is_simple(&self, data_type: &DataType) -> bool {
        self.type_of(data_type).is_some_and(|it| it.is_simple())
    }

    /// Nothing, unless the type is simple.
    pub fn primitive(&self, of: &DataType) -> Option<Primitive> {
        let derives_from = |base| self.derives(of, &QName::new(XSD, base));
        self.is_simple(of).then(|| {
            if derives_from("boolean") {
                Primitive::Boolean
            } else if ["decimal", "float", "double"].into_iter().any(derives_from) {
                Primitive::Number
            } else {
                Primitive::Other
            }
        })
    }

    /// Whether a type, or the type of an element, is `base` or derives from it.
    pub fn derives(&self, data_type: &DataType, base: &QName) -> bool {
        let mut lineage = self.type_of(data_type).into_iter().flat_map(Type::lineage);
        lineage.any(|it| it.name().as_ref() == Some(base))
    }

    /// An element's own name, then the heads of the substitution groups that it is in, the nearest first.
    pub fn substitution_heads(&self, element: &QName) -> Vec<QName> {
        let heads = self.component(Space::Element, element).into_iter();
        let heads = heads.flat_map(|it| it.heads().skip(1).filter_map(Component::name));
        std::iter::once(element.clone()).chain(heads).collect()
    }

    /// Whether an element is `head`, or may stand in its place.
    pub fn substitutes(&self, element: &QName, head: &QName) -> bool {
        self.substitution_heads(element).contains(head)
    }
}
