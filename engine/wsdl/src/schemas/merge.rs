//! All schemas as one, in one namespace, because the validator reads what a schema imports only from disk.
//!
//! Each name gets the number of its real namespace in front. Groups are written out where they are used, and types
//! without a name get one, so the order of definitions does not matter.

use std::collections::{BTreeMap, BTreeSet};

use tabane_xml::{MAX_BYTES, QName, XML_NAMESPACE, escape};

use super::{BUILT_IN, Component, Location, Schemas, Space, Type};
use crate::namespaces::XSD;

pub const MERGED: &str = "urn:tabane:merged";
/// In front of a type's name, it names an element of that type.
pub const VALUE: &str = "value--";
/// Groups inside one another, which also ends a cycle of them.
const MAX_NESTING: usize = 100;

/// How names are written in the merged schema.
#[derive(Debug, Default)]
pub struct Names {
    numbers: BTreeMap<String, usize>,
    /// The elements and attributes that are declared anywhere. Others keep their names, for wildcards to judge.
    pub declared: BTreeSet<(Space, QName)>,
}

impl Names {
    pub fn of(&self, name: &QName) -> String {
        match self.numbers.get(&name.namespace) {
            Some(number) => format!("ns{number}--{}", name.local),
            None => name.local.clone(),
        }
    }

    /// A message of the validator, with the real names.
    pub fn restored(&self, message: &str) -> String {
        let message = message
            .replace(&format!("{{{MERGED}}}"), "")
            .replace(VALUE, "");
        self.numbers
            .iter()
            .fold(message, |message, (namespace, number)| {
                message.replace(
                    &format!("ns{number}--"),
                    &QName::new(namespace, "").to_string(),
                )
            })
    }
}

pub fn merge(schemas: &Schemas) -> Result<(String, Names), String> {
    let namespaces = schemas.schemas.iter().map(|it| it.namespace.clone());
    let namespaces: BTreeSet<_> = namespaces.chain([String::new()]).collect();
    let mut merger = Merger {
        schemas,
        text: format!(
            "<xs:schema xmlns:xs='{XSD}' xmlns='{MERGED}' xmlns:merged='{MERGED}' targetNamespace='{MERGED}' elementFormDefault='qualified'>"
        ),
        names: Names {
            numbers: namespaces.into_iter().zip(0..).collect(),
            ..Names::default()
        },
        seen_types: BTreeSet::new(),
        waiting_types: Vec::new(),
    };
    merger.all()?;
    Ok((merger.text + "</xs:schema>", merger.names))
}

pub struct Merger<'a> {
    schemas: &'a Schemas,
    pub text: String,
    names: Names,
    seen_types: BTreeSet<Location>,
    waiting_types: Vec<Component<'a>>,
}

pub type Attributes<'a> = BTreeMap<&'a str, String>;

impl<'a> Merger<'a> {
    fn all(&mut self) -> Result<(), String> {
        for name in BUILT_IN.iter().flat_map(|(_, names)| names.split(' ')) {
            self.text += &format!("<xs:element name='{VALUE}{name}' type='xs:{name}'/>");
        }
        for number in 0..self.names.numbers.len() {
            self.text += &format!("<xs:element name='any{number}' abstract='true'/>");
        }
        for (&(space, _), &location) in &self.schemas.components {
            let component = self.schemas.at(location);
            match space {
                Space::Element | Space::Attribute => self.write(component, Attributes::new(), 0)?,
                Space::Type => {
                    let name = self.type_name(Type::Defined(component));
                    self.text +=
                        &format!("<xs:element name='{VALUE}{0}' type='{0}'/>", escape(name));
                }
                Space::Group | Space::AttributeGroup => {}
            }
        }
        while let Some(component) = self.waiting_types.pop() {
            let name = self.type_name(Type::Defined(component));
            self.write(component, Attributes::from([("name", name)]), 0)?;
        }
        Ok(())
    }

