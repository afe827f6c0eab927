//! What expressions take from a step's budget, so that a loop over costly ones yields as soon as any other.

use tabane_expr::{EvalError, Expression, Value, take_steps};

use crate::MAX_ACTION_STEPS;
use crate::step::{Halt, Outcome, Step};

const STEPS_PER_ACTION: usize = 100;
/// Expressions are paid for when a step ends, or once they have cost this much. So a step that needs only a few
/// actions to get somewhere is not cut short by one large value.
const CREDIT: usize = 10_000_000;
const BYTES_PER_STEP: usize = 8;

/// In the steps of the expression language.
pub(crate) struct Cost {
    of_action: usize,
    unpaid: usize,
}

impl Cost {
    pub fn new() -> Self {
        take_steps();
        Self {
            of_action: 0,
            unpaid: 0,
        }
    }
}

impl Step<'_> {
    /// Counts an evaluation that has just ended. Its source counts too, as the language does not count the
    /// operations that run only once.
    #[inline]
    pub(crate) fn count(
        &mut self,
        expression: &Expression,
        result: Result<Value, EvalError>,
    ) -> Outcome<Value> {
        self.cost.of_action += expression.source().len() / BYTES_PER_STEP;
        self.count_result(result)
    }

    /// A result costs its size, even if it is only a copy: it may be stored with an event or a piece of work.
    #[inline]
    pub(crate) fn count_result(&mut self, result: Result<Value, EvalError>) -> Outcome<Value> {
        let size = match &result {
            Ok(value @ (Value::Text(_) | Value::List(_) | Value::Map(_))) => value.weight(),
            _ => Ok(0),
        };
        self.cost.of_action += take_steps() + size.unwrap_or_default() / BYTES_PER_STEP;
        if self.cost.of_action > MAX_ACTION_STEPS {
            return Err(Halt::failure(format!(
                "the expressions of one activity take more than {MAX_ACTION_STEPS} steps"
            )));
        }
        Ok(result?)
    }

    #[inline]
    pub(crate) fn end_action(&mut self) {
        self.cost.unpaid += std::mem::take(&mut self.cost.of_action);
        if self.cost.unpaid >= CREDIT {
            self.pay();
        }
    }

    pub(crate) fn pay(&mut self) {
        let steps = std::mem::take(&mut self.cost.unpaid);
        self.spend((steps / STEPS_PER_ACTION) as u32);
    }
}
