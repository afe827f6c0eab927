//! A record that has changed on disk stops only the work that needs it.

use futures_util::future::join;
use serde_json::json;
use tabane_runtime::instances::{GetInstance, StartInstance, TerminateInstance};
use tabane_runtime::repository::Deploy;
use tabane_runtime::signals::SendSignal;
use tabane_runtime::store::Key;
use tabane_runtime::store::key_value::{Backend, Batch};
use tabane_runtime::{
    Caller, Engine, Environment, ErrorCode, Id, Options, Result, Shared, Timestamp, VirtualClock,
};
use tabane_suite::{Bytes, Database};

const HOUR: i64 = 3_600_000;
/// More than one tick takes.
const MANY: usize = 300;

#[derive(Default)]
struct Host(VirtualClock);

impl Environment for Host {
    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn random(&self) -> u64 {
        fastrand::u64(..)
    }
}

struct Rig {
    bytes: Bytes,
    host: Shared<Host>,
    engine: Engine,
    damaged: Vec<Id>,
    whole: Id,
}

impl Rig {
    /// Instances that wait for something, of which all but the newest are damaged.
    async fn waiting_for(trigger: &str, value: serde_json::Value) -> Result<Self> {
        let (bytes, host) = (Bytes::default(), Shared::new(Host::default()));
        let open =
            async || Engine::open(bytes.open().await?, host.clone(), Options::default()).await;
        let (writer, caller) = (open().await?, &Caller::default());
        let definition =
            json!({ "id": "p", "body": { "id": "w", "kind": "wait", trigger: value } });
        (writer.execute(caller, Deploy::definition(definition.to_string())?)).await?;
        let mut damaged = Vec::new();
        for _ in 0..=MANY {
            let start = StartInstance {
                process: "p".into(),
                ..Default::default()
            };
            damaged.push(writer.execute(caller, start).await?.id);
        }
        let rig = Self {
            // The writer still has the records in memory.
            engine: open().await?,
            whole: damaged.pop().unwrap(),
            damaged,
            bytes,
            host,
        };
        rig.flip_a_bit().await?;
        Ok(rig)
    }

    async fn flip_a_bit(&self) -> Result {
        let (mut contents, mut batch) = (self.bytes.contents(), Batch::default());
        for &id in &self.damaged {
            let key = postcard::to_extend(&Key::Instance(id), vec![1])?;
            let mut value = contents.remove(&key).unwrap();
            *value.last_mut().unwrap() ^= 1;
            batch.writes.push((key, Some(value)));
        }
        self.bytes.write(batch).await.map(drop)
    }

    async fn has_ended(&self, instance: Id) -> Result<bool> {
        let found = self
            .engine
            .get(&Caller::default(), GetInstance { instance })
            .await?;
        Ok(found.ended_at.is_some())
    }
}

#[pollster::test]
async fn a_command_in_the_same_commit_gets_through() -> Result {
    let (rig, caller) = (
        Rig::waiting_for("signal", json!("s")).await?,
        Caller::default(),
    );
    let terminate = |instance| {
        let reason = None;
        rig.engine
            .execute(&caller, TerminateInstance { instance, reason })
    };
    let (refused, accepted) = join(terminate(rig.damaged[0]), terminate(rig.whole)).await;
    let error = refused.unwrap_err();
    assert_eq!(error.code, ErrorCode::Damaged);
    assert!(error.message.contains(&format!(" {} ", rig.damaged[0])));
    accepted?;
    assert!(rig.has_ended(rig.whole).await?);
    Ok(())
}

#[pollster::test]
async fn later_timers_fire_and_the_damaged_are_tried_again() -> Result {
    let rig = Rig::waiting_for("timer", json!({ "after": "PT1H" })).await?;
    rig.host.0.jump_to(Timestamp::from_millis(HOUR));
    for _ in 0..2 {
        assert_eq!(
            rig.engine.tick().await.unwrap_err().code,
            ErrorCode::Damaged
        );
    }
    assert!(rig.has_ended(rig.whole).await?);
    assert!(rig.engine.tick().await? > Some(rig.host.now()));

    rig.flip_a_bit().await?;
    (rig.host
        .0
        .advance_to(&rig.engine, Timestamp::from_millis(2 * HOUR)))
    .await?;
    for &id in &rig.damaged {
        assert!(rig.has_ended(id).await?);
    }
    Ok(())
}

#[pollster::test]
async fn a_signal_reaches_the_other_listeners() -> Result {
    let rig = Rig::waiting_for("signal", json!("s")).await?;
    let signal: SendSignal = serde_json::from_value(json!({ "name": "s" })).unwrap();
    rig.engine.execute(&Caller::default(), signal).await?;
    assert_eq!(rig.engine.catch_up().await?, None);
    assert!(rig.has_ended(rig.whole).await?);
    Ok(())
}
