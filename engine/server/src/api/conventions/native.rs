//! Routes that take and give the runtime's own shapes. The path's parameters are fields of the request.

use axum::body::Bytes;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tabane_runtime::store::Sort;
use tabane_runtime::{Command, Lookup, Page, Paging, Query, Result, WorkId};

use super::wire::{Input, JSON, from_body, from_object, from_pairs, query_pairs};
use super::{
    Call, Description, Empty, Filter, Json, NoContent, Order, Routes, Sorts, Verb, invalid,
};

/// The fields whose malformed ids name nothing, and are not a mistake in the request.
const IDS: [&str; 8] = [
    "instance", "task", "job", "incident", "message", "draft", "from", "activity",
];

fn path_fields(call: &Call) -> Result<&[(String, String)]> {
    for (_, id) in call
        .path()
        .iter()
        .filter(|(name, _)| IDS.contains(&name.as_str()))
    {
        id.parse::<WorkId>()?;
    }
    Ok(call.path())
}

/// A request from the path and the parameters.
pub struct FromUrl<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for FromUrl<T> {
    const TAKES_QUERY: bool = true;

    async fn read(call: &Call, _: Bytes) -> Result<Self> {
        from_pairs(&[path_fields(call)?, &query_pairs(call)].concat()).map(Self)
    }

    fn describe(description: &mut Description<'_>) {
        description.query::<T>();
    }
}

/// A request from the path and the body.
pub struct FromBody<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for FromBody<T> {
    const MEDIA_TYPE: Option<&'static str> = Some(JSON);

    async fn read(call: &Call, body: Bytes) -> Result<Self> {
        let mut fields: Map<String, Value> = from_body(&body)?;
        for (name, value) in path_fields(call)? {
            if fields
                .insert(name.clone(), value.as_str().into())
                .is_some_and(|given| given != **value)
            {
                return Err(invalid(format!(
                    "`{name}` differs between the path and the body"
                )));
            }
        }
        from_object(fields).map(Self)
    }

    fn describe(description: &mut Description<'_>) {
        let schema = description.fields::<T>();
        description.body(JSON, schema);
    }
}

/// One of the runtime's queries, as a list.
#[derive(Default, serde::Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Native<Q>(Q);

impl<Q> Filter for Native<Q>
where
    Q: Query<Item: JsonSchema + Sync> + Clone + Default + DeserializeOwned + JsonSchema + 'static,
{
    type Row = Q::Item;

    fn can_count(&self, _: &[String]) -> bool {
        true
    }

    fn sorts(&self) -> Sorts<Q::Item> {
        vec![("created", Order::Stored(Sort::Created))]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Q::Item>> {
        call.list(self.0.clone(), paging).await
    }
}

impl Routes {
    pub fn lookup<L>(&mut self, path: &str, summary: &str)
    where
        L: Lookup<Output: JsonSchema> + DeserializeOwned + JsonSchema + 'static,
    {
        self.add(
            Verb::Get,
            path,
            summary,
            |call, FromUrl::<L>(lookup)| async move { call.get(lookup).await.map(Json) },
        );
    }

    pub fn command<C>(&mut self, verb: Verb, path: &str, summary: &str)
    where
        C: Command<Output: JsonSchema> + DeserializeOwned + JsonSchema,
    {
        self.add(
            verb,
            path,
            summary,
            |call, FromBody::<C>(command)| async move { call.execute(command).await.map(Json) },
        );
    }

    /// A command with no output.
    pub fn action<C: Command<Output = ()> + DeserializeOwned + JsonSchema>(
        &mut self,
        path: &str,
        summary: &str,
    ) {
        self.add(
            Verb::Post,
            path,
            summary,
            |call, FromBody::<C>(command)| async move {
                call.execute(command).await.map(|()| -> NoContent { Empty })
            },
        );
    }
}
