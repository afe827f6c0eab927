//! Seeded definitions, whose outcome does not depend on how branches take turns.

use serde_json::{Value as Json, json};
use tabane_model::Definition;

use crate::player::Script;
use crate::random::Random;

pub fn definition(json: Json) -> Definition {
    tabane_model::read(json.to_string().as_bytes()).unwrap()
}

pub fn script(seed: u64) -> Script<'static> {
    Script {
        seed,
        data: &|random| json!({ "a": random.one_in(2), "b": random.one_in(2), "c": random.below(3) }),
        is_shown: &|name| ["a", "b", "c", "sum", "order", "all", "item"].contains(&name),
    }
}

pub struct Generator {
    random: Random,
    count: usize,
    /// Whether its blocks must be such as can be found again in a graph.
    is_plain: bool,
}

impl Generator {
    pub fn new(seed: u64, is_plain: bool) -> Self {
        Self {
            random: Random(seed),
            count: 0,
            is_plain,
        }
    }

    fn id(&mut self) -> String {
        self.count += 1;
        format!("n{}", self.count)
    }

    fn any_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.below(choices.len())]
    }

    fn condition(&mut self) -> &'static str {
        self.any_of(&["a", "!a", "b", "c == 1", "c != 1", "a && c < 2"])
    }

    fn process(&mut self, body: Json) -> Json {
        let variables = json!([
            { "name": "a" }, { "name": "b" }, { "name": "c" }, { "name": "order" }, { "name": "all" },
            { "name": "sum", "initial": "0" },
        ]);
        json!({ "id": "p", "variables": variables, "defaultCompensation": false, "body": body })
    }

    fn task(&mut self) -> Json {
        json!({ "id": self.id(), "kind": "task", "assignee": "u${c}", "candidateGroups": ["x", "y"], "priority": "7" })
    }

    fn trigger(&mut self, mut handler: Json) -> Json {
        let id = self.id();
        match self.random.below(3) {
            0 => handler["message"] = json!(format!("m{id}")),
            1 => handler["signal"] = json!(format!("s{id}")),
            _ => handler["timer"] = json!({ "after": format!("PT1H{}S", self.count) }),
        }
        handler["id"] = json!(id);
        handler
    }

    fn leaf(&mut self) -> Json {
        let id = self.id();
        match self.random.below(9) {
            0 | 1 => self.task(),
            2 => {
                json!({ "id": id, "kind": "invoke", "topic": id, "retry": { "attempts": 2, "delay": "PT1M" }, "input": { "a": "!b" } })
            }
            3 => {
                json!({ "id": id, "kind": "invoke", "topic": id, "input": {}, "output": [{ "to": "a", "value": "result.b" }] })
            }
            4 => {
                json!({ "id": id, "kind": "invoke", "topic": id, "input": {}, "output": [{ "to": "order.total", "value": "result.c + 1" }] })
            }
            5 => {
                let add = json!({ "to": "sum", "value": format!("sum + {}", self.count) });
                json!({ "id": id, "kind": "assign", "set": [add, add] })
            }
            6 => {
                json!({ "id": id, "kind": "receive", "message": id, "output": [{ "to": "b", "value": "!message['a']" }] })
            }
            7 => {
                json!({ "id": id, "kind": "wait", "timer": { "after": format!("PT10M{}S", self.count) } })
            }
            _ => {
                let throw =
                    json!({ "id": self.id(), "kind": "throw", "fault": self.any_of(&["f", "g"]) });
                let maybe = json!({ "id": self.id(), "kind": "switch", "cases": [{ "when": "c == 0", "body": throw }] });
                json!({ "id": id, "kind": "sequence", "steps": [self.task(), maybe] })
            }
        }
    }

    fn several(&mut self, depth: usize) -> Vec<Json> {
        (0..2 + self.random.below(2))
            .map(|_| self.block(depth))
            .collect()
    }

    fn links(&mut self, branches: &[Json]) -> Vec<Json> {
        let mut links = Vec::new();
        for (index, to) in branches.iter().enumerate() {
            for from in &branches[..index] {
                let mut link = json!({ "id": self.id(), "from": from["id"], "to": to["id"] });
                match self.random.below(4) {
                    0 => link["when"] = json!(self.condition()),
                    1 => {}
                    _ => continue,
                }
                links.push(link);
            }
        }
        links
    }

    fn block(&mut self, depth: usize) -> Json {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf();
        };
        let id = self.id();
        let mut block = match self.random.below(9) {
            0 => self.leaf(),
            1 => json!({ "id": id, "kind": "sequence", "steps": self.several(depth) }),
            2 => {
                let branches = self.several(depth);
                let links = if self.is_plain {
                    Vec::new()
                } else {
                    self.links(&branches)
                };
                json!({ "id": id, "kind": "flow", "branches": branches, "links": links })
            }
            3 => {
                let cases: Vec<_> = self
                    .several(depth)
                    .into_iter()
                    .map(|body| json!({ "when": self.condition(), "body": body }))
                    .collect();
                json!({ "id": id, "kind": "switch", "cases": cases })
            }
            4 => {
                let body = json!({ "id": self.id(), "kind": "sequence", "steps": [self.task(), self.block(depth)] });
                json!({ "id": id, "kind": "while", "condition": self.condition(), "test": self.any_of(&["before", "after"]), "body": body })
            }
            5 => {
                let branches: Vec<_> = self
                    .several(depth)
                    .into_iter()
                    .map(|body| self.trigger(json!({ "body": body })))
                    .collect();
                json!({ "id": id, "kind": "pick", "branches": branches })
            }
            6 => {
                let task = json!({ "id": self.id(), "kind": "task", "assignee": "u${item}" });
                let mut each = json!({ "id": id, "kind": "forEach", "item": "item", "from": "2", "to": "c + 2" });
                match self.random.below(3) {
                    0 => {
                        each["body"] = json!({ "id": self.id(), "kind": "sequence", "steps": [task, self.block(depth)] })
                    }
                    1 => {
                        (each["body"], each["parallel"], each["completeWhen"]) =
                            (task, json!(true), json!("completed == 2"))
                    }
                    _ => {
                        (each["body"], each["collect"]) =
                            (task, json!({ "value": "item * c", "to": "all" }))
                    }
                }
                each
            }
            7 => {
                json!({ "id": id, "kind": "scope", "variables": [{ "name": "b", "initial": "!a" }], "body": self.block(depth) })
            }
            _ => {
                let undoable = |this: &mut Self| {
                    let (id, undo) = (this.id(), this.id());
                    let undo = json!({ "id": undo, "kind": "invoke", "topic": undo, "input": {} });
                    json!({ "id": id, "kind": "invoke", "topic": id, "input": {}, "onCompensate": undo })
                };
                let steps = [
                    undoable(self),
                    undoable(self),
                    json!({ "id": self.id(), "kind": "compensate" }),
                ];
                let body = json!({ "id": self.id(), "kind": "sequence", "steps": steps });
                let scope = json!({ "id": id, "kind": "scope", "defaultCompensation": false, "body": body });
                return if self.is_plain { self.leaf() } else { scope };
            }
        };
        if self.random.one_in(4) {
            let mut handler =
                json!({ "id": self.id(), "cancelable": true, "body": self.block(depth) });
            if self.random.one_in(2) {
                handler["fault"] = json!("f");
            }
            block["onFault"] = json!([handler]);
        }
        if self.random.one_in(4) {
            let handler = json!({ "interrupting": self.random.one_in(2), "body": self.leaf() });
            block["onEvent"] = json!([self.trigger(handler)]);
        }
        block
    }

    pub fn blocks(&mut self) -> Definition {
        let body =
            json!({ "id": "main", "kind": "sequence", "steps": [self.block(3), self.block(1)] });
        definition(self.process(body))
    }

    /// Any small graph, structured or not. Each cycle has a task.
    pub fn graph(&mut self) -> Definition {
        let count = 3 + self.random.below(6);
        let kinds = [
            "task",
            "task",
            "task",
            "task",
            "exclusive",
            "exclusive",
            "parallel",
            "inclusive",
        ];
        let kinds: Vec<_> = (0..count).map(|_| self.any_of(&kinds)).collect();
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        for (index, &kind) in kinds.iter().enumerate() {
            let id = format!("v{index}");
            let edge = |this: &mut Self, from: &str, is_next: bool| {
                let mut to = if is_next {
                    index + 1
                } else {
                    this.random.below(count)
                };
                if to <= index && kinds[to] != "task" {
                    to = index + 1 + this.random.below(2);
                }
                json!({ "id": this.id(), "from": from, "to": format!("v{}", to.min(count)) })
            };
            let mut node = match kind {
                "task" => json!({ "id": id, "kind": "task", "assignee": "kim" }),
                _ => json!({ "id": id, "kind": "gateway", "type": kind }),
            };
            let mut own = vec![edge(self, &id, true)];
            if kind == "task" && self.random.one_in(4) {
                let (key, handler) = match self.random.below(4) {
                    0 => ("onFault", json!({ "id": self.id() })),
                    choice => (
                        "onEvent",
                        self.trigger(json!({ "interrupting": choice > 1 })),
                    ),
                };
                edges.push(edge(self, handler["id"].as_str().unwrap(), false));
                node[key] = json!([handler]);
            }
            while kind != "task" && own.len() < 3 && !self.random.one_in(3) {
                own.push(edge(self, &id, false));
            }
            if matches!(kind, "exclusive" | "inclusive") && own.len() > 1 {
                let default = self.random.below(own.len() + 2);
                for (position, edge) in own.iter_mut().enumerate() {
                    match position == default {
                        true => edge["default"] = json!(true),
                        false => edge["when"] = json!(self.condition()),
                    }
                }
            }
            nodes.push(node);
            edges.extend(own);
        }
        nodes.push(json!({ "id": format!("v{count}"), "kind": "empty", "hidden": true }));
        nodes.push(json!({ "id": "first", "kind": "empty", "hidden": true }));
        edges.push(json!({ "id": "in", "from": "first", "to": "v0" }));
        definition(
            self.process(json!({ "id": "main", "kind": "graph", "nodes": nodes, "edges": edges })),
        )
    }
}

/// How many definitions a test generates. `SEEDS` multiplies it.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("SEEDS").map_or(1, |it| it.parse().unwrap())
}
