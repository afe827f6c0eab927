//! From an operation's number to its future. Only reading a request and writing its output exist once for
//! each type, and all commands, lookups and queries share the rest.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tabane_boundary::tape::{self, Item, Reader, Writer};
use tabane_runtime::erased::{self, AnyCommand, AnyLookup, AnyQuery};
use tabane_runtime::{BoxFuture, Command, Lookup, Query, Result};

use super::{Call, Output};

/// Gives an output its type back.
type Show = fn(erased::Output) -> Output;
type Method = Box<dyn FnOnce(Call) -> BoxFuture<'static, Output>>;

enum Request {
    Command(Box<dyn AnyCommand>, Show),
    Lookup(Box<dyn AnyLookup>, Show),
    Query(Box<dyn AnyQuery>, Show),
    Method(Method),
}

fn show<T: Serialize + 'static>(output: erased::Output) -> Output {
    Ok(erased::downcast::<T>(output)?)
}

fn command<C: Command + DeserializeOwned>(arguments: &mut Reader<'_>) -> tape::Result<Request> {
    let command = Box::new(arguments.read::<C>()?);
    Ok(Request::Command(command, show::<C::Output>))
}

fn lookup<L: Lookup + DeserializeOwned + 'static>(
    arguments: &mut Reader<'_>,
) -> tape::Result<Request> {
    let lookup = Box::new(arguments.read::<L>()?);
    Ok(Request::Lookup(lookup, show::<L::Output>))
}

fn query<Q: Query + DeserializeOwned + 'static>(
    arguments: &mut Reader<'_>,
) -> tape::Result<Request> {
    let query = Box::new(arguments.read::<Q>()?);
    Ok(Request::Query(query, show::<Q::Item>))
}

fn method<R: DeserializeOwned + 'static, O: Serialize + 'static>(
    arguments: &mut Reader<'_>,
    run: impl AsyncFnOnce(&mut Call, R) -> Result<O> + 'static,
) -> tape::Result<Request> {
    let request = arguments.read()?;
    Ok(Request::Method(Box::new(|mut call| {
        Box::pin(async move { Ok(Box::new(run(&mut call, request).await?) as Box<dyn Item>) })
    })))
}

macro_rules! reader {
    (method $name:ident $request:ty) => {
        |arguments| method::<$request, _>(arguments, super::methods::$name)
    };
    ($kind:ident $name:ident $request:ty) => {
        $kind::<$request>
    };
}

macro_rules! table {
    ($($kind:ident $name:ident($request:ty) $(-> $output:ty)?;)*) => {
        const READERS: &[fn(&mut Reader<'_>) -> tape::Result<Request>] =
            &[$(reader!($kind $name $request)),*];
    };
}

crate::operations!(table);

struct Page {
    items: Vec<Box<dyn Item>>,
    next: Option<String>,
}

impl Item for Page {
    fn write(&self, writer: &mut Writer) -> tape::Result {
        writer.page(&self.items, &self.next);
        Ok(())
    }
}

pub fn begin(
    operation: usize,
    mut call: Call,
    arguments: &mut Reader<'_>,
) -> Result<BoxFuture<'static, Output>> {
    Ok(match READERS[operation](arguments)? {
        Request::Command(command, show) => Box::pin(async move {
            let (engine, key) = (call.engine()?, call.idempotency_key.as_deref());
            show(engine.execute_any(call.caller(), key, command).await?)
        }),
        Request::Lookup(lookup, show) => {
            Box::pin(async move { show(call.engine()?.get_any(call.caller(), &*lookup).await?) })
        }
        Request::Query(query, show) => Box::pin(async move {
            let paging = call.paging.take().unwrap_or_default();
            let page = call.engine()?.list_any(call.caller(), &*query, paging);
            let tabane_runtime::Page { items, next } = page.await?;
            let items = items.into_iter().map(show).collect::<Result<_>>()?;
            Ok(Box::new(Page { items, next }) as Box<dyn Item>)
        }),
        Request::Method(begin) => begin(call),
    })
}
