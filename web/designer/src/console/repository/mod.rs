//! From the designer to the engine: deploying its draft, and sharing drafts on the server.

mod deploy;
mod drafts;

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::Role;

use super::backend::{Answer, Later};
use super::controls::{anew, screens};
use super::{Address, Console, Section, is_on_server, states};
use crate::document::Document;
use crate::language::t;
use crate::widgets::{div, element, nothing, span};
use crate::{Studio, comparison, page};

pub const DEPLOY: Section = Section {
    path: "deploy",
    icon: "deploy",
    title: || t!("Deploy"),
    roles: &[Role::Deployer],
    view,
};

const DRAFTS: &str = "drafts";

fn view(console: Console) -> AnyView {
    console.routes(move |path| {
        let view = match *path {
            [] => deploy::view,
            [DRAFTS] if is_on_server() => drafts::view,
            _ => return states::not_found(),
        };
        let studio = console.once(|| async { Ok(page::designer().await) });
        let content = studio.view_once(move |studio| {
            // The draft can change only while the designer is shown.
            let (studio, is_shown) = (*studio, Memo::new(move |_| console.is_shown.get()));
            anew(is_shown, move |&is_shown| match is_shown {
                true => view(console, studio),
                false => nothing(),
            })
        });
        div(
            "screen",
            vec![div("column wide", vec![tabs(path.is_empty()), content])],
        )
    })
}

fn tabs(is_deploying: bool) -> AnyView {
    let deploy = Address::new(DEPLOY.path);
    let tabs = vec![
        (t!("New version"), deploy.clone(), is_deploying),
        (t!("Shared drafts"), deploy.join(DRAFTS), !is_deploying),
    ];
    match is_on_server() {
        true => screens(t!("Deploy"), tabs),
        false => nothing(),
    }
}

fn title(document: &Document) -> String {
    document.title(document.root())
}

/// The designer's draft beside another version, once that has been read.
fn changes(
    console: Console,
    studio: Studio,
    name: String,
    read: impl Fn() -> Later<Answer<Result<Document, String>>> + 'static,
) -> AnyView {
    let draft: Arc<Document> = studio.draft();
    console.once(read).view_once(move |other| {
        let other = other.as_ref().as_ref().map_err(String::clone);
        match other.and_then(|other| comparison::compare(other, &draft)) {
            Ok(comparison) => {
                let content = vec![
                    element("h2", "unseen", None, vec![span("", t!("Changes").into())]),
                    comparison::view(&comparison, &name),
                ];
                div("framed", content)
            }
            Err(reason) => states::empty(
                "compare",
                t!("The changes cannot be shown"),
                &reason,
                nothing(),
            ),
        }
    })
}
