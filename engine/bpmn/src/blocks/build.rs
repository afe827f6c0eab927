//! The block that stands for paths which part at one point and come together at another.

use tabane_model::definition::{
    Activity, Break, Case, EventHandler, Flow, JoinFailure, Kind, Link, Pick, Scope, Sequence,
    Switch, Trigger, Wait, WaitFor,
};

use super::conditions::{any_of, group, not, or_fail};
use super::net::{Guard, Net, Path, Split, Steps, Target};
use crate::search::{can_be_undone, contains};

/// The branch of a pick that does what a step does, if the step only waits for an event.
pub fn as_branch(step: &Activity) -> Option<EventHandler> {
    let (trigger, output, correlate) = match step.kind.clone() {
        _ if !step.handlers.is_empty() => return None,
        Kind::Receive(receive) if !receive.start => (
            Trigger::Message(receive.message),
            receive.output,
            receive.correlate,
        ),
        Kind::Wait(Wait { until, output }) => {
            let trigger = match until {
                WaitFor::Timer(timer) => Trigger::Timer(timer),
                WaitFor::Signal(name) => Trigger::Signal(name),
                WaitFor::Condition(condition) => Trigger::Condition(condition),
                WaitFor::Change(change) => Trigger::Change(change),
            };
            (trigger, output, Vec::new())
        }
        _ => return None,
    };
    let name = step.name.clone().filter(|name| *name != step.id);
    Some(EventHandler {
        name,
        output,
        correlate,
        ..EventHandler::new(&step.id, trigger)
    })
}

/// Whether it would mean something else in a new scope or a handler.
pub fn depends_on_scope(step: &Activity) -> bool {
    contains(step, &|it| {
        can_be_undone(it)
            || it.kind == Kind::Rethrow
            || matches!(&it.kind, Kind::Compensate(it) if it.scope.is_none())
    })
}

pub const MOVES_UNDOING: &str = "its paths would have to move into a scope or a handler, which changes what is compensated or rethrown";

fn can_fault(step: &Activity) -> bool {
    contains(step, &|it| {
        matches!(
            it.kind,
            Kind::Invoke(_)
                | Kind::Function(_)
                | Kind::Task(_)
                | Kind::Call(_)
                | Kind::Throw(_)
                | Kind::Compensate(_)
        )
    })
}

fn interrupts(activity: &Activity, guard: &Guard) -> Option<bool> {
    let mut handlers = activity.handlers.on_event.iter();
    Some(
        handlers
            .find(|it| matches!(guard, Guard::Handler(id) if *id == it.id))?
            .interrupting,
    )
}

/// Whether the steps after an activity have to be jumped over once a handler has taken its place.
fn needs_jump(paths: &[&Path]) -> bool {
    !paths[0].steps.is_empty() && paths[1..].iter().any(|it| it.to != Target::Never)
}

