//! The process or sub-process that is being filled, and the pieces that are joined up in it.

use tabane_model::Quoted;
use tabane_model::definition::Activity;

use super::Exporter;
use super::tag::Tag;
use crate::translate::as_template;

/// A flow that has a source, and is yet to get a target. There is none where no token can come.
pub type Lead = Option<usize>;

/// Nodes that one token enters and at most one leaves. Without an entry there are none, and a token passes by.
#[derive(Clone, Default)]
pub struct Piece {
    pub entry: Option<String>,
    pub exit: Lead,
}

impl Piece {
    pub fn is_dead_end(&self) -> bool {
        self.entry.is_some() && self.exit.is_none()
    }
}

#[derive(Default)]
pub struct Canvas<'d> {
    /// The scope that it stands for, and for an event sub-process, the scope that has the handler.
    pub scopes: [Option<&'d str>; 2],
    pub data: Vec<Tag>,
    pub nodes: Vec<Tag>,
    /// In the order of their making, which is the order in which a gateway tests them.
    pub flows: Vec<Tag>,
    pub associations: Vec<Tag>,
}

impl Canvas<'_> {
    pub fn into_children(mut self) -> Vec<Tag> {
        self.flows.retain(|flow| !flow.get("targetRef").is_empty());
        [self.data, self.nodes, self.flows, self.associations]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// bpmn-js takes fewer characters in an id than XML does.
pub fn legal_id(id: &str) -> String {
    let legal = id.replace(
        |it: char| !it.is_ascii_alphanumeric() && !"_-.".contains(it),
        "_",
    );
    match legal.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_') {
        true => legal,
        false => format!("_{legal}"),
    }
}

impl<'d> Exporter<'d> {
    /// A new id for something that serves a part of the definition.
    pub(super) fn fresh(&mut self, owner: &str, role: &str) -> String {
        let stem = legal_id(&[owner, role].join(if role.is_empty() { "" } else { "_" }));
        loop {
            let count = self.counts.entry(stem.clone()).or_default();
            *count += 1;
            let id = if *count == 1 {
                stem.clone()
            } else {
                format!("{stem}_{count}")
            };
            if !self.reserved.contains(&*id) && self.given.insert(id.clone()) {
                return id;
            }
        }
    }

    /// The id of a part itself, for the first element that asks.
    pub(super) fn claim(&mut self, id: &str) -> String {
        if legal_id(id) == id && self.given.insert(id.to_owned()) {
            return id.to_owned();
        }
        self.fresh(id, "")
    }

    pub(super) fn helper(&mut self, name: &'static str, owner: &str, role: &str) -> Tag {
        Tag::new(name).with("id", self.fresh(owner, role))
    }

    /// The element for a part. One that people wrote has its id for a name, since a shape shows nothing else.
    pub(super) fn named(
        &mut self,
        kind: &'static str,
        id: &str,
        name: &Option<String>,
        is_written: bool,
    ) -> Tag {
        let own = self.claim(id);
        if is_written && legal_id(id) != id {
            self.omit(
                id,
                "id",
                &format!("BPMN tools refuse this id, so it is {}", Quoted(&own)),
            );
        }
        let name = name.as_deref().or(is_written.then_some(id));
        Tag::new(kind).with("id", own).maybe("name", name)
    }

    pub(super) fn element(&mut self, kind: &'static str, activity: &Activity) -> Tag {
        let is_written = activity.origin.is_none() && !activity.hidden;
        let mut tag = self.named(kind, &activity.id, &activity.name, is_written);
        tag.notes.extend(activity.note.clone());
        if activity.keep_history {
            tag.extensions
                .push(Tag::holding("flowable:includeInHistory", "true"));
        }
        tag
    }

    pub(super) fn add(&mut self, node: Tag) -> String {
        let id = node.get("id").to_owned();
        self.canvas.nodes.push(node);
        id
    }

    pub(super) fn gateway(&mut self, name: &'static str, owner: &str, role: &str) -> String {
        let tag = self.helper(name, owner, role);
        self.add(tag)
    }

    pub(super) fn leave(&mut self, source: &str) -> Lead {
        let flow = self
            .helper("sequenceFlow", source, "flow")
            .with("sourceRef", source);
        self.canvas.flows.push(flow);
        Some(self.canvas.flows.len() - 1)
    }

    pub(super) fn flow(&mut self, lead: Lead) -> Option<&mut Tag> {
        self.canvas.flows.get_mut(lead?)
    }

