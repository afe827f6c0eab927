//! What a case waits for, and the timers and messages that end its waits.

use tabane_expr::{Map, Text, Value, is_identifier};
use tabane_kernel::{Handle, Input, Wait};
use tabane_model::definition::ValueType;
use tabane_model::program::{Listener, NodeId, NodeKind, Trigger};

use super::cases::{Awaited, Waiting};
use super::{CaseId, Event, Outcome, World};
use crate::capacity::survey::Destination;
use crate::capacity::tally::{Act, Obstacle};

/// Writes a value at a path. Unless it `replaces`, what is there already stays.
fn put(data: &mut Map, path: &[&str], value: Value, replaces: bool) {
    let Some((first, rest)) = path.split_first() else {
        return;
    };
    let place = data.entry((*first).into()).or_default();
    if !rest.is_empty() {
        let mut inner = place.as_map().cloned().unwrap_or_default();
        put(&mut inner, rest, value, replaces);
        *place = inner.into();
    } else if replaces || place.is_null() {
        *place = value;
    }
}

impl World<'_> {
    pub(super) fn open_wait(
        &mut self,
        case: CaseId,
        handle: Handle,
        node: NodeId,
        wait: Wait,
    ) -> Outcome {
        let number = handle.number();
        self.close_wait(case, number);
        let (mut since, mut message) = (self.now, None);
        let on = match wait {
            Wait::Timer { due } => {
                Awaited::Event(self.schedule(self.time_of(due), Event::Answer(case, number)))
            }
            Wait::Message { name, keys } => {
                self.listen(case, number, node, &name, &keys, &mut message)
            }
            Wait::Signal { name } => self.listen(case, number, node, &name, &[], &mut message),
            Wait::Change { .. } => Awaited::Nothing(Obstacle::Silence),
            Wait::Incident { message, .. } => Awaited::Nothing(Obstacle::Incident(message)),
            work => Awaited::Piece(self.open_work(case, number, node, work)?),
        };
        // A case that is promoted where it merged has been waiting there all along.
        if let Some((_, _, merged)) = self.cases[case].merged.filter(|merged| merged.0 == handle) {
            since = merged;
        }
        self.cases[case].add_wait(Waiting {
            handle,
            node,
            since,
            on,
            message,
        });
        Ok(())
    }

    pub(super) fn close_wait(&mut self, case: CaseId, number: u64) {
        let Some(waiting) = self.cases[case].take_wait(number) else {
            return;
        };
        match waiting.on {
            Awaited::Piece(piece) => self.leave(piece, case, &waiting),
            _ => self.count_wait(case, &waiting, true),
        }
    }

    /// A handler listens beside the work, so only a `wait` or a `receive` holds a case up.
    fn count_wait(&mut self, case: CaseId, waiting: &Waiting, is_canceled: bool) {
        if let (NodeKind::Await(_), Some(group)) =
            (&self.program[waiting.node].kind, self.cases[case].group)
        {
            let tally = &mut self.tally.activities[waiting.node.0 as usize];
            tally.wait.add(group, self.now - waiting.since);
            tally.canceled += u64::from(is_canceled);
        }
    }

    /// Decides whether and when a message comes, and what it says.
    fn listen(
        &mut self,
        id: CaseId,
        number: u64,
        node: NodeId,
        name: &Text,
        keys: &[(u32, Text)],
        message: &mut Option<Value>,
    ) -> Awaited {
        let (case, listener) = (&mut self.cases[id], self.program[node].as_listener());
        let first = case
            .first_message
            .take_if(|_| listener.is_some_and(|listener| listener.start));
        let coming = first.map(|data| (0.0, data)).or_else(|| {
            let message = self.load.messages.get(name)?;
            case.draw(|random| {
                (random.f64() < message.chance)
                    .then(|| (message.after.draw_time(random), message.data.draw(random)))
            })
        });
        let Some(((delay, mut data), listener)) = coming.zip(listener) else {
            let is_unforeseen = !self.load.messages.contains_key(name)
                && !listener.is_some_and(|listener| listener.start);
            self.tally.activities[node.0 as usize].hears_nothing |= is_unforeseen;
            return Awaited::Nothing(Obstacle::Silence);
        };
        self.address(id, node, listener, keys, &mut data);
        *message = Some(if data.is_empty() {
            Value::Null
        } else {
            data.into()
        });
        Awaited::Event(self.schedule(self.now + delay, Event::Answer(id, number)))
    }

    /// Gives a message the correlation keys of its case, where a key is a plain path such as `message.order.id`.
    fn address(
        &self,
        case: CaseId,
        node: NodeId,
        listener: &Listener,
        keys: &[(u32, Text)],
        data: &mut Map,
    ) {
        for (position, correlation) in (0..).zip(&listener.correlate) {
            let path: Vec<&str> = correlation
                .key
                .expression
                .source()
                .trim()
                .split('.')
                .skip(1)
                .collect();
            if path.is_empty() || !path.iter().all(|name| is_identifier(name)) {
                continue;
            }
            let held = keys
                .iter()
                .find(|key| key.0 == position)
                .map(|key| key.1.clone());
            let key = held
                .clone()
                .unwrap_or_else(|| (self.cases[case].number + 1).to_string().into());
            let value_type =
                Destination::of_output(self.program, node, &listener.output).type_of(path[0]);
            let number =
                key.parse().ok().map(Value::Int).filter(|number| {
                    number.to_key() == key && value_type != Some(ValueType::String)
                });
            put(data, &path, number.unwrap_or(key.into()), held.is_some());
        }
    }

    pub(super) fn answer(&mut self, id: CaseId, number: u64) -> Outcome {
        let Some(waiting) = self.cases[id].take_wait(number) else {
            return Ok(());
        };
        self.count_wait(id, &waiting, false);
        let Waiting {
            handle,
            node,
            message,
            ..
        } = waiting;
        let Some(data) = message else {
            return self.advance(
                id,
                Input::Complete {
                    handle,
                    data: Value::Null,
                },
            );
        };
        self.cases[id].note(self.now, node, Act::Message(data.clone()));
        let input = match self.program[node]
            .as_listener()
            .map(|listener| &listener.trigger)
        {
            Some(Trigger::Message(_)) => Input::Deliver {
                handle,
                data,
                message_id: self.ticket(),
            },
            _ => Input::Complete { handle, data },
        };
        self.advance(id, input)
    }
}
