//! What can be done to the selected elements, from a menu, a button or the keyboard.

use leptos::prelude::*;
use tabane_bpmn::diagram::{Figure, Point};
use tabane_bpmn::edit::{Edit, Place, Type, types};
use web_sys::KeyboardEvent;

use super::convert::to_blocks;
use super::items::{Item, icon_of};
use super::{Model, clipboard};
use crate::Studio;
use crate::commands::{PASTE, shortcut};
use crate::document::Key;
use crate::language::{t, translate};
use crate::notation::Notation;
use crate::picker::Choice;

/// How far a key moves something.
const STEP: f64 = 10.0;

/// The selected element, as it is when a command is given.
#[derive(Clone, Copy)]
pub struct Subject<'m> {
    pub studio: Studio,
    pub model: &'m Model,
    pub item: &'m Item,
    pub figure: Option<&'m Figure>,
}

pub struct Action {
    pub icon: &'static str,
    pub label: &'static str,
    keys: &'static str,
    applies: fn(Subject) -> bool,
    run: fn(Subject),
}

const fn action(
    icon: &'static str,
    label: &'static str,
    keys: &'static str,
    applies: fn(Subject) -> bool,
    run: fn(Subject),
) -> Action {
    Action {
        icon,
        label,
        keys,
        applies,
        run,
    }
}

/// The inspector has buttons for this many of the first.
pub const PROMINENT: usize = 10;

#[rustfmt::skip]
pub static ACTIONS: &[Action] = &[
    action("plus", "Add element", "A", |_| true, |it| offer_types(it.studio, |_| true)),
    action("scope", "Add inside", "Shift+A", |it| it.is_frame() && it.family() == "Sub-processes",
        |it| offer_types_at(it.studio, |_| true, Some(Place::Inside(it.id())))),
    action("wait", "Add boundary event", "B", |it| matches!(it.family(), "Tasks" | "Sub-processes"),
        |it| offer_types(it.studio, |kind| kind.kind == "boundaryEvent")),
    action("link", "Connect to…", "L", |it| it.is_shape() && !matches!(&*it.item.tag, "lane" | "group"), |it| it.offer_ends("Connect to", None)),
    action("switch", "Change type…", "T", |it| !matches!(it.family(), "" | "Others"), |it| it.offer_retyping()),
    action("link", "Change source…", "S", |it| it.is_edge(), |it| it.offer_ends("Lead from", Some(0))),
    action("link", "Change target…", "L", |it| it.is_edge(), |it| it.offer_ends("Lead to", Some(1))),
    action("open", "Open its diagram", "O", |it| it.own_diagram().is_some(), |it| _ = it.own_diagram().map(|index| it.studio.diagram.set(index))),
    action("running", "Use in Run and Capacity", "", |it| it.item.tag == "process" && it.item.node.key != it.studio.current().root().key, |it| it.run_it()),
    action("sequence", "Convert to blocks", "", |it| it.item.node.key == it.studio.current().root().key, |it| to_blocks(it.studio)),
    action("link", "Find a new way", "R", |it| it.is_edge(), |it| _ = make(it.studio, &Edit::Reroute(it.id()), None)),
    action("move", "Move to…", "M", |it| it.is_shape() && !it.is_band(), |it| it.offer_places()),
    action("rename", "Rename", "F2", |_| true, |it| it.studio.inspect(it.item.node.key, "")),
    action("rename", "Inspect", "Enter", |_| true, |it| it.studio.inspect(it.item.node.key, "")),
    action("move", "Move left", "Alt+Left", |it| it.is_drawn(), |it| it.nudge([-STEP, 0.0])),
    action("move", "Move right", "Alt+Right", |it| it.is_drawn(), |it| it.nudge([STEP, 0.0])),
    action("up", "Move up", "Alt+Up", |it| it.is_drawn(), |it| it.nudge([0.0, -STEP])),
    action("down", "Move down", "Alt+Down", |it| it.is_drawn(), |it| it.nudge([0.0, STEP])),
    action("fit", "Make narrower", "Alt+Shift+Left", |it| it.is_resizable(), |it| it.resize([-STEP, 0.0])),
    action("fit", "Make wider", "Alt+Shift+Right", |it| it.is_resizable(), |it| it.resize([STEP, 0.0])),
    action("fit", "Make shorter", "Alt+Shift+Up", |it| it.is_resizable(), |it| it.resize([0.0, -STEP])),
    action("fit", "Make taller", "Alt+Shift+Down", |it| it.is_resizable(), |it| it.resize([0.0, STEP])),
    action("select", "Select another too…", "X", |it| it.is_shape(), |it| it.offer_company()),
    action("select", "Select all", "Ctrl+A", |_| true, |it| it.studio.select_many(it.shapes().map(|it| it.node.key).collect())),
    action("copy", "Copy", "Ctrl+C", |it| it.is_drawn(), |it| clipboard::copy(it, false)),
    action("cut", "Cut", "Ctrl+X", |it| it.is_drawn(), |it| clipboard::copy(it, true)),
    action("paste", "Paste", PASTE, |_| true, |it| it.studio.ask_to_paste()),
    action("copy", "Duplicate", "Ctrl+D", |it| it.is_drawn(), clipboard::duplicate),
    action("delete", "Delete", "Delete", |it| it.item.tag != "process", |it| delete(it.studio)),
];

