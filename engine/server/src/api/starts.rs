//! The messages, signals and timers that start instances. Flowable lists them among those that instances wait for.

use tabane_model::program::Trigger;
use tabane_runtime::repository::{DefinitionQuery, GetStartTimers};
use tabane_runtime::waits::EventKind;
use tabane_runtime::{Id, Result, Text, Timestamp, WorkId};

use super::conventions::Call;

pub struct Start {
    /// The definition's id, with the start's place among its timers or among its other events, from 1.
    pub id: WorkId,
    pub kind: EventKind,
    pub name: Option<Text>,
    /// The element at which its instances begin.
    pub element: Option<Text>,
    pub due: Option<Timestamp>,
    pub created_at: Timestamp,
}

impl Start {
    pub fn definition(&self) -> Id {
        self.id.owner
    }
}

/// Those of the latest version of every process.
pub async fn starts(call: &Call) -> Result<Vec<Start>> {
    let latest = DefinitionQuery {
        latest: Some(true),
        ..DefinitionQuery::default()
    };
    let mut starts = Vec::new();
    for definition in call.all(latest, |_| true).await? {
        let program = call.outline(definition.id).await?.program;
        let start = |position: usize, kind| Start {
            id: WorkId {
                owner: definition.id,
                number: position as u64 + 1,
            },
            kind,
            name: None,
            element: None,
            due: None,
            created_at: definition.deployed_at,
        };
        for (position, event) in program.start_events.iter().enumerate() {
            let (kind, name) = match &event.trigger {
                Trigger::Message(name) => (EventKind::Message, name),
                Trigger::Signal(name) => (EventKind::Signal, name),
                _ => continue,
            };
            let element = event.at.map(|node| program[node].element_id().into());
            starts.push(Start {
                name: Some(name.clone()),
                element,
                ..start(position, kind)
            });
        }
        if program.start_timers().next().is_some() {
            let timers = call
                .get(GetStartTimers {
                    definition: definition.id,
                })
                .await?;
            let pending = timers
                .into_iter()
                .enumerate()
                .filter(|(_, due)| due.is_some());
            starts.extend(pending.map(|(position, due)| Start {
                due,
                ..start(position, EventKind::Timer)
            }));
        }
    }
    Ok(starts)
}
