//! A deployed version that the console has brought to Run or Capacity. It is drawn in place of the draft, which stays as it is.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::document::Document;
use crate::language::{t, translate};
use crate::widgets::{button, div, element, icon, span};
use crate::{Studio, page, parts};

#[derive(Clone)]
pub struct Deployed {
    pub document: Arc<Document>,
    pub version: u32,
    /// The fragment of the console's screen that it came from.
    pub address: String,
}

impl Deployed {
    pub fn is_of_draft(&self, studio: Studio) -> bool {
        self.document.root().id() == studio.draft().root().id()
    }

    pub fn is_draft(&self, studio: Studio) -> bool {
        self.document.to_stored() == studio.draft().to_stored()
    }

    /// Makes it the draft. The last one goes to the library, as it does for any file.
    fn edit(&self, studio: Studio) {
        let stored = self.document.to_stored();
        let shown = studio.current();
        let selected = shown.get(studio.selection.get_untracked());
        let selected = selected.map(|node| node.id().to_owned());
        let done = t!(
            "Version {0} is now the draft. Your own changes to the last draft are in the library.",
            self.version
        );
        spawn_local(async move {
            match parts::restore(&stored).await {
                Ok(Ok(document)) => {
                    let key = selected.and_then(|id| Some(document.find(&id)?.key));
                    studio.load(document, done);
                    key.inspect(|key| studio.select(*key));
                }
                Ok(Err(reason)) => studio.tell(reason),
                Err(_) => studio.tell(translate(parts::UNAVAILABLE).into()),
            }
        });
    }

    /// Across the page: what is drawn, and the ways on. `actions` are the mode's own.
    pub fn banner(&self, studio: Studio, subject: String, mut actions: Vec<AnyView>) -> AnyView {
        let (own, address) = (self.clone(), self.address.clone());
        let standing = if self.is_draft(studio) {
            t!("Your draft matches this version.")
        } else {
            actions.push(button("rename", t!("Edit this version"), move || {
                own.edit(studio)
            }));
            t!("Your draft is unchanged.")
        };
        actions.push(button("", t!("Back to the console"), move || {
            page::go(&address)
        }));
        let words = vec![span("strong", subject), span("", format!(" {standing}"))];
        let content = vec![icon("deploy"), div("text", words), div("actions", actions)];
        let label = t!("Deployed version").into();
        element("section", "banner deployed", Some(label), content)
    }
}
