//! Edits of a BPMN file. Each replaces a few small parts of the text, and leaves every other byte alone.

mod add;
mod arrange;
mod bands;
mod clipboard;
mod connect;
mod lists;
mod properties;
mod references;
mod remove;
mod route;
mod step;
mod types;
mod values;

use tabane_xml::Document;

pub use self::clipboard::copy;
pub use self::lists::{Change, List, lists};
pub use self::properties::{Input, Property, properties};
use self::step::Step;
pub use self::types::{Type, types};
use crate::diagram::Point;

/// Elements are named by their ids.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Sets the [`Property`] that has this path. An empty value removes it.
    Set {
        id: String,
        path: &'static str,
        value: String,
    },
    List(String, &'static List, Change),
    Add(Type, Place),
    Retype(String, Type),
    /// Joins two elements with whichever kind of flow or association fits them.
    Connect(String, String),
    /// Gives a flow another source (0) or target (1).
    Reconnect {
        id: String,
        end: usize,
        to: String,
    },
    /// Moves shapes, with all that they hold and all that is attached to them.
    Move(Vec<String>, Point),
    /// Moves the bottom right corner of a shape.
    Resize(String, Point),
    /// Moves one segment of a flow sideways.
    Bend {
        id: String,
        segment: usize,
        by: Point,
    },
    /// Finds a new way for a flow.
    Reroute(String),
    Delete(Vec<String>),
    /// Adds what [`copy`] gave, in a free place beside an element or inside a pool or a lane.
    Paste {
        text: String,
        beside: String,
    },
}

/// Where a new element goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// With its centre here, in whatever lies there.
    At(Point),
    /// Connected to an element, or in the middle of a flow. A boundary event is attached.
    After(String),
    /// In a free spot of a process, a pool, a lane or a sub-process.
    Inside(String),
}

#[derive(Debug)]
pub struct Edited {
    pub document: Document,
    /// The id of what was added or changed. After a deletion it is that of a neighbour, or empty.
    pub subject: String,
}

/// The error is a sentence for the user.
type Outcome<T = String> = Result<T, String>;

/// Makes an edit in one of a file's diagrams, or says in a sentence why it cannot be made.
pub fn apply(document: &Document, diagram: usize, edit: &Edit) -> Result<Edited, String> {
    let mut editor = Editor::new(document, diagram);
    let subject = match edit {
        Edit::Set { id, path, value } => editor.set(id, path, value),
        Edit::List(id, list, change) => editor.step(&|step| step.change_list(id, list, change)),
        Edit::Add(kind, place) => editor.add(*kind, place),
        Edit::Retype(id, kind) => editor.retype(id, *kind),
        Edit::Connect(from, to) => editor.connect(from, to),
        Edit::Reconnect { id, end, to } => {
            editor.step(&|step| step.reconnect(id, (*end).min(1), to))
        }
        Edit::Move(ids, by) => editor.shift(ids, *by),
        Edit::Resize(id, by) => editor.step(&|step| step.resize(id, *by)),
        Edit::Bend { id, segment, by } => editor.step(&|step| step.bend(id, *segment, *by)),
        Edit::Reroute(id) => editor.step(&|step| step.reroute(step.find(id)?)),
        Edit::Delete(ids) => editor.delete(ids),
        Edit::Paste { text, beside } => editor.paste(text, beside),
    }?;
    let document = editor.latest.unwrap_or_else(|| document.clone());
    Ok(Edited { document, subject })
}

struct Editor<'d> {
    original: &'d Document,
    latest: Option<Document>,
    diagram: usize,
}

impl<'d> Editor<'d> {
    fn new(original: &'d Document, diagram: usize) -> Self {
        Self {
            original,
            latest: None,
            diagram,
        }
    }

    fn document(&self) -> &Document {
        self.latest.as_ref().unwrap_or(self.original)
    }

    /// Makes changes that do not depend on one another, and reads the file again.
    fn step(&mut self, change: &dyn Fn(&mut Step) -> Outcome) -> Outcome {
        let mut step = Step::new(self.document(), self.diagram);
        let subject = change(&mut step)?;
        if let Some(next) = step.finish()? {
            self.latest = Some(next);
        }
        Ok(subject)
    }
}
