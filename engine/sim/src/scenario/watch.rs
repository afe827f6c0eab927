//! Follows the history of every instance of a replay, for expectations and for coverage.

use foldhash::{HashMap, HashSet};
use tabane_runtime::history::{GetHistory, HistoryEvent};
use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::{Instance, InstanceQuery};
use tabane_runtime::messages::{GetMessage, Message, MessageState};
use tabane_runtime::{Id, Map, Result, Text};

use super::coverage::Coverage;
use super::expect::Observation;
use super::picture::{has_begun, is_handler};
use super::stage::Stage;
use super::timeline::Timeline;

const HISTORY_PAGE: u32 = 1_000;
const MOST_REASONS: usize = 10;

#[derive(Default)]
pub(super) struct Watch {
    pub coverage: Vec<Coverage>,
    pub sent: Vec<Message>,
    trails: HashMap<Id, Trail>,
}

struct Trail {
    timeline: Timeline,
    cursor: Option<String>,
    visited: HashSet<Text>,
    /// These three are of the latest step.
    first_moment: usize,
    path: Vec<Text>,
    reasons: Vec<String>,
}

fn is_container(kind: &str) -> bool {
    matches!(
        kind,
        "sequence" | "flow" | "switch" | "while" | "forEach" | "scope" | "graph" | "gateway"
    )
}

impl Watch {
    /// Reads what has happened since the last step.
    pub async fn catch_up(&mut self, stage: &Stage) -> Result {
        for instance in stage.all(InstanceQuery::default()).await? {
            self.follow(stage, &instance).await?;
        }
        for message in &mut self.sent {
            if message.state == MessageState::AwaitingReply
                && let Ok(now) = stage
                    .get(GetMessage {
                        message: message.id,
                    })
                    .await
            {
                *message = now;
            }
        }
        Ok(())
    }

    async fn follow(&mut self, stage: &Stage, instance: &Instance) -> Result {
        let mut known = self.coverage.iter_mut();
        let Some(coverage) = known.rfind(|coverage| coverage.program.id == instance.process) else {
            return Ok(());
        };
        let program = coverage.program.clone();
        let trail = self.trails.entry(instance.id).or_insert_with(|| Trail {
            timeline: Timeline::new(program.clone()),
            cursor: None,
            first_moment: 0,
            visited: HashSet::default(),
            path: Vec::new(),
            reasons: Vec::new(),
        });
        trail.first_moment = trail.timeline.span().end;
        trail.path.clear();
        trail.reasons.clear();
        loop {
            let page = GetHistory {
                instance: instance.id,
                after: trail.cursor.take(),
                limit: Some(HISTORY_PAGE),
            };
            let history = stage.get(page).await?;
            trail.cursor = Some(history.end);
            for entry in history.entries {
                let live = &trail.timeline.latest().live;
                if let HistoryEvent::Activity(run) = &entry.event
                    && has_begun(run)
                    && !live
                        .get(&run.number)
                        .is_some_and(|(earlier, _)| has_begun(earlier))
                {
                    coverage.started.extend(program.find(&run.activity));
                    trail.visited.insert(run.activity.clone());
                    if !is_container(run.kind) && !is_handler(run) && run.kind != "pick" {
                        trail.path.push(run.activity.clone());
                    }
                }
                for decision in trail.timeline.add(entry) {
                    coverage.taken.insert(decision.branch);
                    if trail.reasons.len() < MOST_REASONS {
                        let place = decision.branch.place(&program);
                        trail
                            .reasons
                            .push(format!("`{place}`: {}", decision.explain(&program)));
                    }
                }
            }
            if !history.has_more {
                return Ok(());
            }
        }
    }

    pub fn has_commit(&self, instance: Id, commit: u32) -> bool {
        let timeline = self.trails.get(&instance).map(|trail| &trail.timeline);
        let last = timeline.and_then(|timeline| timeline.moment(timeline.span().next_back()?));
        last.is_some_and(|last| last.commit >= commit)
    }

    pub async fn observe(&self, stage: &Stage, origin: Id) -> Result<Observation> {
        let family = stage.family(origin).await?;
        let mut seen = Observation {
            instance: family[0].clone(),
            path: Vec::new(),
            waiting: Vec::new(),
            incidents: Vec::new(),
            visited: HashSet::default(),
            replies: Map::default(),
            moment: self.trails.get(&origin).and_then(
                |Trail {
                     timeline,
                     first_moment,
                     ..
                 }| {
                    let is_decision = |number: &usize| {
                        timeline
                            .moment(*number)
                            .is_some_and(|it| it.decision.is_some())
                    };
                    (*first_moment..timeline.span().end)
                        .find(is_decision)
                        .or(timeline.span().next_back())
                },
            ),
            reasons: Vec::new(),
        };
        for instance in &family {
            if instance.incidents > 0 {
                let query = IncidentQuery {
                    instance: Some(instance.id),
                    ..IncidentQuery::default()
                };
                let incidents = stage.all(query).await?.into_iter();
                seen.incidents
                    .extend(incidents.map(|incident| (incident.activity, incident.message)));
            }
            let answered = self.sent.iter().filter(|message| {
                message.instance == Some(instance.id) && message.state == MessageState::Answered
            });
            seen.replies
                .extend(answered.map(|message| (message.name.clone(), message.reply.clone())));
            let Some(trail) = self.trails.get(&instance.id) else {
                continue;
            };
            seen.path.extend_from_slice(&trail.path);
            seen.reasons.extend_from_slice(&trail.reasons);
            seen.visited.extend(trail.visited.iter().cloned());
            let live = trail
                .timeline
                .latest()
                .live
                .values()
                .filter(|_| !instance.state.has_ended());
            for (run, _) in live {
                let waits = matches!(
                    run.kind,
                    "task" | "invoke" | "function" | "call" | "receive" | "wait" | "pick"
                );
                let has_stopped = seen.incidents.iter().any(|(id, _)| *id == run.activity);
                if waits && has_begun(run) && !has_stopped {
                    seen.waiting.push(run.activity.clone());
                }
            }
        }
        Ok(seen)
    }
}
