//! What a stylesheet is compiled to.
//!
//! Local variables are numbered within their template. Arguments, and content that must be run to get a string, are
//! put into variables without a name, so that no instruction waits for another.

use std::collections::BTreeMap;
use std::sync::Arc;

use tabane_xml::split_name;

use super::decimal::DecimalFormat;
use super::space::Spaces;
use crate::xpath::syntax::Expr;
use crate::{QName, Tree, XPath};

#[derive(Default)]
pub struct Program {
    pub files: Vec<File>,
    /// Of templates and attribute sets.
    pub bodies: Vec<Body>,
    /// By mode, with the rule that wins first.
    pub rules: BTreeMap<QName, Vec<Rule>>,
    pub globals: Vec<Global>,
    pub keys: BTreeMap<QName, Vec<Key>>,
    pub decimal_formats: BTreeMap<QName, DecimalFormat>,
    pub documents: Vec<Tree>,
    pub spaces: Spaces,
    pub gives_text: bool,
}

pub struct File {
    pub href: String,
    pub text: String,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub file: usize,
    pub offset: usize,
}

pub struct Rule {
    pub pattern: Arc<Expression>,
    pub alternative: usize,
    pub priority: f64,
    /// The precedences of what its stylesheet imports. Its own is the end.
    pub imports: std::ops::Range<usize>,
    pub body: usize,
}

pub struct Global {
    pub name: QName,
    pub is_parameter: bool,
    /// It binds the first local variable.
    pub binding: Instruction,
}

pub struct Key {
    pub pattern: Expression,
    pub value: Expression,
}

pub type Body = Vec<Instruction>;
/// The local variable of the caller that holds each.
pub type Arguments = BTreeMap<QName, usize>;

pub struct Instruction {
    pub place: Place,
    pub action: Action,
}

pub enum Action {
    Text(Text),
    Element {
        name: NewName,
        namespaces: Namespaces,
        body: Body,
    },
    Attribute(NewName, Text),
    Comment(Text),
    ProcessingInstruction(Text, Text),
    /// The body begins with this many calls of attribute sets.
    Copy(usize, Body),
    CopyOf(Expression),
    Number(Box<Numbering>),
    Choose(Vec<(Option<Expression>, Body)>),
    ForEach(Selection, Body),
    ApplyTemplates(Selection, QName, Arguments),
    ApplyImports,
    Call(usize, Arguments),
    Bind {
        local: usize,
        parameter: Option<QName>,
        value: Value,
    },
    Terminate(Text),
}

pub enum Value {
    Empty,
    Select(Expression),
    Fragment(Body),
}

pub type Text = Vec<Part>;

pub enum Part {
    Literal(String),
    Value(Expression),
    Local(usize),
}

pub enum NewName {
    Fixed(QName),
    Computed {
        name: Text,
        namespace: Option<Text>,
        namespaces: Namespaces,
    },
}

pub struct Selection {
    /// Without it, the children.
    pub select: Option<Expression>,
    pub sorts: Vec<Sort>,
}

pub struct Sort {
    pub select: Expression,
    /// The values of [`SORT_OPTIONS`].
    pub options: [Option<Text>; 3],
}

/// Each attribute of `xsl:sort` that has two values.
pub const SORT_OPTIONS: [(&str, [&str; 2]); 3] = [
    ("data-type", ["text", "number"]),
    ("order", ["ascending", "descending"]),
    ("case-order", ["upper-first", "lower-first"]),
];

/// Whether a value is the second of the two that an attribute may have.
pub fn choice(attribute: &str, [first, second]: [&str; 2], value: &str) -> Result<bool, String> {
    match value.trim_ascii() {
        value if value == first || value == second => Ok(value == second),
        value => Err(format!(
            "{attribute} must be `{first}` or `{second}`, but is `{value:.40}`"
        )),
    }
}

pub struct Numbering {
    pub value: Option<Expression>,
    pub level: Level,
    pub count: Option<Expression>,
    pub from: Option<Expression>,
    pub format: Option<Text>,
    /// The separator and the size.
    pub grouping: Option<(Text, Text)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Single,
    Multiple,
    Any,
}

/// An expression or a pattern, with what its variables and calls stand for.
pub struct Expression {
    pub xpath: Box<XPath>,
    pub variables: Vec<Binding>,
    pub functions: Vec<Function>,
    pub namespaces: Namespaces,
}

impl Expression {
    pub fn alternatives(&self) -> &[Expr] {
        match &self.xpath.expr {
            Expr::Union(alternatives) => alternatives,
            only => std::slice::from_ref(only),
        }
    }

    /// Whether what it gives at a node can be remembered.
    pub fn has_no_locals(&self) -> bool {
        self.variables
            .iter()
            .all(|it| matches!(it, Binding::Global(_)))
    }
}

#[derive(Clone, Copy)]
pub enum Binding {
    Local(usize),
    Global(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Current,
    Document(usize),
    ElementAvailable,
    FormatNumber,
    IsAvailable,
    GenerateId,
    Key,
    NodeSet,
    SystemProperty,
}

impl Function {
    /// A function, and how many arguments it takes.
    pub fn named(name: &QName) -> Option<(Self, std::ops::RangeInclusive<usize>)> {
        Some(match (&*name.namespace, &*name.local) {
            ("", "current") => (Self::Current, 0..=0),
            ("", "document") => (Self::Document(0), 1..=2),
            ("", "element-available") => (Self::ElementAvailable, 1..=1),
            ("", "format-number") => (Self::FormatNumber, 2..=3),
            ("", "function-available") => (Self::IsAvailable, 1..=1),
            ("", "generate-id") => (Self::GenerateId, 0..=1),
            ("", "key") => (Self::Key, 2..=2),
            ("", "system-property") => (Self::SystemProperty, 1..=1),
            ("http://exslt.org/common", "node-set") => (Self::NodeSet, 1..=1),
            _ => return None,
        })
    }
}

/// Prefixes with their namespaces.
#[derive(Clone, Default)]
pub struct Namespaces(Arc<[(String, String)]>);

impl Namespaces {
    pub fn new<'n>(bindings: impl Iterator<Item = (&'n str, &'n str)>) -> Self {
        Self(bindings.map(|it| (it.0.into(), it.1.into())).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().map(|it| (&*it.0, &*it.1))
    }

    pub fn get(&self, prefix: &str) -> Option<&str> {
        self.iter().find(|it| it.0 == prefix).map(|it| it.1)
    }

    /// The default namespace does not apply.
    pub fn resolve(&self, written: &str) -> Result<QName, String> {
        self.new_name(written, None, false)
    }

    /// The name that `xsl:element` or `xsl:attribute` asks for.
    pub fn new_name(
        &self,
        written: &str,
        namespace: Option<&str>,
        is_element: bool,
    ) -> Result<QName, String> {
        let (prefix, local) = split_name(written.trim_ascii())
            .filter(|&it| is_element || it != ("", "xmlns"))
            .ok_or_else(|| format!("`{written:.40}` cannot be a name"))?;
        let namespace = match (namespace, prefix) {
            (Some("http://www.w3.org/2000/xmlns/"), _) => {
                return Err("no name can be in the namespace of xmlns".into());
            }
            (Some(namespace), _) => namespace,
            (None, "") => self.get("").filter(|_| is_element).unwrap_or_default(),
            (None, _) => self
                .get(prefix)
                .ok_or_else(|| format!("no xmlns:{prefix:.40} declares the prefix"))?,
        };
        let mut name = QName::new(namespace, local);
        name.prefix = Some(prefix.into());
        Ok(name)
    }
}
