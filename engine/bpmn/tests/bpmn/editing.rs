use tabane_bpmn::diagram::{Drawing, Rect, draw};
use tabane_bpmn::edit::{Change, Edit, Input, Place, Type, apply, lists, properties, types};
use tabane_bpmn::{Bpmn, Dialect, File, Report, parse, read, validate};
use tabane_xml::Document;

pub const ORDERS: &str = include_str!("orders.bpmn");

pub fn open(text: &str) -> Document {
    parse(text.as_bytes()).unwrap()
}

pub fn edited(text: &str, edits: &[Edit]) -> Document {
    let next = |document, edit| {
        apply(&document, 0, edit)
            .unwrap_or_else(|why| panic!("{edit:?}: {why}"))
            .document
    };
    edits.iter().fold(open(text), next)
}

pub fn set(id: &str, path: &'static str, value: &str) -> Edit {
    Edit::Set {
        id: id.into(),
        path,
        value: value.into(),
    }
}

fn after(kind: &'static str, id: &str) -> Edit {
    Edit::Add(Type::plain(kind), Place::After(id.into()))
}

fn shift(id: &str, x: f64, y: f64) -> Edit {
    Edit::Move(vec![id.into()], [x, y])
}

fn delete(id: &str) -> Edit {
    Edit::Delete(vec![id.into()])
}

fn connect(from: &str, to: &str) -> Edit {
    Edit::Connect(from.into(), to.into())
}

/// The lines that have gone and those that have come.
fn diff(old: &str, new: &Document) -> Vec<String> {
    let only = |sign, one: &str, other: &str| {
        let mut others: Vec<_> = other.split('\n').collect();
        let lines = one.split('\n').filter(|line| {
            others
                .iter()
                .position(|it| it == line)
                .map(|at| others.remove(at))
                .is_none()
        });
        lines
            .map(|line| format!("{sign}{line}"))
            .collect::<Vec<_>>()
    };
    [only('-', old, new.text()), only('+', new.text(), old)].concat()
}

fn added(edits: &[Edit]) -> String {
    let lines = diff(ORDERS, &edited(ORDERS, edits));
    lines
        .iter()
        .filter_map(|line| line.strip_prefix('+'))
        .map(str::trim)
        .collect()
}

pub fn drawing(document: &Document) -> Drawing {
    draw(&File::new(document)).remove(0)
}

pub fn rect(document: &Document, id: &str) -> Rect {
    drawing(document).figure(id).unwrap().rect
}

pub fn lane_of(document: &Document, id: &str) -> Vec<String> {
    let entries = document
        .root()
        .descendants()
        .filter(|it| it.kind() == "flowNodeRef" && it.text() == id);
    entries
        .map(|it| it.parent().unwrap().id().to_owned())
        .collect()
}

pub fn errors(document: &Document) -> Vec<String> {
    let diagnostics = read(document.text().as_bytes()).translation.diagnostics;
    diagnostics
        .into_iter()
        .filter(|it| it.is_error())
        .map(|it| it.message)
        .collect()
}

/// What breaks the schema, names something that is missing, or is drawn apart from what it joins.
pub fn flaws(document: &Document) -> Vec<String> {
    let (file, mut report) = (File::new(document), Report::default());
    validate(&file, &mut report);
    let codes = ["invalid-bpmn", "duplicate-id", "unknown-reference"];
    let found = report
        .finish()
        .into_iter()
        .filter(|it| codes.contains(&it.code));
    let mut flaws: Vec<_> = found.map(|it| it.message).collect();
    for element in file.root.descendants() {
        let homes = ["sourceRef", "targetRef"].map(|end| file.follow(element, end)?.parent());
        if element.kind() == "sequenceFlow" && homes != [element.parent(); 2] {
            flaws.push(format!("{} leaves its container", element.id()));
        }
        let is_mention = matches!(element.kind(), "incoming" | "outgoing" | "flowNodeRef");
        let named = element
            .attribute("bpmnElement")
            .or(is_mention.then(|| element.text()));
        flaws.extend(
            named
                .filter(|id| file.find(id).is_none())
                .map(|id| format!("{id} is missing")),
        );
    }
    let drawing = drawing(document);
    for edge in drawing.figures.iter().filter(|it| !it.points.is_empty()) {
        for (end, point) in edge
            .ends
            .iter()
            .zip([edge.points[0], edge.points[edge.points.len() - 1]])
        {
            let shape = drawing.figure(end).filter(|it| it.points.is_empty());
            flaws.extend(
                shape
                    .filter(|it| !it.rect.grown(4.0).holds(point))
                    .map(|_| format!("{} misses {end}", edge.id)),
            );
        }
    }
    flaws
}

