//! The ends of links, and the boundaries that they cross.

use std::collections::BTreeMap;

use tabane_model::Quoted;
use tabane_xml::Element;

use super::{Checker, contains, is_handler, line, owner_of};
use crate::declarations::{Declaration, Kind, Map};
use crate::syntax::Bpel;

/// A link with the activities at its ends.
pub(super) struct Link<'a> {
    pub declaration: Declaration<'a>,
    pub source: Element<'a>,
    pub target: Element<'a>,
}

/// By the index of a link, the activities at one of its ends.
type Ends<'a> = BTreeMap<usize, Vec<Element<'a>>>;

impl<'a> Checker<'a> {
    /// Gives the links that have both ends.
    pub(super) fn links(&mut self) -> Vec<Link<'a>> {
        let sources = self.ends(&["source"], "SA00068");
        let targets = self.ends(&["target"], "SA00069");
        let (mut links, mut connected) = (Vec::new(), Map::default());
        for &declaration in self
            .declarations
            .all()
            .iter()
            .filter(|it| it.kind == Kind::Link)
        {
            let (element, name) = (declaration.element, Quoted(declaration.name));
            let [source, target] =
                [(&sources, "source"), (&targets, "target")].map(|(ends, end)| {
                    let found = ends.get(&element.index()).map_or(&[][..], Vec::as_slice);
                    if found.len() != 1 {
                        let message =
                            format!("the link {name} needs one {end}, and has {}", found.len());
                        self.error(element, "SA00066", message);
                    }
                    found.first().copied()
                });
            let Some((source, target)) = source.zip(target) else {
                continue;
            };
            if let Some(other) = connected.insert((source.index(), target.index()), name.0) {
                let message = format!("{} connects the same activities as {name}", Quoted(other));
                self.error(element, "SA00067", message);
            }
            links.push(Link {
                declaration,
                source,
                target,
            });
        }
        links.iter().for_each(|link| self.handler_boundaries(link));
        links
    }

    fn ends(&mut self, kind: &'static [&str; 1], repeated: &'static str) -> Ends<'a> {
        let mut ends = Ends::new();
        for end in self.all(kind) {
            let Some((name, activity)) = end.value("linkName").zip(end.ancestors().nth(1)) else {
                continue;
            };
            let link = self.declarations.find(Kind::Link, name, end);
            let name = Quoted(name);
            let Some(link) = link else {
                self.error(
                    end,
                    "SA00065",
                    format!("no flow around this activity declares the link {name}"),
                );
                continue;
            };
            let known = ends.entry(link.element.index()).or_default();
            if known.last() == Some(&activity) {
                self.error(
                    end,
                    repeated,
                    format!("the activity is already a {} of {name}", end.kind()),
                );
                continue;
            }
            known.push(activity);
            let mut crossed = activity.ancestors().take_while(|&it| it != link.owner);
            let is_closed = |it: &Element| {
                matches!(
                    it.kind(),
                    "while" | "repeatUntil" | "forEach" | "eventHandlers" | "compensationHandler"
                )
            };
            if let Some(closed) = crossed.find(is_closed) {
                let (kind, line) = (closed.kind(), line(closed));
                let message = format!(
                    "{name} is used in the <{kind}> on line {line}, so a flow in there must declare it"
                );
                self.error(end, "SA00070", message);
            }
        }
        ends
    }

    fn handler_boundaries(&mut self, link: &Link) {
        let stays =
            |&handler: &Element| owner_of(handler).is_some_and(|it| contains(it, link.target));
        let entered = handlers_around(link.target, link.source).next();
        let left = handlers_around(link.source, link.target).find(stays);
        let name = Quoted(link.declaration.name);
        let message = match (entered.map(line), left.map(line)) {
            (Some(line), _) => {
                format!("the link {name} cannot lead into the handler on line {line}")
            }
            (_, Some(line)) => format!(
                "the link {name} leaves the handler on line {line}, so it must also leave its scope"
            ),
            _ => return,
        };
        self.error(link.target, "SA00071", message);
    }
}

/// The fault and termination handlers that hold one activity and not the other.
fn handlers_around<'a>(inside: Element<'a>, outside: Element) -> impl Iterator<Item = Element<'a>> {
    let is_open = |it: &Element| is_handler(*it) && it.kind() != "compensationHandler";
    inside
        .ancestors()
        .filter(is_open)
        .filter(move |&it| !contains(it, outside))
}
