//! How values cross the boundary: one flat format each way, behind serde. `web/package/ts/tape` has
//! the other ends.
//!
//! Building or reading a JavaScript object from wasm takes a crossing for each field, and JSON text spells
//! out and parses every name each time. A tape takes one crossing, and names a known field list or a
//! recent string by its number.

mod reader;
mod writer;

pub use reader::Reader;
pub use writer::{Item, Writer, send};

use std::fmt::{self, Display};

use tabane_runtime::ErrorCode;

/// A value that does not fit, and the path to it.
#[derive(Debug)]
pub struct Error(Box<(String, String)>);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    #[inline(never)]
    fn new(message: &dyn Display) -> Self {
        Self(Box::new((String::new(), message.to_string())))
    }

    #[cold]
    fn inside(mut self, step: fmt::Arguments<'_>) -> Self {
        self.0.0.insert_str(0, &step.to_string());
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, message) = &*self.0;
        if !path.is_empty() {
            write!(formatter, "{}: ", path.strip_prefix('.').unwrap_or(path))?;
        }
        formatter.write_str(message)
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(&message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(&message)
    }

    fn invalid_type(found: serde::de::Unexpected<'_>, expected: &dyn serde::de::Expected) -> Self {
        use serde::de::Unexpected;
        let found = match found {
            Unexpected::Bool(_) => "a boolean",
            Unexpected::Signed(_) | Unexpected::Unsigned(_) => "a number",
            Unexpected::Float(_) => "a fraction or an inexact number",
            Unexpected::Str(_) => "a string",
            Unexpected::Bytes(_) => "bytes",
            Unexpected::Seq => "an array",
            Unexpected::Map => "an object",
            _ => "null",
        };
        let expected = expected.to_string();
        let expected = match &*expected {
            "a map" => "an object",
            "a sequence" => "an array",
            "u32" => "a whole number from 0",
            "i64" => "a whole number",
            "a nonzero u32" => "a whole number from 1",
            name if name.starts_with("struct ") => "an object",
            other => other,
        };
        Self::new(&format_args!("expected {expected}, but found {found}"))
    }

    fn invalid_value(_: serde::de::Unexpected<'_>, _: &dyn serde::de::Expected) -> Self {
        Self::new(&"the number is out of range")
    }
}

impl From<Error> for tabane_runtime::Error {
    fn from(error: Error) -> Self {
        Self::new(ErrorCode::InvalidInput, error.to_string())
    }
}
