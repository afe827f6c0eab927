//! Incidents, repaired one by one or many at once.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::incidents::{Incident, IncidentQuery, RetryIncident};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::{ErrorCode, Paging, WorkId};

use super::{
    INCIDENTS, PROCESS, export, given, instance_address, named, process_filter, repairs, screen,
};
use crate::console::backend::{Answer, Failure};
use crate::console::controls::{link, moment};
use crate::console::list::column;
use crate::console::{Address, Console, Notice, states};
use crate::language::{intl, t};
use crate::widgets::{any_button, button, div, dynamic, nothing, span};

pub const ACTIVITY: &str = "activity";

fn query(address: &Address) -> IncidentQuery {
    IncidentQuery {
        process: given(address.parameter(PROCESS)),
        activity: given(address.parameter(ACTIVITY)),
        ..IncidentQuery::default()
    }
}

pub fn buttons(console: Console, incident: &Incident, title: String) -> AnyView {
    let incident = incident.id;
    let retry = move || {
        console.act(async move {
            console.execute(RetryIncident { incident }).await?;
            console.tell(t!("Retried: {0}", 1));
            Ok(())
        })
    };
    let skip = move || repairs::skip(console, incident, &title);
    div(
        "buttons",
        vec![button("", t!("Retry"), retry), button("", t!("Skip"), skip)],
    )
}

/// Each is retried by itself, so that one which fails again does not hold back the others.
async fn retry_each(console: Console, incidents: Vec<WorkId>) -> Answer {
    let (mut retried, mut refused, mut reason) = (0, 0, None);
    for incident in incidents {
        match console.execute(RetryIncident { incident }).await {
            Ok(()) => retried += 1,
            Err(failure) if failure.code() == Some(ErrorCode::NotFound) => {}
            Err(failure @ Failure::Refused(_)) => {
                refused += 1;
                reason.get_or_insert(failure);
            }
            Err(failure) => return Err(failure),
        }
    }
    let [retried, refused] = [retried, refused].map(intl::number);
    let text = match &reason {
        Some(first) => t!(
            "Retried: {0}. Still failing: {1}. {2}",
            retried,
            refused,
            states::explain(first)
        ),
        None => t!("Retried: {0}", retried),
    };
    let is_failure = reason.is_some();
    console.notice.set(Some(Notice { text, is_failure }));
    Ok(())
}

/// The question says how many there are, and those that arise after it are left alone.
async fn offer_all(console: Console, query: IncidentQuery) -> Answer {
    let page = console.up_to(MAX_PAGE_SIZE as usize, &query, false).await?;
    let incidents: Vec<_> = page.items.iter().map(|it| it.id).collect();
    let count = intl::number(incidents.len());
    let consequence = match page.next {
        Some(_) => t!(
            "The oldest {0} incidents of this list run again. Repeat this for the rest.",
            count
        ),
        None => t!("Every incident of this list runs again: {0} in all.", count),
    };
    let action = move || retry_each(console, incidents.clone());
    console.confirm(t!("Retry all?"), consequence, t!("Retry"), action);
    Ok(())
}

fn tick_box(ticked: RwSignal<Vec<WorkId>>, incident: &Incident) -> AnyView {
    let id = incident.id;
    let change = move |event: web_sys::Event| {
        ticked.update(|all| {
            all.retain(|it| *it != id);
            all.extend(event_target_checked(&event).then_some(id));
        })
    };
    view! {
        <label class="toggle">
            <input type="checkbox" aria-label=t!("Select incident {0}", id) prop:checked=move || ticked.read().contains(&id) on:change=change />
        </label>
    }
    .into_any()
}

pub fn view(console: Console) -> AnyView {
    let list = console.paged(move || {
        let newest_first = Paging {
            descending: true,
            ..Paging::default()
        };
        (query(&console.address.read()), newest_first)
    });
    let (page, ticked) = (list.page, RwSignal::new(Vec::new()));
    let shown = Memo::new(move |_| {
        Vec::from_iter(page.get().iter().flat_map(|it| &it.items).map(|it| it.id))
    });
    // Only what can be seen is acted on.
    let selected = Memo::new(move |_| {
        Vec::from_iter(
            shown
                .get()
                .into_iter()
                .filter(|it| ticked.read().contains(it)),
        )
    });
    let columns = vec![
        column(t!("Select"), "tick", move |it| tick_box(ticked, it)),
        column(t!("Activity"), "", move |it: &Incident| {
            let (activity, process) = (it.activity.clone(), it.process.clone());
            let name = named(console, it.definition, move |names| {
                names.activity(&activity)
            });
            let process = named(console, it.definition, move |names| names.process(&process));
            div(
                "",
                vec![div("strong", vec![name]), div("phrases", vec![process])],
            )
        }),
        column(t!("Cause"), "", |it: &Incident| {
            span("datum cause", it.message.to_string())
        }),
        column(t!("Instance"), "", |it: &Incident| {
            let Some(&first) = it.instances.first() else {
                return nothing();
            };
            let words = match it.instances.len() {
                1 => format!("#{first}"),
                size => t!("Batch of {0}", size),
            };
            link("onward", instance_address(first), vec![span("", words)])
        }),
        column(t!("When"), "", |it: &Incident| {
            moment(it.created_at, |when| when)
        }),
        column(t!("Actions"), "controls", move |it: &Incident| {
            let it = it.clone();
            dynamic(move || {
                buttons(
                    console,
                    &it,
                    console
                        .names(Some(it.definition), None)
                        .activity(&it.activity),
                )
            })
        }),
    ];
    let current = move || query(&console.address.read_untracked());
    let [none_selected, none_shown] =
        [selected, shown].map(|ids| Some(Memo::new(move |_| ids.read().is_empty())));
    let retry_selected = move || {
        console.act(retry_each(console, selected.get_untracked()));
        ticked.set(Vec::new());
    };
    let retry_all = move || console.act(offer_all(console, current()));
    let actions = vec![
        any_button(
            "",
            t!("Retry selected").into(),
            true,
            none_selected,
            Arc::new(retry_selected),
        ),
        any_button(
            "",
            t!("Retry all").into(),
            true,
            none_shown,
            Arc::new(retry_all),
        ),
        button("save", t!("Export as CSV"), move || {
            console.act(export::incidents(console, current()))
        }),
    ];
    let tools = vec![
        process_filter(console),
        console.search(t!("Find by activity id"), ACTIVITY),
    ];
    let empty = || {
        states::empty(
            "tick",
            t!("No incidents"),
            t!("Nothing here waits for repair."),
            nothing(),
        )
    };
    screen(
        INCIDENTS,
        actions,
        vec![
            div("toolbar", tools),
            list.table(t!("Incidents"), columns, empty),
        ],
    )
}
