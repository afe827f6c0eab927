//! What a node can be, and where it can sit in its parent.

/// An activity, or one of the other things that can be selected: the process, an arm or a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Task,
    Invoke,
    Switch,
    Flow,
    While,
    ForEach,
    Scope,
    Sequence,
    Assign,
    Wait,
    Receive,
    Reply,
    Send,
    Signal,
    Pick,
    Function,
    Call,
    Throw,
    Rethrow,
    Escalate,
    Compensate,
    Break,
    Exit,
    Empty,
    Graph,
    Gateway,
    Process,
    Case,
    Otherwise,
    Event,
    Fault,
    Compensation,
    Termination,
    Link,
    Edge,
}

/// A row of the palette.
pub struct About {
    pub kind: Kind,
    /// The name in files, which is also the name of the icon.
    pub name: &'static str,
    pub label: &'static str,
    pub purpose: &'static str,
    /// The JSON of a new one. A value of `"$id"` starts as the id, and follows it.
    pub template: &'static str,
}

const fn about(
    kind: Kind,
    name: &'static str,
    label: &'static str,
    purpose: &'static str,
    template: &'static str,
) -> About {
    About {
        kind,
        name,
        label,
        purpose,
        template,
    }
}

/// In the order of [`Kind`].
#[rustfmt::skip]
static KINDS: [About; 35] = [
    about(Kind::Task, "task", "Task", "Work for a person", "{}"),
    about(Kind::Invoke, "invoke", "Service call", "A job for a service, with retries", r#"{"topic":"$id"}"#),
    about(Kind::Switch, "switch", "Switch", "Decide between ways by condition", r#"{"cases":[{"when":"true"}]}"#),
    about(Kind::Flow, "flow", "Parallel flow", "Run branches at the same time", r#"{"branches":[{},{}]}"#),
    about(Kind::While, "while", "While loop", "Repeat while a condition is true", r#"{"condition":"false"}"#),
    about(Kind::ForEach, "forEach", "For each", "Repeat over a list or a range", r#"{"in":"[]","item":"item"}"#),
    about(Kind::Scope, "scope", "Scope", "Give steps their own variables and handlers", "{}"),
    about(Kind::Sequence, "sequence", "Sequence", "Group steps that run in order", "{}"),
    about(Kind::Assign, "assign", "Set variables", "Compute and write values", r#"{"set":[{"to":"","value":""}]}"#),
    about(Kind::Wait, "wait", "Wait", "Pause for a timer or a signal", r#"{"timer":{"after":"PT1H"}}"#),
    about(Kind::Receive, "receive", "Receive", "Wait for a message", r#"{"message":"$id"}"#),
    about(Kind::Reply, "reply", "Reply", "Answer a message that was received", r#"{"message":""}"#),
    about(Kind::Send, "send", "Send", "Send a message to another process", r#"{"message":"$id"}"#),
    about(Kind::Signal, "signal", "Signal", "Tell everything that is listening", r#"{"signal":"$id"}"#),
    about(Kind::Pick, "pick", "First event", "Take the first of several messages or timers",
        r#"{"branches":[{"message":"$id"},{"timer":{"after":"P1D"}}]}"#),
    about(Kind::Function, "function", "Function", "Call a function of the host", r#"{"function":"$id"}"#),
    about(Kind::Call, "call", "Call process", "Run another process and wait for it", r#"{"process":"$id"}"#),
    about(Kind::Throw, "throw", "Throw fault", "Raise a business fault", r#"{"fault":"$id"}"#),
    about(Kind::Rethrow, "rethrow", "Rethrow", "Pass on the fault that is being handled", "{}"),
    about(Kind::Escalate, "escalate", "Escalate", "Tell a handler further out, and go on", r#"{"escalation":"$id"}"#),
    about(Kind::Compensate, "compensate", "Compensate", "Undo completed steps", "{}"),
    about(Kind::Break, "break", "Finish early", "Cancel the rest of a scope, and complete it", "{}"),
    about(Kind::Exit, "exit", "Exit", "End the instance at once", "{}"),
    about(Kind::Empty, "empty", "Do nothing", "Hold a place", "{}"),
    about(Kind::Graph, "graph", "Graph", "Nodes joined freely by edges", "{}"),
    about(Kind::Gateway, "gateway", "Gateway", "Split or join the tokens of a graph", r#"{"type":"exclusive"}"#),
    about(Kind::Process, "process", "Process", "The outermost scope", "{}"),
    about(Kind::Case, "case", "Case", "The first case that is true runs", r#"{"when":"true"}"#),
    about(Kind::Otherwise, "otherwise", "Otherwise", "Runs if no case is true", "{}"),
    about(Kind::Event, "onEvent", "Event handler", "Reacts to a timer, a message or a signal", r#"{"message":"$id"}"#),
    about(Kind::Fault, "onFault", "Fault handler", "Takes over after a fault", "{}"),
    about(Kind::Compensation, "onCompensate", "Compensation handler", "Undoes the activity after it has completed", "{}"),
    about(Kind::Termination, "onTerminate", "Termination handler", "Runs when the activity is canceled from outside", "{}"),
    about(Kind::Link, "link", "Link", "Holds one activity back until another has ended", "{}"),
    about(Kind::Edge, "edge", "Edge", "A way for tokens from one node to another", "{}"),
];

impl Kind {
    pub fn about(self) -> &'static About {
        &KINDS[self as usize]
    }

    /// The JSON of a new activity of this kind.
    pub fn template(self) -> serde_json::Value {
        let mut json = super::parse(self.about().template);
        json["kind"] = self.about().name.into();
        json
    }

    pub fn activities() -> impl Iterator<Item = Kind> {
        KINDS
            .iter()
            .map(|about| about.kind)
            .filter(|kind| kind.is_activity())
    }

    pub fn is_activity(self) -> bool {
        (self as usize) < Self::Process as usize
    }

    pub fn is_connection(self) -> bool {
        matches!(self, Self::Link | Self::Edge)
    }

    pub fn takes_handlers(self) -> bool {
        self.is_activity() || self == Self::Process
    }

    /// In a file, these arms are just the activity that they hold.
    pub fn is_transparent(self) -> bool {
        matches!(
            self,
            Self::Otherwise | Self::Compensation | Self::Termination
        )
    }

    pub fn has_id(self) -> bool {
        !self.is_transparent() && self != Self::Case
    }

    pub fn slots(self) -> impl Iterator<Item = Slot> {
        let content: &[Slot] = match self {
            Self::Sequence => &[Slot::Steps],
            Self::Flow => &[Slot::Branches, Slot::Links],
            Self::Switch => &[Slot::Cases, Slot::Otherwise],
            Self::Pick => &[Slot::Events],
            Self::Graph => &[Slot::Nodes, Slot::Edges],
            Self::While | Self::ForEach | Self::Scope => &[Slot::Body],
            _ if self.is_activity() || self.is_connection() => &[],
            _ => &[Slot::Body],
        };
        let handlers: &[Slot] = if self.takes_handlers() {
            &Slot::HANDLERS
        } else {
            &[]
        };
        content.iter().chain(handlers).copied()
    }
}

/// The field of its parent that holds a node. Children are kept in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Root,
    Body,
    Steps,
    Branches,
    Cases,
    Otherwise,
    /// The branches of a pick.
    Events,
    Nodes,
    Edges,
    Links,
    OnEvent,
    OnFault,
    OnCompensate,
    OnTerminate,
}

impl Slot {
    const HANDLERS: [Slot; 4] = [
        Self::OnEvent,
        Self::OnFault,
        Self::OnCompensate,
        Self::OnTerminate,
    ];

    pub fn field(self) -> &'static str {
        match self {
            Self::Root => "",
            Self::Body => "body",
            Self::Steps => "steps",
            Self::Branches | Self::Events => "branches",
            Self::Cases => "cases",
            Self::Otherwise => "otherwise",
            Self::Nodes => "nodes",
            Self::Edges => "edges",
            Self::Links => "links",
            Self::OnEvent => "onEvent",
            Self::OnFault => "onFault",
            Self::OnCompensate => "onCompensate",
            Self::OnTerminate => "onTerminate",
        }
    }

    /// The kind of whatever sits here, or `None` where any activity may.
    pub fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Body | Self::Steps | Self::Branches | Self::Nodes => return None,
            Self::Root => Kind::Process,
            Self::Cases => Kind::Case,
            Self::Otherwise => Kind::Otherwise,
            Self::Events | Self::OnEvent => Kind::Event,
            Self::Edges => Kind::Edge,
            Self::Links => Kind::Link,
            Self::OnFault => Kind::Fault,
            Self::OnCompensate => Kind::Compensation,
            Self::OnTerminate => Kind::Termination,
        })
    }

    pub fn is_list(self) -> bool {
        !matches!(self, Self::Root | Self::Body) && !self.kind().is_some_and(Kind::is_transparent)
    }

    pub fn is_handler(self) -> bool {
        self >= Self::OnEvent
    }

    /// The designer keeps these filled, with an empty sequence if need be, so that there is a gap to add to.
    pub fn is_always_filled(self) -> bool {
        matches!(self, Self::Body | Self::Otherwise)
    }
}
