//! What is the same, and what differs, between two versions that share no keys.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{Document, Key, Node, duration_in_words, humanize};
use crate::language::t;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Added,
    Removed,
    Changed,
    Moved,
}

impl Verdict {
    pub fn class(self) -> &'static str {
        ["added", "removed", "changed", "moved"][self as usize]
    }

    pub fn word(self) -> &'static str {
        [t!("Added"), t!("Removed"), t!("Changed"), t!("Moved")][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub verdict: Verdict,
    pub title: String,
    /// The node in the old version, and in the new.
    pub keys: [Option<Key>; 2],
    /// The name of each field that differs, what it was, and what it is.
    pub fields: Vec<[String; 3]>,
}

impl Document {
    /// For each node here that `old` has too, its key there. Nodes are known by their ids.
    fn counterparts(&self, old: &Self) -> HashMap<Key, Key> {
        let mut pairs = HashMap::from_iter([(self.root.key, old.root.key)]);
        let mut taken = HashSet::default();
        for node in self.nodes().skip(1) {
            let is_free = |other: &&Node| {
                other.kind == node.kind
                    && (node.kind.is_activity() || other.slot == node.slot)
                    && !taken.contains(&other.key)
            };
            let found = if node.kind.has_id() {
                old.find(node.id()).filter(is_free)
            } else {
                let parent = &self[self.position(node.key).0];
                let Some(old_parent) = pairs.get(&parent.key) else {
                    continue;
                };
                let arms = || old[*old_parent].children_in(node.slot).filter(is_free);
                let is_gone = |other: &&Node| {
                    parent
                        .children_in(node.slot)
                        .all(|arm| arm.fields != other.fields)
                };
                arms()
                    .find(|other| other.fields == node.fields)
                    .or_else(|| arms().find(is_gone))
            };
            if let Some(other) = found {
                taken.insert(other.key);
                pairs.insert(node.key, other.key);
            }
        }
        pairs
    }

    /// This version under the keys of another, so that what is selected or collapsed stays so.
    pub fn with_keys_of(&self, old: &Self) -> Self {
        let pairs = self.counterparts(old);
        self.rewrite(&mut |node| {
            Some(Node {
                key: *pairs.get(&node.key)?,
                ..node.clone()
            })
        })
    }

    /// What leads from `old` to this version, in reading order and with what was removed last.
    pub fn differences_from(&self, old: &Self) -> Vec<Difference> {
        let pairs = self.counterparts(old);
        let kept: HashSet<Key> = pairs.values().copied().collect();
        let moved = self.moved_since(old, &pairs, &kept);
        let mut differences = Vec::new();
        for node in self.nodes() {
            let before = pairs.get(&node.key).map(|key| &old[*key]);
            let fields = before
                .map(|before| differing_fields(before, node))
                .unwrap_or_default();
            let verdict = match before {
                _ if !fields.is_empty() => Verdict::Changed,
                _ if self.is_lane(node) => continue,
                None => Verdict::Added,
                _ if moved.contains(&node.key) => Verdict::Moved,
                _ => continue,
            };
            let keys = [before.map(|before| before.key), Some(node.key)];
            differences.push(Difference {
                verdict,
                title: self.full_title(node),
                keys,
                fields,
            });
        }
        for node in old
            .nodes()
            .filter(|node| !kept.contains(&node.key) && !old.is_lane(node))
        {
            let (title, keys) = (old.full_title(node), [Some(node.key), None]);
            differences.push(Difference {
                verdict: Verdict::Removed,
                title,
                keys,
                fields: Vec::new(),
            });
        }
        differences
    }

    /// The nodes that have another holder, and the fewest whose moving explains the order of the others.
    fn moved_since(
        &self,
        old: &Self,
        pairs: &HashMap<Key, Key>,
        kept: &HashSet<Key>,
    ) -> HashSet<Key> {
        let mut moved = HashSet::default();
        let mut siblings: HashMap<Option<Key>, Vec<(usize, Key)>> = HashMap::default();
        for node in self.nodes().skip(1) {
            let Some(before) = pairs.get(&node.key) else {
                continue;
            };
            // A block that only one version has is looked through, so that wrapping moves nothing.
            let holder = self
                .ancestry(node.key)
                .skip(1)
                .find_map(|holder| pairs.get(&holder.key).copied());
            let old_holder = old
                .ancestry(*before)
                .skip(1)
                .map(|holder| holder.key)
                .find(|key| kept.contains(key));
            if holder == old_holder {
                siblings
                    .entry(holder)
                    .or_default()
                    .push((old.entries[before].rank, node.key));
            } else {
                moved.insert(node.key);
            }
        }
        for list in siblings.values() {
            // The longest rising run: the last index of the best run of each length, and each index's predecessor.
            let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
            for (index, (rank, key)) in list.iter().enumerate() {
                let length = ends.partition_point(|end| list[*end].0 < *rank);
                previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
                match ends.get_mut(length) {
                    Some(end) => *end = index,
                    None => ends.push(index),
                }
                moved.insert(*key);
            }
            for index in std::iter::successors(ends.last().copied(), |index| previous[*index]) {
                moved.remove(&list[index].1);
            }
        }
        moved
    }
}

