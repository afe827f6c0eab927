//! Each kind of activity, and the links between them.

use tabane_expr::{Period, Value};
use tabane_model::definition::{
    Activity, Case, Compensate, Exit, Flow, ForEach, JoinFailure, Kind as Does, Link, LoopTest,
    Pick, Sequence, Switch, Throw, Timer, Wait, WaitFor, While,
};
use tabane_xml::Element;
use tabane_xmlexpr::fault_name;

use super::copies::validate;
use super::expressions::variable;
use super::{Translator, inherits, note};
use crate::declarations::{Declarations, Kind, Map};
use crate::rules::is_handler;
use crate::syntax::Bpel;

/// The `source` and the `target` element of each link, by the index of its declaration.
pub struct Links<'a>(Map<(usize, &'a str), Element<'a>>);

impl<'a> Links<'a> {
    pub fn new(process: Element<'a>, declarations: &Declarations<'a>) -> Self {
        let ends = process
            .walk()
            .filter(|it| matches!(it.kind(), "source" | "target"));
        let keyed = ends.filter_map(|end| {
            let link = declarations.named(Kind::Link, end, "linkName")?;
            Some(((link.element.index(), end.kind()), end))
        });
        Self(keyed.collect())
    }
}

/// The scope or `invoke` of that name among those that the scope around a handler directly encloses.
fn compensated(element: Element) -> Option<Element> {
    let handler = element.ancestors().find(|&it| is_handler(it))?;
    let is_scope = |it: &Element| matches!(it.kind(), "process" | "scope" | "invoke");
    let mut open: Vec<_> = handler.ancestors().find(is_scope)?.members().collect();
    while let Some(inner) = open.pop() {
        if !is_scope(&inner) && !is_handler(inner) {
            open.extend(inner.members());
        } else if inner.value("name") == element.value("target") {
            return Some(inner);
        }
    }
    None
}

