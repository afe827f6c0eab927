//! Where an instance stood at some point, folded from its history up to there. Its size follows the
//! definition and what is under way, however long the instance has run.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tabane_expr::Fact;
use tabane_model::Program;
use tabane_model::program::{Binding, Edge, Formula, JoinRule, Link, NodeId, NodeKind, Trigger};
use tabane_runtime::history::{HistoryEntry, HistoryEvent, InstanceAction};
use tabane_runtime::instances::{ActivityInstance, LiveActivity, LiveScope, LiveState, WaitingFor};
use tabane_runtime::{ActivityState, Map, Text, Value, WorkId};

#[derive(Clone)]
pub struct Runs {
    /// The one with the greatest number.
    pub latest: ActivityInstance,
    /// How many have completed or faulted.
    pub finished: u64,
    pub fault: Option<Text>,
}

#[derive(Clone, Default)]
pub struct Picture {
    /// By the activity's id.
    pub activities: HashMap<Text, Runs>,
    /// The values of links and edges, each with the greatest activity number of its time.
    pub connections: HashMap<Text, (u64, bool)>,
    /// Why activities have stopped, by their ids.
    pub incidents: HashMap<Text, Text>,
    pub has_ended: bool,
    /// By number, each with the `repeat` of its latest child that has been heard of.
    pub(super) live: BTreeMap<u64, (ActivityInstance, Option<u64>)>,
    scopes: BTreeMap<u64, LiveScope>,
    /// The last run of each scope to have ended. It is kept, since its handlers may still see it.
    ended_scopes: HashMap<Text, u64>,
    /// How many tokens wait on each edge into a gateway.
    tokens: HashMap<Text, u32>,
    last_number: u64,
    last_fault: Option<Text>,
}

/// Whether it has begun. A handler that is only listening has not.
pub(super) fn has_begun(run: &ActivityInstance) -> bool {
    match run.state {
        ActivityState::Awaiting => !is_handler(run),
        state => matches!(state, ActivityState::Executing | ActivityState::Faulting),
    }
}

pub(super) fn is_handler(run: &ActivityInstance) -> bool {
    run.kind.starts_with("on")
}

/// An incident's note holds its activity and its message.
pub(super) fn incident_of(detail: Option<&str>) -> (&str, &str) {
    let detail = detail.unwrap_or_default();
    detail.split_once(": ").unwrap_or(("#process", detail))
}

