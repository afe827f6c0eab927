//! Values that fit a schema, for a person to start from.

use tabane_xml::QName;
use tabane_xpath::{NodeId, Tree};

use super::{Component, Location, Primitive, Schemas, Space, Type, pattern};
use crate::namespaces::{XSD, XSI};
use crate::soap::Parts;
use crate::{DataType, Message, Services};

/// The pieces of a schema that one sample visits. After half of them it leaves out what is optional.
const MAX_STEPS: usize = 2_000;
const MAX_NESTING: usize = 60;
const MAX_LENGTH: usize = 1_000;

/// By built-in type. Others have the value of the type that they derive from.
const VALUES: [(&str, &str); 20] = [
    ("anyType", ""),
    ("anySimpleType", "text"),
    ("language", "en"),
    ("boolean", "true"),
    ("decimal", "1"),
    ("float", "1"),
    ("double", "1"),
    ("nonPositiveInteger", "-1"),
    ("duration", "P1D"),
    ("dateTime", "2030-01-01T00:00:00Z"),
    ("time", "12:00:00"),
    ("date", "2030-01-01"),
    ("gYearMonth", "2030-01"),
    ("gYear", "2030"),
    ("gMonthDay", "--01-01"),
    ("gDay", "---01"),
    ("gMonth", "--01"),
    ("hexBinary", "00"),
    ("base64Binary", "AA=="),
    ("anyURI", "urn:example"),
];

impl Services {
    /// A message whose parts have sample values.
    pub fn sample(&self, message: &Message) -> Parts {
        let parts = message.parts.iter();
        parts
            .map(|it| {
                (
                    it.name.clone(),
                    self.schemas.sample(&it.content, &it.holder()).to_xml(),
                )
            })
            .collect()
    }
}

impl Schemas {
    /// An element, or a value of a type in an element called `holder`. Optional content is there once, except where a
    /// type contains itself.
    pub fn sample(&self, of: &DataType, holder: &QName) -> Tree {
        let declaration = match of {
            DataType::Element(name) => self
                .component(Space::Element, name)
                .map(|it| self.concrete(it)),
            _ => None,
        };
        let name = declaration.and_then(Component::name);
        let tree = Tree::with_element(name.as_ref().unwrap_or(holder));
        let root = tree.element().id();
        let mut sampler = Sampler {
            schemas: self,
            tree,
            steps: 0,
            open: Vec::new(),
        };
        match (declaration, self.type_of(of)) {
            (Some(declaration), _) => sampler.fill(root, declaration),
            (None, Some(of)) => sampler.content(root, of),
            (None, None) => {}
        }
        sampler.tree
    }

    fn globals(&self, space: Space) -> impl Iterator<Item = Component<'_>> {
        let of_space = self
            .components
            .iter()
            .filter(move |((it, _), _)| *it == space);
        of_space
            .map(|(_, &location)| self.at(location))
            .filter(|&it| !is_abstract(it))
    }

    /// An element, or one that can stand for it if it is abstract.
    fn concrete<'a>(&'a self, element: Component<'a>) -> Component<'a> {
        let stands_for_it =
            |it: &Component| it.heads().any(|head| head.location() == element.location());
        let substitute =
            is_abstract(element).then(|| self.globals(Space::Element).find(stands_for_it));
        substitute.flatten().unwrap_or(element)
    }
}

fn is_abstract(component: Component) -> bool {
    matches!(component.attribute("abstract"), Some("true" | "1"))
}

struct Sampler<'a> {
    schemas: &'a Schemas,
    tree: Tree,
    steps: usize,
    /// The particles that are being written.
    open: Vec<Location>,
}

impl<'a> Sampler<'a> {
    fn fill(&mut self, at: NodeId, declaration: Component<'a>) {
        match declaration
            .attribute("fixed")
            .or(declaration.attribute("default"))
        {
            Some(value) => self.tree.set_text(at, value),
            None => self.content(at, declaration.declared_type()),
        }
    }

    fn content(&mut self, at: NodeId, mut of: Type<'a>) {
        if let Some(base) = of.clone().defined().filter(|&it| is_abstract(it)) {
            let derives = |&it: &Component| {
                Type::Defined(it)
                    .lineage()
                    .filter_map(Type::defined)
                    .any(|it| it.location() == base.location())
            };
            if let Some((derived, name)) = self
                .schemas
                .globals(Space::Type)
                .find(derives)
                .and_then(|it| Some((it, it.name()?)))
            {
                self.name_type(at, &name);
                of = Type::Defined(derived);
            }
        }
        let lineage: Vec<_> = of.clone().lineage().filter_map(Type::defined).collect();
        let holders = lineage.iter().map(|&it| it.derivation().unwrap_or(it));
        let extensions = holders
            .clone()
            .take_while(|it| it.kind() == "extension")
            .count();
        for (index, holder) in holders.enumerate().rev() {
            for child in holder
                .children()
                .filter(|it| index <= extensions || it.kind().starts_with("attribute"))
            {
                self.particle(at, child);
            }
        }
        if of.is_simple()
            || lineage
                .iter()
                .any(|it| it.child(&["simpleContent"]).is_some())
        {
            let text = self.text(of, 0);
            self.tree.set_text(at, &text);
        }
    }

    /// Adds an `xsi:type`. The tree declares the prefixes of names only, so the value's comes with a copy.
    fn name_type(&mut self, at: NodeId, name: &QName) {
        let (namespace, local) = (
            tabane_xml::escape(&name.namespace),
            tabane_xml::escape(&name.local),
        );
        let attributes = match &*namespace {
            "" => format!("xsi:type='{local}'"),
            _ => format!("xmlns:type='{namespace}' xsi:type='type:{local}'"),
        };
        if let Ok(typed) = Tree::parse(&format!("<value xmlns:xsi='{XSI}' {attributes}/>")) {
            self.tree.replace_properties(at, typed.element());
        }
    }

