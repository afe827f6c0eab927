//! Declarations, and the WSDL and schema definitions that they use.

use std::collections::{BTreeMap, BTreeSet};

use tabane_model::Quoted;
use tabane_wsdl::{Alias, DataType, Message, Place, PortType};
use tabane_xml::{Element, QName};

use super::{Checker, line, structure};
use crate::Version;
use crate::declarations::{Declaration, Kind};
use crate::syntax::{Bpel, XPATH};

impl<'a> Checker<'a> {
    pub(super) fn names(&mut self) {
        let mut port_types = BTreeMap::new();
        for &declaration in self.declarations.all() {
            self.is_unique(declaration);
            match declaration.kind {
                Kind::Variable => self.declared_variable(declaration),
                Kind::PartnerLink => port_types.extend(self.partner_link(declaration.element)),
                Kind::CorrelationSet => self.correlation_set(declaration.element),
                Kind::MessageExchange | Kind::Link => {}
            }
        }
        self.port_types(&port_types);
        for alias in self.services.aliases.values() {
            let language = alias.query.as_ref().and_then(|it| it.language.as_deref());
            if let Some(language) = language.filter(|it| !XPATH.contains(it)) {
                self.error_at(
                    &alias.place,
                    "SA00004",
                    structure::unknown_language(language),
                );
            }
        }
    }

    fn is_unique(&mut self, it: Declaration<'a>) {
        let first = self.declarations.find(it.kind, it.name, it.owner);
        let Some(first) = first.filter(|&first| first != it) else {
            return;
        };
        let (rule, noun) = match (it.kind, first.element.kind()) {
            (Kind::Variable, "forEach") => ("SA00076", "counter"),
            (Kind::Variable, "onEvent" | "fromPart") => ("SA00086", "event's variable"),
            (Kind::Variable, _) => ("SA00023", "variable"),
            (Kind::PartnerLink, _) => ("SA00018", "partner link"),
            (Kind::CorrelationSet, _) => ("SA00044", "correlation set"),
            (Kind::MessageExchange, _) => ("structure", "message exchange"),
            (Kind::Link, _) => ("SA00064", "link"),
        };
        let (name, line) = (Quoted(it.name), line(first.element));
        let message = format!("the {noun} on line {line} is already called {name}");
        self.error(it.element, rule, message);
    }

    fn declared_variable(&mut self, variable: Declaration<'a>) {
        let (element, name) = (variable.element, Quoted(variable.name));
        if variable.name.contains('.') {
            self.error(
                element,
                "SA00024",
                format!("the variable {name} has a dot in its name"),
            );
        }
        let types = ["messageType", "type", "element"].map(|it| element.attribute(it));
        if element.kind() == "variable" && types.iter().flatten().count() != 1 {
            let message = format!("{name} needs exactly one of messageType, type and element");
            self.error(element, "SA00025", message);
        }
        if let Some(data_type) = self.declarations.type_of(variable) {
            self.needs(&self.sources.place(element), &data_type);
        }
    }

    /// Reports what is not defined of a type that is used at `place`.
    pub(super) fn needs(&mut self, place: &Place, data_type: &DataType) {
        if let DataType::Message(name) = data_type
            && let Some(Message { parts, .. }) = self.services.messages.get(name)
        {
            (parts.iter()).for_each(|part| self.needs(&part.place, &part.content));
        } else if !self.services.defines(data_type) {
            self.not_imported(place, &data_type.to_string());
        }
    }

    fn not_imported(&mut self, place: &Place, what: &str) {
        self.error_at(place, "SA00010", format!("no imported file defines {what}"));
    }

    /// Gives the port types of its roles.
    fn partner_link(&mut self, link: Element) -> Vec<(&'a QName, &'a PortType)> {
        let roles = ["myRole", "partnerRole"].map(|it| link.value(it));
        if roles == [None, None] {
            self.error(
                link,
                "SA00016",
                "a partner link needs a myRole, a partnerRole or both",
            );
        }
        if roles[1].is_none() && link.attribute("initializePartnerRole").is_some() {
            self.error(link, "SA00017", "initializePartnerRole needs a partnerRole");
        }
        let Some(name) = link.reference("partnerLinkType") else {
            return Vec::new();
        };
        let Some(link_type) = self.services.partner_link_types.get(&name) else {
            self.not_imported(
                &self.sources.place(link),
                &format!("the partner link type {name}"),
            );
            return Vec::new();
        };
        let port_types = roles.into_iter().flatten().filter_map(|role| {
            let Some(port_type) = link_type.roles.get(role) else {
                self.error(
                    link,
                    "SA00010",
                    format!("{name} has no role {}", Quoted(role)),
                );
                return None;
            };
            self.services
                .port_types
                .get_key_value(port_type)
                .or_else(|| {
                    self.not_imported(&link_type.place, &format!("the port type {port_type}"));
                    None
                })
        });
        port_types.collect()
    }

