//! From a file's text back to its bytes.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use quick_xml::encoding::detect_encoding;

use crate::decode::{declared_encoding, declared_label};

/// The bytes to save for a text that was read from `original`, which is empty for a new file.
///
/// The byte order mark and the encoding stay. If the encoding cannot hold the text, the file becomes UTF-8 and
/// its declaration says so.
pub fn encode(text: &str, original: &[u8]) -> Vec<u8> {
    let detected = detect_encoding(original).map(|it| (it.encoding(), it.bom_len()));
    let (found, mark_length) = detected.unwrap_or((UTF_8, 0));
    let mut bytes = original[..mark_length].to_vec();
    let declared = declared_encoding(text.as_bytes());
    if found == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if found == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else if mark_length > 0 || declared == Ok(UTF_8) {
        bytes.extend(text.as_bytes());
    } else {
        let label = declared_label(text.as_bytes()).unwrap_or_default();
        let kept = (declared.ok()).and_then(|it| in_older_encoding(text, original, it, &label));
        bytes = kept.unwrap_or_else(|| text.replacen(&label, "UTF-8", 1).into_bytes());
    }
    bytes
}

fn in_older_encoding(
    text: &str,
    original: &[u8],
    encoding: &'static Encoding,
    label: &str,
) -> Option<Vec<u8>> {
    let decode = |bytes| encoding.decode_without_bom_handling(bytes).0;
    // Some encodings have two codes for one character, so lines that are still there keep their bytes.
    let lines = original.split_inclusive(|&byte| byte == b'\n');
    let known: HashMap<_, _> = lines.map(|line| (decode(line), line)).collect();
    // Browsers take ASCII and Latin-1 to mean Windows-1252, but XML parsers do not.
    let highest = match label.to_ascii_lowercase() {
        label if encoding != WINDOWS_1252 || label.contains("1252") => char::MAX,
        label if label.contains("ascii") => '\x7f',
        _ => '\u{ff}',
    };
    let mut bytes = Vec::new();
    for line in text.split_inclusive('\n') {
        match known.get(line) {
            Some(line) => bytes.extend(*line),
            None if line.chars().any(|it| it > highest) => return None,
            None => bytes.extend(&*encoding.encode(line).0),
        }
    }
    let is_whole = encoding.decode_without_bom_handling(&bytes).0 == text;
    is_whole.then_some(bytes)
}
