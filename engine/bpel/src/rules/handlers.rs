//! Scopes, their handlers, and the activities that belong in handlers.

use std::collections::BTreeSet;

use tabane_model::Quoted;
use tabane_xml::Element;

use super::{Checker, is_handler, line, owner_of};
use crate::declarations::Map;
use crate::namespaces::BPEL;
use crate::syntax::Bpel;

/// An `invoke` with handlers has a scope of its name around it.
fn is_scope(element: Element) -> bool {
    element.kind() == "scope" || (element.kind() == "invoke" && element.members().any(is_handler))
}

/// The nearest scope, process or handler around an activity.
fn enclosure(activity: Element) -> Option<Element> {
    (activity.ancestors()).find(|&it| matches!(it.kind(), "scope" | "process") || is_handler(it))
}

fn handler_around(activity: Element) -> Option<Element> {
    activity.ancestors().find(|&it| is_handler(it))
}

impl<'a> Checker<'a> {
    pub(super) fn handlers(&mut self) {
        for &element in self.elements {
            let kind = element.kind();
            let handler = || handler_around(element).map(Bpel::kind);
            match kind {
                "faultHandlers" if element.members().next().is_none() => {
                    self.error(
                        element,
                        "SA00080",
                        "<faultHandlers> needs a <catch> or a <catchAll>",
                    );
                }
                "eventHandlers" if element.members().next().is_none() => {
                    self.error(
                        element,
                        "SA00083",
                        "<eventHandlers> needs an <onEvent> or an <onAlarm>",
                    );
                }
                "faultHandlers" | "invoke" => self.catches(element),
                "rethrow" if !matches!(handler(), Some("catch" | "catchAll")) => {
                    self.error(
                        element,
                        "SA00006",
                        "<rethrow> belongs in a <catch> or a <catchAll>",
                    );
                }
                "compensate" | "compensateScope" if handler().is_none() => {
                    let rule = if kind == "compensate" {
                        "SA00008"
                    } else {
                        "SA00007"
                    };
                    let message =
                        format!("<{kind}> belongs in a fault, compensation or termination handler");
                    self.error(element, rule, message);
                }
                "compensationHandler"
                    if element.parent().and_then(enclosure).is_some_and(is_handler) =>
                {
                    let message = "nothing can compensate the outermost scope in a handler, so it cannot \
                                   have a <compensationHandler>";
                    self.error(element, "SA00079", message);
                }
                "scope" if element.says_yes("isolated") => {
                    if let Some(outer) = element.ancestors().find(|it| it.says_yes("isolated")) {
                        let message =
                            format!("the scope on line {} is isolated already", line(outer));
                        self.error(element, "SA00091", message);
                    }
                }
                "throw" => {
                    element
                        .value("faultVariable")
                        .map(|it| self.variable(element, it));
                }
                _ => {}
            }
        }
        self.compensation_targets();
    }

    fn catches(&mut self, holder: Element) {
        let exits = holder
            .ancestors()
            .find_map(|it| it.value("exitOnStandardFault"))
            == Some("yes");
        let mut seen = Map::default();
        for catch in holder.members().filter(|it| it.kind() == "catch") {
            let caught =
                ["faultName", "faultMessageType", "faultElement"].map(|it| catch.reference(it));
            if let Some(fault) = caught[0]
                .as_ref()
                .filter(|it| exits && it.namespace == BPEL)
                && tabane_model::is_standard_fault(&fault.local)
                && fault.local != "joinFailure"
            {
                let message = format!(
                    "exitOnStandardFault ends the process before {} can be caught",
                    fault.local
                );
                self.error(catch, "SA00003", message);
            }
            let types = ["faultMessageType", "faultElement"].map(|it| catch.attribute(it));
            let has_variable = catch.attribute("faultVariable").is_some();
            if types.iter().flatten().count() != usize::from(has_variable) {
                let message =
                    "a faultVariable goes together with one of faultMessageType and faultElement";
                self.error(catch, "SA00081", message);
            } else if !has_variable && catch.attribute("faultName").is_none() {
                let message = "a <catch> without a faultName or a faultVariable catches nothing";
                self.warn(catch, "structure", message);
            }
            if let Some(earlier) = seen.insert(caught, catch) {
                let message = format!(
                    "the <catch> on line {} takes the same faults",
                    line(earlier)
                );
                self.error(catch, "SA00093", message);
            }
        }
    }

    fn compensation_targets(&mut self) {
        let mut named: Map<(usize, &str), Element> = Map::default();
        for &activity in self.elements.iter().filter(|it| it.is_activity()) {
            let Some((around, name)) = enclosure(activity).zip(activity.value("name")) else {
                continue;
            };
            let first = named.entry((around.index(), name)).or_insert(activity);
            if !is_scope(*first) {
                *first = activity;
            } else if *first != activity && is_scope(activity) {
                let message = format!(
                    "the scope on line {} is already called {}",
                    line(*first),
                    Quoted(name)
                );
                self.error(activity, "SA00092", message);
            }
        }
        let handlers = self.all(&["compensationHandler"]);
        let compensable: BTreeSet<_> = handlers
            .flat_map(Element::ancestors)
            .map(Element::index)
            .collect();
        for activity in self.all(&["compensateScope"]) {
            let owner = handler_around(activity).and_then(owner_of);
            let Some((owner, name)) = owner.zip(activity.value("target")) else {
                continue;
            };
            let has_handlers = |it: Element| {
                compensable.contains(&it.index())
                    || it
                        .members()
                        .any(|it| is_handler(it) || it.kind() == "faultHandlers")
            };
            let target = named.get(&(owner.index(), name)).copied();
            let name = Quoted(name);
            match target.filter(|it| matches!(it.kind(), "scope" | "invoke")) {
                Some(target) if has_handlers(target) => {}
                Some(_) => {
                    let message = format!(
                        "{name} has no fault handler, and nothing in it has a compensation handler"
                    );
                    self.error(activity, "SA00078", message);
                }
                None => {
                    let (kind, line) = (owner.kind(), line(owner));
                    let message =
                        format!("no scope {name} is directly inside the {kind} on line {line}");
                    self.error(activity, "SA00077", message);
                }
            }
        }
    }
}
