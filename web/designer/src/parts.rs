//! The ways into the parts of the designer that are downloaded on demand.
//!
//! The build moves whatever only a `wasm_split` function reaches, code and data, into that function's own file. So the
//! rest of the page must never name what these functions call. If it does, that rejoins the first download.

use std::pin::Pin;
use std::sync::Arc;

use js_sys::Function;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use crate::console::backend::{Later, LocalEngine};
use crate::document::Document;
use crate::language::translate;
use crate::studio::PanelView;
use crate::{
    Studio, bpel, bpmn, capacity, comparison, console, embedding, files, language, library, run,
    source,
};

pub const UNAVAILABLE: &str =
    "A part of the designer could not be downloaded. Check the connection, and try again.";
/// How the stored form of a BPMN draft starts.
pub const STORED_BPMN: &str = "bpmn\n";

pub type Fetched<T = ()> = Result<T, SplitLoaderError>;

/// What Run is opened for.
pub enum Purpose {
    Draft,
    /// What follows `#run` in the page's address.
    Address(String),
    Tour,
    /// The name and content of a scenario's file.
    Replay(String, Vec<u8>),
}

#[wasm_split(run, fallible, preload(fetch_run))]
pub fn open_run(studio: Studio, purpose: Purpose) -> Fetched {
    studio.for_good(|| run::open(studio, purpose));
    Ok(())
}

/// Shows a moment of an instance from the console, or else its present.
#[wasm_split(run, fallible)]
pub fn open_real(studio: Studio, real: Arc<run::Real>, moment: Option<usize>) -> Fetched {
    studio.for_good(|| run::open_real(studio, real, moment));
    Ok(())
}

#[wasm_split(capacity, fallible)]
pub fn open_measured(studio: Studio, sample: Arc<capacity::Sample>) -> Fetched {
    studio.for_good(|| capacity::open_measured(studio, &sample));
    Ok(())
}

#[wasm_split(capacity, fallible, preload(fetch_capacity))]
pub fn open_capacity(studio: Studio) -> Fetched {
    studio.for_good(|| capacity::open(studio));
    Ok(())
}

/// What the worker of a simulation calls, in an instance of this module of its own.
#[wasm_bindgen]
pub async fn simulate(
    definition: String,
    load: String,
    csv: Option<String>,
    progress: Function,
) -> Result<String, String> {
    let answer = async {
        if let Ok(document) = Document::from_draft(&definition) {
            prepare_for(&document).await?;
        }
        answer_load(&definition, &load, csv, &progress).await
    };
    answer.await.map_err(|_| translate(UNAVAILABLE).into())
}

#[wasm_split(capacity, fallible)]
fn answer_load(
    definition: &str,
    load: &str,
    csv: Option<String>,
    progress: &Function,
) -> Fetched<String> {
    Ok(capacity::answer(definition, load, csv, progress))
}

#[wasm_split(bpmn, fallible)]
fn open_bpmn(name: &str, bytes: &[u8]) -> Fetched<Result<Document, Vec<String>>> {
    Ok(bpmn::open(name, bytes))
}

#[wasm_split(bpmn, fallible)]
fn open_bpmn_text(text: &str) -> Fetched<Result<Document, Vec<String>>> {
    Ok(bpmn::open("process.bpmn", &tabane_xml::encode(text, &[])))
}

#[wasm_split(bpmn, fallible)]
fn restore_bpmn(stored: &str) -> Fetched<Result<Document, String>> {
    Ok(bpmn::restore(stored))
}

#[wasm_split(bpmn, fallible)]
pub fn start_bpmn(studio: Studio) -> Fetched {
    bpmn::start_blank(studio);
    Ok(())
}

#[wasm_split(bpmn, fallible)]
pub fn export_bpmn(studio: Studio) -> Fetched {
    bpmn::export(studio);
    Ok(())
}

#[wasm_split(bpel, fallible)]
pub fn install_xml() -> Fetched {
    bpel::install();
    Ok(())
}

/// Gets XPath and WSDL, if a document needs them.
pub async fn prepare_for(document: &Document) -> Fetched {
    match document.lacks_xml_tools() {
        true => install_xml().await,
        false => Ok(()),
    }
}

/// Opens a BPEL process, an archive, a folder or several files.
#[wasm_split(bpel, fallible)]
pub fn open_bundle(studio: Studio, picked: files::Picked, purpose: files::Use) -> Fetched {
    bpel::install();
    bpel::open(studio, picked, purpose);
    Ok(())
}

#[wasm_split(bpel, fallible)]
fn open_bpel(name: &str, bytes: &[u8]) -> Fetched<Result<Document, Vec<String>>> {
    bpel::install();
    Ok(bpel::open_one(name, bytes))
}

#[wasm_split(console, fallible)]
pub fn open_console() -> Fetched {
    console::open();
    Ok(())
}

