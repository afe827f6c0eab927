//! How much waits at each activity of a process.

use serde::{Deserialize, Serialize};
use tabane_expr::Text;

use crate::caller::{Caller, Role};
use crate::engine::Engine;
use crate::error::Result;
use crate::portable::{IndexMap, sort_by_key};

/// Counts what waits at each activity, over all versions of a process. It reads an index, and not the work itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CountWork {
    pub process: Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WorkCount {
    /// The cases in tasks and jobs, and timers and subscriptions.
    pub waiting: u64,
    /// What they have stopped is not counted as waiting.
    pub incidents: u64,
}

/// By the ids of activities.
pub type Workload = IndexMap<Text, WorkCount>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ActivityCount {
    pub activity: Text,
    #[serde(flatten)]
    pub count: WorkCount,
}

impl Engine {
    /// In the order of the activities' ids.
    pub async fn count_work(
        &self,
        caller: &Caller,
        request: CountWork,
    ) -> Result<Vec<ActivityCount>> {
        caller.require(&[Role::Operator])?;
        let workload = self.store().tally(&caller.tenant, &request.process).await?;
        let counts = workload.into_iter();
        let mut counts =
            Vec::from_iter(counts.map(|(activity, count)| ActivityCount { activity, count }));
        sort_by_key(&mut counts, |it| it.activity.clone());
        Ok(counts)
    }
}
