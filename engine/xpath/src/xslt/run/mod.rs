//! A transformation, from its source and global variables to its output.

mod machine;
mod numbering;
mod patterns;
mod result;
mod scope;
mod sort;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use tabane_xml::MAX_DEPTH;
use typed_arena::Arena;

use super::program::{Place, Program};
use super::space::is_blank;
use super::{Output, Problem};
use crate::tree::ROOT;
use crate::xpath::Meter;
use crate::{Error, Kind, MAX_TRANSFORM_STEPS, Node, Object, QName, Tree};
use machine::Machine;

/// Something that was worked out for a part of the program, which is known by its address, and a node.
type Memo<'a, T> = RefCell<HashMap<(usize, Node<'a>), T>>;

/// What lasts for a whole transformation.
struct Run<'a> {
    program: &'a Program,
    meter: &'a Meter,
    fragments: &'a Arena<Tree>,
    root: Node<'a>,
    globals: Vec<Option<Object<'a>>>,
    /// A global variable that was needed before it had its value.
    missing: Cell<Option<usize>>,
    /// The instruction that runs.
    place: Cell<Place>,
    /// For a key and a document, the nodes with each value.
    keys: Memo<'a, BTreeMap<String, Vec<Node<'a>>>>,
    /// What a step that counts positions selects from a parent.
    selected: Memo<'a, Vec<Node<'a>>>,
    /// The number that an `xsl:number` gave a node.
    numbers: Memo<'a, usize>,
}

pub fn transform(
    program: &Program,
    source: Node,
    parameters: &[(QName, Object)],
) -> Result<Output, Error> {
    let (meter, fragments) = (&Meter::new(MAX_TRANSFORM_STEPS), &Arena::new());
    let mut tree = source.tree();
    if source != tree.root() && source != tree.element() {
        if !source.is_element() {
            return Err(Error::new(
                "the source of a transformation must be an element",
            ));
        }
        let copy = fragments.alloc(Tree::empty());
        copy.add_copy(ROOT, source);
        tree = copy;
    }
    if let Some(stripped) = program.spaces.stripped(tree) {
        tree = fragments.alloc(stripped);
    }
    let mut run = Run {
        program,
        meter,
        fragments,
        root: tree.root(),
        globals: Vec::new(),
        missing: Cell::new(None),
        place: Cell::default(),
        keys: Memo::default(),
        selected: Memo::default(),
        numbers: Memo::default(),
    };
    let result = run
        .set_globals(parameters)
        .and_then(|()| Machine::new(&run).transform());
    let result = result.map_err(|error| {
        let Place { file, offset } = run.place.get();
        Error::new(Problem::at(&program.files[file], offset, error.message).to_string())
    })?;
    output(result, program.gives_text)
}

impl<'a> Run<'a> {
    /// A variable that needs a later one is begun again after that, so that no evaluation runs inside another.
    fn set_globals(&mut self, parameters: &[(QName, Object<'a>)]) -> Result<(), Error> {
        let globals = &self.program.globals;
        for global in globals {
            let given = parameters
                .iter()
                .find(|it| global.is_parameter && it.0 == global.name);
            let mut value = given.map(|it| it.1.clone());
            if let Some(Object::Nodes(nodes)) = &mut value {
                self.meter.sort(nodes)?;
            }
            self.globals.push(value);
        }
        let mut pending: Vec<usize> = (0..globals.len()).rev().collect();
        let mut is_begun = vec![false; globals.len()];
        while let Some(index) = pending.pop() {
            if self.globals[index].is_some() {
                continue;
            }
            is_begun[index] = true;
            let value = Machine::new(self).value_of(&globals[index].binding);
            match self.missing.take() {
                None => self.globals[index] = Some(value?),
                Some(needed) if is_begun[needed] => {
                    let name = &globals[needed].name;
                    return Err(Error::new(format!(
                        "the variable `{name}` depends on itself"
                    )));
                }
                Some(needed) => pending.extend([index, needed]),
            }
        }
        Ok(())
    }
}

fn output(mut result: Tree, gives_text: bool) -> Result<Output, Error> {
    let root = result.root();
    let elements = root.children().filter(|it| it.is_element()).count();
    if gives_text || elements == 0 {
        return Ok(Output::Text(root.string_value()));
    }
    let texts = root.children().filter(|it| it.kind() == Kind::Text);
    if elements > 1 || texts.clone().any(|it| !is_blank(it.value())) {
        return Err(Error::new(
            "the result must be one element or only text, but has more beside its first element",
        ));
    }
    let mut open = Vec::new();
    for element in root.descendants().filter(|it| it.is_element()) {
        while open.pop_if(|it| Some(*it) != element.parent()).is_some() {}
        open.push(element);
        if open.len() > MAX_DEPTH {
            return Err(Error::new(format!(
                "the result's elements are nested more than {MAX_DEPTH} deep"
            )));
        }
    }
    for blank in texts.map(Node::index).collect::<Vec<_>>() {
        result.unlink(blank);
    }
    Ok(Output::Xml(result))
}
