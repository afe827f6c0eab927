//! Asking what to add, and what to wrap the selection in.

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::Value;

use crate::Studio;
use crate::document::{Document, Gap, Key, Kind, Outcome, Sketch};
use crate::language::{t, translate};
use crate::picker::{Choice, Reader};

const BLOCKS: [Kind; 6] = [
    Kind::While,
    Kind::Flow,
    Kind::Scope,
    Kind::Switch,
    Kind::ForEach,
    Kind::Sequence,
];

/// Where a new activity goes.
#[derive(Clone, Copy)]
enum Place {
    Gap(Gap),
    Beside(Key),
    AroundSelection,
}

impl Place {
    fn takes(self, document: &Document, kind: Kind) -> bool {
        match self {
            Self::AroundSelection => BLOCKS.contains(&kind),
            Self::Gap(gap) if document.is_in_graph(gap) => true,
            _ => kind != Kind::Gateway,
        }
    }
}

impl Studio {
    /// Makes an edit that adds a node, and puts the caret in one of its fields.
    pub(crate) fn create(self, outcome: Outcome, field: &str) {
        match self.edit(outcome) {
            Some(key) if !self.current().is_lane(&self.current()[key]) => {
                self.naming.set_value((field == "/name").then_some(key));
                self.inspect(key, field)
            }
            _ => self.focus_centre(),
        }
    }

    /// Asks what to add at a gap, unless there is only one answer.
    pub(crate) fn add_at(self, gap: Gap) {
        let document = self.current();
        match gap {
            Gap::Arm(key) => self.create(document.add_arm(key), ""),
            _ => self.offer_steps(
                t!("Add step {0}", document.describe_gap(gap)),
                Place::Gap(gap),
            ),
        }
    }

    /// Goes on from what has just been added to the step that comes next.
    pub(crate) fn add_next(self) {
        self.add_at(self.current().gap_to_go_on(self.selection.get_untracked()));
    }

    pub(crate) fn add_beside(self, key: Key) {
        self.offer_steps(
            t!("Add step in parallel with {0}", self.describe(&[key])),
            Place::Beside(key),
        );
    }

    pub(crate) fn offer_wrapping(self) {
        let keys = self.selected();
        match self.current().wrap(&keys, Kind::Flow.template()) {
            Ok(_) => self.offer_steps(
                t!("Wrap {0} in", self.describe(&keys)),
                Place::AroundSelection,
            ),
            Err(reason) => self.tell(reason),
        }
    }

    fn offer_steps(self, title: String, place: Place) {
        let document = self.current();
        let (kinds, help) = match place {
            Place::AroundSelection => (
                BLOCKS.to_vec(),
                t!("Or type a condition: `until approved`, `while tries < 3`, `if urgent`."),
            ),
            _ => (
                Kind::activities()
                    .filter(|kind| place.takes(&document, *kind))
                    .collect(),
                t!(
                    "Or type a whole step: `task Review @legal`, `if amount > 1000`. Shift+Enter goes on to the next."
                ),
            ),
        };
        let help = match document.has_xml {
            true => {
                t!("Or type a condition in XPath: `if $order.total > 1000`, `while $tries < 3`.")
            }
            false => help,
        };
        let plain = |kind: Kind| {
            let about = kind.about();
            Choice {
                alias: about.name,
                ..self.choice(
                    Sketch::of(kind).for_use_in(&document),
                    place,
                    translate(about.label).into(),
                    translate(about.purpose).into(),
                )
            }
        };
        let mut choices: Vec<_> = kinds.into_iter().map(plain).collect();
        if place.takes(&document, Kind::Task) {
            choices.insert(
                1,
                self.choice(
                    Sketch::approval().for_use_in(&document),
                    place,
                    t!("Approval").into(),
                    t!("A task that asks for yes or no").into(),
                ),
            );
        }
        let read = move |line: &str| {
            let sketches = Sketch::read(line)
                .into_iter()
                .map(|sketch| sketch.for_use_in(&document))
                .filter(|sketch| place.takes(&document, sketch.kind));
            let choice = |sketch: Sketch| {
                let mut hint = vec![sketch.gist()];
                let declared = document.root().items("variables");
                for name in sketch
                    .variables
                    .iter()
                    .filter_map(|variable| variable["name"].as_str())
                {
                    hint.extend(
                        declared
                            .iter()
                            .all(|other| other["name"] != name)
                            .then(|| t!("new variable {0}", name)),
                    );
                }
                hint.retain(|part| !part.is_empty());
                let label = format!("{}: {}", translate(sketch.kind.about().label), sketch.name);
                self.choice(
                    sketch,
                    place,
                    label.trim_end_matches(": ").into(),
                    hint.join(" · "),
                )
            };
            sketches.map(choice).collect()
        };
        let reader = Reader {
            help,
            read: Arc::new(read),
            go_on: Some(Self::add_next),
        };
        self.offer_or_read(title, choices, Some(reader));
    }

    fn choice(self, sketch: Sketch, place: Place, label: String, hint: String) -> Choice {
        let icon = if sketch.kind == Kind::Gateway {
            "switch"
        } else {
            sketch.kind.about().name
        };
        Choice::new(icon, label, hint, move || {
            let document = self.current();
            let outcome = sketch.add(&|json: Value| match place {
                Place::Gap(gap) => document.insert_json(gap, json),
                Place::Beside(key) => document.insert_beside(key, json),
                Place::AroundSelection => document.wrap(&self.selected(), json),
            });
            if sketch.name.is_empty() {
                return self.create(outcome, "/name");
            }
            self.edit(outcome);
            if self.find(".tree:focus").is_none() {
                self.focus_centre();
            }
        })
    }
}