    fn port_types(&mut self, used: &BTreeMap<&QName, &PortType>) {
        // A BPEL4WS process sees all files, and has not chosen to import them.
        let counts =
            |it: &&PortType| self.sources.version == Version::V2 || used.contains_key(&it.name);
        let imported: Vec<_> = self.services.port_types.values().filter(counts).collect();
        for (name, place) in imported.iter().flat_map(|it| &it.outbound) {
            let message = format!("the operation {} sends before it receives", Quoted(name));
            self.error_at(place, "SA00001", message);
        }
        for (name, place) in imported.iter().flat_map(|it| &it.overloaded) {
            let message = format!(
                "the port type has several operations called {}",
                Quoted(name)
            );
            self.error_at(place, "SA00002", message);
        }
        if self.sources.version == Version::V2 {
            self.rival_operations(used);
        }
    }

    /// Two files of one namespace that describe an operation differently are most likely two versions of a service,
    /// unless the process uses both.
    fn rival_operations(&mut self, used: &BTreeMap<&QName, &PortType>) {
        let interactions = self
            .elements
            .iter()
            .filter_map(|&it| self.declarations.interaction(it));
        let called: BTreeMap<_, _> = interactions
            .map(|it| {
                (
                    (&it.port_type.name.namespace, &it.operation.name),
                    it.operation,
                )
            })
            .collect();
        let unused = self.services.port_types.values();
        for port_type in unused.filter(|it| !used.contains_key(&it.name)) {
            for rival in &port_type.operations {
                if let Some(it) = called.get(&(&port_type.name.namespace, &rival.name))
                    && it.place.file != rival.place.file
                    && it.input != rival.input
                {
                    let (name, place) = (Quoted(&it.name), &it.place);
                    let message = format!("the operation {name} has another input at {place}");
                    self.error_at(&rival.place, "SA00014", message);
                }
            }
        }
    }

    fn correlation_set(&mut self, set: Element) {
        for name in properties_of(set).collect::<BTreeSet<_>>() {
            if let Some(content) = self.property(set, &name)
                && self.services.defines(content)
                && !self.services.schemas.is_simple(content)
            {
                let message = format!("the property {name} has {content}, which is not simple");
                self.error(set, "SA00045", message);
            }
        }
    }

    /// What a property that is used at `at` holds.
    pub(super) fn property(&mut self, at: Element, name: &QName) -> Option<&'a DataType> {
        let Some(property) = self.services.properties.get(name) else {
            self.not_imported(&self.sources.place(at), &format!("the property {name}"));
            return None;
        };
        self.needs(&property.place, &property.content);
        Some(&property.content)
    }

    /// Checks that a variable of this type has the property.
    pub(super) fn has_alias(&mut self, at: Element, property: &QName, of: &DataType) {
        self.is_alias(at, self.services.alias(property, of), property, of);
    }

    pub(super) fn is_alias(
        &mut self,
        at: Element,
        found: Option<&Alias>,
        property: &QName,
        of: &DataType,
    ) -> bool {
        let Some(alias) = found else {
            let message = format!("no imported file gives {property} an alias for {of}");
            self.error(at, "SA00021", message);
            return false;
        };
        if let Some((message, part)) = self
            .services
            .messages
            .get(of.name())
            .zip(alias.part.as_ref())
            && message.part(part).is_none()
        {
            self.error_at(&alias.place, "SA00010", no_such_part(message, part));
        }
        true
    }

    /// The type of a variable that is used at `at`.
    pub(super) fn variable(&mut self, at: Element<'a>, name: &str) -> Option<DataType> {
        if let Some(variable) = self.declarations.find(Kind::Variable, name, at) {
            return self.declarations.type_of(variable);
        }
        let scopes = at
            .ancestors()
            .filter(|it| matches!(it.kind(), "scope" | "process"));
        let mut events = scopes.flat_map(|it| it.list("eventHandlers"));
        let has_it = |&event: &Element<'a>| {
            self.declarations
                .find(Kind::Variable, name, event)
                .is_some()
        };
        let name = Quoted(name);
        match events.find(has_it).map(line) {
            Some(line) => {
                let message =
                    format!("the variable {name} exists only in the handler on line {line}");
                self.error(at, "SA00095", message);
            }
            None => self.error(
                at,
                "undeclared",
                format!("no variable {name} is declared here"),
            ),
        }
        None
    }
}

pub(super) fn properties_of(set: Element<'_>) -> impl Iterator<Item = QName> {
    let written = set.value("properties").unwrap_or_default();
    written
        .split_whitespace()
        .filter_map(move |it| set.resolve(it))
}

pub(super) fn no_such_part(message: &Message, part: &str) -> String {
    format!("the message {} has no part {}", message.name, Quoted(part))
}
