//! Messages: each goes to one receiver, starts an instance, or waits for a receiver to come.

mod direct;
mod mailboxes;
mod rivals;
mod routing;

pub use direct::{DeliverEvent, StartByMessage};
pub use mailboxes::{Mailbox, Subscription};
pub use routing::{Route, RouteKey};

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Period, Text, Timestamp, Value};
use tabane_kernel::Fault;
use tabane_model::program::{NodeId, NodeKind};

use crate::caller::{Caller, Role};
use crate::engine::{Command, Lookup, Query};
use crate::environment::{Notice, Subject};
use crate::error::{Error, ErrorCode, Result};
use crate::history::{Entry, MessageFlag, MessageNote};
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, Stepped};
use crate::limits::{check_name, check_optional_name, check_value};
use crate::store::{Collection, Field, Key, Namespace, Record, Selection, Stage};
use crate::transaction::Transaction;

const SENDERS: &[Role] = &[Role::Operator, Role::Worker];

/// Whom a message is for. With nothing here, correlation decides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub instance: Option<Id>,
    pub business_key: Option<Text>,
    pub process: Option<Text>,
}

/// A message is stored only while it waits for a receiver or a reply, and for a time after that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageRecord {
    pub id: Id,
    pub tenant: Text,
    pub name: Text,
    pub data: Value,
    pub address: Address,
    pub sent_by: Option<Text>,
    pub sent_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub state: MessageState,
    /// While it waits: the mailboxes that it is in.
    pub mailboxes: Vec<Text>,
    pub receiver: Option<Id>,
    pub started: bool,
    pub reply: Value,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum MessageState {
    /// No receiver has come yet.
    Waiting,
    /// An instance has taken it, and will not reply.
    Delivered,
    /// An instance has taken it, and its reply is still to come.
    AwaitingReply,
    Answered,
    /// No receiver came in time, or there could be none. `fault` says which.
    Undelivered,
}

impl MessageState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Delivered => "delivered",
            Self::AwaitingReply => "awaitingReply",
            Self::Answered => "answered",
            Self::Undelivered => "undelivered",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub id: Id,
    pub tenant: Text,
    pub name: Text,
    pub data: Value,
    pub state: MessageState,
    /// The instance that took it.
    pub instance: Option<Id>,
    /// It started that instance.
    pub started: bool,
    /// A message with this `messageId` had been sent before, and this is what came of that one.
    pub duplicate: bool,
    pub reply: Value,
    /// The fault that it was answered with.
    pub fault: Option<Fault>,
    pub sent_at: Timestamp,
}

impl Message {
    /// Whether nothing more will come of it.
    pub fn is_settled(&self) -> bool {
        !matches!(
            self.state,
            MessageState::Waiting | MessageState::AwaitingReply
        )
    }
}

impl MessageRecord {
    pub fn stage(&self) -> Stage {
        if self.state == MessageState::Undelivered {
            Stage::Ended
        } else {
            Stage::Open
        }
    }

    fn show(&self) -> Message {
        Message {
            id: self.id,
            tenant: self.tenant.clone(),
            name: self.name.clone(),
            data: self.data.clone(),
            state: self.state,
            instance: self.receiver,
            started: self.started,
            duplicate: false,
            reply: self.reply.clone(),
            fault: self.fault.clone(),
            sent_at: self.sent_at,
        }
    }
}

/// Sends a message, and runs its receiver until that waits again. A reply that comes by then is in the
/// output; [`GetMessage`] has a later one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SendMessage {
    pub name: Text,
    #[serde(default)]
    pub data: Value,
    /// For this instance alone.
    #[serde(default)]
    pub instance: Option<Id>,
    /// For an instance with this business key. An instance that the message starts gets the key.
    #[serde(default)]
    pub business_key: Option<Text>,
    /// For an instance of this process.
    #[serde(default)]
    pub process: Option<Text>,
    /// The sender's own id for it. A message with the name and id of an earlier one is not delivered again.
    #[serde(default)]
    pub message_id: Option<Text>,
    /// How long it waits for a receiver, by default an hour. With `PT0S` it is refused if there is none.
    #[serde(default)]
    pub time_to_live: Option<Period>,
}

