//! Generated definitions and inputs, under the rules of the ledger.
//!
//! `KERNEL_CASES` sets how many seeds each test tries, and `KERNEL_SEED` the first. With one case, the
//! definitions and the trace are printed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use tabane_definitions::Generator;
use tabane_expr::{Map, Value};
use tabane_kernel::{ActivityState, Error, Fault, Input, Wait};
use tabane_model::program::{NodeId, NodeKind};
use tabane_model::{Definition, Program};

use crate::instance::Instance;
use crate::ledger::Opened;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn for_each_seed(check: impl Fn(u64)) {
    let first = setting("KERNEL_SEED", 0);
    for seed in first..first + setting("KERNEL_CASES", 150) {
        let outcome = catch_unwind(AssertUnwindSafe(|| check(seed)));
        assert!(
            outcome.is_ok(),
            "this failed with KERNEL_SEED={seed} KERNEL_CASES=1"
        );
    }
}

#[test]
fn reloading_after_every_step_changes_nothing() {
    for_each_seed(|seed| {
        let [warm, cold] = [false, true].map(|is_cold| Run::new(seed, is_cold).play(Run::act));
        assert_same(&warm, &cold);
    });
}

#[test]
fn inputs_may_arrive_between_any_two_actions() {
    for_each_seed(|seed| {
        let mut run = Run::new(seed, false);
        run.instance.budget = 1;
        run.play(|run| {
            for _ in 0..run.random.rng.u32(..12) {
                if run.instance.state.is_runnable() {
                    run.instance.step(Input::Continue).unwrap();
                }
            }
            let input = run.random_input();
            run.give(input);
        });
    });
}

#[test]
fn migrated_instances_go_on_to_their_end() {
    let act_or_migrate = |run: &mut Run| {
        run.act();
        if run.is_running() && run.random.one_in(3) {
            if let input @ Input::Complete { .. } = run.random_input() {
                run.instance.accept(input).unwrap();
            }
            let mut edited = run.definition.clone();
            for _ in 0..run.random.rng.u32(1..5) {
                run.random.edit(&mut edited);
            }
            let migration = run.instance.migrate(compile(&edited), &[]).unwrap();
            run.log(format!("migrate {:?}", migration.problems));
            if migration.problems.is_empty() {
                run.definition = edited;
            }
        }
    };
    for_each_seed(|seed| {
        let [warm, cold] =
            [false, true].map(|is_cold| Run::new(seed, is_cold).play(act_or_migrate));
        assert_same(&warm, &cold);
    });
}

#[test]
fn migrating_to_the_same_version_keeps_every_wait() {
    for_each_seed(|seed| {
        Run::new(seed, false).play(|run| {
            run.act();
            if run.is_running() {
                let instance = &mut run.instance;
                let (open, activities) = (instance.ledger.open.len(), instance.activities());
                let migration = instance.migrate(instance.program.clone(), &[]).unwrap();
                assert_eq!(migration.problems, []);
                assert_same(&instance.activities(), &activities);
                assert_eq!(instance.ledger.open.len(), open);
            }
        });
    });
}

fn assert_same<T: PartialEq + std::fmt::Debug>(left: &[T], right: &[T]) {
    assert_eq!(
        left.iter().zip(right).find(|(left, right)| left != right),
        None
    );
    assert_eq!(left.len(), right.len());
}

fn is_verbose() -> bool {
    setting("KERNEL_CASES", 0) == 1
}

fn compile(definition: &Definition) -> Rc<Program> {
    if is_verbose() {
        println!("{}", serde_json::to_string(definition).unwrap());
    }
    tabane_model::compile(definition).program.unwrap().into()
}

fn set_trap(value: Value) -> Input {
    Input::SetVariables {
        at: None,
        variables: Map::from_iter([("trap".into(), value)]),
    }
}

struct Run {
    random: Generator,
    definition: Definition,
    instance: Instance,
    lines: Vec<String>,
    messages: u64,
}

impl Run {
    fn new(seed: u64, is_cold: bool) -> Self {
        let mut random = Generator::new(seed);
        let definition = random.definition();
        let instance = Instance::new(compile(&definition), is_cold);
        Self {
            random,
            definition,
            instance,
            lines: Vec::new(),
            messages: 0,
        }
    }

