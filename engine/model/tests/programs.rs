//! The shape of compiled programs.

use serde_json::{Value, json};
use tabane_model::definition::JoinFailure;
use tabane_model::program::*;

fn process(definition: Value) -> Program {
    let compiled = tabane_model::load(definition.to_string().as_bytes());
    compiled
        .program
        .unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

fn program(body: Value) -> Program {
    process(json!({ "id": "p", "body": body }))
}

fn empty(id: &str) -> Value {
    json!({ "id": id, "kind": "empty" })
}

fn undoable(id: &str, body: Value) -> Value {
    json!({ "id": id, "kind": "scope", "body": body, "onCompensate": empty(&format!("undo {id}")) })
}

fn link(from: &str, to: &str) -> Value {
    json!({ "id": format!("{from}_{to}"), "from": from, "to": to })
}

fn node<'p>(program: &'p Program, id: &str) -> &'p Node {
    &program[program.find(id).expect(id)]
}

fn scope<'p>(program: &'p Program, id: &str) -> &'p Scope {
    node(program, id).as_scope().unwrap()
}

fn declared(program: &Program, scope: &str, slot: u32) -> Binding {
    let scope = program.find(scope).unwrap();
    Binding::Declared(Declared { scope, slot })
}

/// The ids in the order of their numbers, with children in brackets.
fn outline(program: &Program, id: NodeId) -> String {
    let children: Vec<_> = program
        .children(id)
        .map(|child| outline(program, child))
        .collect();
    match children.is_empty() {
        true => program[id].id.to_string(),
        false => format!("{}({})", program[id].id, children.join(" ")),
    }
}

/// One line for each node that links touch.
fn linkages(program: &Program) -> Vec<String> {
    let describe = |node: &Node| {
        let links = node.links.as_ref()?;
        let lists = [
            ("in", &links.incoming),
            ("out", &links.outgoing),
            ("leaving", &links.leaving),
            ("lock", &links.before_lock),
        ];
        let entries = lists.iter().flat_map(|(name, list)| {
            list.iter()
                .map(move |&link| format!(" {name}:{}", program[link].id))
        });
        Some(node.id.to_string() + &entries.collect::<String>())
    };
    program.nodes.iter().filter_map(describe).collect()
}

fn compensable(program: &Program) -> Vec<&str> {
    let can_be = |node: &&Node| {
        node.as_scope()
            .is_some_and(|scope| scope.can_be_compensated)
    };
    program
        .nodes
        .iter()
        .filter(can_be)
        .map(|node| &*node.id)
        .collect()
}

#[test]
fn wrappers_are_added_only_where_there_is_no_scope() {
    let each = |id: &str, body| json!({ "id": id, "kind": "forEach", "in": "[]", "item": "x", "body": body });
    let program = process(
        json!({ "id": "p", "defaultCompensation": false, "body": { "id": "all", "kind": "sequence", "steps": [
            each("e1", empty("a")),
            each("e2", json!({ "id": "b", "kind": "scope", "variables": [{ "name": "y" }], "body": empty("c") })),
            each("e3", json!({ "id": "d", "kind": "empty", "onFault": [{ "id": "h", "variable": "f", "body": empty("g") }] })),
            { "id": "e4", "kind": "forEach", "in": "[]", "body": empty("i") },
        ]}}),
    );
    assert_eq!(
        outline(&program, NodeId::ROOT),
        "p#process(all(e1(e1#repetition(a)) e2(b(c)) e3(d#handlers(d h(h#variable(g)))) e4(i)))"
    );
    for (id, expected) in [
        ("e1#repetition", "x"),
        ("b", "x y"),
        ("d#handlers", "x"),
        ("h#variable", "f"),
    ] {
        let names: Vec<&str> = scope(&program, id)
            .variables
            .keys()
            .map(|name| &**name)
            .collect();
        assert_eq!(names.join(" "), expected);
        assert_eq!(node(&program, id).hidden, id.contains('#'));
        assert_eq!(scope(&program, id).default_compensation, !id.contains('#'));
    }
}

