//! Autosave.
//!
//! IndexedDB cannot finish a write while the page is leaving. An unsaved draft therefore goes to the tab's
//! session storage at that moment, and the next page in the tab picks it up from there.
//!
//! Tabs share one stored draft. A tab that has another process open moves the stored one to the library.

mod database;

use std::sync::Arc;

use gloo::timers::future::TimeoutFuture;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::document::Document;
use crate::language::{t, translate};
use crate::storage::{self, session};
use crate::widgets::{banner, button, dynamic, effect, nothing, on_window};
use crate::{Studio, files, library, parts};
use database::{Failure, Record};

const JOURNAL: &str = "tabane-unsaved-draft";
/// The tab's saved draft, by which it stays on its process when another tab has stored a different one.
const OWN: &str = "tabane-own-draft";
/// Milliseconds in which further edits join a write.
const PAUSE: u32 = 100;

/// What the page starts with.
#[derive(Default)]
pub struct Restored {
    pub document: Option<Document>,
    known: Vec<String>,
    is_unsaved: bool,
    failure: Option<Failure>,
}

async fn read(stored: &str) -> Result<Document, Failure> {
    match parts::restore(stored).await {
        Ok(read) => read.map_err(|_| Failure::Unreadable),
        Err(_) => Err(Failure::Storage(translate(parts::UNAVAILABLE).into())),
    }
}

/// The stored draft, and its token.
async fn read_stored(record: Option<Record>) -> Result<Option<(Document, String)>, Failure> {
    Ok(match record {
        Some(Record { token, text }) => Some((read(&text).await?, token)),
        None => None,
    })
}

pub async fn restore() -> Restored {
    let stored = restore_latest().await;
    let own = match session().and_then(|session| session.get_item(OWN).ok()?) {
        Some(text) => read(&text).await.ok(),
        None => None,
    };
    match (own, &stored.document) {
        (Some(own), Some(other)) if !stored.is_unsaved && own.root().id() != other.root().id() => {
            Restored {
                document: Some(own),
                ..Restored::default()
            }
        }
        _ => stored,
    }
}

/// Moves the stored draft to the library if it is of another process, and gives its token.
async fn make_way_for(document: &Document) -> Option<String> {
    let Record { token, text } = database::read().await.ok()??;
    let stored = read(&text)
        .await
        .ok()
        .filter(|stored| stored.root().id() != document.root().id())?;
    library::keep_unless_untouched(&stored)
        .await
        .ok()
        .map(|()| token)
}

async fn restore_latest() -> Restored {
    let journal = session()
        .and_then(|session| session.get_item(JOURNAL).ok()?)
        .map(|stored| Record::decode(&stored));
    let is_unsaved = journal.is_some();
    let stored = async {
        match journal {
            None => read_stored(database::read().await?).await,
            journal => read_stored(journal).await,
        }
    };
    match stored.await {
        Ok(Some((document, tokens))) => Restored {
            document: Some(document),
            known: tokens.split(' ').map(str::to_owned).collect(),
            is_unsaved,
            failure: None,
        },
        other => Restored {
            failure: other.err(),
            ..Restored::default()
        },
    }
}

#[derive(Clone, Copy)]
pub struct Autosave {
    studio: Studio,
    /// The version that needs no saving.
    saved: RwSignal<Option<Arc<Document>>>,
    failure: RwSignal<Option<Failure>>,
    /// The tokens of the stored drafts that this tab may replace: the last it saw, and one that it is writing.
    known: StoredValue<Vec<String>>,
    is_writing: StoredValue<bool>,
}

impl Autosave {
    pub fn start(studio: Studio, restored: Restored) -> Self {
        let autosave = Self {
            studio,
            saved: RwSignal::new((!restored.is_unsaved).then(|| studio.draft())),
            failure: RwSignal::new(restored.failure),
            known: StoredValue::new(restored.known),
            is_writing: StoredValue::new(false),
        };
        effect(move || {
            studio.document.track();
            autosave.save(false);
        });
        on_window(ev::pagehide, move |_| _ = autosave.keep_in_session());
        on_window(ev::beforeunload, move |event| {
            // Session storage does not outlive the tab, so closing it would lose a draft that cannot be saved.
            let is_stuck =
                autosave.failure.read_untracked().is_some() && !untrack(|| autosave.is_saved());
            if !autosave.keep_in_session() || is_stuck {
                event.prevent_default();
            }
        });
        autosave
    }