    fn particle(&mut self, at: NodeId, particle: Component<'a>) {
        let is_again = self.open.contains(&particle.location());
        let is_wanted = !is_again
            && self.steps < MAX_STEPS / 2
            && particle.kind() != "any"
            && particle.attribute("maxOccurs") != Some("0");
        let least = particle
            .attribute("minOccurs")
            .and_then(|it| it.parse().ok())
            .unwrap_or(1);
        self.open.push(particle.location());
        for _ in 0..least.max(usize::from(is_wanted)) {
            if self.steps >= MAX_STEPS || self.open.len() > MAX_NESTING {
                break;
            }
            self.steps += 1;
            self.once(at, particle);
        }
        self.open.pop();
    }

    fn once(&mut self, at: NodeId, particle: Component<'a>) -> Option<()> {
        let target = match particle.attribute("ref") {
            Some(written) => particle.find(Space::of(particle.element)?, written)?,
            None => particle,
        };
        match particle.kind() {
            "element" => {
                let declaration = self.schemas.concrete(target);
                let element = self.tree.append_element(at, &declaration.declared_name()?);
                self.fill(element, declaration);
            }
            "attribute" if particle.attribute("use") != Some("prohibited") => {
                let given = [particle, target]
                    .into_iter()
                    .find_map(|it| it.attribute("fixed").or(it.attribute("default")));
                let value =
                    given.map_or_else(|| self.text(target.declared_type(), 0), str::to_owned);
                self.tree
                    .set_attribute(at, &target.declared_name()?, &value);
            }
            "choice" => {
                let fresh = target
                    .children()
                    .find(|it| !self.open.contains(&it.location()));
                self.particle(at, fresh.or(target.children().next())?);
            }
            "any" => {
                let listed = particle
                    .attribute("namespace")
                    .and_then(|it| it.split_whitespace().next());
                let namespace = match listed {
                    Some("##targetNamespace") => &particle.schema().namespace,
                    Some("##local") => "",
                    None | Some("##any" | "##other") => "urn:example",
                    Some(namespace) => namespace,
                };
                self.tree.append_element(at, &QName::new(namespace, "any"));
            }
            "sequence" | "all" | "group" | "attributeGroup" => {
                target.children().for_each(|it| self.particle(at, it));
            }
            _ => {}
        }
        Some(())
    }

    fn text(&self, of: Type<'a>, depth: usize) -> String {
        let derivations: Vec<_> = of
            .clone()
            .lineage()
            .filter_map(Type::defined)
            .filter_map(Component::derivation)
            .collect();
        let facet = |kind: &str| {
            derivations
                .iter()
                .find_map(|it| it.child(&[kind])?.element.attribute("value"))
        };
        let size = |kind| {
            facet(kind)
                .or(facet("length"))
                .and_then(|it| it.trim().parse::<usize>().ok())
        };
        let (shortest, longest) = (
            size("minLength").unwrap_or(0).min(MAX_LENGTH),
            size("maxLength").unwrap_or(MAX_LENGTH),
        );
        let fitted = |usual: usize| usual.min(longest).max(shortest);
        let matching = facet("pattern").and_then(|it| {
            let samples = [1, shortest, 0]
                .into_iter()
                .filter_map(|usually| pattern::sample(it, usually));
            samples.min_by_key(|it| !(shortest..=longest).contains(&it.chars().count()))
        });
        if let Some(text) = facet("enumeration").map(str::to_owned).or(matching) {
            return text;
        }
        if let Some(last) = derivations
            .last()
            .filter(|it| matches!(it.kind(), "list" | "union") && depth < 3)
        {
            let member = last
                .attribute("memberTypes")
                .and_then(|it| last.find_type(it.split_whitespace().next()?));
            let item = member
                .or_else(|| last.type_in("itemType"))
                .map(|it| self.text(it, depth + 1));
            let count = if last.kind() == "list" {
                fitted(1).min(MAX_NESTING)
            } else {
                1
            };
            return vec![item.unwrap_or_default(); count].join(" ");
        }
        let built_in = of
            .lineage()
            .filter_map(|it| it.name())
            .filter(|it| it.namespace == XSD);
        let built_in: Vec<_> = built_in.collect();
        let value = built_in
            .iter()
            .find_map(|name| VALUES.iter().find(|(it, _)| *it == name.local));
        let (kind, usual) = value.copied().unwrap_or_default();
        let primitive = built_in
            .first()
            .and_then(|it| self.schemas.primitive(&DataType::Type(it.clone())));
        if let Some(bound) = facet("minInclusive").or(facet("maxInclusive")) {
            return bound.to_owned();
        }
        let number = |kind| facet(kind).and_then(|it| it.trim().parse::<f64>().ok());
        match (kind, number("minExclusive"), number("maxExclusive")) {
            (_, Some(low), Some(high)) if high - low <= 1.0 => ((low + high) / 2.0).to_string(),
            (_, Some(low), _) if primitive == Some(Primitive::Number) => (low + 1.0).to_string(),
            (_, _, Some(high)) if primitive == Some(Primitive::Number) => (high - 1.0).to_string(),
            ("hexBinary", ..) => usual.repeat(fitted(1)),
            ("base64Binary", ..) => {
                "AAAA".repeat(fitted(1) / 3) + ["", "AA==", "AAA="][fitted(1) % 3]
            }
            _ if built_in.iter().any(|it| it.local == "ID") => format!("id{}", self.steps),
            ("anySimpleType" | "anyURI", ..) => {
                usual.chars().cycle().take(fitted(usual.len())).collect()
            }
            _ => usual.to_owned(),
        }
    }
}
