//! What an expression is parsed to.

pub(crate) use super::axis::Axis;
use super::functions::Function;
use crate::{Kind, Node};

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Number(f64),
    Literal(String),
    Variable(usize),
    Negate(Box<Expr>),
    /// Applied from left to right. It is flat, so that a long sum is not a deep one.
    Operations(Box<Expr>, Vec<(Operator, Expr)>),
    Union(Vec<Expr>),
    Core(Function, Vec<Expr>),
    /// The index is that of the [`super::Call`].
    Call(usize, Vec<Expr>),
    Filter(Box<Expr>, Vec<Predicate>),
    Path(Start, Vec<Step>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Operator {
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 0,
            Self::And => 1,
            Self::Equal | Self::NotEqual => 2,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 3,
            Self::Add | Self::Subtract => 4,
            Self::Multiply | Self::Divide | Self::Modulo => 5,
        }
    }

    pub fn is_arithmetic(self) -> bool {
        self.precedence() >= Self::Add.precedence()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Start {
    Context,
    Root,
    Nodes(Box<Expr>),
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Predicate>,
}

impl Step {
    pub fn is_positional(&self) -> bool {
        self.predicates.iter().any(|it| it.is_positional)
    }

    pub fn accepts(&self, node: Node) -> bool {
        let principal = match self.axis {
            Axis::Attribute => Kind::Attribute,
            Axis::Namespace => Kind::Namespace,
            _ => Kind::Element,
        };
        match &self.test {
            Test::Node => true,
            Test::Kind(kind) => node.kind() == *kind,
            Test::Instruction(target) => {
                node.kind() == Kind::ProcessingInstruction && node.local_name() == target
            }
            _ if node.kind() != principal => false,
            Test::AnyName => true,
            Test::InNamespace(namespace) => node.namespace() == namespace,
            Test::Name { namespace, local } => node.is_named(namespace, local),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    Node,
    Kind(Kind),
    Instruction(String),
    AnyName,
    InNamespace(String),
    Name { namespace: String, local: String },
}

#[derive(Clone, Debug)]
pub(crate) struct Predicate {
    pub expr: Expr,
    /// Whether it may depend on the position or the size, and not on the node alone.
    pub is_positional: bool,
    /// Whether its value is the same at every node, as that of `[$index]` and `[last()]` is.
    pub is_same_for_all: bool,
}

impl Expr {
    pub fn may_be_number(&self) -> bool {
        match self {
            Self::Number(_) | Self::Variable(_) | Self::Negate(_) | Self::Call(..) => true,
            Self::Operations(_, rest) => rest.last().is_some_and(|it| it.0.is_arithmetic()),
            Self::Core(function, _) => function.gives_number(),
            Self::Literal(_) | Self::Union(_) | Self::Filter(..) | Self::Path(..) => false,
        }
    }
}
