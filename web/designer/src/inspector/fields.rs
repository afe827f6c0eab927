//! Every field of the format: what it is called, and how it is edited.

use leptos::prelude::AnyView;

use super::controls::Control;
use crate::document::{Kind, Node, Slot};

#[derive(Clone, Copy)]
pub struct Field {
    /// A JSON pointer from whatever holds the field. Empty, it is the holder itself.
    pub path: &'static str,
    pub label: &'static str,
    pub input: Input,
    /// An example or the default, shown while the field is empty.
    pub hint: &'static str,
    /// Emptying the field does not remove it.
    pub required: bool,
    /// The field is under "More settings".
    pub advanced: bool,
}

pub type Fields = &'static [Field];

#[derive(Clone, Copy)]
pub enum Input {
    Typed(Format),
    /// A checkbox, with its default.
    Check(bool),
    /// Values and their labels. The first is the default.
    Select(&'static [(&'static str, &'static str)]),
    /// The id of another node.
    Reference,
    /// The noun for an item, the JSON of a new one, and its fields.
    List(&'static str, &'static str, Fields),
    /// A checkbox that adds this JSON and shows these fields.
    Optional(&'static str, Fields),
    /// Labels, JSON and fields of the forms that a value can take.
    OneOf(&'static [(&'static str, &'static str, Fields)]),
    /// The fields of a task's form, each with these settings.
    Form(Fields),
    /// An object of expressions.
    Map,
    /// Drawn by a part that is downloaded on demand.
    Custom(fn(Control) -> AnyView),
}

/// How typed text becomes a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Paragraph,
    Code,
    Duration,
    Whole,
    Number,
    /// A list with one text on each line.
    Lines,
}

use Format::*;
use Input::*;

pub const fn field(path: &'static str, label: &'static str, input: Input) -> Field {
    Field {
        path,
        label,
        input,
        hint: "",
        required: false,
        advanced: false,
    }
}

pub const fn typed(
    path: &'static str,
    label: &'static str,
    format: Format,
    hint: &'static str,
) -> Field {
    Field {
        hint,
        ..field(path, label, Typed(format))
    }
}

const fn check(path: &'static str, label: &'static str) -> Field {
    field(path, label, Check(false))
}

impl Field {
    pub const fn required(self) -> Self {
        Self {
            required: true,
            ..self
        }
    }

    pub const fn advanced(self) -> Self {
        Self {
            advanced: true,
            ..self
        }
    }

    pub const fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }
}

pub const CASE_CONDITION: Field = typed("/when", "Condition", Code, "amount > 1000").required();
pub const NEW_VARIABLE: &str = r#"{"name":""}"#;

#[rustfmt::skip]
pub const TYPES: &[(&str, &str)] = &[
    ("any", "Any"), ("string", "Text"), ("number", "Number"), ("integer", "Whole number"),
    ("boolean", "Yes or no"), ("date", "Date"), ("list", "List"), ("object", "Object"),
];

const NAME: Field = typed("/name", "Name", Text, "");
const IDENTITY: Fields = &[typed("/id", "Id", Code, "").required().advanced()];
const NOTE: Field = typed("/note", "Note", Paragraph, "For readers of the definition").advanced();

#[rustfmt::skip]
pub mod table {
    use super::*;

    const TYPE: Field = field("/type", "Type", Select(TYPES));
    const LABEL: Field = typed("/label", "Label", Text, "Shown in forms");
    pub const MESSAGE: Field = typed("/message", "Message", Text, "").required();
    const SIGNAL: Field = typed("/signal", "Signal", Text, "").required();
    const BUSINESS_KEY: Field = typed("/businessKey", "Business key", Text, "${order.id}").advanced();
    const EXCHANGE: Field = typed("/exchange", "Exchange of the reply", Code, "").advanced();
    const STARTS: Field = check("/start", "Starts the process");
    const WHEN: Field = typed("/when", "Condition", Code, "Always");
    const ENDS: [Field; 2] = [field("/from", "From", Reference).required(), field("/to", "To", Reference).required()];

