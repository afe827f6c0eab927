//! An activity, and the layers around it. From the outside: its boundary events, its loop, its listeners,
//! its data, and the test whether to skip it.

use tabane_model::definition::{Activity, Kind, Timer, Wait, WaitFor};
use tabane_xml::Element;

use super::Translator;
use super::build::{assign, scope, shown, switch, write};
use super::flows::SKIPPING;
use crate::Bpmn;

fn is_repeated(element: Element) -> bool {
    element.child("multiInstanceLoopCharacteristics").is_some()
}

impl<'a> Translator<'a, '_> {
    /// All of an activity that lies within its boundary events. `undo` compensates it.
    pub(super) fn activity(&mut self, element: Element<'a>, undo: Option<Element<'a>>) -> Activity {
        let outer_temporaries = std::mem::take(&mut self.temporaries);
        let once = self.one_run(element, undo);
        let temporaries = std::mem::replace(&mut self.temporaries, outer_temporaries);
        let once = self.with_variables(element, temporaries, once);
        let repeated = self.repeated(element, once);
        self.ad_hoc_turn(element, repeated)
    }

    fn one_run(&mut self, element: Element<'a>, undo: Option<Element<'a>>) -> Activity {
        let mut steps = Vec::new();
        // In Flowable, each instance of a multi-instance activity is asynchronous by itself.
        if let Some(instances) = element.child("multiInstanceLoopCharacteristics") {
            let is_async = self.is_set(element, "async") | self.is_set(instances, "asyncBefore");
            steps.extend(self.checkpoint(element, is_async && !self.is_job(element)));
        }
        steps.extend(self.execution_listeners(element, &["start"]));
        let work = self.skippable(element, undo);
        let ending = self.execution_listeners(element, &["end"]);
        let is_plain = ending.is_empty() || self.is_flowable() || self.ends_at_once(&work);
        steps.push(match is_plain {
            true => work,
            false => self.with_listeners_on_cancel(element, work),
        });
        steps.extend(ending);
        self.in_order(element, steps)
    }

    fn ends_at_once(&self, activity: &Activity) -> bool {
        matches!(activity.kind, Kind::Empty | Kind::Assign(_))
    }

    /// In Camunda, end listeners run however an activity ends.
    fn with_listeners_on_cancel(&mut self, element: Element<'a>, work: Activity) -> Activity {
        let listeners = self.execution_listeners(element, &["end"]);
        let mut guard = self.helper(element, "listening", Kind::Scope(scope(Vec::new(), work)));
        guard.handlers.on_terminate = Some(self.in_order(element, listeners).into());
        guard
    }

    fn skippable(&mut self, element: Element<'a>, undo: Option<Element<'a>>) -> Activity {
        let (mut steps, mut work) = self.with_prelude(|this| this.work(element, undo));
        steps.push(work);
        work = self.in_order(element, steps);
        work = self.with_data(element, work);
        let Some(skip) = self.setting(element, "skipExpression") else {
            return work;
        };
        let (mut steps, (skip, kind)) = self.with_prelude(|this| {
            let kind = match element.kind() {
                "userTask" => this.skipped_task(element),
                _ => Kind::Empty,
            };
            (this.expression(element, skip), kind)
        });
        let skipped = Activity {
            id: self.id_for(element, "skipped"),
            ..shown(element, kind)
        };
        steps.push(self.helper(
            element,
            "skip",
            switch(format!("{SKIPPING} && ({skip})"), skipped, Some(work)),
        ));
        self.in_order(element, steps)
    }

    fn work(&mut self, element: Element<'a>, undo: Option<Element<'a>>) -> Activity {
        let mut blank = shown(element, Kind::Empty);
        blank.handlers.on_compensate = undo.map(|undo| self.undoing_activity(undo).into());
        let called = self.file.follow(element, "calledElement");
        let global =
            called.filter(|it| it.kind().starts_with("global") && it.kind().ends_with("Task"));
        let source = global.unwrap_or(element);
        match source.kind() {
            "userTask" | "globalUserTask" => self.user_task(element, source, blank),
            "scriptTask" | "globalScriptTask" => self.script(element, source, blank),
            "serviceTask" | "businessRuleTask" | "globalBusinessRuleTask" => {
                self.service(element, source, blank)
            }
            "sendTask" => self.send(element, element, blank),
            "callActivity" => Activity {
                kind: Kind::Call(self.call(element)),
                ..blank
            },
            "receiveTask" => Activity {
                handlers: blank.handlers,
                ..self.catch(element)
            },
            _ if element.is_sub_process() => {
                let mut activity = self.sub_process(element);
                let own = activity.handlers.on_compensate.take();
                activity.handlers.on_compensate = blank.handlers.on_compensate.or(own);
                activity
            }
            _ => blank,
        }
    }

    fn undoing_activity(&mut self, element: Element<'a>) -> Activity {
        let mut steps = self.arrival(element);
        let (prelude, activity) = self.with_prelude(|this| this.activity(element, None));
        steps.extend(prelude.into_iter().chain([activity]));
        self.in_order(element, steps)
    }

    /// What runs when a token arrives, before the flow node itself.
    pub(super) fn arrival(&mut self, node: Element<'a>) -> Vec<Activity> {
        let is_async =
            (!is_repeated(node) && self.is_set(node, "async")) | self.is_set(node, "asyncBefore");
        let mut steps = Vec::new();
        let initiator = self
            .setting(node, "initiator")
            .map(|name| write(name, "authenticatedUserId"));
        if node.kind() == "startEvent" && node.parent() == Some(self.process) {
            steps.extend(initiator.map(|it| self.helper(node, "initiator", assign(vec![it]))));
            steps.extend(self.execution_listeners(self.process, &["start"]));
        }
        let is_rival = is_async
            && node.kind() == "intermediateCatchEvent"
            && self.survey.rivals.contains(&node.index());
        steps.extend(self.checkpoint(node, is_async && !is_rival && !self.is_job(node)));
        match node.kind() {
            _ if node.is_activity() => {}
            "endEvent" => steps.extend(self.execution_listeners(node, &["start", "end"])),
            _ => steps.extend(self.execution_listeners(node, &["start"])),
        }
        steps
    }

    /// What runs after a flow node, before its flows are taken.
    pub(super) fn departure(&mut self, node: Element<'a>) -> Vec<Activity> {
        let is_async = self.is_set(node, "asyncLeave") | self.is_set(node, "asyncAfter");
        let mut steps = Vec::from_iter(self.checkpoint(node, is_async));
        if !node.is_activity() && node.kind() != "endEvent" {
            steps.extend(self.execution_listeners(node, &["end"]));
        }
        steps
    }

    /// `async`: the caller's command ends here, and the instance goes on in the background.
    fn checkpoint(&mut self, node: Element<'a>, is_wanted: bool) -> Option<Activity> {
        let timer = Timer {
            after: Some("PT0S".to_owned()),
            ..Timer::default()
        };
        let wait = Kind::Wait(Wait {
            until: WaitFor::Timer(timer),
            output: None,
        });
        is_wanted.then(|| self.waiting_helper(node, "async", wait))
    }
}