    fn is_saved(self) -> bool {
        self.saved
            .read()
            .as_ref()
            .is_some_and(|saved| Arc::ptr_eq(saved, &self.studio.document.read()))
    }

    /// Says whether the draft will be there after a reload.
    fn keep_in_session(self) -> bool {
        if untrack(|| self.is_saved()) {
            session().map(|session| session.set_item(OWN, &self.studio.draft().to_stored()));
            return true;
        }
        let record = Record {
            token: self.known.read_value().join(" "),
            text: self.studio.draft().to_stored(),
        };
        session().is_some_and(|session| session.set_item(JOURNAL, &record.encode()).is_ok())
    }

    /// Writes until the latest version is stored. `overwrite` is the user's answer to a conflict.
    fn save(self, mut overwrite: bool) {
        if self.is_writing.get_value() {
            return;
        }
        self.is_writing.set_value(true);
        spawn_local(async move {
            while overwrite || !untrack(|| self.is_saved()) {
                TimeoutFuture::new(PAUSE).await;
                let document = self.studio.draft();
                let record = Record {
                    token: format!("{:016x}", storage::random()),
                    text: document.to_stored(),
                };
                self.known.write_value().push(record.token.clone());
                let known = self.known.get_value();
                if let Err(failure) = database::write(&record, (!overwrite).then_some(&known)).await
                {
                    self.known.write_value().pop();
                    if failure == Failure::Conflict
                        && let Some(token) = make_way_for(&document).await
                    {
                        self.known.write_value().push(token);
                        continue;
                    }
                    self.failure.set(Some(failure));
                    break;
                }
                self.settle(document, record.token);
                overwrite = false;
            }
            self.is_writing.set_value(false);
        });
    }

    fn settle(self, document: Arc<Document>, token: String) {
        self.known.set_value(vec![token]);
        self.saved.set(Some(document));
        self.failure.set(None);
        session().map(|session| [JOURNAL, OWN].map(|name| session.remove_item(name)));
    }

    fn load_stored(self) {
        spawn_local(async move {
            match async { read_stored(database::read().await?).await }.await {
                Ok(Some((document, token))) => {
                    self.studio
                        .load(document, t!("Loaded the other tab's draft.").into());
                    self.settle(self.studio.draft(), token);
                }
                Ok(None) => self.save(false),
                Err(failure) => self.failure.set(Some(failure)),
            }
        });
    }

    pub fn status(self) -> AnyView {
        let state = move || match (self.failure.read().is_some(), self.is_saved()) {
            (true, _) => ("save-status error", t!("Not saved")),
            (false, true) => ("save-status", t!("Saved")),
            (false, false) => ("save-status", t!("Saving…")),
        };
        view! { <span role="status" aria-label=t!("Save status") class=move || state().0>{move || state().1}</span> }.into_any()
    }

    /// Says why the draft is not saved, and what can be done.
    pub fn banner(self) -> AnyView {
        let failure = Memo::new(move |_| self.failure.get());
        dynamic(move || {
            let Some(failure) = failure.get() else {
                return nothing();
            };
            let overwrite = button("", t!("Keep this draft"), move || self.save(true));
            let retry = button("", t!("Try again"), move || {
                self.saved.set(None);
                self.save(false);
            });
            let (cause, mut actions) = match failure {
                Failure::Conflict => {
                    let load = button("", t!("Load the other draft"), move || self.load_stored());
                    (
                        t!("Another tab has saved a different draft.").into(),
                        vec![load, overwrite],
                    )
                }
                Failure::Unreadable => (
                    t!("The draft in this browser's storage cannot be read.").into(),
                    vec![overwrite],
                ),
                Failure::Storage(cause) => (cause, vec![retry]),
            };
            actions.push(button("save", t!("Download draft"), move || {
                files::save(self.studio)
            }));
            banner(
                t!("{0} Your changes are kept in this tab only.", cause),
                actions,
            )
        })
    }
}
