//! `call`: an instance that runs another, and waits for its end.

use tabane_expr::{Text, Value};
use tabane_kernel::{Fault, Handle, Input, InstanceState};
use tabane_model::program::NodeKind;

use super::{Failures, InstanceRecord, NewInstance, Parent, Stepped, first_variables};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{Id, WorkId};
use crate::limits::MAX_CALL_DEPTH;
use crate::store::Key;
use crate::transaction::Transaction;
use crate::waits::{WaitKind, WaitRecord};

impl Transaction<'_> {
    pub(super) fn call_later(
        &mut self,
        stepped: &Stepped,
        handle: Handle,
        process: Text,
        business_key: Option<Text>,
        input: Value,
    ) -> WaitKind {
        let (work, failures) = (stepped.work(handle), stepped.failures);
        self.later(move |transaction| {
            let Some(wait) = transaction.call_of(work, None) else {
                return Ok(());
            };
            match transaction.start_child(&wait, &process, business_key, &input, failures) {
                Err(error) if !matches!(error.code, ErrorCode::StepFailed | ErrorCode::Storage) => {
                    let message = format!("{process} cannot be called: {error}");
                    match failures {
                        Failures::Refuse => Err(wait.place.step_failed(&message)),
                        Failures::Record => transaction.fail_wait(work, message.into()),
                    }
                }
                outcome => outcome,
            }
        });
        WaitKind::Call { child: None }
    }

    /// The wait of a `call`, if it is still waiting for this child.
    fn call_of(&mut self, work: WorkId, child: Option<Id>) -> Option<std::sync::Arc<WaitRecord>> {
        self.get::<WaitRecord>(&Key::Wait(work))
            .filter(|wait| wait.kind == WaitKind::Call { child })
    }

    fn start_child(
        &mut self,
        wait: &WaitRecord,
        process: &Text,
        business_key: Option<Text>,
        input: &Value,
        failures: Failures,
    ) -> Result {
        let calling = self.definition(wait.place.definition)?;
        let NodeKind::Call(call) = &calling.program[wait.place.node].kind else {
            return Err(tabane_kernel::Error::Corrupt.into());
        };
        let version = match call.same_deployment {
            true => self.version_deployed_with(calling.id, process)?,
            false => None,
        };
        let definition = self.definition_to_start(&wait.tenant, process, version)?;
        if let Some(activity) = definition.merging_activity() {
            return Err(Error::invalid(format!(
                "its activity {activity} merges instances, which would leave the caller waiting"
            )));
        }
        let caller = self.instance(wait.id.owner)?;
        let depth = caller.parent.map_or(1, |parent| parent.depth + 1);
        if depth > MAX_CALL_DEPTH {
            return Err(Error::invalid(format!(
                "calls may be nested at most {MAX_CALL_DEPTH} deep"
            )));
        }
        let variables = first_variables(input)?;
        let parent = Some(Parent {
            instance: caller.id,
            handle: wait.handle()?,
            depth,
        });
        let started_by = caller.started_by.clone();
        let child = self.start_instance(
            &definition,
            NewInstance {
                variables,
                business_key,
                started_by,
                parent,
                ..NewInstance::default()
            },
            failures,
        )?;
        if let Some(wait) = self.edit::<WaitRecord>(&Key::Wait(wait.id)) {
            wait.kind = WaitKind::Call { child: Some(child) };
        }
        // Not left for later, since a child that has ended already is first in line there.
        if let Some(name) = &call.id_variable {
            self.write_id(caller.id, wait.handle()?, name, child.to_string(), failures)?;
        }
        Ok(())
    }

    pub(super) fn return_to_parent(
        &mut self,
        child: &InstanceRecord,
        failures: Failures,
    ) -> Result {
        let Some(Parent {
            instance, handle, ..
        }) = child.parent
        else {
            return Ok(());
        };
        if child.state.ends_callers() {
            let reason = child.state.reason().cloned();
            let outermost = self.outermost_caller(child.parent).unwrap_or(instance);
            self.later(move |it| {
                it.advance_if_waiting(outermost, Input::Terminate { reason }, failures)
            });
            return Ok(());
        }
        let outcome = match (child.state.status(), child.state.fault()) {
            (InstanceState::Completed, _) => Ok(self.variables(child, None)?.into()),
            (_, Some(fault)) => Err(fault.clone()),
            _ => Err(Fault {
                name: "terminated".into(),
                message: child.state.reason().cloned(),
                data: Value::Null,
            }),
        };
        let (work, child) = (instance.work(handle.number()), child.id);
        self.later(move |transaction| {
            let Some(wait) = transaction.call_of(work, Some(child)) else {
                return Ok(());
            };
            transaction.remove::<WaitRecord>(&Key::Wait(work));
            // A migration of the caller may have changed the handle since the call.
            let handle = wait.handle()?;
            let input = match outcome {
                Ok(data) => Input::Complete { handle, data },
                Err(fault) => Input::Fault { handle, fault },
            };
            transaction.advance(instance, input, failures)
        });
        Ok(())
    }

    pub(crate) fn cancel_child(&mut self, child: Id) {
        let input = Input::Terminate {
            reason: Some("the call was canceled".into()),
        };
        self.later(move |transaction| {
            transaction.advance_if_waiting(child, input, Failures::Record)
        });
    }
}
