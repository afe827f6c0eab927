//! Inputs and outputs, held against the operations, messages and callable elements that they serve.
//!
//! Modelling tools add inputs and outputs without a type for every data association that is drawn,
//! so only those with an item definition are compared.

use std::rc::Rc;

use tabane_xml::Element;

use super::{Checker, Force, Named, events::throws};
use crate::Bpmn;

const DATA: &str = "invalid-data";

/// The two directions of data, as indexes into a [`Signature`].
const INPUT: usize = 0;
const OUTPUT: usize = 1;
const ITEMS: [&str; 2] = ["dataInput", "dataOutput"];
const SETS: [&str; 2] = ["inputSet", "outputSet"];

/// The item definitions of what an operation or a callable element takes and gives.
pub(super) type Signature<'a> = [Vec<Element<'a>>; 2];

fn are_equivalent(one: Element, other: Element) -> bool {
    let structure = one.value("structureRef");
    one == other || (structure.is_some() && structure == other.value("structureRef"))
}

impl<'a> Checker<'a, '_> {
    pub(super) fn data(&mut self, element: Element<'a>) {
        let file = self.file;
        let follow = |attribute| file.follow(element, attribute);
        match element.kind() {
            "serviceTask" => {
                if let Some(operation) = follow("operationRef") {
                    let signature = self.signature(operation);
                    for side in [INPUT, OUTPUT] {
                        self.single(element, side, signature[side].first().copied(), operation);
                    }
                }
            }
            kind @ ("sendTask" | "receiveTask") => {
                if let Some(message) = follow("messageRef") {
                    let side = if kind == "sendTask" { INPUT } else { OUTPUT };
                    self.single(element, side, self.item(message), message);
                }
            }
            "callActivity" => {
                if let Some(called) = follow("calledElement") {
                    self.call(element, called);
                }
            }
            "ioBinding" => {
                if let Some(operation) = follow("operationRef") {
                    let signature = self.signature(operation);
                    let bound = ["inputDataRef", "outputDataRef"].map(follow);
                    for (data, items) in bound.into_iter().zip(signature.iter()) {
                        if let (Some(data), Some(&item)) = (data, items.first()) {
                            self.same_item(data, item, operation, Force::Standard);
                        }
                    }
                }
            }
            "inputSet" | "outputSet" => self.set(element),
            "dataInputAssociation" | "dataOutputAssociation" => self.association(element),
            _ => {}
        }
    }

    /// The item definition of a message, a signal, an error, an escalation or anything that holds data.
    fn item(&self, element: Element<'a>) -> Option<Element<'a>> {
        let follow = |holder, attribute| self.file.follow(holder, attribute);
        let holder = follow(element, "dataObjectRef").or_else(|| follow(element, "dataStoreRef"));
        let mut attributes = ["itemSubjectRef", "itemRef", "structureRef"].into_iter();
        let item = attributes.find_map(|it| follow(holder.unwrap_or(element), it));
        item.filter(|it| it.kind() == "itemDefinition")
    }

    /// Remembered, since any number of tasks may use one operation or process.
    fn signature(&mut self, of: Element<'a>) -> Rc<Signature<'a>> {
        if let Some(known) = self.signatures.get(&of.index()) {
            return known.clone();
        }
        let signature = Rc::new(match of.child("ioSpecification") {
            Some(io) => ITEMS.map(|kind| io.all(kind).filter_map(|it| self.item(it)).collect()),
            None => ["inMessageRef", "outMessageRef"].map(|kind| {
                let messages = of.all(kind).filter_map(|it| self.file.find(it.text()));
                messages.filter_map(|it| self.item(it)).collect()
            }),
        });
        self.signatures.insert(of.index(), signature.clone());
        signature
    }

    fn same_item(&mut self, data: Element<'a>, item: Element<'a>, owner: Element, force: Force) {
        if let Some(own) = self.item(data).filter(|&own| !are_equivalent(own, item)) {
            let (own, owner, item) = (Named(own), Named(owner), Named(item));
            let says = format!("has {own}, but {owner} has {item}");
            let advice = "Use the same item definition for both.";
            self.problem(force, data, DATA, &says, advice);
        }
    }

    /// Checks a task that sends or receives a message, which is its only input or output.
    fn single(
        &mut self,
        task: Element<'a>,
        side: usize,
        item: Option<Element<'a>>,
        owner: Element,
    ) {
        let (Some(io), Some(item)) = (task.child("ioSpecification"), item) else {
            return;
        };
        // Any other technology has its own way of turning inputs into a message.
        let force = match task.value("implementation") {
            None | Some("##WebService" | "##unspecified") => Force::Standard,
            Some(_) => Force::Never,
        };
        let typed = self.typed(io, ITEMS[side]);
        let fault = if io.all(SETS[side]).count() > 1 {
            format!("more than one <{}>", SETS[side])
        } else if let [data] = typed[..] {
            return self.same_item(data, item, owner, force);
        } else if typed.len() > 1 {
            format!("more than one <{}>", ITEMS[side])
        } else if task.kind() == "serviceTask" && io.child(ITEMS[side]).is_none() {
            format!("no <{}>", ITEMS[side])
        } else {
            return;
        };
        let says = format!("has {fault} for {}", Named(owner));
        self.problem(
            force,
            task,
            DATA,
            &says,
            "A message is one item, so give it exactly one.",
        );
    }

    fn typed(&self, io: Element<'a>, kind: &'static str) -> Vec<Element<'a>> {
        io.all(kind).filter(|&it| self.item(it).is_some()).collect()
    }

    fn call(&mut self, call: Element<'a>, called: Element<'a>) {
        let is_callable = called.kind() == "process" || called.kind().starts_with("global");
        let Some(io) = call.child("ioSpecification").filter(|_| is_callable) else {
            return;
        };
        let signature = self.signature(called);
        for (kind, items) in ITEMS.into_iter().zip(signature.iter()) {
            let typed = self.typed(io, kind);
            if typed.len() == items.len() {
                for (data, &item) in typed.into_iter().zip(items) {
                    self.same_item(data, item, called, Force::Standard);
                }
            } else if !items.is_empty() && typed.len() == io.all(kind).count() {
                let (own, called, theirs) = (typed.len(), Named(called), items.len());
                let says = format!("has {own} of <{kind}>, but {called} has {theirs}");
                let advice = "Give it the inputs and outputs of what it calls.";
                self.problem(Force::Standard, call, DATA, &says, advice);
            }
        }
    }

    /// An event's inputs or outputs, if it has any, stand for its definitions in order.
    pub(super) fn event_data(&mut self, event: Element<'a>, definitions: &[Element<'a>]) {
        let kind = ITEMS[if throws(event) { INPUT } else { OUTPUT }];
        let data: Vec<_> = event.all(kind).collect();
        if data.iter().all(|&it| self.item(it).is_none()) {
            return;
        }
        let carried = |&definition| {
            let mut attributes = ["messageRef", "signalRef", "errorRef", "escalationRef"].iter();
            let subject = attributes.find_map(|it| self.file.follow(definition, it))?;
            Some((subject, self.item(subject)?))
        };
        let mut carried: Vec<_> = definitions.iter().map(carried).collect();
        if data.len() != carried.len() {
            carried.retain(Option::is_some);
        }
        if data.len() < carried.len() {
            let says = format!("lacks a <{kind}> for one of its definitions");
            let advice = "Give it one for each definition that carries data, in the same order.";
            return self.problem(Force::Standard, event, DATA, &says, advice);
        }
        for (data, carried) in data.into_iter().zip(carried) {
            if let Some((subject, item)) = carried {
                self.same_item(data, item, subject, Force::Standard);
            }
        }
    }

    fn set(&mut self, set: Element<'a>) {
        let references = set.children().filter(|it| it.kind().ends_with("Refs"));
        for member in references.filter_map(|it| self.file.find(it.text())) {
            if ITEMS.contains(&member.kind()) && member.parent() != set.parent() {
                let says = format!("lists {}, which belongs to another element", Named(member));
                let advice = "List only the inputs or outputs declared beside the set.";
                self.problem(Force::Standard, set, DATA, &says, advice);
            }
        }
    }

    fn association(&mut self, association: Element<'a>) {
        let converts = |kind| association.child(kind).is_some();
        if converts("transformation") || converts("assignment") {
            return;
        }
        if association.all("sourceRef").count() > 1 {
            let says = "has several sources and no <transformation>";
            let advice = "Add one, or give each source an association of its own.";
            return self.problem(Force::Standard, association, DATA, says, advice);
        }
        let end = |kind| self.file.find(association.child(kind)?.text());
        if let (Some(source), Some(target)) = (end("sourceRef"), end("targetRef"))
            && let Some(item) = self.item(source)
        {
            self.same_item(target, item, source, Force::Never);
        }
    }
}
