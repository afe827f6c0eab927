//! Starting, suspending and terminating instances, and changing their variables.

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Value};
use tabane_kernel::Input;
use tabane_model::program::NodeId;

use super::{Failures, Instance, InstanceRecord, Parent};
use crate::caller::Role;
use crate::engine::Command;
use crate::environment::{Notice, Subject};
use crate::error::{Error, Result};
use crate::history::InstanceAction;
use crate::ids::{Id, WorkId};
use crate::limits::{check_optional_name, check_text, check_variables};
use crate::repository::Deployed;
use crate::store::{Key, Record};
use crate::transaction::Transaction;
use crate::waits::WaitKind;

/// Starts an instance, and runs it until it waits or ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StartInstance {
    pub process: Text,
    /// By default, the latest.
    #[serde(default)]
    pub version: Option<u32>,
    #[serde(default)]
    pub variables: Map,
    /// The application's own name for the case. It need not be unique.
    #[serde(default)]
    pub business_key: Option<Text>,
}

impl Command for StartInstance {
    type Output = Instance;
    const NAME: &'static str = "startInstance";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        let caller = transaction.caller;
        caller.require(&[Role::Operator, Role::User])?;
        check_optional_name("a business key", self.business_key.as_deref())?;
        check_variables(&self.variables)?;
        let definition =
            transaction.definition_to_start(&caller.tenant, &self.process, self.version)?;
        definition.check_starter(caller)?;
        let new = NewInstance {
            variables: self.variables.clone(),
            business_key: self.business_key.clone(),
            started_by: caller.user.clone(),
            parent: None,
            ..NewInstance::default()
        };
        let id = transaction.start_instance(&definition, new, Failures::Refuse)?;
        transaction.settled_instance(id)
    }
}

#[derive(Default)]
pub(crate) struct NewInstance {
    pub variables: Map,
    pub business_key: Option<Text>,
    pub started_by: Option<Text>,
    pub parent: Option<Parent>,
    pub is_for_message: bool,
    /// Where it begins, if not as usual.
    pub at: Option<NodeId>,
}

/// The fields of a value, as the first variables of an instance.
pub(crate) fn first_variables(data: &Value) -> Result<Map> {
    match data {
        Value::Null => Ok(Map::default()),
        Value::Map(variables) => Ok(Map::clone(variables)),
        other => Err(Error::invalid(format!(
            "its input must be an object, and this is a {}",
            other.type_name()
        ))),
    }
}

impl Transaction<'_> {
    pub(crate) fn new_instance(
        &mut self,
        definition: &Deployed,
        business_key: Option<Text>,
        started_by: Option<Text>,
        parent: Option<Parent>,
    ) -> InstanceRecord {
        // A called instance is always stored, since its caller would wait forever if it were lost.
        let id = self.next_id_for(definition.program.persistent || parent.is_some());
        self.newborn = Some(id);
        InstanceRecord {
            id,
            tenant: definition.tenant.clone(),
            definition: definition.id,
            process: definition.program.id.clone(),
            business_key,
            participants: started_by.iter().cloned().collect(),
            started_by,
            started_at: self.now,
            parent,
            ..InstanceRecord::default()
        }
    }

    /// If the kernel refuses the variables, no trace of the instance is left.
    pub(crate) fn start_instance(
        &mut self,
        definition: &std::sync::Arc<Deployed>,
        new: NewInstance,
        failures: Failures,
    ) -> Result<Id> {
        let mut instance =
            self.new_instance(definition, new.business_key, new.started_by, new.parent);
        if new.is_for_message {
            instance.state.expect_first_message();
        }
        instance.state.begin_at(new.at);
        let id = instance.id;
        self.put(Key::Instance(id), instance);
        self.note_instance(id, InstanceAction::Started, None);
        let mut variables = new.variables;
        let mut start = |state: &mut _, context: tabane_kernel::Context<'_>| {
            tabane_kernel::step(
                &definition.program,
                state,
                Input::Start {
                    variables: std::mem::take(&mut variables),
                },
                context,
            )
        };
        let (stepped, journal) = self
            .run_kernel(id, definition.clone(), failures, &mut start)
            .inspect_err(|_| {
                self.histories.swap_remove(&id);
                self.remove::<InstanceRecord>(&Key::Instance(id));
            })?;
        self.announce_start(id)?;
        self.apply_journal(&stepped, journal)?;
        Ok(id)
    }

    pub(crate) fn announce_start(&mut self, id: Id) -> Result {
        if self.watches(Subject::InstanceStarts) {
            let instance = self.instance(id)?;
            let instance = Box::new(self.show_instance(&instance)?);
            self.notices.push(Notice::InstanceStarted { instance });
        }
        Ok(())
    }

    /// An instance as it is once everything that follows from the command has happened.
    pub(crate) fn settled_instance(&mut self, id: Id) -> Result<Instance> {
        self.settle()?;
        let instance = self.instance(id)?;
        self.show_instance(&instance)
    }

    pub(crate) fn terminate(&mut self, instance: &InstanceRecord, reason: Option<Text>) -> Result {
        self.promote_cargo_of_terminated(instance)?;
        self.advance(instance.id, Input::Terminate { reason }, Failures::Record)
    }

    /// Suspends or resumes an instance, with its tasks, jobs and timers.
    pub(crate) fn set_suspended(&mut self, instance: &InstanceRecord, suspended: bool) -> Result {
        if instance.suspended == suspended {
            return Ok(());
        }
        let id = instance.id;
        self.edit_instance(id)?.suspended = suspended;
        self.note_instance(
            id,
            if suspended {
                InstanceAction::Suspended
            } else {
                InstanceAction::Resumed
            },
            None,
        );
        let activities = self.look_into(instance, |view| view.activities())?;
        let waiting = activities
            .iter()
            .filter(|activity| activity.handle.is_some() && activity.waits_for.is_some());
        for work in waiting.map(|activity| id.work(activity.record.number)) {
            for key in [Key::Wait(work), Key::Task(work), Key::Job(work)] {
                match self.record_mut(&key) {
                    Some(Record::Wait(wait)) => match &mut std::sync::Arc::make_mut(wait).kind {
                        WaitKind::Timer { parked, .. } => *parked = suspended,
                        _ if suspended => {}
                        WaitKind::Message { .. } => {
                            self.later(move |transaction| transaction.check_mail(work))
                        }
                        WaitKind::Signal { .. } => {
                            self.later(move |transaction| transaction.hear_kept_signals(work))
                        }
                        _ => {}
                    },
                    Some(Record::Task(task)) => {
                        std::sync::Arc::make_mut(task).suspended = suspended
                    }
                    Some(Record::Job(_)) => self.set_job_suspended(work, suspended)?,
                    _ => {}
                }
            }
        }
        self.advance(id, Input::Continue, Failures::Record)
    }
}

