//! Complex types in the merged schema, in the forms that the validator gets right.

use super::merge::{Attributes, Merger};
use super::{Component, Type};

impl<'a> Merger<'a> {
    pub fn complex_type(
        &mut self,
        it: Component<'a>,
        mut attributes: Attributes<'a>,
    ) -> Result<(), String> {
        if it.child(&["simpleContent"]).is_some() {
            return self.simple_content(it, &attributes);
        }
        if extended(it).any(says_mixed) {
            attributes.insert("mixed", "true".to_owned());
        }
        self.open("complexType", &attributes);
        let all = extended(it).find_map(particle).filter(|&it| is_all(it));
        let derivation = it.derivation();
        let kind = derivation
            .filter(|_| all.is_none())
            .map_or("restriction", Component::kind);
        if let Some(derivation) = derivation {
            self.derive("complexContent", kind, derivation);
        }
        // It joins the content of a type and of its extension only if each is in a plain sequence.
        self.text += "<xs:sequence>";
        self.write_all(particle(it).filter(|_| all.is_none()), 0)?;
        self.text += "</xs:sequence>";
        self.write_all(own_attributes(it), 0)?;
        derivation.inspect(|_| self.text += &format!("</xs:{kind}></xs:complexContent>"));
        // It sees an `all` only out here, where that takes the place of the sequence.
        self.write_all(all, 0)?;
        self.text += "</xs:complexType>";
        Ok(())
    }

    fn derive(&mut self, content: &str, kind: &str, derivation: Component<'a>) {
        let base = self.type_in(derivation, "base").unwrap_or_default();
        self.text += &format!("<xs:{content}>");
        self.open(kind, &Attributes::from([("base", base)]));
    }

    /// The validator skips the facets of a complex type, so they go into a simple type which that extends.
    fn simple_content(
        &mut self,
        it: Component<'a>,
        attributes: &Attributes<'a>,
    ) -> Result<(), String> {
        let lineage: Vec<_> = Type::Defined(it).lineage().collect();
        let complex = lineage
            .iter()
            .filter_map(|it| it.clone().defined())
            .filter(|it| it.kind() == "complexType");
        let Some(derivation) = it.derivation().filter(|_| facets(it).next().is_none()) else {
            let (schema, index) = it.location();
            let mut base = lineage
                .iter()
                .find(|it| it.is_simple())
                .map_or("xs:string".to_owned(), |it| self.type_name(it.clone()));
            for (level, restricted) in complex.clone().rev().enumerate() {
                let name = format!("facets-{schema}-{index}-{level}");
                self.text += &format!("<xs:simpleType name='{name}'>");
                self.open(
                    "restriction",
                    &Attributes::from([("base", std::mem::replace(&mut base, name))]),
                );
                self.write_all(facets(restricted), 0)?;
                self.text += "</xs:restriction></xs:simpleType>";
            }
            self.open("complexType", attributes);
            self.text += &format!("<xs:simpleContent><xs:extension base='{base}'>");
            self.write_all(complex.flat_map(own_attributes), 0)?;
            self.text += "</xs:extension></xs:simpleContent></xs:complexType>";
            return Ok(());
        };
        self.open("complexType", attributes);
        self.derive("simpleContent", derivation.kind(), derivation);
        self.write_all(own_attributes(it), 0)?;
        self.text += &format!(
            "</xs:{}></xs:simpleContent></xs:complexType>",
            derivation.kind()
        );
        Ok(())
    }
}

/// What a complex type says itself.
fn members(complex_type: Component<'_>) -> impl Iterator<Item = Component<'_>> {
    complex_type.derivation().unwrap_or(complex_type).children()
}

fn is_attribute(member: &Component) -> bool {
    matches!(
        member.kind(),
        "attribute" | "attributeGroup" | "anyAttribute"
    )
}

fn own_attributes(complex_type: Component<'_>) -> impl Iterator<Item = Component<'_>> {
    members(complex_type).filter(is_attribute)
}

fn facets(complex_type: Component<'_>) -> impl Iterator<Item = Component<'_>> {
    members(complex_type).filter(|it| it.attribute("value").is_some())
}

fn particle(complex_type: Component) -> Option<Component> {
    members(complex_type).find(|it| matches!(it.kind(), "sequence" | "choice" | "all" | "group"))
}

fn is_all(it: Component) -> bool {
    let group = it
        .attribute("ref")
        .and_then(|name| it.find(super::Space::Group, name));
    group.and_then(particle).unwrap_or(it).kind() == "all"
}

/// A type, and those whose content it has by extending them.
fn extended(complex_type: Component<'_>) -> impl Iterator<Item = Component<'_>> {
    let mut extends = true;
    let lineage = Type::Defined(complex_type)
        .lineage()
        .filter_map(Type::defined);
    lineage.take_while(move |it| {
        std::mem::replace(
            &mut extends,
            it.derivation().is_some_and(|it| it.kind() == "extension"),
        )
    })
}

fn says_mixed(complex_type: Component) -> bool {
    let mut places = [complex_type]
        .into_iter()
        .chain(complex_type.child(&["complexContent"]));
    places.any(|it| matches!(it.attribute("mixed"), Some("true" | "1")))
}
