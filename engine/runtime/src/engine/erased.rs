//! Requests and outputs without their types.
//!
//! The engine's code for a request exists once, whatever the request. A host that serves every kind from
//! one table can use these directly, and so needs no future of its own for each.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Command, Engine, Lookup, Page, Paging, Query, receipt_key};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::store::{Key, Record, Selection};
use crate::transaction::Transaction;

/// The `Output` of a command or a lookup, or the `Item` of a query.
pub type Output = Box<dyn Any + Send>;

pub fn downcast<T: 'static>(output: Output) -> Result<Box<T>> {
    output.downcast().map_err(|_| lost())
}

#[cold]
pub(super) fn lost() -> Error {
    Error::storage("a request's output was lost")
}

/// What a transaction runs.
pub trait Body: Send + Sync {
    #[doc(hidden)]
    fn run_erased(&self, transaction: &mut Transaction<'_>) -> Result<Output>;
}

pub trait AnyCommand: Body {
    #[doc(hidden)]
    fn receipts(&self) -> Receipts;
}

pub trait AnyLookup: Send + Sync {
    #[doc(hidden)]
    fn look_erased(&self, transaction: &mut Transaction<'_>) -> Result<Output>;
}

pub trait AnyQuery: Send + Sync {
    #[doc(hidden)]
    fn selection_erased(&self, caller: &Caller) -> Result<Selection>;
    #[doc(hidden)]
    fn item_erased(&self, _: &mut Transaction<'_>, _: &Record) -> Result<Option<Output>>;
}

/// How one kind of command keeps its outputs for a repeat.
pub struct Receipts {
    name: &'static str,
    encode: fn(&Output) -> Result<Vec<u8>>,
    decode: fn(&[u8]) -> Result<Output>,
}

fn encode<T: Serialize + 'static>(output: &Output) -> Result<Vec<u8>> {
    let output: &T = output.downcast_ref().ok_or_else(lost)?;
    Ok(postcard::to_extend(output, Vec::new())?)
}

fn decode<T: DeserializeOwned + Send + 'static>(bytes: &[u8]) -> Result<Output> {
    Ok(Box::new(postcard::from_bytes::<T>(bytes)?))
}

impl<C: Command> Body for C {
    fn run_erased(&self, transaction: &mut Transaction<'_>) -> Result<Output> {
        Ok(Box::new(self.run(transaction)?))
    }
}

impl<C: Command> AnyCommand for C {
    fn receipts(&self) -> Receipts {
        Receipts {
            name: C::NAME,
            encode: encode::<C::Output>,
            decode: decode::<C::Output>,
        }
    }
}

impl<L: Lookup<Output: 'static>> AnyLookup for L {
    fn look_erased(&self, transaction: &mut Transaction<'_>) -> Result<Output> {
        Ok(Box::new(self.run(transaction)?))
    }
}

impl<Q: Query<Item: 'static>> AnyQuery for Q {
    fn selection_erased(&self, caller: &Caller) -> Result<Selection> {
        self.selection(caller)
    }

    fn item_erased(
        &self,
        transaction: &mut Transaction<'_>,
        record: &Record,
    ) -> Result<Option<Output>> {
        let item = self.item(transaction, record)?;
        Ok(item.map(|item| Box::new(item) as Output))
    }
}

/// The engine's own work, which is no caller's command.
pub(super) struct Chore<F>(pub F);

impl<T, F> Body for Chore<F>
where
    T: Send + 'static,
    F: Fn(&mut Transaction<'_>) -> Result<T> + Send + Sync,
{
    fn run_erased(&self, transaction: &mut Transaction<'_>) -> Result<Output> {
        Ok(Box::new(self.0(transaction)?))
    }
}

/// A command that runs unless its key has a receipt.
struct Once(Key, Box<dyn AnyCommand>);

impl Body for Once {
    fn run_erased(&self, transaction: &mut Transaction<'_>) -> Result<Output> {
        let (Self(key, command), receipts) = (self, self.1.receipts());
        if let Some(receipt) = transaction.receipt(key) {
            return (receipts.decode)(&receipt.output);
        }
        let output = command.run_erased(transaction)?;
        transaction.keep_receipt(key.clone(), (receipts.encode)(&output)?);
        Ok(output)
    }
}

impl Engine {
    /// Like [`execute_once`](Self::execute_once).
    pub async fn execute_any(
        &self,
        caller: &Caller,
        idempotency_key: Option<&str>,
        command: Box<dyn AnyCommand>,
    ) -> Result<Output> {
        let body: Box<dyn Body> = match idempotency_key {
            Some(key) => {
                let key = receipt_key(caller, command.receipts().name, key)?;
                Box::new(Once(key, command))
            }
            None => command,
        };
        self.submit(caller, body).await
    }

    /// Like [`get`](Self::get).
    pub async fn get_any(&self, caller: &Caller, lookup: &dyn AnyLookup) -> Result<Output> {
        self.read(caller, |transaction| lookup.look_erased(transaction))
            .await
    }

    /// Like [`list`](Self::list).
    pub async fn list_any(
        &self,
        caller: &Caller,
        query: &dyn AnyQuery,
        paging: Paging,
    ) -> Result<Page<Output>> {
        let selection = query.selection_erased(caller)?;
        self.page_of(caller, selection, paging, |transaction, record| {
            query.item_erased(transaction, record)
        })
        .await
    }
}
