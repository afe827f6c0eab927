//! Values, the expression language and calendar arithmetic.
//!
//! Nothing here reads a clock or knows about processes: the time, the variables and the rules
//! of time zones all arrive as arguments. `docs/expressions.md` describes the language.
//!
//! ```
//! use tabane_expr::{Expression, Timestamp, Value};
//!
//! let rule = Expression::parse("total > 1000")?;
//! assert_eq!(&*rule.names()[0].text, "total");
//! let result = rule.evaluate(&[Some(Value::Int(1250))], Timestamp::default())?;
//! assert_eq!(result, Value::Bool(true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod error;
mod evaluator;
mod expression;
mod fact;
mod grounds;
mod language;
mod library;
mod names;
mod operators;
mod place;
#[cfg(feature = "schema")]
mod schema;
mod syntax;
mod time;
mod value;

pub use budget::{MAX_STEPS, count_steps, take_steps};
pub use error::{EvalError, SyntaxError, TimeError};
pub use expression::{Expression, Write};
pub use fact::Fact;
pub use language::{Language, Purpose, TypeOf};
pub use library::{FunctionInfo, functions};
pub use names::{Name, closest, is_identifier};
pub use place::Place;
pub use syntax::{ForeignCall, MAX_NESTING, MAX_SOURCE_BYTES, quote, template_as_expression};
#[cfg(feature = "tzdb")]
pub use time::SystemZones;
pub use time::{Cycle, Period, TimeZones, Timestamp, UtcOnly};
pub use value::{MAX_DEPTH, MAX_VALUE_BYTES, Map, Text, Value};
