//! Running the system: finding instances, repairing them, and seeing where work piles up.

mod diagram;
mod export;
mod figures;
mod handover;
mod incidents;
mod instance;
mod instances;
mod migration;
mod processes;
mod repairs;

use leptos::prelude::*;
use tabane_runtime::repository::{Definition, DefinitionQuery};
use tabane_runtime::{Id, Role, Text};

use super::backend::Failure;
use super::controls::among;
use super::values::{Names, readable};
use super::{Address, Console, Section, states};
use crate::language::t;
use crate::parts;
use crate::widgets::{dynamic, span};

pub(super) const OPERATE: Section = Section {
    path: "operate",
    icon: "capacity",
    title: || t!("Operate"),
    roles: &[Role::Operator],
    view,
};

const INSTANCES: &str = "instances";
const INCIDENTS: &str = "incidents";
const PROCESSES: &str = "processes";
/// The parameter that limits a list to one process.
const PROCESS: &str = "process";

/// Those who only do tasks never download these screens.
fn view(console: Console) -> AnyView {
    let fetch = || async {
        parts::operate_screens()
            .await
            .map_err(|_| Failure::Unreachable)
    };
    console
        .once(fetch)
        .view_once(move |screens| screens(console))
}

pub fn screens(console: Console) -> AnyView {
    console.routes(move |path| match *path {
        [] | [INSTANCES] => instances::view(console),
        [INSTANCES, id] => {
            (id.parse()).map_or_else(|_| states::not_found(), |id| instance::view(console, id))
        }
        [INSTANCES, id, handover::DEBUG] => {
            (id.parse()).map_or_else(|_| states::not_found(), |id| handover::debug(console, id))
        }
        [INCIDENTS] => incidents::view(console),
        [PROCESSES] => processes::list(console),
        [PROCESSES, process] => processes::one(console, process.into()),
        [PROCESSES, process, handover::CAPACITY] => handover::capacity(console, process.into()),
        _ => states::not_found(),
    })
}

fn address(screen: &str) -> Address {
    Address::new(OPERATE.path).join(screen)
}

fn instance_address(id: Id) -> Address {
    address(INSTANCES).join(id)
}

/// One of the section's lists, below the links to the others.
fn screen(path: &str, actions: Vec<AnyView>, content: Vec<AnyView>) -> AnyView {
    let all = vec![
        (t!("Instances"), address(INSTANCES)),
        (t!("Incidents"), address(INCIDENTS)),
        (t!("Processes"), address(PROCESSES)),
    ];
    among(
        t!("Operate"),
        all,
        &address(path),
        "column wide",
        actions,
        content,
    )
}

/// An empty parameter asks for nothing.
fn given(parameter: &str) -> Option<Text> {
    (!parameter.is_empty()).then(|| parameter.into())
}

fn name_of(definition: &Definition) -> String {
    (definition.name.as_deref()).map_or_else(|| readable(&definition.process), str::to_owned)
}

fn latest_versions() -> DefinitionQuery {
    DefinitionQuery {
        latest: Some(true),
        ..DefinitionQuery::default()
    }
}

/// Words that follow a definition's labels, once those have been fetched.
fn named(
    console: Console,
    definition: Id,
    words: impl Fn(Names) -> String + Send + Sync + 'static,
) -> AnyView {
    dynamic(move || span("", words(console.names(Some(definition), None))))
}

fn process_filter(console: Console) -> AnyView {
    let processes = console.once(move || console.all(latest_versions()));
    let first = console.parameter(PROCESS).get_untracked();
    dynamic(move || {
        let processes = processes.get().unwrap_or_default();
        let option = |it: &Definition| (it.process.to_string(), name_of(it));
        let mut options: Vec<_> = processes.iter().map(option).collect();
        options.sort_by(|a, b| a.1.cmp(&b.1));
        // A process that has been deleted still has its history.
        if !first.is_empty() && options.iter().all(|it| it.0 != first) {
            options.push((first.clone(), first.clone()));
        }
        options.insert(0, (String::new(), t!("All processes").into()));
        console.filter(t!("Process"), PROCESS, options)
    })
}
