//! Deciding where a message goes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_model::definition::Initiate;
use tabane_model::program::Trigger;

use super::mailboxes::{UNADDRESSED, business_key_mailbox, instance_mailbox};
use super::{MessageRecord, MessageState};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::Id;
use crate::instances::{
    Failures, InstanceRecord, NewInstance, claim_name, first_variables, set_name,
};
use crate::repository::Deployed;
use crate::store::{Key, Namespace};
use crate::transaction::Transaction;
use crate::waits::WaitRecord;

/// What the definitions of a tenant do with the messages of one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// The processes whose latest version it starts.
    pub starts: Vec<Text>,
    /// The ways in which any version of any process finds a key in it.
    pub keys: Vec<RouteKey>,
    /// The processes of which some version takes it without an address.
    pub unaddressed: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RouteKey {
    pub process: Text,
    pub set: Text,
    /// An expression over `message`.
    pub source: Text,
}

fn route_key(tenant: &Text, name: &Text) -> Key {
    Key::Named(Namespace::Route, tenant.clone(), name.clone())
}

/// The key that an expression finds in a message. A message that is meant for others may have none.
pub(super) fn key_of(source: &str, message: &MessageRecord) -> Option<Text> {
    let key = tabane_model::parse_key(source)
        .ok()?
        .evaluate(&[Some(message.data.clone())], message.sent_at)
        .ok()?;
    (!key.is_null()).then(|| key.to_key())
}

