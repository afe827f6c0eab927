//! XML as data: a tree that can be changed, XPath 1.0 and XSLT 1.0.
//!
//! Nothing here reads a file, a clock or the network, and every evaluation has a limit on its cost.

mod error;
mod tree;
mod xpath;
mod xslt;

pub use error::{Error, SyntaxError};
pub use tabane_xml::QName;
pub use tree::{Kind, Node, NodeId, Tree};
pub use xpath::{Call, Environment, Object, Variable, XPath, expression_length, steps_taken};
pub use xslt::{Output, Problem, Stylesheet};

/// The size of an expression.
pub const MAX_EXPRESSION_BYTES: usize = 1 << 20;
/// Parentheses, predicates, arguments and operands inside one another.
pub const MAX_NESTING: usize = 64;
/// The nodes visited and operations done in one evaluation.
pub const MAX_STEPS: usize = 20_000_000;
/// The same for one transformation.
pub const MAX_TRANSFORM_STEPS: usize = 50_000_000;
/// Templates that run inside one another.
pub const MAX_TEMPLATE_DEPTH: usize = 10_000;
/// All the strings, node-sets and nodes that one evaluation or transformation makes.
pub const MAX_BYTES_MADE: usize = 256 << 20;