fn differing_fields(old: &Node, new: &Node) -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    if old.fields != new.fields {
        for (side, node) in [(1, old), (2, new)] {
            flatten(&node.fields, "", &mut |name, text| {
                let known = rows.iter().position(|row: &[String; 3]| row[0] == name);
                let index = known.unwrap_or(rows.len());
                rows.extend(
                    known
                        .is_none()
                        .then(|| [name.into(), String::new(), String::new()]),
                );
                rows[index][side] = text;
            });
        }
        rows.retain(|row| row[1] != row[2]);
    }
    rows
}

/// Gives each value its name in words. An item that has a name goes by it, and not by its place.
fn flatten(value: &Value, name: &str, found: &mut dyn FnMut(&str, String)) {
    let below = |step: &str| {
        if name.is_empty() {
            humanize(step)
        } else {
            format!("{name} › {step}")
        }
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => fields
            .iter()
            .for_each(|(step, field)| flatten(field, &below(step), found)),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let names: Vec<_> = items
                .iter()
                .filter_map(|item| item["name"].as_str())
                .collect();
            found(name, names.join(", "));
            for (index, item) in items.iter().enumerate() {
                let number = (index + 1).to_string();
                let own_name = below(item["name"].as_str().unwrap_or(&number));
                let listed = format!("{own_name} › name");
                flatten(item, &own_name, &mut |name, text| {
                    if name != listed {
                        found(name, text)
                    }
                });
            }
        }
        Value::Array(items) if !items.is_empty() => found(
            name,
            items
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(", "),
        ),
        Value::String(text) => found(
            name,
            duration_in_words(text).unwrap_or_else(|| text.clone()),
        ),
        other => found(name, other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{example, key};
    use super::super::{Gap, Kind};
    use super::*;

    fn told(new: &Document) -> Vec<String> {
        let reopened = Document::open(new.to_file().as_bytes()).unwrap();
        let tell = |difference: &Difference| {
            let fields: String = difference
                .fields
                .iter()
                .map(|row| format!(" {row:?}"))
                .collect();
            format!("{} {}{fields}", difference.verdict.word(), difference.title)
        };
        reopened
            .differences_from(&example())
            .iter()
            .map(tell)
            .collect()
    }

    #[test]
    fn each_edit_is_told_once() {
        let old = example();
        assert_eq!(told(&old), [""; 0]);
        let at = |id| key(&old, id);
        let new = old
            .set(at("managerApproval"), &[("/due", "P3D".into())])
            .unwrap()
            .document;
        let new = new
            .set(
                new[at("largeClaim")].children[0].key,
                &[("/when", "true".into())],
            )
            .unwrap()
            .document;
        let new = new
            .move_to(&[at("submit")], Gap::After(at("largeClaim")))
            .unwrap()
            .document;
        let new = new
            .wrap(&[at("pay")], Kind::While.template())
            .unwrap()
            .document;
        let new = new.delete(&[at("checkBudget")]).unwrap().document;
        assert_eq!(
            told(&new),
            [
                r#"Changed Manager approval ["Due", "2 days", "3 days"]"#,
                r#"Changed true of Large claim? ["When", "approved && (amount > 1000 || !withinBudget)", "true"]"#,
                "Moved Submit claim",
                "Added While loop",
                "Removed Check budget",
            ]
        );
    }

    #[test]
    fn a_version_that_is_read_again_keeps_its_keys() {
        let old = example();
        let keys = |document: &Document| document.nodes().map(|node| node.key).collect::<Vec<_>>();
        assert_eq!(keys(&example().with_keys_of(&old)), keys(&old));
    }
}
