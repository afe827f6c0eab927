//! `tabane run`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use serde_json::json;
use tabane_model::Program;
use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::{GetInstance, Instance, StartInstance};
use tabane_runtime::jobs::{JobQuery, JobState};
use tabane_runtime::messages::{GetMessage, MessageState, SendMessage};
use tabane_runtime::repository::{Deploy, GetOutline};
use tabane_runtime::store::key_value::MemoryStore;
use tabane_runtime::tasks::TaskQuery;
use tabane_runtime::{
    Caller, Engine, Environment, Id, InstanceState, Map, Paging, SystemEnvironment, Text, Value,
};

use super::{Output, check, exit_code, plain, with_progress};
use crate::host::Host;
use crate::services::Services;
use crate::settings::ServiceSettings;

#[derive(Args)]
pub struct Run {
    file: PathBuf,

    /// A variable to start with. A value that is not JSON is text. Repeatable.
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<(Text, Value)>,

    /// The message that starts it, whose parts are the variables. By default, the first that can.
    #[arg(long, env = "TABANE_MESSAGE", value_name = "NAME")]
    message: Option<Text>,

    /// How long to wait for timers and HTTP calls.
    #[arg(
        long,
        env = "TABANE_WAIT",
        default_value_t = 60,
        value_name = "SECONDS"
    )]
    wait: u32,

    #[command(flatten)]
    services: ServiceSettings,
}

fn parse_variable(text: &str) -> anyhow::Result<(Text, Value)> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    Ok((
        name.into(),
        serde_json::from_str(value).unwrap_or_else(|_| value.into()),
    ))
}

impl Run {
    pub async fn run(self, output: Output) -> anyhow::Result<ExitCode> {
        let processes = check::load_valid(&self.file)?.processes;
        let host = Host::start(
            Arc::new(MemoryStore::default()),
            Services::new(&self.services)?,
            None,
        )
        .await?;
        let (engine, caller) = (&host.engine, Caller::default());
        let mut definitions = Vec::new();
        for (_, definition) in &processes {
            let deploy = Deploy::definition(definition)?;
            definitions.extend(engine.execute(&caller, deploy).await?.definitions);
        }
        let definition = definitions[0].id;
        let program = engine
            .get(&caller, GetOutline { definition })
            .await?
            .program;
        let variables: Map = self.variables.into_iter().collect();
        let (id, sent) = match self.message.or_else(|| starting_message(&program)) {
            Some(name) => {
                let message = SendMessage {
                    name,
                    data: variables.into(),
                    process: Some(program.id.clone()),
                    ..SendMessage::default()
                };
                let sent = engine.execute(&caller, message).await?;
                (
                    sent.instance.context("the message started nothing")?,
                    Some(sent),
                )
            }
            None => {
                let start = StartInstance {
                    process: program.id.clone(),
                    variables,
                    ..StartInstance::default()
                };
                (engine.execute(&caller, start).await?.id, None)
            }
        };
        let instance = with_progress("Running", settle(&host, id, self.wait)).await?;
        let waiting = what_waits(engine).await?;

        let answer = match sent {
            Some(sent) if !sent.is_settled() => {
                Some(engine.get(&caller, GetMessage { message: sent.id }).await?)
            }
            sent => sent,
        };
        let answer = answer.filter(|it| it.state == MessageState::Answered);
        let reply = answer.map(|it| {
            it.fault
                .map_or(json!(it.reply), |fault| json!({ "fault": fault }))
        });

        let mut lines = vec![format!("{:?}", instance.state)];
        lines.extend(reply.iter().map(|reply| format!("reply: {reply}")));
        lines.extend(
            instance
                .fault
                .iter()
                .map(|fault| format!("fault: {}", json!(fault))),
        );
        lines.extend(waiting.iter().cloned());
        lines.extend(
            instance
                .variables
                .iter()
                .map(|(name, value)| format!("{name} = {}", json!(value))),
        );
        let lines: Vec<String> = lines.iter().map(|line| plain(line)).collect();
        output.print(
            &lines.join("\n"),
            &json!({ "instance": instance, "waiting": waiting, "reply": reply }),
        );
        Ok(exit_code(instance.state == InstanceState::Completed))
    }
}

fn starting_message(program: &Program) -> Option<Text> {
    let (name, _) = program.message_listeners().find(|(_, it)| it.start)?;
    Some(name.clone())
}

/// Waits until the instance has ended, or nothing more will happen in time.
async fn settle(host: &Host, instance: Id, seconds: u32) -> anyhow::Result<Instance> {
    let deadline = SystemEnvironment
        .now()
        .plus_millis(i64::from(seconds) * 1_000);
    let mut changed = host.changed.subscribe();
    loop {
        let due = host.engine.next_due().await?;
        let found = host
            .engine
            .get(&Caller::default(), GetInstance { instance })
            .await?;
        let is_idle = due.is_none_or(|due| due > deadline) && !is_calling(&host.engine).await?;
        if found.ended_at.is_some()
            || SystemEnvironment.now() > deadline
            || (is_idle && !changed.has_changed()?)
        {
            return Ok(found);
        }
        let _ = tokio::time::timeout(Duration::from_millis(100), changed.changed()).await;
    }
}

async fn is_calling(engine: &Engine) -> anyhow::Result<bool> {
    let query = JobQuery {
        state: Some(JobState::Leased),
        ..JobQuery::default()
    };
    Ok(!engine
        .list(&Caller::default(), query, Paging::default())
        .await?
        .items
        .is_empty())
}

async fn what_waits(engine: &Engine) -> anyhow::Result<Vec<String>> {
    let caller = Caller::default();
    let tasks = engine
        .list(&caller, TaskQuery::default(), Paging::default())
        .await?;
    let jobs = engine
        .list(&caller, JobQuery::default(), Paging::default())
        .await?;
    let incidents = engine
        .list(&caller, IncidentQuery::default(), Paging::default())
        .await?;
    let tasks = tasks
        .items
        .iter()
        .map(|task| format!("task: {}", task.name));
    let jobs = jobs
        .items
        .iter()
        .map(|job| format!("job: {} on the topic {}", job.activity, job.topic));
    let incidents = incidents
        .items
        .iter()
        .map(|it| format!("incident: {}: {}", it.activity, it.message));
    Ok(tasks.chain(jobs).chain(incidents).collect())
}