impl<'a> Translator<'a, '_> {
    /// The one activity inside an element.
    pub(super) fn body(&mut self, element: Element<'a>) -> Activity {
        let activity = element.activities().next();
        activity.map(|it| self.activity(it)).unwrap_or_default()
    }

    fn activities(&mut self, element: Element<'a>) -> Vec<Activity> {
        element.activities().map(|it| self.activity(it)).collect()
    }

    fn activity(&mut self, element: Element<'a>) -> Activity {
        let mut activity = Activity::new(self.names.id(element), self.kind(element));
        let name = element.value("name").filter(|&it| it != activity.id);
        (activity.name, activity.note) = (name.map(str::to_owned), note(element));
        activity.handlers = self.handlers(element);
        if let Some(targets) = element.child("targets") {
            activity.join = targets.child("joinCondition").map(|it| self.join(it));
            activity.join_failure = Some(match inherits(element, "suppressJoinFailure") {
                true => JoinFailure::Skip,
                false => JoinFailure::Fault,
            });
        }
        activity
    }

    fn kind(&mut self, element: Element<'a>) -> Does {
        let start = element.is_start_activity();
        match element.kind() {
            "sequence" => Does::Sequence(Sequence {
                steps: self.activities(element),
            }),
            "flow" => Does::Flow(Flow {
                branches: self.activities(element),
                links: element
                    .list("links")
                    .filter_map(|it| self.link(it))
                    .collect(),
            }),
            "if" => Does::Switch(self.switch(element)),
            "while" | "repeatUntil" => Does::While(self.repeat(element)),
            "forEach" => Does::ForEach(self.for_each(element)),
            "pick" => {
                let branches = element.members().filter(|it| it.kind().starts_with("on"));
                let branches = branches.map(|it| self.branch(it, start)).collect();
                Does::Pick(Pick { branches, start })
            }
            "scope" => Does::Scope(self.scope(element)),
            _ => self.leaf(element),
        }
    }

    #[inline(never)]
    fn leaf(&mut self, element: Element<'a>) -> Does {
        match element.kind() {
            "receive" => Does::Receive(self.receive(element, element.is_start_activity())),
            "reply" => Does::Reply(self.reply(element).into()),
            "invoke" => Does::Invoke(self.invoke(element).into()),
            "assign" => Does::Assign(self.assign(element)),
            "validate" => Does::Assign(validate(element)),
            "wait" => Does::Wait(Wait {
                until: WaitFor::Timer(self.timer(element)),
                output: None,
            }),
            "throw" => Does::Throw(Throw {
                fault: (element.reference("faultName").map(|it| fault_name(&it)))
                    .unwrap_or_default(),
                message: None,
                data: element.value("faultVariable").map(|it| variable(it, None)),
            }),
            "rethrow" => Does::Rethrow,
            "compensate" => Does::Compensate(Compensate::default()),
            "compensateScope" => Does::Compensate(Compensate {
                target: Some(
                    compensated(element)
                        .map(|it| self.names.id(it))
                        .unwrap_or_default(),
                ),
                ..Compensate::default()
            }),
            "exit" => Does::Exit(Exit::default()),
            _ => Does::Empty,
        }
    }

    fn expression_in(&mut self, element: Element<'a>, kind: &str) -> Option<String> {
        element.child(kind).map(|it| self.expression(it).into())
    }

    fn link(&mut self, link: Element<'a>) -> Option<Link> {
        let [source, target] =
            ["source", "target"].map(|end| self.links.0.get(&(link.index(), end)));
        let (source, target) = (*source?, *target?);
        let activity = |end: Element| Some(self.names.id(end.parent()?.parent()?));
        let id = self.names.id(link);
        Some(Link {
            name: link.value("name").filter(|&it| it != id).map(str::to_owned),
            id,
            from: activity(source)?,
            to: activity(target)?,
            when: self.expression_in(source, "transitionCondition"),
        })
    }

    fn switch(&mut self, element: Element<'a>) -> Switch {
        let others = element.members().filter(|it| it.kind() == "elseif");
        let cases = std::iter::once(element).chain(others).map(|it| Case {
            when: self.expression_in(it, "condition").unwrap_or_default(),
            body: self.body(it),
        });
        Switch {
            cases: cases.collect(),
            otherwise: element.child("else").map(|it| self.body(it).into()),
        }
    }

    fn repeat(&mut self, element: Element<'a>) -> While {
        let condition = element.child("condition").map(|it| self.expression(it));
        let (condition, test) = match element.kind() {
            "while" => (condition, LoopTest::Before),
            _ => (condition.map(|it| it.inside("not")), LoopTest::After),
        };
        While {
            condition: condition.map(String::from).unwrap_or_default(),
            test,
            body: self.body(element).into(),
        }
    }

    fn for_each(&mut self, element: Element<'a>) -> Box<ForEach> {
        let branches = element.list("completionCondition").next();
        Box::new(ForEach {
            from: self.expression_in(element, "startCounterValue"),
            to: self.expression_in(element, "finalCounterValue"),
            item: element.value("counterName").map(str::to_owned),
            parallel: element.says_yes("parallel"),
            complete_after: branches.map(|it| self.expression(it).into()),
            successful_only: branches.is_some_and(|it| it.says_yes("successfulBranchesOnly")),
            body: self.body(element),
            ..ForEach::default()
        })
    }

    pub(super) fn timer(&mut self, element: Element<'a>) -> Timer {
        let is_duration = |text: &str| Period::parse(text).is_ok();
        let is_date = |text: &str| Value::from(text).to_timestamp().is_ok();
        let mut template =
            |kind, is_valid| element.child(kind).map(|it| self.template(it, is_valid));
        Timer {
            after: template("for", is_duration as fn(&str) -> bool),
            at: template("until", is_date),
            every: template("repeatEvery", is_duration),
            zone: None,
        }
    }
}
