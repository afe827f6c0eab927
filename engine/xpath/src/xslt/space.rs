//! Stripping white space from source documents.

use tabane_xml::XML_NAMESPACE;

use crate::xpath::is_space;
use crate::xpath::syntax::Step;
use crate::{Kind, Node, Tree};

/// Name tests with whether they strip, the one that wins first.
#[derive(Default)]
pub struct Spaces(pub Vec<(Step, bool)>);

pub fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

pub fn preserves_space(element: Node) -> bool {
    element
        .lineage()
        .find_map(|it| it.attribute(XML_NAMESPACE, "space"))
        == Some("preserve")
}

impl Spaces {
    /// The tree without the text that is to be stripped, if it has any.
    pub fn stripped(&self, tree: &Tree) -> Option<Tree> {
        if self.0.is_empty() {
            return None;
        }
        let mut stripped = None;
        for element in tree.root().descendants().filter(|it| it.is_element()) {
            let blanks = element
                .children()
                .filter(|it| it.kind() == Kind::Text && is_blank(it.value()));
            let strips = || {
                self.0
                    .iter()
                    .find(|it| it.0.accepts(element))
                    .is_some_and(|it| it.1)
            };
            if blanks.clone().next().is_some() && strips() && !preserves_space(element) {
                let stripped = stripped.get_or_insert_with(|| tree.clone());
                blanks.for_each(|it| stripped.unlink(it.index()));
            }
        }
        stripped
    }
}