impl Picture {
    pub fn add(&mut self, program: &Program, entry: &HistoryEntry) {
        match &entry.event {
            HistoryEvent::Activity(run) => self.add_run(program, run),
            HistoryEvent::Link { link, value, .. } => {
                self.connections
                    .insert(link.clone(), (self.last_number, *value));
            }
            HistoryEvent::Edge { edge } => {
                self.connections
                    .insert(edge.clone(), (self.last_number, true));
                *self.tokens.entry(edge.clone()).or_default() += 1;
            }
            HistoryEvent::Fault { fault, .. } => self.last_fault = Some(fault.name.clone()),
            HistoryEvent::Variable {
                name,
                value,
                scope,
                scope_number,
                ..
            } => {
                let variables = &mut self.scope(program, scope, *scope_number).variables;
                variables.insert(name.clone(), value.clone());
            }
            HistoryEvent::Instance(note) => match note.action {
                InstanceAction::Ended | InstanceAction::Merged => self.has_ended = true,
                InstanceAction::Failed => {
                    let (activity, message) = incident_of(note.detail.as_deref());
                    self.incidents.insert(activity.into(), message.into());
                }
                InstanceAction::Retried | InstanceAction::Skipped => {
                    self.incidents
                        .remove(note.detail.as_deref().unwrap_or_default());
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Declared variables are null until they are written.
    fn scope(&mut self, program: &Program, activity: &Text, number: u64) -> &mut LiveScope {
        self.scopes.entry(number).or_insert_with(|| {
            let scope = program
                .find(activity)
                .and_then(|node| program[node].as_scope());
            let names = scope.into_iter().flat_map(|scope| scope.variables.keys());
            LiveScope {
                activity: activity.clone(),
                number,
                variables: names
                    .map(|name| (name.clone(), Value::Null))
                    .collect::<Map>(),
            }
        })
    }

    fn add_run(&mut self, program: &Program, run: &ActivityInstance) {
        self.last_number = self.last_number.max(run.number);
        if let Some((_, latest_child)) = self.live.get_mut(&run.parent) {
            *latest_child = Some(run.repeat);
        }
        if run.state.has_ended() {
            self.live.remove(&run.number);
            self.incidents.remove(&run.activity);
            if self.scopes.contains_key(&run.number)
                && let Some(earlier) = self.ended_scopes.insert(run.activity.clone(), run.number)
            {
                self.scopes.remove(&earlier);
            }
        } else {
            let live = self.live.entry(run.number);
            live.or_insert_with(|| (run.clone(), None)).0 = run.clone();
        }
        if run.kind == "gateway" && run.state == ActivityState::Executing {
            for edge in program
                .find(&run.activity)
                .iter()
                .flat_map(|&node| incoming(program, node))
            {
                if let Some(count) = self.tokens.get_mut(&edge.id) {
                    *count = count.saturating_sub(1);
                }
            }
        }
        let runs = self
            .activities
            .entry(run.activity.clone())
            .or_insert_with(|| Runs {
                latest: run.clone(),
                finished: 0,
                fault: None,
            });
        runs.finished += u64::from(matches!(
            run.state,
            ActivityState::Completed | ActivityState::Faulted
        ));
        if run.number >= runs.latest.number {
            let is_faulty = matches!(run.state, ActivityState::Faulted | ActivityState::Faulting);
            runs.latest = run.clone();
            runs.fault = self.last_fault.clone().filter(|_| is_faulty);
        }
    }

    pub(super) fn variable(&self, scope: u64, name: &str) -> Option<&Value> {
        self.scopes.get(&scope)?.variables.get(name)
    }

    /// The values of a formula's names, as the run with this number sees them.
    pub(super) fn inputs(
        &self,
        formula: &Formula,
        number: u64,
        given: &[bool],
    ) -> Vec<Option<Value>> {
        let parent = |number: &u64| Some(self.live.get(number)?.0.parent);
        let value = |(binding, name): (&Binding, &tabane_expr::Name)| match binding {
            Binding::Given(index) => given.get(*index as usize).map(|&value| value.into()),
            Binding::Fact(Fact::Variables) => {
                let around: Vec<u64> = std::iter::successors(Some(number), parent).collect();
                let scopes = around
                    .iter()
                    .rev()
                    .filter_map(|scope| self.scopes.get(scope));
                Some(
                    scopes
                        .flat_map(|scope| scope.variables.clone())
                        .collect::<Map>()
                        .into(),
                )
            }
            _ => {
                let around = std::iter::successors(Some(number), parent);
                // History shows handlers beside their activity, whose variables they see all the same.
                let mut scopes = around.chain(self.scopes.keys().rev().copied());
                let found = scopes.find_map(|scope| self.variable(scope, &name.text));
                found
                    .cloned()
                    .or(matches!(binding, Binding::Declared(_)).then_some(Value::Null))
            }
        };
        formula
            .bindings
            .iter()
            .zip(formula.expression.names())
            .map(value)
            .collect()
    }

    /// A link's value in the latest run of its flow.
    pub(super) fn link_value(&self, program: &Program, link: &Link) -> Option<bool> {
        let flow = self.activities.get(&program[link.flow].id);
        let (number, value) = self.connections.get(&link.id)?;
        (*number >= flow.map_or(0, |flow| flow.latest.number)).then_some(*value)
    }

    /// What was under way, as far as history tells: it has no ids of work, and no times of timers.
    pub fn live_state(&self, program: &Program) -> LiveState {
        let live = |(run, _): &(ActivityInstance, _)| LiveActivity {
            id: WorkId::default(),
            waiting_for: self.waiting_for(program, run),
            activity: run.clone(),
        };
        let is_live =
            |scope: &&LiveScope| scope.number == 1 || self.live.contains_key(&scope.number);
        LiveState {
            activities: self
                .live
                .values()
                .filter(|_| !self.has_ended)
                .map(live)
                .collect(),
            scopes: self.scopes.values().filter(is_live).cloned().collect(),
        }
    }

    fn waiting_for(&self, program: &Program, run: &ActivityInstance) -> Option<WaitingFor> {
        let node = &program[program.find(&run.activity)?];
        if run.started_at.is_none() {
            let incoming = node.links.as_ref()?.incoming.iter();
            let mut links = incoming.map(|&link| &program[link]);
            let link = links.find(|link| self.link_value(program, link).is_none())?;
            return Some(WaitingFor::Link {
                link: link.id.clone(),
            });
        }
        let is_answered = match node.as_listener() {
            Some(listener) => {
                run.state == ActivityState::Awaiting
                    && !matches!(listener.trigger, Trigger::Timer(_))
            }
            None => matches!(run.kind, "task" | "invoke" | "function" | "call"),
        };
        is_answered.then_some(WaitingFor::Answer)
    }

    /// The gateways at which tokens wait, each with the activities from which none has come yet.
    pub fn joins(&self, program: &Program) -> Vec<(Text, Vec<Text>)> {
        let has_token = |edge: &&Edge| self.tokens.get(&edge.id) > Some(&0);
        let gateways = program.iter().filter(|(id, _)| {
            !self.has_ended && incoming(program, *id).any(|edge| has_token(&edge))
        });
        let joins = gateways.map(|(id, gateway)| {
            // An inclusive gateway awaits only the tokens that are on their way.
            let takes_all = !matches!(
                gateway.kind,
                NodeKind::Gateway {
                    join: JoinRule::Inclusive { .. },
                    ..
                }
            );
            let is_coming = |edge: &Edge| {
                let source = self.activities.get(&program[program.shown(edge.from)].id);
                takes_all || source.is_some_and(|runs| !runs.latest.state.has_ended())
            };
            let missing = incoming(program, id).filter(|edge| !has_token(edge) && is_coming(edge));
            let sources = missing.map(|edge| program[program.shown(edge.from)].id.clone());
            (gateway.id.clone(), sources.collect::<Vec<_>>())
        });
        joins.filter(|(_, sources)| !sources.is_empty()).collect()
    }
}

/// The edges whose tokens a gateway joins.
fn incoming(program: &Program, node: NodeId) -> impl Iterator<Item = &Edge> {
    let edges = match &program[node].kind {
        // History lacks the tokens of a hidden edge.
        NodeKind::Gateway {
            incoming,
            join: JoinRule::EveryEdge | JoinRule::Count(_) | JoinRule::Inclusive { .. },
            ..
        } if incoming.iter().all(|&edge| !program[edge].hidden) => &incoming[..],
        _ => &[],
    };
    edges.iter().map(|&edge| &program[edge])
}
