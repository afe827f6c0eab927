//! Links, edges and the other fields that name a node by its id.

use serde_json::{Value, json};

use super::{Change, Document, Key, Kind, Node, Outcome, Slot};
use crate::language::t;

impl Document {
    /// The flow that would hold a link between two nodes, or the graph that would hold an edge.
    fn holder(&self, kind: Kind, from: &Node, to: &Node) -> Option<Key> {
        if kind == Kind::Edge {
            let source = self
                .parent(from.key)
                .filter(|_| from.slot.is_handler())
                .unwrap_or(from);
            let graph = self.parent(to.key)?.key;
            let are_nodes = source.slot == Slot::Nodes && to.slot == Slot::Nodes;
            return (are_nodes && self.parent(source.key)?.key == graph).then_some(graph);
        }
        let mut flows = self
            .ancestry(from.key)
            .skip(1)
            .filter(|node| node.kind == Kind::Flow);
        let in_branch_of = |flow: &Node, end: &Node| {
            self.ancestry(end.key).any(|node| {
                node.slot == Slot::Branches && self.entries[&node.key].parent == Some(flow.key)
            })
        };
        let flow = flows.find(|flow| in_branch_of(flow, from) && in_branch_of(flow, to))?;
        (from.kind.is_activity() && to.kind.is_activity()).then_some(flow.key)
    }

    /// Whether a link or an edge could start at this node.
    pub fn can_connect_from(&self, node: &Node) -> bool {
        let is_graph_handler = matches!(node.kind, Kind::Fault | Kind::Event)
            && node.slot.is_handler()
            && self
                .parent(node.key)
                .is_some_and(|owner| owner.slot == Slot::Nodes);
        node.slot == Slot::Nodes
            || is_graph_handler
            || self.holder(Kind::Link, node, node).is_some()
    }

    /// Where a connection between two nodes would go, or why there can be none.
    pub fn check_connection(&self, from: Key, to: Key) -> Result<(Key, Slot), String> {
        let (source, target) = (&self[from], &self[to]);
        if let Some(graph) = self.holder(Kind::Edge, source, target) {
            return Ok((graph, Slot::Edges));
        }
        if self.is_within(from, to) || self.is_within(to, from) {
            return Err(t!("A link cannot join an activity to itself or to what it holds.").into());
        }
        let flow = self
            .holder(Kind::Link, source, target)
            .ok_or(t!("A link joins two activities of one parallel flow."))?;
        let repeats = |node: &Node| matches!(node.kind, Kind::While | Kind::ForEach);
        let mut crossed = [from, to].into_iter().flat_map(|end| {
            self.ancestry(end)
                .skip(1)
                .take_while(|node| node.key != flow)
        });
        if let Some(boundary) = crossed.find(|node| repeats(node)) {
            return Err(t!(
                "A link cannot enter or leave the loop {0}.",
                self.title(boundary)
            ));
        }
        let is_same = |link: &Node| {
            link.kind == Kind::Link
                && link.text("from") == source.id()
                && link.text("to") == target.id()
        };
        if self
            .ancestry(flow)
            .any(|holder| holder.children.iter().any(|link| is_same(link)))
        {
            return Err(t!("These two are linked already.").into());
        }
        Ok((flow, Slot::Links))
    }

    pub fn connect(&self, from: Key, to: Key) -> Outcome {
        let (holder, slot) = self.check_connection(from, to)?;
        self.append(
            holder,
            slot,
            json!({ "from": self[from].id(), "to": self[to].id() }),
        )
    }

    /// The nodes at both ends of a link or an edge.
    pub fn ends(&self, connection: &Node) -> Option<(&Node, &Node)> {
        self.find(connection.text("from"))
            .zip(self.find(connection.text("to")))
    }

