//! A definition that is exported and read back does what it did.

use serde_json::json;
use tabane_bpmn::{export, to_blocks};
use tabane_model::Definition;

use crate::generated::{Generator, definition, script, seeds};
use crate::layout::assert_tidy;
use crate::notation;
use crate::player::Script;

pub fn read(xml: &str) -> Definition {
    let mut translation = tabane_bpmn::read(xml.as_bytes()).translation;
    assert!(
        !translation.processes.is_empty(),
        "{:?}\n{xml}",
        translation.diagnostics
    );
    translation.processes.remove(0).definition
}

fn omissions(definition: &Definition) -> Vec<String> {
    export(definition)
        .omissions
        .iter()
        .map(ToString::to_string)
        .collect()
}

/// It is `None` if more is lost than that there are variables of the file's own.
pub fn round_trip(definition: &Definition) -> Option<Definition> {
    let exported = export(definition);
    let back = read(&exported.xml);
    let mut omissions = exported.omissions.iter();
    omissions
        .all(|it| it.message.starts_with("it needs the variable"))
        .then_some(back)
}

#[test]
fn generated_blocks_do_the_same() {
    let mut compared = 0;
    for seed in seeds(50) {
        let original = Generator::new(seed, false).blocks();
        if let Some(back) = round_trip(&original) {
            (0..2).for_each(|run| script(seed * 2 + run).assert_same(&[&original, &back]));
            compared += 1;
        }
    }
    assert!(compared * 3 > seeds(50).end * 2, "only {compared}");
}

#[test]
fn generated_graphs_do_the_same() {
    for seed in seeds(45) {
        let original = Generator::new(seed, false).graph();
        script(seed).assert_same(&[&original, &round_trip(&original).unwrap()]);
    }
}

#[test]
fn diagrams_are_tidy() {
    for seed in 0..10 {
        assert_tidy(&export(&Generator::new(seed, false).blocks()).xml);
    }
}

#[test]
fn the_examples_do_the_same_as_bpmn_and_as_blocks_again() {
    for name in ["expense", "bottleneck"] {
        let path = format!(
            "{}/../../examples/{name}.tabane.json",
            env!("CARGO_MANIFEST_DIR")
        );
        let mut original = tabane_model::read(&std::fs::read(path).unwrap()).unwrap();
        let back = read(&export(&original).xml);
        let blocks = to_blocks(&back).unwrap();
        // The same data can then go to every step.
        original = definition(loosened(serde_json::to_value(&original).unwrap()));
        let names: Vec<_> = original
            .scope
            .variables
            .iter()
            .map(|it| it.name.clone())
            .collect();
        for seed in 0..6 {
            let script = Script {
                seed,
                data: &|random| match name {
                    "expense" => {
                        json!({ "amount": 900 * random.below(3), "approved": !random.one_in(3), "paid": true })
                    }
                    _ => json!({ "item": "bolt", "finding": "fine", "approved": true }),
                },
                is_shown: &|it| names.iter().any(|name| name == it),
            };
            script.assert_same(&[&original, &back, &blocks]);
            assert!(script.play(&original, &original).len() > 2);
        }
    }
}

/// Opens every form, as BPMN does, and lets a start give any variable.
fn loosened(mut json: serde_json::Value) -> serde_json::Value {
    if json.get("form").is_some() {
        json["openForm"] = json!(true);
    } else if json.get("type").is_some() {
        json["input"] = json!("optional");
    }
    match json {
        serde_json::Value::Array(items) => items.into_iter().map(loosened).collect(),
        serde_json::Value::Object(fields) => {
            let inner = |(key, value): (String, _)| {
                (
                    key.clone(),
                    if key == "form" {
                        value
                    } else {
                        loosened(value)
                    },
                )
            };
            fields.into_iter().map(inner).collect()
        }
        other => other,
    }
}