    fn is_running(&self) -> bool {
        !self.instance.state.status().has_ended()
    }

    fn log(&mut self, line: String) {
        for line in [self.instance.trace.take(), vec![format!("> {line}")]].concat() {
            if is_verbose() {
                println!("{line}");
            }
            self.lines.push(line);
        }
    }

    /// Takes some random turns, then ends the instance. Returns the trace.
    fn play(mut self, turn: impl Fn(&mut Self)) -> Vec<String> {
        self.instance
            .step(Input::Start {
                variables: Map::default(),
            })
            .unwrap();
        for _ in 0..self.random.rng.u32(..40) {
            turn(&mut self);
        }
        self.finish();
        self.lines
    }

    /// One input to an instance that has settled.
    fn act(&mut self) {
        self.instance.settle();
        let input = self.random_input();
        self.give(input);
        self.instance.settle();
    }

    fn give(&mut self, input: Input) -> Option<Error> {
        self.log(format!("{input:?}"));
        let error = self.instance.step(input).err();
        self.lines.extend(error.iter().map(Error::to_string));
        error
    }

    fn answer(&mut self, opened: &Opened) -> Input {
        let (handle, data) = (opened.handle, Value::Null);
        self.messages += 1;
        match opened.wait {
            Wait::Incident { .. } => Input::Retry { handle },
            Wait::Message { .. } => Input::Deliver {
                handle,
                data,
                message_id: self.messages,
            },
            _ => Input::Complete { handle, data },
        }
    }

    fn random_input(&mut self) -> Input {
        let live = self
            .instance
            .activities()
            .into_iter()
            .filter_map(|live| live.handle);
        let open = self
            .random
            .rng
            .choice(self.instance.ledger.open.values())
            .cloned();
        let (Some(handle), Some(opened)) = (self.random.rng.choice(live.collect::<Vec<_>>()), open)
        else {
            return Input::Continue;
        };
        let is_work = matches!(
            opened.wait,
            Wait::Task(_) | Wait::Job { .. } | Wait::Call { .. }
        );
        match self.random.rng.u32(..40) {
            0..5 if is_work => Input::Fault {
                handle: opened.handle,
                fault: Fault::new(self.random.choose(&["f0", "f1"]), ""),
            },
            5..7 => Input::Skip { handle },
            7..13 => Input::Move {
                from: handle,
                to: NodeId(
                    self.random
                        .rng
                        .u32(..self.instance.program.nodes.len() as u32),
                ),
            },
            13..15 => Input::Retry { handle },
            15 => set_trap(Vec::new().into()),
            16 => set_trap(1.into()),
            17 => Input::Reopen,
            18 if self.random.one_in(10) => Input::Terminate { reason: None },
            _ => self.answer(&opened),
        }
    }

    /// Answers everything but the event handlers, and skips what a retry does not mend.
    fn finish(&mut self) {
        self.instance.settle();
        self.give(set_trap(1.into()));
        let mut retried = std::collections::BTreeSet::new();
        for _ in 0..50_000 {
            self.instance.settle();
            if !self.is_running() {
                return self.log("end".into());
            }
            let program = self.instance.program.clone();
            let is_needed = |opened: &&Opened| {
                let node = &program[opened.node];
                let is_handler = matches!(node.kind, NodeKind::OnEvent(_))
                    && program[node.parent.unwrap()].as_scope().is_some();
                !is_handler
                    || self
                        .instance
                        .ledger
                        .records
                        .get(&opened.handle.number())
                        .is_some_and(|(_, record)| record.state == ActivityState::Executing)
            };
            let opened = self
                .instance
                .ledger
                .open
                .values()
                .find(is_needed)
                .cloned()
                .expect("the instance is stuck");
            let input = match opened.wait {
                Wait::Incident { .. } if !retried.insert(opened.handle.number()) => Input::Skip {
                    handle: opened.handle,
                },
                _ => self.answer(&opened),
            };
            assert_eq!(self.give(input), None);
        }
        panic!("the instance does not end");
    }
}
