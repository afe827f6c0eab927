//! Correlation sets: the keys by which messages find an instance.

use tabane_expr::{EvalError, Text, Value};
use tabane_model::definition::Initiate;
use tabane_model::program::{Correlation, Declared, Formula, Listener};

use crate::activation::{CorrelationKey, Frame, Slot};
use crate::effect::Effect;
use crate::event::Event;
use crate::step::{Halt, Outcome, Step};
use crate::variables::in_formula;

/// A key that a set takes, if the rest of the action succeeds.
pub(crate) struct Initiation {
    scope: Slot,
    set: Declared,
    key: Text,
}

impl<'a> Step<'a> {
    fn current_key(&mut self, from: Slot, set: Declared) -> Outcome<Option<Text>> {
        let scope = self.scope_instance(from, set.scope)?;
        let key = self
            .arena
            .scope(scope)?
            .keys
            .get(set.slot as usize)
            .ok_or(Halt::Corrupt)?;
        Ok(key.as_ref().map(|key| key.text.clone()))
    }

    fn set_name(&self, set: Declared) -> Outcome<&'a Text> {
        Ok(&self
            .scope_node(set.scope)?
            .correlation_sets
            .get(set.slot as usize)
            .ok_or(Halt::Corrupt)?
            .name)
    }

    fn violation(&self, set: Declared, problem: &str) -> Halt {
        match self.set_name(set) {
            Ok(name) => Halt::fault(
                "correlationViolation",
                format!("the correlation set {name} {problem}"),
            ),
            Err(halt) => halt,
        }
    }

    pub(crate) fn evaluate_key(
        &mut self,
        from: Slot,
        formula: &Formula,
        given: &[Value],
    ) -> Outcome<Text> {
        match self.evaluate(from, formula, given)? {
            Value::Null => Err(in_formula(formula, &"expected a key, found null")),
            value => Ok(value.to_key()),
        }
    }

    pub(crate) fn plan_initiation(
        &mut self,
        from: Slot,
        set: Declared,
        key: Text,
    ) -> Outcome<Initiation> {
        if self.arena.host.is_key_taken(set, &key) {
            let name = self.set_name(set)?;
            let message =
                format!("another instance holds the key {key} of the correlation set {name}");
            return Err(EvalError::named("correlationViolation", message).into());
        }
        Ok(Initiation {
            scope: self.scope_instance(from, set.scope)?,
            set,
            key,
        })
    }

    /// Checks a message against the sets that it uses, and returns the keys that it gives them.
    pub(crate) fn correlate(
        &mut self,
        from: Slot,
        uses: &[Correlation],
        on_result: bool,
        message: &Value,
    ) -> Outcome<Vec<Initiation>> {
        let mut initiations = Vec::new();
        for correlation in uses
            .iter()
            .filter(|correlation| correlation.on_result == on_result)
        {
            let set = correlation.set;
            let key = self.evaluate_key(from, &correlation.key, std::slice::from_ref(message))?;
            match (self.current_key(from, set)?, correlation.initiate) {
                (None, Initiate::No) => return Err(self.violation(set, "has no key yet")),
                (None, _) => initiations.push(self.plan_initiation(from, set, key)?),
                // A job that is asked for again gave the set its key the first time.
                (Some(_), Initiate::Yes)
                    if !matches!(self.arena.get(from)?.frame, Frame::Reopening(_)) =>
                {
                    return Err(self.violation(set, "has a key already"));
                }
                (Some(held), _) if held != key => {
                    return Err(self.violation(
                        set,
                        &format!("has the key {held}, and the message has {key}"),
                    ));
                }
                (Some(_), _) => {}
            }
        }
        Ok(initiations)
    }

    pub(crate) fn initiate(&mut self, initiations: Vec<Initiation>) -> Outcome {
        for Initiation { scope, set, key } in initiations {
            let frame = self.arena.scope_mut(scope)?;
            let place = frame.keys.get_mut(set.slot as usize).ok_or(Halt::Corrupt)?;
            if place.is_some() {
                continue;
            }
            *place = Some(CorrelationKey {
                text: key.clone(),
                claimed: true,
            });
            if frame.has_early_listeners {
                self.reopen_listeners(scope, set)?;
            }
            self.note_key(scope, set, key.clone(), true)?;
            self.emit(Effect::Claim { set, key });
        }
        Ok(())
    }

    /// Lets whatever began to listen before the set had a key listen with that key.
    fn reopen_listeners(&mut self, scope: Slot, set: Declared) -> Outcome {
        for slot in self.arena.subtree(scope)? {
            let uses_set = |listener: &Listener| {
                listener
                    .correlate
                    .iter()
                    .any(|correlation| correlation.set == set)
            };
            if self.node(slot)?.as_listener().is_some_and(uses_set) {
                self.listen_again(slot)?;
            }
        }
        Ok(())
    }

    fn listen_again(&mut self, slot: Slot) -> Outcome {
        match self.arena.get(slot)?.frame {
            Frame::Waiting => self.begin_again(slot),
            Frame::Dormant => self.repeat_action(slot),
            _ => Ok(()),
        }
    }

    /// The keys that a message for this listener must have. A scope's handler may start before its sets
    /// have keys, since its scope's body is what gives them. No message is for it until then.
    pub(crate) fn expected_keys(
        &mut self,
        slot: Slot,
        listener: &Listener,
        is_handler: bool,
    ) -> Outcome<Option<Vec<(u32, Text)>>> {
        let mut keys = Vec::new();
        for (position, correlation) in (0..).zip(&listener.correlate) {
            match (
                self.current_key(slot, correlation.set)?,
                correlation.initiate,
            ) {
                (_, Initiate::Yes) => {}
                (Some(key), _) => keys.push((position, key)),
                (None, Initiate::No) if !is_handler => {
                    return Err(self.violation(correlation.set, "has no key yet"));
                }
                (None, initiate) => {
                    let scope = self.scope_instance(slot, correlation.set.scope)?;
                    self.arena.scope_mut(scope)?.has_early_listeners = true;
                    if initiate == Initiate::No {
                        return Ok(None);
                    }
                }
            }
        }
        Ok(Some(keys))
    }

    /// The keys that a scope holds against other instances.
    pub(crate) fn claimed_keys(&mut self, scope: Slot) -> Outcome<Vec<(Declared, Text)>> {
        let node = self.arena.get(scope)?.record.node;
        let keys = (0..).zip(&self.arena.scope(scope)?.keys);
        let claimed =
            keys.filter_map(|(slot, key)| Some((slot, key.as_ref().filter(|key| key.claimed)?)));
        Ok(claimed
            .map(|(slot, key)| (Declared { scope: node, slot }, key.text.clone()))
            .collect())
    }

    pub(crate) fn release_keys(&mut self, scope: Slot) -> Outcome {
        if self.arena.scope(scope)?.keys.is_empty() {
            return Ok(());
        }
        for (set, key) in self.claimed_keys(scope)? {
            self.note_key(scope, set, key.clone(), false)?;
            self.emit(Effect::Release { set, key });
        }
        self.arena
            .scope_mut(scope)?
            .keys
            .iter_mut()
            .flatten()
            .for_each(|key| key.claimed = false);
        Ok(())
    }

    /// Tells the host again of a key that the scope has.
    pub(crate) fn claim_again(&mut self, scope: Slot, set: Declared, key: Text) -> Outcome {
        self.plan_initiation(scope, set, key.clone())?;
        self.emit(Effect::Claim { set, key });
        Ok(())
    }

    pub(crate) fn note_key(
        &mut self,
        scope: Slot,
        set: Declared,
        key: Text,
        valid: bool,
    ) -> Outcome {
        let scope_number = self.arena.get(scope)?.record.number;
        self.note(Event::Correlation {
            scope: set.scope,
            scope_number,
            set: self.set_name(set)?.clone(),
            key,
            valid,
        });
        Ok(())
    }
}