/// Calls a function with the selected element, if there is one.
pub fn with_subject<T>(studio: Studio, act: &dyn Fn(Subject) -> T) -> Option<T> {
    let model = studio.current().bpmn()?;
    let key = model.element_key(studio.selection.get_untracked());
    let figure = model.figure(studio.diagram.get_untracked(), key);
    Some(act(Subject {
        studio,
        model: &model,
        item: model.item(key)?,
        figure,
    }))
}

/// Makes an edit and selects what it is about, or else says why not. All of a `series` is undone as one.
pub fn make(studio: Studio, edit: &Edit, series: Option<&str>) -> Option<Key> {
    let (draft, company) = (studio.draft(), studio.selected());
    let model = draft.bpmn().filter(|_| studio.is_editable())?;
    let (next, key) = model
        .edit(studio.diagram.get_untracked(), edit)
        .map_err(|reason| studio.tell(reason))
        .ok()?;
    studio.replace(next, series.map(|series| (key, series.into())));
    match edit {
        Edit::Move(ids, _) if ids.len() > 1 => studio.select_many(company),
        _ if studio.selection.get_untracked() == key && company.len() == 1 => {}
        _ => studio.select_only(key),
    }
    Some(key)
}

pub fn selected_ids(studio: Studio, model: &Model) -> Vec<String> {
    let items = studio
        .selected()
        .into_iter()
        .filter_map(|key| model.item(model.element_key(key)));
    items.map(|item| item.node.id().to_owned()).collect()
}

pub fn delete(studio: Studio) {
    let (ids, what) = (
        with_subject(studio, &|it| selected_ids(studio, it.model)),
        studio.describe(&studio.selected()),
    );
    if make(studio, &Edit::Delete(ids.unwrap_or_default()), None).is_some() {
        studio.tell_with_undo(t!("Deleted {0}.", what));
    }
}

/// Adds an element, by default after the selection or inside it, and puts the caret in its name.
pub fn add(studio: Studio, kind: Type, place: Option<Place>) {
    let by_selection = with_subject(studio, &|it| match it.figure {
        Some(_) if it.is_band() => Some(Place::Inside(it.id())),
        Some(_) => Some(Place::After(it.id())),
        None => (it.item.tag == "process").then(|| Place::Inside(it.id())),
    });
    let subject = || {
        Some(Place::Inside(
            studio
                .draft()
                .bpmn()?
                .drawings
                .get(studio.diagram.get_untracked())?
                .subject
                .clone(),
        ))
    };
    let place = place
        .or(by_selection.flatten())
        .or_else(subject)
        .unwrap_or(Place::At([200.0; 2]));
    make(studio, &Edit::Add(kind, place), None).inspect(|key| studio.inspect(*key, ""));
}

pub fn offer_types(studio: Studio, is_offered: fn(Type) -> bool) {
    offer_types_at(studio, is_offered, None);
}

