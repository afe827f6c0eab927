use serde_json::json;

use super::*;
use crate::problems::Problems;

const EXAMPLE: &str = include_str!("../../../../examples/expense.tabane.json");

pub fn example() -> Document {
    Document::open(EXAMPLE.as_bytes()).unwrap()
}

pub fn key(document: &Document, id: &str) -> Key {
    document.find(id).unwrap_or_else(|| panic!("no {id}")).key
}

pub fn titles(document: &Document, parent: &str) -> Vec<String> {
    let children = document.outline_children(document.find(parent).unwrap());
    children
        .into_iter()
        .map(|child| document.title(child))
        .collect()
}

pub fn errors(document: &Document) -> Vec<String> {
    let problems = Problems::of(document).list.into_iter();
    problems
        .filter(|problem| problem.is_error)
        .map(|problem| problem.text)
        .collect()
}

pub fn linked() -> Document {
    let document = example();
    document
        .connect(
            key(&document, "checkBudget"),
            key(&document, "managerApproval"),
        )
        .unwrap()
        .document
}

/// Makes one random edit, which may be refused.
pub fn random_edit(document: &Document, random: &mut fastrand::Rng) -> Outcome {
    let keys: Vec<Key> = document.nodes().map(|node| node.key).collect();
    let (node, other) = (
        random.choice(&keys).copied().unwrap(),
        random.choice(&keys).copied().unwrap(),
    );
    let gap = random.choice(document.gaps()).unwrap();
    let direction = if random.bool() { 1 } else { -1 };
    match random.u8(0..20) {
        0..=1 => document.insert(
            gap,
            random
                .choice(Kind::activities().collect::<Vec<_>>())
                .unwrap(),
        ),
        2 => document.insert(
            gap,
            random
                .choice([Kind::Flow, Kind::Switch, Kind::Scope, Kind::Graph])
                .unwrap(),
        ),
        3 if random.bool() => document.delete(&[node]),
        4 => document.move_to(&[node], gap),
        5 => document.shift(&[node], direction),
        6 if document[node].kind.takes_handlers() => {
            let slot = random
                .choice([
                    Slot::OnFault,
                    Slot::OnEvent,
                    Slot::OnCompensate,
                    Slot::OnTerminate,
                ])
                .unwrap();
            document.append(node, slot, parse(slot.kind().unwrap().about().template))
        }
        7 if document[node].kind.has_id() => {
            let name = random.choice([
                "経費の申請を承認して支払う",
                "Pay",
                "A rather long name that goes on and on",
            ]);
            document.set(node, &[("/name", name.into())])
        }
        8 => {
            let kind = random.choice([Kind::Flow, Kind::Switch, Kind::Scope, Kind::Sequence]);
            document.wrap(&[node], kind.unwrap().template())
        }
        9 => document.unwrap(node),
        10 if document.subtree(node).count() < 12 => document.paste(gap, &document.copy(&[node])?),
        11 => document.move_to(&document.topmost(&[node, other]), gap),
        _ => document.connect(node, other),
    }
}

#[test]
fn the_table_of_kinds_is_in_order_and_names_the_engines_kinds() {
    for kind in Kind::activities().chain([Kind::Process, Kind::Edge]) {
        assert_eq!(kind.about().kind, kind);
    }
    let blank = Document::blank();
    for kind in Kind::activities() {
        let draft = blank
            .insert(blank.gaps()[0], kind)
            .unwrap()
            .document
            .to_draft();
        let definition = tabane_model::read(draft.as_bytes()).unwrap();
        assert_eq!(
            definition.scope.body.children().next().unwrap().kind.name(),
            kind.about().name
        );
    }
}

#[test]
fn a_file_that_is_opened_and_saved_is_unchanged() {
    assert_eq!(
        example().to_file(),
        tabane_model::read(EXAMPLE.as_bytes()).unwrap().to_json()
    );
}

#[test]
fn containers_arrive_without_errors() {
    let mut document = Document::blank();
    for kind in [
        Kind::Flow,
        Kind::Switch,
        Kind::While,
        Kind::ForEach,
        Kind::Scope,
        Kind::Pick,
        Kind::Sequence,
    ] {
        document = document.insert(document.gaps()[0], kind).unwrap().document;
    }
    assert_eq!(errors(&document), [""; 0]);
}

#[test]
fn adding_beside_a_lone_activity_makes_a_sequence() {
    let document = example();
    let document = document
        .insert(Gap::Before(key(&document, "pay")), Kind::Wait)
        .unwrap()
        .document;
    assert_eq!(
        titles(&document, "payment"),
        ["Wait", "Pay claim", "Payment failed"]
    );
}

#[test]
fn a_new_id_follows_the_name_until_it_is_edited() {
    let document = example();
    let Change {
        document, select, ..
    } = document.insert(document.gaps()[0], Kind::Invoke).unwrap();
    let document = document
        .set(select, &[("/name", "Check budget".into())])
        .unwrap()
        .document;
    assert_eq!(
        (document[select].id(), document[select].text("topic")),
        ("checkBudget2", "checkBudget2")
    );
    let document = document
        .set(select, &[("/id", "audit".into())])
        .unwrap()
        .document;
    let document = document
        .set(select, &[("/name", "Other".into())])
        .unwrap()
        .document;
    assert_eq!(document[select].id(), "audit");
    assert!(document.set(select, &[("/id", "pay".into())]).is_err());
}

