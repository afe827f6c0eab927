//! Runs the files in `tests/cases`. `UPDATE=1` rewrites their traces, which must then be read.
//!
//! A line that starts with `{` begins a definition (see `notation`), and indented lines continue it. `>` gives
//! an input to an instance of the latest definition, and `|` lines are what follows: events, effects and
//! the instance's end. `#` starts a comment. Every file runs warm and cold, with the same trace.

use std::fmt::Write;
use std::fs;
use std::rc::Rc;

use tabane_definitions::notation;
use tabane_expr::{Map, Period, Value};
use tabane_kernel::{Error, Fault, Handle, Input, Wait};
use tabane_model::Program;

use crate::instance::Instance;
use crate::trace::{detail, show_fault};

#[test]
fn traces_are_as_expected() {
    let mut differing = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let expected = fs::read_to_string(&path).unwrap();
        let actual = run_file(&expected, false);
        if std::env::var_os("UPDATE").is_some() {
            fs::write(&path, &actual).unwrap();
        }
        for (mode, actual) in [("warm", actual), ("cold", run_file(&expected, true))] {
            let expected = fs::read_to_string(&path).unwrap();
            if actual != expected {
                let line = actual
                    .lines()
                    .zip(expected.lines())
                    .take_while(|(a, b)| a == b)
                    .count();
                differing.push(format!(
                    "{}:{}, {mode}: {:?}",
                    path.display(),
                    line + 1,
                    actual.lines().nth(line)
                ));
            }
        }
    }
    assert!(differing.is_empty(), "{differing:#?}");
}

fn run_file(text: &str, is_cold: bool) -> String {
    let (mut output, mut source) = (String::new(), String::new());
    let mut case = None;
    for line in text.lines().filter(|line| !line.starts_with('|')) {
        writeln!(output, "{line}").unwrap();
        match line.chars().next() {
            Some('{') => source = line.to_owned(),
            Some(' ') => source += line,
            Some('>') => {
                println!("{line}");
                let (command, rest) = split_word(&line[1..]);
                if command.starts_with("start") {
                    case = Some(Case {
                        instance: Instance::new(notation::program(&source), is_cold),
                        messages: 0,
                    });
                }
                for line in case
                    .as_mut()
                    .unwrap()
                    .perform(command, rest, || notation::program(&source))
                {
                    writeln!(output, "| {line}").unwrap();
                }
            }
            _ => println!("{line}"),
        }
    }
    output
}

fn split_word(text: &str) -> (&str, &str) {
    text.trim().split_once(' ').unwrap_or((text.trim(), ""))
}

fn data(text: &str) -> Value {
    if text.is_empty() {
        Value::Null
    } else {
        json5::from_str(text).unwrap()
    }
}

fn variables(text: &str) -> Map {
    data(text).as_map().cloned().unwrap_or_default()
}

struct Case {
    instance: Instance,
    messages: u64,
}

impl Case {
    fn perform(
        &mut self,
        command: &str,
        rest: &str,
        latest: impl Fn() -> Rc<Program>,
    ) -> Vec<String> {
        let mut remarks = Vec::new();
        let outcome = match command {
            "migrate" => self.migrate(latest(), rest).map(|found| remarks = found),
            "numbers" => return self.numbers(),
            "view" => return self.view(rest),
            "start-for-message" => {
                self.instance.state.expect_first_message();
                return self.perform("start", rest, latest);
            }
            "suspended" => {
                let (command, rest) = split_word(rest);
                let input = self.input(command, rest);
                self.instance.accept(input)
            }
            "advance" => self.advance(rest),
            _ => {
                let input = self.input(command, rest);
                self.instance.run(input)
            }
        };
        let mut lines = [remarks, self.instance.trace.take()].concat();
        let state = &self.instance.state;
        match outcome {
            Err(error) => lines.push(format!("refused: {error}")),
            Ok(()) if state.status().has_ended() => {
                let fault = detail("by", &state.fault().map(show_fault));
                lines.push(format!(
                    "instance {:?}{fault}{}",
                    state.status(),
                    detail("because", &state.reason())
                ));
            }
            Ok(()) => {}
        }
        lines
    }

