//! Records as bytes: a revision in 8 bytes, then the record with its checksum.

use crate::error::{Error, Result};
use crate::store::{Key, Record, Revision, Stored};

/// This is a great deal of generated code. Reaching it through these pointers puts it into the crate that
/// opens a store, which may be compiled for size, and leaves it out of a program that needs no bytes.
#[derive(Clone, Copy)]
pub(super) struct Codec {
    pub encode: fn(Revision, &Record) -> Result<Vec<u8>>,
    pub decode: fn(&Key, &[u8]) -> Result<Stored>,
}

impl Codec {
    #[inline]
    pub fn postcard() -> Self {
        Self {
            encode: |revision, record| record.append_to(revision.to_be_bytes().to_vec()),
            decode: |key, bytes| {
                let (revision, record) = bytes
                    .split_first_chunk()
                    .ok_or_else(|| Error::damaged(key))?;
                Ok(Stored {
                    revision: Revision::from_be_bytes(*revision),
                    record: Record::from_bytes(key, record)?,
                })
            },
        }
    }
}