    pub fn type_name(&mut self, it: Type<'a>) -> String {
        let component = match it {
            Type::BuiltIn(name) => return format!("xs:{name}"),
            Type::Defined(component) => component,
        };
        let location @ (schema, index) = component.location();
        if self.seen_types.insert(location) {
            self.waiting_types.push(component);
        }
        let is_current = |name: &QName| {
            self.schemas
                .component(Space::Type, name)
                .is_some_and(|it| it.location() == location)
        };
        let name = component.name().filter(is_current);
        name.map_or_else(
            || format!("unnamed-{schema}-{index}"),
            |it| self.names.of(&it),
        )
    }

    /// The name of the type that an attribute names or that is written inside. One that is not defined keeps its own.
    pub fn type_in(&mut self, component: Component<'a>, attribute: &str) -> Option<String> {
        let found = component.type_in(attribute).map(|it| self.type_name(it));
        found.or_else(|| {
            Some(
                self.names
                    .of(&component.resolve(component.attribute(attribute)?)?),
            )
        })
    }

    /// `attributes` take the place of its own.
    fn write(
        &mut self,
        component: Component<'a>,
        mut attributes: Attributes<'a>,
        depth: usize,
    ) -> Result<(), String> {
        if depth > MAX_NESTING || self.text.len() > MAX_BYTES {
            return Err(format!(
                "{}: groups contain themselves, or grow too large",
                component.place()
            ));
        }
        for it in component
            .element
            .attributes()
            .filter(|it| it.namespace.is_empty() && it.name != "xmlns")
        {
            attributes
                .entry(it.name)
                .or_insert_with(|| it.value.to_owned());
        }
        let kind = component.kind();
        let mut set = |name, value: Option<String>| attributes.extend(value.map(|it| (name, it)));
        match kind {
            "group" | "attributeGroup" => return self.group(component, attributes, depth),
            "any" => {
                self.wildcard(component, attributes);
                return Ok(());
            }
            "element" | "attribute" => self.declaration(component, &mut attributes),
            "restriction" => set("base", self.type_in(component, "base")),
            "list" => set("itemType", self.type_in(component, "itemType")),
            "selector" | "field" => set("xpath", Some(self.path(component))),
            "anyAttribute" => set("namespace", Some("##any".to_owned())),
            _ => {}
        }
        if let Some(block) = component.schema().root().attribute("blockDefault")
            && matches!(kind, "element" | "complexType")
        {
            attributes.entry("block").or_insert(block.to_owned());
        }
        if kind == "complexType" {
            return self.complex_type(component, attributes);
        }
        // The validator reports what is missing from a group in an optional sequence, unless that is an alternative.
        let has_groups =
            kind == "sequence" && component.children().any(|it| it.kind() != "element");
        let occurs = has_groups
            .then(|| occurs(&mut attributes))
            .filter(|it| !it.is_empty());
        occurs.iter().for_each(|it| self.open("choice", it));
        self.open(kind, &attributes);
        let children = component
            .children()
            .filter(|it| Space::of(it.element) != Some(Space::Type));
        self.write_all(children, depth)?;
        self.text += &format!("</xs:{kind}>");
        occurs.inspect(|_| self.text += "</xs:choice>");
        Ok(())
    }

    pub fn write_all(
        &mut self,
        all: impl IntoIterator<Item = Component<'a>>,
        depth: usize,
    ) -> Result<(), String> {
        (all.into_iter()).try_for_each(|it| self.write(it, Attributes::new(), depth + 1))
    }

    pub fn open(&mut self, kind: &str, attributes: &Attributes) {
        self.text += &format!("<xs:{kind}");
        for (name, value) in attributes {
            self.text += &format!(" {name}='{}'", escape(value));
        }
        self.text.push('>');
    }