    fn input(&mut self, command: &str, rest: &str) -> Input {
        let (target, argument) = split_word(rest);
        match command {
            "start" => Input::Start {
                variables: variables(rest),
            },
            "complete" => Input::Complete {
                handle: self.handle(target),
                data: data(argument),
            },
            "deliver" => {
                self.messages += 1;
                Input::Deliver {
                    handle: self.handle(target),
                    data: data(argument),
                    message_id: self.messages,
                }
            }
            "fault" => Input::Fault {
                handle: self.handle(target),
                fault: Fault::new(argument, "sorry"),
            },
            "set" => Input::SetVariables {
                at: None,
                variables: variables(rest),
            },
            "set-at" => Input::SetVariables {
                at: Some(self.handle(target)),
                variables: variables(argument),
            },
            "retry" => Input::Retry {
                handle: self.handle(target),
            },
            "skip" => Input::Skip {
                handle: self.handle(target),
            },
            "move" => Input::Move {
                from: self.handle(target),
                to: self.instance.program.find(argument).unwrap(),
            },
            "reopen" => Input::Reopen,
            "terminate" => Input::Terminate {
                reason: Some(rest.into()),
            },
            "hand-over" => Input::HandOver,
            _ => panic!("there is no input {command}"),
        }
    }

    /// The oldest activity with this id, preferring those with something open, or the one with a `#number`.
    fn handle(&self, name: &str) -> Handle {
        let instance = &self.instance;
        let open = instance
            .ledger
            .open
            .values()
            .map(|opened| (opened.node, opened.handle));
        let live = instance
            .activities()
            .into_iter()
            .filter_map(|live| Some((live.record.node, live.handle?)));
        let found = open.chain(live).find(|(node, handle)| {
            *instance.program[*node].id == *name || format!("#{}", handle.number()) == name
        });
        found.unwrap_or_else(|| panic!("{name} is not live")).1
    }

    /// Moves the clock, and then fires the timers that are due, earliest first.
    fn advance(&mut self, period: &str) -> Result<(), Error> {
        let instance = &mut self.instance;
        instance.now = Period::parse(period).unwrap().after(instance.now).unwrap();
        loop {
            let due = instance
                .ledger
                .open
                .values()
                .filter_map(|opened| match opened.wait {
                    Wait::Timer { due } if due <= instance.now => Some((due, opened.handle)),
                    _ => None,
                });
            let Some((_, handle)) = due.min_by_key(|(due, _)| *due) else {
                return Ok(());
            };
            instance.run(Input::Complete {
                handle,
                data: Value::Null,
            })?;
        }
    }

    /// Renames are written `old=new`.
    fn migrate(&mut self, to: Rc<Program>, renames: &str) -> Result<Vec<String>, Error> {
        let renames = renames
            .split_whitespace()
            .filter_map(|pair| pair.split_once('='));
        let renames: Vec<_> = renames.map(|(old, new)| (old.into(), new.into())).collect();
        let migration = self.instance.migrate(to.clone(), &renames)?;
        let (label, remarks) = match migration.problems.is_empty() {
            true => ("note", migration.notes),
            false => ("problem", migration.problems),
        };
        let remarks = remarks
            .iter()
            .map(|remark| format!("{label} {}: {}", remark.activity, remark.message));
        let kept = migration
            .kept
            .iter()
            .map(|(handle, node)| format!("kept {}#{}", to[*node].id, handle.number()));
        Ok(remarks.chain(kept).collect())
    }

    fn numbers(&self) -> Vec<String> {
        let records = self.instance.ledger.records.values();
        let lines = records.map(|(id, record)| {
            format!(
                "{}#{}: parent {}, scope {}, repeat {}, children {}..{}",
                id.trim_start_matches("p#"),
                record.number,
                record.parent,
                record.scope,
                record.repeat,
                record.first_child,
                record.last_child
            )
        });
        lines.collect()
    }

    /// What is live, or with a name, the variables which that activity sees.
    fn view(&self, name: &str) -> Vec<String> {
        let instance = &self.instance;
        if !name.is_empty() {
            let at = (name != "process").then(|| self.handle(name));
            return vec![Value::from(instance.view(|view| view.variables(at))).to_string()];
        }
        let activities = instance.activities().into_iter().map(|live| {
            let (record, reason) = (
                live.record,
                live.waits_for.map(|reason| format!("{reason:?}")),
            );
            let id = instance.program[record.node].id.trim_start_matches("p#");
            format!(
                "{id}#{} {:?}{}",
                record.number,
                record.state,
                detail("for", &reason)
            )
        });
        let scopes = instance.view(|view| view.scopes()).into_iter();
        activities
            .chain(
                scopes
                    .map(|scope| format!("#{} has {}", scope.number, Value::from(scope.variables))),
            )
            .collect()
    }
}
