use tabane_bpmn::edit::{Edit, apply, copy};
use tabane_bpmn::{Bpmn, File, lay_out};
use tabane_xml::Document;

use crate::editing::{ORDERS, drawing, edited, errors, flaws, lane_of, open, rect};

fn paste(from: &Document, ids: &str, beside: &str) -> Edit {
    let ids: Vec<_> = ids.split(' ').map(str::to_owned).collect();
    Edit::Paste {
        text: copy(from, 0, &ids).unwrap(),
        beside: beside.into(),
    }
}

fn laid_out(content: &str) -> String {
    let start =
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='urn:x'>";
    lay_out(&open(&format!("{start}{content}</definitions>"))).unwrap()
}

fn source<'d>(document: &'d Document, id: &str) -> &'d str {
    &document.text()[File::new(document).find(id).unwrap().span()]
}

#[test]
fn a_copy_has_its_events_inner_flows_and_extensions_under_new_ids() {
    let pasted = edited(ORDERS, &[paste(&open(ORDERS), "check decide", "check")]);
    assert_eq!(flaws(&pasted), [""; 0]);
    let before = drawing(&open(ORDERS));
    let figures = drawing(&pasted).figures.into_iter().map(|it| it.id);
    let added: Vec<_> = figures.filter(|it| before.figure(it).is_none()).collect();
    assert_eq!(added, ["toDecide2", "check2", "decide2", "late2"]);
    assert_eq!(
        source(&pasted, "check2"),
        source(&pasted, "check").replace("'check'", "'check2'")
    );
    assert!(source(&pasted, "late2").contains(r#"attachedToRef="check2""#));
    assert!(source(&pasted, "toDecide2").contains(r#"sourceRef="check2" targetRef="decide2""#));
    // Its default flow was not copied.
    assert!(!source(&pasted, "decide2").contains("default"));

    let (copy, lane) = (rect(&pasted, "check2"), rect(&pasted, "sales"));
    assert!(copy.corners().iter().all(|it| lane.holds(*it)));
    assert!(copy.at[0] > rect(&pasted, "refused").end()[0]);
    assert_eq!(rect(&pasted, "store").end()[0], lane.end()[0]);
    assert_eq!(lane_of(&pasted, "check2"), ["sales"]);
}

#[test]
fn another_file_gets_the_namespaces_and_messages_that_it_lacks() {
    let from = edited(
        &laid_out(
            "<message id='m' name='paid'/><message id='n' name='lost'/><signal id='unused'/>\
            <process id='p' xmlns:f='http://flowable.org/bpmn'>\
            <receiveTask id='ship' messageRef='m'/><receiveTask id='other' messageRef='n' f:async='true'/></process>",
        ),
        &[],
    );
    let with_message = ORDERS.replace(
        "\t<b:process ",
        "\t<b:message id='known' name='paid'/>\n\t<b:process ",
    );
    let pasted = edited(&with_message, &[paste(&from, "ship other", "store")]);
    assert_eq!(flaws(&pasted), [""; 0]);
    let file = File::new(&pasted);
    let messages: Vec<_> = file.root.all("message").map(Bpmn::id).collect();
    assert_eq!(messages, ["known", "n"]);
    assert_eq!(
        file.find("ship2").unwrap().value("messageRef"),
        Some("known")
    );
    assert_eq!(file.find("other").unwrap().setting("async"), Some("true"));
    assert!(file.find("unused").is_none());
    assert_eq!(lane_of(&pasted, "ship2"), ["store"]);
}

#[test]
fn what_is_cut_goes_back_to_its_place() {
    let (orders, ids) = (open(ORDERS), ["dropped".to_owned()]);
    let back = paste(&orders, "dropped", "store");
    let pasted = edited(ORDERS, &[Edit::Delete(ids.into()), back]);
    assert_eq!(rect(&pasted, "dropped"), rect(&orders, "dropped"));
}

#[test]
fn what_cannot_be_copied_or_pasted_is_refused() {
    let orders = open(ORDERS);
    for id in ["sales", "seller", "late", "yes"] {
        let refusal = copy(&orders, 0, &[id.into()]).unwrap_err();
        assert!(refusal.starts_with("Select the steps to copy."));
    }
    for (text, reason) in [("{}", "holds no BPMN"), (ORDERS, "Pools and lanes")] {
        let (text, beside) = (text.into(), "check".into());
        let refusal = apply(&orders, 0, &Edit::Paste { text, beside }).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn all_of_a_large_diagram_is_moved_and_copied() {
    let step = |n| {
        format!(
            "<task id='t{}'/><sequenceFlow id='f{n}' sourceRef='t{n}' targetRef='t{0}'/>",
            n + 1
        )
    };
    let steps: String = (0..1500).map(step).collect();
    let text = laid_out(&format!(
        "<process id='p'><startEvent id='t0'/>{steps}</process>"
    ));
    let ids: Vec<_> = (0..=1500).map(|n| format!("t{n}")).collect();
    let copied = paste(&open(&text), &ids[1..].join(" "), "t0");
    let moved = edited(&text, &[Edit::Move(ids, [30.0, 70.0]), copied]);
    assert_eq!(
        rect(&moved, "t1500"),
        rect(&open(&text), "t1500").moved([30.0, 70.0])
    );
    assert_eq!(
        (drawing(&moved).figures.len(), errors(&moved)),
        (6000, Vec::new())
    );
}
