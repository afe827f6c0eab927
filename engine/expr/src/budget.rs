//! The bound on one evaluation's time and memory.

use std::cell::Cell;

use crate::value::{Excess, ITEM_BYTES};
use crate::{EvalError, MAX_VALUE_BYTES, Value};

/// The most that one evaluation may cost. A step is an operation inside a lambda, a list item
/// or eight bytes of text. Operations outside lambdas are bounded by the length of the source.
pub const MAX_STEPS: usize = 5_000_000;
/// What allocating a string, list or object costs besides its content.
const ALLOCATION_STEPS: usize = 4;

/// How much of two strings one step compares.
const COMPARED_BYTES: usize = 64;

thread_local! {
    static TAKEN: Cell<usize> = const { Cell::new(0) };
}

/// Adds to what [`take_steps`] gives. Another language reports its own work with it.
pub fn count_steps(steps: usize) {
    TAKEN.set(TAKEN.get().saturating_add(steps));
}

/// What this thread's evaluations have cost since it last asked, whether they failed or not.
#[inline]
pub fn take_steps() -> usize {
    TAKEN.take()
}

pub(crate) struct Budget {
    left: usize,
}

impl Drop for Budget {
    fn drop(&mut self) {
        count_steps(MAX_STEPS - self.left);
    }
}

impl Budget {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { left: MAX_STEPS }
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), EvalError> {
        self.left = self.left.checked_sub(steps).ok_or_else(|| {
            EvalError::new(format!("the expression takes more than {MAX_STEPS} steps"))
        })?;
        Ok(())
    }

    /// Pays for walking through all of a value, which must be within the limits.
    pub(crate) fn read(&mut self, value: &Value) -> Result<(), EvalError> {
        match value {
            Value::Null | Value::Bool(_) | Value::Int(_) => self.spend(1),
            _ => self.spend(value.weight()? / ITEM_BYTES),
        }
    }

    /// Pays for comparing two values.
    pub(crate) fn read_both(&mut self, a: &Value, b: &Value) -> Result<(), EvalError> {
        match (a, b) {
            (Value::Text(a), Value::Text(b)) => self.spend(a.len().min(b.len()) / COMPARED_BYTES),
            // It may be read as a number or a date.
            (Value::Text(text), _) | (_, Value::Text(text)) => self.spend(text.len() / ITEM_BYTES),
            (Value::List(_), Value::List(_)) | (Value::Map(_), Value::Map(_)) => {
                self.read(a)?;
                self.read(b)
            }
            _ => Ok(()),
        }
    }

    /// Every new value that can be larger or deeper than its parts passes through here.
    pub(crate) fn admit(&mut self, value: Value) -> Result<Value, EvalError> {
        self.spend(ALLOCATION_STEPS)?;
        self.read(&value)?;
        Ok(value)
    }

    /// Appends a value's text.
    pub(crate) fn write(&mut self, text: &mut String, value: &Value) -> Result<(), EvalError> {
        self.read(value)?;
        let part = value.to_text();
        make_room(text.len() + part.len())?;
        text.push_str(&part);
        Ok(())
    }
}

/// Refuses a value of this many bytes before it is built.
pub(crate) fn make_room(bytes: usize) -> Result<(), EvalError> {
    if bytes > MAX_VALUE_BYTES - ITEM_BYTES {
        Err(Excess::Size.into())
    } else {
        Ok(())
    }
}