#[wasm_split(operate, fallible)]
pub fn operate_screens() -> Fetched<fn(console::Console) -> AnyView> {
    Ok(console::operate::screens)
}

/// The console's engine, where the page has no server.
#[wasm_split(engine, fallible)]
pub fn open_engine() -> Fetched<Later<tabane_runtime::Result<LocalEngine>>> {
    Ok(Box::pin(console::backend::local::open()))
}

#[wasm_split(japanese, fallible)]
pub fn read_japanese() -> Fetched<language::Translations> {
    Ok(language::japanese::read())
}

/// What many visits do without.
pub enum Extra {
    Source,
    Library,
    KeepDraft,
    Keys,
    ExportSvg,
    Comparing,
    /// With a version, and its name.
    Compare(Document, String),
    /// Is told how the templates are drawn.
    Gallery(RwSignal<PanelView>),
}

#[wasm_split(extras, fallible)]
fn open_extra(studio: Studio, extra: Extra) -> Fetched {
    match extra {
        Extra::Source => {
            studio.source_editor.set(Some(source::editor));
            studio.show_source(true);
        }
        Extra::KeepDraft => library::keep_draft(studio),
        Extra::Library => library::open(studio),
        Extra::Keys => studio.list_keys(),
        Extra::ExportSvg => files::export(studio),
        Extra::Comparing => comparison::offer(studio),
        Extra::Compare(old, name) => comparison::with_draft(studio, old, name),
        Extra::Gallery(view) => view.set(library::gallery),
    }
    Ok(())
}

/// Fills a frame of the npm package's elements. See [`embedding::start`].
#[wasm_bindgen]
pub async fn embed(is_viewer: bool, tell: Function) -> Result<JsValue, String> {
    (start_embedded(is_viewer, tell).await).map_err(|_| translate(UNAVAILABLE).into())
}

#[wasm_split(extras, fallible)]
fn start_embedded(is_viewer: bool, tell: Function) -> Fetched<JsValue> {
    Ok(embedding::start(is_viewer, tell))
}

pub fn is_xml_file(name: &str) -> bool {
    tabane_bpmn::is_bpmn_name(name) || name.to_ascii_lowercase().ends_with(".xml")
}

/// Whether it is a BPEL process, what one imports, or an archive.
pub fn is_bundled_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let endings = [".bpel", ".wsdl", ".xsd", ".xsl", ".xslt", ".zip", ".bar"];
    endings.iter().any(|ending| name.ends_with(ending))
}

/// A document is of use without XPath. Validation tries again to get that, and says so if it cannot.
async fn prepared<E>(read: Result<Document, E>) -> Result<Document, E> {
    if let Ok(document) = &read {
        prepare_for(document).await.ok();
    }
    read
}

/// Reads a file of any format, which its name tells.
pub async fn open(name: &str, bytes: &[u8]) -> Result<Document, Vec<String>> {
    if is_xml_file(name) {
        let opened = open_bpmn(name, bytes).await;
        opened.map_err(|_| vec![translate(UNAVAILABLE).into()])?
    } else if is_bundled_file(name) {
        (open_bpel(name, bytes).await).map_err(|_| vec![translate(UNAVAILABLE).into()])?
    } else {
        prepared(Document::open(bytes)).await
    }
}

/// Reads the text of a file of any format. No text at all is a blank process.
pub async fn open_text(text: &str) -> Result<Document, Vec<String>> {
    let text = text.trim_start_matches('\u{feff}');
    match text.trim_start().chars().next() {
        None => Ok(Document::blank()),
        Some('<') => {
            (open_bpmn_text(text).await).map_err(|_| vec![translate(UNAVAILABLE).into()])?
        }
        Some(_) => prepared(Document::open(text.as_bytes())).await,
    }
}

/// Reads what [`Document::to_stored`] wrote.
pub async fn restore(stored: &str) -> Fetched<Result<Document, String>> {
    match stored.strip_prefix(STORED_BPMN) {
        Some(stored) => restore_bpmn(stored).await,
        None => Ok(prepared(Document::from_draft(stored)).await),
    }
}

impl Studio {
    pub(crate) fn open_extra(self, extra: Extra) {
        self.with_part(open_extra(self, extra));
    }

    /// Does something that may have to download a part first, and says so if it cannot.
    pub(crate) fn with_part(self, action: impl Future<Output = Fetched> + 'static) {
        self.await_part(Box::pin(action));
    }

    fn await_part(self, action: Pin<Box<dyn Future<Output = Fetched>>>) {
        spawn_local(async move {
            self.downloads.update(|count| *count += 1);
            if action.await.is_err() {
                self.tell(translate(UNAVAILABLE).into());
            }
            self.downloads.update(|count| *count -= 1);
        });
    }
}
