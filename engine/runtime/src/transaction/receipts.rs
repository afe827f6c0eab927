//! Doing something once for each key, however often it is asked for.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tabane_expr::Timestamp;

use super::Transaction;
use crate::error::Result;
use crate::ids::Id;
use crate::store::Key;

/// The output of a command that has been carried out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub serial: Id,
    pub expires_at: Timestamp,
    pub output: Vec<u8>,
}

impl Transaction<'_> {
    /// Runs `command` unless `key` has a receipt. Returns its output, and whether that is from before.
    pub(crate) fn once<T: Serialize + DeserializeOwned>(
        &mut self,
        key: Key,
        command: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        if let Some(receipt) = self.receipt(&key) {
            return Ok((postcard::from_bytes(&receipt.output)?, true));
        }
        let output = command(self)?;
        self.keep_receipt(key, postcard::to_extend(&output, Vec::new())?);
        Ok((output, false))
    }

    pub(crate) fn receipt(&mut self, key: &Key) -> Option<Arc<Receipt>> {
        self.get(key)
    }

    pub(crate) fn keep_receipt(&mut self, key: Key, output: Vec<u8>) {
        let expires_at = self.now.plus_millis(self.options.receipt_millis);
        let serial = self.next_id();
        self.put(
            key,
            Receipt {
                serial,
                expires_at,
                output,
            },
        );
    }
}
