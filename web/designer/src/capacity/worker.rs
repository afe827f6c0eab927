//! A simulation in a Web Worker: both the page's end of it, and the function that the worker calls.

use crate::language::t;
use gloo::events::EventListener;
use gloo::file::{Blob, ObjectUrl};
use js_sys::{Array, Date, Function, Reflect};
use serde::{Deserialize, Serialize};
use tabane_model::Diagnostic;
use tabane_sim::capacity::{self, Report};
use tabane_zones::IntlZones;
use wasm_bindgen::prelude::*;
use web_sys::Worker;

const PROGRESS_MILLISECONDS: f64 = 100.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Into the load.
    pub pointer: String,
    pub text: String,
}

impl Problem {
    pub fn of_all(text: &str) -> Self {
        Self {
            pointer: String::new(),
            text: text.into(),
        }
    }
}

impl From<Diagnostic> for Problem {
    fn from(diagnostic: Diagnostic) -> Self {
        let text = format!(
            "{}. {}",
            diagnostic.message,
            diagnostic.suggestion.unwrap_or_default()
        );
        Self {
            pointer: diagnostic.pointer,
            text: text.trim_end().into(),
        }
    }
}

type Answer = Result<Box<Report>, Vec<Problem>>;

pub enum News {
    Progress(f64),
    Answer(Answer),
}

#[wasm_bindgen]
extern "C" {
    /// The address of the script that loads this module.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static BINDINGS_URL: JsValue;
}

/// The worker's job. It gives an [`Answer`] as JSON.
pub fn answer(definition: &str, load: &str, csv: Option<String>, progress: &Function) -> String {
    let files = |_: &str| {
        csv.clone()
            .map(String::into_bytes)
            .ok_or_else(|| "choose this file with \"CSV cases\"".into())
    };
    let mut last_told = 0.0;
    let mut tell = |share: f64| {
        if Date::now() - last_told >= PROGRESS_MILLISECONDS {
            last_told = Date::now();
            progress.call1(&JsValue::NULL, &share.into()).ok();
        }
    };
    let compiled = tabane_model::load(definition.as_bytes());
    let report = (compiled.program.ok_or(compiled.diagnostics)).and_then(|program| {
        capacity::simulate(&program, load.as_bytes(), &files, &IntlZones, &mut tell)
    });
    let answer: Answer = report
        .map(Box::new)
        .map_err(|problems| problems.into_iter().map(Problem::from).collect());
    serde_json::to_string(&answer).unwrap_or_default()
}

/// Dropping it cancels the simulation.
pub struct Job {
    worker: Worker,
    _script: ObjectUrl,
    _listeners: [EventListener; 2],
}

impl Job {
    pub fn start(
        definition: &str,
        load: &str,
        csv: Option<&str>,
        hear: impl Fn(News) + Copy + 'static,
    ) -> Option<Self> {
        // As a blob, the script needs no network and no origin of its own.
        let script = ObjectUrl::from(Blob::new_with_options(
            include_str!("worker.js"),
            Some("text/javascript"),
        ));
        let worker = Worker::new(&script).ok()?;
        let failure = || {
            Err(vec![Problem::of_all(t!(
                "The simulation stopped without a result."
            ))])
        };
        let on_message = EventListener::new(&worker, "message", move |event| {
            let data = Reflect::get(event, &"data".into()).unwrap_or_default();
            let answer = || serde_json::from_str(&data.as_string()?).ok();
            hear(data.as_f64().map_or_else(
                || News::Answer(answer().unwrap_or_else(failure)),
                News::Progress,
            ));
        });
        let on_error = EventListener::new(&worker, "error", move |_| hear(News::Answer(failure())));
        let request = [
            BINDINGS_URL.with(JsValue::clone),
            wasm_bindgen::module(),
            Reflect::get(&js_sys::global(), &"tabaneParts".into()).ok()?,
            definition.into(),
            load.into(),
            csv.into(),
        ];
        let job = Self {
            worker,
            _script: script,
            _listeners: [on_message, on_error],
        };
        job.worker.post_message(&Array::from_iter(request)).ok()?;
        Some(job)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
