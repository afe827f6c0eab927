//! Where messages and their receivers meet. Both write the mailbox of an address, so whichever comes
//! second finds the first, however closely they race.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_kernel::{Handle, Input};
use tabane_model::program::NodeId;

use super::routing::key_of;
use super::{MessageRecord, MessageState};
use crate::error::{Error, Result};
use crate::history::MessageFlag;
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, Stepped, claim_name, is_shared, set_name};
use crate::limits::MAX_WAITING_MESSAGES;
use crate::store::{Key, Kind, Namespace};
use crate::transaction::Transaction;
use crate::waits::{WaitKind, WaitRecord};

/// The receivers and the messages that wait at one address, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mailbox {
    pub receivers: Vec<WorkId>,
    pub messages: Vec<Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subscription {
    pub mailboxes: Vec<Text>,
    /// Expressions over `message`, each with the key that it must give.
    pub keys: Vec<(Text, Text)>,
    pub business_key: Option<Text>,
}

// The name of a correlation key starts with a digit, so these never pass for one.
pub(super) fn instance_mailbox(instance: Id) -> Text {
    format!("i{instance}").into()
}

pub(super) fn business_key_mailbox(business_key: &Text) -> Text {
    format!("b{business_key}").into()
}

pub(super) const UNADDRESSED: &str = "u";

fn mailbox_key(tenant: &Text, name: &str, mailbox: &str) -> Key {
    Key::compound(Namespace::Mailbox, tenant, &[name, mailbox])
}

pub(super) fn accepts(wait: &WaitRecord, message: &MessageRecord) -> bool {
    let WaitKind::Message { name, subscription } = &wait.kind else {
        return false;
    };
    let address = &message.address;
    *name == message.name
        && address
            .instance
            .is_none_or(|instance| instance == wait.id.owner)
        && address
            .process
            .as_ref()
            .is_none_or(|process| *process == wait.place.process)
        && (address.business_key.is_none() || address.business_key == subscription.business_key)
        && subscription
            .keys
            .iter()
            .all(|(source, key)| key_of(source, message).as_ref() == Some(key))
}

