//! The cost of an evaluation, and the operations whose cost depends on the data.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::Object;
use super::object::parse_number;
use crate::{Error, MAX_BYTES_MADE, MAX_TRANSFORM_STEPS, Node};

/// Reading this much text takes about as long as visiting a node.
const BYTES_PER_STEP: usize = 32;

thread_local! {
    static TAKEN: Cell<u64> = const { Cell::new(0) };
}

/// The steps of all the evaluations and transformations that have ended on this thread.
pub fn steps_taken() -> u64 {
    TAKEN.get()
}

pub(crate) struct Meter {
    taken_before: u64,
    max_steps: usize,
    steps: Cell<usize>,
    bytes: Cell<usize>,
    /// The order of trees, by their addresses. It is that in which they were met, which is the same in every run.
    ranks: RefCell<BTreeMap<usize, usize>>,
}

fn add(counter: &Cell<usize>, amount: usize) -> usize {
    counter.set(counter.get().saturating_add(amount));
    counter.get()
}

impl Drop for Meter {
    fn drop(&mut self) {
        TAKEN.set(TAKEN.get() + self.steps.get().min(self.max_steps) as u64);
    }
}

impl Meter {
    pub fn new(max_steps: usize) -> Self {
        Self {
            taken_before: steps_taken(),
            max_steps,
            steps: Cell::new(0),
            bytes: Cell::new(0),
            ranks: RefCell::default(),
        }
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), Error> {
        match add(&self.steps, steps) > self.max_steps {
            true => Err(self.exhausted()),
            false => Ok(()),
        }
    }

    /// A host's function may transform or evaluate with a meter of its own, and a predicate calls it for each node.
    pub fn check_nested(&self) -> Result<(), Error> {
        if steps_taken() - self.taken_before > MAX_TRANSFORM_STEPS as u64 {
            let millions = MAX_TRANSFORM_STEPS / 1_000_000;
            return Err(Error::new(format!(
                "the functions that the expression calls take more than {millions} million steps"
            )));
        }
        Ok(())
    }

    #[cold]
    fn exhausted(&self) -> Error {
        let millions = self.max_steps / 1_000_000;
        Error::new(format!(
            "the evaluation takes more than {millions} million steps"
        ))
    }

    pub fn make(&self, bytes: usize) -> Result<(), Error> {
        if add(&self.bytes, bytes) > MAX_BYTES_MADE {
            let limit = MAX_BYTES_MADE >> 20;
            return Err(Error::new(format!(
                "the evaluation makes more than {limit} MiB of data"
            )));
        }
        self.spend(bytes / BYTES_PER_STEP)
    }

    pub fn read(&self, text: &str) -> Result<(), Error> {
        self.spend(text.len() / BYTES_PER_STEP)
    }

    pub fn text<'a>(&self, node: Node<'a>) -> Result<Cow<'a, str>, Error> {
        let (text, visited) = node.text();
        self.spend(visited)?;
        self.read(&text)?;
        Ok(text)
    }

    pub fn string(&self, object: Object) -> Result<String, Error> {
        let text = match object {
            Object::String(text) => return Ok(text),
            Object::Nodes(nodes) if !nodes.is_empty() => self.text(nodes[0])?.into_owned(),
            other => other.to_string(),
        };
        self.make(text.len())?;
        Ok(text)
    }

    /// The string of each of its nodes, or else its one string.
    pub fn strings(&self, object: Object) -> Result<Vec<String>, Error> {
        let Object::Nodes(nodes) = object else {
            return Ok(vec![self.string(object)?]);
        };
        let string = |node: Node| {
            let text = self.text(node)?.into_owned();
            self.make(size_of::<String>() + text.len()).map(|()| text)
        };
        nodes.into_iter().map(string).collect()
    }

    pub fn number(&self, object: &Object) -> Result<f64, Error> {
        Ok(match object {
            Object::Nodes(nodes) if !nodes.is_empty() => parse_number(&self.text(nodes[0])?),
            other => other.to_number(),
        })
    }

    pub fn rank(&self, node: Node) -> usize {
        let mut ranks = self.ranks.borrow_mut();
        let next = ranks.len();
        *ranks
            .entry(std::ptr::from_ref(node.tree()).addr())
            .or_insert(next)
    }

    /// Puts nodes in document order, each once.
    pub fn sort(&self, nodes: &mut Vec<Node>) -> Result<(), Error> {
        if nodes.is_sorted_by(|a, b| a.is_in(b.tree()) && a.place() < b.place()) {
            return Ok(());
        }
        self.spend(nodes.len())?;
        let mut keyed = Vec::with_capacity(nodes.len());
        for run in nodes.chunk_by(|a, b| a.is_in(b.tree())) {
            let rank = self.rank(run[0]);
            keyed.extend(run.iter().map(|&it| ((rank, it.place()), it)));
        }
        keyed.sort_by_key(|it| it.0);
        *nodes = keyed.into_iter().map(|it| it.1).collect();
        nodes.dedup();
        Ok(())
    }
}
