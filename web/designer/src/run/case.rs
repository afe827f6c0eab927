//! The selected instance: as it is now, or as it was at a moment of its timeline.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use leptos::prelude::*;
use tabane_runtime::batches::Batch;
use tabane_runtime::incidents::{Incident, IncidentQuery};
use tabane_runtime::instances::{
    ActivityInstance, GetActivities, Instance, LiveScope, LiveState, WaitingFor,
};
use tabane_runtime::jobs::{Assignment, GetJob, JobQuery, JobState};
use tabane_runtime::messages::{Message, MessageQuery, MessageState};
use tabane_runtime::tasks::{GetTask, TaskDetails, TaskQuery, TaskState};
use tabane_runtime::waits::{Wait, WaitQuery};
use tabane_runtime::{Id, Result, Text, Timestamp};
use tabane_sim::scenario::{Change, Picture, Timeline};

use super::session::Session;
use super::snapshot::{PAGE, unless_gone};
use super::story::Line;
use super::{Run, lights, words};
use crate::document::{Document, Key};
use crate::language::t;
use crate::overlay::Overlay;

/// Of each kind of work.
const MOST_CARDS: u32 = 20;
const MOST_SCOPES: usize = 20;
/// On each side of the moment that is shown.
const MOST_LINES: usize = 60;

pub struct Case {
    pub instance: Instance,
    /// The version that it runs.
    pub document: Arc<Document>,
    pub is_draft: bool,
    /// The moment that is shown, unless it is the present. The work below is always the present's.
    pub past: Option<Line>,
    pub live: LiveState,
    pub overlay: Overlay,
    /// The run that each activity shows.
    pub runs: HashMap<Key, ActivityInstance>,
    /// The activities that wait for something.
    pub blocked: Vec<Key>,
    /// Those of the moment, or else of the latest commit.
    pub changes: Vec<Change>,
    pub tasks: Vec<TaskDetails>,
    pub jobs: Vec<Assignment>,
    pub waits: Vec<Wait>,
    pub incidents: Vec<Incident>,
    /// Some of its work is not listed.
    pub has_more: bool,
    pub replies: Vec<Message>,
    /// The numbers of the moments that can be gone to, and those around the one that is shown.
    pub span: Range<usize>,
    pub lines: Vec<Line>,
}

impl Case {
    /// Without its work and its history. An instance that has ended has no live state.
    pub fn new(instance: Instance, document: Arc<Document>, live: Option<LiveState>) -> Self {
        let live = live.unwrap_or_else(|| LiveState {
            activities: Vec::new(),
            scopes: vec![LiveScope {
                activity: format!("{}#process", instance.process).into(),
                number: 1,
                variables: instance.variables.clone(),
            }],
        });
        Self {
            instance,
            document,
            is_draft: false,
            past: None,
            live,
            overlay: Overlay::default(),
            runs: HashMap::default(),
            blocked: Vec::new(),
            changes: Vec::new(),
            tasks: Vec::new(),
            jobs: Vec::new(),
            waits: Vec::new(),
            incidents: Vec::new(),
            has_more: false,
            replies: Vec::new(),
            span: 0..0,
            lines: Vec::new(),
        }
    }

    pub fn batch_at(&self, activity: &str) -> Option<(u32, &Batch)> {
        let tasks = self.tasks.iter().map(|details| &details.task);
        let jobs = self.jobs.iter().map(|assignment| &assignment.job);
        tasks
            .map(|task| (task.activity.as_deref(), task.size, &task.batch))
            .chain(jobs.map(|job| (Some(&*job.activity), job.size, &job.batch)))
            .filter(|(at, ..)| *at == Some(activity))
            .find_map(|(_, size, batch)| Some((size, batch.as_ref()?)))
    }

    pub(super) async fn read(run: Run, session: &Session, id: Id) -> Result<Self> {
        let instance = session.instance(id).await?;
        let version = session.version(instance.definition).await?;
        let is_draft = *version.source == *run.draft.read_value().as_bytes();
        let live = match instance.state.has_ended() {
            true => None,
            false => unless_gone(session.get(GetActivities { instance: id }).await)?,
        };
        let document = if is_draft {
            run.studio.draft()
        } else {
            version.drawing
        };
        let mut case = Self {
            is_draft,
            replies: session.cache.borrow().replies.clone(),
            ..Self::new(instance, document, live)
        };
        read_work(session, &mut case).await?;
        if let Some(followed) = session
            .cache
            .borrow()
            .followed
            .as_ref()
            .filter(|it| it.instance == id)
        {
            case.add_history(
                &followed.timeline,
                run.debugger.moment.get_untracked(),
                session.now(),
            );
        }
        Ok(case)
    }

