//! Flows and their links.
//!
//! A link is a flow between parallel gateways, which always carries a token. If any link of a flow can be false,
//! each also has a variable for its value, and a gateway before its target tests the join.

use tabane_model::Quoted;
use tabane_model::definition::{Activity, Assignment, Flow, JoinFailure, Kind, Link};

use super::canvas::{Lead, Piece};
use super::expressions::{identifier, renamed};
use super::{Exporter, Set};
use crate::search::contains;

/// The links that meet at an activity.
#[derive(Default)]
pub struct Linked<'d> {
    incoming: Vec<&'d Link>,
    outgoing: Vec<&'d Link>,
    has_values: bool,
}

/// What has been drawn of a link so far.
pub type LinkEnds = (Lead, Option<String>);

fn variable(link: &Link) -> String {
    identifier(&["link", &link.id])
}

/// The activities that get a token whenever the flow runs, and in the same sub-process.
fn collect_reached<'d>(
    activities: &'d [Activity],
    skippable: &Set<&str>,
    reached: &mut Set<&'d str>,
) {
    for activity in activities {
        reached.insert(&activity.id);
        let inner = match &activity.kind {
            _ if !activity.handlers.is_empty() || skippable.contains(&*activity.id) => continue,
            Kind::Sequence(sequence) => &sequence.steps,
            Kind::Flow(flow) if flow.links.is_empty() => &flow.branches,
            _ => continue,
        };
        collect_reached(inner, skippable, reached);
    }
}

impl<'d> Exporter<'d> {
    pub(super) fn parallel(&mut self, activity: &'d Activity, flow: &'d Flow) -> Piece {
        self.context.can_be_canceled |= flow.branches.len() > 1;
        if flow.links.is_empty() {
            return self.branches(activity, flow);
        }
        let has_values = flow.links.iter().any(|it| it.when.is_some())
            || contains(activity, &|it| it.join.is_some());
        let skippable = flow.links.iter().filter(|_| has_values).map(|it| &*it.to);
        let mut reached = Set::default();
        collect_reached(&flow.branches, &skippable.collect(), &mut reached);
        let is_kept = |link: &&Link| reached.contains(&*link.from) && reached.contains(&*link.to);
        let (kept, lost): (Vec<_>, Vec<_>) = flow.links.iter().partition(is_kept);
        for link in lost {
            let (from, to) = (Quoted(&link.from), Quoted(&link.to));
            self.omit(&link.id, "", &format!("{to} does not wait for {from}: a flow cannot enter or leave a scope, or what may not run"));
        }
        for &link in &kept {
            let new = || Linked {
                has_values,
                ..Linked::default()
            };
            self.linked
                .entry(&link.from)
                .or_insert_with(new)
                .outgoing
                .push(link);
            self.linked
                .entry(&link.to)
                .or_insert_with(new)
                .incoming
                .push(link);
        }
        let mut build = |this: &mut Self| {
            let piece = this.branches(activity, flow);
            for &link in &kept {
                this.draw_link(link, has_values);
            }
            piece
        };
        if !has_values {
            return build(self);
        }
        let tag = self.boxed(activity, true, &mut build);
        self.step(tag)
    }

    fn draw_link(&mut self, link: &Link, has_value: bool) {
        if has_value {
            self.declare_helper(&link.id, &variable(link));
        }
        let Some((lead @ Some(_), Some(target))) = self.link_ends.remove(&*link.id) else {
            return self.omit(
                &link.id,
                "",
                "it is left out, since one of its ends never completes or runs",
            );
        };
        self.connect(lead, &target);
        self.label(lead, &link.id, &link.name);
    }

    fn branches(&mut self, activity: &'d Activity, flow: &'d Flow) -> Piece {
        if flow.branches.len() < 2 {
            return flow
                .branches
                .first()
                .map(|it| self.activity(it))
                .unwrap_or_default();
        }
        let (gateway, mut ends) = (self.fork("parallelGateway", activity), Vec::new());
        for branch in &flow.branches {
            let lead = self.leave(&gateway);
            ends.push(self.after(lead, Some(branch)));
        }
        if ends.contains(&None) {
            ends.drain(..)
                .for_each(|end| self.finish(end, &activity.id));
        }
        Piece {
            exit: self.join("parallelGateway", &activity.id, ends),
            entry: Some(gateway),
        }
    }

    /// Puts the gateways for an activity's links around it.
    pub(super) fn linked(&mut self, activity: &'d Activity, mut piece: Piece) -> Piece {
        let Some(links) = self.linked.remove(&*activity.id) else {
            return piece;
        };
        let id = &activity.id;
        if links.has_values && !piece.is_dead_end() {
            let value = |link: &&Link| Assignment {
                to: variable(link),
                value: link
                    .when
                    .as_deref()
                    .map_or("true".to_owned(), |it| format!("boolean({it})")),
            };
            let values = self.writes(id, &links.outgoing.iter().map(value).collect::<Vec<_>>());
            piece = self.chain(piece, values);
        }
        if !links.incoming.is_empty() {
            if links.has_values {
                piece = self.tested(activity, &links.incoming, piece);
            }
            let gate = self.helper("parallelGateway", id, "await");
            let gate = self.step(gate);
            for link in links.incoming {
                self.link_ends
                    .entry(&link.id)
                    .or_default()
                    .1
                    .clone_from(&gate.entry);
            }
            piece = self.chain(gate, piece);
        }
        if !links.outgoing.is_empty() && !piece.is_dead_end() {
            let fork = self.helper("parallelGateway", id, "done");
            let fork = self.step(fork);
            for link in links.outgoing {
                let lead = self.leave(fork.entry.as_deref().unwrap_or_default());
                self.link_ends.entry(&link.id).or_default().0 = lead;
            }
            piece = self.chain(piece, fork);
        }
        piece
    }

    fn tested(&mut self, activity: &Activity, incoming: &[&Link], piece: Piece) -> Piece {
        let is_true = |link: &&Link| format!("{} == true", variable(link));
        let condition = match &activity.join {
            Some(join) => renamed(join, &|name| {
                let link = incoming.iter().find(|link| link.id == name);
                Some(link.map_or("true".to_owned(), |it| format!("({})", is_true(it))))
            }),
            None => incoming
                .iter()
                .map(is_true)
                .collect::<Vec<_>>()
                .join(" || "),
        };
        let test = self.gateway("exclusiveGateway", &activity.id, "test");
        let (run, mut skip) = (
            self.leave_if(&test, &condition),
            self.leave_otherwise(&test),
        );
        if self.context.join_failure == JoinFailure::Fault {
            let end = self
                .helper("endEvent", &activity.id, "failure")
                .with("name", "joinFailure");
            let end = end.containing(self.error(Some("joinFailure")));
            let end = self.step(end);
            skip = self.then(skip, end);
        }
        let ends = vec![self.then(run, piece), skip];
        Piece {
            exit: self.merge(&activity.id, ends),
            entry: Some(test),
        }
    }
}
