//! The requests and outputs that only JavaScript has. All others are the runtime's own.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tabane_model::Diagnostic;
use tabane_runtime::batches::MemberView;
use tabane_runtime::jobs::Assignment;
use tabane_runtime::repository::Deployment;
use tabane_runtime::{Caller, Id, Period, Role, Text, Value, WorkId};

/// A `Uint8Array`.
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bytes(#[cfg_attr(feature = "schema", schemars(with = "Vec<u8>"))] pub Arc<[u8]>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Bytes;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string or a Uint8Array")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
                Ok(Bytes(bytes.into()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Bytes, E> {
                self.visit_bytes(text.as_bytes())
            }
        }

        deserializer.deserialize_bytes(Visitor)
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeployFiles {
    pub files: Vec<File>,
    pub name: Option<Text>,
    pub category: Option<Text>,
    /// Makes new versions even of files that have not changed.
    #[serde(default)]
    pub always_new: bool,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct File {
    /// A definition that is deployed alone needs none.
    pub name: Option<Text>,
    pub content: Bytes,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Deployed {
    #[serde(flatten)]
    pub deployment: Deployment,
    pub warnings: Vec<Diagnostic>,
}

/// Whom to act for.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Identity {
    /// By default the tenant with the empty name.
    #[serde(default)]
    pub tenant: Text,
    pub user: Option<Text>,
    pub groups: Option<Vec<Text>>,
    /// By default `user`, or `admin` if nothing but a tenant is given.
    pub roles: Option<Vec<Role>>,
}

impl From<Identity> for Caller {
    fn from(identity: Identity) -> Self {
        let is_person = identity.user.is_some() || identity.groups.is_some();
        let usual_role = if is_person { Role::User } else { Role::Admin };
        Self {
            tenant: identity.tenant,
            user: identity.user,
            groups: identity.groups.unwrap_or_default().into(),
            roles: identity.roles.unwrap_or(vec![usual_role]).into(),
        }
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Setup {
    pub store: StoreSetup,
    pub settings: Settings,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StoreSetup {
    /// With neither this nor a name, the store is the host's `abstract-level` database.
    pub memory: Option<Retention>,
    pub indexed_db: Option<String>,
}

/// How much of the past the memory store keeps. The oldest goes first, and running work is never dropped.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Retention {
    /// Ended instances, with their history and tasks. By default 10,000.
    pub ended: Option<u32>,
    /// Entries in the history of one running instance. By default 200,000.
    pub history_entries: Option<u32>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// How many service calls run at a time. By default 1,000.
    pub concurrency: Option<std::num::NonZeroU32>,
    /// How long a message waits for its receiver unless it says otherwise. By default an hour.
    pub message_time_to_live: Option<Period>,
    /// How long idempotency keys and message ids are remembered. By default 7 days.
    pub idempotency_window: Option<Period>,
    /// An instance that runs this many actions without waiting stops as an incident. An activity takes
    /// two or three. By default 50,000,000.
    pub runaway_actions: Option<std::num::NonZeroU32>,
}

/// The job that a service is called for.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ServiceJob<'a> {
    pub id: WorkId,
    /// The same for every attempt, and for no other job of any store.
    pub idempotency_key: &'a str,
    /// From 1.
    pub attempt: u32,
    pub topic: &'a str,
    pub tenant: &'a str,
    pub process: &'a str,
    pub activity: &'a str,
    /// A batch has none. Its members have theirs.
    pub instance: Option<Id>,
    pub business_key: Option<&'a str>,
    pub batch_key: Option<&'a str>,
    /// The cases of a batch, or of a job whose instance carries merged ones.
    pub members: &'a [MemberView],
    /// The activity's `input`, or else its variables. For a batch, a list with each member's.
    pub input: &'a Value,
}

impl<'a> From<&'a Assignment> for ServiceJob<'a> {
    fn from(assignment: &'a Assignment) -> Self {
        let job = &assignment.job;
        Self {
            id: job.id,
            idempotency_key: &assignment.idempotency_key,
            attempt: job.attempt,
            topic: &job.topic,
            tenant: &job.tenant,
            process: &job.process,
            activity: &job.activity,
            instance: job.instance,
            business_key: job.business_key.as_deref(),
            batch_key: job.batch.as_ref().map(|batch| &*batch.key),
            members: &assignment.members,
            input: &assignment.input,
        }
    }
}
