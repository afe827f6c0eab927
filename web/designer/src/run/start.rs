//! Deploying the draft, and the ways to start it.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::definition::ValueType;
use tabane_runtime::repository::{
    Definition, DeleteDeployment, Deploy, DeploymentQuery, GetDefinition,
};
use tabane_runtime::tasks::FormField;
use tabane_runtime::{Error, ErrorCode, Map, Paging, Result};
use tabane_sim::scenario::Step;

use super::form::{Form, refused};
use super::payload::{self, Input};
use super::session::Session;
use super::snapshot::Snapshot;
use super::{Run, work};
use crate::document::{Document, Kind, Node, Slot};
use crate::language::t;
use crate::picker::Choice;
use crate::problems::{self, Problems};
use crate::widgets::{button, div, heading, span};
use crate::{Panel, storage};

#[derive(Default)]
pub enum Start {
    #[default]
    Deploying,
    HasErrors,
    Refused(String),
    Ready(Vec<FormField>),
}

/// The receivers whose messages create instances.
fn start_messages(document: &Document) -> impl Iterator<Item = &Node> {
    document.nodes().filter(|node| match node.kind {
        Kind::Receive => node.fields["start"] == true,
        Kind::Event => {
            node.slot != Slot::OnEvent
                && document
                    .parent(node.key)
                    .is_some_and(|pick| pick.fields["start"] == true)
        }
        _ => false,
    })
}

impl Run {
    /// Another tab may have deployed a draft of its own since, so this comes before every start.
    pub(super) async fn deploy(self, session: &Session) -> Result<Definition> {
        for other in self
            .studio
            .draft()
            .notation()
            .iter()
            .flat_map(|file| file.companions())
        {
            session
                .execute(Deploy::definition(other.as_bytes())?)
                .await?;
        }
        if self.studio.draft().has_xml {
            self.note_xml(true);
        }
        let deploy = Deploy::definition(self.draft.get_value().as_bytes())?;
        session
            .execute(deploy)
            .await?
            .definitions
            .pop()
            .ok_or_else(|| Error::storage("nothing was deployed"))
    }

    pub(super) fn has_errors(self) -> bool {
        let problems = Arc::new(Problems::of(&self.studio.draft()));
        self.studio.problems.set(problems.clone());
        problems.errors() > 0
    }

    fn set_start(self, start: Start) {
        self.start
            .update(|last| *last = (last.0 + 1, Arc::new(start)));
    }

    /// Shows the start form. With `at_once`, a draft that asks for nothing is started.
    pub(super) fn offer_start(self, at_once: bool) {
        let (studio, draft) = (self.studio, self.studio.draft());
        self.selected.set(None);
        self.before_edits.set(None);
        self.debugger.let_go();
        let last = self.snapshot.get_untracked();
        self.show(Snapshot {
            now: last.now,
            instances: last.instances.clone(),
            unlisted: last.unlisted,
            inbox: last.inbox.clone(),
            mocks: last.mocks.clone(),
            ..Snapshot::default()
        });
        studio.open_panel.set(Some(Panel::Right));
        if self.has_errors() {
            self.set_start(Start::HasErrors);
            return self.wake();
        }
        self.set_start(Start::Deploying);
        self.act(None, async move |session| {
            let prepared = async {
                let Definition {
                    process, version, ..
                } = self.deploy(session).await?;
                let form = session
                    .get(GetDefinition {
                        process,
                        version: Some(version),
                    })
                    .await?
                    .start_form;
                let starts_itself = start_messages(&draft).next().is_some()
                    || ["startTimers", "startEvents"]
                        .iter()
                        .any(|it| draft.root().fields[it].is_array());
                let asks = !form.is_empty() || !draft.undeclared_variables().is_empty();
                if at_once && !asks && !starts_itself {
                    let start = Some(draft.root().id().into());
                    self.perform_in(
                        session,
                        Step {
                            start,
                            ..Step::default()
                        },
                        None,
                    )
                    .await?;
                }
                Ok::<_, Error>(form)
            };
            let (start, outcome) = match prepared.await {
                Ok(form) => (Start::Ready(form), Ok(())),
                Err(error) => match storage::explain(&error) {
                    Some(trouble) => (Start::Refused(trouble), Err(error)),
                    None => (Start::Refused(error.message.clone()), Ok(())),
                },
            };
            self.set_start(start);
            outcome
        });
    }

