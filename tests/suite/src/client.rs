//! One caller of one engine, speaking JSON.

use std::rc::Rc;

use serde_json::json;
use tabane_runtime::{
    Caller, Command, Engine, Error, Lookup, Paging, Period, Query, Result, Role, Shared, Store,
    Timestamp,
};

use crate::bytes::{Bytes, pause};
use crate::cases::prelude::*;
use crate::host::Host;
use crate::world::Setting;

#[derive(Clone)]
pub struct Client {
    pub(crate) engine: Engine,
    pub(crate) caller: Caller,
    pub(crate) host: Shared<Host>,
    pub(crate) store: Shared<dyn Store>,
    pub(crate) setting: Rc<Setting>,
}

/// Other callers and engines.
impl Client {
    pub(crate) fn as_caller(&self, caller: Caller) -> Self {
        Self {
            caller,
            ..self.clone()
        }
    }

    pub(crate) fn user(&self, id: &str, groups: &[&str]) -> Self {
        self.as_caller(Caller::user(self.caller.tenant.clone(), id, groups))
    }

    pub(crate) fn staff(&self, id: &str) -> Self {
        self.user(id, &["staff"])
    }

    pub(crate) fn with_roles(&self, id: &str, roles: &[Role]) -> Self {
        self.as_caller(Caller {
            roles: roles.into(),
            ..self.user(id, &[]).caller
        })
    }

    /// The application itself, in the only other tenant that cases use.
    pub(crate) fn elsewhere(&self) -> Self {
        self.as_caller(Caller::system("other"))
    }

    /// A second engine on the same database, or the first one after a restart.
    pub(crate) async fn another(&self) -> Self {
        self.open(Setup::default()).await
    }

    pub(crate) async fn watched(&self) -> Self {
        self.open(Setup {
            watched: true,
            ..Setup::default()
        })
        .await
    }

    pub(crate) async fn with_budget(&self, budget: u32) -> Self {
        let options = Options {
            budget,
            runaway_actions: 20_000,
            ..Options::default()
        };
        self.open(Setup {
            options,
            ..Setup::default()
        })
        .await
    }

    pub(crate) async fn open(&self, setup: Setup<'_>) -> Self {
        self.setting.open(setup).await
    }
}

/// Requests.
impl Client {
    pub(crate) fn run<C: Command>(&self, command: C) -> LocalBoxFuture<'_, Result<Json>> {
        self.run_once(None, command)
    }

    pub(crate) fn run_once<C: Command>(
        &self,
        key: Option<&'static str>,
        command: C,
    ) -> LocalBoxFuture<'_, Result<Json>> {
        Box::pin(async move {
            Ok(json!(
                self.engine.execute_once(&self.caller, key, command).await?
            ))
        })
    }

    /// The error of a command, or else its unexpected output.
    pub(crate) fn refusal<C: Command>(
        &self,
        command: C,
    ) -> LocalBoxFuture<'_, Result<Error, Json>> {
        Box::pin(self.refusal_of(self.run(command)))
    }

    pub(crate) async fn refusal_of(
        &self,
        request: LocalBoxFuture<'_, Result<Json>>,
    ) -> Result<Error, Json> {
        let contents = async || {
            let records = self.setting.records(&*self.store).await;
            (self.setting.database.bytes().map(Bytes::contents), records)
        };
        let before = contents().await;
        let error = match request.await {
            Ok(output) => return Err(output),
            Err(error) => error,
        };
        assert!(
            before == contents().await,
            "a refused request changed the store: {error}"
        );
        Ok(error)
    }

    pub(crate) fn get<L: Lookup + 'static>(&self, lookup: L) -> LocalBoxFuture<'_, Result<Json>> {
        Box::pin(async { Ok(json!(self.engine.get(&self.caller, lookup).await?)) })
    }

    pub(crate) fn list<Q: Query + Clone + 'static>(
        &self,
        query: Q,
        paging: Json,
    ) -> LocalBoxFuture<'_, Result<Vec<Json>>> {
        Box::pin(async move {
            let (mut items, mut paging) = (Vec::new(), parse::<Paging>(paging));
            loop {
                let page = self
                    .engine
                    .list(&self.caller, query.clone(), paging.clone())
                    .await?;
                items.extend(page.items.iter().map(|item| json!(item)));
                paging.after = page.next;
                if paging.after.is_none() {
                    return Ok(items);
                }
            }
        })
    }

    pub(crate) async fn deploy(&self, definition: Json) -> Result<Json> {
        self.run(Deploy::definition(definition.to_string())?).await
    }

    pub(crate) async fn acquire(&self, request: Json) -> Result<Vec<Json>> {
        let jobs = self
            .engine
            .acquire_jobs(&self.caller, None, parse(request))
            .await?;
        Ok(parse(json!(jobs)))
    }

    pub(crate) async fn work_in_progress(&self, request: Json) -> Result<Json> {
        Ok(json!(
            self.engine
                .work_in_progress(&self.caller, parse(request))
                .await?
        ))
    }

    pub(crate) async fn count_work(&self, request: Json) -> Result<Json> {
        let counts = self.engine.count_work(&self.caller, parse(request));
        Ok(json!(counts.await?))
    }

    pub(crate) async fn purge(&self, request: Json) -> Result<Json> {
        Ok(json!(
            self.engine.purge(&self.caller, parse(request)).await?
        ))
    }

    pub(crate) async fn delete_deployment(&self, request: Json) -> Result<Json> {
        Ok(json!(
            self.engine
                .delete_deployment(&self.caller, parse(request))
                .await?
        ))
    }
}

