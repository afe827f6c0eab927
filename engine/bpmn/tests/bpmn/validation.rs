//! Each rule as a small file and what is said about it.
//!
//! In a file, `{a>b}` is a sequence flow with the id `a-b`, and `{timer}` is a complete event definition.
//! An expected diagnostic is its severity, its code and a part of its message.

use tabane_bpmn::{File, Report, parse, validate};
use tabane_model::{Diagnostic, Severity};

const FLOWABLE: &str = "xmlns:x='http://flowable.org/bpmn'";
const CAMUNDA: &str = "xmlns:x='http://camunda.org/schema/1.0/bpmn'";

const SHARED: &str = "
    <itemDefinition id='text' structureRef='string'/><itemDefinition id='alike' structureRef='string'/>
    <itemDefinition id='number' structureRef='int'/>
    <message id='m' name='m' itemRef='text'/><signal id='sig' name='sig' structureRef='number'/>
    <error id='err'/><escalation id='esc'/>
    <interface name='i'><operation id='op' name='op'>
      <inMessageRef>m</inMessageRef><outMessageRef>m</outMessageRef>
    </operation></interface>";

fn expand(text: &str) -> String {
    let mut parts = text.split('{');
    let mut xml = parts.next().unwrap().to_owned();
    for part in parts {
        let (short, rest) = part.split_once('}').unwrap();
        let (attributes, content) = match short {
            "message" => ("messageRef='m'", ""),
            "signal" => ("signalRef='sig'", ""),
            "error" => ("errorRef='err'", ""),
            "escalation" => ("escalationRef='esc'", ""),
            "link" => ("name='l'", ""),
            "timer" => ("", "<timeDuration>PT1M</timeDuration>"),
            "conditional" => ("", "<condition>ready</condition>"),
            _ => ("", ""),
        };
        xml += &match short.split_once('>') {
            Some((a, b)) => format!("<sequenceFlow id='{a}-{b}' sourceRef='{a}' targetRef='{b}'/>"),
            None => {
                format!("<{short}EventDefinition {attributes}>{content}</{short}EventDefinition>")
            }
        };
        xml += rest;
    }
    xml
}

fn diagnose(declarations: &str, content: &str) -> Vec<Diagnostic> {
    let xml = format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='urn:test' \
         {declarations}>{}{SHARED}</definitions>",
        expand(content)
    );
    let document = parse(xml.as_bytes()).unwrap();
    let mut report = Report::default();
    validate(&File::new(&document), &mut report);
    report.finish()
}

/// A process with two tasks, `a` and `b`, for flows to lead from and to.
fn process(content: &str) -> String {
    format!("<process id='p' isExecutable='true'><task id='a'/><task id='b'/>{content}</process>")
}

/// `expected` is empty, or the only diagnostic.
#[track_caller]
fn check(declarations: &str, content: &str, expected: &str) {
    let found = diagnose(declarations, content);
    let fits = match (&found[..], expected.split_once(": ")) {
        ([], None) => true,
        ([one], Some((head, part))) => {
            let severity = format!("{:?}", one.severity).to_lowercase();
            head == format!("{severity} {}", one.code)
                && one.message.contains(part)
                && one.suggestion.is_some()
        }
        _ => false,
    };
    assert!(fits, "{content}\nexpected {expected:?}, found {found:#?}");
}

/// A table has a file on each line. A line that starts with `=` says what is expected of the lines after it.
fn each(table: &str, check: impl Fn(&str, &str)) {
    let mut expected = "";
    for line in table.lines().map(str::trim).filter(|it| !it.is_empty()) {
        match line.strip_prefix('=') {
            Some(" valid") => expected = "",
            Some(text) => expected = text.trim(),
            None => check(line, expected),
        }
    }
}

fn in_process(table: &str) {
    each(table, |content, expected| {
        check("", &process(content), expected)
    });
}

