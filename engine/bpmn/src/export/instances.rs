//! `forEach`, as a multi-instance activity.

use tabane_expr::Expression;
use tabane_model::definition::{Activity, Assignment, ForEach, Kind};

use super::Exporter;
use super::canvas::Piece;
use super::expressions::{identifier, reads, renamed};
use super::tag::Tag;
use crate::translate::{FLOWABLE_COUNTS, STANDARD_COUNTS, as_template};

/// Whether it keeps its counts where a multi-instance activity does anyway.
pub fn has_usual_counters(each: &ForEach) -> bool {
    let names = each
        .counters
        .as_ref()
        .map(|it| [&*it.completed, &it.active, &it.total]);
    names.is_some_and(|it| it == FLOWABLE_COUNTS || it == STANDARD_COUNTS)
}

impl<'d> Exporter<'d> {
    pub(super) fn for_each(&mut self, activity: &'d Activity, each: &'d ForEach) -> Piece {
        let Some(collect) = &each.collect else {
            let tag = self.instances(activity, each, &[]);
            return self.step(tag);
        };
        // Not by an aggregation, which would keep all that an instance writes to that instance.
        let list = identifier(&[&activity.id, "collected"]);
        let (so_far, index) = (
            format!("coalesce({list}, [])"),
            each.index.as_deref().unwrap_or("loopCounter"),
        );
        let add = [Assignment {
            to: list.clone(),
            value: format!("append({so_far}, [{index}, {}])", collect.value),
        }];
        let keep = [Assignment {
            to: collect.to.clone(),
            value: format!("map(sort({so_far}, it -> it[0]), it -> it[1])"),
        }];
        let tag = self.boxed(activity, true, &mut |this| {
            this.declare_helper(&activity.id, &list);
            let tag = this.instances(activity, each, &add);
            let (first, second) = (this.step(tag), this.writes(&activity.id, &keep));
            this.chain(first, second)
        });
        self.step(tag)
    }

    /// Each instance ends with `writes`.
    fn instances(
        &mut self,
        activity: &'d Activity,
        each: &'d ForEach,
        writes: &[Assignment],
    ) -> Tag {
        self.context.can_be_canceled |= each.parallel;
        self.context.each = &activity.id;
        let (id, condition) = (&activity.id, self.completion(activity, each));
        let mut opened = None;
        if let Kind::Scope(scope) = &each.body.kind {
            let is_read =
                |source: &String| scope.variables.iter().any(|it| reads(source, &it.name));
            let loss = "the variables of the body are gone by then";
            self.omit_if(condition.iter().any(is_read), id, "completeWhen", loss);
            if writes.iter().any(|it| is_read(&it.value)) {
                opened = each.body.handlers.is_empty().then_some(scope);
                self.omit_if(opened.is_none(), id, "collect", loss);
            }
        }
        let mut tag = self.boxed(activity, false, &mut |this| {
            let body = match opened {
                Some(scope) => {
                    this.omit_scope_settings(&each.body.id, scope);
                    this.declare(&each.body.id, &scope.variables);
                    let (first, body) = (
                        this.initial_values(id, &scope.variables, false),
                        this.activity(&scope.body),
                    );
                    this.chain(first, body)
                }
                None => this.activity(&each.body),
            };
            let last = this.writes(id, if body.is_dead_end() { &[] } else { writes });
            this.chain(body, last)
        });
        let mut settings = Tag::new("multiInstanceLoopCharacteristics")
            .with("isSequential", (!each.parallel).to_string())
            .maybe("flowable:elementVariable", each.item.as_deref())
            .maybe("flowable:elementIndexVariable", each.index.as_deref());
        let (from, to) = (
            each.from.as_deref().unwrap_or("1"),
            each.to.as_deref().unwrap_or("0"),
        );
        match &each.list {
            Some(list) => settings.set("flowable:collection", as_template(list)),
            None if from == "1" && each.item.is_none() => settings
                .children
                .push(Tag::formula("loopCardinality", as_template(to))),
            None => settings.set(
                "flowable:collection",
                as_template(&format!("range({from}, ({to}) + 1)")),
            ),
        }
        settings
            .children
            .extend(condition.map(|it| Tag::formula("completionCondition", as_template(&it))));
        tag.children.insert(0, settings);
        tag
    }

    fn completion(&mut self, activity: &Activity, each: &ForEach) -> Option<String> {
        let id = &activity.id;
        if each.successful_only {
            self.omit(
                id,
                "successfulOnly",
                "every repetition that completes is counted",
            );
        }
        if each.counters.is_some() && !has_usual_counters(each) {
            self.omit(
                id,
                "counters",
                "the counts are in nrOfCompletedInstances, nrOfActiveInstances and nrOfInstances",
            );
        }
        let count = |name: &str| {
            let position = ["completed", "active", "total"]
                .iter()
                .position(|&it| it == name);
            Some(FLOWABLE_COUNTS[position.filter(|_| each.counters.is_none())?].to_owned())
        };
        let when = each.complete_when.as_ref().map(|it| renamed(it, &count));
        let Some(enough) = &each.complete_after else {
            return when;
        };
        let number = Expression::parse(enough)
            .ok()
            .and_then(|it| it.constant()?.to_int().ok());
        let caveat = match number {
            Some(1..) => "having too few repetitions is no fault",
            _ => "it is evaluated after each repetition, and having too few is no fault",
        };
        self.omit(id, "completeAfter", caveat);
        let test = format!("{} >= ({enough})", FLOWABLE_COUNTS[0]);
        Some(when.map_or(test.clone(), |when| format!("({when}) || {test}")))
    }
}
