//! The thirteen axes.

use std::iter::{from_fn, successors};

use crate::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

impl Axis {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "ancestor" => Self::Ancestor,
            "ancestor-or-self" => Self::AncestorOrSelf,
            "attribute" => Self::Attribute,
            "child" => Self::Child,
            "descendant" => Self::Descendant,
            "descendant-or-self" => Self::DescendantOrSelf,
            "following" => Self::Following,
            "following-sibling" => Self::FollowingSibling,
            "namespace" => Self::Namespace,
            "parent" => Self::Parent,
            "preceding" => Self::Preceding,
            "preceding-sibling" => Self::PrecedingSibling,
            "self" => Self::Itself,
            _ => return None,
        })
    }

    pub fn is_reverse(self) -> bool {
        use Axis::*;
        matches!(
            self,
            Ancestor | AncestorOrSelf | Preceding | PrecedingSibling
        )
    }

    /// Whether the walks from two nodes can share more than one node.
    pub fn overlaps(self) -> bool {
        use Axis::*;
        !matches!(self, Attribute | Child | Namespace | Parent | Itself)
    }

    /// The nodes on the axis, nearest first.
    pub fn walk<'a>(self, from: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let root = from.tree().root();
        let mut namespaces = Vec::new().into_iter();
        // Going backwards, ancestors are met in turn and left out.
        let mut ancestor = from.parent();
        let mut preceding = move |node: Node<'a>| {
            successors(node.backward(), |it| it.backward()).find(|&it| {
                let is_ancestor = Some(it) == ancestor;
                if is_ancestor {
                    ancestor = it.parent();
                }
                !is_ancestor
            })
        };
        let mut last = None;
        from_fn(move || {
            let node = last.unwrap_or(from);
            last = Some(match (self, last.is_none()) {
                (Self::Itself | Self::AncestorOrSelf | Self::DescendantOrSelf, true) => from,
                (Self::Itself | Self::Parent, false) => return None,
                (Self::Parent | Self::Ancestor | Self::AncestorOrSelf, _) => node.parent()?,
                (Self::Child, true) => from.first_child()?,
                (Self::Attribute, true) => from.first_attribute()?,
                (Self::Child | Self::Attribute, false) => node.next()?,
                (Self::Descendant | Self::DescendantOrSelf, _) => node.forward(from)?,
                (Self::Following, true) if from.is_child() => from.after(root)?,
                (Self::Following, true) => from.parent()?.forward(root)?,
                (Self::Following, false) => node.forward(root)?,
                (Self::FollowingSibling, _) => node.next_sibling()?,
                (Self::PrecedingSibling, _) => node.previous_sibling()?,
                (Self::Preceding, _) => preceding(node)?,
                (Self::Namespace, is_first) => {
                    if is_first {
                        namespaces = from.namespaces().into_iter();
                    }
                    namespaces.next()?
                }
            });
            last
        })
    }
}
