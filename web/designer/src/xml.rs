//! What the page asks about a definition that has `xml`, as one does that was a BPEL process.
//!
//! The page knows XPath and WSDL through this trait alone, so they are no part of the first download.

use std::sync::OnceLock;

use tabane_expr::{Name, Text, Value};

use crate::document::{Document, Key, Node, Role, Sketch};
use crate::inspector::completion::Completion;
use crate::inspector::fields::Field;

pub type Tools = &'static dyn XmlTools;

pub static TOOLS: OnceLock<Tools> = OnceLock::new();

/// A part of a message.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: String,
    /// XML that fits its type.
    pub sample: String,
}

/// A fault that an operation declares.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredFault {
    pub name: String,
    pub parts: Vec<Part>,
    /// What its data has beside the parts.
    pub marks: Value,
}

pub trait XmlTools: Sync {
    /// The variables in an expression, a place or a template.
    fn names(&self, role: Role, text: &str) -> Vec<Name>;
    /// A caption without namespaces, and without the calls that only say how a value is copied.
    fn tidy(&self, text: &str) -> String;
    /// The second line of a card, unless it is the usual one.
    fn detail(&self, node: &Node) -> Option<String>;
    /// Rewrites the expressions of a new step as XPath.
    fn adapt(&self, sketch: &mut Sketch);
    fn fields(&self, node: &Node) -> Vec<Field>;
    /// What could be meant at the caret, unless the field holds no XPath.
    fn complete(
        &self,
        field: (&Document, Key, &str),
        text: &str,
        caret: usize,
    ) -> Option<Completion>;

    /// The message that a node takes or that its partner answers with, if WSDL describes it. It has the correlation keys.
    fn arriving(
        &self,
        document: &Document,
        node: &Node,
        keys: &[(Text, Text)],
    ) -> Option<Vec<Part>>;
    /// Those of the operation that a node calls.
    fn faults(&self, document: &Document, node: &Node) -> Vec<DeclaredFault>;
    /// A part's XML as it is typed: indented, or only its text if it has nothing else.
    fn to_typed(&self, part: &Part, xml: &str) -> String;
    fn to_xml(&self, part: &Part, typed: &str) -> Result<String, String>;
    /// A value on one line, without its markup.
    fn in_brief(&self, value: &Value) -> String;
    /// A value as indented XML, if one line would not do it justice.
    fn in_full(&self, value: &Value) -> Option<String>;
}

impl Document {
    /// There are none for other definitions, or until they have been downloaded.
    pub fn xml_tools(&self) -> Option<Tools> {
        TOOLS.get().copied().filter(|_| self.has_xml)
    }

    pub fn lacks_xml_tools(&self) -> bool {
        self.has_xml && TOOLS.get().is_none()
    }
}