    fn group(
        &mut self,
        reference: Component<'a>,
        mut attributes: Attributes<'a>,
        depth: usize,
    ) -> Result<(), String> {
        let written = attributes.remove("ref").unwrap_or_default();
        let group = Space::of(reference.element).and_then(|it| reference.find(it, &written));
        let group = group
            .ok_or_else(|| format!("{}: the group {written} is not defined", reference.place()))?;
        (group.children()).try_for_each(|it| self.write(it, attributes.clone(), depth + 1))
    }

    fn declaration(&mut self, component: Component<'a>, attributes: &mut Attributes<'a>) {
        let Some((space, name)) = Space::of(component.element).zip(component.declared_name())
        else {
            return;
        };
        let is_plain = space == Space::Attribute
            && name.namespace.is_empty()
            && component.attribute("ref").is_none();
        if name.namespace == XML_NAMESPACE && self.schemas.component(space, &name).is_none() {
            return;
        }
        let merged = self.names.of(&name);
        if let Some(reference) = attributes.get_mut("ref") {
            *reference = merged;
            return;
        }
        let head = component.heads().nth(1).and_then(Component::name);
        let typed = component
            .heads()
            .find(|it| it.type_in("type").is_some() || it.attribute("type").is_some());
        attributes.extend(
            typed
                .and_then(|it| self.type_in(it, "type"))
                .map(|it| ("type", it)),
        );
        if space == Space::Element && component.is_global() {
            let any = || {
                format!(
                    "any{}",
                    self.names.numbers.get(&name.namespace).unwrap_or(&0)
                )
            };
            attributes.insert(
                "substitutionGroup",
                head.map_or_else(any, |it| self.names.of(&it)),
            );
        }
        if !is_plain {
            attributes.extend([("name", merged), ("form", "qualified".to_owned())]);
            self.names.declared.insert((space, name));
        }
    }

    /// A choice of the wildcard itself, for undeclared elements, and of the declared ones of each namespace that it
    /// allows. Those are the substitution group of an element `anyN`.
    fn wildcard(&mut self, any: Component<'a>, mut attributes: Attributes<'a>) {
        let (allowed, own) = (
            any.attribute("namespace").unwrap_or("##any"),
            &any.schema().namespace,
        );
        let allows = |namespace: &String| {
            allowed.split_whitespace().any(|it| match it {
                "##any" => false,
                "##other" => namespace != own && !namespace.is_empty(),
                "##targetNamespace" => namespace == own,
                "##local" => namespace.is_empty(),
                listed => namespace == listed,
            })
        };
        let numbers = self.names.numbers.iter().filter(|(it, _)| allows(it));
        let heads: String = numbers
            .map(|(_, number)| format!("<xs:element ref='any{number}'/>"))
            .collect();
        if heads.is_empty() {
            self.open("any", &attributes);
            self.text += "</xs:any>";
            return;
        }
        self.open("choice", &occurs(&mut attributes));
        self.text += &heads;
        attributes.insert("namespace", allowed.replace("##targetNamespace", own));
        self.open("any", &attributes);
        self.text += "</xs:any></xs:choice>";
    }

    /// The path of an identity constraint, in which a name without a prefix has no namespace.
    fn path(&self, component: Component) -> String {
        let path = component.attribute("xpath").unwrap_or_default();
        let steps = path.split_inclusive(['/', '|']).map(|step| {
            let written = step.trim_end_matches(['/', '|']).trim();
            let bare = written.trim_start_matches('@');
            let name = QName::resolve(bare, |prefix| {
                component
                    .element
                    .namespace_of(prefix)
                    .filter(|_| !prefix.is_empty())
            });
            match name.filter(|it| bare == written || !it.namespace.is_empty()) {
                Some(name) => step.replace(bare, &format!("merged:{}", self.names.of(&name))),
                None => step.to_owned(),
            }
        });
        steps.collect()
    }
}

fn occurs<'a>(attributes: &mut Attributes<'a>) -> Attributes<'a> {
    let names = ["minOccurs", "maxOccurs"].into_iter();
    names.filter_map(|it| attributes.remove_entry(it)).collect()
}
