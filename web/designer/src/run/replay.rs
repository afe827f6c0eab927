//! Saving a run as a scenario, and replaying one on the draft.
//!
//! A replay has an engine of its own in memory, so it moves nobody else's clock. The user goes on in it
//! until they close it.

use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::repository::{DefinitionQuery, GetSource};
use tabane_runtime::{ActivityState, Error, ErrorCode, Id, Result, Text, Timestamp};
use tabane_sim::scenario::{Divergence, EXTENSION, Player, Recording, Scenario, record};
use tabane_zones::IntlZones;

use super::session::Session;
use super::snapshot::PAGE;
use super::{Real, Run, words};
use crate::document::{Document, capitalize, count};
use crate::language::t;
use crate::overlay::labelled_badge;
use crate::studio::Notice;
use crate::widgets::{button, div, dynamic, element, heading, icon_button, nothing, prose, span};

const MOST_SHOWN: usize = 3;

#[derive(Clone, Default)]
pub struct Replay {
    title: String,
    /// With no steps, there is nothing to compare the run with.
    scenario: Scenario,
    /// The processes other than the draft's.
    others: Vec<Arc<[u8]>>,
    /// Which of its instances to show, from 0, unless one diverges.
    instance: usize,
    divergences: Vec<Divergence>,
    coverage: String,
    /// Why the scenario may not be all that happened.
    caveat: Option<String>,
}

impl Replay {
    pub fn is_checked(&self) -> bool {
        !self.scenario.steps.is_empty()
    }

    pub fn diverges_at(&self, instance: Id, moment: usize) -> bool {
        let first = self.divergences.first();
        first.is_some_and(|first| (first.instance, first.moment) == (Some(instance), Some(moment)))
    }
}

async fn recording(session: &Session, id: Id) -> Result<Recording> {
    record(session, &session.inputs().await?, id, &IntlZones).await
}

/// A recording that is true to its run.
async fn faithful(session: &Session, id: Id) -> Result<Recording> {
    let recording = recording(session, id).await?;
    match recording.caveat {
        Some(caveat) => Err(Error::new(
            ErrorCode::InvalidState,
            t!("this run cannot be replayed: {0}", caveat),
        )),
        None => Ok(recording),
    }
}

impl Run {
    pub(super) fn save_scenario(self, id: Id) {
        self.act(None, async move |session| {
            let Recording {
                scenario,
                definitions,
                caveat,
                ..
            } = match self.shown_real() {
                Some(real) => real.recording().await?,
                None => recording(session, id).await?,
            };
            let name = format!("{}{EXTENSION}", definitions[0].0);
            crate::files::download(&name, &scenario.to_json());
            self.studio.tell(match caveat {
                Some(caveat) => t!("Saved {0}, which differs from this run: {1}.", name, caveat),
                None => t!(
                    "Saved {0}. Keep it beside {1} for “tabane test”.",
                    name,
                    scenario.definitions.join(" and ")
                ),
            });
            Ok(())
        });
    }

    /// Does to the draft what was done to an instance.
    pub(super) fn replay_instance(self, id: Id) {
        let title = t!("Replay of {0}", self.snapshot.read_untracked().name(id));
        self.unless_broken(async move |session| {
            self.play_recording(title, faithful(session, id).await?)
                .await
        });
    }

    /// Real instances often have something in them that no step can do, so it is said and does not stop the replay.
    pub(super) fn replay_real(self, real: Arc<Real>) {
        self.leave_real();
        self.offer_start(false);
        self.unless_broken(async move |_| {
            let recording = real.recording().await?;
            self.play_recording(t!("Replay of {0}", real.name), recording)
                .await
        });
    }

    async fn play_recording(self, title: String, mut recording: Recording) -> Result {
        let definitions = &mut recording.definitions;
        definitions.retain(|(process, _)| **process != *self.studio.draft().root().id());
        self.play(Replay {
            title,
            others: definitions.drain(..).map(|(_, source)| source).collect(),
            scenario: recording.scenario,
            instance: recording.instance,
            caveat: recording.caveat,
            ..Replay::default()
        })
        .await
    }

