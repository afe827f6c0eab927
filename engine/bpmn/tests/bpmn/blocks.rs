//! Graphs become the blocks that a person would have written, and do what they did.

use tabane_bpmn::{to_blocks, to_blocks_where_possible};
use tabane_model::definition::{Activity, Kind};

use crate::export::{read, round_trip};
use crate::generated::{Generator, script, seeds};
use crate::notation;

fn outline(activity: &Activity) -> String {
    let head = match &activity.kind {
        Kind::Switch(it) => format!(
            "switch {}",
            Vec::from_iter(it.cases.iter().map(|it| &*it.when)).join("; ")
        ),
        Kind::While(it) => format!("while {:?} {}", it.test, it.condition),
        Kind::Sequence(_) => String::new(),
        Kind::Flow(_) => "flow".to_owned(),
        Kind::Pick(_) => "pick".to_owned(),
        Kind::Scope(_) => "scope".to_owned(),
        Kind::Graph(_) => return "graph".to_owned(),
        Kind::Break(_) => "break".to_owned(),
        _ => activity.id.clone(),
    };
    match Vec::from_iter(activity.children().map(outline)).join(", ") {
        inner if inner.is_empty() => head,
        inner => format!("{head}[{inner}]"),
    }
}

#[track_caller]
fn check(source: &str, expected: &str) {
    let original = read(&notation::file(true, &source.replace(';', "\n")));
    let actual = match to_blocks(&original) {
        Ok(blocks) => {
            (0..4).for_each(|seed| script(seed).assert_same(&[&original, &blocks]));
            outline(&blocks.scope.body)
        }
        Err(unstructured) => unstructured.to_string(),
    };
    assert_eq!(actual, expected);
}

const LATE: &str = "<boundaryEvent id='late' attachedToRef='t'><timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition></boundaryEvent>";

#[test]
fn splits_become_switches_and_flows() {
    check("~ start t u end", "[t, u]");
    check("~ start xor [a] t end; ~ xor [!a] u end2", "switch a[t, u]");
    check(
        "~ start xor [a] t v end; ~ xor [b] u v",
        "[switch a; b || fail('no condition after xor is true')[t, u], v]",
    );
    check(
        "~ start xor [a] t v w end; ~ xor [b] x w; ~ xor u v",
        "[switch !a && b[x, [switch a[t, u], v]], w]",
    );
    check(
        "~ start and t and2 w end; ~ and u v and2",
        "[flow[t, [u, v]], w]",
    );
    check(
        "~ start and t and2 w and3 end; ~ and u and2; ~ and v and3",
        "flow[v, [flow[t, u], w]]",
    );
    check("~ start t u end; ~ t v end", "[t, flow[u, v]]");
    check(
        "~ start or [a] t or2 v end; ~ or [b] u or2",
        "[flow[or_decide, t, u], v]",
    );
}

#[test]
fn cycles_become_loops() {
    check(
        "~ start xor [a] t xor; ~ xor [!a] u end",
        "[while Before a[t], u]",
    );
    check(
        "~ start t u xor [c==1] end; ~ xor [c!=1] t",
        "while After !(c==1)[[t, u]]",
    );
    check(
        "~ start t xor [a] u t; ~ xor [!a] v end",
        "[scope[while Before true[[t, switch a[u, break]]]], v]",
    );
    check(
        "~ start t xor [a] u end; ~ xor [!a] v xor2 [b] t; ~ xor2 [!b] end",
        "scope[while Before true[[t, switch a[[u, break], [v, switch b[xor2-t_nothing, break]]]]]]",
    );
}

#[test]
fn events_become_picks_and_handlers() {
    check(
        "<eventBasedGateway id='race'/><receiveTask id='yes'/><receiveTask id='no'/>; ~ start race yes t v end; ~ race no u v",
        "[pick[t, u], v]",
    );
    check(&format!("{LATE}; ~ start t v end; ~ late u v"), "[t[u], v]");
    check(
        &format!("{LATE}; ~ start t v end; ~ late u end"),
        "scope[[t[[u, break]], v]]",
    );
}

#[test]
fn what_is_in_the_way_is_named() {
    check(
        "~ start and t v end; ~ and u v",
        "`and` is in the way: its paths run side by side, and `v` does not wait for them all",
    );
    check(
        "~ start xor [a] t and v end; ~ xor u and",
        "`xor` is in the way: `and` does not wait for just the tokens that it sends",
    );
    check(
        "~ start xor [a] t v end; ~ xor u xor2 [b] v; ~ xor2 w end",
        "`xor2` is in the way: its paths do not come together: one leads to `v`, and one to an end",
    );
    let beside = LATE.replace("id=", "cancelActivity='false' id=");
    check(
        &format!("{beside}; ~ start t v end; ~ late u end"),
        "`t` is in the way: a path from a handler that does not interrupt can outlast the activity, which would wait for a body",
    );
}

#[test]
fn a_graph_that_is_not_structured_stays_among_the_blocks() {
    let source = "<subProcess id='s'>\n~ start2 and t v\n~ and u v\n</subProcess>\n~ start w s end";
    let (converted, left) = to_blocks_where_possible(&read(&notation::file(true, source)));
    assert_eq!(outline(&converted.scope.body), "[w, scope[graph]]");
    assert_eq!(
        Vec::from_iter(left.iter().map(|it| [&it.graph, &it.element])),
        [["s/flow", "and"]]
    );
}

#[test]
fn any_graph_that_converts_does_the_same() {
    let mut converted = 0;
    for seed in seeds(200) {
        let original = Generator::new(seed, false).graph();
        if let Ok(blocks) = to_blocks(&original) {
            (0..2).for_each(|run| script(seed * 2 + run).assert_same(&[&original, &blocks]));
            converted += 1;
        }
    }
    assert!(converted * 5 > seeds(200).end, "only {converted}");
}

#[test]
fn exported_blocks_are_found_again() {
    for seed in seeds(40) {
        let original = Generator::new(seed, true).blocks();
        let blocks = to_blocks(&round_trip(&original).unwrap());
        let blocks = blocks
            .unwrap_or_else(|it| panic!("{it} in {}", serde_json::to_string(&original).unwrap()));
        script(seed).assert_same(&[&original, &blocks]);
    }
}

#[test]
fn great_depth_is_refused_and_great_length_is_not() {
    let chain = |step: &dyn Fn(usize) -> String| {
        let flow = |it| {
            format!(
                "<sequenceFlow id='f{it}' sourceRef='n{it}' targetRef='n{}'/>",
                it + 1
            )
        };
        let steps: String = (1..=1_000).map(|it| step(it) + &flow(it)).collect();
        to_blocks(&read(&notation::file(
            true,
            &format!(
                "<startEvent id='n0'/>{}{steps}<endEvent id='n1001'/>",
                flow(0)
            ),
        )))
    };
    assert_eq!(
        chain(&|it| format!("<task id='n{it}'/>"))
            .unwrap()
            .scope
            .body
            .children()
            .len(),
        1_000
    );
    let exit = |it| {
        format!(
            "<exclusiveGateway id='n{it}'/><sequenceFlow sourceRef='n{it}' targetRef='n1001'><conditionExpression>a</conditionExpression></sequenceFlow>"
        )
    };
    assert_eq!(
        chain(&exit).unwrap_err().reason,
        "blocks would be nested too deeply"
    );
}
