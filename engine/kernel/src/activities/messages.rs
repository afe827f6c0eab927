//! What leaves without waiting: `reply` and `send`.

use tabane_model::program::{Reply, SendMessage};

use crate::activation::Slot;
use crate::effect::Effect;
use crate::state::{Fault, Request};
use crate::step::{Outcome, Step};

impl Step<'_> {
    pub(crate) fn reply(&mut self, slot: Slot, reply: &Reply) -> Outcome {
        let position = self.request_for(slot, reply)?;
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