#[test]
fn references_follow_a_change_of_id() {
    let document = linked();
    let (link, target) = (key(&document, "link"), key(&document, "managerApproval"));
    let document = document
        .set(target, &[("/join", "link && !link2".into())])
        .unwrap()
        .document;
    let document = document
        .set(link, &[("/id", "funded".into())])
        .unwrap()
        .document;
    let document = document
        .set(target, &[("/id", "approve".into())])
        .unwrap()
        .document;
    assert_eq!(document[link].text("to"), "approve");
    assert_eq!(document[target].text("join"), "funded && !link2");
}

#[test]
fn a_link_that_loses_an_end_is_removed_and_reported() {
    let document = linked();
    let source = key(&document, "checkBudget");
    for change in [
        document.delete(&[source]),
        document.move_to(&[source], Gap::After(key(&document, "pay"))),
    ] {
        let change = change.unwrap();
        assert_eq!(
            change.side_effects,
            ["Removed the link from Check budget to Manager approval."]
        );
        assert_eq!(errors(&change.document), [""; 0]);
    }
}

#[test]
fn a_link_moves_to_the_flow_that_still_holds_both_ends() {
    let document = linked();
    let outer = document.insert(document.gaps()[0], Kind::Flow).unwrap();
    let (document, arm) = (outer.document, Gap::Arm(outer.select));
    let document = document
        .move_to(&[key(&document, "review")], arm)
        .unwrap()
        .document;
    let change = document
        .move_to(&[key(&document, "checkBudget")], arm)
        .unwrap();
    assert!(change.side_effects.is_empty());
    assert_eq!(
        change.document.parent(key(&document, "link")).unwrap().key,
        outer.select
    );
}

#[test]
fn impossible_moves_and_links_are_explained() {
    let document = example();
    let (submit, review) = (key(&document, "submit"), key(&document, "review"));
    let inside = Gap::Before(key(&document, "checkBudget"));
    assert_eq!(
        document.check_move(review, inside).unwrap_err(),
        "Review cannot move into itself."
    );
    assert!(
        document
            .check_connection(submit, review)
            .unwrap_err()
            .contains("one parallel flow")
    );
}

#[test]
fn stepping_goes_into_a_container_and_back_out() {
    let document = example();
    let submit = key(&document, "submit");
    let inside = document.step(submit, 1).unwrap().document;
    assert!(inside.is_within(submit, key(&document, "review")));
    assert_eq!(
        titles(&inside.step(submit, -1).unwrap().document, "untilApproved"),
        titles(&document, "untilApproved")
    );
}

#[test]
fn problems_are_tied_to_the_field_that_repairs_them() {
    let document = example();
    let case = document.find("largeClaim").unwrap().children[0].key;
    let document = document
        .set(case, &[("/when", json!("amont > 1000"))])
        .unwrap()
        .document;
    let problem = Problems::of(&document).list.remove(0);
    assert_eq!((problem.key, problem.pointer.as_str()), (case, "/when"));
    assert_eq!(problem.repair.unwrap().1, "amount > 1000");
}

#[test]
fn typing_in_one_field_is_one_step_of_the_history() {
    let (mut document, mut history) = (example(), History::default());
    let (original, pay) = (document.to_draft(), key(&document, "pay"));
    for name in ["P", "Pa", "Pay"] {
        history.record(&document, pay, Some((pay, "/name".into())));
        document = document
            .set(pay, &[("/name", name.into())])
            .unwrap()
            .document;
    }
    let (undone, _) = history.travel(true, &document, pay).unwrap();
    assert_eq!(undone.to_draft(), original);
    assert!(!history.can_travel(true));
    assert_eq!(
        history.travel(false, &undone, pay).unwrap().0[pay].text("name"),
        "Pay"
    );
}

#[test]
fn the_deepest_process_that_the_engine_reads_can_be_opened() {
    let mut document = Document::blank();
    let mut gap = document.gaps()[0];
    while document.nesting + 2 <= tabane_model::limits::MAX_NESTING {
        let change = document.insert(gap, Kind::Switch).unwrap();
        document = change.document;
        gap = document.gap_for(document[change.select].children[0].key);
    }
    assert_eq!(
        Document::open(document.to_file().as_bytes())
            .unwrap()
            .nesting,
        document.nesting
    );
}

#[test]
fn random_edits_leave_a_readable_draft_with_whole_references() {
    for seed in 0..25 {
        let (mut document, mut random) = (example(), fastrand::Rng::with_seed(seed));
        for _ in 0..80 {
            let Ok(change) = random_edit(&document, &mut random) else {
                continue;
            };
            document = change.document;
            assert!(document.get(change.select).is_some(), "seed {seed}");
            for node in document
                .nodes()
                .filter(|node| node.kind.has_id() && node.slot != Slot::Root)
            {
                assert_eq!(key(&document, node.id()), node.key, "seed {seed}");
                assert!(
                    !node.kind.is_connection() || document.ends(node).is_some(),
                    "seed {seed}"
                );
            }
        }
        let reopened = Document::open(document.to_draft().as_bytes())
            .unwrap_or_else(|why| panic!("seed {seed}: {why:?}"));
        assert_eq!(reopened.to_file(), document.to_file(), "seed {seed}");
    }
}
