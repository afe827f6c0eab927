//! A deployed version on the designer's canvas.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;
use leptos::html::Div;
use leptos::prelude::*;
use tabane_model::Program;
use tabane_runtime::repository::{GetDefinition, GetResource, GetSource};
use tabane_runtime::{Id, Text};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::console::Console;
use crate::console::backend::{Answer, broken, unless_gone};
use crate::document::{Document, Key, Kind, Node};
use crate::language::translate;
use crate::overlay::Overlay;
use crate::widgets::{after_render, effect};
use crate::{Mode, Studio, app, parts};

pub struct Version {
    pub document: Arc<Document>,
    pub program: Arc<Program>,
    pub source: Arc<[u8]>,
}

impl Version {
    pub async fn read(
        console: Console,
        definition: Id,
        process: Text,
        version: u32,
    ) -> Answer<Self> {
        let source = console.source(GetSource { definition }).await?;
        let blocks = parts::open("version.tabane.json", &source).await;
        let blocks = blocks.map_err(|reasons| broken(reasons.join(" ")))?;
        let program = tabane_model::load(&source).program;
        let program = program.ok_or_else(|| broken(translate(parts::UNAVAILABLE)))?;
        let drawn = as_drawn(console, definition, process, version).await?;
        Ok(Self {
            document: drawn.unwrap_or(blocks).into(),
            program: program.into(),
            source: source.into(),
        })
    }
}

/// The BPMN file that a version was translated from, unless that has been deleted or is about another process.
async fn as_drawn(
    console: Console,
    id: Id,
    process: Text,
    version: u32,
) -> Answer<Option<Document>> {
    let version = Some(version);
    let found = unless_gone(console.get(GetDefinition { process, version }).await)?;
    let found = found.map(|it| it.definition);
    let Some(found) = found.filter(|it| it.id == id && parts::is_xml_file(&it.resource)) else {
        return Ok(None);
    };
    let (deployment, name) = (found.deployment, found.resource.clone());
    let file = console.resource(GetResource { deployment, name }).await?;
    let opened = parts::open(&found.resource, &file).await.ok();
    Ok(opened.filter(|it| *it.root().id() == *found.process))
}

/// The id and title of each activity that means something to an operator. Titles that repeat get their ids too.
pub fn activities(document: &Document) -> Vec<(String, String)> {
    let is_listed = |node: &&Node| {
        let is_bare = node.kind == Kind::Sequence && node.text("name").is_empty();
        node.kind.is_activity() && node.fields["hidden"] != true && !is_bare
    };
    let nodes = document.nodes().filter(is_listed);
    let titled: Vec<_> = nodes.map(|it| (it.id(), document.title(it))).collect();
    let mut counts = HashMap::<&str, u32>::default();
    titled
        .iter()
        .for_each(|it| *counts.entry(&it.1).or_default() += 1);
    let option = |(id, title): &(&str, String)| match counts[&**title] {
        1 => ((*id).into(), title.clone()),
        _ => ((*id).into(), format!("{title} ({id})")),
    };
    titled.iter().map(option).collect()
}

/// A canvas listens to the window for as long as the page lives, so the screens pass one around.
fn canvas(console: Console) -> (Studio, HtmlElement) {
    thread_local! {
        static CANVAS: OnceCell<(Studio, HtmlElement)> = const { OnceCell::new() };
    }
    let make = || {
        let holder = document().create_element("div");
        let holder: HtmlElement = holder.expect("`div` is an element").unchecked_into();
        let studio = Studio::new(Document::blank());
        studio.mode.set(Mode::VIEW);
        let view: Box<dyn FnOnce() -> AnyView> = Box::new(move || {
            view! { <div node_ref=studio.root>{app::viewer(studio)}</div> }.into_any()
        });
        leptos::mount::mount_to(holder.clone(), view).forget();
        (studio, holder)
    };
    let for_good = || console.owner.get_value().with(|| untrack(make));
    CANVAS.with(|canvas| canvas.get_or_init(for_good).clone())
}

/// `subject` is kept in view. Both closures are tracked.
pub fn view(
    console: Console,
    document: Arc<Document>,
    overlay: impl Fn() -> Overlay + 'static,
    subject: impl Fn() -> Option<Key> + Send + Sync + 'static,
) -> AnyView {
    let (frame, (studio, holder)) = (NodeRef::<Div>::new(), canvas(console));
    let (is_placed, subject) = (RwSignal::new(false), Memo::new(move |_| subject()));
    effect(move || {
        if let Some(frame) = frame.get() {
            frame.append_child(&holder).ok();
            studio.put_away();
            studio.document.set(document.clone());
            studio.select_only(document.root().key);
            // The canvas first fits the drawing to its frame.
            after_render(move || after_render(move || _ = is_placed.try_set(true)));
        }
    });
    effect(move || studio.overlay.set(Some(Arc::new(overlay()))));
    effect(move || {
        if let Some(key) = subject.get().filter(|_| is_placed.get()) {
            untrack(|| studio.select(key));
        }
    });
    view! { <div class="framed diagram" node_ref=frame></div> }.into_any()
}
