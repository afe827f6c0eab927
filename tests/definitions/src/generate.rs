//! Random definitions that end once everything has been answered.
//!
//! Loops, cycles and signals burn `fuel`, and expressions over `trap` fail while it is a list.

use fastrand::Rng;
use serde_json::{Value, json};
use tabane_model::Definition;
use tabane_model::definition::Activity;

use crate::notation::expand;

pub struct Generator {
    pub rng: Rng,
    ids: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            ids: 0,
        }
    }

    pub fn id(&mut self) -> String {
        self.ids += 1;
        format!("a{}", self.ids)
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    pub fn definition(&mut self) -> Definition {
        let depth = self.rng.u32(2..5);
        self.definition_of(depth)
    }

    pub fn definition_of(&mut self, depth: u32) -> Definition {
        let mut process = json!({
            "variables": ["fuel = 6", "n = 0", "trap = 1", "big", "out"],
            "correlationSets": [{ "name": "c" }],
            "open": self.rng.bool(),
            "expressionErrors": self.choose(&["incident", "incident", "fault"]),
            "uncaughtFaults": self.choose(&["incident", "fault"]),
            "body": { "kind": "sequence", "id": "main", "steps": [self.container(depth), self.activity(depth), "receive last m0"] },
        });
        self.add_handlers(&mut process, 1, false);
        let mut definition = serde_json::from_value(expand(process)).unwrap();
        let compiled = tabane_model::compile(&definition);
        assert!(compiled.program.is_some(), "{:?}", compiled.diagnostics);
        for _ in 0..self.rng.u32(..24) {
            self.connect(&mut definition);
        }
        definition
    }

    /// An activity in the form that a definition holds.
    pub fn typed(activity: Value) -> Activity {
        serde_json::from_value(expand(json!({ "body": activity }))["body"].take()).unwrap()
    }

    pub fn condition(&mut self) -> &'static str {
        self.choose(&["true", "false", "n % 2 == 0", "n < 3", "trap * 1 > 0"])
    }

    fn several(&mut self, depth: u32) -> Vec<Value> {
        (0..self.rng.u32(1..4))
            .map(|_| self.activity(depth))
            .collect()
    }

    pub fn activity(&mut self, depth: u32) -> Value {
        let mut activity = if depth == 0 || self.one_in(4) {
            self.leaf()
        } else {
            self.container(depth - 1)
        };
        if self.one_in(4) || activity["kind"] == "scope" {
            self.add_handlers(&mut activity, depth / 2, true);
        }
        activity
    }

    fn correlate(&mut self) -> Value {
        let initiate = self.choose(&["join", "join", "join", "yes", "no"]);
        if self.one_in(3) {
            json!([{ "set": "c", "key": "'k'", "initiate": initiate }])
        } else {
            json!([])
        }
    }

    fn leaf(&mut self) -> Value {
        let (id, two) = (self.id(), self.rng.u32(..2));
        match self.rng.u32(..24) {
            0..6 => json!({ "is": format!("task {id}") }),
            6..8 => {
                json!({ "is": format!("invoke {id}"), "output": ["n = n + trap"], "correlate": self.correlate() })
            }
            8..10 => json!({ "is": format!("assign {id} n = n + trap") }),
            10 => json!({ "is": format!("assign {id} big = range(n, 400)") }),
            11 => json!({ "is": format!("assign {id} out = empty big") }),
            12..14 => json!({ "is": format!("throw {id} f{two}") }),
            14 => json!({ "is": format!("wait {id} {}", self.choose(&["PT1H", "s0", "s1"])) }),
            15 => json!({ "is": format!("receive {id} m{two}"), "correlate": self.correlate() }),
            16 => json!({ "is": format!("reply {id} m0") }),
            17 => {
                json!({ "is": format!("function {id} {}", self.choose(&["nothing", "refuse", "crash", "remote"])) })
            }
            18 => {
                json!({ "is": format!("switch fuelled{id}"), "cases": [{ "when": "fuel > 0", "body": burning(&id, json!(format!("signal {id} s{two}"))) }] })
            }
            19..21 => json!({ "is": format!("compensate {id}") }),
            21 if self.one_in(6) => json!({ "is": format!("exit {id}") }),
            22 => json!({ "is": format!("call {id} other") }),
            _ => json!({ "is": format!("empty {id}") }),
        }
    }

    fn container(&mut self, depth: u32) -> Value {
        let id = self.id();
        match self.rng.u32(..16) {
            0..3 => json!({ "is": format!("sequence {id}"), "steps": self.several(depth) }),
            3..7 => {
                json!({ "is": format!("flow {id}"), "branches": ([self.several(depth), vec![self.leaf()]].concat()), "joinFailure": self.choose(&["skip", "skip", "skip", "fault"]) })
            }
            7..9 => {
                json!({ "is": format!("switch {id}"), "cases": [{ "when": self.condition(), "body": self.activity(depth) }], "otherwise": self.activity(depth) })
            }
            9 => {
                json!({ "is": format!("while fuelled{id} fuel > 0 && n < 9"), "test": self.choose(&["before", "after"]), "body": burning(&id, self.activity(depth)) })
            }
            10 => self.for_each(&id, depth),
            11 => json!({ "is": format!("pick {id}"), "branches": [
                { "id": self.id(), "message": "m1", "body": self.activity(depth) },
                { "id": self.id(), "timer": { "after": "PT${trap * 2}H" }, "body": self.activity(depth) },
            ] }),
            12 => self.graph(&id, depth),
            _ => json!({
                "kind": "scope",
                "id": id,
                "variables": [self.choose(&["n = 1", "own = trap * 1", "big = range(0, 400)", "own"])],
                "correlationSets": if self.one_in(4) { json!([{ "name": "c", "key": "'k'" }]) } else { json!([]) },
                "defaultCompensation": !self.one_in(5),
                "body": self.activity(depth),
            }),
        }
    }

    fn for_each(&mut self, id: &str, depth: u32) -> Value {
        // Forty repetitions do not fit in one page.
        let list = self.choose(&[
            "[]",
            "[1, 2]",
            "[1, 2, 3]",
            if depth < 2 { "range(0, 40)" } else { "[1]" },
        ]);
        let mut for_each = json!({ "is": format!("forEach {id}"), "in": list, "parallel": !self.one_in(3), "body": self.activity(depth) });
        let options = [
            ("item", json!("item")),
            ("completeAfter", json!("2")),
            ("completeWhen", json!("completed * trap > 1")),
            ("collect", json!({ "value": "n", "to": "out" })),
        ];
        for (key, value) in options {
            if self.one_in(3) {
                for_each[key] = value;
            }
        }
        for_each
    }

    fn graph(&mut self, id: &str, depth: u32) -> Value {
        let [fork, join] = [(); 2].map(|()| self.choose(&["parallel", "parallel", "exclusive"]));
        let mut nodes = vec![
            json!(format!("gateway fork{id} {fork}")),
            json!(format!("gateway join{id} {join}")),
            json!(format!("assign burn{id} fuel = fuel - 1")),
            json!(format!("empty end{id}")),
        ];
        let mut edges = vec![
            format!("jb{id} join{id} burn{id}"),
            format!("be{id} burn{id} end{id} default"),
            format!("bf{id} burn{id} fork{id} fuel > 3 * trap"),
        ];
        for node in self.several(depth) {
            let name = expand(json!({ "body": node }))["body"]["id"]
                .as_str()
                .unwrap()
                .to_owned();
            edges.extend([
                format!("in{name} fork{id} {name}"),
                format!("out{name} {name} join{id}"),
            ]);
            for handler in ["onFault", "onEvent"]
                .iter()
                .filter_map(|key| node[key][0]["id"].as_str())
            {
                edges.push(format!("out{handler} {handler} end{id}"));
            }
            nodes.push(node);
        }
        json!({ "is": format!("graph {id}"), "start": [format!("fork{id}")], "nodes": nodes, "edges": edges })
    }

    pub fn add_handlers(&mut self, activity: &mut Value, depth: u32, is_inner: bool) {
        if self.rng.bool() {
            let body = if self.one_in(6) {
                json!({ "kind": "rethrow", "id": self.id() })
            } else {
                self.activity(depth)
            };
            activity["onFault"] = json!([{ "id": self.id(), "fault": self.choose(&[None, None, Some("f0")]), "variable": self.choose(&[None, Some("fault")]), "body": body }]);
        }
        if self.one_in(3) {
            let interrupting = self.one_in(3);
            let mut handler = match self.rng.u32(..4) {
                0 => {
                    json!({ "message": self.choose(&["m0", "m1"]), "correlate": self.correlate() })
                }
                1 => json!({ "signal": "s0", "variable": "data" }),
                2 if !interrupting => json!({ "timer": { "every": "R2/PT1H" } }),
                _ => json!({ "timer": { "after": "PT${trap * 1}H" } }),
            };
            (handler["id"], handler["interrupting"], handler["body"]) =
                (json!(self.id()), json!(interrupting), self.activity(depth));
            activity["onEvent"] = json!([handler]);
        }
        for (key, times) in [("onCompensate", 2), ("onTerminate", 3)] {
            if is_inner && self.one_in(times) {
                activity[key] = self.activity(depth);
            }
        }
    }
}

fn burning(id: &str, activity: Value) -> Value {
    json!({ "is": format!("sequence burning{id}"), "steps": [format!("assign burn{id} fuel = fuel - 1"), activity] })
}
