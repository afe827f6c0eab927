//! A message that two activities of one instance are waiting for, where the definition forbids that.

use tabane_expr::Text;
use tabane_kernel::{Fault, Input};
use tabane_model::Program;

use super::MessageRecord;
use super::mailboxes::accepts;
use crate::error::Result;
use crate::instances::Failures;
use crate::store::Key;
use crate::transaction::Transaction;
use crate::waits::WaitRecord;

fn rivalry(program: &Program, message: &Text, waits: [&WaitRecord; 2]) -> Fault {
    let [ours, theirs] = waits.map(|wait| {
        let listener = program[wait.place.node].as_listener();
        let uses = listener.iter().flat_map(|it| &it.correlate);
        let mut sets: Vec<_> = uses.map(|it| (it.set.scope, it.set.slot)).collect();
        sets.sort_unstable();
        sets
    });
    let name = match ours == theirs {
        true => "conflictingReceive",
        false => "ambiguousReceive",
    };
    let [first, second] = waits.map(|wait| &wait.place.activity);
    let problem = format!("{first} and {second} are both waiting for this message {message}");
    Fault::new(name, problem)
}

impl Transaction<'_> {
    pub(super) fn deliver_unless_contested(
        &mut self,
        wait: &WaitRecord,
        message: &mut MessageRecord,
        mailboxes: &[Text],
        failures: Failures,
    ) -> Result {
        let definition = self.definition(wait.place.definition)?;
        let searched = mailboxes.iter();
        for mailbox in searched.filter(|_| definition.program.exclusive_receives) {
            let mailbox = self.mailbox(&message.tenant, &message.name, mailbox);
            let others = mailbox.receivers.iter();
            for &other in others.filter(|&&it| it.owner == wait.id.owner && it != wait.id) {
                let other = self.get::<WaitRecord>(&Key::Wait(other));
                if let Some(rival) = other.filter(|it| accepts(it, message)) {
                    let fault = rivalry(&definition.program, &message.name, [wait, &rival]);
                    message.receiver = Some(wait.id.owner);
                    self.turn_away(message, fault.clone());
                    self.take_wait(wait.id)?;
                    let handle = wait.handle()?;
                    return self.advance(wait.id.owner, Input::Fault { handle, fault }, failures);
                }
            }
        }
        self.deliver(wait, message, failures)
    }
}
