//! A backend that lives in JavaScript: `ts/stores.ts` has it, over an `abstract-level` database.

use std::ops::Range;

use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use tabane_boundary::tape::{self, Item, Reader};
use tabane_runtime::store::key_value::{Backend, Batch};
use tabane_runtime::{BoxFuture, Error, Result};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use super::environment::Host;
use crate::shapes::Bytes;

pub struct Level(pub Host);

fn bytes(bytes: &[u8]) -> Bytes {
    Bytes(bytes.into())
}

impl Level {
    fn ask(&self, method: &str, arguments: &[&dyn Item]) -> JsFuture {
        tape::send(
            |writer| {
                writer.add(&method);
                arguments.iter().for_each(|argument| writer.add(*argument));
            },
            |address, length| self.0.call_backend(address, length).into(),
        )
    }
}

async fn answer<T: DeserializeOwned>(asked: JsFuture) -> Result<Vec<T>> {
    let tape = asked
        .await
        .map_err(|cause| Error::storage(cause.as_string().unwrap_or_default()))?;
    let tape = tape.unchecked_into::<Uint8Array>().to_vec();
    Reader::new(&tape).read().map_err(Error::storage)
}

async fn values(asked: JsFuture) -> Result<Vec<Option<Vec<u8>>>> {
    let values = answer::<Option<Bytes>>(asked).await?.into_iter();
    Ok(values.map(|value| Some(value?.0.to_vec())).collect())
}

impl Backend for Level {
    fn get(&self, keys: Vec<Vec<u8>>) -> BoxFuture<'_, Result<Vec<Option<Vec<u8>>>>> {
        let keys: Vec<_> = keys.iter().map(|key| Some(bytes(key))).collect();
        Box::pin(values(self.ask("get", &[&keys])))
    }

    fn scan(
        &self,
        range: Range<Vec<u8>>,
        descending: bool,
        limit: usize,
    ) -> BoxFuture<'_, Result<Vec<(Vec<u8>, Vec<u8>)>>> {
        let (from, to) = (bytes(&range.start), bytes(&range.end));
        let asked = self.ask("scan", &[&from, &to, &descending, &limit]);
        Box::pin(async {
            let mut items = values(asked).await?.into_iter().flatten();
            Ok(std::iter::from_fn(|| items.next().zip(items.next())).collect())
        })
    }

    fn write(&self, batch: Batch) -> BoxFuture<'_, Result<Vec<usize>>> {
        let pair = |key: &[u8], value: Option<&[u8]>| (bytes(key), value.map(bytes));
        let expectations = batch.expectations.iter().map(|expectation| {
            let prefix = expectation.prefix.as_ref().map(|prefix| &prefix[..]);
            pair(&expectation.key, prefix)
        });
        let writes = batch
            .writes
            .iter()
            .map(|(key, value)| pair(key, value.as_deref()));
        let (expectations, writes): (Vec<_>, Vec<_>) = (expectations.collect(), writes.collect());
        Box::pin(answer(self.ask("write", &[&expectations, &writes])))
    }
}
