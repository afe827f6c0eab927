//! One version of a BPMN file, with all that the page shows of it. Nothing here knows of the browser.

use std::sync::Arc;

use foldhash::HashMap;
use tabane_bpmn::diagram::{Drawing, Figure, draw};
use tabane_bpmn::edit::{Edit, Edited, apply};
use tabane_bpmn::{Bpmn, File, lay_out, parse, read_processes};
use tabane_model::{Diagnostic, Position, Severity};
use tabane_xml::{Document as Xml, Element};

use super::items::{Item, items};
use crate::document::{Document, Key, Node, explain};
use crate::notation::Notation;

/// What stays the same from one version to the next.
#[derive(Clone, Debug)]
pub(super) struct Lineage {
    pub name: String,
    /// The file as it was opened, which has the encoding to save in.
    pub original: Arc<[u8]>,
    /// The id of the process that runs.
    pub process: String,
    root: Key,
    pub keys: HashMap<String, Key>,
}

#[derive(Debug)]
pub struct Model {
    pub(super) lineage: Lineage,
    /// What is saved.
    pub(super) xml: Xml,
    /// The same with the shapes that it lacks. They are saved only once an edit builds on them.
    laid_out: Option<Xml>,
    pub(super) drawings: Vec<Drawing>,
    /// The place of each key's figure in each drawing.
    figures: Vec<HashMap<Key, usize>>,
    /// In the order of the outline.
    pub(super) items: Vec<Item>,
    places: HashMap<Key, usize>,
    /// The activities that the translation adds for an element, such as the job before an asynchronous one.
    pub(super) helpers: HashMap<Key, Vec<Key>>,
    served: HashMap<Key, Key>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) companions: Vec<String>,
}

pub fn open(name: &str, bytes: &[u8]) -> Result<Document, Vec<String>> {
    begin(name, "", bytes).map_err(|problem| vec![problem])
}

/// Reads what [`Notation::to_stored`] wrote after its first line.
pub fn restore(stored: &str) -> Result<Document, String> {
    let mut parts = stored.splitn(3, '\n');
    let [name, process, content] = [(); 3].map(|()| parts.next().unwrap_or_default());
    begin(
        name,
        process,
        &content.chars().map(|it| it as u8).collect::<Vec<_>>(),
    )
}

fn begin(name: &str, process: &str, bytes: &[u8]) -> Result<Document, String> {
    let xml = parse(bytes).map_err(|problem| explain(&problem))?;
    let lineage = Lineage {
        name: name.replace('\n', " "),
        original: bytes.into(),
        process: process.into(),
        root: Key::fresh(),
        keys: HashMap::default(),
    };
    Ok(build(lineage, xml))
}

/// The process that was chosen, or else the likeliest: executable, called by no other, and the largest.
fn main_process<'a>(file: &File<'a>, chosen: &str) -> Option<Element<'a>> {
    let called: Vec<_> = file
        .root
        .descendants()
        .filter_map(|it| it.value("calledElement"))
        .collect();
    file.root.all("process").max_by_key(|it| {
        let size = it.children().filter(|it| it.is_flow_node()).count();
        (
            it.id() == chosen,
            size > 0,
            it.flag("isExecutable") != Some(false),
            !called.contains(&it.id()),
            size,
        )
    })
}

