//! An engine in the page, on IndexedDB and the real clock. It is a download of its own, which a server's page never needs.

use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use gloo::timers::future::TimeoutFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tabane_expr::TimeZones;
use tabane_runtime::erased::{AnyCommand, AnyLookup, AnyQuery, Output, downcast};
use tabane_runtime::repository::{Deploy, GetResource, GetSource, Resource};
use tabane_runtime::store::key_value::KeyValueStore;
use tabane_runtime::{
    Caller, Command, Engine, Environment, Error, ErrorCode, Lookup, Options, Page, Query, Result,
    Shared, Timestamp,
};
use tabane_zones::IntlZones;
use wasm_bindgen_futures::spawn_local;

use super::{EncodedFile, LocalEngine, Request, Upload};
use crate::language::intl;
use crate::xml::TOOLS;
use crate::{parts, storage};

const DATABASE: &str = "tabane-console";
const STORES_XML: &str = "tabane-console-has-xml";
const USER: &str = "you";
/// Another tab may have set a timer, so the engine looks at least this often.
const LONGEST_REST: i64 = 1_000;

struct Browser;

impl Environment for Browser {
    fn now(&self) -> Timestamp {
        intl::now()
    }

    fn random(&self) -> u64 {
        storage::random()
    }

    fn zones(&self) -> &dyn TimeZones {
        &IntlZones
    }
}

pub async fn open() -> Result<LocalEngine> {
    let (database, _) = storage::open(DATABASE, Box::new(|| ())).await?;
    let store = Shared::new(KeyValueStore::open(database).await?);
    let engine = Engine::open(store, Shared::new(Browser), Options::default()).await?;
    spawn_local(keep_ticking(engine.clone()));
    Ok(Rc::new(move |request| {
        Box::pin(answer(engine.clone(), request))
    }))
}

/// Stored definitions may need XPath, whatever the designer has open. Another tab may have only just deployed one.
async fn prepare() -> Result {
    let stores_xml =
        storage::local().is_some_and(|it| matches!(it.get_item(STORES_XML), Ok(Some(_))));
    if stores_xml && TOOLS.get().is_none() {
        (parts::install_xml().await).map_err(|_| invalid(parts::UNAVAILABLE))?;
    }
    Ok(())
}

/// A tick that fails is tried again. The user hears of a failing store from their own requests.
async fn keep_ticking(engine: Engine) {
    loop {
        let tick = async {
            prepare().await?;
            engine.tick().await
        };
        let due = tick.await.ok().flatten();
        let rest = due.map_or(LONGEST_REST, |due| due.millis() - intl::now().millis());
        TimeoutFuture::new(rest.clamp(0, LONGEST_REST) as u32).await;
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidInput, cause.to_string())
}

fn read<T: DeserializeOwned>(body: &str) -> Result<T> {
    serde_json::from_str(body).map_err(invalid)
}

fn write(output: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(output).map_err(invalid)
}

/// A request without its type, and how to write what comes of it.
enum Plain {
    Command(Box<dyn AnyCommand>, fn(Output) -> Result<Vec<u8>>),
    Lookup(Box<dyn AnyLookup>, fn(Output) -> Result<Vec<u8>>),
    Query(Box<dyn AnyQuery>, fn(Page<Output>) -> Result<Vec<u8>>),
}

fn write_output<T: Serialize + 'static>(output: Output) -> Result<Vec<u8>> {
    write(&downcast::<T>(output)?)
}

fn write_page<T: Serialize + 'static>(Page { items, next }: Page<Output>) -> Result<Vec<u8>> {
    let items = items
        .into_iter()
        .map(downcast::<T>)
        .collect::<Result<_>>()?;
    write(&Page { items, next })
}

fn command<C: Command + DeserializeOwned>(body: &str) -> Result<Plain> {
    let command = Box::new(read::<C>(body)?);
    Ok(Plain::Command(command, write_output::<C::Output>))
}

fn lookup<L: Lookup + DeserializeOwned + 'static>(body: &str) -> Result<Plain> {
    let lookup = Box::new(read::<L>(body)?);
    Ok(Plain::Lookup(lookup, write_output::<L::Output>))
}

fn query<Q: Query + DeserializeOwned + 'static>(body: &str) -> Result<Plain> {
    let query = Box::new(read::<Q>(body)?);
    Ok(Plain::Query(query, write_page::<Q::Item>))
}

macro_rules! read_plain {
    ($($kind:ident $name:ident($request:ty);)*) => {
        fn read_plain(name: &str, body: &str) -> Result<Plain> {
            match name {
                $(stringify!($name) => $kind::<$request>(body),)*
                _ => Err(invalid(format!("there is no operation {name}"))),
            }
        }
    };
}

tabane_runtime::plain_operations!(read_plain);

fn compile(Upload { files }: Upload) -> Result<Deploy> {
    let decode = |EncodedFile { name, content }| {
        let content = BASE64_STANDARD.decode(content).map_err(invalid)?.into();
        Ok(Resource { name, content })
    };
    let resources = files.into_iter().map(decode).collect::<Result<_>>()?;
    if TOOLS.get().is_some() {
        storage::local().map(|it| it.set_item(STORES_XML, ""));
    }
    Deploy::translating(resources, &tabane_bpmn::translate)
}

async fn answer(engine: Engine, request: Request) -> Result<Vec<u8>> {
    let caller = &Caller {
        user: Some(USER.into()),
        ..Caller::default()
    };
    prepare().await?;
    let (body, paging) = (&request.body, request.paging.unwrap_or_default());
    match request.name {
        "caller" => write(caller),
        "deploy" => write(&engine.execute(caller, compile(read(body)?)?).await?),
        "get_resource" => Ok((engine.get(caller, read::<GetResource>(body)?).await?).to_vec()),
        "get_source" => Ok((engine.get(caller, read::<GetSource>(body)?).await?).to_vec()),
        "work_in_progress" => write(&engine.work_in_progress(caller, read(body)?).await?),
        "count_work" => write(&engine.count_work(caller, read(body)?).await?),
        name => match read_plain(name, body)? {
            Plain::Command(command, write) => {
                write(engine.execute_any(caller, None, command).await?)
            }
            Plain::Lookup(lookup, write) => write(engine.get_any(caller, &*lookup).await?),
            Plain::Query(query, write) => write(engine.list_any(caller, &*query, paging).await?),
        },
    }
}
