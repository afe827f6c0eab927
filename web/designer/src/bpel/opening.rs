//! Opening several files at once: choosing a process among them, and showing what is wrong with it.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use tabane_model::Diagnostic;

use super::bundle::{Bundle, Verdict, file_name};
use super::picking;
use crate::document::count;
use crate::files::{self, Picked, Use};
use crate::language::{t, translate};
use crate::picker::Choice;
use crate::widgets::{button, div, element, icon, nothing, prose, span};
use crate::{Studio, parts};

const THESE: &str = "These files";

pub fn open(studio: Studio, picked: Picked, purpose: Use) {
    with_bundle(studio, picked, purpose, move |bundle| {
        let bundle = Arc::new(bundle);
        match bundle.processes()[..] {
            [] => without_process(studio, &bundle, purpose),
            [path] => open_process(studio, bundle.clone(), path.into(), purpose),
            ref paths => {
                let choice = |path: &&str| {
                    let (name, bundle, path) = (file_name(path), bundle.clone(), path.to_string());
                    let folder = path[..path.len() - name.len()].to_owned();
                    Choice::new("flow", name, folder, move || {
                        open_process(studio, bundle.clone(), path.clone(), purpose)
                    })
                };
                studio.dialog.set(None);
                let title = t!("Which of {0} processes?", paths.len());
                studio.offer(title, paths.iter().map(choice).collect());
            }
        }
    });
}

fn with_bundle(studio: Studio, picked: Picked, purpose: Use, then: impl FnOnce(Bundle) + 'static) {
    spawn_local(async move {
        studio.downloads.update(|count| *count += 1);
        match picking::read(picked).await.and_then(Bundle::new) {
            Ok(bundle) => then(bundle),
            Err(reason) => {
                studio.dialog.set(None);
                purpose.conclude(studio, translate(THESE).into(), Err(vec![reason]))
            }
        }
        studio.downloads.update(|count| *count -= 1);
    });
}

fn without_process(studio: Studio, bundle: &Bundle, purpose: Use) {
    let draft = studio.draft();
    let attached = match draft.has_xml && purpose == Use::Open && !bundle.is_empty() {
        true => bundle.attach_to(&draft),
        false => Err(t!("None is a process: a `.bpel`, `.bpmn` or `.tabane.json` file.").into()),
    };
    match attached {
        Ok(change) => {
            studio.design();
            studio.edit(Ok(change));
        }
        Err(reason) => purpose.conclude(studio, translate(THESE).into(), Err(vec![reason])),
    }
}

fn open_process(studio: Studio, bundle: Arc<Bundle>, path: String, purpose: Use) {
    let name = file_name(&path).to_owned();
    if !tabane_bpel::is_bpel_name(&path) {
        return spawn_local(async move {
            let opened = parts::open(&name, bundle.content(&path)).await;
            purpose.conclude(studio, name, opened);
        });
    }
    let mut verdict = bundle.translate(&path);
    studio.dialog.set(None);
    let Some(document) = verdict.document.take() else {
        let title = t!("{0} cannot be opened", name);
        let content = move || refusal(studio, &verdict, (bundle.clone(), path.clone()), purpose);
        return studio.open_dialog(title, "medium", content);
    };
    purpose.conclude(studio, name.clone(), Ok(document));
    if !verdict.diagnostics.is_empty() && purpose == Use::Open {
        let warnings = count(verdict.diagnostics.len(), t!("warning"));
        studio.open_dialog(
            t!("Opened {0}, with {1}", name, warnings),
            "medium",
            move || {
                let lead = t!("It runs, and may fault when it gets to these places.");
                div(
                    "verdict",
                    vec![
                        span("", lead.into()),
                        findings(verdict.diagnostics.iter().collect()),
                    ],
                )
            },
        );
    }
}

/// Files that are added or dropped here join the others, and the process is tried again.
fn refusal(
    studio: Studio,
    verdict: &Verdict,
    refused: (Arc<Bundle>, String),
    purpose: Use,
) -> AnyView {
    let add = Arc::new(move |picked| {
        let (bundle, path) = refused.clone();
        with_bundle(studio, picked, purpose, move |more| {
            open_process(
                studio,
                Bundle::clone(&bundle).with(more).into(),
                path,
                purpose,
            )
        })
    });
    let errors = verdict.diagnostics.iter().filter(|(it, _)| it.is_error());
    let errors = count(errors.count(), t!("error"));
    let missing = verdict.missing();
    let (lead, label) = match missing.is_empty() {
        true => (t!("It has {0}.", errors), t!("Choose corrected files…")),
        false => {
            let needed = missing.join(", ").replace('"', "`");
            (t!("It needs {0}.", needed), t!("Add files…"))
        }
    };
    let choose = move || _ = studio.find(".verdict input").map(|input| input.click());
    let lead = vec![
        div(
            "words",
            vec![
                prose(&lead),
                span("hint", t!("Your draft is unchanged.").into()),
            ],
        ),
        button("open", label, choose),
        files::file_input("", add.clone()),
    ];
    let on_drop = move |event: web_sys::DragEvent| {
        event.stop_propagation();
        Picked::dropped(&event).map(&*add);
    };
    let mut content = vec![div("lead", lead)];
    let all = verdict.diagnostics.iter();
    let (first, rest): (Vec<_>, Vec<_>) =
        all.partition(|(it, _)| missing.is_empty() || it.code == "missing-file");
    content.push(findings(first));
    if !rest.is_empty() {
        let more = count(rest.len(), t!("more problem"));
        let summary = span("", t!("{0}, which the missing files may explain", more));
        let folded = vec![element("summary", "", None, vec![summary]), findings(rest)];
        content.push(element("details", "", None, folded));
    }
    view! { <div class="verdict" on:drop=on_drop>{content}</div> }.into_any()
}

fn findings(diagnostics: Vec<&(Diagnostic, String)>) -> AnyView {
    let row = |(diagnostic, line): &(Diagnostic, String)| {
        let severity = if diagnostic.is_error() {
            "error"
        } else {
            "warning"
        };
        let file = diagnostic.file.clone().unwrap_or_default();
        let place = match diagnostic.position {
            Some(at) => t!("{0}, line {1}", file, at.line),
            None => file,
        };
        let header = vec![
            span("unseen", format!("{severity} ")),
            span("rule code", diagnostic.code.into()),
            span("place", format!(" {place} ")),
        ];
        let excerpt = match line.is_empty() {
            true => nothing(),
            false => span("excerpt code", line.clone()),
        };
        let words = vec![div("where", header), prose(&diagnostic.message), excerpt];
        element(
            "li",
            severity,
            None,
            vec![icon(severity), div("words", words)],
        )
    };
    let rows = diagnostics.into_iter().map(row).collect();
    element("ul", "findings", Some(t!("Diagnostics").into()), rows)
}
