//! The clock, the functions and the listeners of a JavaScript host.

use std::cell::{Cell, RefCell};
use std::task::Poll;

use tabane_boundary::tape::{self, Item, Reader};
use tabane_expr::TimeZones;
use tabane_runtime::{Environment, FunctionOutcome, Notice, Subject, Text, Timestamp, Value};
use tabane_zones::IntlZones;
use wasm_bindgen::prelude::*;

use super::Output;
use super::outcomes::Outcomes;
use crate::shapes::ServiceJob;

#[wasm_bindgen]
extern "C" {
    /// `Link` in `ts/link.ts`. None of these throws, since that would leave the engine's lock held.
    #[derive(Clone)]
    pub type Host;

    #[wasm_bindgen(method)]
    fn now(this: &Host) -> f64;

    /// Takes a tape of reports. Each is three values: its kind and two details.
    #[wasm_bindgen(method)]
    fn receive(this: &Host, address: usize, length: usize);

    /// Takes a tape with the input. Returns nothing for null, or else how it ended and with what.
    #[wasm_bindgen(method, js_name = callFunction)]
    fn call_function(this: &Host, number: usize, address: usize, length: usize) -> Option<Vec<u8>>;

    /// Takes a tape with a method of the backend and its arguments. The promise gives a tape, or is
    /// rejected with a text.
    #[wasm_bindgen(method, js_name = callBackend)]
    pub fn call_backend(this: &Host, address: usize, length: usize) -> js_sys::Promise;

    #[wasm_bindgen(method, js_name = storeChanged)]
    pub fn store_changed(this: &Host);
}

/// `Report` in `ts/link.ts`.
#[derive(Clone, Copy)]
enum Report {
    Answer,
    Refusal,
    Due,
    JobAssigned,
    JobWithdrawn,
    InstanceStarted,
    InstanceEnded,
    Task,
    Incident,
    Message,
    JobReady,
}

const RETURNED: u32 = 0;
const FAULTED: u32 = 1;

pub struct Surroundings {
    pub host: Host,
    seed: u64,
    topics: Vec<Text>,
    functions: Vec<Text>,
    pub watched: Cell<u32>,
    notices: RefCell<Vec<Notice>>,
    pub outcomes: RefCell<Outcomes>,
}

impl Surroundings {
    pub fn new(host: Host, seed: u64, topics: Vec<Text>, functions: Vec<Text>) -> Self {
        Self {
            host,
            seed,
            topics,
            functions,
            watched: Cell::new(u32::MAX),
            notices: RefCell::default(),
            outcomes: RefCell::default(),
        }
    }

    fn wants(&self, report: Report) -> bool {
        self.watched.get() & 1 << report as u32 != 0
    }

    /// Sends the notices so far, and then the answer if there is one.
    pub fn flush(&self, ticket: u32, progress: Poll<Output>) {
        let mut notices = self.notices.take();
        if notices.is_empty() && progress.is_pending() {
            return;
        }
        tape::send(
            |writer| {
                let mut add = |report: Report, first: &dyn Item, second: &dyn Item| {
                    if self.wants(report) {
                        writer.add(&(report as u32));
                        writer.add(first);
                        writer.add(second);
                    }
                };
                for notice in notices.drain(..) {
                    self.report(notice, &mut add);
                }
                match progress {
                    Poll::Ready(Ok(output)) => add(Report::Answer, &*output, &ticket),
                    Poll::Ready(Err(error)) => add(Report::Refusal, &error, &ticket),
                    Poll::Pending => {}
                }
            },
            |address, length| self.host.receive(address, length),
        );
        self.notices.replace(notices);
    }

    fn report(&self, notice: Notice, add: &mut dyn FnMut(Report, &dyn Item, &dyn Item)) {
        match notice {
            Notice::Due { at } => add(Report::Due, &at.millis(), &()),
            Notice::JobAssigned { assignment } => {
                add(Report::JobAssigned, &ServiceJob::from(&*assignment), &())
            }
            Notice::JobWithdrawn { job } => add(Report::JobWithdrawn, &job, &()),
            Notice::JobReady { tenant, topic } => add(Report::JobReady, &tenant, &topic),
            Notice::InstanceStarted { instance } => add(Report::InstanceStarted, &*instance, &()),
            Notice::InstanceEnded { instance } => {
                add(Report::InstanceEnded, &*instance, &());
                self.outcomes.borrow_mut().remember(instance);
            }
            Notice::Task { action, task } => add(Report::Task, &*task, &action),
            Notice::Incident { incident } => add(Report::Incident, &*incident, &()),
            Notice::Message { message } => add(Report::Message, &*message, &()),
        }
    }

    fn function(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|known| **known == *name)
    }
}

fn read_outcome(reader: &mut Reader<'_>) -> tape::Result<FunctionOutcome> {
    Ok(match reader.read()? {
        RETURNED => FunctionOutcome::Returned(reader.read()?),
        FAULTED => FunctionOutcome::Faulted(reader.read()?),
        _ => FunctionOutcome::Failed(reader.read()?),
    })
}

impl Environment for Surroundings {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.host.now() as i64)
    }

    fn random(&self) -> u64 {
        self.seed
    }

    fn zones(&self) -> &dyn TimeZones {
        &IntlZones
    }

    fn has_function(&self, name: &str) -> bool {
        self.function(name).is_some()
    }

    fn call(&self, name: &str, input: Value) -> FunctionOutcome {
        let number = self.function(name).unwrap_or(usize::MAX);
        let outcome = tape::send(
            |writer| writer.add(&input),
            |address, length| self.host.call_function(number, address, length),
        );
        outcome.map_or(FunctionOutcome::Returned(Value::Null), |tape| {
            read_outcome(&mut Reader::new(&tape))
                .unwrap_or_else(|error| FunctionOutcome::Failed(error.to_string()))
        })
    }

    fn topics(&self) -> &[Text] {
        &self.topics
    }

    fn watches(&self, subject: Subject) -> bool {
        match subject {
            Subject::InstanceStarts => self.wants(Report::InstanceStarted),
            Subject::Tasks => self.wants(Report::Task),
            // Someone may start to wait for one of these while its command is being committed.
            Subject::InstanceEnds | Subject::Messages | Subject::Incidents => true,
        }
    }

    fn notify(&self, notice: Notice) {
        self.notices.borrow_mut().push(notice);
    }
}
