//! Definitions, BPMN files and archives.

use tabane_inputs::zip;
use tabane_runtime::repository::SaveDraft;

use crate::*;

pub fn sequence(steps: usize) -> String {
    let steps = (0..steps).map(|it| json!({ "id": format!("a{it}"), "kind": "empty" }));
    process(json!({ "id": "all", "kind": "sequence", "steps": Vec::from_iter(steps) }))
}

fn unpack(sizes: impl Iterator<Item = usize>) -> Outcome {
    let files = (0..).zip(sizes);
    let files = files.map(|(number, size)| file(&format!("{number}.txt"), vec![0; size]));
    let archive = file("a.zip", zip(&Vec::from_iter(files)));
    outcome(tabane_formats::unpack(vec![archive]))
}

capped! {
    #[ignore = "slow"]
    fn size_of_a_definition() {
        holds(16 * MIB, "larger than 16 MiB", |size| deploy("p.tabane.json", padded(&process(empty()), size)));
    }

    #[ignore = "slow"]
    fn activities() {
        holds(100_000, "more than 100000 activities", |count| deploy("p.tabane.json", sequence(count - 1)));
    }

    fn nested_activities() {
        let attempt = |depth: usize| {
            let open = numbered(depth - 1, |it| format!(r#"{{"id":"s{it}","kind":"scope","body":"#));
            let (inner, close) = (empty(), "}".repeat(depth));
            deploy("p.tabane.json", format!(r#"{{"id":"p","body":{open}{inner}{close}"#))
        };
        holds(128, "more than 128 deep", attempt);
        refused("deep", attempt(100_000));
    }

    fn length_of_an_id() {
        holds(255, "255", |length| deploy("p.tabane.json", process(json!({ "id": "束".repeat(length), "kind": "empty" }))));
    }

    #[ignore = "slow"]
    fn diagnostics() {
        let compiled = tabane_model::load(sequence(90_000).replace("empty", "enpty").as_bytes());
        assert!((1_000..=1_001).contains(&compiled.diagnostics.len()));
    }

    fn nested_sub_processes() {
        holds(16, "more than 16 deep", |depth| {
            let level = |it| format!("<startEvent id='a{it}'/>{}<subProcess id='s{it}'>", flow(format!("a{it}"), format!("s{it}")));
            deploy("p.bpmn", bpmn(&(numbered(depth, level) + "<startEvent id='a'/>" + &"</subProcess>".repeat(depth))))
        });
    }

    fn token_quantity() {
        holds(1_000, "from 1 to 1000", |tokens| {
            let task = format!("<task id='b' completionQuantity='{tokens}'/>");
            deploy("p.bpmn", bpmn(&format!("<startEvent id='a'/>{task}<endEvent id='c'/>{}{}", flow('a', 'b'), flow('b', 'c'))))
        });
    }

    #[ignore = "slow"]
    fn files_in_an_archive() {
        holds(5_000, "at most 5000 files", |count| unpack(std::iter::repeat_n(1, count)));
    }

    #[ignore = "slow"]
    fn expansion_of_an_archive() {
        holds(64 * MIB, "more than 64 MiB", |size| unpack([MIB, size - MIB].into_iter()));
        refused("more than 64 MiB", unpack([1 << 30].into_iter()));
    }

    #[ignore = "slow"]
    fn size_of_a_draft() {
        let rig = with(empty());
        holds(64 * MIB, "at most 64 MiB", |size| outcome(rig.run::<SaveDraft>(json!({ "name": "a", "content": " ".repeat(size) }))));
    }
}