fn offer_types_at(studio: Studio, is_offered: fn(Type) -> bool, place: Option<Place>) {
    let choice = |kind: Type| {
        let place = place.clone();
        Choice::new(icon_of(kind), kind.title(), kind.family(), move || {
            add(studio, kind, place.clone())
        })
    };
    studio.offer(
        t!("Add element").into(),
        types()
            .filter(|kind| is_offered(*kind))
            .map(choice)
            .collect(),
    );
}

impl<'m> Subject<'m> {
    pub fn id(self) -> String {
        self.item.node.id().into()
    }

    fn family(self) -> &'static str {
        self.item.kind.map_or("", Type::family)
    }

    fn is_drawn(self) -> bool {
        self.figure.is_some()
    }

    pub fn is_edge(self) -> bool {
        self.figure.is_some_and(|it| !it.points.is_empty())
    }

    pub fn is_shape(self) -> bool {
        self.is_drawn() && !self.is_edge()
    }

    fn is_frame(self) -> bool {
        self.figure.is_some_and(|it| it.is_frame)
    }

    pub fn is_band(self) -> bool {
        matches!(&*self.item.tag, "participant" | "lane")
    }

    pub fn is_resizable(self) -> bool {
        self.is_frame()
            || self.is_shape()
                && (matches!(self.family(), "Tasks" | "Sub-processes")
                    || self.item.tag == "textAnnotation")
    }

    fn own_diagram(self) -> Option<usize> {
        let index = self
            .model
            .drawings
            .iter()
            .position(|it| it.subject == self.item.node.id());
        index.filter(|index| *index != self.studio.diagram.get_untracked())
    }

    fn figure_of(self, item: &Item) -> Option<&'m Figure> {
        self.model
            .figure(self.studio.diagram.get_untracked(), item.node.key)
    }

    /// The items that have a shape in the diagram that is shown.
    fn shapes(self) -> impl Iterator<Item = &'m Item> {
        self.model
            .items
            .iter()
            .filter(move |item| self.figure_of(item).is_some_and(|it| it.points.is_empty()))
    }

    fn choice(self, item: &Item, edit: Edit) -> Choice {
        let studio = self.studio;
        Choice::new(
            item.icon,
            item.node.text("name"),
            &*item.type_name,
            move || _ = make(studio, &edit, None),
        )
    }

    /// Asks what to connect to, or else for another source (0) or target (1).
    pub fn offer_ends(self, title: &str, end: Option<usize>) {
        let choice = |other: &Item| {
            let (id, to) = (self.id(), other.node.id().to_owned());
            let edit = match end {
                Some(end) => Edit::Reconnect { id, end, to },
                None => Edit::Connect(id, to),
            };
            self.choice(other, edit)
        };
        let others = self.shapes().filter(|it| {
            it.node.key != self.item.node.key && !matches!(&*it.tag, "lane" | "group")
        });
        self.studio
            .offer(title.into(), others.map(choice).collect());
    }

    fn offer_retyping(self) {
        let (studio, own) = (self.studio, self.item.kind);
        let others =
            types().filter(|kind| own.is_some_and(|own| own != *kind && own.can_become(*kind)));
        let choice = |kind: Type| {
            let edit = Edit::Retype(self.id(), kind);
            Choice::new(icon_of(kind), kind.title(), "", move || {
                _ = make(studio, &edit, None)
            })
        };
        studio.offer(t!("Change type to").into(), others.map(choice).collect());
    }

    /// Asks for a lane, a pool or a sub-process to move into, or for the activity that a boundary event is on.
    fn offer_places(self) {
        let is_event = self.item.tag == "boundaryEvent";
        let choice = |other: &Item| {
            let (own, place) = (self.figure?.rect.centre(), self.figure_of(other)?);
            let is_activity = matches!(other.kind?.family(), "Tasks" | "Sub-processes");
            let rect = place.rect;
            let mut to = rect.centre();
            let along = usize::from(rect.size[1] > rect.size[0]);
            if is_event {
                to = rect.end();
            } else if (rect.at[along]..rect.end()[along]).contains(&own[along]) {
                to[along] = own[along];
            }
            let edit = Edit::Move(
                selected_ids(self.studio, self.model),
                [0, 1].map(|axis| (to[axis] - own[axis]).round()),
            );
            (if is_event {
                is_activity
            } else {
                place.is_frame && other.node.key != self.item.node.key
            })
            .then(|| self.choice(other, edit))
        };
        self.studio.offer(
            t!("Move to").into(),
            self.shapes().filter_map(choice).collect(),
        );
    }

    fn offer_company(self) {
        let (studio, selected) = (self.studio, self.studio.selected());
        let choice = |other: &Item| {
            let keys = [&selected[..], &[other.node.key]].concat();
            Choice::new(
                other.icon,
                other.node.text("name"),
                &*other.type_name,
                move || studio.select_many(keys.clone()),
            )
        };
        let others = self.shapes().filter(|it| !selected.contains(&it.node.key));
        studio.offer(t!("Select too").into(), others.map(choice).collect());
    }

    /// Moves shapes, or the segment of a flow that lies across the way and is nearest to its middle.
    fn nudge(self, by: Point) {
        let (points, axis) = (
            self.figure.map_or(&[][..], |it| &it.points),
            usize::from(by[0] == 0.0),
        );
        let across =
            (1..points.len()).filter(|&at| (points[at][axis] - points[at - 1][axis]).abs() < 2.0);
        let edit = match across.min_by_key(|at| (2 * at).abs_diff(points.len())) {
            Some(at) => Edit::Bend {
                id: self.id(),
                segment: at - 1,
                by,
            },
            None if self.is_edge() => return,
            None => Edit::Move(selected_ids(self.studio, self.model), by),
        };
        make(self.studio, &edit, Some("move"));
    }

    fn resize(self, by: Point) {
        make(self.studio, &Edit::Resize(self.id(), by), Some("resize"));
    }

    fn run_it(self) {
        let next = self.model.running(self.item.node.id());
        let root = next.root().key;
        self.studio.replace(next, None);
        self.studio.select_only(root);
    }

    /// The next element along the flows, forwards (1) or backwards (0).
    fn neighbour(self, end: usize) -> Option<Key> {
        let figures = &self
            .model
            .drawings
            .get(self.studio.diagram.get_untracked())?
            .figures;
        let id = match self.figure? {
            edge if self.is_edge() => &edge.ends[end],
            shape => &figures.iter().find(|it| it.ends[1 - end] == shape.id)?.id,
        };
        self.model.key(id)
    }
}