#[test]
fn names_bind_to_given_values_then_inner_scopes_then_open_ones() {
    let program = process(
        json!({ "id": "p", "open": true, "variables": [{ "name": "x" }, { "name": "result" }],
        "body": { "id": "s", "kind": "scope", "variables": [{ "name": "y", "initial": "x" }, { "name": "x" }],
            "body": { "id": "a", "kind": "invoke", "topic": "t", "output": [{ "to": "result", "value": "result + x + z" }] }}}),
    );
    let initial = scope(&program, "s").variables[0].initial.as_ref().unwrap();
    assert_eq!(initial.bindings, [declared(&program, "p#process", 0)]);
    let NodeKind::Invoke(invoke) = &node(&program, "a").kind else {
        panic!()
    };
    let Output::Assign(output) = &invoke.output else {
        panic!()
    };
    assert_eq!(
        output[0].to.as_ref().unwrap().bindings,
        [declared(&program, "p#process", 1)]
    );
    assert_eq!(
        output[0].value.bindings,
        [
            Binding::Given(0),
            declared(&program, "s", 1),
            Binding::Undeclared("z".into())
        ]
    );
}

#[test]
fn listeners_know_their_output_and_their_partners() {
    let program = program(json!({ "id": "k", "kind": "pick", "branches": [
        { "id": "asked", "message": "ask", "body": { "id": "answer", "kind": "reply", "message": "ask" } },
        { "id": "told", "message": "tell", "variable": "v", "body": { "id": "heard", "kind": "signal", "signal": "s" } },
        { "id": "signalled", "signal": "s", "body": { "id": "unheard", "kind": "signal", "signal": "t" } },
        { "id": "timed", "timer": { "after": "P1D" } },
    ]}));
    for (id, by_name, expects_reply) in [
        ("asked", true, true),
        ("told", false, false),
        ("signalled", true, false),
        ("timed", false, false),
    ] {
        let listener = node(&program, id).as_listener().unwrap();
        assert_eq!(
            (
                matches!(listener.output, Output::ByName),
                listener.expects_reply
            ),
            (by_name, expects_reply),
            "{id}"
        );
    }
    for (id, expected) in [("heard", true), ("unheard", false)] {
        let NodeKind::Signal(signal) = &node(&program, id).kind else {
            panic!("{id}")
        };
        let name = signal.signal.expression.source();
        assert_eq!(program.signal_listeners.contains_key(name), expected);
    }
}

#[test]
fn durations_become_milliseconds() {
    let policy = |retry: Value| {
        let program = program(json!({ "id": "a", "kind": "invoke", "topic": "t", "retry": retry }));
        let NodeKind::Invoke(invoke) = &node(&program, "a").kind else {
            panic!()
        };
        (invoke.policy.delay_millis, invoke.policy.max_delay_millis)
    };
    assert_eq!(policy(json!({})), (10_000, 3_600_000));
    assert_eq!(
        policy(json!({ "delay": "P1DT1M" })),
        (86_460_000, 86_460_000)
    );
    assert_eq!(policy(json!({ "maxDelay": "PT0.5S" })), (500, 500));
}

#[test]
fn a_wrapper_takes_over_links_and_the_join() {
    let program = program(
        json!({ "id": "f", "kind": "flow", "joinFailure": "fault", "branches": [
        { "id": "s", "kind": "sequence", "joinFailure": "skip", "steps": [empty("a")] },
        { "id": "b", "kind": "empty", "join": "c_b && !a_b", "onFault": [{ "id": "h", "body": empty("x") }] },
        empty("c"),
        { "id": "t", "kind": "sequence", "joinFailure": "skip", "steps": [empty("d")] },
    ], "links": [link("a", "b"), link("c", "b"), link("x", "d")] }),
    );
    assert_eq!(
        linkages(&program),
        [
            "s leaving:a_b",
            "a out:a_b",
            "b#handlers in:a_b in:c_b leaving:x_d",
            "h leaving:x_d",
            "x out:x_d",
            "c out:c_b",
            "t",
            "d in:x_d",
        ]
    );
    let linkage = |id| node(&program, id).links.as_ref().unwrap();
    assert_eq!(
        linkage("b#handlers").join.as_ref().unwrap().bindings,
        [Binding::Given(1), Binding::Given(0)]
    );
    assert_eq!(linkage("b#handlers").join_failure, JoinFailure::Fault);
    assert_eq!(linkage("d").join_failure, JoinFailure::Skip);
}

#[test]
fn each_flow_numbers_its_links_together() {
    let program = program(
        json!({ "id": "outer", "kind": "flow", "links": [link("a", "c"), link("b", "c")], "branches": [
            { "id": "inner", "kind": "flow", "branches": [empty("a"), empty("b")], "links": [link("a", "b")] },
            empty("c"),
        ]}),
    );
    for (id, expected) in [("outer", "a_c b_c"), ("inner", "a_b")] {
        let NodeKind::Flow(flow) = &node(&program, id).kind else {
            panic!()
        };
        let ids: Vec<&str> = flow
            .links
            .clone()
            .map(|link| &*program[LinkId(link)].id)
            .collect();
        assert_eq!(ids.join(" "), expected);
    }
}

