//! Reads the definitions of one WSDL file.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use tabane_xml::{Element, QName};

use crate::load::{Reader, children, defined_twice};
use crate::namespaces::{PARTNER_LINK_TYPES, PROPERTIES, WSDL};
use crate::{
    Alias, DataType, Flaw, Message, Operation, Part, PartnerLinkType, Place, PortType, Property,
    Query, Services, target_namespace,
};

impl Reader<'_> {
    pub fn definition(&mut self, element: Element) -> Option<()> {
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
}
