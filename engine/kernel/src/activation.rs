//! One live instance of an activity.

use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_model::program::NodeId;

use crate::event::ActivityRecord;
use crate::state::{ActivityState, Fault};
use crate::step::Action;

/// A place in the arena. Slots are used again once their activation has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Slot(NonZeroU32);

impl Slot {
    pub const ROOT: Self = Self(NonZeroU32::MIN);

    pub fn from_index(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Names a live activity instance. It goes stale when that ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handle {
    pub(crate) slot: Slot,
    pub(crate) number: u64,
}

impl Handle {
    /// The activity's number, which is unique in its instance.
    pub fn number(self) -> u64 {
        self.number
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Activation {
    pub record: ActivityRecord,
    /// Leaves no history, so its children count as its parent's.
    pub hidden: bool,
    pub parent: Option<Slot>,
    /// The scope whose variables it sees. Under compensation that is not an ancestor's scope.
    pub scope: Option<Slot>,
    /// Its neighbours in its parent's children, or in a kept list. `next` also chains vacant slots.
    pub previous: Option<Slot>,
    pub next: Option<Slot>,
    /// The latest of its live children.
    pub children: Option<Slot>,
    /// The latest of what it keeps for later: snapshots to compensate, or collected values.
    pub kept: Option<Slot>,
    /// Its place among the repetitions of a `forEach`. In a graph, if not 0: the race that an event
    /// gateway has entered it for.
    pub position: u32,
    /// How many of the links that it awaits are known to be settled.
    pub settled_links: u32,
    /// The state in which it ends once its children have stopped.
    pub ending: Option<ActivityState>,
    /// An operator told it to go on without doing its work.
    pub skipped: bool,
    pub advance_scheduled: bool,
    /// The action that failed, and runs again when the incident is retried.
    pub stalled: Option<Action>,
    /// The activity inside it to which an operator moved the instance. The child on the way takes it over.
    pub destination: Option<NodeId>,
    pub frame: Frame,
}

impl Activation {
    pub fn new(record: ActivityRecord, frame: Frame) -> Self {
        Self {
            record,
            hidden: false,
            parent: None,
            scope: None,
            previous: None,
            next: None,
            children: None,
            kept: None,
            position: 0,
            settled_links: 0,
            ending: None,
            skipped: false,
            advance_scheduled: false,
            stalled: None,
            destination: None,
            frame,
        }
    }

    /// An entry of the arena that is no activity. Its number is 0, so no handle matches it.
    pub fn entry(frame: Frame) -> Self {
        Self::new(ActivityRecord::unstarted(NodeId::ROOT, 0), frame)
    }

    pub fn is_dead_path(&self) -> bool {
        self.record.state == ActivityState::Unomission
    }

    /// The state in which it leaves.
    pub fn outcome(&self) -> ActivityState {
        if self.skipped {
            ActivityState::Omitted
        } else {
            ActivityState::Completed
        }
    }

    pub fn is_waiting(&self) -> bool {
        matches!(
            self.frame,
            Frame::Waiting | Frame::Timer(_) | Frame::Listening(_)
        )
    }

    /// Whether the host has an open wait or incident for it.
    pub fn is_open(&self) -> bool {
        self.is_waiting() || self.stalled.is_some()
    }

    pub fn as_scope(&self) -> Option<&ScopeFrame> {
        match &self.frame {
            Frame::Scope(frame) => Some(frame),
            _ => None,
        }
    }

    /// Lets a scope that has started end without running any handler.
    pub fn stop_scope(&mut self) {
        if let Frame::Scope(scope) = &mut self.frame
            && scope.phase != Phase::Starting
        {
            scope.phase = Phase::Done;
        }
    }

    pub fn is_revived(&self) -> bool {
        self.as_scope().is_some_and(|scope| scope.revival.is_some())
    }

    /// The number that history shows as the parent of its children.
    pub fn number_as_parent(&self) -> u64 {
        if self.hidden {
            self.record.parent
        } else {
            self.record.number
        }
    }
}

/// What only one kind of activation needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Frame {
    #[default]
    Plain,
    Block(BlockFrame),
    ForEach(Box<ForEachFrame>),
    Graph(Vec<Join>),
    Scope(Box<ScopeFrame>),
    /// The host has been asked for something.
    Waiting,
    Timer(Alarm),
    /// The successor of a timer that has just fired.
    Rearming(Alarm),
    /// The wait has been withdrawn, and opens again when the activity next begins.
    Reopening(Option<Alarm>),
    /// A handler that cannot listen yet, for want of a correlation key or of the instance's first message.
    Dormant,
    /// What the wait ended with. It stays here until it has been applied, so an incident loses nothing.
    Answered(Box<Result<Value, Fault>>),
    /// A handler whose body has yet to start with this value.
    Triggered(Value),
    /// One value that a `forEach` has collected.
    Collected(Value),
    /// A place in the queue for the isolation lock.
    Queued(Handle),
    /// Like `Waiting`, for a signal whose name was worked out.
    Listening(Text),
    /// Listening for an event from inside the instance.
    Watching {
        /// Its condition was true when it was last tested.
        holds: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alarm {
    pub due: Timestamp,
    /// How often the timer had fired before this time.
    pub fired: u32,
}

/// A sequence or a flow. Its children's numbers are reserved together, and each is created in its turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlockFrame {
    pub next_child: u32,
    pub next_number: u64,
    pub links: Box<[LinkState]>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinkState {
    pub value: Option<bool>,
    /// The value that it takes if the isolated scope which it leaves succeeds.
    pub held: bool,
    /// After a move, the target may be waiting both on a dead path and in earnest.
    pub waiters: Vec<Handle>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ForEachFrame {
    /// The list, or the first number of the range.
    pub items: Cell,
    pub total: u32,
    pub started: u32,
    pub completed: u32,
    /// The completed repetitions that count towards `needed`.
    pub counted: u32,
    pub needed: Option<u32>,
    /// The completion condition has been met.
    pub satisfied: bool,
}

/// The tokens that wait at a gateway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Join {
    pub gateway: NodeId,
    /// One count for each incoming edge.
    pub tokens: Vec<u32>,
    pub edges_with_tokens: u32,
    pub total: u32,
    /// Once a complex gateway has fired, and until it resets: which edges brought a token for that.
    pub fired_by: Vec<bool>,
}

/// A value, or the id of the part that holds it because it is large.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cell {
    Inline(Value),
    Apart(u64),
}

impl Default for Cell {
    fn default() -> Self {
        Self::Inline(Value::Null)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ScopeFrame {
    pub phase: Phase,
    pub declared: Box<[Cell]>,
    pub undeclared: Option<Box<IndexMap<Text, Cell, RandomState>>>,
    pub keys: Box<[Option<CorrelationKey>]>,
    /// The fault that it took.
    pub fault: Option<Box<Fault>>,
    /// Its body completed, with no fault and no interruption.
    pub succeeded: bool,
    /// A handler has sent tokens along edges of its own, so the scope's edges are not taken.
    pub diverted: bool,
    /// Something began to listen before a correlation set that it uses had a key.
    pub has_early_listeners: bool,
    pub awaits_lock: bool,
    /// Set on a completed scope that has been brought back to be compensated.
    pub revival: Option<Revival>,
    pub times: Times,
}

/// What orders the compensation of scopes. Time is counted in the snapshots that have been kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times {
    pub started: u64,
    pub completed: u64,
    /// When it joined the list that it is in. A wrapper joins again after it was passed through.
    pub kept: u64,
    /// When the scope's own list was last searched for each target, which only later members can hold.
    pub searched: Vec<(Option<NodeId>, u64)>,
}

impl ScopeFrame {
    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.declared
            .iter()
            .chain(self.undeclared.iter().flat_map(|cells| cells.values()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CorrelationKey {
    pub text: Text,
    /// False in a snapshot, which remembers its keys but no longer holds them against other instances.
    pub claimed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Revival {
    /// In a wrapper that was revived only to reach a scope inside it, that scope.
    pub target: Option<NodeId>,
    /// Where in its kept list the search for the target goes on.
    pub next: Option<Slot>,
}

/// Where a scope is in its life. `activities::scope` has the transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Starting,
    Running,
    /// The body has ended, and event handlers that had begun may finish.
    Draining,
    /// An interrupting event handler has replaced the body.
    Interrupted,
    /// A fault has arrived, and the children are stopping.
    Catching,
    Handling,
    /// Canceled from outside, and the children are stopping.
    Terminating,
    /// Revived, and about to run its compensation.
    Compensating,
    /// Compensating its inner scopes, for want of a handler.
    Undoing,
    /// Ends as soon as it has no children.
    Done,
}

impl Phase {
    /// Whether a fault from a child goes to the scope's own handlers.
    pub fn is_normal_work(self) -> bool {
        matches!(self, Self::Running | Self::Draining | Self::Interrupted)
    }
}
