//! Finding instances by process, state, time, reference or variable.

use leptos::prelude::*;
use tabane_runtime::instances::{Instance, InstanceQuery};
use tabane_runtime::store::{Comparison, VariableFilter};
use tabane_runtime::{InstanceState, Paging, Timestamp};

use super::{INSTANCES, PROCESS, export, given, instance_address, named, process_filter, screen};
use crate::console::controls::{captioned, link, link_button, moment};
use crate::console::list::column;
use crate::console::values::{instance_state, reference};
use crate::console::{Address, Console, states};
use crate::language::{intl, t};
use crate::widgets::{button, div, effect, nothing, span};

const TIMES: [&str; 4] = ["startedFrom", "startedBefore", "endedFrom", "endedBefore"];
const VARIABLE: &str = "variable";

/// Each with its value in the address, and its words.
fn comparisons() -> [(&'static str, &'static str, Comparison); 7] {
    [
        ("", "=", Comparison::Equal),
        ("not", "≠", Comparison::NotEqual),
        ("less", "<", Comparison::Less),
        ("atMost", "≤", Comparison::AtMost),
        ("greater", ">", Comparison::Greater),
        ("atLeast", "≥", Comparison::AtLeast),
        ("containing", t!("contains"), Comparison::Containing),
    ]
}

/// A value is JSON if it can be read so, and otherwise text.
fn variable_filter(address: &Address) -> Option<VariableFilter> {
    let (name, typed) = (
        given(address.parameter(VARIABLE))?,
        given(address.parameter("value"))?,
    );
    let found = comparisons()
        .into_iter()
        .find(|it| it.0 == address.parameter("is"));
    let is = found.map(|it| it.2).unwrap_or_default();
    let json = serde_json::from_str(&typed).ok();
    let value = json
        .filter(|_| is != Comparison::Containing)
        .unwrap_or_else(|| typed.into());
    Some(VariableFilter { name, is, value })
}

fn query(address: &Address) -> InstanceQuery {
    let [started_from, started_before, ended_from, ended_before] =
        TIMES.map(|name| Timestamp::parse(address.parameter(name)).ok());
    let state = address.parameter("state");
    InstanceQuery {
        process: given(address.parameter(PROCESS)),
        business_key: given(address.parameter("q")),
        ended: ["running", "incident", "suspended"]
            .contains(&state)
            .then_some(false),
        has_incident: (state == "incident").then_some(true),
        suspended: (state == "suspended").then_some(true),
        state: match state {
            "completed" => Some(InstanceState::Completed),
            "faulted" => Some(InstanceState::Faulted),
            "terminated" => Some(InstanceState::Terminated),
            _ => None,
        },
        started_from,
        started_before,
        ended_from,
        ended_before,
        variables: variable_filter(address).into_iter().collect(),
        ..InstanceQuery::default()
    }
}

/// The address has the time in UTC, so that a link means the same in every zone.
fn time_filter(console: Console, caption: &str, name: &'static str) -> AnyView {
    let current = console.parameter(name);
    let local = move || {
        Timestamp::parse(&current.read())
            .map(intl::write_local_time)
            .unwrap_or_default()
    };
    let change = move |event: web_sys::Event| {
        let time = intl::read_local_time(&event_target_value(&event));
        let time = time.map(|at| at.to_string()).unwrap_or_default();
        console
            .address
            .get_untracked()
            .filtered(name, &time)
            .replace();
    };
    let field = NodeRef::<leptos::html::Input>::new();
    effect(move || {
        // Setting what it has already would wipe a date that is half typed.
        let local: String = local();
        if let Some(field) = field.get().filter(|field| field.value() != local) {
            field.set_value(&local);
        }
    });
    let field = view! { <input type="datetime-local" node_ref=field on:change=change /> };
    captioned(caption, field.into_any())
}

fn filters(console: Console) -> Vec<AnyView> {
    let owned = |(value, words): (&str, &str)| (value.to_owned(), words.to_owned());
    let states = [
        ("", t!("Any state")),
        ("running", t!("Not ended")),
        ("incident", t!("Incident")),
        ("suspended", t!("Suspended")),
        ("completed", t!("Completed")),
        ("faulted", t!("Faulted")),
        ("terminated", t!("Terminated")),
    ];
    let first = vec![
        process_filter(console),
        console.filter(t!("State"), "state", states.map(owned).into()),
        console.search(t!("Find by exact reference"), "q"),
    ];
    let captions = [
        t!("Started from"),
        t!("Started before"),
        t!("Ended from"),
        t!("Ended before"),
    ];
    let times = captions.into_iter().zip(TIMES);
    let times = times.map(|(caption, name)| time_filter(console, caption, name));
    let comparisons = comparisons().map(|it| owned((it.0, it.1)));
    let variable = vec![
        console.search(t!("Variable"), VARIABLE),
        console.filter(t!("Comparison"), "is", comparisons.into()),
        console.search(t!("Value"), "value"),
        span(
            "hint",
            t!("To find digits that are text, put them in double quotes.").into(),
        ),
    ];
    let address = console.address.get_untracked();
    let is_used = TIMES
        .iter()
        .chain([&VARIABLE])
        .any(|it| !address.parameter(it).is_empty());
    let more = vec![div("toolbar", times.collect()), div("toolbar", variable)];
    let more = view! {
        <details class="refining" open=is_used><summary>{t!("Time and variable")}</summary>{more}</details>
    };
    vec![div("toolbar", first), more.into_any()]
}

pub fn view(console: Console) -> AnyView {
    let list = console.paged(move || {
        let newest_first = Paging {
            descending: true,
            ..Paging::default()
        };
        (query(&console.address.read()), newest_first)
    });
    let columns = vec![
        column(t!("Reference"), "", |it: &Instance| {
            link(
                "whole strong",
                instance_address(it.id),
                vec![span("", reference(it))],
            )
        }),
        column(t!("Process"), "", move |it: &Instance| {
            let (process, version) = (it.process.clone(), it.version);
            named(console, it.definition, move |names| {
                t!("{0}, version {1}", names.process(&process), version)
            })
        }),
        column(t!("Details"), "minor", move |it: &Instance| {
            let variables = it.variables.clone();
            named(console, it.definition, move |names| {
                names.summary(&variables)
            })
        }),
        column(t!("State"), "", instance_state),
        column(t!("Started by"), "minor", |it: &Instance| {
            span("", it.started_by.as_deref().unwrap_or_default().into())
        }),
        column(t!("Started"), "", |it: &Instance| {
            moment(it.started_at, |when| when)
        }),
    ];
    let empty = move || {
        let address = console.address.get();
        let bare = address.clone().unfiltered();
        match Some(bare).filter(|bare| *bare != address) {
            Some(bare) => {
                let clear = link_button("", t!("Show all"), bare);
                states::empty("search", t!("No instance matches"), "", clear)
            }
            None => states::empty("process", t!("Nothing has been started yet"), "", nothing()),
        }
    };
    let export = button("save", t!("Export as CSV"), move || {
        console.act(export::instances(
            console,
            query(&console.address.read_untracked()),
        ))
    });
    let mut content = filters(console);
    content.push(list.table(t!("Instances"), columns, empty));
    screen(INSTANCES, vec![export], content)
}