impl Command for SendMessage {
    type Output = Message;
    const NAME: &'static str = "sendMessage";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Message> {
        let caller = transaction.caller;
        caller.require(SENDERS)?;
        check_name("a message's name", &self.name)?;
        check_optional_name("a business key", self.business_key.as_deref())?;
        check_optional_name("a message id", self.message_id.as_deref())?;
        check_value("the message's data", &self.data)?;
        let Some(message_id) = &self.message_id else {
            return self.send(transaction);
        };
        let key = Key::compound(
            Namespace::Receipt,
            &caller.tenant,
            &[&self.name, message_id],
        );
        let (message, duplicate) = transaction.once(key, |transaction| self.send(transaction))?;
        let current = transaction
            .get::<MessageRecord>(&Key::Message(message.id))
            .map(|current| current.show());
        Ok(Message {
            duplicate,
            ..current.unwrap_or(message)
        })
    }
}

impl SendMessage {
    fn send(&self, transaction: &mut Transaction<'_>) -> Result<Message> {
        let address = Address {
            instance: self.instance,
            business_key: self.business_key.clone(),
            process: self.process.clone(),
        };
        let mut message = transaction.new_message(
            &transaction.caller.tenant,
            self.name.clone(),
            self.data.clone(),
            address,
        );
        if let Some(time_to_live) = &self.time_to_live {
            message.expires_at = Some(time_to_live.after(transaction.now)?);
        }
        transaction.route(&mut message, Failures::Refuse)?;
        transaction.settle()?;
        let key = Key::Message(message.id);
        let Some(stored) = transaction.get::<MessageRecord>(&key) else {
            return Ok(message.show());
        };
        if stored.state == MessageState::Answered {
            transaction.remove::<MessageRecord>(&key);
        }
        Ok(stored.show())
    }
}

