//! Drafts on the server. Each process has one, named by its id.
//!
//! A tab remembers which revision its designer started from. The server takes a save only over that revision, so
//! anything newer has to be looked at and replaced on purpose.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::repository::{DeleteDraft, Draft, DraftQuery, SaveDraft};
use tabane_runtime::{Error, ErrorCode, Paging};

use super::{changes, title};
use crate::console::backend::{Answer, Failure};
use crate::console::controls::{self, anew, moment};
use crate::console::list::column;
use crate::console::{Console, states};
use crate::document::Document;
use crate::language::t;
use crate::widgets::{banner, button, div, heading, icon_button, nothing, span, tile};
use crate::{Studio, page, parts, storage};

fn base_key(draft: &Draft) -> String {
    format!("tabane-shared-draft {}", draft.id)
}

fn build_on(draft: &Draft) {
    storage::session().map(|it| it.set_item(&base_key(draft), &draft.revision.to_string()));
}

fn builds_on(draft: &Draft) -> bool {
    let base = storage::session().and_then(|it| it.get_item(&base_key(draft)).ok()?);
    base == Some(draft.revision.to_string())
}

async fn read(draft: &Draft) -> Result<Document, String> {
    match parts::restore(&draft.content).await {
        Ok(Ok(document)) => Ok(document),
        // Other clients may have saved a file as it is.
        _ => (parts::open_text(&draft.content).await).map_err(|reasons| reasons.join(" ")),
    }
}

fn open(console: Console, studio: Studio, draft: &Arc<Draft>) {
    let draft = draft.clone();
    console.act(async move {
        let refusal = |reason| Failure::Refused(Error::new(ErrorCode::InvalidDefinition, reason));
        let document = read(&draft).await.map_err(refusal)?;
        build_on(&draft);
        studio.load(document, t!("Opened the shared draft {0}.", draft.name));
        page::go("");
        Ok(())
    });
}

async fn save(console: Console, document: Arc<Document>, over: Option<Arc<Draft>>) -> Answer {
    let saved = console.execute(SaveDraft {
        draft: over.as_ref().map(|draft| draft.id),
        revision: over.map(|draft| draft.revision),
        name: document.root().id().into(),
        content: document.to_stored().into(),
        deployment: None,
    });
    build_on(&saved.await?);
    console.tell(t!("The draft is saved on the server."));
    Ok(())
}

pub fn view(console: Console, studio: Studio) -> AnyView {
    let query = DraftQuery {
        name: Some(studio.draft().root().id().into()),
    };
    let shared = console.live(move || {
        let drafts = console.all(query.clone());
        async move { Ok(drafts.await?.into_iter().next().map(Arc::new)) }
    });
    let own = shared.view_once(move |first| {
        let shared = Memo::new(move |_| shared.get().unwrap_or_else(|| first.clone()));
        anew(shared, move |shared| {
            standing(console, studio, (**shared).clone())
        })
    });
    let parts = vec![
        controls::title(t!("Shared drafts")),
        own,
        heading(t!("On the server").into()),
        list(console, studio),
    ];
    parts.into_any()
}

fn saver(draft: &Draft) -> String {
    draft.saved_by.as_deref().unwrap_or(t!("Someone")).into()
}

/// How the designer's draft stands to the server's.
fn standing(console: Console, studio: Studio, shared: Option<Arc<Draft>>) -> AnyView {
    let document = studio.draft();
    let block = |words: String, action| {
        let name = span("strong", t!("In your designer: {0}", title(&document)));
        div(
            "block offer",
            vec![div("stack", vec![name, span("hint", words)]), action],
        )
    };
    let (own, over) = (document.clone(), shared.clone());
    let saving = move || save(console, own.clone(), over.clone());
    let save_button = |saving: Arc<dyn Fn() + Send + Sync>| {
        tile(
            "button primary",
            vec![span("", t!("Save on the server").into())],
            saving,
        )
    };
    let Some(shared) = shared else {
        let action = save_button(Arc::new(move || console.act(saving())));
        return block(t!("It is only in this browser.").into(), action);
    };
    if *shared.content == document.to_stored() {
        build_on(&shared);
        return block(
            t!(
                "It is the same as revision {0} on the server.",
                shared.revision
            ),
            nothing(),
        );
    }
    let name = t!("Revision {0}, by {1}", shared.revision, saver(&shared));
    let theirs = shared.clone();
    let comparison = changes(console, studio, name, move || {
        let theirs = theirs.clone();
        Box::pin(async move { Ok(read(&theirs).await) })
    });
    if builds_on(&shared) {
        let words = t!(
            "It has changed since revision {0} on the server.",
            shared.revision
        );
        let action = save_button(Arc::new(move || console.act(saving())));
        return vec![block(words, action), comparison].into_any();
    }
    let (by, revision) = (saver(&shared), shared.revision);
    let conflict = t!(
        "{0} has saved revision {1}, and your draft does not build on it.",
        by,
        revision
    );
    let replace = move || {
        let consequence = t!("What {0} saved as revision {1} will be lost.", by, revision);
        console.confirm(
            t!("Replace the shared draft?"),
            consequence,
            t!("Replace"),
            saving.clone(),
        );
    };
    let actions = vec![
        button("", t!("Open theirs"), move || {
            open(console, studio, &shared)
        }),
        button("", t!("Replace with mine"), replace),
    ];
    let words = t!("It differs from the draft on the server.").into();
    vec![
        block(words, nothing()),
        banner(conflict, actions),
        comparison,
    ]
    .into_any()
}

fn list(console: Console, studio: Studio) -> AnyView {
    let actions = move |draft: &Draft| {
        let (opened, id, revision) = (Arc::new(draft.clone()), draft.id, Some(draft.revision));
        let consequence = t!(
            "{0} will be gone for everyone. Deployed versions stay.",
            draft.name
        );
        let delete = move || {
            let delete = move || {
                console.execute(DeleteDraft {
                    draft: id,
                    revision,
                })
            };
            console.confirm(
                t!("Delete this draft?"),
                consequence.clone(),
                t!("Delete"),
                delete,
            );
        };
        let buttons = vec![
            button("", t!("Open"), move || open(console, studio, &opened)),
            icon_button("delete", t!("Delete"), delete),
        ];
        div("buttons", buttons)
    };
    let columns = vec![
        column(t!("Process"), "", |it: &Draft| {
            span("strong", it.name.to_string())
        }),
        column(t!("Revision"), "", |it: &Draft| {
            span("", it.revision.to_string())
        }),
        column(t!("Saved by"), "", |it| span("", saver(it))),
        column(t!("Saved"), "", |it: &Draft| {
            moment(it.saved_at, |when| when)
        }),
        column(t!("Actions"), "controls", actions),
    ];
    let empty = || states::empty("library", t!("No draft is shared yet"), "", nothing());
    let list = console.paged(|| (DraftQuery::default(), Paging::default()));
    list.table(t!("Shared drafts"), columns, empty)
}