    const WRITES: Input = List("Write", r#"{"to":"","value":""}"#, &[
        typed("/to", "Variable", Code, "total").required(),
        typed("/value", "Value", Code, "price * quantity").required(),
    ]);
    const OUTPUT: Field = field("/output", "Choose what is written to variables", Optional("[]", &[field("", "", WRITES)])).advanced();

    const ONE_VALUE: (&str, &str, Fields) = ("One value", r#""""#, &[typed("", "Value", Code, "order").required()]);
    const NAMED_VALUES: (&str, &str, Fields) = ("Named fields", "{}", &[field("", "", Map)]);
    const SOME_DATA: Input = OneOf(&[("None", "null", &[]), ONE_VALUE, NAMED_VALUES]);
    const DATA: Field = field("/data", "Data", SOME_DATA);
    pub const INPUT: Field = field("/input", "Input", OneOf(&[("All variables in scope", "null", &[]), ONE_VALUE, NAMED_VALUES])).advanced();

    pub const CORRELATION: [Field; 4] = [
        typed("/set", "Set", Code, "").required(),
        typed("/key", "Key", Code, "message.orderId").required(),
        field("/initiate", "The message", Select(&[("no", "Must match the key"), ("yes", "Gives the key"), ("join", "Gives or matches")])),
        check("/onResult", "Look at the result"),
    ];
    const fn correlate(fields: Fields) -> Field {
        field("/correlate", "Correlations", List("Correlation", r#"{"set":"","key":""}"#, fields)).advanced()
    }
    const CORRELATE: Field = correlate(&[CORRELATION[0], CORRELATION[1], CORRELATION[2]]);

    const fn timer([after, at, every, zone]: [&'static str; 4]) -> [Field; 4] {
        [
            typed(after, "After", Duration, "2 days"),
            typed(at, "At", Text, "2030-01-31T09:00:00Z"),
            typed(every, "Every", Duration, "1 hour, R3/PT10M or cron"),
            typed(zone, "Time zone of cron", Text, "UTC"),
        ]
    }
    pub const TIMER: (&str, &str, Fields) =
        ("Timer", r#"{"timer":{"after":"P1D"}}"#, &timer(["/timer/after", "/timer/at", "/timer/every", "/timer/zone"]));
    pub const ON_SIGNAL: (&str, &str, Fields) = ("Signal", r#"{"signal":""}"#, &[SIGNAL]);

    pub const ON_CONDITION: (&str, &str, Fields) = ("Condition", r#"{"condition":{"when":""}}"#, &[
        typed("/condition/when", "Condition", Code, "stock < 10").required(),
        check("/condition/onRequest", "Test it only on request"),
    ]);
    pub const ON_CHANGE: (&str, &str, Fields) = ("Change of a variable", r#"{"change":{"variable":""}}"#, &[
        typed("/change/variable", "Variable", Code, "").required(),
        field("/change/only", "When it is", Select(&[("", "Written"), ("created", "Given its first value"), ("updated", "Given another value")])),
    ]);
    const ESCALATION: Field = typed("/escalation", "Escalation", Text, "").required();
    pub const ON_ESCALATION: (&str, &str, Fields) = ("Escalation", r#"{"escalation":"*"}"#, &[ESCALATION]);
    pub const TOPIC: Field = typed("/topic", "Topic", Text, "").required();
    pub const REPLY_FAULT: Field = typed("/fault", "Answer with the fault", Text, "");
    const ORIGIN: Field = typed("/origin", "Type in its original notation", Text, "").advanced();
    const ID_VARIABLE: Field = typed("/idVariable", "Variable for its id", Code, "").advanced();
    const CATEGORY: Field = typed("/category", "Category", Text, "").advanced();
    const FORM_KEY: Field = typed("/formKey", "Form key", Text, "").advanced();
    const OF_SCOPE: Field = typed("/scope", "Id of the scope", Code, "");

    const BATCH: Field = field("/batch", "Batch like work together", Optional(r#"{"key":"true","max":10}"#, &[
        typed("/key", "Batch key", Code, "department").required(),
        typed("/max", "Most members", Whole, "").required(),
        typed("/min", "Fewest members", Whole, "1"),
        typed("/maxWait", "Longest wait for them", Duration, "1 hour"),
        check("/merge", "Merge the instances that join"),
    ]));

    pub const ACTIVITY: Fields = &[
        NOTE,
        typed("/join", "Join condition", Code, "Any incoming link is true").advanced(),
        field("/joinFailure", "If the join is false", Select(&[("", "As the container says"), ("skip", "Skip"), ("fault", "Throw joinFailure")])).advanced(),
        check("/hidden", "Leave out of history").advanced(),
        check("/keepHistory", "Keep in a history of outcomes").advanced(),
        ORIGIN,
    ];

    const START_FORM: Field = field("/input", "Start form", Select(&[("", "Not on it"), ("optional", "Optional"), ("required", "Required")]));
    const UNRECORDED: Field = check("/hidden", "Leave out of the history");
    pub const PLAIN_VARIABLE: [Field; 4] = [TYPE, LABEL, START_FORM, UNRECORDED];

    pub const SCOPE: Fields = &[
        field("/variables", "Variables", List("Variable", NEW_VARIABLE, &[
            typed("/name", "Name", Code, "amount").required(),
            TYPE,
            typed("/initial", "Initial value", Code, "null"),
            LABEL,
            START_FORM,
            UNRECORDED,
        ])),
        field("/correlationSets", "Correlation sets", List("Correlation set", r#"{"name":""}"#, &[
            typed("/name", "Name", Code, "order").required(),
            typed("/key", "Key", Code, "From a message"),
            check("/shared", "Instances may share a key"),
        ])).advanced(),
        check("/open", "Keep undeclared variables").advanced(),
        check("/captures", "Keep what is written inside it").advanced(),
        typed("/exchanges", "Exchanges of messages and replies", Lines, "One per line").advanced(),
        check("/exitOnStandardFault", "End the instance on a standard fault").advanced(),
        check("/isolated", "Isolate from other scopes").advanced(),
        field("/defaultCompensation", "Compensate inner scopes by default", Check(true)).advanced(),
    ];

    const PROCESS: Fields = &[
        NOTE,
        typed("/starterUsers", "Users who may start it", Lines, "Everyone; one per line").advanced(),
        typed("/starterGroups", "Groups who may start it", Lines, "Everyone; one per line").advanced(),
        field("/startTimers", "Start timers", List("Start timer", r#"{"every":"P1D"}"#, &timer(["/after", "/at", "/every", "/zone"]))).advanced(),
        field("/startEvents", "Start events", List("Start event", r#"{"message":""}"#, &[
            field("", "Event", OneOf(&[ON_MESSAGE, ON_SIGNAL, TIMER])),
            typed("/at", "Id of the first activity", Code, "The usual one"),
        ])).advanced(),
        typed("/unaddressedMessages", "Messages that need no address", Lines, "One per line").advanced(),
        CATEGORY,
        FORM_KEY,
        field("/history", "History", Select(&[("full", "Everything"), ("activities", "All but ended tasks"), ("tasks", "Outcomes and tasks"), ("instance", "Outcomes only"), ("none", "None")])).advanced(),
        field("/expressionErrors", "A failing expression is", Select(&[("incident", "An incident"), ("fault", "A fault")])).advanced(),
        field("/uncaughtFaults", "An unhandled fault", Select(&[("fault", "Ends the instance"), ("incident", "Is an incident")])).advanced(),
        field("/persistent", "Instances survive a restart", Check(true)).advanced(),
        check("/exclusiveReceives", "Two activities waiting for one message is a fault").advanced(),
        typed("/$schema", "JSON Schema address", Text, "").advanced(),
    ];

    const TASK: Fields = &[
        typed("/candidateGroups", "Groups", Lines, "managers; one per line"),
        typed("/assignee", "Assignee", Text, "A user, or ${expression}"),
        typed("/due", "Due", Duration, "2 days, or a date"),
        field("/form", "Form", Form(&[
            LABEL,
            typed("/name", "Name", Code, "approved").required(),
            TYPE,
            typed("/options", "Options", Lines, "One per line"),
            typed("/min", "Least", Number, ""),
            typed("/max", "Greatest", Number, ""),
            check("/required", "Required"),
        ])),
        BATCH,
        typed("/description", "Description", Paragraph, "May hold ${expressions}").advanced(),
        typed("/candidateUsers", "Users", Lines, "One per line").advanced(),
        typed("/owner", "Owner", Text, "").advanced(),
        field("/roles", "Other roles", List("Role", r#"{"role":""}"#, &[
            typed("/role", "Role", Text, "supervisor").required(),
            typed("/user", "User", Text, ""),
            typed("/group", "Group", Text, ""),
        ])).advanced(),
        check("/skipped", "Record it as done, and go on").advanced(),
        typed("/priority", "Priority", Text, "50").advanced(),
        typed("/title", "Title of each task", Text, "May hold ${expressions}").advanced(),
        CATEGORY,
        FORM_KEY,
        check("/openForm", "Accept answers that do not follow the form").advanced(),
        ID_VARIABLE,
        field("/input", "Local variables", SOME_DATA).advanced(),
        OUTPUT,
    ];

    const INVOKE: Fields = &[
        TOPIC,
        BATCH,
        INPUT,
        OUTPUT,
        typed("/timeout", "Timeout", Duration, "5 minutes").advanced(),
        typed("/retry/attempts", "Attempts", Whole, "3").advanced(),
        typed("/retry/delay", "First pause", Duration, "10 seconds").advanced(),
        typed("/retry/factor", "Growth of the pause", Number, "2").advanced(),
        typed("/retry/maxDelay", "Longest pause", Duration, "1 hour").advanced(),
        correlate(&CORRELATION),
    ];

    const FOR_EACH: Fields = &[
        field("", "Repeat over", OneOf(&[
            ("A list", r#"{"in":""}"#, &[typed("/in", "List", Code, "order.lines").required()]),
            ("A range", r#"{"from":"1","to":"10"}"#, &[
                typed("/from", "First number", Code, "").required(),
                typed("/to", "Last number", Code, "").required(),
            ]),
        ])),
        typed("/item", "Item variable", Code, ""),
        check("/parallel", "Run all at once"),
        field("/collect", "Collect a list of results", Optional(r#"{"value":"","to":""}"#, &[
            typed("/value", "Value of each", Code, "").required(),
            typed("/to", "Write the list to", Code, "").required(),
        ])),
        field("/counters", "Keep counts in variables", Optional(r#"{"completed":"","active":"","total":""}"#, &[
            typed("/completed", "Completed", Code, "").required(),
            typed("/active", "Active", Code, "").required(),
            typed("/total", "Total", Code, "").required(),
        ])).advanced(),
        typed("/index", "Index variable", Code, "").advanced(),
        typed("/completeWhen", "Complete when", Code, "completed >= 2").advanced(),
        typed("/completeAfter", "Complete after", Code, "All repetitions").advanced(),
        check("/successfulOnly", "Count successful repetitions only").advanced(),
    ];

    pub const INTERRUPTING: Fields = &[check("/interrupting", "Cancel the other work"), check("/lasting", "Start afresh on the next event").advanced()];

    pub fn of_kind(kind: Kind) -> Fields {
        match kind {
            Kind::Process => PROCESS,
            Kind::Task => TASK,
            Kind::Invoke => INVOKE,
            Kind::ForEach => FOR_EACH,
            Kind::While => const { &[
                typed("/condition", "Condition", Code, "!approved").required(),
                field("/test", "Test it", Select(&[("before", "Before each round"), ("after", "After each round")])),
            ] },
            Kind::Assign => const { &[field("/set", "Writes", WRITES).required(), typed("/run", "Expressions to run", Lines, "One per line").advanced()] },
            Kind::Wait => const { &[field("", "Wait for", OneOf(&[TIMER, ON_SIGNAL, ON_CONDITION, ON_CHANGE])), OUTPUT] },
            Kind::Receive => &[MESSAGE, STARTS, EXCHANGE, CORRELATE, OUTPUT],
            Kind::Reply => &[MESSAGE, DATA, REPLY_FAULT, EXCHANGE, CORRELATE],
            Kind::Send => const { &[MESSAGE, DATA, BUSINESS_KEY, check("/local", "To this instance itself").advanced(), CORRELATE] },
            Kind::Signal => const { &[SIGNAL, DATA, check("/local", "Reach this instance only"),
                field("/delivery", "This instance hears it", Select(&[("later", "Once all branches wait"), ("settled", "Once the others wait"), ("now", "At once")])).advanced(),
            ] },
            Kind::Escalate => &[ESCALATION, DATA],
            Kind::Break => const { &[OF_SCOPE.hint("The process")] },
            Kind::Pick => &[STARTS],
            Kind::Function => const { &[typed("/function", "Function", Text, "").required(), INPUT, OUTPUT] },
            Kind::Call => const { &[
                typed("/process", "Process id", Text, "").required(),
                field("/input", "Input", SOME_DATA),
                field("/output", "Writes from the result", WRITES),
                BUSINESS_KEY,
                check("/outputSeesCalled", "Writes name its variables directly").advanced(),
                check("/keepsAll", "Keep all its variables").advanced(),
                check("/sameDeployment", "Prefer the version deployed with this one").advanced(),
                ID_VARIABLE,
            ] },
            Kind::Throw => const { &[
                typed("/fault", "Fault", Text, "").required(),
                typed("/message", "Explanation", Text, "May hold ${expressions}"),
                typed("/data", "Data", Code, ""),
            ] },
            Kind::Compensate => const { &[field("/target", "Undo", Reference).hint("Everything, last first"), check("/parallel", "Undo all at once").advanced(), OF_SCOPE.advanced()] },
            Kind::Exit => const { &[typed("/reason", "Reason", Text, "May hold ${expressions}"), check("/callers", "End its callers too").advanced()] },
            Kind::Graph => const { &[field("/start", "Start nodes", List("Start node", r#""""#, START_NODE)).advanced()] },
            Kind::Gateway => const { &[
                field("/type", "Type", Select(&[
                    ("exclusive", "Exclusive"), ("parallel", "Parallel"), ("inclusive", "Inclusive"), ("event", "First event"), ("complex", "Complex"),
                ])).required(),
                typed("/tokens", "Parallel: tokens to wait for", Whole, "One on each edge").advanced(),
                check("/drain", "Inclusive: take all tokens at once").advanced(),
                typed("/when", "Complex: fires when", Code, "activationCount >= 1").advanced(),
            ] },
            Kind::Case => &[CASE_CONDITION],
            Kind::Event => const { &[
                field("", "Event", OneOf(&[TIMER, ON_MESSAGE, ON_SIGNAL, ON_CONDITION, ON_CHANGE, ON_ESCALATION])),
                ORIGIN,
                typed("/variable", "Variable for its data", Code, "").advanced(),
                OUTPUT,
                EXCHANGE,
                CORRELATE,
            ] },
            Kind::Fault => const { &[typed("/fault", "Fault", Text, "Any fault"), typed("/variable", "Variable for the fault", Code, ""),
                check("/cancelable", "Stop if its scope is canceled").advanced(), ORIGIN] },
            Kind::Link => &[WHEN, ENDS[0], ENDS[1]],
            Kind::Edge => const { &[ENDS[0], ENDS[1], WHEN, check("/default", "Only if no other edge is taken"), check("/hidden", "Leave out of history").advanced()] },
            Kind::Switch | Kind::Flow | Kind::Scope | Kind::Sequence | Kind::Rethrow | Kind::Empty => &[],
            Kind::Otherwise | Kind::Compensation | Kind::Termination => &[],
        }
    }
    const START_NODE: Fields = &[field("", "Node", Reference).required()];
    const ON_MESSAGE: (&str, &str, Fields) = ("Message", r#"{"message":""}"#, &[MESSAGE]);
}

/// The fields of a node, in the order in which they are shown.
pub fn of(node: &Node) -> impl Iterator<Item = &'static Field> + use<> {
    let kind = node.kind;
    let groups: [(bool, Fields); 6] = [
        (kind.has_id(), &[NAME]),
        (matches!(kind, Kind::Scope | Kind::Process), table::SCOPE),
        (true, table::of_kind(kind)),
        (node.slot == Slot::OnEvent, table::INTERRUPTING),
        (kind.has_id(), IDENTITY),
        (kind.is_activity(), table::ACTIVITY),
    ];
    groups
        .into_iter()
        .filter(|(applies, _)| *applies)
        .flat_map(|(_, fields)| fields)
}
