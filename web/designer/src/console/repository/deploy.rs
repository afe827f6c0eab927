//! Deploying the designer's draft, having seen how it differs from the latest version.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::repository::{Definition, GetDefinition, GetResource};
use tabane_runtime::{ErrorCode, Role};

use super::{changes, title};
use crate::console::backend::Answer;
use crate::console::controls::{self, anew, link_button, moment};
use crate::console::{Address, Console, inbox, states};
use crate::document::Document;
use crate::form::Form;
use crate::language::{intl, t};
use crate::layout::{Arrangement, svg};
use crate::problems::Problems;
use crate::widgets::{button, div, nothing, picture, prose, span};
use crate::{Studio, page, parts};

/// The name and content of the file that the designer would save.
fn file(draft: &Document) -> (String, Vec<u8>) {
    match draft.notation() {
        Some(file) => (file.name().into(), file.to_bytes()),
        None => (
            format!("{}.tabane.json", draft.root().id()),
            draft.to_file().into(),
        ),
    }
}

/// The latest version of a process, if it has one.
async fn latest(console: Console, process: String) -> Answer<Option<Definition>> {
    let (process, version) = (process.into(), None);
    match console.get(GetDefinition { process, version }).await {
        Err(failure) if failure.code() == Some(ErrorCode::NotFound) => Ok(None),
        answer => Ok(Some(answer?.definition)),
    }
}

fn resource(definition: &Definition) -> GetResource {
    GetResource {
        deployment: definition.deployment,
        name: definition.resource.clone(),
    }
}

pub fn view(console: Console, studio: Studio) -> AnyView {
    let draft = studio.draft();
    let heading = controls::title(&t!("Deploy {0}", title(&draft)));
    let errors = Problems::of(&draft).errors();
    if errors > 0 {
        let text = t!(
            "Correct them in the designer first. Errors found: {0}",
            intl::number(errors)
        );
        let back = button("rename", t!("Back to the designer"), || page::go(""));
        return vec![
            heading,
            states::empty("warning", t!("The draft has errors"), &text, back),
        ]
        .into_any();
    }
    let process = draft.root().id().to_owned();
    let live = console.live(move || latest(console, process.clone()));
    let content = live.view_once(move |first| {
        let latest = Memo::new(move |_| live.get().unwrap_or_else(|| first.clone()));
        anew(latest, move |latest| match &**latest {
            None => first_version(console, studio),
            Some(latest) => next_version(console, studio, latest.clone()),
        })
    });
    vec![heading, content].into_any()
}

fn first_version(console: Console, studio: Studio) -> AnyView {
    let draft = studio.draft();
    let drawing = match draft.notation() {
        Some(file) => file.picture(0),
        None => svg::draw(&draft, &Arrangement::default(), &|_| None),
    };
    let text = prose(t!("This process has not been deployed before."));
    let pane = view! { <div class="framed pane" role="group" aria-label=t!("The draft") tabindex="0">{picture(drawing)}</div> };
    vec![offer(console, &draft, vec![text], 1), pane.into_any()].into_any()
}

fn next_version(console: Console, studio: Studio, latest: Definition) -> AnyView {
    let request = resource(&latest);
    let content = console.once(move || console.resource(request.clone()));
    content.view_once(move |content| {
        let (draft, version) = (studio.draft(), latest.version);
        let deployed = moment(latest.deployed_at, |when| t!("deployed {0}", when));
        let about = div(
            "phrases",
            vec![span("", t!("Version {0} is the latest", version)), deployed],
        );
        let action = if *content == file(&draft).1 {
            let start = match console.has_any(&[Role::User, Role::Operator]) {
                true => link_button(
                    "plus",
                    t!("New request"),
                    Address::new(inbox::START.path).join(&latest.process),
                ),
                false => nothing(),
            };
            div(
                "block offer",
                vec![
                    div(
                        "stack",
                        vec![span("strong", t!("The draft is deployed.").into()), about],
                    ),
                    start,
                ],
            )
        } else {
            let text = prose(t!(
                "New requests will use the new version. Running ones stay on theirs."
            ));
            offer(console, &draft, vec![text, about], version + 1)
        };
        let name = latest.resource.clone();
        let comparison = changes(console, studio, t!("Version {0}", version), move || {
            let (name, content) = (name.clone(), content.clone());
            Box::pin(async move {
                Ok(parts::open(&name, &content)
                    .await
                    .map_err(|it| it.join(" ")))
            })
        });
        vec![action, comparison].into_any()
    })
}

fn offer(console: Console, draft: &Document, about: Vec<AnyView>, version: u32) -> AnyView {
    let (form, file) = (Form::default(), file(draft));
    let submit = move || {
        let files = [file.clone()];
        console.submit(form, async move {
            let deployment = console.deploy(&files).await?;
            let made = deployment.definitions.iter().map(|it| {
                t!(
                    "{0}, version {1}",
                    it.name.as_ref().unwrap_or(&it.process),
                    it.version
                )
            });
            console.tell(t!("Deployed: {0}", made.collect::<Vec<_>>().join("; ")));
            Ok(())
        });
    };
    let label = t!("Deploy version {0}", version);
    div(
        "block offer",
        vec![
            div("stack", about),
            form.view(Vec::new(), &label, Vec::new(), Arc::new(submit)),
        ],
    )
}
