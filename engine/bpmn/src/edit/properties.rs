//! The properties that a form can offer, and where each is in the file.

use tabane_xml::Element;

use crate::{Bpmn, File};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Text,
    /// Text that may have several lines.
    Lines,
    /// An expression or an identifier, with an example.
    Code(&'static str),
    /// A name that other things depend on, so that it is set once it is complete and not while it is typed.
    Name,
    /// `true` or `false`, and what holds if the file does not say.
    Flag(bool),
    /// Values with their titles.
    Choice(&'static [(&'static str, &'static str)]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub section: &'static str,
    pub label: &'static str,
    /// The children that lead to it, and then its `@attribute` if it is one. `f:` marks a name of Flowable's, and
    /// `t:` one of ours. A path that starts with `#` is of a property that has no one place.
    pub path: &'static str,
    pub input: Input,
    /// The ends of the names of the elements that have it. `*` is any, and `Activity` any activity.
    owners: &'static str,
}

const JOBS: &str = "serviceTask sendTask businessRuleTask";
const BATCHED: &str = "userTask serviceTask sendTask businessRuleTask";
const REPEATS: &[(&str, &str)] = &[
    ("", "Once"),
    ("loop", "While a condition holds"),
    ("parallel", "For each, all at once"),
    ("sequential", "For each, in turn"),
];

type Row = (&'static str, &'static str, Input, &'static str);

use Input::{Choice, Code, Flag, Lines, Name, Text};

#[rustfmt::skip]
const SECTIONS: [(&str, &[Row]); 6] = [
    ("", &[
        ("Name", "@name", Text, "Activity Event Gateway Flow process participant lane Reference dataObject dataInput dataOutput collaboration"),
        ("Text", "text", Text, "textAnnotation"),
        ("Name", "@categoryValueRef", Name, "group"),
        ("Executable", "@isExecutable", Flag(true), "process"),
        ("Condition", "conditionExpression", Code("${amount > 1000}"), "sequenceFlow"),
        ("Taken if no other is", "#default", Flag(false), "sequenceFlow"),
        ("Assignee", "@f:assignee", Code("${initiator}"), "userTask"),
        ("Candidate groups", "@f:candidateGroups", Code("managers, finance"), "userTask"),
        ("Candidate users", "@f:candidateUsers", Code(""), "userTask"),
        ("Due", "@f:dueDate", Code("P2D"), "userTask"),
        ("Topic for workers", "@f:topic", Code("payments"), JOBS),
        ("Expression", "@f:expression", Code(""), JOBS),
        ("Result variable", "@f:resultVariable", Code(""), "serviceTask sendTask businessRuleTask scriptTask"),
        ("Language", "@scriptFormat", Code("juel"), "scriptTask"),
        ("Script", "script", Code(""), "scriptTask"),
        ("Message", "@messageRef", Name, "receiveTask sendTask messageFlow"),
        ("Process to call", "@calledElement", Code(""), "callActivity"),
        ("Pass all variables", "@f:inheritVariables", Flag(false), "callActivity"),
        ("Finish when", "completionCondition", Code(""), "adHocSubProcess"),
        ("Go on when", "activationCondition", Code(""), "complexGateway"),
        ("After", "timerEventDefinition/timeDuration", Code("PT1H"), "Event"),
        ("Or at", "timerEventDefinition/timeDate", Code("2030-01-31T09:00:00Z"), "Event"),
        ("Or every", "timerEventDefinition/timeCycle", Code("R3/P1D"), "Event"),
        ("Message", "messageEventDefinition/@messageRef", Name, "Event"),
        ("Signal", "signalEventDefinition/@signalRef", Name, "Event"),
        ("Error code", "errorEventDefinition/@errorRef", Name, "Event"),
        ("Escalation code", "escalationEventDefinition/@escalationRef", Name, "Event"),
        ("Condition", "conditionalEventDefinition/condition", Code("${stock < 10}"), "Event"),
        ("Link", "linkEventDefinition/@name", Text, "Event"),
        ("Id of the activity to undo", "compensateEventDefinition/@activityRef", Code(""), "endEvent ThrowEvent"),
        ("Interrupts", "@cancelActivity", Flag(true), "boundaryEvent"),
        ("Interrupts", "@isInterrupting", Flag(true), "startEvent"),
    ]),
    ("Repetition", &[
        ("Runs", "#repeats", Choice(REPEATS), "Activity"),
        ("Repeat while", "standardLoopCharacteristics/loopCondition", Code("${!approved}"), "Activity"),
        ("Test before the first run", "standardLoopCharacteristics/@testBefore", Flag(false), "Activity"),
        ("Most runs", "standardLoopCharacteristics/@loopMaximum", Code(""), "Activity"),
        ("Collection", "multiInstanceLoopCharacteristics/@f:collection", Code("${items}"), "Activity"),
        ("Variable for each item", "multiInstanceLoopCharacteristics/@f:elementVariable", Code("item"), "Activity"),
        ("Or number of runs", "multiInstanceLoopCharacteristics/loopCardinality", Code("3"), "Activity"),
        ("Finish early when", "multiInstanceLoopCharacteristics/completionCondition", Code(""), "Activity"),
    ]),
    ("Batch", &[
        ("Batch key", "@t:batchKey", Code("${region}"), BATCHED),
        ("Most in a batch", "@t:batchMax", Code("20"), BATCHED),
        ("Fewest in a batch", "@t:batchMin", Code(""), BATCHED),
        ("Longest wait", "@t:batchMaxWait", Code("PT4H"), BATCHED),
        ("Merge batches", "@t:batchMerge", Flag(false), BATCHED),
    ]),
    ("Java", &[
        ("Class", "@f:class", Code(""), JOBS),
        ("Delegate expression", "@f:delegateExpression", Code(""), JOBS),
        ("Kind of task", "@f:type", Code(""), JOBS),
    ]),
    ("Execution", &[
        ("Form key", "@f:formKey", Code(""), "userTask startEvent"),
        ("Priority", "@f:priority", Code("50"), "userTask"),
        ("Category", "@f:category", Text, "userTask"),
        ("Variable for who started it", "@f:initiator", Code("initiator"), "startEvent"),
        ("Groups that may start it", "@f:candidateStarterGroups", Code(""), "process"),
        ("Users who may start it", "@f:candidateStarterUsers", Code(""), "process"),
        ("Business key", "@f:businessKey", Code(""), "callActivity"),
        ("Skip when", "@f:skipExpression", Code(""), "userTask serviceTask scriptTask sequenceFlow"),
        ("Asynchronous", "@f:async", Flag(false), "Activity Gateway"),
        ("Retries", "extensionElements/f:failedJobRetryTimeCycle", Code("R3/PT10M"), "serviceTask sendTask businessRuleTask scriptTask"),
        ("Only for compensation", "@isForCompensation", Flag(false), "Activity"),
    ]),
    ("About", &[
        ("Id", "@id", Name, "*"),
        ("Documentation", "documentation", Lines, "*"),
    ]),
];

pub(super) fn is_owner(owners: &str, kind: &str) -> bool {
    let is_activity = ["ask", "Activity", "Process", "transaction"]
        .iter()
        .any(|end| kind.ends_with(end));
    owners
        .split(' ')
        .any(|owner| owner == "*" || kind.ends_with(owner) || (owner == "Activity" && is_activity))
}

impl Property {
    /// Whether elements of this name have it.
    pub(super) fn suits(&self, kind: &str) -> bool {
        is_owner(self.owners, kind)
    }
}

/// Whether a child makes its parent what it is, so that no property creates or removes it.
pub(super) fn is_defining(child: &str) -> bool {
    child.ends_with("EventDefinition") || child.ends_with("LoopCharacteristics")
}

/// The properties of an element as it is now, section by section.
pub fn properties<'a>(
    file: &File<'a>,
    element: Element<'a>,
) -> impl Iterator<Item = Property> + use<> {
    let all = SECTIONS.into_iter().flat_map(|(section, rows)| {
        rows.iter()
            .map(move |&(label, path, input, owners)| Property {
                section,
                label,
                path,
                input,
                owners,
            })
    });
    let may_choose = |it: Element| {
        it.is_activity()
            || matches!(
                it.kind(),
                "exclusiveGateway" | "inclusiveGateway" | "complexGateway"
            )
    };
    let applies = |property: &Property| match (property.path, property.path.split_once('/')) {
        ("#default", _) => file.follow(element, "sourceRef").is_some_and(may_choose),
        ("#repeats", _) => !element.is_event_sub_process(),
        ("@isInterrupting", _) => element.parent().is_some_and(Bpmn::is_event_sub_process),
        (_, Some((first, _))) if is_defining(first) => {
            super::values::child(file, element, first).is_some()
        }
        _ => true,
    };
    all.filter(|it| it.suits(element.kind()))
        .filter(applies)
        .collect::<Vec<_>>()
        .into_iter()
}
