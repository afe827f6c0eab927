//! Deleting elements, with all that cannot be without them.

use std::collections::HashSet;

use tabane_xml::Element;

use super::references::{Reference, references};
use super::step::Step;
use super::{Editor, Outcome};
use crate::Bpmn;

impl Editor<'_> {
    pub fn delete(&mut self, ids: &[String]) -> Outcome {
        let neighbour = self.step(&|step| match ids {
            [only] => step.close_gap(step.find(only)?),
            _ => Ok(String::new()),
        })?;
        self.step(&|step| {
            let elements = ids.iter().map(|id| step.find(id)).collect::<Outcome<_>>()?;
            step.remove(elements)?;
            Ok(neighbour.clone())
        })
    }
}

/// What has to go when the target of a reference does.
pub fn dependant<'a>(reference: &Reference<'a>) -> Option<Element<'a>> {
    let Reference {
        holder, attribute, ..
    } = *reference;
    let parent = holder.parent()?;
    match attribute {
        Some("bpmnElement") if holder.name() == "BPMNPlane" => Some(parent),
        Some("bpmnElement" | "sourceRef" | "targetRef" | "attachedToRef" | "dataObjectRef") => {
            Some(holder)
        }
        Some(_) => None,
        None if parent.kind().ends_with("Association") && parent.all("sourceRef").count() < 2 => {
            Some(parent)
        }
        None if holder.kind() == "targetRef" => Some(parent),
        None => Some(holder),
    }
}

impl<'a> Step<'a> {
    /// Leads the one flow into a node on to where its one flow out went. Gives the id of the node before it.
    fn close_gap(&mut self, node: Element<'a>) -> Outcome {
        if node.kind() == "lane" {
            self.vacate(node);
        }
        let (incoming, outgoing) = (self.flows(node, 1), self.flows(node, 0));
        let before = self
            .file
            .follow(*incoming.first().unwrap_or(&node), "sourceRef");
        if let ([into], [out]) = (&incoming[..], &outgoing[..])
            && let Some(after) = self
                .file
                .follow(*out, "targetRef")
                .filter(|&it| it != node && Some(it) != before)
            && out.child("conditionExpression").is_none()
        {
            self.repoint(*into, 1, after);
            let index = self
                .placed
                .iter()
                .position(|it| it.element == *into && it.is_edge());
            if let (Some(index), Some(rest)) = (index, self.shape(*out).cloned()) {
                let first = &self.placed[index].points;
                let middle = self.shape(node).map(|it| it.rect.centre());
                let way: Vec<_> = first
                    .iter()
                    .copied()
                    .chain(middle)
                    .chain(rest.points)
                    .collect();
                self.placed[index].points = super::route::simplified(&way);
            }
        }
        Ok(before.filter(|&it| it != node).map_or("", Bpmn::id).into())
    }

    /// Removes elements, what depends on them, their shapes, and each mention of them.
    pub fn remove(&mut self, mut pending: Vec<Element<'a>>) -> Outcome<()> {
        let subject = self.subject().ok();
        if pending
            .iter()
            .any(|&it| Some(it) == subject || it.parent().is_none())
        {
            return Err("The diagram itself cannot be deleted.".into());
        }
        let mut references = references(&self.file);
        references.sort_by_key(|it| it.target.index());
        let naming = |target: Element<'a>| {
            let first = references.partition_point(|it| it.target.index() < target.index());
            references[first..]
                .iter()
                .take_while(move |it| it.target == target)
        };
        // Deleting the only pool takes away the frame, and leaves the process.
        if let Some(collaboration) = subject.filter(|it| it.all("participant").count() == 1)
            && let Some(pool) = collaboration
                .child("participant")
                .filter(|it| pending.contains(it))
            && let Some(process) = self.file.follow(pool, "processRef")
        {
            self.splices
                .set(self.plane()?, "bpmnElement", Some(process.id()));
            pending.retain(|&it| it != pool);
            pending.extend(naming(pool).filter_map(dependant));
            let is_bare = collaboration.children().count() == 1;
            self.splices
                .remove(if is_bare { collaboration } else { pool });
        }
        let mut gone = HashSet::new();
        let mut mentions = Vec::new();
        while let Some(element) = pending.pop() {
            self.splices.remove(element);
            for inner in element.descendants().filter(|it| gone.insert(it.index())) {
                for reference in naming(inner) {
                    match dependant(reference) {
                        Some(dependant) => pending.push(dependant),
                        None => mentions
                            .extend(reference.attribute.map(|name| (reference.holder, name))),
                    }
                }
                let input = inner
                    .child("targetRef")
                    .and_then(|it| self.file.find(it.text()));
                let input =
                    input.filter(|it| it.kind() == "property" && it.parent() == inner.parent());
                let owned =
                    ["processRef", "dataObjectRef"].map(|name| self.file.follow(inner, name));
                let is_left_over = |it: &Element<'a>| {
                    naming(*it)
                        .filter(|it| !it.holder.kind().is_empty())
                        .count()
                        == 1
                };
                pending.extend(
                    owned
                        .into_iter()
                        .chain([input])
                        .flatten()
                        .filter(is_left_over),
                );
            }
        }
        for (holder, attribute) in mentions.into_iter().filter(|it| it.1 != "calledElement") {
            self.splices.set(holder, attribute, None);
        }
        Ok(())
    }
}
