use tabane_bpmn::diagram::draw;
use tabane_bpmn::edit::{Edit, Place, apply, copy, types};
use tabane_bpmn::{Bpmn, File, parse};
use tabane_xml::encode;

use crate::editing::{ORDERS, drawing, flaws, open, set};

/// Makes seeded edits of every kind, and checks that none adds a flaw.
fn edit_at_random(text: &str, seed: u64, count: usize) -> usize {
    let (mut document, mut random, mut made) = (open(text), fastrand::Rng::with_seed(seed), 0);
    let (known, kinds): (_, Vec<_>) = (flaws(&document), types().collect());
    for _ in 0..count {
        let drawing = drawing(&document);
        let [Some(one), Some(other)] =
            [(); 2].map(|()| random.choice(&drawing.figures).map(|it| it.id.clone()))
        else {
            break;
        };
        let (kind, by) = (
            *random.choice(&kinds).unwrap(),
            [(); 2].map(|()| f64::from(random.i32(-15..15) * 10)),
        );
        let edit = match random.u8(..14) {
            0 | 1 => Edit::Add(kind, Place::After(one)),
            2 => Edit::Add(kind, Place::At(drawing.bounds.moved(by).centre())),
            3 => Edit::Connect(one, other),
            4 => Edit::Reconnect {
                id: one,
                end: random.usize(..2),
                to: other,
            },
            5 | 6 => Edit::Move(vec![one], by),
            7 => Edit::Resize(one, by),
            8 => Edit::Bend {
                id: one,
                segment: random.usize(..2),
                by,
            },
            9 => Edit::Retype(one, kind),
            10 => Edit::Move(vec![one, other], by),
            11 | 12 => {
                let ids = drawing.figures.iter().map(|it| it.id.clone());
                // A copy has the flaws of its original.
                let ids = ids.filter(|id| !known.iter().any(|flaw| flaw.contains(id)));
                let chosen: Vec<_> = ids.filter(|_| random.u8(..3) == 0).collect();
                Edit::Paste {
                    text: copy(&document, 0, &chosen).unwrap_or_default(),
                    beside: one,
                }
            }
            _ => Edit::Delete(vec![one]),
        };
        match apply(&document, 0, &edit) {
            Ok(next) => (document, made) = (next.document, made + 1),
            Err(refusal) => assert!(
                !refusal.contains("could not be read"),
                "seed {seed}, {edit:?}: {refusal}"
            ),
        }
        let new: Vec<_> = flaws(&document)
            .into_iter()
            .filter(|it| !known.contains(it))
            .collect();
        assert_eq!(new, [""; 0], "seed {seed}, {edit:?}");
    }
    made
}

#[test]
fn no_series_of_edits_damages_a_file() {
    let made: usize = (0..12).map(|seed| edit_at_random(ORDERS, seed, 40)).sum();
    assert!(made > 150, "{made}");
}

#[test]
fn a_file_is_saved_in_its_own_encoding_if_that_can_hold_it() {
    let declaring = |label| ORDERS.replace("UTF-8", label);
    let with_name = |label, name: &[u8]| {
        let text = declaring(label);
        let (before, after) = text.split_once("Shipped").unwrap();
        [before.as_bytes(), name, after.as_bytes()].concat()
    };
    let wide = |text: String| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let saved = |bytes: &[u8], name| {
        encode(
            apply(&parse(bytes).unwrap(), 0, &set("ship", "@name", name))
                .unwrap()
                .document
                .text(),
            bytes,
        )
    };
    // The character in the Shift_JIS file has a second code, which an encoder prefers.
    let (latin, japanese) = (
        with_name("ISO-8859-1", b"Exp\xe9di\xe9"),
        with_name("Shift_JIS", b"\xed\x40"),
    );
    for bytes in [
        &latin,
        &japanese,
        &wide(declaring("UTF-16")),
        &format!("\u{feff}{ORDERS}").into_bytes(),
    ] {
        assert_eq!(&encode(parse(bytes).unwrap().text(), bytes), bytes);
        assert_eq!(&saved(&saved(bytes, "Send"), "Ship goods"), bytes);
    }
    let has = |bytes: Vec<u8>, part: &[u8]| bytes.windows(part.len()).any(|it| it == part);
    assert!(
        has(saved(&latin, "ü"), b"name=\"\xfc\"")
            && has(saved(&japanese, "出荷"), b"\x8f\x6f\x89\xd7")
    );
    for name in ["出荷", "€"] {
        let expected = ORDERS
            .replace("Shipped", "Expédié")
            .replace("Ship goods", name);
        assert_eq!(String::from_utf8(saved(&latin, name)).unwrap(), expected);
    }
}

/// The reference models of the BPMN Model Interchange Working Group, where they lie beside the project.
#[test]
fn files_of_other_tools_are_drawn_saved_and_edited() {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpora/miwg");
    let Ok(folder) = std::fs::read_dir(std::env::var("MIWG").unwrap_or(beside.into())) else {
        return;
    };
    let paths = folder.map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "bpmn")) {
        println!("{path:?}");
        let bytes = std::fs::read(&path).unwrap();
        let document = parse(&bytes).unwrap();
        assert!(encode(document.text(), &bytes) == bytes);
        let places = document.root().descendants().filter(|it| {
            matches!(it.name(), "BPMNShape" | "BPMNEdge") && it.value("bpmnElement").is_some()
        });
        assert_eq!(
            draw(&File::new(&document))
                .iter()
                .map(|it| it.figures.len())
                .sum::<usize>(),
            places.count()
        );
        edit_at_random(&document.text().replace("ISO-8859-1", "UTF-8"), 1, 12);
    }
}
