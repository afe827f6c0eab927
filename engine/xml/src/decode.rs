//! From the bytes of a file to its text, by its byte order mark or else its declaration.

use encoding_rs::{Encoding, UTF_8};
use quick_xml::encoding::detect_encoding;
use quick_xml::events::Event;
use quick_xml::{Reader, encoding::DetectedEncoding::AsciiCompatible};

use crate::{Error, MAX_BYTES, Position, Problem};

const LONGEST_DECLARATION: usize = 256;

/// `charset` is what a content type says. It counts for more than the declaration, and less than the mark.
pub fn decode(bytes: &[u8], charset: Option<&str>) -> Result<String, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error {
            problem: Problem::TooLarge,
            message: format!("the file is larger than {} MiB", MAX_BYTES >> 20),
            position: None,
        });
    }
    let (encoding, bytes) = match detect_encoding(bytes) {
        None | Some(AsciiCompatible) => match charset {
            Some(label) => (encoding_called(label)?, bytes),
            None => (declared_encoding(bytes)?, bytes),
        },
        Some(detected) => (detected.encoding(), &bytes[detected.bom_len()..]),
    };
    let (text, is_damaged) = encoding.decode_without_bom_handling(bytes);
    if !is_damaged {
        return Ok(text.into_owned());
    }
    let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
    Err(Error {
        problem: Problem::Encoding,
        message: format!(
            "the file is not valid {}. Save it as UTF-8, or name its encoding in the XML declaration",
            encoding.name()
        ),
        position: Some(Position::of(&text, offset)),
    })
}

pub(crate) fn declared_label(bytes: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_DECLARATION)]);
    let Ok(Event::Decl(declaration)) = Reader::from_str(start.trim_start()).read_event() else {
        return None;
    };
    Some(declaration.encoding()?.ok()?.to_string())
}

pub(crate) fn declared_encoding(bytes: &[u8]) -> Result<&'static Encoding, Error> {
    declared_label(bytes).map_or(Ok(UTF_8), |label| encoding_called(&label))
}

fn encoding_called(label: &str) -> Result<&'static Encoding, Error> {
    // What can be read as ASCII is not in UTF-16, whatever it says.
    let encoding = Encoding::for_label_no_replacement(label.as_bytes());
    encoding
        .map(Encoding::output_encoding)
        .ok_or_else(|| Error {
            problem: Problem::Encoding,
            message: format!("the encoding {label:?} is unknown. Save the file as UTF-8"),
            position: None,
        })
}
