//! The first minute: one click runs a claim of the example as far as its approval.

use leptos::prelude::*;
use tabane_runtime::Error;
use tabane_sim::scenario::Step;

use super::case::Case;
use super::session::Aim;
use super::snapshot::Snapshot;
use super::{Run, words};
use crate::language::t;
use crate::widgets::{button, div, nothing, span};

const STEPS: &str = r#"[
  { "mocks": { "charge": { "data": { "paid": true } }, "checkBudget": { "data": { "withinBudget": true } } } },
  { "start": "expense", "data": { "amount": 1250, "purpose": "Conference" } },
  { "complete": "submit", "data": { "amount": 1250, "purpose": "Conference" } }
]"#;

impl Run {
    pub(super) fn begin_tour(self) {
        self.open();
        self.act(None, async move |session| {
            for step in serde_json::from_str::<Vec<Step>>(STEPS).map_err(Error::storage)? {
                let mut aim = None;
                if let Some(id) = self
                    .selected
                    .get_untracked()
                    .filter(|_| step.complete.is_some())
                {
                    let open = session.work_for(&step, Some(id)).await?;
                    aim = open.first().map(|work| Aim::at(id, work.id));
                    self.tour.set(Some(id));
                }
                self.perform_in(session, step, aim).await?;
            }
            Ok(())
        });
    }
}

/// What to try next.
pub fn tip(run: Run, snapshot: &Snapshot, case: &Case) -> AnyView {
    let is_following = run.tour.get() == Some(case.instance.id) && run.replay.read().is_none();
    let Some(now) = snapshot.now.filter(|_| is_following && case.past.is_none()) else {
        return nothing();
    };
    let waits_at = |id| {
        case.tasks
            .iter()
            .any(|it| it.task.activity.as_deref() == Some(id))
    };
    let is_early = now.millis() - case.instance.started_at.millis() < 2 * words::DAY;
    let text = match case.instance.state.has_ended() {
        true => {
            t!(
                "Step back through the timeline to see how it went. Then ask Capacity whether the team can cope with many such claims."
            )
        }
        _ if waits_at("escalate") => t!("Two days have passed, so a director chases the approval."),
        _ if waits_at("managerApproval") && is_early => {
            t!("The claim is with the managers. Approve it, or let it lie.")
        }
        _ if waits_at("financeApproval") => {
            t!("Finance has to approve it too. The timeline says why.")
        }
        _ => return nothing(),
    };
    let mut content = vec![span("", text.into())];
    let skip = move || run.advance(now.plus_millis(2 * words::DAY));
    let can_skip = is_early && !case.instance.state.has_ended();
    content.extend(can_skip.then(|| button("wait", t!("Skip two days"), skip)));
    div("aside", content)
}