#[test]
fn a_definition_that_came_from_bpmn_does_the_same() {
    let original = read(&notation::file(
        true,
        "<startEvent id='start'/><startEvent id='early'><messageEventDefinition messageRef='go'/></startEvent>
        <userTask id='each' f:async='true' f:assignee='u${item}'>
          <multiInstanceLoopCharacteristics f:collection='${[1, 2]}' f:elementVariable='item'/></userTask>
        <serviceTask id='job' f:class='Job'><extensionElements><f:field name='a' expression='${max(c, 1)}'/>
          </extensionElements></serviceTask>
        <boundaryEvent id='failed' attachedToRef='job'><errorEventDefinition/></boundaryEvent>
        <subProcess id='aside' triggeredByEvent='true'>
          <startEvent id='asked' isInterrupting='false'><signalEventDefinition f:signalExpression='ask'/></startEvent>
          ~ asked answer end2
        </subProcess>
        ~ start or1 [a] each or2 end
        ~ or1 [c!=1] job or2
        ~ failed mend or2
        ~ early mend",
    ));
    let back = round_trip(&original).unwrap();
    assert_eq!(back.start_events.len(), 1);
    (0..12).for_each(|seed| script(seed).assert_same(&[&original, &back]));
}

#[test]
fn one_repetition_can_end_all() {
    let original = read(&notation::file(
        true,
        "<subProcess id='each'><multiInstanceLoopCharacteristics f:collection='${[1, 2, 3]}'/>
          <endEvent id='end2'><terminateEventDefinition f:terminateMultiInstance='true'/></endEvent>
          ~ start2 t end2
        </subProcess>
        ~ start each u end",
    ));
    script(1).assert_same(&[&original, &round_trip(&original).unwrap()]);
}

#[test]
fn a_scope_in_a_fault_handler_is_not_the_one_that_is_undone() {
    let original = definition(
        json!({ "id": "p", "body": { "id": "job", "kind": "invoke", "topic": "t" },
        "onFault": [{ "id": "failed", "body": { "id": "steps", "kind": "sequence", "steps": [
            { "id": "inner", "kind": "scope", "body": { "id": "undo", "kind": "compensate" } }] } }] }),
    );
    assert_eq!(
        omissions(&original),
        ["`scope` of `undo`: it undoes only the work of the sub-process that it is in"]
    );
}

#[test]
fn batches_and_odd_text_come_back() {
    let batch = json!({ "key": "a < 1 ? 'x' : \"y\"", "max": 5, "min": 2, "maxWait": "PT1H", "merge": true });
    let name = "<Tom> & 'Jerry'\n束ね";
    let original = definition(json!({ "id": "p", "open": true, "body":
        { "id": "検査 1", "name": name, "kind": "task", "assignee": "kim", "batch": batch } }));
    let exported = export(&original);
    let back = serde_json::to_value(to_blocks(&read(&exported.xml)).unwrap()).unwrap();
    assert_eq!(
        (&back["body"]["batch"], &back["body"]["name"]),
        (&batch, &json!(name))
    );
    assert_eq!(
        omissions(&original),
        ["`id` of `検査 1`: BPMN tools refuse this id, so it is `___1`"]
    );
}

#[test]
fn what_has_no_form_is_named_with_its_place() {
    let original = definition(
        json!({ "id": "p", "open": true, "correlationSets": [{ "name": "key" }], "body":
        { "id": "main", "kind": "sequence", "steps": [
            { "id": "asked", "kind": "receive", "message": "ask", "start": true },
            { "id": "answer", "kind": "reply", "message": "ask" },
            { "id": "alone", "kind": "scope", "isolated": true, "onTerminate": { "id": "tidy", "kind": "empty" }, "body":
                { "id": "job", "kind": "invoke", "topic": "t", "timeout": "PT1S" } },
            { "id": "set", "kind": "assign", "set": [{ "to": "list[0]", "value": "1" }] },
            { "id": "both", "kind": "flow", "links": [{ "id": "order", "from": "inner", "to": "other" }], "branches": [
                { "id": "maybe", "kind": "switch", "cases": [{ "when": "x", "body": { "id": "inner", "kind": "empty" } }] },
                { "id": "other", "kind": "empty" } ] },
            { "id": "stop", "kind": "throw", "fault": "f", "data": "1" } ] } }),
    );
    let places: Vec<_> = omissions(&original)
        .iter()
        .map(|it| it.split(':').next().unwrap().replace('`', ""))
        .collect();
    let expected = [
        "correlationSets of p",
        "kind of answer",
        "isolated of alone",
        "onTerminate of alone",
        "timeout of job",
        "set of set",
        "order",
        "data of stop",
    ];
    assert_eq!(places, expected);
}

#[test]
fn every_part_of_the_format_can_be_exported() {
    let everything = include_bytes!("../../../model/tests/fixtures/everything.tabane.json");
    let exported = export(&tabane_model::read(everything).unwrap());
    read(&exported.xml);
    assert_tidy(&exported.xml);
}