    pub(super) fn replay_again(self, replay: Arc<Replay>) {
        self.unless_broken(async move |_| self.play(Replay::clone(&replay)).await);
    }

    pub(super) fn open_scenario(self, name: String, content: &[u8]) {
        let scenario = match Scenario::read(content) {
            Ok(scenario) => scenario,
            Err(problems) => {
                let details = problems.iter().map(|problem| {
                    let place = problem
                        .position
                        .map(|at| t!("Line {0}, column {1}: ", at.line, at.column));
                    let advice = problem.suggestion.as_deref().unwrap_or_default();
                    format!("{}{}. {advice}", place.unwrap_or_default(), problem.message)
                });
                let (text, details) = (t!("{0} cannot be opened.", name), details.collect());
                return self.studio.notice.set(Some(Notice {
                    text,
                    details,
                    ..Notice::default()
                }));
            }
        };
        self.open();
        self.leave_replay();
        self.offer_start(false);
        self.unless_broken(async move |session| {
            let others = deployed_beside(session, &self.studio.draft(), &scenario).await?;
            let title = scenario.name.clone().unwrap_or(name);
            self.play(Replay {
                title,
                scenario,
                others,
                ..Replay::default()
            })
            .await
        });
    }

    /// Copies an instance as it was after a commit, so that it can be given other inputs.
    pub(super) fn branch_off(self, id: Id, commit: u32, at: Timestamp) {
        let title = t!("A copy of {0}", self.snapshot.read_untracked().name(id));
        self.act(None, async move |session| {
            let Recording {
                scenario,
                definitions,
                instance,
                ..
            } = faithful(session, id).await?;
            let contents: Vec<&[u8]> = definitions.iter().map(|(_, source)| &**source).collect();
            let mut player = Player::new(&scenario, &contents, &IntlZones).await?;
            player
                .play_until(&scenario.steps, instance, commit, at)
                .await?;
            self.enter(
                player,
                Replay {
                    title,
                    instance,
                    ..Replay::default()
                },
            );
            Ok(())
        });
    }

    fn unless_broken(self, action: impl AsyncFnOnce(&Session) -> Result + 'static) {
        if self.has_errors() {
            self.offer_start(false);
        } else {
            self.act(None, action);
        }
    }

    async fn play(self, mut replay: Replay) -> Result {
        let draft = self.draft.get_value();
        let others = replay.others.iter().map(|source| &**source);
        let contents: Vec<&[u8]> = others.chain([draft.as_bytes()]).collect();
        let mut player = Player::new(&replay.scenario, &contents, &IntlZones).await?;
        replay.divergences = player.play(&replay.scenario.steps).await?;
        if let Some(coverage) = player.coverage().last() {
            let (activities, branches) = (coverage.activities(), coverage.branches());
            replay.coverage = t!(
                "It reached {0} of {1} activities and {2} of {3} branches.",
                activities.covered,
                activities.total,
                branches.covered,
                branches.total
            );
        }
        self.enter(player, replay);
        Ok(())
    }

    fn enter(self, player: Player, replay: Replay) {
        let diverging = replay.divergences.first().and_then(|first| first.instance);
        let instance = diverging.or(player.instances.get(replay.instance).copied());
        let moment = replay.divergences.first().and_then(|first| first.moment);
        let passes_breakpoints = replay.is_checked();
        self.driver.write_value().sandbox = Some(Rc::new(Session::after(player)));
        self.replay.set(Some(Arc::new(replay)));
        self.destination.set(None);
        self.debugger.let_go();
        match instance {
            Some(id) if let Some(moment) = moment => {
                self.select(id);
                self.go_to(moment);
            }
            Some(id) if passes_breakpoints => self.watch_from_start(id),
            Some(id) => self.select(id),
            None => self.offer_start(false),
        }
    }

    pub(super) fn leave_replay(self) {
        if self.driver.write_value().sandbox.take().is_some() {
            self.replay.set(None);
            self.selected.set(None);
            self.destination.set(None);
        }
    }
}

