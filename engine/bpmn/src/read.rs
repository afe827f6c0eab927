//! From the bytes of a file to its definitions.

use tabane_model::Translation;
use tabane_xml::Element;

use crate::translate::{Topic, Translator};
use crate::{File, Report, parse, validate};

/// What a file comes to.
#[derive(Debug, Default)]
pub struct Reading {
    pub translation: Translation,
    /// What workers have to do in place of a JVM, in the order of the file.
    pub topics: Vec<Topic>,
}

/// Whether a file's name is that of a BPMN file.
pub fn is_bpmn_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [".bpmn", ".bpmn2", ".bpmn20.xml", ".bpmn.xml"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// Translates a file if its name is that of a BPMN file. This is the form that a deployment takes.
pub fn translate(name: &str, bytes: &[u8]) -> Option<Translation> {
    is_bpmn_name(name).then(|| read(bytes).translation)
}

/// Translates the executable processes of a file.
pub fn read(bytes: &[u8]) -> Reading {
    match parse(bytes) {
        Ok(document) => {
            let file = File::new(&document);
            read_processes(&file, &file.executable_processes().collect::<Vec<_>>())
        }
        Err(diagnostic) => Reading {
            translation: Translation {
                processes: Vec::new(),
                diagnostics: vec![*diagnostic],
            },
            topics: Vec::new(),
        },
    }
}

/// Translates some processes of a file, whether or not they are marked as executable.
pub fn read_processes<'a>(file: &File<'a>, processes: &[Element<'a>]) -> Reading {
    let (mut report, mut reading) = (Report::default(), Reading::default());
    validate(file, &mut report);
    if processes.is_empty() {
        let (message, advice) = (
            "the file has no executable process",
            "Give one isExecutable=\"true\".",
        );
        report.error(file.root, "not-executable", message.to_owned(), advice);
    }
    if !report.has_errors() {
        let mut translator = Translator::new(file, &mut report);
        reading.translation.processes = processes
            .iter()
            .filter_map(|&it| translator.process(it))
            .collect();
        reading.topics = translator.topics;
        reading.topics.sort_by_key(|topic| topic.position);
        reading.topics.dedup();
    }
    if report.has_errors() {
        reading.translation.processes.clear();
    }
    reading.translation.diagnostics = report.finish();
    reading
}
