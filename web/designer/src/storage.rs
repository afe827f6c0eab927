//! The browser's IndexedDB, as a backend of bytes. Native builds, which only run tests, have none.

use std::any::Any;

use leptos::prelude::window;
use tabane_runtime::store::key_value::{Backend, Batch, Expectation};
use tabane_runtime::{Error, ErrorCode, Result};
use web_sys::Storage;

use crate::embedding::is_embedded;
use crate::language::t;

/// A database, and something to keep for as long as `on_change` should hear of other tabs' writes.
pub type Opened = (Box<dyn Backend>, Box<dyn Any>);

#[cfg(target_family = "wasm")]
pub async fn open(name: &str, on_change: Box<dyn FnMut()>) -> Result<Opened> {
    let database = tabane_indexeddb::IndexedDb::open(name).await?;
    let changes = database.changes(on_change);
    Ok((Box::new(database), Box::new(changes)))
}

#[cfg(not(target_family = "wasm"))]
pub async fn open(_name: &str, _on_change: Box<dyn FnMut()>) -> Result<Opened> {
    Err(Error::storage("there is no IndexedDB"))
}

/// The key in a database that holds one value.
const ONLY: &[u8] = b"only";

pub async fn read(database: &dyn Backend) -> Result<Option<Vec<u8>>> {
    Ok(database.get(vec![ONLY.into()]).await?.pop().flatten())
}

/// Writes the one value, unless its first 8 bytes are no longer those of `seen`. Says whether it did.
pub async fn replace(database: &dyn Backend, seen: Option<&[u8]>, value: Vec<u8>) -> Result<bool> {
    let prefix = seen.map(|seen| {
        seen.first_chunk()
            .copied()
            .ok_or_else(|| Error::storage("a value is cut short"))
    });
    let batch = Batch {
        expectations: vec![Expectation {
            key: ONLY.into(),
            prefix: prefix.transpose()?,
        }],
        writes: vec![(ONLY.into(), Some(value))],
    };
    Ok(database.write(batch).await?.is_empty())
}

/// What a banner says of a failure, if it is the storage's.
pub fn explain(error: &Error) -> Option<String> {
    match error.code {
        ErrorCode::StorageFull => Some(t!("This browser's storage is full.").into()),
        ErrorCode::Storage | ErrorCode::Damaged | ErrorCode::NewerFormat => Some(t!(
            "This browser's storage is unavailable ({0}).",
            error.message.trim_end_matches('.')
        )),
        _ => None,
    }
}

/// Local storage, unless it is another application's.
pub fn local() -> Option<Storage> {
    window().local_storage().ok()?.filter(|_| !is_embedded())
}

/// The tab's session storage, unless it is another application's.
pub fn session() -> Option<Storage> {
    window().session_storage().ok()?.filter(|_| !is_embedded())
}

pub fn random() -> u64 {
    (js_sys::Math::random() * 2_f64.powi(64)) as u64
}