    pub(super) fn leave_if(&mut self, gateway: &str, condition: &str) -> Lead {
        let lead = self.leave(gateway);
        let flow = self.flow(lead)?;
        flow.children
            .push(Tag::formula("conditionExpression", as_template(condition)));
        if condition.len() <= 60 {
            flow.set("name", condition);
        }
        lead
    }

    pub(super) fn make_default(&mut self, lead: Lead) -> Lead {
        let flow = &self.canvas.flows[lead?];
        let mut nodes = self.canvas.nodes.iter_mut();
        nodes
            .rfind(|it| it.get("id") == flow.get("sourceRef"))?
            .set("default", flow.get("id"));
        lead
    }

    pub(super) fn leave_otherwise(&mut self, gateway: &str) -> Lead {
        let lead = self.leave(gateway);
        self.make_default(lead)
    }

    pub(super) fn connect(&mut self, lead: Lead, target: &str) {
        if let Some(flow) = self.flow(lead) {
            flow.set("targetRef", target);
        }
    }

    pub(super) fn step(&mut self, node: Tag) -> Piece {
        let is_end = node.name == "endEvent";
        let id = self.add(node);
        Piece {
            exit: if is_end { None } else { self.leave(&id) },
            entry: Some(id),
        }
    }

    pub(super) fn then(&mut self, lead: Lead, piece: Piece) -> Lead {
        let Some(entry) = &piece.entry else {
            return lead;
        };
        self.connect(lead, entry);
        piece.exit
    }

    pub(super) fn chain(&mut self, first: Piece, second: Piece) -> Piece {
        match first.entry {
            Some(_) => Piece {
                exit: self.then(first.exit, second),
                ..first
            },
            None => second,
        }
    }

    /// Brings flows together in a gateway, if there are several.
    pub(super) fn join(&mut self, kind: &'static str, owner: &str, mut leads: Vec<Lead>) -> Lead {
        leads.retain(Option::is_some);
        if leads.len() < 2 {
            return leads.pop()?;
        }
        let gateway = self.gateway(kind, owner, "join");
        leads
            .into_iter()
            .for_each(|lead| self.connect(lead, &gateway));
        self.leave(&gateway)
    }

    pub(super) fn merge(&mut self, owner: &str, leads: Vec<Lead>) -> Lead {
        self.join("exclusiveGateway", owner, leads)
    }

    pub(super) fn finish(&mut self, lead: Lead, owner: &str) {
        if lead.is_some() {
            let end = self.gateway("endEvent", owner, "end");
            self.connect(lead, &end);
        }
    }

    pub(super) fn begin(&mut self, owner: &str) -> Lead {
        let start = self.helper("startEvent", owner, "start");
        self.step(start).exit
    }

    pub(super) fn on_new_canvas(
        &mut self,
        scopes: [Option<&'d str>; 2],
        fill: &mut dyn FnMut(&mut Self),
    ) -> Canvas<'d> {
        let outer = std::mem::replace(
            &mut self.canvas,
            Canvas {
                scopes,
                ..Canvas::default()
            },
        );
        fill(self);
        std::mem::replace(&mut self.canvas, outer)
    }

    /// A piece as one activity: itself if that is what it is, and otherwise a sub-process around it.
    pub(super) fn boxed(
        &mut self,
        owner: &Activity,
        may_repeat: bool,
        build: &mut dyn FnMut(&mut Self) -> Piece,
    ) -> Tag {
        let mut is_single = false;
        let mut canvas = self.on_new_canvas([None; 2], &mut |this| {
            let piece = build(this);
            let repeats = |it: &Tag| it.children.first().is_some_and(|it| it.name.ends_with("LoopCharacteristics"));
            is_single = this.canvas.data.is_empty()
                && matches!(&this.canvas.nodes[..], [only] if only.is_activity() && (may_repeat || !repeats(only)));
            if !is_single {
                let start = this.begin(&owner.id);
                let end = this.then(start, piece);
                this.finish(end, &owner.id);
            }
        });
        if is_single {
            return canvas.nodes.remove(0);
        }
        let mut tag = match self.given.contains(&owner.id) || legal_id(&owner.id) != owner.id {
            true => self
                .helper("subProcess", &owner.id, "scope")
                .maybe("name", owner.name.as_deref()),
            false => self.element("subProcess", owner),
        };
        tag.children = canvas.into_children();
        tag
    }
}
