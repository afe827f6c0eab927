//! Flows, switches and loops.

use tabane_expr::Purpose;

use super::formula::blank;
use super::variables::Implicit;
use super::{At, Compiler};
use crate::definition::{self as d, ValueType};
use crate::program::{Case, Flow, ForEach, Formula, Items, NodeId, NodeKind, While};

impl<'d> Compiler<'d> {
    pub(super) fn flow(&mut self, node: NodeId, flow: &'d d::Flow, at: At<'d>) -> NodeKind {
        let branches = self.children(&flow.branches, "branches", at);
        let first = self.links.len() as u32;
        for (link, at) in at.each("links", &flow.links) {
            self.claim_connection_id(&link.id, at);
            self.links.push((node, link, at));
        }
        let links = first..self.links.len() as u32;
        NodeKind::Flow(Flow { branches, links })
    }

    pub(super) fn switch(&mut self, switch: &'d d::Switch, at: At<'d>) -> NodeKind {
        if switch.cases.is_empty() {
            self.error(at.key("cases"), "empty", "the switch has no cases")
                .suggest("Add a case.");
        }
        let mut cases = Vec::new();
        for (case, at) in at.each("cases", &switch.cases) {
            cases.push(Case {
                when: Some(self.condition(&case.when, &[], at.key("when"))),
                body: self.child(&case.body, at.key("body")),
            });
        }
        if let Some(otherwise) = &switch.otherwise {
            let body = self.child(otherwise, at.key("otherwise"));
            cases.push(Case { when: None, body });
        }
        NodeKind::Switch(cases)
    }

    pub(super) fn repeat(&mut self, repeat: &'d d::While, at: At<'d>) -> NodeKind {
        NodeKind::While(While {
            condition: self.condition(&repeat.condition, &[], at.key("condition")),
            test: repeat.test,
            body: self.child(&repeat.body, at.key("body")),
        })
    }

    pub(super) fn for_each(&mut self, for_each: &'d d::ForEach, at: At<'d>) -> NodeKind {
        let mut implicit = Vec::new();
        implicit.extend(Implicit::of(&for_each.item, "item", at));
        if self.program.language.is_some() && for_each.list.is_none() {
            // What is copied to a counter must stay a number, or it would no longer select by position.
            let counter_type = Some("type {http://www.w3.org/2001/XMLSchema}unsignedInt");
            implicit.iter_mut().for_each(|it| it.xml = counter_type);
        }
        implicit.extend(Implicit::of(&for_each.index, "index", at));
        let body = self.body_with(&for_each.body, &implicit, "#repetition", at);
        NodeKind::ForEach(self.around_repetition(for_each, body, at))
    }

    #[inline(never)]
    fn around_repetition(
        &mut self,
        source: &'d d::ForEach,
        body: NodeId,
        at: At<'d>,
    ) -> Box<ForEach> {
        let outside = self.scope;
        if self.program[body].as_scope().is_some() {
            self.scope = Some(body);
        }
        let counts: &[&str] = match source.counters {
            Some(_) => &[],
            None => &["completed", "active", "total"],
        };
        let complete_when = (source.complete_when.as_ref())
            .map(|when| self.condition(when, counts, at.key("completeWhen")));
        let collected = (source.collect.as_ref())
            .map(|collect| self.formula(&collect.value, &[], at.key("collect").key("value")));
        self.scope = outside;
        let list = (source.collect.as_ref())
            .map(|collect| self.target(&collect.to, &[], at.key("collect").key("to")));
        if source.successful_only && source.complete_after.is_none() {
            let advice = "Add `completeAfter`, or remove this.";
            self.no_effect(at.key("successfulOnly"), "without `completeAfter`", advice);
        }
        Box::new(ForEach {
            items: self.items(source, at),
            item: source.item.as_ref().map(|_| 0),
            index: source
                .index
                .as_ref()
                .map(|_| u32::from(source.item.is_some())),
            parallel: source.parallel,
            complete_when,
            complete_after: self.count(&source.complete_after, at.key("completeAfter")),
            successful_only: source.successful_only,
            collect: collected.zip(list),
            counters: source.counters.as_ref().map(|it| {
                [
                    ("completed", &it.completed),
                    ("active", &it.active),
                    ("total", &it.total),
                ]
                .map(|(key, place)| self.target(place, &[], at.key("counters").key(key)))
            }),
            body,
        })
    }

    fn items(&mut self, source: &'d d::ForEach, at: At<'d>) -> Items {
        let list = self.optional_formula(&source.list, at.key("in"));
        let from = self.count(&source.from, at.key("from"));
        let to = self.count(&source.to, at.key("to"));
        match (list, from, to) {
            (Some(list), None, None) => {
                self.check_constant_type(&list, ValueType::List, at.key("in"));
                Items::List(list)
            }
            (None, Some(from), Some(to)) => Items::Range { from, to },
            _ => {
                self.error(
                    at,
                    "invalid-items",
                    "a forEach needs either `in`, or `from` and `to`",
                )
                .suggest("Give `in` for a list, or both `from` and `to` for a range.");
                Items::List(blank())
            }
        }
    }

    fn count(&mut self, source: &Option<String>, at: At<'d>) -> Option<Formula> {
        let formula = self.formula_for(Purpose::Count, source.as_ref()?, &[], at);
        self.check_constant(&formula, at, "Give a whole number.", |value| {
            value.to_int().map(drop)
        });
        Some(formula)
    }
}