#[test]
fn schema() {
    in_process("
        = error invalid-bpmn: is not allowed in <process> `p`
        <usertask id='t'/>
        <Activity id='t'/>
        <message id='t'/>
        <x:note xmlns:x='urn:x'/>
        <implicitThrowEvent id='t'/>
        <subChoreography id='t' initiatingParticipantRef='x:q'><participantRef>x:q</participantRef></subChoreography>
        = error invalid-bpmn: is a second loop characteristics
        <task id='t'><standardLoopCharacteristics/><standardLoopCharacteristics/></task>
        = error invalid-bpmn: has no <outputSet>
        <task id='t'><ioSpecification><inputSet/></ioSpecification></task>
        = error invalid-bpmn: has no `targetRef`
        <sequenceFlow sourceRef='a'/>
        = error invalid-bpmn: has no `id`
        <task/>
        = error invalid-bpmn: contains the text `oops`
        <task id='t'> oops </task>
        = error invalid-bpmn: cannot have the attribute `assignee`
        <userTask id='t' assignee='kim'/>
        = warning invalid-bpmn: cannot have the attribute `scriptFormat`
        <serviceTask id='t' scriptFormat='groovy'/>
        = error invalid-bpmn: cannot have `1%` as its
        <task id='1%'/>
        <task id='t' isForCompensation='1%'/>
        <task id='t' startQuantity='1%'/>
        <serviceTask id='t' implementation='1%'/>
        <adHocSubProcess id='t' ordering='1%'><task id='u'/></adHocSubProcess>
        = error invalid-bpmn: has both a <resourceRef>
        <task id='t'><performer><resourceRef>x:r</resourceRef><resourceAssignmentExpression><expression/></resourceAssignmentExpression></performer></task>
        = error invalid-bpmn: binds parameters
        <task id='t'><performer><resourceParameterBinding parameterRef='x:r'><expression/></resourceParameterBinding></performer></task>
        = error duplicate-id: <userTask> `a` has the same id as <task> `a`
        <userTask id='a'/>
        = valid
        <task id='größe-1.a' xmlns:x='urn:x' x:any='1'><outgoing>f</outgoing><documentation><x:b/></documentation></task>
        <task id='t'><extensionElements>text<nonsense at='all'/></extensionElements></task>
        <userTask id='t' implementation='##unspecified'><potentialOwner><resourceAssignmentExpression><formalExpression>kim</formalExpression></resourceAssignmentExpression></potentialOwner></userTask>
    ");
}

#[test]
fn references() {
    in_process("
        = error unknown-reference: has `nothing` as its `targetRef`, which is not in this file
        {a>nothing}
        = error unknown-reference: which is <textAnnotation> `note`
        <textAnnotation id='note'/>{note>a}
        <textAnnotation id='note'/><boundaryEvent id='e' attachedToRef='note'>{timer}</boundaryEvent>{e>b}
        <textAnnotation id='note'/><task id='t' default='note'/>
        <textAnnotation id='note'/><receiveTask id='t' messageRef='note'/>
        <textAnnotation id='note'/><endEvent id='e'><eventDefinitionRef>note</eventDefinitionRef></endEvent>{a>e}
        = warning unknown-reference: `gone`
        <association sourceRef='a' targetRef='gone'/>
        <endEvent id='e'><errorEventDefinition errorRef='gone'/></endEvent>{a>e}
        = valid
        <receiveTask id='t' messageRef='own:m'/>
        <dataObject id='d' itemSubjectRef='xsd:string'/>
    ");
}

#[test]
fn flows() {
    in_process("
        = error invalid-flow: is not in the same process or sub-process as <task> `t`
        <subProcess id='s'><task id='t'/></subProcess>{a>t}
        <subProcess id='s'><task id='t'/></subProcess>{t>a}
        = error invalid-flow: `n` has an incoming
        <startEvent id='n'/>{a>n}{n>b}
        <boundaryEvent id='n' attachedToRef='a'>{timer}</boundaryEvent>{a>n}{n>b}
        <subProcess id='n' triggeredByEvent='true'><startEvent id='s'>{timer}</startEvent><task id='t'/>{s>t}</subProcess>{a>n}
        <task id='n' isForCompensation='true'/>{a>n}
        = error invalid-flow: `n` has an outgoing
        <endEvent id='n'/>{a>n}{n>b}
        <task id='n' isForCompensation='true'/>{n>b}
        = error invalid-flow: `n` has no incoming
        <intermediateThrowEvent id='n'/>{n>b}
        = error invalid-flow: `n` has no outgoing
        <intermediateCatchEvent id='n'>{timer}</intermediateCatchEvent>{a>n}
        <exclusiveGateway id='n'/>{a>n}
        = warning invalid-flow: `n` has no
        <startEvent id='n'/>
        <endEvent id='n'/>
        <boundaryEvent id='n' attachedToRef='a'>{timer}</boundaryEvent>
        = error invalid-flow: as its default, which does not leave it
        <task id='t' default='a-b'/>{a>b}
        = warning invalid-flow: has a condition, but
        <task id='t' default='f'/><sequenceFlow id='f' sourceRef='t' targetRef='b'><conditionExpression>c</conditionExpression></sequenceFlow>
        <parallelGateway id='t'/><sequenceFlow sourceRef='t' targetRef='b'><conditionExpression>c</conditionExpression></sequenceFlow>
        = warning invalid-flow: not immediate
        <sequenceFlow sourceRef='a' targetRef='b' isImmediate='false'/>
        = warning invalid-gateway: contradict its `gatewayDirection`
        <parallelGateway id='g' gatewayDirection='Converging'/>{g>a}{g>b}
    ");
}

#[test]
fn event_based_gateways() {
    let table = "
        = valid
        <receiveTask id='t'/>{g>t}
        <intermediateCatchEvent id='t'>{signal}{timer}</intermediateCatchEvent>{g>t}{t>b}
        = error invalid-gateway: waits for no event
        {g>b}
        = error invalid-gateway: has only one event
        <task id='t'/>
        = error invalid-gateway: has other incoming flows
        <receiveTask id='t'/>{g>t}{a>t}
        = error invalid-gateway: has boundary events
        <receiveTask id='t'/>{g>t}<boundaryEvent id='e' attachedToRef='t'>{timer}</boundaryEvent>{e>b}
        = error invalid-gateway: both receive tasks and message events
        <intermediateCatchEvent id='t'>{message}</intermediateCatchEvent>{g>t}{t>b}
        = error invalid-flow: leaves an event-based gateway
        <receiveTask id='t'/><sequenceFlow sourceRef='g' targetRef='t'><conditionExpression>c</conditionExpression></sequenceFlow>
    ";
    each(table, |content, expected| {
        let gateway = "<eventBasedGateway id='g'/><receiveTask id='r'/>{a>g}{g>r}";
        check("", &process(&format!("{gateway}{content}")), expected);
    });
    in_process("
        = error invalid-gateway: is parallel
        <eventBasedGateway id='g' eventGatewayType='Parallel'/><receiveTask id='r'/><receiveTask id='t'/>{g>r}{g>t}
        = error invalid-flow: has an incoming
        <eventBasedGateway id='g' instantiate='true'/><receiveTask id='r'/><receiveTask id='t'/>{a>g}{g>r}{g>t}
    ");
}

#[test]
fn each_position_takes_its_own_triggers() {
    let all = "cancel compensate conditional error escalation link message signal terminate timer";
    for (position, allowed) in [
        (
            "<startEvent id='e'>#</startEvent>",
            "conditional message signal timer",
        ),
        (
            "<subProcess id='s'><startEvent id='e'>#</startEvent></subProcess>",
            "",
        ),
        (
            "<subProcess triggeredByEvent='true'><startEvent id='e'>#</startEvent></subProcess>",
            "compensate conditional error escalation message signal timer",
        ),
        (
            "<boundaryEvent id='e' attachedToRef='a'>#</boundaryEvent>",
            "cancel compensate conditional error escalation message signal timer",
        ),
        (
            "<intermediateCatchEvent id='e'>#</intermediateCatchEvent>",
            "conditional link message signal timer",
        ),
        (
            "<intermediateThrowEvent id='e'>#</intermediateThrowEvent>",
            "compensate escalation link message signal",
        ),
        (
            "<endEvent id='e'>#</endEvent>",
            "cancel compensate error escalation message signal terminate",
        ),
    ] {
        let is_taken = |trigger: &&str| {
            let found = diagnose(
                "",
                &process(&position.replace('#', &format!("{{{trigger}}}"))),
            );
            !found.iter().any(|it| it.message.contains("cannot have"))
        };
        let taken: Vec<_> = all.split(' ').filter(is_taken).collect();
        assert_eq!(taken.join(" "), allowed, "{position}");
    }
}

#[test]
fn events() {
    in_process("
        = error invalid-event: has no event definition
        <boundaryEvent id='e' attachedToRef='a'/>{e>b}
        <intermediateCatchEvent id='e'/>{a>e}{e>b}
        <subProcess triggeredByEvent='true'><startEvent id='e'/><task id='t'/>{e>t}</subProcess>
        = error invalid-event: does not interrupt
        <boundaryEvent id='e' attachedToRef='a' cancelActivity='false'>{error}</boundaryEvent>{e>b}
        <subProcess triggeredByEvent='true'><startEvent id='e' isInterrupting='0'>{compensate}</startEvent><task id='t'/>{e>t}</subProcess>
        = error invalid-event: a transaction
        <endEvent id='e'>{cancel}</endEvent>{a>e}
        <boundaryEvent id='e' attachedToRef='a'>{cancel}</boundaryEvent>{e>b}
        = error invalid-event: is a second cancel event
        <transaction id='t'/><boundaryEvent id='e' attachedToRef='t'>{cancel}</boundaryEvent><boundaryEvent id='f' attachedToRef='t'>{cancel}</boundaryEvent>{e>b}{f>b}
        = error invalid-event: which is not in the same
        <subProcess id='s'><task id='t'/></subProcess><boundaryEvent id='e' attachedToRef='t'>{timer}</boundaryEvent>{e>b}
        = error invalid-event: has no compensation activity
        <boundaryEvent id='e' attachedToRef='a'>{compensate}</boundaryEvent>
        = warning invalid-event: not marked `isForCompensation`
        <boundaryEvent id='e' attachedToRef='a'>{compensate}</boundaryEvent><association sourceRef='e' targetRef='b'/>
        = error invalid-event: `e` names no
        <startEvent id='e'><messageEventDefinition/></startEvent>{e>b}
        <startEvent id='e'><signalEventDefinition/></startEvent>{e>b}
        <endEvent id='e'><messageEventDefinition/></endEvent>{a>e}
        <endEvent id='e'><errorEventDefinition/></endEvent>{a>e}
        <endEvent id='e'><escalationEventDefinition/></endEvent>{a>e}
        = error invalid-event: has no time
        <startEvent id='e'><timerEventDefinition><timeDate> </timeDate></timerEventDefinition></startEvent>{e>b}
        = error invalid-bpmn: has more than one of <timeDate>
        <startEvent id='e'><timerEventDefinition><timeDate>x</timeDate><timeCycle>y</timeCycle></timerEventDefinition></startEvent>{e>b}
        = error invalid-event: has an empty condition
        <startEvent id='e'><conditionalEventDefinition><condition/></conditionalEventDefinition></startEvent>{e>b}
        = error invalid-event: which belongs to another element
        <startEvent id='s'><eventDefinitionRef>d</eventDefinitionRef></startEvent><endEvent id='e'><signalEventDefinition id='d' signalRef='sig'/></endEvent>{s>e}
        = valid
        <boundaryEvent id='e' attachedToRef='a'><errorEventDefinition/></boundaryEvent>{e>b}
        <transaction id='t'><task id='u'/><endEvent id='c'>{cancel}</endEvent>{u>c}</transaction><boundaryEvent id='e' attachedToRef='t'>{cancel}</boundaryEvent>{e>b}
        <boundaryEvent id='e' attachedToRef='a'>{compensate}</boundaryEvent><task id='t' isForCompensation='true'/><association sourceRef='e' targetRef='t'/>
    ");
}

#[test]
fn links() {
    let table = "
        = valid
        {link} | {link}
        <linkEventDefinition id='x' name='l'><target>y</target></linkEventDefinition> | <linkEventDefinition id='y' name='l'><source>x</source></linkEventDefinition>
        = error invalid-event: disagrees with the event that catches the link `l`
        <linkEventDefinition name='l'><target>y</target></linkEventDefinition> | <linkEventDefinition id='y' name='l'/>
        = error invalid-event: has a <target> that does not catch
        <linkEventDefinition id='x' name='l'><target>x</target></linkEventDefinition> | {link}
    ";
    let pair = |thrown: &str, caught: &str| {
        format!(
            "<intermediateThrowEvent id='t'>{thrown}</intermediateThrowEvent>{{a>t}}{{c>b}}\
             <intermediateCatchEvent id='c'>{caught}</intermediateCatchEvent>"
        )
    };
    each(table, |content, expected| {
        let (thrown, caught) = content.split_once(" | ").unwrap();
        check("", &process(&pair(thrown, caught)), expected);
    });
    let table = "
        = error invalid-flow: `c` has an incoming
        {a>c}
        = error invalid-flow: `t` has an outgoing
        {t>b}
        = error invalid-event: is a second event that catches
        <intermediateCatchEvent id='d'>{link}</intermediateCatchEvent>{d>b}
        = error invalid-event: `d` has nothing that catches the link `l`
        <subProcess id='s'><task id='u'/><intermediateThrowEvent id='d'>{link}</intermediateThrowEvent>{u>d}</subProcess>
        = error invalid-event: `d` has nothing that throws the link `k`
        <intermediateCatchEvent id='d'><linkEventDefinition name='k'/></intermediateCatchEvent>{d>b}
    ";
    each(table, |content, expected| {
        check(
            "",
            &process(&(pair("{link}", "{link}") + content)),
            expected,
        );
    });
}

#[test]
fn activities() {
    in_process("
        = error invalid-activity: Quantity` below 1
        <task id='t' startQuantity='0'/>
        <task id='t' completionQuantity='-1'/>
        = error invalid-activity: has a negative
        <task id='t'><standardLoopCharacteristics loopMaximum='-1'/></task>
        <task id='t'><multiInstanceLoopCharacteristics><loopCardinality>-1</loopCardinality></multiInstanceLoopCharacteristics></task>
        = error invalid-activity: how many instances
        <task id='t'><multiInstanceLoopCharacteristics/></task>
        = warning invalid-activity: names no event for its `behavior`
        <task id='t'><multiInstanceLoopCharacteristics behavior='One'><loopCardinality>2</loopCardinality></multiInstanceLoopCharacteristics></task>
        = error invalid-activity: calls nothing
        <callActivity id='t'/>
        = error invalid-activity: contains no activity
        <adHocSubProcess id='t'/>
        = error invalid-bpmn: is not allowed in <adHocSubProcess>
        <adHocSubProcess id='t'><startEvent id='s'/><task id='u'/>{s>u}</adHocSubProcess>
        = error invalid-activity: start event
        <subProcess id='t' triggeredByEvent='true'/>
        <subProcess id='t' triggeredByEvent='true'><startEvent id='s'>{timer}</startEvent><startEvent id='r'>{error}</startEvent><task id='u'/>{s>u}{r>u}</subProcess>
    ");
}

#[test]
fn data() {
    in_process("
        = valid
        <serviceTask id='t' operationRef='op'><ioSpecification><dataInput itemSubjectRef='alike'/><dataOutput/><inputSet/><outputSet/></ioSpecification></serviceTask>
        <sendTask id='t' messageRef='m'><ioSpecification><dataInput/><dataInput/><inputSet/><outputSet/></ioSpecification></sendTask>
        <endEvent id='e'><dataInput itemSubjectRef='text'/><dataInput itemSubjectRef='number'/>{message}{signal}</endEvent>{a>e}
        <dataObject id='d'/><dataObjectReference id='r' dataObjectRef='d'/><task id='t'><property id='q' name='__targetRef_placeholder'/><dataInputAssociation><sourceRef>r</sourceRef><targetRef>q</targetRef></dataInputAssociation></task>
        = error invalid-data: has <itemDefinition> `number`, but
        <serviceTask id='t' operationRef='op'><ioSpecification><dataInput/><dataOutput itemSubjectRef='number'/><inputSet/><outputSet/></ioSpecification></serviceTask>
        <receiveTask id='t' messageRef='m'><ioSpecification><dataOutput itemSubjectRef='number'/><inputSet/><outputSet/></ioSpecification></receiveTask>
        <startEvent id='e'><dataOutput itemSubjectRef='number'/>{message}</startEvent>{e>b}
        = warning invalid-data: has <itemDefinition> `number`, but
        <sendTask id='t' messageRef='m' implementation='urn:own'><ioSpecification><dataInput itemSubjectRef='number'/><inputSet/><outputSet/></ioSpecification></sendTask>
        <dataObject id='d' itemSubjectRef='text'/><task id='t'><property id='q' itemSubjectRef='number'/><dataInputAssociation><sourceRef>d</sourceRef><targetRef>q</targetRef></dataInputAssociation></task>
        = error invalid-data: has more than one
        <sendTask id='t' messageRef='m'><ioSpecification><inputSet/><inputSet/><outputSet/></ioSpecification></sendTask>
        <sendTask id='t' messageRef='m'><ioSpecification><dataInput itemSubjectRef='text'/><dataInput itemSubjectRef='text'/><inputSet/><outputSet/></ioSpecification></sendTask>
        = error invalid-data: has no <dataOutput>
        <serviceTask id='t' operationRef='op'><ioSpecification><dataInput/><inputSet/><outputSet/></ioSpecification></serviceTask>
        = error invalid-data: lacks a <dataInput>
        <endEvent id='e'><dataInput itemSubjectRef='text'/>{message}{signal}</endEvent>{a>e}
        = error invalid-data: has several sources
        <dataObject id='d'/><task id='t'><dataOutputAssociation><sourceRef>d</sourceRef><sourceRef>d</sourceRef><targetRef>d</targetRef></dataOutputAssociation></task>
        = error invalid-data: belongs to another element
        <endEvent id='e'><dataInput id='i'/></endEvent>{a>e}<task id='t'><ioSpecification><inputSet><dataInputRefs>i</dataInputRefs></inputSet><outputSet/></ioSpecification></task>
    ");
    let table = "
        = valid
        <dataInput itemSubjectRef='alike'/>
        = error invalid-data: but <globalTask> `g` has <itemDefinition> `text`
        <dataInput itemSubjectRef='number'/>
        = error invalid-data: has 0 of <dataInput>
        <dataOutput/>
    ";
    each(table, |data, expected| {
        let io = |data| format!("<ioSpecification>{data}<inputSet/><outputSet/></ioSpecification>");
        let call = format!(
            "<callActivity id='c' calledElement='g'>{}</callActivity>",
            io(data)
        );
        let called = io("<dataInput itemSubjectRef='text'/>");
        let file = format!("<globalTask id='g'>{called}</globalTask>{}", process(&call));
        check("", &file, expected);
    });
}

#[test]
fn outside_processes() {
    let table = "
        = valid
        <collaboration><participant id='out'/><messageFlow sourceRef='e' targetRef='out'/><messageFlow sourceRef='out' targetRef='a'/></collaboration>
        = error invalid-collaboration: stays within one pool
        <collaboration><messageFlow sourceRef='a' targetRef='b'/></collaboration>
        <collaboration><participant id='own' processRef='p'/><messageFlow sourceRef='own' targetRef='b'/></collaboration>
        = error invalid-collaboration: does not catch a message
        <collaboration><participant id='out'/><messageFlow sourceRef='out' targetRef='e'/></collaboration>
        = error invalid-collaboration: impossible bounds
        <collaboration><participant><participantMultiplicity minimum='-1'/></participant></collaboration>
        <collaboration><participant><participantMultiplicity minimum='3' maximum='2'/></participant></collaboration>
        = error invalid-collaboration: is not allowed in
        <globalConversation><conversation/></globalConversation>
        <choreography id='c'><choreographyRef>c</choreographyRef></choreography>
        = error invalid-data: but <operation> `op`
        <globalTask><ioSpecification><dataInput id='i' itemSubjectRef='number'/><inputSet/><outputSet id='o'/></ioSpecification><ioBinding operationRef='op' inputDataRef='i' outputDataRef='o'/></globalTask>
        = error invalid-event: of another process
        <process id='q'><task id='t'/><endEvent id='f'><compensateEventDefinition activityRef='a'/></endEvent>{t>f}</process>
        = error invalid-event: has no time
        <timerEventDefinition id='d'/><process id='q'><startEvent id='s'><eventDefinitionRef>d</eventDefinitionRef></startEvent><task id='t'/>{s>t}</process>
    ";
    each(table, |content, expected| {
        let sender = process("<endEvent id='e'>{message}</endEvent>{a>e}");
        check("", &(sender + content), expected);
    });
}

#[test]
fn engines_may_bend_the_standard() {
    let table = "
        = valid
        <startEvent id='e'><messageEventDefinition messageRef='a name'/></startEvent><sequenceFlow sourceRef='e' targetRef='b'/>
        <startEvent id='e'><signalEventDefinition x:signalExpression='name'/></startEvent>{e>b}
        <endEvent id='e'><errorEventDefinition errorRef='404'/></endEvent>{a>e}
        <task id='t'><multiInstanceLoopCharacteristics x:collection='items'/></task>
        <userTask id='t' skipExpression='skip'/>
        <boundaryEvent id='e' attachedToRef='a'><extensionElements><x:variableListenerEventDefinition/></extensionElements></boundaryEvent>{e>b}
        <boundaryEvent id='e' attachedToRef='a'><extensionElements><x:eventType>order</x:eventType></extensionElements></boundaryEvent>{e>b}
        = warning invalid-flow: has no outgoing
        <intermediateThrowEvent id='e'/>{a>e}
        = error invalid-event: names no message
        <startEvent id='e'><messageEventDefinition/></startEvent>{e>b}
    ";
    each(table, |content, expected| {
        check(FLOWABLE, &process(content), expected)
    });
    let end = "<endEvent id='e'><messageEventDefinition x:topic='mail'/></endEvent>{a>e}";
    check(CAMUNDA, &process(end), "");
}

#[test]
fn a_drawing_may_be_incomplete_but_not_wrong() {
    let table = "
        = valid
        <startEvent id='e'><timerEventDefinition/><messageEventDefinition/></startEvent>{e>b}
        <callActivity id='t'><multiInstanceLoopCharacteristics/></callActivity>
        = warning invalid-flow: has no outgoing
        <intermediateThrowEvent id='e'/>{a>e}
        = error invalid-event: cannot have <timerEventDefinition>
        <endEvent id='e'>{timer}</endEvent>{a>e}
    ";
    each(table, |content, expected| {
        check("", &process(content).replace("'true'", "'false'"), expected);
    });
}

#[test]
fn a_problem_is_reported_at_its_element() {
    let content = "\n<task id='t'>\n  <standardLoopCharacteristics loopMaximum='-1'/></task>";
    let found = diagnose("", &process(content));
    let position = found[0].position.unwrap();
    assert_eq!((position.line, position.column), (3, 3));
    assert_eq!(found[0].element.as_deref(), Some("t"));
    assert_eq!(found[0].severity, Severity::Error);
}