impl Action {
    pub fn is_available(&self, studio: Studio) -> bool {
        studio.is_editable() && with_subject(studio, &self.applies) == Some(true)
    }

    pub fn perform(&self, studio: Studio) {
        with_subject(studio, &self.run);
    }
}

/// The actions for the selection, for the list of commands.
pub fn choices(studio: Studio) -> Vec<Choice> {
    let available = ACTIONS.iter().filter(|it| it.is_available(studio));
    available
        .map(|it| {
            Choice::new(it.icon, translate(it.label), it.keys, move || {
                it.perform(studio)
            })
        })
        .collect()
}

/// What each key does.
pub fn keys() -> Vec<(&'static str, &'static str)> {
    let own = ACTIONS.iter().map(|it| (it.label, it.keys));
    [(t!("Follow the flows"), "Left Right")]
        .into_iter()
        .chain(own)
        .collect()
}

/// Handles a key on the canvas or in the outline, and says whether it did.
pub fn press(studio: Studio, event: &KeyboardEvent) -> bool {
    let keys = shortcut(event);
    if let Some(end) = ["Left", "Right"].iter().position(|it| *it == keys) {
        with_subject(studio, &|it| it.neighbour(end))
            .flatten()
            .inspect(|key| studio.select(*key));
        return true;
    }
    let action = ACTIONS
        .iter()
        .find(|it| it.keys == keys && !["", PASTE].contains(&it.keys) && it.is_available(studio));
    action.inspect(|it| it.perform(studio)).is_some()
}
