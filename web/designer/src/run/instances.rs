//! The left panel: the instances, the inbox, and the outline of the selected one.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::instances::Instance;
use tabane_runtime::{ActivityState, InstanceState};

use super::{Run, words};
use crate::language::t;
use crate::outline;
use crate::overlay::labelled_badge;
use crate::widgets::{Action, div, dynamic, element, heading, icon_button, span};

/// A row of a list. It is named by all that it shows, and says whether it is the current one.
pub fn entry(
    class: &'static str,
    is_current: bool,
    content: Vec<AnyView>,
    action: Action,
) -> AnyView {
    let current = is_current.then_some("true");
    view! { <li><button type="button" class=class aria-current=current on:click=move |_| action()>{content}</button></li> }.into_any()
}

pub fn badge(instance: &Instance) -> AnyView {
    let (looks_like, word) = match instance.state {
        _ if instance.carrier.is_some() => (ActivityState::Omitted, t!("Merged")),
        _ if instance.incidents > 0 && !instance.state.has_ended() => {
            (ActivityState::Faulted, t!("Incident"))
        }
        InstanceState::Unexecution | InstanceState::Executing => {
            (ActivityState::Executing, t!("Running"))
        }
        InstanceState::Completed => (ActivityState::Completed, t!("Completed")),
        InstanceState::Faulted => (ActivityState::Faulted, t!("Faulted")),
        InstanceState::Terminated => (ActivityState::Canceled, t!("Terminated")),
    };
    labelled_badge(looks_like, word, None)
}

/// What tells it from the others: its business key, or else its first variables.
fn summary(run: Run, instance: &Instance) -> String {
    let process = Some(instance.process.to_string())
        .filter(|process| process != run.studio.draft().root().id());
    let (draft, mut variables) = (run.studio.draft(), instance.variables.clone());
    // A partner's address is the same for all.
    for declared in draft.root().items("variables") {
        if declared["xml"]
            .as_str()
            .is_some_and(|it| it.starts_with("partner "))
        {
            variables.shift_remove(declared["name"].as_str().unwrap_or_default());
        }
    }
    let variables = Some(words::fields(&draft, &variables, 2)).filter(|text| !text.is_empty());
    let key = instance.business_key.as_deref().map(str::to_owned);
    process
        .into_iter()
        .chain(key)
        .chain(variables)
        .collect::<Vec<_>>()
        .join(" · ")
}

pub fn panel(run: Run) -> AnyView {
    let list = dynamic(move || {
        let (snapshot, selected) = (run.snapshot.get(), run.selected.get());
        let row = |instance: &Instance| {
            let (id, name) = (instance.id, snapshot.name(instance.id));
            let content = vec![
                span("strong", name),
                badge(instance),
                span("hint", summary(run, instance)),
            ];
            entry(
                "instance",
                selected == Some(id),
                content,
                Arc::new(move || run.select(id)),
            )
        };
        let mut rows: Vec<_> = snapshot.instances.iter().rev().map(row).collect();
        let note = match snapshot.unlisted {
            0 => rows.is_empty().then(|| t!("None yet").into()),
            unlisted => Some(t!("And {0} earlier ones", unlisted)),
        };
        rows.extend(note.map(|note| element("li", "hint", None, vec![span("", note)])));
        element("ul", "", None, rows)
    });
    let header = div(
        "header",
        vec![
            heading(t!("Instances").into()),
            icon_button("open", t!("Open a scenario"), move || {
                crate::files::choose(run.studio)
            }),
            icon_button("delete", t!("Clear runs"), move || run.offer_clearing()),
            icon_button("plus", t!("New instance"), move || run.offer_start(false)),
        ],
    );
    div(
        "outline",
        vec![
            div("instances", vec![header, list]),
            super::inbox::view(run),
            outline::tree(run.studio),
        ],
    )
}
