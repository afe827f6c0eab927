//! Opening and saving files.

use std::sync::Arc;

use gloo::file::{Blob, File, ObjectUrl};
use gloo::timers::callback::Timeout;
use js_sys::{Array, Reflect};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DragEvent, FileList, HtmlElement, HtmlInputElement};

use crate::Studio;
use crate::document::Document;
use crate::language::t;
use crate::layout::{Arrangement, svg};
use crate::parts::{self, Extra, Purpose};
use crate::studio::Notice;
use crate::widgets::{call, on_window};

const MOST_REASONS: usize = 20;
const ACCEPTED: &str = ".json,.bpmn,.bpmn2,.xml,.bpel,.wsdl,.xsd,.xsl,.xslt,.zip,.bar";

pub const EXAMPLE: &[u8] = include_bytes!("../../../examples/expense.tabane.json");

pub fn example() -> Document {
    Document::open(EXAMPLE).expect("the example is well formed")
}

pub fn save(studio: Studio) {
    let draft = studio.draft();
    if let Some(file) = draft.notation() {
        return download(file.name(), &file.to_bytes());
    }
    download(
        &format!("{}.tabane.json", draft.root().id()),
        &draft.to_file(),
    );
}

/// Downloads the drawing, with what is collapsed as it is on the canvas.
pub fn export(studio: Studio) {
    let document = studio.current();
    let arrangement = Arrangement {
        collapsed: studio.collapsed.get_untracked(),
        opening: None,
    };
    let drawing = match document.notation() {
        Some(file) => file.picture(studio.diagram.get_untracked()),
        None => svg::draw(&document, &arrangement, &|_| None),
    };
    download(&format!("{}.svg", document.root().id()), &drawing);
}

pub fn download(name: &str, content: &(impl AsRef<[u8]> + ?Sized)) {
    let media_type = if name.ends_with(".svg") {
        "image/svg+xml"
    } else if name.ends_with(".csv") {
        "text/csv"
    } else if parts::is_xml_file(name) || parts::is_bundled_file(name) {
        "application/xml"
    } else {
        "application/json"
    };
    let url = ObjectUrl::from(Blob::new_with_options(content.as_ref(), Some(media_type)));
    let link: HtmlElement = document()
        .create_element("a")
        .expect("`a` is an element")
        .unchecked_into();
    link.set_attribute("href", &url).ok();
    link.set_attribute("download", name).ok();
    link.click();
    // The browser reads the URL after the click has returned.
    Timeout::new(60_000, move || drop(url)).forget();
}

pub fn choose(studio: Studio) {
    studio
        .find("input[type=file].to-open")
        .inspect(|input| input.click());
}

pub fn choose_folder(studio: Studio) {
    if let Some(input) = studio.find("input[type=file].folder") {
        input.set_attribute("webkitdirectory", "").ok();
        input.click();
    }
}

pub fn choose_to_compare(studio: Studio) {
    studio
        .find("input[type=file].to-compare")
        .inspect(|input| input.click());
}

/// What a process that has been read is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Open,
    Compare,
}

impl Use {
    pub fn conclude(self, studio: Studio, name: String, read: Result<Document, Vec<String>>) {
        match (read, self) {
            (Ok(document), Self::Open) => studio.load(document, t!("Opened {0}.", name)),
            (Ok(old), Self::Compare) => studio.open_extra(Extra::Compare(old, name)),
            (Err(mut details), _) => {
                if details.len() > MOST_REASONS {
                    let more = details.split_off(MOST_REASONS).len();
                    details.push(t!("And {0} more.", more));
                }
                let text = t!("{0} cannot be opened. Your draft is unchanged.", name);
                studio.notice.set(Some(Notice::failure(text, details)));
            }
        }
    }
}

/// What has been chosen or dropped.
pub struct Picked {
    pub files: Vec<web_sys::File>,
    /// Each is a `FileSystemDirectoryEntry`.
    pub folders: Vec<JsValue>,
}

impl Picked {
    fn of(list: Option<FileList>) -> Option<Self> {
        let list = list.filter(|list| list.length() > 0)?;
        let files = (0..list.length()).filter_map(|it| list.get(it)).collect();
        let folders = Vec::new();
        Some(Self { files, folders })
    }

    /// Folders can be asked for only during the event.
    pub fn dropped(event: &DragEvent) -> Option<Self> {
        let transfer = event.data_transfer()?;
        let mut picked = Self::of(transfer.files())?;
        event.prevent_default();
        for item in Array::from(&Reflect::get(&transfer, &"items".into()).ok()?) {
            let entry = call(&item, "webkitGetAsEntry", &[]);
            (picked.folders).extend(entry.filter(|it| call(it, "createReader", &[]).is_some()));
        }
        Some(picked)
    }
}

fn read(studio: Studio, mut picked: Picked, purpose: Use) {
    let is_alone = picked.files.len() == 1 && picked.folders.is_empty();
    if !is_alone || parts::is_bundled_file(&picked.files[0].name()) {
        return studio.with_part(parts::open_bundle(studio, picked, purpose));
    }
    let file = File::from(picked.files.remove(0));
    spawn_local(async move {
        // One byte over the limit is enough for the reader to refuse it.
        let limit = if parts::is_xml_file(&file.name()) {
            tabane_xml::MAX_BYTES
        } else {
            tabane_model::limits::MAX_BYTES
        };
        let start = file.slice(0, file.size().min(limit as u64 + 1));
        let bytes = gloo::file::futures::read_as_bytes(&start)
            .await
            .map_err(|error| vec![error.to_string()]);
        let opened = match bytes {
            Ok(bytes) if file.name().contains(".scenario") => {
                return studio.open_run(Purpose::Replay(file.name(), bytes));
            }
            Ok(bytes) => parts::open(&file.name(), &bytes).await,
            Err(details) => Err(details),
        };
        purpose.conclude(studio, file.name(), opened);
    });
}

/// The input behind "Open". From here on, files dropped anywhere in the window open too.
pub fn input(studio: Studio) -> AnyView {
    on_window(leptos::ev::dragover, |event| event.prevent_default());
    on_window(leptos::ev::drop, move |event| {
        if let Some(picked) = Picked::dropped(&event) {
            read(studio, picked, Use::Open);
        }
    });
    let inputs = [
        ("to-open", Use::Open),
        ("to-compare", Use::Compare),
        ("folder", Use::Open),
    ];
    let input =
        |(class, purpose)| file_input(class, Arc::new(move |picked| read(studio, picked, purpose)));
    Vec::from(inputs.map(input)).into_any()
}

pub fn file_input(class: &'static str, take: Arc<dyn Fn(Picked) + Send + Sync>) -> AnyView {
    let on_change = move |event: web_sys::Event| {
        let input = event_target::<HtmlInputElement>(&event);
        Picked::of(input.files()).map(&*take);
        // Choosing the same file again has to count as a change.
        input.set_value("");
    };
    view! { <input type="file" class=class accept=ACCEPTED multiple hidden on:change=on_change /> }
        .into_any()
}
