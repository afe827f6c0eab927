//! What a step may ask while it runs.

use tabane_expr::{Fact, TimeZones, Value};
use tabane_model::program::Declared;

use crate::arena::{Part, PartId};
use crate::state::Fault;

/// The surroundings of one instance. Given the same answers, a step does the same.
pub trait Host {
    /// A part that an earlier step stored. `None` ends the step with [`Error::Missing`](crate::Error::Missing),
    /// so that the host can fetch what was asked for and run the step again.
    fn load(&mut self, id: PartId) -> Option<Part>;

    /// Keeps or removes a part. This is called only at the end of a step that succeeds.
    fn store(&mut self, id: PartId, part: Option<Part>);

    /// Whether another instance of the process holds this correlation key.
    fn is_key_taken(&mut self, set: Declared, key: &str) -> bool;

    fn has_function(&self, name: &str) -> bool;

    /// Calls a function that the host has.
    fn call(&mut self, name: &str, input: Value) -> FunctionOutcome;

    fn zones(&self) -> &dyn TimeZones;

    /// Whether another instance is waiting for this one in a `call`.
    fn is_called(&self) -> bool {
        false
    }

    /// Whether a handler of one of the callers would take a fault that ends this instance.
    fn would_caller_take(&mut self, _fault: &Fault) -> bool {
        false
    }

    /// What only the host knows of the instance, and of its activity with this number.
    fn fact(&mut self, _fact: Fact, _activity: u64) -> Value {
        Value::Null
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionOutcome {
    Returned(Value),
    /// A business fault, for the handlers.
    Faulted(Fault),
    /// A technical failure, with its message.
    Failed(String),
    /// The host cannot call it yet. The step ends as it does for a missing part.
    NotYet,
}