#[test]
fn a_property_changes_one_line_in_the_style_of_the_file() {
    assert_eq!(
        diff(
            ORDERS,
            &edited(ORDERS, &[set("check", "@name", "Tom's <b> & \"co\"\n確認")])
        ),
        [
            "-\t\t<b:userTask id='check'   name='Check order' acme:cost='3'>",
            "+\t\t<b:userTask id='check'   name='Tom&apos;s &lt;b&gt; &amp; \"co\"&#10;確認' acme:cost='3'>"
        ]
    );
    let condition = added(&[set("no", "conditionExpression", "${amount < 5}")]);
    assert_eq!(
        condition,
        "<b:conditionExpression><![CDATA[${amount < 5}]]></b:conditionExpression>"
    );
    assert_eq!(
        added(&[set("late", "timerEventDefinition/timeCycle", "R2/PT1H")]),
        "<b:timeCycle>R2/PT1H</b:timeCycle>"
    );
}

#[test]
fn new_lines_take_the_files_line_ends_and_indentation() {
    let edits = [
        set("ship", "documentation", "a\nb"),
        after("scriptTask", "ship"),
        delete("late"),
    ];
    let plain = edited(ORDERS, &edits);
    assert!(
        plain.text().contains(
            "goods\">\n\t\t\t<b:documentation>a\nb</b:documentation>\n\t\t</b:userTask>\n"
        )
    );
    let restyle = |text: &str| text.replace('\n', "\r\n").replace('\t', "   ");
    assert_eq!(
        edited(&restyle(ORDERS), &edits).text(),
        restyle(plain.text())
    );
}