/// Time.
impl Client {
    /// The time that is a duration from now.
    pub(crate) fn after(&self, duration: &str) -> Timestamp {
        parse::<Period>(json!(duration))
            .after(self.setting.clock.now())
            .unwrap()
    }

    /// Lets time pass while the engine does what falls due.
    pub(crate) async fn wait(&self, duration: &str) {
        let until = self.after(duration);
        for _ in 0..10_000 {
            if !self
                .setting
                .clock
                .step_towards(&self.engine, until)
                .await
                .unwrap()
            {
                return;
            }
        }
        panic!("the engine never comes to rest");
    }

    /// Gives the other side of a race a head start.
    pub(crate) async fn dawdle(&self, turns: usize) {
        pause(turns as u8 * 2).await;
    }

    pub(crate) async fn settle(&self) {
        self.wait("PT0S").await;
    }

    /// Lets time pass while no engine runs.
    pub(crate) fn sleep(&self, duration: &str) {
        self.setting.clock.jump_to(self.after(duration));
    }
}

/// What most cases do.
impl Client {
    pub(crate) async fn instance(&self, id: &Json) -> Json {
        get!(self, GetInstance { "instance": id })
    }

    pub(crate) async fn state(&self, id: &Json) -> Json {
        self.instance(id).await["state"].clone()
    }

    /// The activities at which an instance waits for something outside it.
    pub(crate) async fn at(&self, id: &Json) -> Vec<Json> {
        column(&self.waiting(id).await, "activity")
    }

    pub(crate) async fn waiting(&self, id: &Json) -> Vec<Json> {
        let mut live: Vec<Json> =
            parse(get!(self, GetActivities { "instance": id })["activities"].take());
        live.retain(|it| {
            ["answer", "timer", "repair"]
                .map(Json::from)
                .contains(&it["waitingFor"]["type"])
        });
        live
    }

    pub(crate) async fn tasks(&self, activity: &str) -> Vec<Json> {
        list!(self, TaskQuery { "activity": activity })
    }

    /// The id of the only open task at an activity.
    pub(crate) async fn task(&self, activity: &str) -> Json {
        let tasks = self.tasks(activity).await;
        assert_eq!(tasks.len(), 1, "tasks at {activity}: {}", json!(tasks));
        tasks[0]["id"].clone()
    }

    /// Completes the oldest task at an activity as it stands.
    pub(crate) async fn complete(&self, activity: &str, result: Json) {
        let tasks = self.tasks(activity).await;
        let task = tasks
            .first()
            .unwrap_or_else(|| panic!("there is no task at {activity}"));
        run!(self, CompleteTask { "task": task["id"], "revision": task["batch"]["revision"], "result": result });
    }

    /// Leases the oldest job of a topic to the worker `w`.
    pub(crate) async fn take(&self, topic: &str) -> Json {
        let mut taken = self
            .acquire(json!({ "topic": topic, "worker": "w" }))
            .await
            .unwrap();
        taken
            .pop()
            .unwrap_or_else(|| panic!("there is no job of {topic}"))
    }

    /// Takes and completes the oldest job of a topic, and gives its assignment.
    pub(crate) async fn serve(&self, topic: &str, result: Json) -> Json {
        let taken = self.take(topic).await;
        run!(self, CompleteJob { "job": taken["job"]["id"], "worker": "w", "result": result });
        taken
    }

    /// Takes the oldest job of a topic and fails it for good. Gives the id of the incident.
    pub(crate) async fn break_job(&self, topic: &str) -> Json {
        let job = self.take(topic).await["job"]["id"].take();
        run!(self, FailJob { "job": job, "worker": "w", "message": "down", "permanent": true });
        job
    }

    /// The entries of one type in an instance's history.
    pub(crate) async fn history(&self, id: &Json, kind: &str) -> Vec<Json> {
        let mut entries: Vec<Json> =
            parse(get!(self, GetHistory { "instance": id, "limit": 1000 })["entries"].take());
        entries.retain(|entry| entry["type"] == kind);
        entries
    }
}