    pub(super) fn offer_clearing(self) {
        let clear = move || {
            self.leave_replay();
            self.selected.set(None);
            self.destination.set(None);
            self.act(None, async move |session| {
                while let Some(deployment) = session
                    .engine
                    .list(
                        &session.caller,
                        DeploymentQuery::default(),
                        Paging::default(),
                    )
                    .await?
                    .items
                    .pop()
                {
                    let request = DeleteDeployment {
                        deployment: deployment.id,
                        cascade: true,
                    };
                    match session
                        .engine
                        .delete_deployment(&session.caller, request)
                        .await
                    {
                        Err(error) if error.code != ErrorCode::NotFound => return Err(error),
                        _ => {}
                    }
                }
                session.forget_inputs().await?;
                self.note_xml(false);
                self.offer_start(false);
                Ok(())
            });
        };
        let choices = vec![
            Choice::new(
                "delete",
                t!("Delete all instances"),
                t!("The draft and the mocks stay. This cannot be undone."),
                clear,
            ),
            Choice::new("close", t!("Keep them"), "", || ()),
        ];
        self.studio.offer(t!("Clear runs").into(), choices);
    }
}

pub fn view(run: Run, start: &Start) -> AnyView {
    let (studio, draft) = (run.studio, run.studio.draft());
    let mut parts = vec![heading(t!("New instance").into())];
    match start {
        Start::Deploying => {}
        Start::HasErrors => parts.extend([
            refused(t!("The draft cannot run while it has errors.")),
            problems::panel(studio),
        ]),
        Start::Refused(reason) => parts.extend([
            refused(&t!("The draft cannot start: {0}", reason)),
            div(
                "buttons",
                vec![button("", t!("Try again"), move || run.offer_start(true))],
            ),
        ]),
        Start::Ready(fields) => {
            let mut cards: Vec<_> = start_messages(&draft)
                .map(|node| work::message(run, &draft, node, node.text("message"), None))
                .collect();
            if cards.is_empty() {
                cards.push(start_form(run, &draft, fields));
            }
            let events = draft.root().fields["startEvents"]
                .as_array()
                .into_iter()
                .flatten();
            let names = events.filter_map(|event| event["message"].as_str());
            cards.extend(names.map(|name| work::message(run, &draft, draft.root(), name, None)));
            parts.extend([super::real::offer(run), super::replay::offer(run)]);
            parts.extend(cards);
            if draft.root().fields["startTimers"].is_array() {
                parts.push(span(
                    "hint",
                    t!("Timers also start this process. Advance the clock to see them do so.")
                        .into(),
                ));
            }
        }
    }
    div("part", parts)
}

fn start_form(run: Run, draft: &Document, fields: &[FormField]) -> AnyView {
    let (form, naming) = (Form::new(run), Form::new(run));
    let inputs = fields
        .iter()
        .map(|field| Input::of(field, payload::initial(draft, &field.name).as_ref()));
    // A process that marks no inputs takes any of its variables.
    let mut others = payload::variables(draft, draft.root(), &Map::default());
    let undeclared = draft.undeclared_variables();
    let is_undeclared = |input: &mut Input| undeclared.contains(&input.label);
    let unmarked: Vec<_> = others.extract_if(.., is_undeclared).collect();
    others.retain(|_| fields.is_empty());
    others.extend((draft.root().fields["open"] == true).then(Input::of_whole));
    let content = vec![
        form.inputs("inputs", inputs.chain(unmarked).collect()),
        form.folded(t!("Variables"), others),
        naming.folded(
            t!("More"),
            vec![Input::new("key", t!("Business key"), ValueType::String)],
        ),
    ];
    let process = draft.root().id().to_owned();
    let submit = move || {
        form.send(None, &|data| Step {
            start: Some(process.as_str().into()),
            business_key: naming
                .value()
                .and_then(|value| payload::text(&value, "key")),
            data,
            ..Step::default()
        });
    };
    let form = form.view(content, t!("Start"), Vec::new(), Arc::new(submit));
    work::card(
        "process",
        t!("Start {0}", draft.title(draft.root())),
        draft.title(draft.root()),
        vec![form],
    )
}