impl Transaction<'_> {
    fn edit_mailboxes(
        &mut self,
        tenant: &Text,
        name: &str,
        mailboxes: &[Text],
        change: &dyn Fn(&mut Mailbox),
    ) {
        for mailbox in mailboxes {
            let key = mailbox_key(tenant, name, mailbox);
            let mut mailbox: Mailbox = self
                .remove(&key)
                .map(Arc::unwrap_or_clone)
                .unwrap_or_default();
            change(&mut mailbox);
            if mailbox != Mailbox::default() {
                self.put(key, mailbox);
            }
        }
    }

    pub(super) fn mailbox(&mut self, tenant: &Text, name: &str, mailbox: &str) -> Arc<Mailbox> {
        self.get(&mailbox_key(tenant, name, mailbox))
            .unwrap_or_default()
    }

    pub(crate) fn subscribe_to_message(
        &mut self,
        stepped: &Stepped,
        handle: Handle,
        node: NodeId,
        name: Text,
        keys: Vec<(u32, Text)>,
    ) -> Result<WaitKind> {
        let program = &stepped.definition.program;
        let listener = program[node]
            .as_listener()
            .ok_or(tabane_kernel::Error::Corrupt)?;
        let keys: Vec<_> = keys
            .into_iter()
            .map(|(position, key)| (&listener.correlate[position as usize], key))
            .collect();
        let mailboxes = match keys.iter().min_by_key(|(it, _)| is_shared(program, it.set)) {
            Some((correlation, key)) => vec![claim_name(&set_name(program, correlation.set), key)],
            None => {
                let is_open = !listener.start && program.unaddressed_messages.contains(&name);
                let by_key = stepped.business_key.as_ref().map(business_key_mailbox);
                let other = by_key.or_else(|| is_open.then(|| UNADDRESSED.into()));
                [instance_mailbox(stepped.id)]
                    .into_iter()
                    .chain(other)
                    .collect()
            }
        };
        if self.newborn == Some(stepped.id) {
            self.presume_absent(&mailbox_key(
                &stepped.definition.tenant,
                &name,
                &instance_mailbox(stepped.id),
            ));
        }
        let id = stepped.work(handle);
        self.edit_mailboxes(&stepped.definition.tenant, &name, &mailboxes, &|mailbox| {
            mailbox.receivers.push(id)
        });
        self.later(move |transaction| transaction.check_mail(id));
        let keys = keys
            .into_iter()
            .map(|(correlation, key)| (correlation.key.expression.source().into(), key))
            .collect();
        let subscription = Subscription {
            mailboxes,
            keys,
            business_key: stepped.business_key.clone(),
        };
        Ok(WaitKind::Message {
            name,
            subscription: Box::new(subscription),
        })
    }

    pub(crate) fn unsubscribe(
        &mut self,
        wait: &WaitRecord,
        name: &str,
        subscription: &Subscription,
    ) {
        self.edit_mailboxes(&wait.tenant, name, &subscription.mailboxes, &|mailbox| {
            mailbox.receivers.retain(|&receiver| receiver != wait.id)
        });
    }

    /// The first of a queue of records that fits. That is nearly always its head, so each round trip
    /// loads only as many more as have been looked at.
    fn first_of<I: Copy, T: Kind>(
        &mut self,
        ids: &[I],
        key: fn(I) -> Key,
        fits: impl Fn(&T) -> bool,
    ) -> Option<Arc<T>> {
        for (&id, count) in ids.iter().zip(1_usize..) {
            match self.get::<T>(&key(id)) {
                Some(record) if fits(&record) => return Some(record),
                None if self.is_lost() && count.is_power_of_two() => break,
                _ => {}
            }
        }
        None
    }

    /// Gives a new receiver the oldest message that has been waiting for it.
    pub(crate) fn check_mail(&mut self, receiver: WorkId) -> Result {
        let Some(wait) = self.get::<WaitRecord>(&Key::Wait(receiver)) else {
            return Ok(());
        };
        let WaitKind::Message { name, subscription } = &wait.kind else {
            return Ok(());
        };
        let now = self.now;
        let firsts = subscription.mailboxes.iter().filter_map(|mailbox| {
            let mailbox = self.mailbox(&wait.tenant, name, mailbox);
            self.first_of(
                &mailbox.messages,
                Key::Message,
                |message: &MessageRecord| {
                    message.expires_at.is_none_or(|expiry| expiry > now) && accepts(&wait, message)
                },
            )
        });
        let Some(message) = firsts.min_by_key(|message| (message.sent_at, message.id)) else {
            return Ok(());
        };
        self.take_from_mailboxes(&message);
        let taken = &mut MessageRecord::clone(&message);
        self.deliver_unless_contested(&wait, taken, &message.mailboxes, Failures::Record)
    }

    /// The oldest receiver in the first of the mailboxes that has one for the message.
    pub(super) fn find_receiver(
        &mut self,
        message: &MessageRecord,
        mailboxes: &[Text],
    ) -> Option<Arc<WaitRecord>> {
        mailboxes.iter().find_map(|mailbox| {
            let mailbox = self.mailbox(&message.tenant, &message.name, mailbox);
            self.first_of(&mailbox.receivers, Key::Wait, |wait| accepts(wait, message))
        })
    }

    pub(super) fn leave_in_mailboxes(
        &mut self,
        message: &mut MessageRecord,
        mailboxes: Vec<Text>,
    ) -> Result {
        if mailboxes.iter().any(|mailbox| {
            self.mailbox(&message.tenant, &message.name, mailbox)
                .messages
                .len()
                >= MAX_WAITING_MESSAGES
        }) {
            return Err(Error::state(format!(
                "{MAX_WAITING_MESSAGES} messages {} are already waiting for this receiver",
                message.name
            )));
        }
        let id = message.id;
        self.edit_mailboxes(&message.tenant, &message.name, &mailboxes, &|mailbox| {
            mailbox.messages.push(id)
        });
        message.mailboxes = mailboxes;
        self.put(Key::Message(id), message.clone());
        Ok(())
    }

    pub(super) fn take_from_mailboxes(&mut self, message: &MessageRecord) {
        self.edit_mailboxes(
            &message.tenant,
            &message.name,
            &message.mailboxes,
            &|mailbox| mailbox.messages.retain(|&id| id != message.id),
        );
    }

    pub(super) fn deliver(
        &mut self,
        wait: &WaitRecord,
        message: &mut MessageRecord,
        failures: Failures,
    ) -> Result {
        let definition = self.definition(wait.place.definition)?;
        let listener = definition.program[wait.place.node].as_listener();
        let expects_reply = listener.is_some_and(|listener| listener.expects_reply);
        let has_waited = !std::mem::take(&mut message.mailboxes).is_empty();
        message.receiver = Some(wait.id.owner);
        (message.state, message.expires_at) = match expects_reply {
            true => (MessageState::AwaitingReply, None),
            false => (MessageState::Delivered, Some(self.message_expiry())),
        };
        if expects_reply {
            self.put(Key::Message(message.id), message.clone());
        } else if has_waited {
            self.conclude_message(message.clone());
        }
        self.take_wait(wait.id)?;
        self.note_message(
            wait.id,
            &wait.place.activity,
            MessageFlag::Received,
            message.id.into(),
            &message.name,
        );
        let input = Input::Deliver {
            handle: wait.handle()?,
            data: message.data.clone(),
            message_id: message.id.0,
        };
        self.advance(wait.id.owner, input, failures)
    }
}