/// The other processes that a scenario names or the draft calls, as they were last run in this browser.
async fn deployed_beside(
    session: &Session,
    draft: &Document,
    scenario: &Scenario,
) -> Result<Vec<Arc<[u8]>>> {
    let is_wanted = |process: &Text| {
        let mut files = scenario
            .definitions
            .iter()
            .filter_map(|path| path.rsplit('/').next());
        files.any(|file| file.split('.').next() == Some(process))
            || draft.nodes().any(|node| node.text("process") == &**process)
    };
    let latest = DefinitionQuery {
        latest: Some(true),
        ..DefinitionQuery::default()
    };
    let mut sources = Vec::new();
    for found in session.list(latest, PAGE, None).await?.items {
        if *found.process != *draft.root().id() && is_wanted(&found.process) {
            sources.push(
                session
                    .get(GetSource {
                        definition: found.id,
                    })
                    .await?,
            );
        }
    }
    Ok(sources)
}

/// After edits, above the start form.
pub fn offer(run: Run) -> AnyView {
    dynamic(move || {
        let Some((id, name)) = run.before_edits.get() else {
            return nothing();
        };
        let content = vec![
            span(
                "",
                t!(
                    "The draft has changed since {0} ran. See whether its inputs still lead the same way.",
                    name
                ),
            ),
            button("", t!("Replay {0}", name), move || run.replay_instance(id)),
        ];
        div("aside", content)
    })
}

/// At the top of the panel, for as long as a replay is shown.
pub fn report(run: Run) -> AnyView {
    dynamic(move || {
        let Some(replay) = run.replay.get() else {
            return nothing();
        };
        let close = move || {
            run.leave_replay();
            run.offer_start(false);
        };
        let header = vec![
            heading(replay.title.clone()),
            icon_button("close", t!("Back to my runs"), close),
        ];
        let mut parts = vec![div("header", header)];
        let inputs = replay.scenario.steps.len();
        let verdict = match replay.divergences.first() {
            _ if !replay.is_checked() => None,
            Some(first) => Some((
                ActivityState::Faulted,
                t!("Diverged"),
                t!("at input {0} of {1}", first.step, inputs),
            )),
            None => Some((
                ActivityState::Completed,
                t!("As expected"),
                t!("in all {0}", count(inputs, t!("input"))),
            )),
        };
        parts.extend(verdict.map(|(look, word, detail)| {
            let content = vec![labelled_badge(look, word, None), span("", detail)];
            element("output", "buttons", Some(t!("Verdict").into()), content)
        }));
        let draft = run.studio.draft();
        let shown = replay.divergences.iter().take(MOST_SHOWN);
        parts.extend(shown.map(|found| divergence(run, &draft, found)));
        let more = replay.divergences.len().saturating_sub(MOST_SHOWN);
        parts.extend((more > 0).then(|| span("hint", t!("And {0} more.", more))));
        parts.extend(replay.caveat.as_ref().map(|caveat| {
            let text = t!("This differs from what really happened: {0}.", caveat);
            div("refusal", vec![prose(&text)])
        }));
        let note = t!(
            "{0} It is apart from your runs, and a reload discards it.",
            replay.coverage
        );
        parts.push(span("hint", note));
        element("section", "work replay", Some(t!("Replay").into()), parts)
    })
}

fn divergence(run: Run, draft: &Document, found: &Divergence) -> AnyView {
    let line = |class, text: &String| {
        div(
            class,
            vec![prose(&capitalize(
                words::titled(draft, text)
                    .replace("?:", "?")
                    .replace("？:", "？"),
            ))],
        )
    };
    let mut parts = vec![line(
        "strong",
        &format!("{}. {}", found.step, capitalize(found.action.clone())),
    )];
    parts.extend(found.differences.iter().map(|text| line("", text)));
    parts.extend(found.reasons.iter().take(2).map(|text| line("hint", text)));
    if let Some((instance, moment)) = found.instance.zip(found.moment) {
        let show = move || {
            run.select(instance);
            run.go_to(moment);
        };
        parts.push(div(
            "buttons",
            vec![button("", t!("Show in the timeline"), show)],
        ));
    }
    div("divergence", parts)
}
