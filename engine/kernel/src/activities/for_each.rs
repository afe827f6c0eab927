//! `forEach`: one repetition for each item, in turn or all at once.

use tabane_expr::Value;
use tabane_model::program::{ForEach, Items};

use crate::activation::{Activation, ForEachFrame, Frame, Slot};
use crate::arena::List;
use crate::step::{Action, Halt, Outcome, Step};
use crate::variables::{Location, in_formula};

/// What a repetition that is about to end means for its loop.
pub(crate) struct Repetition {
    collected: Option<Value>,
    counts: bool,
    satisfies: bool,
}

impl Step<'_> {
    pub(crate) fn begin_for_each(&mut self, slot: Slot, for_each: &ForEach) -> Outcome {
        let (items, total) = match &for_each.items {
            Items::List(formula) => {
                let list = self.evaluate(slot, formula, &[])?;
                let problem = || {
                    in_formula(
                        formula,
                        &format!("expected a list, found {}", list.type_name()),
                    )
                };
                let total = list.as_list().ok_or_else(problem)?.len() as i128;
                (list, total)
            }
            Items::Range { from, to } => {
                let (from, to) = (
                    self.evaluate_integer(slot, from)?,
                    self.evaluate_integer(slot, to)?,
                );
                (
                    Value::Int(from),
                    (i128::from(to) - i128::from(from) + 1).max(0),
                )
            }
        };
        let limit = if for_each.parallel {
            crate::MAX_LIVE_ACTIVITIES
        } else {
            u32::MAX
        };
        let total = u32::try_from(total)
            .ok()
            .filter(|&total| total <= limit)
            .ok_or_else(|| {
                Halt::failure(format!(
                    "this forEach may repeat at most {limit} times, and would repeat {total} times"
                ))
            })?;
        let needed = for_each
            .complete_after
            .as_ref()
            .map(|formula| self.evaluate_integer(slot, formula))
            .transpose()?;
        let needed = needed.map(|needed| {
            u32::try_from(needed)
                .ok()
                .filter(|&needed| needed <= total)
                .ok_or_else(|| {
                    Halt::fault(
                        "invalidBranchCondition",
                        format!("{needed} of {total} repetitions cannot complete"),
                    )
                })
        });
        let needed = needed.transpose()?;
        self.stage_counters(
            slot,
            for_each,
            [
                0,
                if for_each.parallel {
                    total
                } else {
                    total.min(1)
                },
                total,
            ],
        )?;

        self.write_staged(slot)?;
        let items = self.arena.cell_for(items);
        let satisfied = needed == Some(0);
        let frame = ForEachFrame {
            items,
            total,
            started: 0,
            completed: 0,
            counted: 0,
            needed,
            satisfied,
        };
        self.arena.at(slot)?.frame = Frame::ForEach(Box::new(frame));
        self.schedule_next(slot, Action::Advance)
    }

    /// The total is written once, at the start.
    fn stage_counters(&mut self, slot: Slot, for_each: &ForEach, counts: [u32; 3]) -> Outcome {
        let targets = for_each.counters.iter().flatten();
        for (target, count) in targets.zip(counts).take(if counts[0] == 0 { 3 } else { 2 }) {
            self.stage_target(slot, target, Value::Int(count.into()), &[])?;
        }
        Ok(())
    }

    pub(crate) fn advance_for_each(
        &mut self,
        slot: Slot,
        for_each: &ForEach,
        is_idle: bool,
    ) -> Outcome {
        let frame = self.arena.repetitions(slot)?;
        let remaining = frame.total - frame.completed;
        if let Some(needed) = frame.needed
            && !frame.satisfied
            && frame.counted + remaining < needed
            && (remaining == 0 || for_each.complete_when.is_none())
        {
            let message = format!(
                "{needed} repetitions had to succeed, and at most {} can",
                frame.counted + remaining
            );
            return Err(Halt::fault("completionConditionFailure", message));
        }
        if !frame.satisfied && frame.started < frame.total && (is_idle || for_each.parallel) {
            return self.start_repetition(slot, for_each);
        }
        if !is_idle {
            return Ok(());
        }
        if let Some((_, target)) = &for_each.collect {
            let list = self.collected(slot)?;
            list.check_limits()?;
            self.stage_target(slot, target, list, &[])?;
            self.write_staged(slot)?;
        }
        self.complete(slot)
    }

    fn start_repetition(&mut self, slot: Slot, for_each: &ForEach) -> Outcome {
        self.arena.check_room()?;
        let frame = self.arena.repetitions(slot)?;
        let position = frame.started;
        frame.started += 1;
        if for_each.parallel {
            self.schedule_next(slot, Action::Advance)?;
        }
        let child = self.spawn(slot, for_each.body)?;
        self.arena.at(child)?.position = position;
        self.write_item(slot, for_each.item, child)?;
        self.write_index(slot, for_each.index, child)
    }

    pub(crate) fn write_item(&mut self, slot: Slot, variable: Option<u32>, child: Slot) -> Outcome {
        if let Some(variable) = variable {
            let position = self.arena.get(child)?.position;
            let items = self.arena.repetitions(slot)?.items.clone();
            let item = match self.arena.value_of(items)? {
                Value::Int(first) => Value::Int(first + i64::from(position)),
                list => list
                    .as_list()
                    .and_then(|list| list.get(position as usize))
                    .ok_or(Halt::Corrupt)?
                    .clone(),
            };
            self.write(Location::Declared(child, variable), item, slot)?;
        }
        Ok(())
    }

    pub(crate) fn write_index(
        &mut self,
        slot: Slot,
        variable: Option<u32>,
        child: Slot,
    ) -> Outcome {
        if let Some(variable) = variable {
            let position = self.arena.get(child)?.position;
            self.write(
                Location::Declared(child, variable),
                Value::Int(position.into()),
                slot,
            )?;
        }
        Ok(())
    }

    pub(crate) fn evaluate_repetition(
        &mut self,
        child: Slot,
        for_each: &ForEach,
    ) -> Outcome<Repetition> {
        let slot = self.arena.parent(child)?;
        let collected = for_each
            .collect
            .as_ref()
            .map(|(value, _)| self.evaluate(child, value, &[]))
            .transpose()?;
        let took_fault =
            matches!(&self.arena.get(child)?.frame, Frame::Scope(scope) if scope.fault.is_some());
        let counts = !(for_each.successful_only && took_fault);

        let &mut ForEachFrame {
            total,
            completed,
            counted,
            needed,
            ..
        } = self.arena.repetitions(slot)?;
        let mut satisfies = needed.is_some_and(|needed| counted + u32::from(counts) >= needed);
        let completed = completed + 1;
        let active = if for_each.parallel {
            total - completed
        } else {
            0
        };
        // The next of serial repetitions reads the counters too, and counts itself as active.
        let counted_active = if for_each.parallel { active } else { 1 };
        self.stage_counters(slot, for_each, [completed, counted_active, total])?;
        if let Some(condition) = &for_each.complete_when {
            satisfies |= self.test(
                child,
                condition,
                &[completed, active, total].map(|count| Value::Int(count.into())),
            )?;
        }
        Ok(Repetition {
            collected,
            counts,
            satisfies,
        })
    }

    pub(crate) fn count_repetition(&mut self, child: Slot, repetition: Repetition) -> Outcome {
        let slot = self.arena.parent(child)?;
        self.write_staged(slot)?;
        if let Some(value) = repetition.collected {
            let mut entry = Activation::entry(Frame::Collected(value));
            entry.position = self.arena.get(child)?.position;
            let entry = self.arena.insert(entry)?;
            self.arena.link(slot, List::Kept, None, entry)?;
        }
        let frame = self.arena.repetitions(slot)?;
        frame.completed += 1;
        frame.counted += u32::from(repetition.counts);
        if repetition.satisfies {
            frame.satisfied = true;
            self.cancel_children(slot, Some(child))?;
        }
        Ok(())
    }

    /// The values of the repetitions that completed, in the order of their items.
    fn collected(&mut self, slot: Slot) -> Outcome<Value> {
        let mut values = vec![None; self.arena.repetitions(slot)?.started as usize];
        for entry in self.arena.list(slot, List::Kept)? {
            let Activation {
                frame: Frame::Collected(value),
                position,
                ..
            } = self.arena.get(entry)?
            else {
                return Err(Halt::Corrupt);
            };
            *values.get_mut(*position as usize).ok_or(Halt::Corrupt)? = Some(value.clone());
        }
        Ok(values.into_iter().flatten().collect::<Vec<_>>().into())
    }
}