/// Ends an instance at once, with the instances that it called. No handler runs. If it carries merged
/// instances, the next of them goes on in its place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TerminateInstance {
    pub instance: Id,
    #[serde(default)]
    pub reason: Option<Text>,
}

impl Command for TerminateInstance {
    type Output = Instance;
    const NAME: &'static str = "terminateInstance";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        check_text("a reason", self.reason.as_deref())?;
        let instance = transaction.instance_to_operate(self.instance)?;
        transaction.terminate(&instance, self.reason.clone())?;
        transaction.settled_instance(self.instance)
    }
}

/// While an instance is suspended its tasks cannot be done, its jobs are not handed out and its timers do
/// not fire. Messages, signals and results that arrive are kept, and acted on when it resumes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SuspendInstance {
    pub instance: Id,
    /// False resumes it.
    pub suspended: bool,
}

impl Command for SuspendInstance {
    type Output = Instance;
    const NAME: &'static str = "suspendInstance";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        let instance = transaction.instance_to_operate(self.instance)?;
        transaction.set_suspended(&instance, self.suspended)?;
        transaction.settled_instance(self.instance)
    }
}

/// Writes variables of a running instance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetVariables {
    pub instance: Id,
    /// The id of a live activity, task, job or incident, to reach the variables of its inner scopes too.
    #[serde(default)]
    pub at: Option<WorkId>,
    pub variables: Map,
}

impl Command for SetVariables {
    type Output = Instance;
    const NAME: &'static str = "setVariables";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        check_variables(&self.variables)?;
        let instance = transaction.instance_to_operate(self.instance)?;
        let at = self
            .at
            .map(|at| transaction.handle_of(&instance, at))
            .transpose()?;
        transaction.advance(
            self.instance,
            Input::SetVariables {
                at,
                variables: self.variables.clone(),
            },
            Failures::Record,
        )?;
        transaction.settled_instance(self.instance)
    }
}

/// Sets some variables, and then tests the instance's conditions that are tested on request.
#[derive(Clone, Debug, Default)]
pub struct TestConditions {
    pub instance: Id,
    pub variables: Map,
}

impl Command for TestConditions {
    type Output = Instance;
    const NAME: &'static str = "testConditions";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        transaction
            .instance_to_operate(self.instance)?
            .check_not_suspended()?;
        check_variables(&self.variables)?;
        let set = Input::SetVariables {
            at: None,
            variables: self.variables.clone(),
        };
        transaction.advance(self.instance, set, Failures::Refuse)?;
        transaction.advance_if_waiting(self.instance, Input::TestConditions, Failures::Refuse)?;
        transaction.settled_instance(self.instance)
    }
}
