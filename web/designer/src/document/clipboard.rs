//! Copied steps travel as the text of a definition, with the variables that they use.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::names::Ids;
use super::{Document, Gap, Key, Kind, Node, Outcome, Slot};
use crate::language::t;

impl Document {
    pub fn copy(&self, keys: &[Key]) -> Result<String, String> {
        if !keys.iter().all(|key| self[*key].kind.is_activity()) {
            return Err(t!("Only activities can be copied.").into());
        }
        let (mut steps, mut variables) = (Vec::new(), Vec::<Value>::new());
        for key in keys {
            steps.extend(self.lane(&self[*key]).into_iter().cloned());
            for used in self
                .subtree(*key)
                .flat_map(|node| self.variables_used_by(node))
            {
                let is_listed = variables.iter().any(|other| other["name"] == used.name);
                if !is_listed && !self.is_within(used.owner, *key) {
                    variables.push(used.declaration());
                }
            }
        }
        let body = self.ids(None).take("copied steps");
        let holder = Self::from_json(
            json!({ "id": "copied", "variables": variables, "body": { "id": body } }),
        );
        let gap = Gap::Inside(holder.root.children[0].key);
        Ok(holder.place(steps, gap, &mut Ids::default()).to_file())
    }

    /// Adds the steps of a definition, or one activity, under ids that are free.
    pub fn paste(&self, gap: Gap, text: &str) -> Outcome {
        let as_activity = || Self::open(format!(r#"{{"id":"copied","body":{text}}}"#).as_bytes());
        let source = Self::open(text.as_bytes()).or_else(|_| as_activity()).map_err(|_| {
            t!("The clipboard holds no steps. Copy some, or the JSON of an activity or a definition.")
        })?;
        if source.root.children.len() > 1 {
            return Err(
                t!("This process has handlers of its own. Open it as a file instead.").into(),
            );
        }
        let mut ids = Ids::avoiding(&[self, &source], None);
        let mut new_ids = HashMap::default();
        let renamed = source.rewrite(&mut |node| {
            self.find(node.id()).filter(|_| node.slot != Slot::Root)?;
            let stem = node
                .id()
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
            let (id, mut node) = (ids.numbered(stem.into()), node.clone());
            new_ids.insert(node.id().to_owned(), id.clone());
            node.fields["id"] = id.into();
            Some(node)
        });
        let renamed = renamed.retarget(&|id| new_ids.get(id).map(String::as_str));
        let steps: Vec<Node> = renamed
            .lane(&renamed.root.children[0])
            .into_iter()
            .cloned()
            .collect();
        let last = steps.last().ok_or(t!("The clipboard holds no steps."))?.key;
        if steps.iter().any(|step| step.kind == Kind::Gateway) && !self.is_in_graph(gap) {
            return Err(t!("A gateway only works as a node of a graph.").into());
        }
        let pasted = self.place(steps, gap, &mut ids).selecting(last);
        Ok(pasted.declaring(source.root.items("variables")))
    }

    /// Whether a link or an edge touches these nodes, and is held by something around them.
    pub fn leaves_connections_behind(&self, keys: &[Key]) -> bool {
        let is_inside = |node: &Node| keys.iter().any(|key| self.is_within(node.key, *key));
        let mut connections = self.nodes().filter(|node| node.kind.is_connection());
        connections.any(|connection| {
            !is_inside(connection)
                && self
                    .ends(connection)
                    .is_some_and(|(from, to)| is_inside(from) || is_inside(to))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{errors, key, linked, titles};
    use super::*;

    #[test]
    fn a_copy_gets_ids_of_its_own_and_keeps_its_links() {
        let document = linked();
        let review = key(&document, "review");
        let pasted = document
            .paste(Gap::After(review), &document.copy(&[review]).unwrap())
            .unwrap();
        assert!(pasted.side_effects.is_empty());
        let link = pasted.document.find("link2").unwrap();
        assert_eq!(
            [link.text("from"), link.text("to")],
            ["checkBudget2", "managerApproval2"]
        );
        assert_eq!(errors(&pasted.document), [""; 0]);
        assert!(!document.leaves_connections_behind(&[review]));
        assert!(document.leaves_connections_behind(&[key(&document, "checkBudget")]));
    }

    #[test]
    fn steps_bring_their_variables_to_another_process() {
        let (document, blank) = (linked(), Document::blank());
        let text = document
            .copy(&[key(&document, "submit"), key(&document, "largeClaim")])
            .unwrap();
        let pasted = blank.paste(blank.gaps()[0], &text).unwrap().document;
        let names: Vec<_> = pasted
            .root()
            .items("variables")
            .iter()
            .map(|variable| &variable["name"])
            .collect();
        assert_eq!(names, ["amount", "purpose", "approved", "withinBudget"]);
        assert_eq!(
            titles(&pasted, "sequence"),
            ["Submit claim", "Large claim?"]
        );
        assert_eq!(errors(&pasted), [""; 0]);
    }

    #[test]
    fn one_activity_is_pasted_and_other_text_is_refused() {
        let blank = Document::blank();
        let paste = |text| blank.paste(blank.gaps()[0], text);
        assert!(
            paste(r#"{"id": "a", "kind": "empty"}"#)
                .unwrap()
                .document
                .find("a")
                .is_some()
        );
        assert!(paste("Dear all").is_err());
    }
}
