//! Link events, which pair up by name within one process or sub-process.

use tabane_model::Quoted;
use tabane_xml::Element;

use super::events::EVENT;
use super::graph::{Graph, trigger};
use super::{Checker, Force, Map};
use crate::Bpmn;

/// One end of a link.
struct End<'a> {
    event: Element<'a>,
    definition: Element<'a>,
    name: &'a str,
}

impl<'a> Checker<'a, '_> {
    pub(super) fn links(&mut self, container: Element<'a>, graph: &Graph<'a>) {
        let ends = |kind| {
            container.all(kind).filter_map(|event| {
                let mut definitions = graph.node(event).definitions.iter();
                let definition = *definitions.find(|&&it| trigger(it) == "link")?;
                let name = definition.value("name").unwrap_or_default();
                Some(End {
                    event,
                    definition,
                    name,
                })
            })
        };
        let mut thrown = Map::<&str, Vec<End>>::default();
        for end in ends("intermediateThrowEvent") {
            thrown.entry(end.name).or_default().push(end);
        }
        let mut caught = Map::default();
        for end in ends("intermediateCatchEvent") {
            if caught.insert(end.name, end.event).is_some() {
                let says = "is a second event that catches";
                self.link(Force::ToRun, &end, says, "Rename one of the links.");
            } else if let Some(sources) = thrown.get(end.name) {
                self.mutual_references(sources, &end);
            } else {
                let advice = "Add a throwing link of that name to the same process or sub-process.";
                self.link(Force::Standard, &end, "has nothing that throws", advice);
            }
        }
        for end in ends("intermediateThrowEvent").filter(|it| !caught.contains_key(it.name)) {
            let advice = "Add a catching link of that name to the same process or sub-process.";
            self.link(Force::ToRun, &end, "has nothing that catches", advice);
        }
    }

    /// Many tools go by names alone. Where the ends also refer to each other, both must agree with the names.
    fn mutual_references(&mut self, sources: &[End<'a>], target: &End<'a>) {
        let listed = self.partners(target, "source");
        for source in sources {
            let named = self.partners(source, "target");
            let is_listed = listed.binary_search(&source.definition.index()).is_ok();
            let (force, says) = match named[..] {
                [] if listed.is_empty() => continue,
                [one] if one != target.definition.index() => {
                    (Force::ToRun, "has a <target> that does not catch")
                }
                [_] if is_listed => continue,
                _ => (Force::Standard, "disagrees with the event that catches"),
            };
            let advice =
                "Make <target> and <source> name each other's definitions, or remove both.";
            self.link(force, source, says, advice);
        }
    }

    /// The sorted indexes of the definitions that an end refers to. A shared definition speaks for no one event.
    fn partners(&self, end: &End<'a>, kind: &'static str) -> Vec<usize> {
        if end.definition.parent() != Some(end.event) {
            return Vec::new();
        }
        let found = end
            .definition
            .all(kind)
            .filter_map(|it| self.file.find(it.text()));
        let links = found.filter(|it| it.kind() == "linkEventDefinition");
        let mut indexes: Vec<_> = links.map(Element::index).collect();
        indexes.sort_unstable();
        indexes
    }

    fn link(&mut self, force: Force, end: &End, says: &str, advice: &str) {
        let says = format!("{says} the link {}", Quoted(end.name));
        self.problem(force, end.event, EVENT, &says, advice);
    }
}
