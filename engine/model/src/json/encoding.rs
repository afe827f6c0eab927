//! From the bytes of a file to its text.

use std::borrow::Cow;

use super::syntax::refuse;
use crate::Diagnostic;
use crate::limits::{MAX_BYTES, SPLIT_IT};

const SAVE_AS_UTF8: &str = "Save it as UTF-8.";

/// UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Vec<Diagnostic>> {
    if bytes.len() > MAX_BYTES {
        let message = format!("the file is larger than {} MiB", MAX_BYTES >> 20);
        return Err(refuse("too-large", message, SPLIT_IT, ""));
    }
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Err(unreadable("is in UTF-32", "")),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0, ..] | [_, 0, ..] => Err(unreadable(
            "is binary, or in UTF-16 without a byte order mark",
            "",
        )),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => Ok(text.into()),
            Err(error) => Err(unreadable(
                "is not UTF-8, but perhaps in a legacy encoding such as Windows-1252 or Shift_JIS",
                str::from_utf8(&rest[..error.valid_up_to()]).unwrap_or_default(),
            )),
        },
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Vec<Diagnostic>> {
    let (pairs, odd_byte) = bytes.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect() {
        Ok(text) if odd_byte.is_empty() => Ok(Cow::Owned(text)),
        _ => Err(unreadable("is damaged UTF-16", "")),
    }
}

fn unreadable(cause: &str, before: &str) -> Vec<Diagnostic> {
    refuse(
        "encoding",
        format!("the file {cause}"),
        SAVE_AS_UTF8,
        before,
    )
}