fn build(mut lineage: Lineage, xml: Xml) -> Document {
    let laid_out = lay_out(&xml).and_then(|text| Xml::from_text(text).ok());
    // Laying out gives ids to elements that lack them, and marks need those.
    let file = File::new(laid_out.as_ref().unwrap_or(&xml));
    let main = main_process(&file, &lineage.process);
    lineage.process = main.map_or("process", Bpmn::id).into();
    let others = file.executable_processes().filter(|it| Some(*it) != main);
    let processes: Vec<_> = main.into_iter().chain(others).collect();
    let translation = read_processes(&file, &processes).translation;
    let mut sources = translation.processes.into_iter().map(|it| it.source);
    let translated = sources
        .next()
        .and_then(|source| Document::from_draft(&source).ok());
    let tree = translated.unwrap_or_else(|| {
        // The engine refuses the second property, so this cannot be mistaken for a process without steps.
        let stand_in = serde_json::json!({ "id": lineage.process, "hasErrors": true }).to_string();
        Document::from_draft(&stand_in).unwrap_or_else(|_| Document::blank())
    });

    let earlier = std::mem::take(&mut lineage.keys);
    let mut key_of = |id: &str| {
        let kept = earlier.get(id).copied().filter(|key| *key != lineage.root);
        let key = || {
            if id == lineage.process {
                lineage.root
            } else {
                kept.unwrap_or_else(Key::fresh)
            }
        };
        *lineage.keys.entry(id.into()).or_insert_with(key)
    };
    let mut drawings = draw(&file);
    let items = items(&file, &drawings, &mut key_of);
    let figures = drawings
        .iter_mut()
        .map(|drawing| index(drawing, &mut key_of))
        .collect();
    let (mut helpers, mut served) = (HashMap::<Key, Vec<Key>>::default(), HashMap::default());
    let mut keys = HashMap::default();
    for node in tree
        .nodes()
        .skip(1)
        .filter(|it| !it.id().is_empty() && it.id() != tree.root().id())
    {
        let key = *keys.entry(node.key).or_insert(key_of(node.id()));
        if let Some((element, _)) = node.id().split_once('/') {
            helpers.entry(key_of(element)).or_default().push(key);
            served.insert(key, key_of(element));
        }
    }
    let root = (tree.root().key, lineage.root);
    let model = Arc::new(Model {
        places: items
            .iter()
            .enumerate()
            .map(|(place, it)| (it.node.key, place))
            .collect(),
        diagnostics: translation.diagnostics,
        companions: sources.collect(),
        lineage,
        xml,
        laid_out,
        drawings,
        figures,
        items,
        helpers,
        served,
    });
    tree.rewrite(&mut |node| {
        let notation = (node.key == root.0).then(|| model.clone() as Arc<dyn Notation>);
        let key = if notation.is_some() {
            root.1
        } else {
            *keys.get(&node.key)?
        };
        Some(Node {
            key,
            notation,
            ..node.clone()
        })
    })
}

/// Finds each figure by its key. An element that is drawn twice becomes one figure.
fn index(drawing: &mut Drawing, key_of: &mut dyn FnMut(&str) -> Key) -> HashMap<Key, usize> {
    let mut places = HashMap::default();
    for figure in std::mem::take(&mut drawing.figures) {
        let place = *places
            .entry(key_of(&figure.id))
            .or_insert(drawing.figures.len());
        match drawing.figures.get_mut(place) {
            Some(first) => first.svg += &figure.svg,
            None => drawing.figures.push(figure),
        }
    }
    places
}

/// The lines of a text, each with its end.
fn lines(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive('\n');
    pieces
        .flat_map(|line| line.split_inclusive(move |it| it == '\r' && !line.ends_with("\r\n")))
        .collect()
}

impl Model {
    pub(super) fn drawn(&self) -> &Xml {
        self.laid_out.as_ref().unwrap_or(&self.xml)
    }

    pub fn item(&self, key: Key) -> Option<&Item> {
        self.items.get(*self.places.get(&key)?)
    }

    /// The element that an activity of the translation stands for, or serves.
    pub(super) fn element_key(&self, key: Key) -> Key {
        self.served.get(&key).copied().unwrap_or(key)
    }

    pub(super) fn figure(&self, diagram: usize, key: Key) -> Option<&Figure> {
        self.drawings
            .get(diagram)?
            .figures
            .get(*self.figures[diagram].get(&key)?)
    }

    /// The next version, and the key of what to select in it.
    pub(super) fn edit(&self, diagram: usize, edit: &Edit) -> Result<(Document, Key), String> {
        let needs_no_shapes = matches!(edit, Edit::Set { id, .. } | Edit::List(id, ..) if File::new(&self.xml).find(id).is_some());
        let Edited { document, subject } = apply(
            if needs_no_shapes {
                &self.xml
            } else {
                self.drawn()
            },
            diagram,
            edit,
        )?;
        let mut lineage = self.lineage.clone();
        if let Edit::Set {
            id, path: "@id", ..
        } = edit
        {
            let key = lineage.keys.remove(id);
            lineage.keys.extend(key.map(|key| (subject.clone(), key)));
            if lineage.process == *id {
                lineage.process = subject.clone();
            }
        }
        let next = build(lineage, document);
        let key = next.bpmn().and_then(|model| model.key(&subject));
        let key = key
            .filter(|key| next.get(*key).is_some())
            .unwrap_or(next.root().key);
        Ok((next, key))
    }

