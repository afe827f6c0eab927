//! Ids for a process's elements. BPEL lets names repeat, or be left out, where a definition does not.

use std::collections::HashSet;

use foldhash::fast::FixedState;
use tabane_xml::Element;

use crate::declarations::{Declarations, Kind, Map, default_exchange_owner};
use crate::syntax::Bpel;

const HANDLERS: [&str; 5] = ["catch", "catchAll", "onAlarm", "onEvent", "onMessage"];
const LONGEST: usize = 200;

/// Names of which each is given out once.
#[derive(Default)]
pub struct Unique(Map<String, u32>);

impl Unique {
    pub fn claim(&mut self, wanted: &str) -> String {
        let wanted: String = wanted.chars().take(LONGEST).collect();
        let mut name = wanted.clone();
        while self.0.contains_key(&name) {
            let count = self.0.entry(wanted.clone()).or_insert(1);
            *count += 1;
            name = format!("{wanted}-{count}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

pub struct Names<'a> {
    taken: Unique,
    /// By the index of the element.
    ids: Map<usize, String>,
    elements: Map<String, Element<'a>>,
    /// The variable that holds the address of the partner links of each name.
    partners: Map<&'a str, String>,
    /// The variable that holds an event's message as it arrived.
    pub event: String,
    pub default_exchange: String,
    /// The indexes of the scopes whose default exchange is used.
    default_exchange_owners: HashSet<usize, FixedState>,
}

impl<'a> Names<'a> {
    pub fn new(process: Element<'a>, declarations: &Declarations<'a>) -> Self {
        let declared = |kind| declarations.all().iter().filter(move |it| it.kind == kind);
        let [mut variables, mut exchanges] = [Kind::Variable, Kind::MessageExchange]
            .map(|kind| Unique(declared(kind).map(|it| (it.name.to_owned(), 1)).collect()));
        let mut partners = Map::default();
        for link in declared(Kind::PartnerLink) {
            let claim = || variables.claim(&without_dots(link.name));
            partners.entry(link.name).or_insert_with(claim);
        }
        let is_answered = |&it: &Element<'a>| {
            let operation = declarations.interaction(it).map(|it| it.operation);
            it.kind() != "invoke" && operation.is_some_and(|it| it.output.is_some())
        };
        let unnamed = process
            .walk()
            .filter(|it| it.value("messageExchange").is_none());
        let owners = unnamed.filter(is_answered).map(default_exchange_owner);
        let mut names = Self {
            taken: Unique::default(),
            ids: Map::default(),
            elements: Map::default(),
            partners,
            event: variables.claim("event"),
            default_exchange: exchanges.claim("default"),
            default_exchange_owners: owners.map(Element::index).collect(),
        };
        // Whatever has a name keeps it if it can, and links first, since conditions use theirs.
        for link in declared(Kind::Link) {
            names.give(link.element, &without_dots(link.name));
        }
        let has_id = |it: &Element| it.is_activity() || HANDLERS.contains(&it.kind());
        let (named, unnamed): (Vec<_>, Vec<_>) =
            (process.walk().filter(has_id)).partition(|it| it.value("name").is_some());
        for element in named.into_iter().chain(unnamed) {
            names.give(element, element.value("name").unwrap_or(element.kind()));
        }
        names
    }

    fn give(&mut self, element: Element<'a>, wanted: &str) {
        let id = self.extra(element, wanted);
        self.ids.insert(element.index(), id);
    }

    /// An id for something that only serves an element.
    pub fn extra(&mut self, element: Element<'a>, wanted: &str) -> String {
        let id = self.taken.claim(wanted);
        self.elements.insert(id.clone(), element);
        id
    }

    pub fn id(&self, element: Element) -> String {
        self.ids.get(&element.index()).cloned().unwrap_or_default()
    }

    pub fn element(&self, id: &str) -> Option<Element<'a>> {
        self.elements.get(id).copied()
    }

    pub fn partner<'n>(&'n self, link: &'n str) -> &'n str {
        self.partners.get(link).map_or(link, String::as_str)
    }

    pub fn has_default_exchange(&self, scope: Element) -> bool {
        self.default_exchange_owners.contains(&scope.index())
    }
}

/// In XPath a dot comes before the name of a part.
fn without_dots(name: &str) -> String {
    name.replace('.', "_")
}
