//! Starting a process from its form, beside the work of that process that is already in progress.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::batches::{ActivityLoad, WorkInProgress};
use tabane_runtime::instances::{InstanceQuery, StartInstance};
use tabane_runtime::repository::{
    Definition, DefinitionDetails, DefinitionQuery, GetDefinition, GetLabels,
};
use tabane_runtime::{Paging, Role, Text, Value};

use super::{START, SUBMITTED, free_input, input};
use crate::console::controls::{self, badge, block, link, link_button, screen};
use crate::console::values::{self, Names, readable};
use crate::console::{Address, Console, repository, states};
use crate::form::{Control, Form, Input};
use crate::language::{intl, t};
use crate::overlay::meter;
use crate::widgets::{div, dynamic, element, icon, nothing, span};

const MOST_LISTED: u32 = 5;

pub fn view(console: Console) -> AnyView {
    console.routes(move |path| match *path {
        [] => catalogue(console),
        [process] => {
            let process = Text::from(process);
            let loaded = console.once(move || {
                let (process, version) = (process.clone(), None);
                async move {
                    let details = console.get(GetDefinition { process, version }).await?;
                    let (definition, task) = (details.definition.id, None);
                    let labels = console.get(GetLabels { definition, task }).await?;
                    Ok((details, Names(Arc::new(labels))))
                }
            });
            let content = loaded.view_once(move |it| request(console, &it.0, &it.1));
            controls::subpage(t!("New request"), Address::new(START.path), content)
        }
        _ => states::not_found(),
    })
}

fn title(definition: &Definition) -> String {
    let name = definition.name.as_ref();
    name.map_or_else(|| readable(&definition.process), Text::to_string)
}

fn catalogue(console: Console) -> AnyView {
    let definitions = console.live(move || {
        console.all(DefinitionQuery {
            latest: Some(true),
            suspended: Some(false),
            ..DefinitionQuery::default()
        })
    });
    let text = console.parameter("q");
    let tiles = definitions.view(move |definitions| {
        let text = text.get().to_lowercase();
        let mut found: Vec<_> = definitions
            .iter()
            .map(|it| (title(it), &it.process))
            .collect();
        found.retain(|(title, id)| format!("{title} {id}").to_lowercase().contains(&text));
        found.sort();
        let tile = |(title, id): (String, &Text)| {
            let content = vec![div("emblem", vec![icon("process")]), span("strong", title)];
            element(
                "li",
                "",
                None,
                vec![link("", Address::new(START.path).join(id), content)],
            )
        };
        match (definitions.is_empty(), found.is_empty()) {
            (true, _) => {
                let deploy = match console.has_any(&[Role::Deployer]) {
                    true => link_button(
                        "deploy",
                        t!("Deploy a process"),
                        Address::new(repository::DEPLOY.path),
                    ),
                    false => nothing(),
                };
                let text = t!("Processes that you may start appear here once they are deployed.");
                states::empty("process", t!("There is nothing to start"), text, deploy)
            }
            (_, true) => states::empty(
                "search",
                t!("No process matches"),
                t!("Try other words."),
                nothing(),
            ),
            _ => element(
                "ul",
                "catalogue",
                Some(t!("Processes").into()),
                found.into_iter().map(tile).collect(),
            ),
        }
    });
    let search = div("toolbar", vec![console.search(t!("Search processes"), "q")]);
    screen(t!("New request"), Vec::new(), vec![search, tiles])
}

fn request(console: Console, details: &DefinitionDetails, names: &Names) -> AnyView {
    let (form, naming) = (Form::default(), Form::default());
    let (definition, fields) = (&details.definition, &details.start_form);
    let reference = Input::text("key", t!("Reference, if you have one"), Control::Plain);
    let mut content = vec![
        form.inputs(
            "inputs",
            fields.iter().map(|it| input(names, it, None)).collect(),
        ),
        naming.inputs("inputs", vec![reference]),
    ];
    content.extend(fields.is_empty().then(|| free_input(form)));
    let business_key = move || {
        naming
            .field("key")
            .map(|key| Text::from(key.to_text().trim()))
    };
    let (process, name, fields) = (
        definition.process.clone(),
        title(definition),
        fields.clone(),
    );
    let submit = move || {
        let Some(value) = form.value() else {
            return crate::console::focus_on_problem();
        };
        let variables = match value.as_map() {
            None if !value.is_null() => {
                return form.refuse(Some(t!("The data must be a JSON object.")));
            }
            given => given.cloned().unwrap_or_default(),
        };
        // The engine would name only the first, and by its id.
        let missing = fields
            .iter()
            .filter(|it| it.required && !variables.contains_key(&it.name));
        if let Some(refusal) = states::required(missing.map(|it| it.name.clone())) {
            form.refusal.set(Some(refusal));
            return crate::console::focus_on_problem();
        }
        let command = StartInstance {
            process: process.clone(),
            version: None,
            variables,
            business_key: untrack(business_key),
        };
        let news = t!("Submitted: {0}", name);
        console.submit(form, async move {
            let instance = console.execute(command).await?;
            Address::new(SUBMITTED.path).join(instance.id).go();
            console.tell(news);
            Ok(())
        });
    };
    let mut progress = bundles(console, details, names, form);
    progress.push(running(
        console,
        &definition.process,
        Signal::derive(business_key),
    ));
    let columns = vec![
        block(
            t!("Your request"),
            vec![form.view(content, t!("Submit"), Vec::new(), Arc::new(submit))],
        ),
        block(t!("Already in progress"), progress),
    ];
    vec![controls::title(&title(definition)), div("duo", columns)].into_any()
}

