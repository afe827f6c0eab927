//! The standard faults that expressions throw, and the data of faults.

use std::sync::Arc;

use tabane_expr::{EvalError, Value};
use tabane_wsdl::DataType;
use tabane_xpath::{Error, Tree};

use crate::forms::Form;
use crate::{TYPE_FIELD, Vocabulary};

pub const BAD_SOURCE: &str = "xsltInvalidSource";
pub const BAD_VALUE: &str = "invalidExpressionValue";
pub const EXECUTION: &str = "subLanguageExecutionFault";
pub const INITIALIZATION: &str = "scopeInitializationFailure";
pub const INVALID: &str = "invalidVariables";
pub const MISMATCH: &str = "mismatchedAssignmentFailure";
pub const NO_PARTNER: &str = "uninitializedPartnerRole";
pub const NO_STYLESHEET: &str = "xsltStylesheetNotFound";
pub const NO_VALUE: &str = "uninitializedVariable";
pub const REFERENCE: &str = "unsupportedReference";
pub const SELECTION: &str = "selectionFailure";

pub fn to_fault(error: Error) -> EvalError {
    EvalError::named(error.code().unwrap_or(EXECUTION), error.to_string())
}

/// What a handler's variable gets from the data of a fault, if that is of its type. A message whose only part is
/// an element counts as that element too.
pub fn take(form: &Form, data: &Value, vocabulary: &Vocabulary) -> Option<Value> {
    let services = &vocabulary.services;
    let message = data.get(TYPE_FIELD).and_then(Value::as_str);
    let message = message.and_then(|name| services.messages.get(&name.parse().ok()?));
    match form {
        Form::Message(wanted) if message?.name == *wanted => {
            let mut parts = data.as_map()?.clone();
            parts.shift_remove(TYPE_FIELD);
            Some(Value::Map(Arc::new(parts)))
        }
        Form::Xml {
            content: DataType::Element(wanted),
            ..
        } => {
            let element = match message {
                Some(message) => message
                    .sole_element()
                    .and(data.get(&message.parts[0].name))?,
                None => data,
            };
            let name = Tree::parse(element.as_str()?).ok()?.element().name()?;
            (services.schemas.substitutes(&name, wanted)).then(|| element.clone())
        }
        _ => None,
    }
}