#[test]
fn flowables_settings_do_not_change_the_dialect() {
    let document = edited(
        ORDERS,
        &[
            set("ship", "@f:assignee", "kim"),
            set("ship", "@f:dueDate", "P1D"),
        ],
    );
    assert!(document.text().contains(r#"goods" xmlns:flowable="http://flowable.org/bpmn" flowable:assignee="kim" flowable:dueDate="P1D"/>"#));
    assert_eq!(File::new(&document).dialect, Dialect::Standard);
    assert!(
        read(document.text().as_bytes()).translation.processes[0]
            .source
            .contains("kim")
    );

    let older = ORDERS.replace(
        "xmlns:acme",
        "xmlns:a=\"http://activiti.org/bpmn\" xmlns:acme",
    );
    assert!(
        edited(&older, &[set("ship", "@f:assignee", "kim")])
            .text()
            .contains(r#"goods" a:assignee="kim"/>"#)
    );
}

#[test]
fn what_the_form_sets_is_what_runs() {
    let document = edited(
        ORDERS,
        &[
            Edit::Retype("ship".into(), Type::plain("serviceTask")),
            set("ship", "@f:topic", "shipping"),
            set("ship", "@t:batchKey", "${region}"),
            set("ship", "@t:batchMax", "20"),
            set("check", "#repeats", "sequential"),
            set(
                "check",
                "multiInstanceLoopCharacteristics/@f:collection",
                "${reviewers}",
            ),
            Edit::Retype(
                "late".into(),
                Type {
                    kind: "boundaryEvent",
                    trigger: "message",
                },
            ),
            set("late", "messageEventDefinition/@messageRef", "withdrawn"),
        ],
    );
    assert_eq!(errors(&document), [""; 0]);
    let source = read(document.text().as_bytes())
        .translation
        .processes
        .remove(0)
        .source;
    for word in [
        "\"shipping\"",
        "region",
        "\"max\": 20",
        "reviewers",
        "withdrawn",
    ] {
        assert!(source.contains(word), "{word} in {source}");
    }
}

#[test]
fn every_property_of_every_type_reads_back_and_fits_the_schema() {
    for kind in types() {
        let anchor = if kind.kind == "boundaryEvent" {
            "ship"
        } else {
            "store"
        };
        let added = apply(
            &open(ORDERS),
            0,
            &Edit::Add(kind, Place::Inside(anchor.into())),
        )
        .unwrap();
        let (mut document, id) = (added.document, added.subject);
        let file = File::new(&document);
        assert_eq!(Type::of(&file, file.find(&id).unwrap()), Some(kind));
        assert!(drawing(&document).figure(&id).is_some());
        for property in properties(&file, file.find(&id).unwrap()).filter(|it| it.path != "@id") {
            let value = match property.input {
                Input::Flag(usual) => (!usual).to_string(),
                Input::Choice(choices) => choices[2].0.into(),
                _ if property.path.ends_with("Ref") => "ship".into(),
                _ => "3".into(),
            };
            document = apply(&document, 0, &set(&id, property.path, &value))
                .unwrap()
                .document;
            let file = File::new(&document);
            assert_eq!(
                property.get(&file, file.find(&id).unwrap()),
                value,
                "{kind:?} {property:?}"
            );
        }
        assert_eq!(flaws(&document), [""; 0], "{kind:?}");
    }
}

#[test]
fn the_entries_of_lists_are_added_set_and_removed() {
    let original = open(ORDERS);
    let form = lists(File::new(&original).find("ship").unwrap())[0];
    let change = |change| Edit::List("ship".into(), form, change);
    let put = |entry, attribute, value: &str| {
        change(Change::Set {
            entry,
            attribute,
            value: value.into(),
        })
    };
    let edits = [
        change(Change::Append),
        change(Change::Append),
        put(1, "id", "weight"),
        put(1, "type", "long"),
        change(Change::Remove(0)),
    ];
    let document = edited(ORDERS, &edits);
    let file = File::new(&document);
    assert_eq!(
        form.entries(file.find("ship").unwrap()),
        [["weight", "", "long", ""]]
    );
    assert_eq!(file.dialect, Dialect::Standard);
    assert!(
        read(document.text().as_bytes()).translation.processes[0]
            .source
            .contains("weight")
    );
    assert!(
        !edited(document.text(), &[change(Change::Remove(0))])
            .text()
            .contains("formProperty")
    );
}

#[test]
fn taking_an_edit_back_restores_the_text() {
    for edits in [
        vec![
            set("ship", "documentation", "x"),
            set("ship", "documentation", ""),
        ],
        vec![
            set("ship", "#repeats", "loop"),
            set("ship", "#repeats", "parallel"),
            set("ship", "#repeats", ""),
        ],
        vec![set("check", "@id", "review"), set("review", "@id", "check")],
        vec![after("textAnnotation", "start"), delete("textAnnotation1")],
        vec![
            after("dataObjectReference", "check"),
            connect("dataObject1", "check"),
            delete("dataObject1"),
        ],
        vec![
            Edit::Add(Type::plain("participant"), Place::At([0.0; 2])),
            delete("pool1"),
        ],
    ] {
        assert_eq!(diff(ORDERS, &edited(ORDERS, &edits)), [""; 0], "{edits:?}");
    }
}

#[test]
fn a_new_id_is_followed_everywhere() {
    let document = edited(
        ORDERS,
        &[set("check", "@id", "review"), set("yes", "@id", "small")],
    );
    assert!(!document.text().contains("\"check\"") && !document.text().contains(">check<"));
    assert!(document.text().contains("default=\"small\""));
    assert_eq!((errors(&document), flaws(&document)), (vec![], vec![]));
}

#[test]
fn a_step_added_to_a_flow_makes_room_for_itself() {
    let document = edited(ORDERS, &[after("userTask", "start")]);
    assert!(
        document
            .text()
            .contains(r#"id="toCheck" sourceRef="start" targetRef="userTask1""#)
    );
    assert!(
        document
            .text()
            .contains(r#"id="flow1" sourceRef="userTask1" targetRef="check""#)
    );
    let [new, check, pool] = ["userTask1", "check", "seller"].map(|id| rect(&document, id));
    assert_eq!(
        (new.at, check.at, pool.size),
        ([168.0, 40.0], [308.0, 40.0], [888.0, 320.0])
    );
    assert_eq!(lane_of(&document, "userTask1"), ["sales"]);
    assert_eq!((errors(&document), flaws(&document)), (vec![], vec![]));
}

#[test]
fn a_pool_grows_to_hold_what_is_added() {
    let document = edited(
        ORDERS,
        &[
            delete("done"),
            after("task", "ship"),
            after("task", "task1"),
            after("endEvent", "task2"),
        ],
    );
    for band in ["seller", "store"] {
        assert!(rect(&document, band).holds(rect(&document, "endEvent1").end()));
    }
    assert_eq!(lane_of(&document, "task2"), ["store"]);
    assert_eq!((errors(&document), flaws(&document)), (vec![], vec![]));
}

#[test]
fn a_lane_widens_for_a_new_sub_process_which_then_moves_whole() {
    let edits = [
        after("subProcess", "ship"),
        after("task", "startEvent1"),
        after("dataStoreReference", "ship"),
        after("lane", "sales"),
    ];
    let (early, late) = (edited(ORDERS, &edits[..2]), edited(ORDERS, &edits));
    for id in ["subProcess1", "task1", "dataStore1"] {
        assert!(
            rect(&late, id)
                .corners()
                .iter()
                .all(|&corner| rect(&late, "store").holds(corner)),
            "{id}"
        );
    }
    assert_eq!(
        rect(&early, "subProcess1").size,
        rect(&late, "subProcess1").size
    );
    assert_eq!(flaws(&late), [""; 0]);
}

#[test]
fn flows_events_and_lanes_follow_a_move() {
    let document = edited(ORDERS, &[shift("check", -60.0, 150.0)]);
    assert_eq!(rect(&document, "late").at, [182.0, 252.0]);
    assert_eq!(
        [lane_of(&document, "check"), lane_of(&document, "late")],
        [["store"]; 2]
    );
    assert_eq!(flaws(&document), [""; 0]);
    for edge in drawing(&document).figures {
        assert!(
            edge.points
                .windows(2)
                .all(|it| it[0][0] == it[1][0] || it[0][1] == it[1][1]),
            "{edge:?}"
        );
    }
    assert_eq!(
        diff(ORDERS, &edited(ORDERS, &[shift("done", 20.0, 0.0)])).len(),
        4
    );
    assert_eq!(
        rect(&edited(ORDERS, &[shift("seller", 0.0, -50.0)]), "ship").at,
        [470.0, 160.0]
    );
    assert_eq!(
        rect(&edited(ORDERS, &[shift("late", -40.0, 9.0)]), "late").centre(),
        [220.0, 120.0]
    );
}

#[test]
fn a_node_moved_into_a_sub_process_is_moved_in_the_file() {
    let at = |kind, point| Edit::Add(Type::plain(kind), Place::At(point));
    let edits = [
        Edit::Resize("seller".into(), [500.0, 0.0]),
        at("subProcess", [1000.0, 90.0]),
        at("task", [1000.0, 250.0]),
        set("task1", "documentation", "x"),
        shift("task1", 0.0, -160.0),
    ];
    let document = edited(ORDERS, &edits);
    assert!(document.text().contains("\t\t\t<b:task id=\"task1\">\n\t\t\t\t<b:documentation>x</b:documentation>\n\t\t\t</b:task>\n\t\t</b:subProcess>"));
    assert_eq!(lane_of(&document, "task1"), [""; 0]);
    assert!(
        apply(&document, 0, &shift("ship", 500.0, -160.0))
            .unwrap_err()
            .contains("cannot cross")
    );
}

#[test]
fn lanes_stay_stacked() {
    let document = edited(ORDERS, &[after("lane", "sales")]);
    let spans = |document: &Document, ids: &[&str]| {
        ids.iter()
            .map(|id| rect(document, id))
            .map(|it| (it.at[1], it.end()[1]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        spans(&document, &["sales", "lane1", "store", "seller", "buyer"]),
        [
            (0.0, 180.0),
            (180.0, 330.0),
            (330.0, 470.0),
            (0.0, 470.0),
            (510.0, 570.0)
        ]
    );
    assert_eq!(flaws(&document), [""; 0]);
    let document = edited(ORDERS, &[delete("store")]);
    assert_eq!(
        (spans(&document, &["sales"]), lane_of(&document, "ship")),
        (vec![(0.0, 320.0)], vec!["sales".to_owned()])
    );
    let document = edited(ORDERS, &[Edit::Resize("sales".into(), [0.0, -500.0])]);
    assert_eq!(
        spans(&document, &["sales", "store"]),
        [(0.0, 148.0), (148.0, 288.0)]
    );
}

#[test]
fn deleting_takes_along_what_cannot_stay_and_closes_the_gap() {
    let document = edited(ORDERS, &[delete("check")]);
    for gone in [
        "\"check",
        "\"late",
        ">late<",
        "toDropped",
        "toDecide",
        "acme:audit",
    ] {
        assert!(!document.text().contains(gone), "{gone}");
    }
    assert_eq!(
        drawing(&document).figure("toCheck").unwrap().points,
        [[128.0, 80.0], [375.0, 80.0]]
    );
    assert_eq!(flaws(&document), [""; 0]);
    assert!(!edited(ORDERS, &[delete("yes")]).text().contains("default="));
    assert!(
        !edited(ORDERS, &[delete("seller")])
            .text()
            .contains("b:process")
    );
    assert_eq!(
        drawing(&edited(ORDERS, &[delete("buyer"), delete("seller")])).subject,
        "orders"
    );
}

#[test]
fn the_kind_of_a_connection_follows_from_its_ends() {
    assert!(
        added(&[connect("buyer", "check")]).starts_with(
            r#"<b:messageFlow id="messageFlow1" sourceRef="buyer" targetRef="check"/>"#
        )
    );
    let document = edited(ORDERS, &[connect("ship", "check")]);
    let drawing = drawing(&document);
    for pair in drawing.figure("flow1").unwrap().points.windows(2) {
        let mut shapes = drawing
            .figures
            .iter()
            .filter(|it| it.points.is_empty() && !it.is_frame);
        assert!(!shapes.any(|it| {
            it.rect
                .grown(-1.0)
                .overlaps(Rect::around([pair[0], pair[1]]))
        }));
    }
    for (edit, reason) in [
        (connect("done", "check"), "Nothing follows"),
        (connect("ship", "late"), "Nothing leads"),
        (connect("decide", "buyer"), "only messages"),
        (connect("start", "check"), "already"),
        (set("ship", "@id", "check"), "Something else"),
        (set("ship", "@id", "1 2"), "starts with a letter"),
        (shift("ship", 0.0, 900.0), "in a pool"),
        (
            Edit::Retype("start".into(), Type::plain("endEvent")),
            "flows",
        ),
        (delete("trade"), "cannot be deleted"),
    ] {
        let refusal = apply(&open(ORDERS), 0, &edit).unwrap_err();
        assert!(refusal.contains(reason), "{edit:?}: {refusal}");
    }
}
