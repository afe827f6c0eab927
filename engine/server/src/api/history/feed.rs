//! History as the engine keeps it, of an instance or of a whole tenant: in pages, or as server-sent events.
//!
//! The feed is read from the store, and each event's id is its end there. So whichever server a client
//! comes back to, it goes on exactly where it was.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::future::{Either, join};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde_json::json;
use tabane_runtime::feed::{Feed, FeedEvent, GetFeed};
use tabane_runtime::history::{GetHistory, History};
use tabane_runtime::instances::GetInstance;
use tabane_runtime::{Error, Result};
use tokio::time::{sleep, timeout_at};
use utoipa::openapi::path::ParameterIn;

use crate::api::conventions::*;

/// A client has to come back after this long, and so prove again who it is.
const LIFETIME: Duration = Duration::from_secs(300);

/// A tenant's feed that has caught up rests this long, so that a busy server sends it many commits at once.
const REST: Duration = Duration::from_millis(200);

pub fn routes(routes: &mut Routes) {
    routes.lookup::<GetHistory>(
        "/history/instances/{instance}",
        "Read an instance's history in the engine's own form",
    );
    routes.add(
        Get,
        "/history/instances/{instance}/feed",
        "Follow an instance's history",
        feed,
    );
    routes.add(
        Get,
        "/history/feed",
        "Follow the history of all instances",
        tenant_feed,
    );
}

struct Events(BoxStream<'static, Result<Event>>);

impl Reply for Events {
    fn respond(self) -> Response {
        Sse::new(self.0)
            .keep_alive(KeepAlive::default())
            .into_response()
    }

    fn describe(description: &mut Description<'_>) {
        description.parameter(
            ParameterIn::Header,
            "Last-Event-ID",
            false,
            json!({ "type": "string" }),
        );
        let events = json!({ "type": "string", "description": "The data of each event has history entries of one instance, as JSON." });
        description.response(StatusCode::OK, Some(("text/event-stream", events)));
    }
}

fn last_event_id(call: &Call) -> Option<String> {
    let id = call.parts().headers.get("last-event-id")?;
    Some(String::from_utf8_lossy(id.as_bytes()).into_owned())
}

/// The next page, or `None` if there will never be another.
async fn next_page(call: &Call, request: &GetHistory) -> Result<Option<History>> {
    // Asked first, so that an end is never seen without the entries that led to it.
    let has_ended = call
        .get(GetInstance {
            instance: request.instance,
        })
        .await?
        .ended_at
        .is_some();
    Ok(
        Some(call.get(request.clone()).await?)
            .filter(|page| !has_ended || !page.entries.is_empty()),
    )
}

async fn feed(
    call: Call,
    FromUrl(mut request): FromUrl<GetHistory>,
) -> Result<Either<Events, NoContent>> {
    request.after = last_event_id(&call).or(request.after);
    // This status tells a browser to stop reconnecting.
    if next_page(&call, &request).await?.is_none() {
        return Ok(Either::Right(Empty));
    }
    let deadline = Instant::now() + LIFETIME;
    let events = stream::try_unfold((call, request), move |(call, mut request)| async move {
        let Some(wait) = deadline.checked_duration_since(Instant::now()) else {
            return Ok(None);
        };
        let is_news =
            |page: &Option<History>| page.as_ref().is_none_or(|page| !page.entries.is_empty());
        let page = call
            .until(wait, || next_page(&call, &request), is_news)
            .await?;
        let Some(page) = page.filter(|page| !page.entries.is_empty()) else {
            return Ok(None);
        };
        let event = Event::default()
            .id(&page.end)
            .json_data(page.entries)
            .map_err(Error::storage)?;
        request.after = Some(page.end);
        Ok(Some((event, (call, request))))
    });
    Ok(Either::Left(Events(events.boxed())))
}

fn tenant_event(event: &FeedEvent) -> Result<Event> {
    let data = Event::default().id(&event.end).json_data(event);
    data.map_err(Error::storage)
}

async fn tenant_feed(call: Call, Params(mut request): Params<GetFeed>) -> Result<Events> {
    request.after = last_event_id(&call).or(request.after);
    let (deadline, mut changed) = (Instant::now() + LIFETIME, call.state().changed.clone());
    changed.mark_unchanged();
    let first = call.engine().feed(call.caller(), &request).await?;
    let start = Some((call, request, changed, first, true));
    let pages = stream::try_unfold(start, move |state| async move {
        let Some((call, mut request, mut changed, page, is_first)) = state else {
            return Ok(None);
        };
        let Feed {
            events,
            end,
            has_more,
        } = page;
        let mut events: Vec<_> = events.iter().map(tenant_event).collect();
        let shutdown = &call.state().shutdown;
        let is_over = Instant::now() >= deadline || shutdown.is_cancelled();
        // An id without data keeps a client's place fresh while nothing happens that it follows.
        if is_first || is_over {
            events.push(Ok(Event::default().id(&end)));
        }
        request.after = Some(end.clone());
        let page = if is_over {
            return Ok(Some((events, None)));
        } else if !events.is_empty() {
            // These leave before anything is waited for.
            Feed {
                events: Vec::new(),
                end,
                has_more,
            }
        } else {
            if !has_more {
                let change = timeout_at(deadline.into(), changed.changed());
                shutdown
                    .run_until_cancelled(join(change, sleep(REST)))
                    .await;
            }
            changed.mark_unchanged();
            call.engine().feed(call.caller(), &request).await?
        };
        Ok::<_, Error>(Some((events, Some((call, request, changed, page, false)))))
    });
    Ok(Events(pages.map_ok(stream::iter).try_flatten().boxed()))
}