impl Transaction<'_> {
    /// Makes a definition's messages known. While it is the latest version, its start messages start it.
    pub(crate) fn set_routes(&mut self, definition: &Deployed, is_latest: bool) {
        let program = &definition.program;
        let set_start = |route: &mut Route| {
            route.starts.retain(|process| *process != program.id);
            route.starts.extend(is_latest.then(|| program.id.clone()));
        };
        for event in &program.start_events {
            if let Trigger::Message(name) = &event.trigger {
                self.edit_or_default(&route_key(&definition.tenant, name), set_start);
            }
        }
        for (name, listener) in program.message_listeners() {
            self.edit_or_default(&route_key(&definition.tenant, name), |route: &mut Route| {
                if program.unaddressed_messages.contains(name)
                    && !route.unaddressed.contains(&program.id)
                {
                    route.unaddressed.push(program.id.clone());
                }
                if listener.start {
                    set_start(route);
                }
                for correlation in listener
                    .correlate
                    .iter()
                    .filter(|correlation| correlation.initiate != Initiate::Yes)
                {
                    let source = correlation.key.expression.source().into();
                    let key = RouteKey {
                        process: program.id.clone(),
                        set: set_name(program, correlation.set),
                        source,
                    };
                    if !route.keys.contains(&key) {
                        route.keys.push(key);
                    }
                }
            });
        }
    }

    /// Delivers a message, starts an instance with it, or leaves it to wait. It gets an id if it has none.
    pub(super) fn route(&mut self, message: &mut MessageRecord, failures: Failures) -> Result {
        let (tenant, name, address) = (
            message.tenant.clone(),
            message.name.clone(),
            message.address.clone(),
        );
        let no_receiver = |problem: String| Err(Error::new(ErrorCode::NotFound, problem));
        if let Some(id) = address.instance
            && !self
                .get::<InstanceRecord>(&Key::Instance(id))
                .is_some_and(|instance| instance.tenant == tenant && instance.ended_at.is_none())
        {
            return Err(Error::not_found("running instance", &id));
        }
        // A listener that works out its name has no route, and is found only if it is waiting already.
        let route = self.get::<Route>(&route_key(&tenant, &name));
        let (is_known, route) = (route.is_some(), route.unwrap_or_default());
        let is_addressed = |process: &Text| {
            address
                .process
                .as_ref()
                .is_none_or(|wanted| wanted == process)
        };
        let mut mailboxes: Vec<Text> = Vec::new();
        for key in route.keys.iter().filter(|key| is_addressed(&key.process)) {
            let mailbox = key_of(&key.source, message).map(|found| claim_name(&key.set, &found));
            mailboxes.extend(mailbox.filter(|mailbox| !mailboxes.contains(mailbox)));
        }
        let holders = mailboxes
            .iter()
            .filter_map(|claim| self.claimant(&tenant, claim));
        let belongs_to_instance = holders.count() > 0 || address.instance.is_some();
        mailboxes.extend(
            address
                .instance
                .map(instance_mailbox)
                .or_else(|| address.business_key.as_ref().map(business_key_mailbox)),
        );

        let is_open = route.unaddressed.iter().any(is_addressed);
        if is_open && address.instance.is_none() && address.business_key.is_none() {
            mailboxes.push(UNADDRESSED.into());
        }

        if let Some(receiver) = self.find_receiver(message, &mailboxes) {
            self.give_id(message, true);
            if self.is_dozing(&receiver)? {
                message.expires_at = Some(self.message_expiry());
                return self.leave_in_mailboxes(message, mailboxes);
            }
            return self.deliver_unless_contested(&receiver, message, &mailboxes, failures);
        }
        let starts: Vec<&str> = route
            .starts
            .iter()
            .filter(|process| is_addressed(process) && !belongs_to_instance)
            .map(|process| &**process)
            .collect();
        match starts[..] {
            _ if !is_known => no_receiver(format!("no process takes a message {name}")),
            [process] => self.start_by_message(&process.into(), message, failures),
            [_, _, ..] => Err(Error::invalid(format!(
                "the message {name} starts each of {}, so say which `process` it is for",
                starts.join(", ")
            ))),
            [] if mailboxes.is_empty() => no_receiver(format!(
                "the message {name} has no correlation key, so say which `instance` or `businessKey` it is for"
            )),
            [] if message.expires_at.is_some_and(|expiry| expiry <= self.now) => {
                no_receiver(format!("nothing is waiting for this message {name}"))
            }
            [] => {
                self.give_id(message, true);
                self.leave_in_mailboxes(message, mailboxes)
            }
        }
    }

    /// Routes again the messages that would have started an instance, had another not held their key.
    pub(crate) fn start_held_back(&mut self, tenant: &Text, name: &Text, claim: &Text) -> Result {
        let route = self.get::<Route>(&route_key(tenant, name));
        if route.is_none_or(|route| route.starts.is_empty()) {
            return Ok(());
        }
        for &id in &self.mailbox(tenant, name, claim).messages {
            if self.claimant(tenant, claim).is_some() || self.is_lost() {
                break;
            }
            let now = self.now;
            let waiting = self.get::<MessageRecord>(&Key::Message(id)).filter(|it| {
                it.state == MessageState::Waiting && it.expires_at.is_none_or(|it| it > now)
            });
            let Some(mut message) = waiting.map(Arc::unwrap_or_clone) else {
                continue;
            };
            self.take_from_mailboxes(&message);
            match self.route(&mut message, Failures::Record) {
                Err(error) if error.code != ErrorCode::Storage => {
                    self.give_up_on(message, &error.message);
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn give_id(&mut self, message: &mut MessageRecord, is_persistent: bool) {
        if message.id == Id::default() {
            message.id = self.next_id_for(is_persistent);
        }
    }

    fn start_by_message(
        &mut self,
        process: &Text,
        message: &mut MessageRecord,
        failures: Failures,
    ) -> Result {
        let definition = self.definition_to_start(&message.tenant, process, None)?;
        self.give_id(message, definition.program.persistent);
        message.started = true;
        let mut new = NewInstance {
            business_key: message.address.business_key.clone(),
            started_by: message.sent_by.clone(),
            ..NewInstance::default()
        };
        let mut events = definition.program.start_events.iter();
        if let Some(event) =
            events.find(|it| matches!(&it.trigger, Trigger::Message(name) if *name == message.name))
        {
            (new.variables, new.at) = (first_variables(&message.data)?, event.at);
            let id = self.start_instance(&definition, new, failures)?;
            (message.receiver, message.state) = (Some(id), MessageState::Delivered);
            message.expires_at = Some(self.message_expiry());
            if !std::mem::take(&mut message.mailboxes).is_empty() {
                self.conclude_message(message.clone());
            }
            return Ok(());
        }
        new.is_for_message = true;
        let id = self.with_budget_to_arrive(|transaction| {
            transaction.start_instance(&definition, new, failures)
        })?;
        let instance = self.instance(id)?;
        if instance.ended_at.is_some() {
            message.receiver = Some(id);
            self.turn_away(message, instance.state.fault_for_senders());
            return Ok(());
        }
        match self.start_listener(&definition, id, &message.name)? {
            Some(receiver) => self.deliver(&receiver, message, failures),
            // It stopped on an incident before it could listen, and finds the message once it is repaired.
            None => self.leave_in_mailboxes(message, vec![instance_mailbox(id)]),
        }
    }

    fn start_listener(
        &mut self,
        definition: &Deployed,
        id: Id,
        message: &Text,
    ) -> Result<Option<Arc<WaitRecord>>> {
        let instance = self.instance(id)?;
        let activities = self.look_into(&instance, |view| view.activities())?;
        let mut listening = activities.iter().filter(|live| {
            definition.program[live.record.node]
                .as_message_listener()
                .is_some_and(|(name, listener)| listener.start && name == message)
        });
        let waits = listening
            .find_map(|live| self.get::<WaitRecord>(&Key::Wait(id.work(live.record.number))));
        Ok(waits.filter(|wait| wait.kind.listed_as().is_some()))
    }
}
