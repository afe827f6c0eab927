//! Opening and saving `*.tabane.json` and BPMN files.

use gloo::file::{Blob, File, ObjectUrl};
use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{FileList, HtmlElement, HtmlInputElement};

use crate::Studio;
use crate::document::Document;
use crate::layout::{Arrangement, svg};
use crate::parts::{self, Extra, Purpose};
use crate::studio::Notice;
use crate::widgets::on_window;

const MOST_REASONS: usize = 20;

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
    } else if parts::is_xml_file(name) {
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

pub fn choose_to_compare(studio: Studio) {
    studio
        .find("input[type=file].to-compare")
        .inspect(|input| input.click());
}

/// What is done with a file that has been read, and with its name.
type Use = fn(Studio, Document, String);

fn open(studio: Studio, document: Document, name: String) {
    studio.load(document, format!("Opened {name}."));
}

fn read(studio: Studio, files: Option<FileList>, then: Use) {
    let Some(files) = files.filter(|files| files.length() > 0) else {
        return;
    };
    let Some(file) = files.get(0).filter(|_| files.length() == 1).map(File::from) else {
        return studio.tell("Drop one file at a time.".into());
    };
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
        match opened {
            Ok(document) => then(studio, document, file.name()),
            Err(mut details) => {
                if details.len() > MOST_REASONS {
                    let more = details.split_off(MOST_REASONS).len();
                    details.push(format!("And {more} more."));
                }
                let text = format!("{} cannot be opened. Your draft is unchanged.", file.name());
                studio.notice.set(Some(Notice::failure(text, details)));
            }
        }
    });
}

/// The input behind "Open". From here on, files dropped anywhere in the window open too.
pub fn input(studio: Studio) -> AnyView {
    on_window(leptos::ev::dragover, |event| event.prevent_default());
    on_window(leptos::ev::drop, move |event| {
        let files = event
            .data_transfer()
            .and_then(|transfer| transfer.files())
            .filter(|files| files.length() > 0);
        if files.is_some() {
            event.prevent_default();
            read(studio, files, open);
        }
    });
    vec![
        file_input(studio, "to-open", open),
        file_input(studio, "to-compare", |studio, old, name| {
            studio.open_extra(Extra::Compare(old, name))
        }),
    ]
    .into_any()
}

fn file_input(studio: Studio, class: &'static str, then: Use) -> AnyView {
    let on_change = move |event: web_sys::Event| {
        let input = event_target::<HtmlInputElement>(&event);
        read(studio, input.files(), then);
        // Choosing the same file again has to count as a change.
        input.set_value("");
    };
    view! { <input type="file" class=class accept=".json,.bpmn,.bpmn2,.xml" hidden on:change=on_change /> }
        .into_any()
}
