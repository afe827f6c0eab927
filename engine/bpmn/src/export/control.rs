//! Blocks, as gateways and the flows between them.

use tabane_model::definition::{Activity, Kind, LoopTest, Pick, Switch, While};

use super::Exporter;
use super::canvas::{Lead, Piece};

impl<'d> Exporter<'d> {
    pub(super) fn activity(&mut self, activity: &'d Activity) -> Piece {
        let outer = self.context;
        self.context.join_failure = activity.join_failure.unwrap_or(outer.join_failure);
        let piece = self.guarded(activity);
        let piece = self.linked(activity, piece);
        self.context = outer;
        piece
    }

    pub(super) fn after(&mut self, lead: Lead, activity: Option<&'d Activity>) -> Lead {
        let piece = activity.map(|it| self.activity(it)).unwrap_or_default();
        self.then(lead, piece)
    }

    /// An activity without its handlers and links.
    pub(super) fn bare(&mut self, activity: &'d Activity) -> Piece {
        if self.opening == Some(&activity.id) {
            return Piece::default();
        }
        match &activity.kind {
            Kind::Sequence(sequence) => self.sequence(&sequence.steps),
            Kind::Flow(flow) => self.parallel(activity, flow),
            Kind::Switch(switch) => self.switch(activity, switch),
            Kind::While(repeat) => self.repeat(activity, repeat),
            Kind::ForEach(each) => self.for_each(activity, each),
            Kind::Pick(pick) => self.pick(activity, pick),
            Kind::Scope(scope) => self.activity(&scope.body),
            Kind::Graph(graph) => self.graph_as_step(activity, graph),
            Kind::Assign(assign) => self.assign(activity, assign),
            Kind::Invoke(invoke) => self.invoke(activity, invoke),
            Kind::Function(function) => self.function(activity, function),
            Kind::Task(task) => self.task(activity, task),
            Kind::Call(call) => self.call(activity, call),
            Kind::Receive(receive) => self.receive(activity, receive),
            Kind::Wait(wait) => self.wait(activity, wait),
            Kind::Empty if activity.hidden => Piece::default(),
            _ => {
                let tag = self.throwing(activity);
                self.step(tag)
            }
        }
    }

    fn sequence(&mut self, steps: &'d [Activity]) -> Piece {
        let mut piece = Piece::default();
        for step in steps {
            if piece.is_dead_end() {
                self.omit(
                    &step.id,
                    "",
                    "it is left out, since the step before it never completes",
                );
                continue;
            }
            let next = self.activity(step);
            piece = self.chain(piece, next);
        }
        piece
    }

    /// The gateway that stands for a block. It shows a name only if one was given.
    pub(super) fn fork(&mut self, kind: &'static str, activity: &Activity) -> String {
        let mut tag = self.element(kind, activity);
        tag.attributes
            .retain(|it| it.0 != "name" || activity.name.is_some());
        self.add(tag)
    }

    fn switch(&mut self, activity: &'d Activity, switch: &'d Switch) -> Piece {
        let (gateway, mut ends) = (self.fork("exclusiveGateway", activity), Vec::new());
        for case in &switch.cases {
            let lead = self.leave_if(&gateway, &case.when);
            ends.push(self.after(lead, Some(&case.body)));
        }
        let lead = self.leave_otherwise(&gateway);
        ends.push(self.after(lead, switch.otherwise.as_deref()));
        Piece {
            exit: self.merge(&activity.id, ends),
            entry: Some(gateway),
        }
    }

    fn repeat(&mut self, activity: &'d Activity, repeat: &'d While) -> Piece {
        let Piece { entry, exit } = {
            let head = self.helper("exclusiveGateway", &activity.id, "again");
            self.step(head)
        };
        let body = |test| Some(&*repeat.body).filter(|_| repeat.test == test);
        let Some(lead) = self.after(exit, body(LoopTest::After)) else {
            return Piece { entry, exit: None };
        };
        let test = self.fork("exclusiveGateway", activity);
        self.connect(Some(lead), &test);
        let again = self.leave_if(&test, &repeat.condition);
        let again = self.after(again, body(LoopTest::Before));
        self.connect(again, entry.as_deref().unwrap_or_default());
        Piece {
            entry,
            exit: self.leave_otherwise(&test),
        }
    }

    fn pick(&mut self, activity: &'d Activity, pick: &'d Pick) -> Piece {
        self.omit_late_start(activity, pick.start);
        let gateway = (pick.branches.len() > 1).then(|| self.fork("eventBasedGateway", activity));
        let (mut entry, mut ends) = (gateway.clone(), Vec::new());
        for branch in &pick.branches {
            let (event, writes) = self.listener("intermediateCatchEvent", branch);
            let event = self.step(event);
            entry = entry.or(event.entry.clone());
            let lead = gateway.as_ref().and_then(|it| self.leave(it));
            let lead = self.then(lead, event);
            let lead = self.then_write(lead, &branch.id, &writes);
            ends.push(self.after(lead, branch.body.as_ref()));
        }
        Piece {
            exit: self.merge(&activity.id, ends),
            entry,
        }
    }
}
