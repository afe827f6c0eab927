//! Cycles, as `while`.

use tabane_model::definition::{Activity, Kind, LoopTest, While};

use super::Obstacle;
use super::build::{MOVES_UNDOING, depends_on_scope};
use super::conditions::{group, not};
use super::net::{Guard, Join, Net, Split, Steps, Target};

/// Choices inside one another in a loop that is left by jumps.
const MAX_CHOICES: usize = 30;

/// The choices of a loop, innermost first, and the paths that leave it.
#[derive(Default)]
struct Cycle {
    choices: Vec<usize>,
    exits: Vec<usize>,
}

impl Net<'_> {
    fn repeat(
        &mut self,
        subject: Activity,
        condition: String,
        test: LoopTest,
        body: Steps,
    ) -> Steps {
        let (depth, strands) = (body.depth + 1, body.strands);
        let body = self.some_step(body, &subject.id, None).into();
        let kind = Kind::While(While {
            condition,
            test,
            body,
        });
        Steps {
            depth,
            strands,
            ..Steps::of(Activity { kind, ..subject })
        }
    }

    /// Takes all that a point does on its one way back to itself.
    fn endless(&mut self, point: usize) -> Steps {
        let mut body = std::mem::take(&mut self.points[point].before);
        body.append(self.take_outgoing(point).remove(0).steps);
        let subject = self.made_up(&self.points[point].element.clone(), "loop");
        self.repeat(subject, "true".to_owned(), LoopTest::Before, body)
    }

    /// A loop with one test, at its start or at its end, or with none.
    pub fn plain_loop(&mut self, point: usize) -> bool {
        let (here, returns) = (&self.points[point], |path: usize| {
            self.paths[path].to == Target::Point(point)
        });
        if here.join != Join::None || here.split != Split::One {
            return false;
        }
        if self.only_path(point).is_some_and(returns) {
            let steps = self.endless(point);
            self.go_on(point, steps, Target::Never);
            return true;
        }
        let [first, last] = here.outgoing[..] else {
            return false;
        };
        let back = if returns(first) { first } else { last };
        let test = match (here.before.is_empty(), self.paths[back].steps.is_empty()) {
            _ if returns(first) == returns(last) => return false,
            (true, _) => LoopTest::Before,
            (_, true) => LoopTest::After,
            _ => return false,
        };
        let chosen = self.paths[first].guard.condition();
        // The last guard is true or fails.
        let condition = match (&self.paths[last].guard, back == first) {
            (Guard::When(check), true) => format!("{} || {}", group(&chosen), not(check)),
            (Guard::When(check), false) => format!("{} && {}", not(&chosen), group(check)),
            (_, true) => chosen,
            (_, false) => not(&chosen),
        };
        let (subject, mut paths) = (self.subject(point, "loop"), self.take_outgoing(point));
        let mut body = std::mem::take(&mut self.points[point].before);
        body.append(paths.remove(usize::from(back == last)).steps);
        let (mut steps, exit) = (self.repeat(subject, condition, test, body), paths.remove(0));
        steps.append(exit.steps);
        self.go_on(point, steps, exit.to);
        true
    }

    /// Adds a choice and those after it, if they lead back to the head.
    fn explore(&self, head: usize, point: usize, depth: usize, cycle: &mut Cycle) -> bool {
        let is_choice = matches!(
            self.points[point].split,
            Split::One | Split::Event | Split::Handlers
        );
        if !is_choice || depth > MAX_CHOICES {
            return false;
        }
        let (mut returns, mut exits) = (false, Vec::new());
        for &path in &self.points[point].outgoing {
            match self.paths[path].to {
                Target::Never => {}
                Target::Point(next)
                    if next == head
                        || (self.points[next].incoming.len() == 1
                            && self.explore(head, next, depth + 1, cycle)) =>
                {
                    returns = true
                }
                _ => exits.push(path),
            }
        }
        if returns {
            cycle.choices.push(point);
            cycle.exits.append(&mut exits);
        }
        returns
    }

    /// A loop that is left in its middle, or in several places, is an endless one in a scope, with a `break` for each.
    pub fn loop_with_jumps(&mut self, head: usize) -> Result<bool, Obstacle> {
        let mut cycle = Cycle::default();
        let is_head = self.points[head].join == Join::None && self.points[head].incoming.len() > 1;
        if !is_head || !self.explore(head, head, 0, &mut cycle) {
            return Ok(false);
        }
        let Some(target) = cycle.exits.first().map(|&it| self.paths[it].to) else {
            return Ok(false);
        };
        let is_single = cycle.exits.len() == 1;
        if cycle.exits.iter().any(|&it| self.paths[it].to != target)
            || (!is_single && self.join_at(target) == Join::All)
        {
            return Ok(false);
        }
        let element = self.points[head].element.clone();
        let (scope, mut after) = (self.made_up(&element, "repeat"), Steps::default());
        for exit in cycle.exits {
            let from = &self.points[self.paths[exit].from];
            if from
                .subject
                .handlers
                .on_event
                .iter()
                .any(|it| !it.interrupting)
            {
                return Err(Obstacle::new(
                    &from.element,
                    "a handler that does not interrupt has a path in a loop",
                ));
            }
            if is_single && from.split != Split::Event {
                after = std::mem::take(&mut self.paths[exit].steps);
            }
            let jump = self.jump(&element, &scope.id);
            self.paths[exit].steps.append(jump);
            self.lead(exit, Target::Never);
        }
        for point in cycle.choices {
            if self.only_path(point).is_none() && !self.bundle_all(point) {
                let reason = self.points[point]
                    .objection
                    .unwrap_or("its paths cannot be a block within the loop");
                return Err(Obstacle::new(&self.points[point].element, reason));
            }
            if point != head {
                self.pass_through(point);
            }
        }
        let body = self.endless(head);
        if body.list.iter().any(depends_on_scope) {
            return Err(Obstacle::new(&element, MOVES_UNDOING));
        }
        let mut steps = Steps {
            depth: body.depth + 1,
            strands: body.strands,
            ..self.with_exit(scope, body)
        };
        steps.append(after);
        self.go_on(head, steps, target);
        Ok(true)
    }
}
