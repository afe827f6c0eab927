//! What leaves without waiting: `reply` and `send`.

use tabane_model::program::{Listener, NodeKind, Reply, SendMessage, Trigger};

use crate::activation::Slot;
use crate::effect::Effect;
use crate::state::{Fault, Request};
use crate::step::{Halt, Outcome, Step};

impl Step<'_> {
    /// The exchanges that an activity is part of, innermost first. Each run of an event handler and each
    /// parallel repetition has its own, so that they can answer messages of one name side by side.
    fn exchanges(&mut self, slot: Slot) -> Outcome<Vec<u64>> {
        let mut exchanges = Vec::new();
        let mut current = Some(slot);
        while let Some(slot) = current {
            let parent = self.arena.get(slot)?.parent;
            let is_own = match parent {
                Some(parent) => {
                    matches!(&self.node(parent)?.kind, NodeKind::ForEach(for_each) if for_each.parallel)
                }
                None => true,
            };
            if is_own || self.handled_scope(slot)?.is_some() {
                exchanges.push(self.arena.get(slot)?.record.number);
            }
            current = parent;
        }
        Ok(exchanges)
    }

    /// Remembers a message that a `reply` will answer. Returns the fault if it has to be turned away.
    pub(crate) fn open_request(&mut self, slot: Slot, message_id: u64) -> Outcome<Option<Fault>> {
        let Some(Listener {
            trigger: Trigger::Message(name),
            expects_reply: true,
            ..
        }) = self.node(slot)?.as_listener()
        else {
            return Ok(None);
        };
        let exchange = *self.exchanges(slot)?.first().ok_or(Halt::Corrupt)?;
        let request = Request {
            name: name.clone(),
            message_id,
            exchange,
        };
        let requests = &mut self.arena.state.requests;
        if requests
            .iter()
            .any(|open| open.exchange == exchange && open.name == *name)
        {
            let message = format!("an earlier message {name} has not been answered");
            let fault = Fault::new("conflictingRequest", message);
            self.emit(request.refusal(fault.clone()));
            return Ok(Some(fault));
        }
        requests.push(request);
        Ok(None)
    }

    pub(crate) fn reply(&mut self, slot: Slot, reply: &Reply) -> Outcome {
        let exchanges = self.exchanges(slot)?;
        let open = self
            .arena
            .state
            .requests
            .iter()
            .enumerate()
            .filter(|(_, request)| request.name == reply.message);
        let distance = |request: &Request| {
            exchanges
                .iter()
                .position(|&own| own == request.exchange)
                .unwrap_or(usize::MAX)
        };
        let Some((position, _)) = open.min_by_key(|(_, request)| distance(request)) else {
            return Err(Halt::fault(
                "missingRequest",
                format!("no message {} is waiting for an answer", reply.message),
            ));
        };
        let data = self
            .evaluate_payload(slot, reply.data.as_ref())?
            .unwrap_or_default();
        let initiations = self.correlate(slot, &reply.correlate, false, &data)?;

        self.initiate(initiations)?;
        let Request {
            name, message_id, ..
        } = self.arena.state.requests.remove(position);
        let record = self.arena.get(slot)?.record;
        let answer = match &reply.fault {
            Some(fault) => Err(Fault {
                name: fault.clone(),
                message: None,
                data,
            }),
            None => Ok(data),
        };
        self.emit(Effect::Reply {
            message_id,
            name,
            sender: Some((record.node, record.number)),
            answer,
        });
        self.complete(slot)
    }

    pub(crate) fn send(&mut self, slot: Slot, send: &SendMessage) -> Outcome {
        let data = self
            .evaluate_payload(slot, send.data.as_ref())?
            .unwrap_or_default();
        let business_key = send
            .business_key
            .as_ref()
            .map(|key| self.evaluate_name(slot, key))
            .transpose()?;
        let initiations = self.correlate(slot, &send.correlate, false, &data)?;

        self.initiate(initiations)?;
        let record = self.arena.get(slot)?.record;
        self.emit(Effect::Send {
            node: record.node,
            number: record.number,
            name: send.message.clone(),
            data,
            business_key,
        });
        self.complete(slot)
    }
}
