//! Taking instances to another version, having seen the engine's dry run.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::migration::{Migrate, MigrationFinding, MigrationReport};
use tabane_runtime::repository::{Definition, DefinitionQuery};
use tabane_runtime::{Id, Text};

use super::diagram::{self, Version};
use crate::console::Console;
use crate::console::controls::{anew, badge, captioned, select};
use crate::document::{Document, capitalize};
use crate::form::Form;
use crate::language::{intl, t};
use crate::run::words;
use crate::widgets::{div, element, nothing, prose, span};

const MOST_FINDINGS: usize = 20;

/// The instances are all on the version that `document` draws.
pub fn offer(
    console: Console,
    process: Text,
    current: u32,
    document: Arc<Document>,
    instances: Vec<Id>,
) {
    let title = match instances.len() {
        1 => t!("Migrate 1 instance").into(),
        count => t!("Migrate {0} instances", intl::number(count)),
    };
    console.open_dialog(&title, move || {
        let query = DefinitionQuery {
            process: Some(process.clone()),
            ..DefinitionQuery::default()
        };
        let (document, instances) = (document.clone(), instances.clone());
        console
            .once(move || console.all(query.clone()))
            .view_once(move |all| {
                let mut others: Vec<_> = all
                    .iter()
                    .filter(|it| it.version != current)
                    .cloned()
                    .collect();
                others.sort_by_key(|it| std::cmp::Reverse(it.version));
                let Some(first) = others.first() else {
                    return prose(t!("This process has no other version."));
                };
                let chosen = RwSignal::new(first.version.to_string());
                let option =
                    |it: &Definition| (it.version.to_string(), t!("Version {0}", it.version));
                let which = select(
                    t!("Target version"),
                    others.iter().map(option).collect(),
                    chosen.into(),
                    move |it| chosen.set(it),
                );
                let (document, instances) = (document.clone(), instances.clone());
                let plan = anew(Memo::new(move |_| chosen.get()), move |chosen| {
                    let target = others.iter().find(|it| it.version.to_string() == *chosen);
                    target.map_or_else(nothing, |it| {
                        plan(console, document.clone(), instances.clone(), it.clone())
                    })
                });
                div("inputs", vec![captioned(t!("Target version"), which), plan])
            })
    });
}

fn plan(
    console: Console,
    document: Arc<Document>,
    instances: Vec<Id>,
    target: Definition,
) -> AnyView {
    // Each activity that has been found not to map, with the id that the user has given it.
    let renames = RwSignal::new(Vec::<(Text, String)>::new());
    let given =
        Memo::new(move |_| Vec::from_iter(renames.get().into_iter().filter(|it| !it.1.is_empty())));
    let (count, number) = (instances.len(), target.version);
    let request = Signal::derive(move || Migrate {
        instances: instances.clone(),
        version: Some(number),
        renames: (given.get().into_iter().map(|(old, new)| (old, new.into()))).collect(),
    });
    let report = console.live(move || console.get(request.get()));
    let version =
        console.once(move || Version::read(console, target.id, target.process.clone(), number));
    let unmapped = Memo::new(move |last: Option<&Vec<Text>>| {
        let mut all = last.cloned().unwrap_or_default();
        if let Some((report, version)) = report.get().zip(version.get()) {
            for MigrationFinding { activity, .. } in &report.problems {
                let is_gone = !activity.contains('#') && version.program.find(activity).is_none();
                all.extend((is_gone && !all.contains(activity)).then(|| activity.clone()));
            }
        }
        all
    });
    let old = document.clone();
    let choices = anew(unmapped, move |unmapped| {
        let mut options = version
            .get()
            .map(|it| diagram::activities(&it.document))
            .unwrap_or_default();
        options.insert(0, Default::default());
        let choice = |id: &Text| {
            let caption = t!("{0} becomes", words::title(&old, id));
            let (id, own) = (id.clone(), id.clone());
            let current = move || {
                renames
                    .get()
                    .into_iter()
                    .find(|it| it.0 == own)
                    .unwrap_or_default()
                    .1
            };
            let choose = move |new| {
                renames.update(|all| {
                    all.retain(|it| it.0 != id);
                    all.push((id.clone(), new));
                })
            };
            captioned(
                &caption,
                select(&caption, options.clone(), Signal::derive(current), choose),
            )
        };
        div("inputs", unmapped.iter().map(choice).collect())
    });
    let preview = report.view(move |report| preview(&document, report, count));
    let form = Form::default();
    let submit = move || {
        let request = request.get_untracked();
        console.submit(form, async move {
            console.execute(request).await?;
            console.close_dialog();
            console.tell(t!("Migrated to version {0}", number));
            Ok(())
        });
    };
    let content = vec![
        element("output", "", Some(t!("Preview").into()), vec![preview]),
        choices,
    ];
    form.view(
        content,
        t!("Migrate"),
        vec![console.cancel_button()],
        Arc::new(submit),
    )
}

fn preview(document: &Document, report: &MigrationReport, instances: usize) -> AnyView {
    let (verdict, findings) = match report.problems.is_empty() {
        true => (
            badge("state-completed", "tick", t!("Can be migrated")),
            &report.notes,
        ),
        false => (
            badge("state-faulted", "warning", t!("Cannot be migrated")),
            &report.problems,
        ),
    };
    // What many instances have in common is said once.
    let mut distinct: Vec<(&MigrationFinding, usize)> = Vec::new();
    for finding in findings {
        let is_same = |it: &MigrationFinding| {
            it.activity == finding.activity && it.message == finding.message
        };
        match distinct.iter_mut().find(|it| is_same(it.0)) {
            Some((_, count)) => *count += 1,
            None => distinct.push((finding, 1)),
        }
    }
    let row = |&(finding, count): &(&MigrationFinding, usize)| {
        let mut parts = vec![
            span("strong", words::title(document, &finding.activity)),
            prose(&capitalize(finding.message.clone())),
        ];
        parts.extend(
            (instances > 1 && count > 1)
                .then(|| span("hint", t!("{0} cases", intl::number(count)))),
        );
        div("finding", parts)
    };
    let mut parts = vec![div("", vec![verdict])];
    parts.extend(distinct.iter().take(MOST_FINDINGS).map(row));
    let more = distinct.len().saturating_sub(MOST_FINDINGS);
    parts.extend((more > 0).then(|| span("hint", t!("And {0} more", more))));
    parts.extend(
        findings
            .is_empty()
            .then(|| prose(t!("All that is under way goes on as it is."))),
    );
    div("stack", parts)
}
