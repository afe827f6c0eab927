//! Where and why a BPMN instance ended, in Flowable's words.

use tabane_model::Program;
use tabane_model::program::NodeId;
use tabane_runtime::history::HistoryEvent;
use tabane_runtime::instances::{GetInstance, Instance, InstanceQuery};
use tabane_runtime::{Id, InstanceState, Result, Text};

use super::bpmn::{lacks_id, runs_beside, served_by};
use super::cancellations::{Cancellations, Cause, TERMINATED};
use super::replay;
use crate::api::conventions::*;

fn last_element(program: &Program, instance: &Instance) -> Option<NodeId> {
    program.find(&instance.first_and_last.as_ref()?[1])
}

/// The `endActivityId` and `deleteReason` of an instance. Only one that ended early needs any history read.
pub async fn ending(call: &Call, instance: &Instance) -> Result<Cause> {
    if let Some(cause) = early_end(call, instance).await? {
        return Ok(cause);
    }
    let program = call.outline(instance.definition).await?.program;
    let last = last_element(&program, instance).filter(|&node| {
        instance.state == InstanceState::Completed
            && !lacks_id(&program[node])
            && !runs_beside(&program, node)
    });
    Ok(Cause {
        element: last.map(|node| program[node].id.clone()),
        ..Cause::default()
    })
}

/// Why an activity was canceled.
pub async fn cancellation(call: &Call, instance: &Instance, number: u64) -> Result<Option<Cause>> {
    let mut canceled = Cancellations::read(call, instance).await?.canceled;
    let Some(canceled) = canceled.remove(&number) else {
        return Ok(None);
    };
    match canceled.cause {
        // How a called instance is said to have terminated depends on its caller.
        Some(cause) if cause.reason.as_deref() != Some(TERMINATED) => Ok(Some(cause)),
        _ => early_end(call, instance).await,
    }
}

async fn caller_of(call: &Call, instance: &Instance) -> Result<Option<(Instance, u64)>> {
    let Some((instance, number)) = instance.parent.zip(instance.parent_activity) else {
        return Ok(None);
    };
    Ok(found(call.get(GetInstance { instance }).await)?.map(|caller| (caller, number)))
}

/// What ended an instance before its time: an event of its own, or one of a caller.
async fn early_end(call: &Call, instance: &Instance) -> Result<Option<Cause>> {
    if let Some(cause) = own_early_end(call, instance).await? {
        return Ok(Some(cause));
    }
    let mut inner = instance.clone();
    while inner.state == InstanceState::Terminated {
        let mut canceled = None;
        let caller = caller_of(call, &inner).await?;
        if let Some((caller, number)) = &caller {
            canceled = Cancellations::read(call, caller)
                .await?
                .canceled
                .remove(number);
        }
        let Some(((caller, _), canceled)) = caller.zip(canceled) else {
            return Ok(inner.reason.map(|reason| Cause::new(None, reason)));
        };
        if let Some(cause) = canceled.cause {
            return Ok(Some(cause));
        }
        if let Some(mut cause) = own_early_end(call, &caller).await? {
            cause.element.take_if(|_| caller.fault.is_some());
            return Ok(Some(cause));
        }
        inner = caller;
    }
    Ok(None)
}

async fn own_early_end(call: &Call, instance: &Instance) -> Result<Option<Cause>> {
    if let Some(fault) = &instance.fault {
        // Of the instances that an error passes through, only the outermost names where it was thrown.
        let caller = caller_of(call, instance).await?;
        let thrower = match caller.is_some_and(|(caller, _)| caller.fault.is_some()) {
            true => None,
            false => thrower(call, instance.id).await?,
        };
        let reason = format!("ERROR_EVENT {}", fault.name);
        return Ok(Some(Cause::new(thrower.as_deref(), reason)));
    }
    if instance.state != InstanceState::Completed {
        // With `terminateAll`, the event may be that of any instance in the tree of calls.
        let named = |reason: &Text| {
            let event = reason
                .strip_prefix(TERMINATED)?
                .strip_prefix(" (")?
                .strip_suffix(')')?;
            Some(Cause::new(Some(event), reason.clone()))
        };
        return Ok(instance.reason.as_ref().and_then(named));
    }
    let program = call.outline(instance.definition).await?.program;
    let termination = last_element(&program, instance).and_then(|node| {
        Cause::of_termination(&program, &program[node], instance.parent.is_some())
    });
    if termination.is_some()
        && let Some((caller, number)) = caller_of(call, instance).await?
        && let Some(cause) = Cancellations::read(call, &caller)
            .await?
            .last_calls
            .remove(&number)
    {
        return Ok(Some(cause));
    }
    Ok(termination)
}

/// The element at which the fault of an instance arose, which may lie in one that it called.
async fn thrower(call: &Call, mut instance: Id) -> Result<Option<Text>> {
    loop {
        let mut origin = None;
        replay(call, instance, |entry| {
            if let HistoryEvent::Fault {
                activity, number, ..
            } = entry.event
            {
                origin = Some((activity, number));
            }
        })
        .await?;
        let Some((activity, number)) = origin else {
            return Ok(None);
        };
        let called = InstanceQuery {
            parent: Some(instance),
            state: Some(InstanceState::Faulted),
            ..InstanceQuery::default()
        };
        match call
            .all(called, |it| it.parent_activity == Some(number))
            .await?
            .pop()
        {
            Some(called) => instance = called.id,
            None => return Ok(Some(served_by(&activity).into())),
        }
    }
}
