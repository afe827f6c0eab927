//! Why a command or a query was refused. A refused command changes nothing.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tabane_expr::{EvalError, Text, TimeError};
use tabane_model::Diagnostic;

use crate::ids::WorkId;
use crate::store::Key;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What kind of refusal an error is. The codes are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    /// It does not exist, has ended, or is not the caller's to see.
    NotFound,
    /// The caller's roles do not allow it.
    Forbidden,
    /// Correct the request.
    InvalidInput,
    /// The error's diagnostics say what is wrong with the definition.
    InvalidDefinition,
    /// The error's fields say what is wrong with the form.
    InvalidForm,
    /// It is not in a state that allows this.
    InvalidState,
    /// Someone else holds the task or the job.
    AlreadyClaimed,
    /// It has changed since the caller saw it. Read it again.
    Outdated,
    /// The instance or its definition is suspended.
    Suspended,
    /// The process met a technical failure, such as a broken expression.
    StepFailed,
    /// The store is out of room.
    StorageFull,
    /// The store failed, and the command may or may not have been committed. Repeat it with the same
    /// idempotency key.
    Storage,
    /// A stored record that it needs has changed on disk. Restore the store from a backup.
    Damaged,
    /// The data was written by a newer version of Tabane, and has been left untouched.
    NewerFormat,
}

#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{}", .0.message)]
#[serde(transparent)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ErrorDetails {
    pub code: ErrorCode,
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
    pub fields: Vec<FieldProblem>,
    #[serde(skip)]
    pub(crate) damaged_record: Option<Key>,
}

/// What is wrong with one field of a form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FieldProblem {
    /// The member of a batch whose own result has the problem.
    pub member: Option<WorkId>,
    pub field: Text,
    pub message: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(ErrorDetails {
            code,
            message: message.into(),
            diagnostics: Vec::new(),
            fields: Vec::new(),
            damaged_record: None,
        }))
    }

    pub fn storage(cause: impl Display) -> Self {
        Self::new(ErrorCode::Storage, format!("the store failed: {cause}"))
    }

    pub(crate) fn damaged(key: &Key) -> Self {
        let owner = match (key, key.owner()) {
            (_, Some(id)) => id.to_string(),
            (Key::Named(.., name), _) => name.to_string(),
            _ => "the engine".into(),
        };
        let message = format!("a stored record of {owner} is damaged: its checksum is wrong");
        let mut error = Self::new(ErrorCode::Damaged, message);
        error.0.damaged_record = Some(key.clone());
        error
    }

    pub(crate) fn not_found(what: &str, id: &dyn Display) -> Self {
        Self::new(ErrorCode::NotFound, format!("there is no {what} {id}"))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidInput, message)
    }

    pub(crate) fn state(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidState, message)
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Forbidden, message)
    }

    /// Says which of several things the error is about.
    pub(crate) fn about(mut self, subject: impl Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    pub(crate) fn with_diagnostics(mut self, diagnostics: Vec<Diagnostic>) -> Self {
        self.0.diagnostics = diagnostics;
        self
    }

    pub fn with_fields(mut self, fields: Vec<FieldProblem>) -> Self {
        self.0.fields = fields;
        self
    }
}

impl std::ops::Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl From<EvalError> for Error {
    fn from(error: EvalError) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<TimeError> for Error {
    fn from(error: TimeError) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::storage(format_args!("a record cannot be read or written: {error}"))
    }
}

impl From<tabane_kernel::Error> for Error {
    fn from(error: tabane_kernel::Error) -> Self {
        use tabane_kernel::Error::{Corrupt, Missing, Refused, Stale};
        let code = match error {
            Stale => ErrorCode::InvalidState,
            Refused(_) => ErrorCode::InvalidInput,
            Missing | Corrupt => ErrorCode::Storage,
        };
        Self::new(code, error.to_string())
    }
}