impl Transaction<'_> {
    /// A message that has no id yet.
    fn new_message(
        &self,
        tenant: &Text,
        name: Text,
        data: Value,
        address: Address,
    ) -> MessageRecord {
        MessageRecord {
            id: Id::default(),
            tenant: tenant.clone(),
            name,
            data,
            address,
            sent_by: self.caller.user.clone(),
            sent_at: self.now,
            expires_at: Some(self.message_expiry()),
            state: MessageState::Waiting,
            mailboxes: Vec::new(),
            receiver: None,
            started: false,
            reply: Value::Null,
            fault: None,
        }
    }

    fn message_expiry(&self) -> Timestamp {
        self.now.plus_millis(self.options.message_millis)
    }

    pub(crate) fn note_message(
        &mut self,
        activity: WorkId,
        activity_id: &Text,
        flag: MessageFlag,
        message: WorkId,
        name: &Text,
    ) {
        let note = || MessageNote {
            message,
            name: name.clone(),
            flag,
            activity: activity_id.clone(),
            number: activity.number,
        };
        self.note(activity.owner, || Entry::Message(note()));
    }

    /// The receiver's failures are its own. A message that cannot be routed refuses the sender's command
    /// if there is one, and is otherwise kept as undelivered.
    pub(crate) fn send_from_process(
        &mut self,
        stepped: &Stepped,
        (node, number): (NodeId, u64),
        name: Text,
        data: Value,
        business_key: Option<Text>,
    ) {
        let is_local =
            matches!(&stepped.definition.program[node].kind, NodeKind::Send(send) if send.local);
        let mut message = self.new_message(
            &stepped.definition.tenant,
            name,
            data,
            Address {
                business_key,
                instance: is_local.then_some(stepped.id),
                ..Address::default()
            },
        );
        // The process sends it, and not whoever happened to move the process on.
        (message.id, message.sent_by) = (self.next_id(), None);
        let (place, failures) = (stepped.place(node), stepped.failures);
        self.note_message(
            stepped.id.work(number),
            &place.activity,
            MessageFlag::RequestSent,
            message.id.into(),
            &message.name,
        );
        self.later(
            move |transaction| match transaction.route(&mut message, Failures::Record) {
                Err(error) if error.code != ErrorCode::Storage && failures == Failures::Record => {
                    transaction.give_up_on(message, &error.message);
                    Ok(())
                }
                Err(error) if error.code != ErrorCode::Storage => {
                    Err(place.step_failed(&error.message))
                }
                outcome => outcome,
            },
        );
    }

    fn give_up_on(&mut self, message: MessageRecord, reason: &str) {
        let fault = Some(Fault::new("undelivered", reason));
        self.conclude_message(MessageRecord {
            state: MessageState::Undelivered,
            expires_at: None,
            mailboxes: Vec::new(),
            fault,
            ..message
        });
    }

    /// Answers a message that no activity could take.
    fn turn_away(&mut self, message: &mut MessageRecord, fault: Fault) {
        message.mailboxes.clear();
        (message.state, message.fault) = (MessageState::Answered, Some(fault));
        message.expires_at = Some(self.message_expiry());
        self.conclude_message(message.clone());
    }

    fn conclude_message(&mut self, message: MessageRecord) {
        if self.watches(Subject::Messages) {
            self.notices.push(Notice::Message {
                message: Box::new(message.show()),
            });
        }
        self.put(Key::Message(message.id), message);
    }

    pub(crate) fn expire_message(&mut self, message: &Arc<MessageRecord>) -> Result {
        let key = Key::Message(message.id);
        self.remove::<MessageRecord>(&key);
        if let Some(receiver) = self.find_receiver(message, &message.mailboxes)
            && self.is_dozing(&receiver)?
        {
            let expires_at = Some(self.message_expiry());
            self.put(
                key,
                MessageRecord {
                    expires_at,
                    ..MessageRecord::clone(message)
                },
            );
        } else if message.state == MessageState::Waiting {
            self.take_from_mailboxes(message);
            self.give_up_on(MessageRecord::clone(message), "no receiver came in time");
        }
        Ok(())
    }

    pub(crate) fn answer_message(
        &mut self,
        stepped: &Stepped,
        id: Id,
        name: Text,
        sender: Option<(NodeId, u64)>,
        answer: Result<Value, Fault>,
    ) -> Result {
        if let Some((node, number)) = sender {
            self.note_message(
                stepped.id.work(number),
                &stepped.definition.program[node].id,
                MessageFlag::ReplySent,
                id.into(),
                &name,
            );
        }
        let Some(request) = self.remove::<MessageRecord>(&Key::Message(id)) else {
            return Ok(());
        };
        let (reply, fault) =
            answer.map_or_else(|fault| (Value::Null, Some(fault)), |reply| (reply, None));
        let expires_at = Some(self.message_expiry());
        self.conclude_message(MessageRecord {
            state: MessageState::Answered,
            expires_at,
            reply,
            fault,
            ..Arc::unwrap_or_clone(request)
        });
        Ok(())
    }
}

/// A message that had to wait, for its receiver or for its reply. It is kept for an hour after that.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetMessage {
    pub message: Id,
}

impl Lookup for GetMessage {
    type Output = Message;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Message> {
        let caller = transaction.caller;
        caller.require(SENDERS)?;
        let message = transaction.get::<MessageRecord>(&Key::Message(self.message));
        let message = message.filter(|message| {
            message.tenant == caller.tenant
                && (caller.has(Role::Operator) || message.sent_by == caller.user)
        });
        message
            .map(|message| message.show())
            .ok_or_else(|| Error::not_found("message", &self.message))
    }
}

/// The messages that are stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct MessageQuery {
    pub name: Option<Text>,
    pub state: Option<MessageState>,
}

impl Query for MessageQuery {
    type Item = Message;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(&[Role::Operator])?;
        let stages: &[Stage] = match self.state {
            Some(MessageState::Undelivered) => &[Stage::Ended],
            Some(_) => &[Stage::Open],
            None => &[Stage::Open, Stage::Ended],
        };
        let selection = Selection::new(Collection::Messages, &caller.tenant, stages);
        Ok(selection
            .having(Field::Name, self.name.as_ref())
            .having(Field::State, self.state.map(MessageState::label)))
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Message>> {
        Ok(if let Record::Message(message) = record {
            Some(message.show())
        } else {
            None
        })
    }
}
