//! An engine as JavaScript holds it.

mod environment;
mod level;
mod methods;
mod outcomes;
mod requests;

use std::cell::{Cell, OnceCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use tabane_boundary::memory;
use tabane_boundary::tape::{Item, Reader};
use tabane_indexeddb::Changes;
use tabane_runtime::{
    BoxFuture, Caller, Command, Engine, Error, ErrorCode, Lookup, Paging, Period, Result, Text,
    Timestamp,
};
use wasm_bindgen::prelude::*;

use crate::shapes::Identity;
use environment::{Host, Surroundings};

#[wasm_bindgen]
pub struct Session(Rc<State>);

struct State {
    surroundings: Rc<Surroundings>,
    application: Caller,
    /// The `open` operation sets it.
    engine: OnceCell<Engine>,
    changes: Cell<Option<Changes>>,
}

/// One call of an operation.
struct Call {
    state: Rc<State>,
    identity: Option<Caller>,
    idempotency_key: Option<String>,
    paging: Option<Paging>,
}

type Output = Result<Box<dyn Item>>;

impl Call {
    fn engine(&self) -> Result<&Engine> {
        let unopened = || Error::new(ErrorCode::InvalidState, "the engine is not open");
        self.state.engine.get().ok_or_else(unopened)
    }

    fn caller(&self) -> &Caller {
        self.identity.as_ref().unwrap_or(&self.state.application)
    }

    async fn command<C: Command>(&mut self, command: C) -> Result<C::Output> {
        let key = self.idempotency_key.as_deref();
        self.engine()?
            .execute_once(self.caller(), key, command)
            .await
    }

    async fn lookup<L: Lookup>(&mut self, lookup: L) -> Result<L::Output> {
        self.engine()?.get(self.caller(), lookup).await
    }
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(host: Host, seed: u64, names: &[u8]) -> Self {
        let mut names = Reader::new(names);
        let mut list = || names.read::<Vec<Text>>().unwrap_or_default();
        Self(Rc::new(State {
            surroundings: Rc::new(Surroundings::new(host, seed, list(), list())),
            application: Caller::default(),
            engine: OnceCell::new(),
            changes: Cell::new(None),
        }))
    }

    /// Starts an operation. Its answer reaches the host with the ticket, at once if the store is in memory.
    pub fn call(&self, operation: usize, ticket: u32, arguments: &[u8]) {
        memory::keep_headroom();
        let surroundings = &self.0.surroundings;
        let mut future = match self.begin(operation, &mut Reader::new(arguments)) {
            Ok(future) => future,
            Err(error) => return surroundings.flush(ticket, Poll::Ready(Err(error))),
        };
        let surroundings = surroundings.clone();
        let mut poll = move |context: &mut Context<'_>| {
            let progress = future.as_mut().poll(context);
            let is_ready = progress.is_ready();
            surroundings.flush(ticket, progress);
            if is_ready {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        };
        if poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            wasm_bindgen_futures::spawn_local(poll_fn(poll));
        }
    }

    /// Sets the kinds of report that the host wants, one bit for each.
    pub fn watch(&self, reports: u32) {
        self.0.surroundings.watched.set(reports);
    }

    fn begin(
        &self,
        operation: usize,
        arguments: &mut Reader<'_>,
    ) -> Result<BoxFuture<'static, Output>> {
        let call = Call {
            state: self.0.clone(),
            identity: arguments.read::<Option<Identity>>()?.map(Caller::from),
            idempotency_key: arguments.read()?,
            paging: arguments.read()?,
        };
        requests::begin(operation, call, arguments)
    }
}

/// The time an ISO 8601 duration later, or NaN if that is no duration.
#[wasm_bindgen]
pub fn later(millis: f64, duration: &str) -> f64 {
    Period::parse(duration)
        .and_then(|period| period.after(Timestamp::from_millis(millis as i64)))
        .map_or(f64::NAN, |time| time.millis() as f64)
}

#[wasm_bindgen(raw_module = "../wasm.js")]
extern "C" {
    #[wasm_bindgen(js_name = markBroken)]
    fn mark_broken(cause: &str);
}

pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| mark_broken(&panic.to_string())));
}