    /// The same file, with another process as the one that runs.
    pub(super) fn running(&self, process: &str) -> Document {
        build(
            Lineage {
                process: process.into(),
                ..self.lineage.clone()
            },
            self.xml.clone(),
        )
    }

    /// The version with another text. Lines keep the ends that they had.
    pub(super) fn with_text(&self, typed: &str) -> Result<Document, Vec<Diagnostic>> {
        let (old, new) = (lines(self.xml.text()), lines(typed));
        let bare = |line: &str| {
            (
                line.trim_end_matches(['\r', '\n']).to_owned(),
                line.ends_with(['\r', '\n']),
            )
        };
        let is_same = |(old, new): &(&&str, &&str)| bare(old) == bare(new);
        let before = old.iter().zip(&new).take_while(is_same).count();
        let after = old[before..]
            .iter()
            .rev()
            .zip(new[before..].iter().rev())
            .take_while(is_same)
            .count();
        let end = old
            .first()
            .map(|line| &line[bare(line).0.len()..])
            .filter(|end| !end.is_empty());
        let changed = new[before..new.len() - after]
            .concat()
            .replace('\n', end.unwrap_or("\n"));
        let text = [
            old[..before].concat(),
            changed,
            old[old.len() - after..].concat(),
        ]
        .concat();
        let refusal = |message: String, place: Option<tabane_xml::Position>| {
            let mut diagnostic = Diagnostic::new(Severity::Error, "xml-syntax", message);
            diagnostic.position = place.map(|at| Position {
                line: at.line,
                column: at.column,
            });
            vec![diagnostic]
        };
        let xml = Xml::from_text(text).map_err(|error| refusal(error.message, error.position))?;
        // Whatever becomes the draft has to open again once it is saved.
        parse(&tabane_xml::encode(xml.text(), &self.lineage.original))
            .map_err(|problem| vec![*problem])?;
        Ok(build(self.lineage.clone(), xml))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='urn:x'>\r\n<process id='p'>\n\
        <startEvent id='s'/><userTask id='t' name='Café'/>\r\n<sequenceFlow id='f' sourceRef='s' targetRef='t'/>\r\n</process></definitions>";

    fn model(document: &Document) -> Arc<Model> {
        document.bpmn().unwrap()
    }

    fn stored_and_restored(document: &Document) -> Document {
        let stored = document.to_stored();
        restore(stored.strip_prefix(crate::parts::STORED_BPMN).unwrap()).unwrap()
    }

    #[test]
    fn a_diagram_that_was_made_up_is_saved_only_once_it_is_edited() {
        let opened = open("a.bpmn", FILE.as_bytes()).unwrap();
        assert_eq!(model(&opened).drawings[0].figures.len(), 3);
        let rename = Edit::Set {
            id: "t".into(),
            path: "@id",
            value: "u".into(),
        };
        let (renamed, key) = model(&opened).edit(0, &rename).unwrap();
        assert_eq!(
            (key, renamed.root().key),
            (opened.find("t").unwrap().key, opened.root().key)
        );
        assert_eq!(
            model(&renamed).to_bytes(),
            FILE.replace("'t'", "'u'").as_bytes()
        );
        let (moved, _) = model(&opened)
            .edit(0, &Edit::Move(vec!["t".into()], [10.0, 0.0]))
            .unwrap();
        assert!(model(&moved).text().contains("BPMNShape"));
    }

    #[test]
    fn a_file_with_errors_has_no_definition_that_could_run() {
        let loads = |text: &str| {
            tabane_model::load(
                open("a.bpmn", text.as_bytes())
                    .unwrap()
                    .to_draft()
                    .as_bytes(),
            )
            .program
            .is_some()
        };
        assert!(loads(FILE) && !loads(&FILE.replace("targetRef='t'", "targetRef='x'")));
    }

    #[test]
    fn typing_and_storing_keep_line_ends() {
        let opened = open("a.bpmn", FILE.as_bytes()).unwrap();
        let typed = model(&opened)
            .retyped(&model(&opened).text().replace("Café'/>", "Tea'/>\n"))
            .unwrap();
        let restored = stored_and_restored(&typed);
        assert_eq!(
            model(&restored).to_bytes(),
            FILE.replace("Café'/>", "Tea'/>\r\n").as_bytes()
        );
        assert_eq!(
            model(&stored_and_restored(&opened)).to_bytes(),
            FILE.as_bytes()
        );
    }
}
