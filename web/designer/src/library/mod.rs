//! The user's processes with their versions, and the templates.

mod shelf;
mod templates;

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use tabane_runtime::{Error, Result};

pub use templates::{blank_state, gallery, offer_new, start_blank};

use crate::document::{Document, count};
use crate::language::{t, translate};
use crate::picker::Choice;
use crate::widgets::{button, div, dynamic, effect_with, element, icon_button, span};
use crate::{Studio, comparison, embedding, parts, storage};
use shelf::{Shelf, Version};

fn explain(error: &Error) -> String {
    storage::explain(error).unwrap_or_else(|| error.message.clone())
}

async fn keep(document: &Document) -> Result<bool> {
    Shelf::open().await?.keep(document).await
}

pub async fn keep_unless_untouched(document: &Document) -> Result {
    if !embedding::is_embedded() && !templates::is_untouched(document) {
        keep(document).await?;
    }
    Ok(())
}

async fn versions() -> Result<Vec<Version>> {
    Shelf::open().await?.versions().await
}

/// Whenever another process takes the place of the draft, the draft goes to the library.
pub fn keep_what_is_replaced(studio: Studio) {
    effect_with(move |last: Option<Arc<Document>>| {
        let draft = studio.document.get();
        if let Some(last) = last.filter(|last| last.root().key != draft.root().key) {
            studio.opened.set_value(draft.clone());
            spawn_local(async move {
                if let Err(error) = keep_unless_untouched(&last).await {
                    let title = last.title(last.root());
                    studio.tell(t!(
                        "{0} {1} is not in the library, but Undo brings it back.",
                        explain(&error),
                        title
                    ));
                }
            });
        }
        draft
    });
}

pub fn keep_draft(studio: Studio) {
    spawn_local(async move {
        studio.tell(match keep(&studio.draft()).await {
            Ok(true) => t!("Kept this version in the library.").into(),
            Ok(false) => t!("The library has this version already.").into(),
            Err(error) => explain(&error),
        })
    });
}

fn when(version: &Version) -> String {
    let style =
        js_sys::JSON::parse(r#"{"dateStyle":"medium","timeStyle":"short"}"#).unwrap_or_default();
    js_sys::Date::new(&version.kept_at().into())
        .to_locale_string("en", &style)
        .into()
}

/// Reads a version, to open it or else to compare the draft with it.
fn fetch(studio: Studio, version: Version, opens: bool) {
    spawn_local(async move {
        let text = async { Shelf::open().await?.text(&version).await };
        let document = match text.await {
            Ok(Some(text)) => (parts::restore(&text).await)
                .unwrap_or_else(|_| Err(translate(parts::UNAVAILABLE).into())),
            Ok(None) => Err(t!("Another tab has deleted this version.").into()),
            Err(error) => Err(explain(&error)),
        };
        match document {
            Ok(document) if opens => studio.load(document, t!("Opened {0}.", version.title())),
            Ok(document) => comparison::with_draft(
                studio,
                document,
                format!("{}, {}", version.title(), when(&version)),
            ),
            Err(reason) => {
                studio.dialog.set(None);
                studio.tell(reason);
            }
        }
    });
}

pub async fn versions_to_compare(studio: Studio) -> Vec<Choice> {
    let choice = |version: Version| {
        Choice::new(
            "library",
            version.title().to_owned(),
            when(&version),
            move || fetch(studio, version.clone(), false),
        )
    };
    versions()
        .await
        .unwrap_or_default()
        .into_iter()
        .map(choice)
        .collect()
}

#[derive(Clone, Copy)]
struct Listing {
    studio: Studio,
    /// Nothing while they are being read.
    versions: RwSignal<Option<std::result::Result<Vec<Version>, String>>>,
}

enum Task {
    List,
    KeepDraft,
    Delete(Version),
}

impl Listing {
    fn carry_out(self, task: Task) {
        spawn_local(async move {
            let listed = async {
                let shelf = Shelf::open().await?;
                match task {
                    Task::List => {}
                    Task::KeepDraft => _ = shelf.keep(&self.studio.draft()).await?,
                    Task::Delete(version) => shelf.delete(&version).await?,
                }
                shelf.versions().await
            };
            self.versions
                .try_set(Some(listed.await.map_err(|error| explain(&error))));
        });
    }

    fn row(self, version: &Version) -> AnyView {
        let (studio, title, is_asked) = (
            self.studio,
            version.title().to_owned(),
            RwSignal::new(false),
        );
        let about = format!("{} · {}", when(version), count(version.steps(), t!("step")));
        let (words, version) = (
            vec![span("title", title.clone()), span("detail", about)],
            StoredValue::new(version.clone()),
        );
        let ask = move |asks| {
            is_asked.set(asks);
            studio.focus(&[".version .sure .button", ".dialog .content"]);
        };
        let buttons = dynamic(move || match is_asked.get() {
            true => div(
                "buttons sure",
                vec![
                    button("", t!("Keep it"), move || ask(false)),
                    button("delete", t!("Delete for good"), move || {
                        self.carry_out(Task::Delete(version.get_value()));
                        studio.focus(&[".dialog .content"]);
                    }),
                ],
            ),
            false => div(
                "buttons",
                vec![
                    button("", t!("Open"), move || {
                        fetch(studio, version.get_value(), true)
                    }),
                    button("", t!("Compare"), move || {
                        fetch(studio, version.get_value(), false)
                    }),
                    icon_button("delete", t!("Delete"), move || ask(true)),
                ],
            ),
        });
        element(
            "li",
            "version",
            Some(title),
            vec![div("words", words), buttons],
        )
    }

    fn processes(self) -> AnyView {
        let versions = match self.versions.get() {
            None => return span("hint", t!("Reading…").into()),
            Some(Err(reason)) => return span("refusal", reason),
            Some(Ok(versions)) if versions.is_empty() => {
                return span("hint", t!("Nothing yet. Your draft comes here whenever you open or start another process.").into());
            }
            Some(Ok(versions)) => versions,
        };
        let mut processes: Vec<Vec<&Version>> = Vec::new();
        for version in &versions {
            match processes
                .iter_mut()
                .find(|others| others[0].process() == version.process())
            {
                Some(others) => others.push(version),
                None => processes.push(vec![version]),
            }
        }
        let list = |versions: &[&Version]| {
            element(
                "ul",
                "",
                None,
                versions.iter().map(|version| self.row(version)).collect(),
            )
        };
        let process = |versions: &Vec<&Version>| {
            let earlier = (versions.len() > 1).then(|| {
                let summary = element(
                    "summary",
                    "",
                    None,
                    vec![span("", count(versions.len() - 1, t!("earlier version")))],
                );
                element("details", "", None, vec![summary, list(&versions[1..])])
            });
            div(
                "process",
                [list(&versions[..1])].into_iter().chain(earlier).collect(),
            )
        };
        div("processes", processes.iter().map(process).collect())
    }
}

pub fn open(studio: Studio) {
    studio.open_dialog(t!("Library").into(), "medium", move || {
        let listing = Listing {
            studio,
            versions: RwSignal::default(),
        };
        listing.carry_out(Task::List);
        let title = |text: &str| element("h3", "", None, vec![span("", text.into())]);
        let keep = button("plus", t!("Keep the draft as a version"), move || {
            listing.carry_out(Task::KeepDraft)
        });
        div(
            "library",
            vec![
                div("header", vec![title(t!("Your processes")), keep]),
                dynamic(move || listing.processes()),
                title(t!("Templates")),
                templates::gallery(studio),
            ],
        )
    });
}
