//! The trees of the large texts that a thread has read last. A loop over a variable would otherwise parse it for
//! each of its items.

use std::cell::RefCell;
use std::rc::Rc;

use tabane_expr::{MAX_VALUE_BYTES, Text};
use tabane_xpath::{Error, Tree};

const SMALLEST_BYTES: usize = 1024;
const MOST_TREES: usize = 4;

thread_local! {
    /// The one used last comes first.
    static RECENT: RefCell<Vec<(Text, Rc<Tree>)>> = const { RefCell::new(Vec::new()) };
}

pub fn parse(xml: &Text) -> Result<Rc<Tree>, Error> {
    if xml.len() < SMALLEST_BYTES {
        return Tree::parse(xml).map(Rc::new);
    }
    RECENT.with_borrow_mut(|recent| {
        let tree = match recent.iter().position(|(text, _)| text == xml) {
            Some(position) => recent.remove(position).1,
            None => Rc::new(Tree::parse(xml)?),
        };
        recent.truncate(MOST_TREES - 1);
        recent.insert(0, (xml.clone(), tree.clone()));
        let mut bytes = 0;
        recent.retain(|(text, _)| {
            bytes += text.len();
            bytes <= MAX_VALUE_BYTES
        });
        Ok(tree)
    })
}
