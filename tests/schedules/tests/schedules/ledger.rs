//! What callers have asked and been told, against what the instances have done.

use std::collections::{HashMap, HashSet};

use tabane_runtime::instances::InstanceRecord;
use tabane_runtime::messages::{Message, MessageState};
use tabane_runtime::{Id, Text, WorkId};

/// Names a request, and is in the result that it carries.
pub type Token = usize;

/// What an answer of success promises.
pub enum Promise {
    Started(Id),
    /// The activities that the result has reached.
    Completed(Vec<WorkId>),
    Sent(Box<Message>),
    Nothing,
}

#[derive(Default)]
pub struct Ledger {
    /// By token: how many attempts have not been refused. Those that met a failure may have been carried out.
    unrefused: Vec<u32>,
    logs: HashMap<Id, Text>,
    ended: HashSet<Id>,
    started: HashMap<Token, Id>,
    messages: HashMap<Token, Id>,
    applied: HashSet<Token>,
    results: HashMap<WorkId, Token>,
    /// Activities whose acknowledged result has not been seen in a log.
    owed: Vec<WorkId>,
    pub canceled: HashSet<WorkId>,
    /// Instances that have taken inputs on which they have yet to act.
    behind: HashSet<Id>,
    received: HashSet<Id>,
    /// Those that had to wait.
    pub kept: HashSet<Id>,
}

fn marks(log: &str) -> impl Iterator<Item = (&str, Token)> {
    let marks = log.split_whitespace().map(|it| it.split_once('=').unwrap());
    marks.map(|(activity, token)| (activity, token.parse().unwrap()))
}

impl Ledger {
    pub fn new_token(&mut self) -> Token {
        self.unrefused.push(0);
        self.unrefused.len() - 1
    }

    pub fn attempt(&mut self, token: Token) {
        self.unrefused[token] += 1;
    }

    pub fn refuse(&mut self, token: Token) {
        self.unrefused[token] -= 1;
        let is_possible = self.unrefused[token] > 0 || !self.applied.contains(&token);
        assert!(
            is_possible,
            "the request {token} was refused, and carried out"
        );
    }

    fn apply(&mut self, token: Token) {
        assert!(
            self.unrefused[token] > 0,
            "the refused request {token} was carried out"
        );
        self.applied.insert(token);
    }

    pub fn acknowledge(&mut self, token: Token, promise: Promise) {
        match promise {
            Promise::Started(id) => assert_eq!(
                self.started.get(&token),
                Some(&id),
                "the start {token} is lost"
            ),
            Promise::Completed(activities) => {
                for activity in activities {
                    let first = *self.results.entry(activity).or_insert(token);
                    assert_eq!(first, token, "two results of {activity} were acknowledged");
                    self.owed.push(activity);
                }
                self.check_results();
            }
            Promise::Sent(message) => {
                let first = *self.messages.entry(token).or_insert(message.id);
                assert_eq!(first, message.id, "the message {token} was sent twice");
                let witnesses = match message.state {
                    MessageState::Delivered | MessageState::AwaitingReply => &self.received,
                    MessageState::Waiting => &self.kept,
                    MessageState::Answered | MessageState::Undelivered => return,
                };
                assert!(
                    witnesses.contains(&message.id),
                    "the message {token} is lost"
                );
            }
            Promise::Nothing => {}
        }
    }

    /// A result is in the log, unless what came before it has canceled its activity, or has yet to run.
    pub fn check_results(&mut self) {
        self.owed.retain(|activity| {
            let (log, name) = (&self.logs[&activity.owner], activity.to_string());
            let token = self.results[activity];
            let is_owed =
                !self.canceled.contains(activity) && marks(log).all(|it| it != (&name, token));
            let is_lost = is_owed && !self.behind.contains(&activity.owner);
            assert!(
                !is_lost,
                "the result {token} of {activity} is not in {log:?}"
            );
            is_owed
        });
    }

    pub fn receive(&mut self, message: Id) {
        assert!(
            self.received.insert(message),
            "the message {message} was received twice"
        );
    }

    /// Takes in an instance that a commit has written. Its log only grows, so what was acknowledged stays.
    pub fn observe(&mut self, instance: &InstanceRecord, log: Text) {
        let id = instance.id;
        let before = self.logs.insert(id, log.clone());
        if before.is_none() && instance.parent.is_none() && instance.predecessor.is_none() {
            let token = instance.business_key.as_ref().unwrap().parse().unwrap();
            assert_eq!(
                self.started.insert(token, id),
                None,
                "the start {token} was repeated"
            );
            self.apply(token);
        }
        let before = before.unwrap_or_default();
        let added = log.strip_prefix(&*before);
        let added =
            added.unwrap_or_else(|| panic!("the log of {id} went from {before:?} to {log:?}"));
        for (activity, token) in marks(added) {
            let results = marks(&log).filter(|(other, _)| *other == activity).count();
            assert_eq!(results, 1, "{activity} has had several results: {log}");
            self.apply(token);
        }
        match instance.state.is_runnable() {
            true => self.behind.insert(id),
            false => self.behind.remove(&id),
        };
        match instance.ended_at {
            Some(_) => drop(self.ended.insert(id)),
            None => assert!(!self.ended.contains(&id), "{id} runs again"),
        }
    }
}