/// For each key that the process batches by: the work that has the key which is being typed.
fn bundles(
    console: Console,
    details: &DefinitionDetails,
    names: &Names,
    form: Form,
) -> Vec<AnyView> {
    let mut keys: Vec<Option<Text>> = Vec::new();
    for key in names.0.batch_keys.values() {
        let on_form =
            (key.clone()).filter(|key| details.start_form.iter().any(|it| it.name == *key));
        keys.extend((!keys.contains(&on_form)).then_some(on_form));
    }
    let search = |key: Option<Text>| {
        let (own, mut parts) = (Form::default(), Vec::new());
        let hint = match &key {
            Some(key) => t!(
                "Fill in “{0}” to see whether your request would join others.",
                names.variable(key)
            ),
            None => {
                let input = Input::text("key", t!("Look for a batch by its key"), Control::Plain);
                parts.push(own.inputs("inputs", vec![input]));
                String::new()
            }
        };
        let value = Memo::new(move |_| {
            key.as_ref()
                .map_or_else(|| own.field("key"), |key| form.field(key))
        });
        let (process, names) = (details.definition.process.clone(), names.clone());
        let loads = console.live(move || {
            let (process, key) = (process.clone(), value.get());
            async move {
                let Some(shown) = key.as_ref().map(Value::to_text) else {
                    return Ok(None);
                };
                let activity = None;
                let loads = console.work_in_progress(WorkInProgress {
                    process,
                    activity,
                    key,
                });
                Ok(Some((shown, loads.await?)))
            }
        });
        parts.push(loads.view(move |found| {
            match found {
                None => span("hint", hint.clone()),
                Some((key, loads)) if loads.is_empty() => {
                    span("hint", t!("No batch is in progress for “{0}”.", key))
                }
                Some((_, loads)) => loads
                    .iter()
                    .map(|it| load(&names, it))
                    .collect::<Vec<_>>()
                    .into_any(),
            }
        }));
        view! { <div class="stack" role="status" aria-label=t!("Batches")>{parts}</div> }.into_any()
    };
    keys.into_iter().map(search).collect()
}

fn load(names: &Names, load: &ActivityLoad) -> AnyView {
    let cases = match load.members {
        1 => t!("1 case").into(),
        count => t!("{0} cases", intl::number(count)),
    };
    let mut parts = vec![div(
        "byline",
        vec![
            span("strong", names.activity(&load.activity)),
            span("", cases),
        ],
    )];
    if let Some(batch) = load.batches.iter().find(|batch| batch.can_be_joined) {
        let words = t!(
            "Open to join: {0} of {1}",
            intl::number(batch.size),
            intl::number(batch.max)
        );
        parts.extend([
            meter(batch.size, batch.max),
            div("byline", vec![badge("state-completed", "plus", &words)]),
        ]);
    }
    div("stack", parts)
}

/// The latest that the user may see or, once a reference has been typed, those that have it.
fn running(console: Console, process: &Text, business_key: Signal<Option<Text>>) -> AnyView {
    let process = process.clone();
    let found = console.live(move || {
        let query = InstanceQuery {
            process: Some(process.clone()),
            ended: Some(false),
            business_key: business_key.get(),
            ..InstanceQuery::default()
        };
        let paging = Paging {
            descending: true,
            limit: Some(MOST_LISTED),
            ..Paging::default()
        };
        async move { Ok((console.list(&query, paging).await?, query.business_key)) }
    });
    let is_operator = console.has_any(&[Role::Operator]);
    found.view(move |(page, key)| {
        let caption = match (page.items.is_empty(), key, is_operator) {
            (true, Some(key), _) => t!("You see no running request with the reference “{0}”.", key),
            (false, Some(key), _) => t!("These have the reference “{0}” already:", key),
            (true, None, true) => t!("No request is running.").into(),
            (true, None, false) => t!("None of your requests is running.").into(),
            (false, None, true) => t!("The latest running requests:").into(),
            (false, None, false) => t!("Your latest running requests:").into(),
        };
        let row = |instance: &tabane_runtime::instances::Instance| {
            let (instance, address) = (
                instance.clone(),
                Address::new(SUBMITTED.path).join(instance.id),
            );
            let first = vec![
                span("strong", values::reference(&instance)),
                controls::moment(instance.started_at, |it| it),
            ];
            let about = dynamic(move || {
                span(
                    "about",
                    console
                        .names(Some(instance.definition), None)
                        .summary(&instance.variables),
                )
            });
            element(
                "li",
                "",
                None,
                vec![link("", address, vec![div("first", first), about])],
            )
        };
        let mut parts = vec![span("hint", caption)];
        if !page.items.is_empty() {
            parts.push(element(
                "ul",
                "listing",
                None,
                page.items.iter().map(row).collect(),
            ));
        }
        div("stack", parts)
    })
}