    /// The links and edges that start or end at a node, or that it holds.
    pub fn connections<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        self.ancestry(node.key).flat_map(move |holder| {
            let touches = move |other: &&Node| {
                other.kind.is_connection()
                    && (holder.key == node.key
                        || other.text("from") == node.id()
                        || other.text("to") == node.id())
            };
            holder.children.iter().map(|child| &**child).filter(touches)
        })
    }

    /// What a field of this node may refer to.
    pub fn candidates<'a>(&'a self, node: &'a Node, field: &str) -> Vec<&'a Node> {
        let Some(parent) = self.parent(node.key) else {
            return Vec::new();
        };
        let fits = |other: &&Node| match node.kind {
            Kind::Graph => parent_is(self, other, node) && other.slot == Slot::Nodes,
            Kind::Edge => {
                let some_node = parent.children_in(Slot::Nodes).next();
                some_node.is_some_and(|to| self.holder(Kind::Edge, other, to) == Some(parent.key))
                    && (field == "/from" || other.kind.is_activity())
            }
            Kind::Link => {
                other.kind.is_activity()
                    && other.key != parent.key
                    && self.is_within(other.key, parent.key)
            }
            _ => {
                other.kind == Kind::Scope || other.children_in(Slot::OnCompensate).next().is_some()
            }
        };
        fn parent_is(document: &Document, child: &Node, parent: &Node) -> bool {
            document.entries[&child.key].parent == Some(parent.key)
        }
        self.nodes()
            .filter(|other| !other.id().is_empty() && other.slot != Slot::Root)
            .filter(fits)
            .collect()
    }

    /// Makes every reference to an id a reference to its new one, where it has one.
    pub(super) fn retarget<'a>(self, new_id: &dyn Fn(&str) -> Option<&'a str>) -> Self {
        self.rewrite(&mut |node| {
            let mut changed: Option<Node> = None;
            let mut write = |pointer: String, text: &str| {
                (changed.get_or_insert_with(|| node.clone())).set(&pointer, text.into())
            };
            let fields: &[&str] = match node.kind {
                Kind::Link | Kind::Edge => &["from", "to"],
                Kind::Compensate => &["target", "scope"],
                Kind::Break => &["scope"],
                _ => &[],
            };
            for field in fields {
                new_id(node.text(field)).inspect(|id| write(format!("/{field}"), id));
            }
            for (index, id) in start_nodes(node).iter().enumerate() {
                (id.as_str().and_then(new_id)).inspect(|id| write(format!("/start/{index}"), id));
            }
            let is_link = |id: &&str| self.find(id).is_some_and(|node| node.kind == Kind::Link);
            let new_link = |word| new_id(word).filter(is_link);
            let join: String = words(node.text("join"))
                .flat_map(|word| match word.strip_prefix('$').and_then(new_link) {
                    Some(in_xpath) => ["$", in_xpath],
                    None => ["", new_link(word).unwrap_or(word)],
                })
                .collect();
            if join != node.text("join") {
                write("/join".into(), &join);
            }
            changed
        })
    }
}

fn start_nodes(node: &Node) -> &[Value] {
    match node.kind {
        Kind::Graph => node.items("start"),
        _ => &[],
    }
}

/// Splits an expression into names and the single characters between them.
fn words(mut expression: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = expression.chars().next()?;
        // The names of XPath's variables may have hyphens.
        let marks = if first == '$' { "_$-" } else { "_$" };
        let end = expression
            .find(|c: char| !c.is_alphanumeric() && !marks.contains(c))
            .unwrap_or(expression.len());
        let word;
        (word, expression) = expression.split_at(end.max(first.len_utf8()));
        Some(word)
    })
}

impl Change {
    /// After a deletion or a move, rehouses or removes the connections that it broke, and says so.
    pub(super) fn mend_references(mut self, before: &Document) -> Self {
        for connection in before.nodes().filter(|node| node.kind.is_connection()) {
            // A connection that was broken before is for the user to repair.
            let Some((from, to)) = before.ends(connection) else {
                continue;
            };
            let after = &self.document;
            let ends = after.get(from.key).zip(after.get(to.key));
            let holder = ends.and_then(|(from, to)| after.holder(connection.kind, from, to));
            let current = after.parent(connection.key).map(|holder| holder.key);
            let was_whole = before.holder(connection.kind, from, to).is_some();
            let still_holds = |flow: Key| {
                holder.is_some_and(|inner| {
                    inner == flow || connection.kind == Kind::Link && after.is_within(inner, flow)
                })
            };
            if current.is_none_or(still_holds) || !was_whole && ends.is_some() {
                continue;
            }
            let detached = after.detach(&[connection.key]);
            self.document = match holder {
                Some(holder) => detached.adopt(holder, connection.clone(), connection.slot),
                None => {
                    let (kind, from, to) = (
                        connection.kind.about().name,
                        before.title(from),
                        before.title(to),
                    );
                    self.side_effects
                        .push(t!("Removed the {0} from {1} to {2}.", kind, from, to));
                    detached
                }
            };
        }
        for graph in before.nodes().filter(|node| node.kind == Kind::Graph) {
            for (index, id) in start_nodes(graph).iter().enumerate().rev() {
                let Some(start) = id.as_str().and_then(|id| before.find(id)) else {
                    continue;
                };
                let has_left = self
                    .document
                    .parent(start.key)
                    .is_none_or(|parent| parent.key != graph.key);
                if has_left && self.document.get(graph.key).is_some() {
                    self.document = self.document.update(graph.key, &mut |graph| {
                        graph.set(&format!("/start/{index}"), Value::Null)
                    });
                    self.side_effects.push(t!(
                        "{0} no longer starts at {1}.",
                        before.title(graph),
                        before.title(start)
                    ));
                }
            }
        }
        self
    }
}
