//! The designer and the viewer inside another application's page.
//!
//! Each custom element of the npm package has a frame, and an instance of this module, of its own. The application
//! owns the draft, so nothing goes to the browser's storage or into the address.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use js_sys::Function;
use leptos::prelude::*;
use serde_json::{Value, json};
use tabane_kernel::ActivityState;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::document::{Document, History, Key, Kind};
use crate::overlay::{Overlay, Status};
use crate::studio::Notice;
use crate::widgets::effect;
use crate::{Mode, Studio, app, parts};

static IS_EMBEDDED: AtomicBool = AtomicBool::new(false);

pub fn is_embedded() -> bool {
    IS_EMBEDDED.load(Ordering::Relaxed)
}

#[derive(Clone, Copy)]
struct Embedded {
    studio: Studio,
    /// The version that the application gave.
    given: StoredValue<Arc<Document>>,
    /// The version and the selection that the application knows of.
    known: StoredValue<(Arc<Document>, Key)>,
}

/// Fills the frame. `tell` hears "change" and "select" of what the user does.
///
/// Gives a function that takes the name of a method and its arguments. Exported methods would be in the first download.
pub fn start(is_viewer: bool, tell: Function) -> JsValue {
    IS_EMBEDDED.store(true, Ordering::Relaxed);
    let studio = app::mount(Document::blank(), move |studio| {
        if is_viewer {
            studio.mode.set(Mode::VIEW);
            app::viewer(studio)
        } else {
            app::designer(studio, None)
        }
    });
    let embedded = studio.for_good(|| Embedded {
        studio,
        given: StoredValue::new(studio.draft()),
        known: StoredValue::new((studio.draft(), studio.selection.get_untracked())),
    });
    studio.for_good(|| embedded.report(tell));
    let call = move |method: String, text, bytes| embedded.call(&method, text, bytes);
    Closure::<dyn Fn(_, _, _) -> _>::new(call).into_js_value()
}

impl Embedded {
    /// `View` in the package's frame.ts has the types.
    fn call(
        self,
        method: &str,
        text: Option<String>,
        bytes: Option<Vec<u8>>,
    ) -> Result<JsValue, String> {
        let (studio, text) = (self.studio, text.unwrap_or_default());
        Ok(match method {
            "open" => future_to_promise(async move {
                let opened = match bytes {
                    Some(bytes) => parts::open(&text, &bytes).await,
                    None => parts::open_text(&text).await,
                };
                Ok(self.show(opened).into())
            })
            .into(),
            "text" => studio.draft().to_file().into(),
            "isEdited" => (!Arc::ptr_eq(&self.given.read_value(), &studio.draft())).into(),
            "problems" => self.problems().into(),
            "selected" => id_of(&studio.current(), studio.selection.get_untracked()).into(),
            "select" => self.select(&text).into(),
            "mark" => self.mark(&text).map(|()| JsValue::UNDEFINED)?,
            _ => return Err(format!("there is no method {method}")),
        })
    }

    fn report(self, tell: Function) {
        let Self { studio, known, .. } = self;
        let tell = move |event: &str| _ = untrack(|| tell.call1(&JsValue::NULL, &event.into()));
        let tell_of_selection = tell.clone();
        // The problems follow each edit once the typing pauses.
        effect(move || {
            studio.problems.track();
            let last = std::mem::replace(&mut known.write_value().0, studio.draft());
            if !Arc::ptr_eq(&last, &studio.draft()) {
                tell("change");
            }
        });
        effect(move || {
            let selection = studio.selection.get();
            let last = std::mem::replace(&mut known.write_value().1, selection);
            if last != selection {
                tell_of_selection("select");
            }
        });
    }

    /// It leaves nothing to undo. Gives why the file cannot be read, if it cannot.
    fn show(self, opened: Result<Document, Vec<String>>) -> Option<String> {
        let studio = self.studio;
        let document = match opened {
            Ok(document) => Arc::new(document),
            Err(details) => {
                let (text, reasons) = ("The definition cannot be opened.", details.join("\n"));
                studio
                    .notice
                    .set(Some(Notice::failure(text.into(), details)));
                return Some(reasons);
            }
        };
        if studio.mode.read_untracked().name != Mode::VIEW.name {
            studio.design();
        }
        studio.put_away();
        self.given.set_value(document.clone());
        self.known
            .set_value((document.clone(), document.root().key));
        studio.document.set(document.clone());
        studio.select_only(document.root().key);
        studio.history.set(History::default());
        studio.notice.set(None);
        None
    }

    /// A list, as JSON.
    fn problems(self) -> String {
        let draft = self.studio.draft();
        let problems = crate::problems::Problems::of(&draft).list.into_iter();
        let described = problems.map(|problem| {
            json!({
                "severity": if problem.is_error { "error" } else { "warning" },
                "message": problem.text.trim_end(),
                "activity": id_of(&draft, problem.key),
            })
        });
        Value::from_iter(described).to_string()
    }

    /// Selects what has an id, or else the process. Gives the id of that.
    fn select(self, id: &str) -> Option<String> {
        let document = self.studio.current();
        let key = key_of(&document, id).unwrap_or(document.root().key);
        self.known.write_value().1 = key;
        self.studio.select(key);
        id_of(&document, key)
    }

    /// Takes the `Marks` of the npm package, as JSON.
    fn mark(self, marks: &str) -> Result<(), String> {
        let marks: Value = serde_json::from_str(marks).map_err(|error| error.to_string())?;
        let document = self.studio.current();
        let by_key = |part: &str| {
            let entries = marks[part].as_object().into_iter().flatten();
            entries.filter_map(|(id, mark)| Some((key_of(&document, id)?, mark)))
        };
        let mut overlay = Overlay::default();
        for (key, mark) in by_key("activities") {
            let state = serde_json::from_str::<ActivityState>(&mark["state"].to_string());
            let status = Status {
                state: state.map_err(|error| format!("state: {error}"))?,
                reason: mark["note"].as_str().map(str::to_owned),
                has_incident: mark["incident"] == true,
                count: mark["count"].as_u64(),
                fill: None,
            };
            overlay.elements.insert(key, status);
        }
        let values = by_key("connections").map(|(key, value)| (key, *value == true));
        overlay.connections.extend(values);
        self.studio.overlay.set(Some(Arc::new(overlay)));
        Ok(())
    }
}

/// Of the node, or of the nearest around it that has one. The process has none.
fn id_of(document: &Document, key: Key) -> Option<String> {
    let named = document.ancestry(key).find(|node| node.kind.has_id())?;
    (named.kind != Kind::Process).then(|| named.id().to_owned())
}

fn key_of(document: &Document, id: &str) -> Option<Key> {
    let element = || document.notation()?.key(id);
    let found = document.find(id).map(|node| node.key).or_else(element);
    let is_process = id.trim_end_matches("#process") == document.root().id();
    found.or(is_process.then(|| document.root().key))
}