#[test]
fn an_isolated_scope_awaits_links_before_the_lock_only_if_it_has_a_rival() {
    for (has_rival, entered) in [(true, "t lock:a_b"), (false, "t")] {
        let program = program(
            json!({ "id": "f", "kind": "flow", "links": [link("a", "b")], "branches": [
                { "id": "s", "kind": "scope", "isolated": has_rival, "body": empty("a") },
                { "id": "t", "kind": "scope", "isolated": true, "body": empty("b") },
            ]}),
        );
        assert_eq!(
            linkages(&program),
            ["s leaving:a_b", "a out:a_b", entered, "b in:a_b"]
        );
        assert_eq!(
            program.links[0].leaves_isolated,
            program.find("s").filter(|_| has_rival)
        );
    }
}

#[test]
fn a_wrapper_takes_over_edges() {
    let program = program(
        json!({ "id": "g", "kind": "graph", "edges": [link("a", "j"), link("h", "j")], "nodes": [
            { "id": "a", "kind": "empty", "onFault": [{ "id": "h" }] },
            { "id": "j", "kind": "gateway", "type": "exclusive" },
        ]}),
    );
    let wrapper = program.find("a#handlers").unwrap();
    assert!(
        matches!(&node(&program, "g").kind, NodeKind::Graph(graph) if graph.start == [wrapper])
    );
    assert_eq!(
        (&program[wrapper].edges, &node(&program, "h").edges),
        (&vec![EdgeId(0)], &vec![EdgeId(1)])
    );
    assert!(
        matches!(&node(&program, "j").kind, NodeKind::Gateway { incoming, .. } if *incoming == [EdgeId(0), EdgeId(1)])
    );
}

#[test]
fn only_scopes_with_something_to_undo_and_someone_to_ask_are_kept() {
    let program = program(json!({ "id": "all", "kind": "sequence", "steps": [
        { "id": "plain", "kind": "scope", "body": empty("a") },
        { "id": "holder", "kind": "scope", "body": undoable("held", empty("b")) },
        { "id": "silent", "kind": "scope", "defaultCompensation": false, "body": undoable("forgotten", empty("c")) },
        { "id": "d", "kind": "empty", "onFault": [{ "id": "h", "body": undoable("inHandler", undoable("deeper", empty("e"))) }] },
    ]}));
    assert_eq!(
        compensable(&program),
        ["holder", "held", "silent", "forgotten", "deeper"]
    );
}

#[test]
fn compensate_and_rethrow_find_their_scope() {
    let program = process(json!({ "id": "p", "defaultCompensation": false,
    "body": { "id": "each", "kind": "forEach", "in": "[]", "item": "x",
        "body": { "id": "steps", "kind": "sequence", "steps": [{ "id": "book", "kind": "empty", "onCompensate": empty("cancel") }] } },
    "onFault": [{ "id": "h", "variable": "f", "body": { "id": "s", "kind": "sequence", "steps": [
        { "id": "undo", "kind": "compensate", "target": "book" },
        { "id": "again", "kind": "rethrow" },
    ]}}]}));
    let book = program.find("book#handlers");
    assert!(
        matches!(node(&program, "undo").kind, NodeKind::Compensate { scope: NodeId::ROOT, target, .. } if target == book)
    );
    assert_eq!(compensable(&program), ["each#repetition", "book#handlers"]);

    let program = self::program(
        json!({ "id": "a", "kind": "empty", "onFault": [{ "id": "h", "body": {
        "id": "s", "kind": "scope", "body": { "id": "again", "kind": "rethrow" } } }] }),
    );
    assert!(
        matches!(node(&program, "again").kind, NodeKind::Rethrow { scope } if Some(scope) == program.find("a#handlers"))
    );
}

#[test]
fn dependents_follow_links_and_whatever_comes_after_them() {
    let program = program(
        json!({ "id": "f", "kind": "flow", "links": [link("a", "x"), link("t", "c")], "branches": [
            undoable("s", empty("a")),
            { "id": "then", "kind": "sequence", "steps": [undoable("early", empty("e")), empty("x"), undoable("t", undoable("nested", empty("b")))] },
            undoable("u", empty("c")),
            undoable("apart", empty("d")),
        ]}),
    );
    let mut dependents: Vec<&str> = scope(&program, "s")
        .dependents
        .iter()
        .map(|&id| &*program[id].id)
        .collect();
    dependents.sort_unstable();
    assert_eq!(dependents, ["t", "u"]);
    assert_eq!(scope(&program, "u").dependents, []);
}
