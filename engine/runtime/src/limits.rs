//! The sizes past which a request is refused.

use tabane_expr::{Map, Value};

use crate::error::{Error, Result};

/// Ids of users, groups and tenants, business keys, idempotency keys and the names of things.
pub const MAX_NAME_CHARS: usize = 255;
/// Descriptions, comments and reasons.
pub const MAX_TEXT_CHARS: usize = 10_000;
pub const MAX_COMMENTS: usize = 1_000;
/// The candidates that a caller gives a task, and its sub-tasks.
pub const MAX_TASK_LINKS: usize = 1_000;
/// The API tokens of one user.
pub const MAX_TOKENS: usize = 100;
/// The browsers in which one user is signed in.
pub const MAX_SESSIONS: usize = 20;
pub const MAX_PAGE_SIZE: u32 = 1_000;
/// How deep processes may call each other.
pub const MAX_CALL_DEPTH: u32 = 1_000;
/// How many messages may wait for one address.
pub const MAX_WAITING_MESSAGES: usize = 10_000;
/// A draft, or all the resources of a deployment.
pub const MAX_UPLOAD_BYTES: usize = 64 << 20;

pub(crate) fn check_name(what: &str, name: &str) -> Result {
    if name.is_empty() || name.contains(char::is_control) {
        return Err(Error::invalid(format!(
            "{what} must not be empty or contain control characters"
        )));
    }
    check_length(what, name, MAX_NAME_CHARS)
}

pub(crate) fn check_optional_name(what: &str, name: Option<&str>) -> Result {
    name.map_or(Ok(()), |name| check_name(what, name))
}

pub(crate) fn check_text(what: &str, text: Option<&str>) -> Result {
    check_length(what, text.unwrap_or_default(), MAX_TEXT_CHARS)
}

fn check_length(what: &str, text: &str, limit: usize) -> Result {
    if text.len() > limit && text.chars().nth(limit).is_some() {
        return Err(Error::invalid(format!(
            "{what} may have at most {limit} characters"
        )));
    }
    Ok(())
}

pub(crate) fn check_upload(bytes: usize) -> Result {
    if bytes > MAX_UPLOAD_BYTES {
        return Err(Error::invalid(format!(
            "an upload may have at most {} MiB",
            MAX_UPLOAD_BYTES >> 20
        )));
    }
    Ok(())
}

pub(crate) fn check_value(what: &str, value: &Value) -> Result {
    value
        .check_limits()
        .map_err(|error| Error::invalid(format!("{what}: {error}")))
}

pub(crate) fn check_variables(variables: &Map) -> Result {
    variables.iter().try_for_each(|(name, value)| {
        check_name("a variable's name", name).and_then(|()| check_value(name, value))
    })
}

/// Bounds how much one commit is asked to do.
pub fn check_bulk(count: usize) -> Result {
    const MAX_BULK: usize = 10_000;
    if count > MAX_BULK {
        return Err(Error::invalid(format!(
            "one request may name at most {MAX_BULK} things"
        )));
    }
    Ok(())
}