    /// Shows a moment of the timeline, or else the present.
    pub fn add_history(&mut self, timeline: &Timeline, moment: Option<usize>, now: Timestamp) {
        let document = self.document.clone();
        self.span = timeline.span();
        self.past = moment.and_then(|number| Line::of(&document, timeline, number));
        let shown = self
            .past
            .as_ref()
            .map_or(self.span.end.saturating_sub(1), |past| past.number);
        let around = shown.saturating_sub(MOST_LINES)..shown + MOST_LINES;
        self.lines = around
            .filter_map(|number| Line::of(&document, timeline, number))
            .collect();

        let then = self
            .past
            .as_ref()
            .map(|past| timeline.picture_at(past.number));
        if let Some(then) = &then {
            self.live = then.live_state(&timeline.program);
        }
        self.live.scopes.truncate(MOST_SCOPES);
        let earlier = || {
            (0..=shown)
                .rev()
                .map_while(|number| timeline.moment(number))
        };
        // The start changes nothing: it gives the first values.
        let commit = timeline
            .moment(shown)
            .map(|last| last.commit)
            .filter(|commit| *commit > 0);
        let recent = match then {
            Some(_) => usize::from(shown > 0),
            None => earlier()
                .take_while(|moment| Some(moment.commit) == commit)
                .count(),
        };
        self.changes = earlier()
            .take(recent)
            .flat_map(|moment| moment.changes.iter().rev())
            .cloned()
            .collect();
        self.changes.reverse();

        let picture = then.as_ref().unwrap_or(timeline.latest());
        let mut reasons = HashMap::default();
        self.add_blocked(timeline, picture, &mut reasons);
        for (moment, decision) in
            earlier().filter_map(|moment| Some((moment, moment.decision.as_ref()?)))
        {
            let explain = || words::titled(&document, &decision.explain(&timeline.program));
            reasons
                .entry(moment.subject.clone())
                .or_insert_with(explain);
        }
        lights::light(self, picture, &reasons, now);
    }

    /// Lists what waits, and gives the reasons that only history knows.
    fn add_blocked(
        &mut self,
        timeline: &Timeline,
        picture: &Picture,
        reasons: &mut HashMap<Text, String>,
    ) {
        let document = &self.document;
        let mut blocked: Vec<&Text> = Vec::new();
        for live in &self.live.activities {
            let is_waiting = live
                .waiting_for
                .as_ref()
                .is_some_and(|it| *it != WaitingFor::Turn);
            blocked.extend(is_waiting.then_some(&live.activity.activity));
        }
        let mut joins = picture.joins(&timeline.program);
        for flow in self
            .live
            .activities
            .iter()
            .filter(|live| live.activity.kind == "flow")
        {
            let branches = self
                .live
                .activities
                .iter()
                .filter(|live| live.activity.parent == flow.activity.number);
            let activities = branches.filter(|live| !live.activity.kind.starts_with("on"));
            let ids: Vec<Text> = activities
                .map(|live| live.activity.activity.clone())
                .collect();
            joins.extend((!ids.is_empty()).then(|| (flow.activity.activity.clone(), ids)));
            if joins.len() >= MOST_CARDS as usize {
                break;
            }
        }
        for (join, awaited) in &joins {
            let mut titles: Vec<String> = awaited
                .iter()
                .take(3)
                .map(|id| words::title(document, id))
                .collect();
            titles.extend((awaited.len() > 3).then(|| t!("{0} more", awaited.len() - 3)));
            reasons.insert(join.clone(), t!("Awaits {0}", titles.join(", ")));
            blocked.push(join);
        }
        let mut seen = foldhash::HashSet::default();
        let keys = blocked.into_iter().map(|id| words::node(document, id).key);
        self.blocked = keys.filter(|key| seen.insert(*key)).collect();
    }
}

async fn read_work(session: &Session, case: &mut Case) -> Result {
    let instance = Some(case.instance.id);
    for state in [None, Some(TaskState::Held)] {
        let query = TaskQuery {
            instance,
            state,
            ..TaskQuery::default()
        };
        let tasks = session.list(query, MOST_CARDS, None).await?;
        case.has_more |= tasks.next.is_some();
        for task in tasks.items {
            case.tasks
                .extend(unless_gone(session.get(GetTask { task: task.id }).await)?);
        }
    }
    let jobs = session
        .list(
            JobQuery {
                instance,
                ..JobQuery::default()
            },
            MOST_CARDS,
            None,
        )
        .await?;
    for job in jobs
        .items
        .iter()
        .filter(|job| job.state != JobState::Failed)
    {
        case.jobs
            .extend(unless_gone(session.get(GetJob { job: job.id }).await)?);
    }
    let waits = session
        .list(
            WaitQuery {
                instance,
                ..WaitQuery::default()
            },
            MOST_CARDS,
            None,
        )
        .await?;
    let incidents = session
        .list(
            IncidentQuery {
                instance,
                ..IncidentQuery::default()
            },
            MOST_CARDS,
            None,
        )
        .await?;
    case.has_more |= [jobs.next, waits.next, incidents.next]
        .iter()
        .any(Option::is_some);
    (case.waits, case.incidents) = (waits.items, incidents.items);
    for state in [MessageState::Answered, MessageState::AwaitingReply] {
        let query = MessageQuery {
            state: Some(state),
            name: None,
        };
        for message in session.list(query, PAGE, None).await?.items {
            case.replies.retain(|known| known.id != message.id);
            case.replies.push(message);
        }
    }
    case.replies.retain(|message| message.instance == instance);
    Ok(())
}