impl Net<'_> {
    pub fn one_step(
        &mut self,
        steps: Steps,
        owner: &str,
        name: Option<String>,
    ) -> Option<Activity> {
        let mut steps = Vec::from_iter(steps.list);
        if steps.len() < 2 {
            return steps.pop();
        }
        Some(Activity {
            name,
            kind: Kind::Sequence(Sequence { steps }),
            ..self.made_up(owner, "steps")
        })
    }

    pub fn some_step(&mut self, steps: Steps, owner: &str, name: Option<String>) -> Activity {
        self.one_step(steps, owner, name)
            .unwrap_or_else(|| self.made_up(owner, "nothing"))
    }

    /// The gateway of a point, for the first block that is made of it.
    pub fn subject(&mut self, point: usize, role: &str) -> Activity {
        let (subject, element) = (
            std::mem::take(&mut self.points[point].subject),
            self.points[point].element.clone(),
        );
        if subject.id.is_empty() {
            self.made_up(&element, role)
        } else {
            subject
        }
    }

    pub fn jump(&mut self, owner: &str, scope: &str) -> Steps {
        let kind = Kind::Break(Break {
            scope: Some(scope.to_owned()),
        });
        Steps::of(Activity {
            kind,
            ..self.made_up(owner, "leave")
        })
    }

    /// A scope that is there to be left early.
    pub fn with_exit(&mut self, mut scope: Activity, steps: Steps) -> Steps {
        let body = self.some_step(steps, &scope.id, None).into();
        scope.kind = Kind::Scope(Scope {
            default_compensation: false,
            body,
            ..Scope::default()
        });
        Steps::of(scope)
    }

    /// The steps that do what some paths of a point did.
    pub fn block(&mut self, point: usize, subject: Activity, paths: Vec<Path>) -> Steps {
        let turns_off =
            |it: &Path| it.steps.strands || (it.to == Target::Never && it.steps.list.len() > 1);
        let strands = paths.iter().any(turns_off);
        let depth = paths.iter().map(|it| it.steps.depth + 1).max().unwrap_or(0);
        let steps = match self.points[point].split {
            Split::One => self.switch(subject, paths),
            Split::All => self.flow(subject, paths),
            Split::Inclusive => self.linked_flow(subject, paths),
            Split::Event => self.pick(subject, paths),
            Split::Handlers => self.with_handlers(subject, paths),
        };
        Steps {
            list: steps.list,
            depth,
            strands,
        }
    }

    fn switch(&mut self, subject: Activity, paths: Vec<Path>) -> Steps {
        let mut switch = Switch::default();
        for Path {
            guard,
            steps,
            id,
            name,
            ..
        } in paths
        {
            match guard {
                Guard::Otherwise => {
                    switch.otherwise = self.one_step(steps, &id, name).map(Box::new)
                }
                _ => switch.cases.push(Case {
                    when: guard.condition(),
                    body: self.some_step(steps, &id, name),
                }),
            }
        }
        Steps::of(Activity {
            kind: Kind::Switch(switch),
            ..subject
        })
    }

    fn flow(&mut self, subject: Activity, mut paths: Vec<Path>) -> Steps {
        paths.retain(|it| !it.steps.is_empty());
        if paths.len() < 2 && subject.note.is_none() {
            return paths.pop().unwrap_or_default().steps;
        }
        let branches = paths
            .into_iter()
            .filter_map(|it| self.one_step(it.steps, &it.id, it.name))
            .collect();
        Steps::of(Activity {
            kind: Kind::Flow(Flow {
                branches,
                links: Vec::new(),
            }),
            ..subject
        })
    }

    /// Links, because their conditions are all tested before any branch can change a variable.
    fn linked_flow(&mut self, subject: Activity, paths: Vec<Path>) -> Steps {
        let decide = self.made_up(&subject.id, "decide");
        let tested = paths.iter().filter(|it| it.guard != Guard::Otherwise);
        let any = any_of(&tested.map(|it| it.guard.condition()).collect::<Vec<_>>());
        let mut may_fail = paths.iter().all(|it| matches!(it.guard, Guard::When(_)));
        let (mut branches, mut links) = (Vec::new(), Vec::new());
        for path in paths {
            let when = match path.guard {
                Guard::When(own) if std::mem::take(&mut may_fail) => Some(format!(
                    "({}) && {}",
                    or_fail(&any, &subject.id),
                    group(&own)
                )),
                Guard::When(own) => Some(own),
                Guard::Otherwise => Some(not(&any)),
                _ => None,
            };
            let mut branch = self.some_step(path.steps, &path.id, None);
            branch.join_failure = branch
                .join_failure
                .or(self.ids.has_join_faults.then_some(JoinFailure::Skip));
            links.push(Link {
                id: path.id,
                name: path.name,
                from: decide.id.clone(),
                to: branch.id.clone(),
                when,
            });
            branches.push(branch);
        }
        branches.insert(0, decide);
        Steps::of(Activity {
            kind: Kind::Flow(Flow { branches, links }),
            ..subject
        })
    }

    fn pick(&mut self, subject: Activity, paths: Vec<Path>) -> Steps {
        let branch = |mut path: Path| {
            let event = path.steps.list.pop_front()?;
            let branch = as_branch(&event)?;
            let mut body = self.one_step(path.steps, &event.id, None);
            // A branch has no place for a note.
            if let Some(note) = event.note {
                let body = body.get_or_insert_with(|| self.made_up(&event.id, "note"));
                body.note = Some(
                    body.note
                        .take()
                        .map_or(note.clone(), |own| format!("{note}\n\n{own}")),
                );
            }
            Some(EventHandler { body, ..branch })
        };
        let branches = paths.into_iter().filter_map(branch).collect();
        Steps::of(Activity {
            kind: Kind::Pick(Pick {
                branches,
                start: false,
            }),
            ..subject
        })
    }

    /// Why the paths from an activity's handlers cannot be their bodies. Its own path comes first.
    pub fn objection_to_handlers(&self, point: usize) -> Option<&'static str> {
        let activity = &self.points[point].subject;
        let paths: Vec<&Path> = self.points[point]
            .outgoing
            .iter()
            .map(|&it| &self.paths[it])
            .collect();
        let (faults, events) = (&activity.handlers.on_fault, &activity.handlers.on_event);
        if needs_jump(&paths)
            && [activity]
                .into_iter()
                .chain(&paths[0].steps.list)
                .any(depends_on_scope)
        {
            return Some(MOVES_UNDOING);
        }
        for path in &paths[1..] {
            let fault = faults
                .iter()
                .find(|it| path.guard == Guard::Handler(it.id.clone()));
            let event = events
                .iter()
                .find(|it| path.guard == Guard::Handler(it.id.clone()));
            let interrupts = interrupts(activity, &path.guard);
            let is_last = paths[0].steps.is_empty() && paths[0].to == Target::End;
            let is_replaceable = !faults.is_empty() || events.iter().any(|it| it.interrupting);
            if interrupts == Some(false)
                && (!is_last || is_replaceable || !matches!(path.to, Target::End | Target::Never))
            {
                return Some(
                    "a path from a handler that does not interrupt can outlast the activity, which would wait for a body",
                );
            }
            if path.steps.is_empty() {
                continue;
            }
            let has_variables = matches!(&activity.kind, Kind::Scope(it) if !it.variables.is_empty())
                || fault.is_some_and(|it| it.variable.is_some())
                || event.is_some_and(|it| it.variable.is_some());
            if has_variables {
                return Some("in a handler, the path would see variables that it does not see now");
            } else if path.steps.list.iter().any(depends_on_scope) {
                return Some(MOVES_UNDOING);
            } else if event.is_some() && !faults.is_empty() && path.steps.list.iter().any(can_fault)
            {
                return Some(
                    "its fault handlers would also take the faults of the path from its event",
                );
            } else if fault.is_some_and(|it| !it.cancelable && it.body.is_some()) {
                return Some(
                    "a fault handler's body is allowed to finish, and the path from it is not",
                );
            }
        }
        None
    }

    fn with_handlers(&mut self, mut activity: Activity, paths: Vec<Path>) -> Steps {
        let scope =
            needs_jump(&Vec::from_iter(&paths)).then(|| self.made_up(&activity.id, "attempt"));
        let mut rest = Steps::default();
        for mut path in paths {
            let Guard::Handler(id) = &path.guard else {
                rest = path.steps;
                continue;
            };
            if let Some(scope) = scope.as_ref().filter(|_| path.to != Target::Never) {
                path.steps.append(self.jump(id, &scope.id));
            }
            let fault = activity
                .handlers
                .on_fault
                .iter_mut()
                .find(|it| it.id == *id)
                .map(|handler| {
                    handler.cancelable |= handler.body.is_none();
                    &mut handler.body
                });
            let event = activity
                .handlers
                .on_event
                .iter_mut()
                .find(|it| it.id == *id);
            if let Some(body) = fault.or(event.map(|it| &mut it.body)) {
                let mut steps = body.take().map(Steps::of).unwrap_or_default();
                steps.append(path.steps);
                *body = self.one_step(steps, id, None);
            }
        }
        let mut steps = Steps::of(activity);
        steps.append(rest);
        match scope {
            Some(scope) => self.with_exit(scope, steps),
            None => steps,
        }
    }
}
