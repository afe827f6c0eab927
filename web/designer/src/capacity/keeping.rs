//! The load of each process in the browser's storage, and as files.

use gloo::file::File;
use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;
use tabane_model::Diagnostic;
use tabane_model::limits::MAX_BYTES;
use tabane_sim::capacity::sheet::Sheet;
use web_sys::Storage;

use super::Capacity;
use super::worker::Problem;
use crate::document::{Document, Kind};
use crate::language::t;
use crate::studio::Notice;
use crate::widgets::{button, div, nothing};
use crate::{embedding, files, page, storage};

const EXAMPLES: [(&str, &str); 3] = [
    (
        "order",
        include_str!("../../../../examples/order.load.json"),
    ),
    (
        "expense",
        include_str!("../../../../examples/expense.load.json"),
    ),
    (
        "bottleneck",
        include_str!("../../../../examples/bottleneck.load.json"),
    ),
];

type Opener = fn(Capacity, &str, &[u8]) -> Result<(), Vec<Diagnostic>>;

/// Gives each message and answer that WSDL describes its sample, without which a case would fault at once.
pub fn with_samples(mut sheet: Sheet, draft: &Document) -> Sheet {
    let Some(xml) = draft.xml_tools() else {
        return sheet;
    };
    for node in draft.nodes() {
        let awaited = format!("/messages/{}", node.text("message"));
        let starts = (draft.ancestry(node.key).take(2)).any(|it| it.fields["start"] == true);
        let pointer = match node.kind {
            Kind::Invoke => format!("/results/{}", node.id()),
            Kind::Receive | Kind::Event if starts && sheet.get("/data").is_none() => "/data".into(),
            Kind::Receive | Kind::Event if sheet.get(&awaited).is_some() => awaited + "/data",
            _ => continue,
        };
        for part in xml.arriving(draft, node, &[]).unwrap_or_default() {
            let value = match xml.to_typed(&part, &part.sample) {
                markup if markup.starts_with('<') => part.sample.into(),
                plain => serde_json::from_str(&plain).unwrap_or_else(|_| plain.into()),
            };
            sheet.put(&format!("{pointer}/{}", part.name), Some(value));
        }
    }
    sheet
}

impl Capacity {
    pub(super) fn process(self) -> String {
        self.studio.current().root().id().into()
    }

    fn key(self, part: &str) -> String {
        format!("tabane-{part}:{}", self.process())
    }

    /// Takes the load that was kept for the draft, or else the one that it starts with.
    pub(super) fn restore(self) {
        if self.unkept_for.read_value().as_ref() == Some(&self.process()) {
            return;
        }
        self.unkept_for.set_value(None);
        self.forget_measured();
        let read = |part| storage::local()?.get_item(&self.key(part)).ok()?;
        let kept = read("load").and_then(|text| Sheet::open(text.as_bytes()).ok());
        self.sheet.set(kept.unwrap_or_else(|| self.first_sheet()));
        self.csv.set_value(read("cases"));
    }

    pub(super) fn first_sheet(self) -> Sheet {
        let Some(program) = self.program.get_value() else {
            return Sheet::default();
        };
        let example = EXAMPLES
            .iter()
            .find(|(id, _)| **id == *program.id)
            .and_then(|(_, text)| Sheet::open(text.as_bytes()).ok());
        // Another process may have an example's id.
        let fits = |sheet: &Sheet| {
            sheet
                .names("/durations")
                .iter()
                .all(|id| program.find(id).is_some())
        };
        let mut sheet = example
            .filter(fits)
            .unwrap_or_else(|| with_samples(Sheet::guess(&program), &self.studio.current()));
        sheet.put("/$schema", None);
        sheet
    }

    pub(super) fn keep(self) {
        if self.is_on_trial.get_untracked() {
            return;
        }
        let (load, csv) = (self.sheet.read_untracked().to_json(), self.csv.read_value());
        let write = |storage: Storage| {
            // Another file's rows must not outlive a write that fails.
            storage.remove_item(&self.key("cases"))?;
            storage.set_item(&self.key("load"), &load)?;
            csv.as_ref()
                .map_or(Ok(()), |csv| storage.set_item(&self.key("cases"), csv))
        };
        let is_kept = storage::local().is_some_and(|storage| write(storage).is_ok());
        self.unkept_for
            .set_value((!is_kept).then(|| self.process()));
        if !is_kept && !embedding::is_embedded() {
            self.studio.tell(t!("This browser cannot keep the load, or its CSV file, past a reload. \"Save load\" downloads the load.").into());
        }
    }

    fn open_load(self, _: &str, bytes: &[u8]) -> Result<(), Vec<Diagnostic>> {
        let opened = Sheet::open(bytes)?;
        if opened.data_file() != self.sheet.read_untracked().data_file() {
            self.csv.set_value(None);
        }
        self.forget_measured();
        self.edit(&|sheet| *sheet = opened.clone());
        Ok(())
    }

    fn open_csv(self, name: &str, bytes: &[u8]) -> Result<(), Vec<Diagnostic>> {
        self.csv
            .set_value(Some(tabane_model::decode(bytes)?.into()));
        self.edit(&|sheet| {
            sheet.put("/samples", None);
            sheet.put("/dataFile/path", Some(name.into()));
        });
        Ok(())
    }

    fn chooser(self, label: &'static str, accept: &'static str, open: Opener) -> AnyView {
        let input = NodeRef::<Input>::new();
        let on_change = move |_| {
            let Some(input) = input.get_untracked() else {
                return;
            };
            let Some(file) = input.files().and_then(|files| files.get(0)).map(File::from) else {
                return;
            };
            // Choosing the same file again has to count as a change.
            input.set_value("");
            spawn_local(async move {
                let start = file.slice(0, file.size().min(MAX_BYTES as u64 + 1));
                let explain = |problem: Diagnostic| {
                    let line = problem.position.map(|at| t!("Line {0}: ", at.line));
                    line.unwrap_or_default() + &Problem::from(problem).text
                };
                let details = match gloo::file::futures::read_as_bytes(&start)
                    .await
                    .map(|bytes| open(self, &file.name(), &bytes))
                {
                    Ok(Ok(())) => return,
                    Ok(Err(problems)) => problems.into_iter().map(explain).collect(),
                    Err(error) => vec![error.to_string()],
                };
                let text = t!("{0} cannot be opened. The load is unchanged.", file.name());
                self.studio.notice.set(Some(Notice {
                    text,
                    details,
                    ..Notice::default()
                }));
            });
        };
        let choose = button("", label, move || {
            _ = input.get_untracked().map(|input| input.click())
        });
        vec![
            choose,
            view! { <input type="file" accept=accept hidden node_ref=input on:change=on_change /> }
                .into_any(),
        ]
        .into_any()
    }

    pub(super) fn file_buttons(self) -> AnyView {
        let save = move || {
            files::download(
                &format!("{}.load.json", self.process()),
                &self.sheet.read_untracked().to_file(),
            )
        };
        let measure = move || {
            let process = js_sys::encode_uri_component(&self.process());
            page::go(&format!("#/operate/processes/{process}/capacity?for=draft"));
        };
        // A version is shown with its own history, and another application's designer has no console.
        let has_history = !embedding::is_embedded() && self.version.read_value().is_none();
        div(
            "actions",
            vec![
                self.chooser(t!("Open load"), ".json,application/json", Self::open_load),
                button("", t!("Save load"), save),
                self.chooser(t!("CSV cases"), ".csv,.tsv,.txt,text/csv", Self::open_csv),
                match has_history {
                    true => button("", t!("From history"), measure),
                    false => nothing(),
                },
            ],
        )
    }
}
