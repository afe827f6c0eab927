use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::*;

/// One step of a process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[read(Activity)]
pub struct Activity {
    /// Unique in the definition. History and migration know the activity by it.
    pub id: String,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Free text for readers of the definition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// A condition over the ids of the incoming links. By default one true link is enough.
    #[serde(default, skip_serializing_if = "is_default")]
    pub join: Option<Expression>,
    /// What a false join leads to, here and in nested activities. By default the activity is skipped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub join_failure: Option<JoinFailure>,
    /// Leaves the activity out of history. It is for wrappers that only give structure.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Keeps the activity in history where the process's `history` is `instance` or `tasks`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep_history: bool,
    /// What it is called in the notation that it came from, such as BPMN's `startEvent`. With an origin,
    /// the part of the id before a `/` names the element that it serves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<String>,
    #[serde(flatten)]
    pub kind: Kind,
    /// On any kind but a scope, handlers act as if a scope were wrapped around the activity.
    #[serde(flatten)]
    pub handlers: Handlers,
}

/// What an activity does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Kind {
    Sequence(Sequence),
    Flow(Flow),
    Switch(Switch),
    While(While),
    ForEach(Box<ForEach>),
    Pick(Pick),
    Scope(Scope),
    Graph(Graph),
    Gateway(Gateway),
    Receive(Receive),
    Reply(Box<Reply>),
    Send(SendMessage),
    Signal(Signal),
    Wait(Wait),
    Invoke(Box<Invoke>),
    Function(Function),
    Task(Box<Task>),
    Call(Call),
    Assign(Assign),
    Throw(Throw),
    /// Throws again the fault that the enclosing fault handler took.
    Rethrow,
    Escalate(Escalate),
    Compensate(Compensate),
    Break(Break),
    Exit(Exit),
    /// Does nothing.
    #[default]
    Empty,
}

/// Lists the directly nested activities, for either kind of reference.
macro_rules! children {
    ($activity:ident, $as_deref:ident, $as_ref:ident $(, $mutable:tt)?) => {{
        let mut children = Vec::new();
        match &$($mutable)? $activity.kind {
            Kind::Sequence(Sequence { steps: list })
            | Kind::Flow(Flow { branches: list, .. })
            | Kind::Graph(Graph { nodes: list, .. }) => children.extend(list),
            Kind::Switch(Switch { cases, otherwise }) => {
                for Case { body, .. } in cases {
                    children.push(body);
                }
                children.extend(otherwise.$as_deref());
            }
            Kind::While(While { body, .. }) | Kind::Scope(Scope { body, .. }) => {
                children.push(&$($mutable)? **body);
            }
            Kind::ForEach(for_each) => children.push(&$($mutable)? for_each.body),
            Kind::Pick(Pick { branches, .. }) => {
                for branch in branches {
                    children.extend(branch.body.$as_ref());
                }
            }
            _ => {}
        }
        for handler in &$($mutable)? $activity.handlers.on_fault {
            children.extend(handler.body.$as_ref());
        }
        for handler in &$($mutable)? $activity.handlers.on_event {
            children.extend(handler.body.$as_ref());
        }
        children.extend($activity.handlers.on_compensate.$as_deref());
        children.extend($activity.handlers.on_terminate.$as_deref());
        children.into_iter()
    }};
}

impl Activity {
    /// Every directly nested activity in the order of the file, the bodies of handlers included.
    pub fn children(&self) -> std::vec::IntoIter<&Activity> {
        children!(self, as_deref, as_ref)
    }

    /// The same activities as [`children`](Self::children), to change.
    pub fn children_mut(&mut self) -> std::vec::IntoIter<&mut Activity> {
        children!(self, as_deref_mut, as_mut, mut)
    }

    pub fn new(id: impl Into<String>, kind: Kind) -> Self {
        Self {
            id: id.into(),
            kind,
            ..Self::default()
        }
    }
}
