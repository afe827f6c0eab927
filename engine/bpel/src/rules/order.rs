//! What must come before what: cycles of links and of scopes, and what may precede the start.

use tabane_model::{Digraph, Quoted};
use tabane_xml::Element;

use super::links::Link;
use super::{Checker, is_handler, line};
use crate::declarations::Map;
use crate::syntax::Bpel;

/// Two moments for each element, its beginning and its end, and the moments that directly follow each.
struct Moments {
    graph: Digraph,
    /// Each scope is a single moment, and what it holds is a graph apart.
    closes_scopes: bool,
}

impl Moments {
    fn new(elements: &[Element], links: &[Link], closes_scopes: bool) -> Self {
        let count = elements.last().map_or(0, |it| 2 * it.index() + 2);
        let mut moments = Self {
            graph: Digraph::new(count),
            closes_scopes,
        };
        for &activity in elements.iter().filter(|it| it.is_activity()) {
            let (begin, end) = (begin(activity), moments.end(activity));
            moments.graph.add(begin, end);
            let parent = activity.ancestors().find(|it| it.is_activity());
            if let Some(parent) = parent.filter(|&it| !moments.is_closed(it)) {
                moments.graph.add(self::begin(parent), begin);
                moments.graph.add(end, moments.end(parent));
            }
            if activity.kind() == "sequence" {
                let pairs = activity.activities().zip(activity.activities().skip(1));
                pairs.for_each(|(first, second)| moments.put(first, second));
            }
        }
        for link in links {
            let ends = match closes_scopes {
                true => as_peers(link.source, link.target),
                false => Some((link.source, link.target)),
            };
            ends.into_iter()
                .for_each(|(source, target)| moments.put(source, target));
        }
        moments
    }

    fn is_closed(&self, activity: Element) -> bool {
        self.closes_scopes && activity.kind() == "scope"
    }

    fn end(&self, activity: Element) -> u32 {
        begin(activity) + u32::from(!self.is_closed(activity))
    }

    fn put(&mut self, first: Element, second: Element) {
        self.graph.add(self.end(first), begin(second));
    }
}

fn begin(activity: Element) -> u32 {
    2 * activity.index() as u32
}

fn is_in_handler(activity: Element) -> bool {
    (activity.ancestors()).any(|it| is_handler(it) || it.kind() == "eventHandlers")
}

/// Two activities, or the scopes that stand for them in the innermost scope that holds both.
fn as_peers<'a>(first: Element<'a>, second: Element<'a>) -> Option<(Element<'a>, Element<'a>)> {
    let [first, second] = [first, second].map(|activity| {
        let scopes = activity.ancestors().filter(|it| it.kind() == "scope");
        [activity].into_iter().chain(scopes).collect::<Vec<_>>()
    });
    let mut inward = first.into_iter().rev().zip(second.into_iter().rev());
    inward.find(|(first, second)| first != second)
}

impl Checker<'_> {
    pub(super) fn order(&mut self, links: &[Link]) {
        let moments = Moments::new(self.elements, links, false);
        self.starts_come_first(&moments.graph, links);
        if !links.is_empty() && !self.has_cycles(&moments, links) {
            self.peer_scopes(links);
        }
    }

    fn has_cycles(&mut self, moments: &Moments, links: &[Link]) -> bool {
        let (cycles, count) = (moments.graph.components(), self.findings.len());
        let cycle = |moment| cycles[moment as usize];
        for link in links
            .iter()
            .filter(|it| cycle(moments.end(it.source)) == cycle(begin(it.target)))
        {
            let name = Quoted(link.declaration.name);
            let message =
                format!("the link {name} is part of a cycle: its source waits for its target");
            self.error(link.declaration.element, "SA00072", message);
        }
        self.findings.len() > count
    }

    fn peer_scopes(&mut self, links: &[Link]) {
        let cycles = Moments::new(self.elements, links, true).graph.components();
        let mut first_on_cycle = Map::default();
        for scope in self.all(&["scope"]) {
            let first = *first_on_cycle
                .entry(cycles[begin(scope) as usize])
                .or_insert(scope);
            if first != scope {
                let message = format!(
                    "this scope and the one on line {} each wait for something in the other, so there is no order in \
                     which to compensate them",
                    line(first)
                );
                self.error(scope, "SA00082", message);
            }
        }
    }

    fn starts_come_first(&mut self, graph: &Digraph, links: &[Link]) {
        let starts = self.elements.iter().filter(|it| it.is_start_activity());
        let mut later: Vec<_> = starts.flat_map(|&it| graph.successors(begin(it))).collect();
        if later.is_empty() {
            return;
        }
        later.extend(
            links
                .iter()
                .filter(|it| is_in_handler(it.source))
                .map(|it| begin(it.target)),
        );
        let mut search = graph.search();
        for moment in later {
            search.spread(graph, moment, &|_| true);
        }
        for &activity in self.elements.iter().filter(|it| it.is_activity()) {
            let is_later = search.has_reached(begin(activity)) || is_in_handler(activity);
            let kind = activity.kind();
            let early =
                || format!("this <{kind}> would run before a message has started the process");
            match (activity.is_start_activity(), is_later, kind) {
                (true, true, _) => {
                    let message = format!(
                        "the process has started before this <{kind}>, so it cannot have createInstance=\"yes\""
                    );
                    self.error(activity, "SA00056", message);
                }
                (true, ..) | (_, true, _) | (.., "scope" | "flow" | "sequence") => {}
                // It is also what an unknown extension becomes, which may come first.
                (.., "empty") => self.warn(activity, "SA00056", early()),
                _ => self.error(activity, "SA00056", early()),
            }
        }
    }
}
