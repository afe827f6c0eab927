//! What differs between two versions of a BPMN file. Elements are matched by id.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tabane_bpmn::diagram::{Drawing, Figure, Rect, halfway, name_of};
use tabane_bpmn::{Bpmn, File};
use tabane_xml::Element;

use super::Model;
use super::items::Item;
use crate::comparison::Comparison;
use crate::document::{Difference, Key, Verdict, count, humanize};
use crate::language::t;
use crate::layout::{self, svg};
use crate::notation::Notation;

/// An element that differences are told of: one that can be selected, or a message or the like.
struct Entry {
    title: String,
    /// The id of its lane, or else of what holds it.
    home: String,
    fields: BTreeMap<String, String>,
}

fn item<'m>(model: &'m Model, id: &str) -> Option<&'m Item> {
    model.item(model.key(id)?)
}

/// In the order of the file.
fn entries(model: &Model) -> Vec<(&str, Entry)> {
    let file = File::new(model.drawn());
    let is_entry = |it: Element| {
        let is_shared = it.parent() == Some(file.root);
        file.find(it.id()) == Some(it) && (is_shared || item(model, it.id()).is_some())
    };
    let all = || file.root.descendants().skip(1);
    let listings = all().filter(|it| it.kind() == "flowNodeRef");
    let lanes: HashMap<_, _> = listings.map(|it| (it.text().trim(), it.parent())).collect();
    let entry = |element: Element| {
        let mut fields = BTreeMap::from([("Type".into(), humanize(element.name()))]);
        flatten(element, "", &is_entry, &mut fields);
        let title = match item(model, element.id()) {
            Some(item) => item.node.text("name").into(),
            None => format!("{} {}", fields["Type"], name_of(&file, element)),
        };
        let home = lanes.get(element.id()).copied().unwrap_or(element.parent());
        Entry {
            title: title.trim_end().into(),
            home: home
                .filter(|it| *it != file.root)
                .map_or("", Bpmn::id)
                .into(),
            fields,
        }
    };
    let own = all().filter(|it| is_entry(*it));
    own.map(|it| (it.id(), entry(it))).collect()
}

/// Gives all that an element says a name in words, whichever tool's extension it is.
fn flatten(
    element: Element,
    name: &str,
    is_entry: &dyn Fn(Element) -> bool,
    fields: &mut BTreeMap<String, String>,
) {
    let below = |step: &str| match (name, humanize(step.trim_end_matches("Ref"))) {
        ("", step) => step,
        (_, step) => format!("{name} › {step}"),
    };
    let attributes = element.attributes();
    for it in attributes.filter(|it| !it.declares_namespace() && it.name != "id") {
        fields.insert(below(it.name), it.value.into());
    }
    let is_bare =
        element.children().next().is_none() && element.attributes().all(|it| it.name == "id");
    match element.text().trim() {
        "" if is_bare && !name.is_empty() => _ = fields.insert(name.into(), "present".into()),
        "" => {}
        text => _ = fields.insert(name.into(), text.into()),
    }
    let mut counts = HashMap::default();
    for child in element.children().filter(|it| !is_entry(*it)) {
        let number = *counts
            .entry(child.name())
            .and_modify(|it| *it += 1)
            .or_insert(1);
        let own = match (child.kind(), number) {
            // These repeat what flows and homes say.
            ("incoming" | "outgoing" | "flowNodeRef", _) => continue,
            ("extensionElements", _) if child.children().next().is_none() => continue,
            ("extensionElements", _) => name.into(),
            (_, 1) => below(child.name()),
            _ => format!("{} {number}", below(child.name())),
        };
        flatten(child, &own, is_entry, fields);
    }
}

fn differing_fields([old, new]: [&Entry; 2]) -> Vec<[String; 3]> {
    let added = new.fields.keys().filter(|it| !old.fields.contains_key(*it));
    let row = |name: &String| {
        let [before, after] = [old, new].map(|it| it.fields.get(name).cloned().unwrap_or_default());
        (before != after).then(|| [name.clone(), before, after])
    };
    old.fields.keys().chain(added).filter_map(row).collect()
}

pub fn versions(models: [&Model; 2]) -> Comparison {
    let [old, new] = models.map(entries);
    let [before, after] =
        [&old, &new].map(|all| HashMap::from_iter(all.iter().map(|(id, it)| (*id, it))));
    let removed = old.iter().filter(|it| !after.contains_key(it.0));
    let (mut differences, mut marks) = (Vec::new(), [HashMap::default(), HashMap::default()]);
    for (id, entry) in new.iter().chain(removed) {
        let (verdict, fields) = match (before.get(id), after.get(id)) {
            (None, _) => (Verdict::Added, Vec::new()),
            (_, None) => (Verdict::Removed, Vec::new()),
            (Some(old), Some(new)) => match differing_fields([old, new]) {
                fields if !fields.is_empty() => (Verdict::Changed, fields),
                _ if old.home != new.home => (Verdict::Moved, Vec::new()),
                _ => continue,
            },
        };
        let keys =
            [0, 1].map(|side| Some(marks[side].entry(*id).or_insert((Key::fresh(), verdict)).0));
        let title = entry.title.clone();
        differences.push(Difference {
            verdict,
            title,
            keys,
            fields,
        });
    }

    let [earlier, later] = models.map(|it| it.drawings.iter().flat_map(|it| &it.figures));
    let earlier: HashMap<_, _> = earlier.map(|it| (&it.id, (it.rect, &it.points))).collect();
    let is_shifted = |it: &&Figure| {
        !marks[1].contains_key(&*it.id)
            && earlier
                .get(&it.id)
                .is_some_and(|old| *old != (it.rect, &it.points))
    };
    let shifted = later.filter(is_shifted).count();
    differences.extend((shifted > 0).then(|| Difference {
        verdict: Verdict::Moved,
        title: t!("{0}, in the drawing only", count(shifted, t!("element"))),
        keys: [None; 2],
        fields: Vec::new(),
    }));
    let pictures = [0, 1].map(|side| {
        models[side]
            .drawings
            .iter()
            .map(|it| picture(it, &marks[side]))
            .collect()
    });
    Comparison {
        pictures,
        differences,
    }
}

fn picture(drawing: &Drawing, marks: &HashMap<&str, (Key, Verdict)>) -> String {
    let mark = |figure: &Figure| {
        let (key, verdict) = *marks.get(&*figure.id)?;
        let rect = match figure.points[..] {
            [] => figure.rect,
            _ => Rect::centred(halfway(&figure.points).0, [12.0; 2]),
        };
        let ([x, y], [width, height]) = (rect.at, rect.size);
        let rect = layout::Rect::new(x as i32, y as i32, width as i32, height as i32);
        Some(svg::marked("", rect, key, verdict))
    };
    let mut marked = drawing.clone();
    marked.figures.push(Figure {
        svg: drawing.figures.iter().filter_map(mark).collect(),
        ..Figure::default()
    });
    let width = drawing.bounds.size[0];
    format!(
        r#"<div style="--width:{width}px">{}</div>"#,
        marked.to_svg()
    )
}
