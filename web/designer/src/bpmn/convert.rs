//! From BPMN to blocks and back, and a new BPMN file.

use leptos::prelude::*;
use tabane_model::Definition;

use super::open;
use crate::document::{Document, count};
use crate::embedding::is_embedded;
use crate::language::t;
use crate::problems::Problems;
use crate::studio::Notice;
use crate::{Studio, files};

const BLANK: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="definitions" targetNamespace="urn:tabane:processes">
  <process id="process" isExecutable="true">
    <startEvent id="start"/>
    <endEvent id="end"/>
    <sequenceFlow id="flow" sourceRef="start" targetRef="end"/>
  </process>
</definitions>
"#;

pub fn start_blank(studio: Studio) {
    if let Ok(document) = open("process.bpmn", BLANK.as_bytes()) {
        studio.load(document, String::new());
        studio.inspect(studio.current().root().key, "");
    }
}

fn report(studio: Studio, text: String, details: Vec<String>) {
    studio.notice.set(Some(Notice::failure(text, details)));
}

/// The draft's definition, unless it has errors.
fn definition(studio: Studio) -> Option<Definition> {
    let draft = studio.draft();
    let definition = tabane_model::read(draft.to_draft().as_bytes()).ok();
    let valid = definition.filter(|_| Problems::of(&draft).errors() == 0);
    if valid.is_none() {
        studio.tell(t!("The draft has errors. Fix them first.").into());
    }
    valid
}

pub fn to_blocks(studio: Studio) {
    let Some(definition) = definition(studio) else {
        return;
    };
    let converted = tabane_bpmn::to_blocks(&definition).map_err(|obstacle| {
        let element = obstacle.element.split('/').next().unwrap_or_default();
        studio
            .draft()
            .find(element)
            .inspect(|node| studio.select(node.key));
        vec![format!("{obstacle}.")]
    });
    match converted.and_then(|blocks| Document::from_definition(&blocks)) {
        Ok(document) if is_embedded() => studio.load(document, t!("Converted to blocks.").into()),
        Ok(document) => studio.load(
            document,
            t!("Converted to blocks. The BPMN file is in the library.").into(),
        ),
        Err(details) => report(
            studio,
            t!("This process cannot be written as blocks.").into(),
            details,
        ),
    }
}

/// Downloads the draft as BPMN, and names whatever has no form there.
pub fn export(studio: Studio) {
    if studio.draft().bpmn().is_some() {
        return files::save(studio);
    }
    let Some(definition) = definition(studio) else {
        return;
    };
    let (exported, name) = (
        tabane_bpmn::export(&definition),
        format!("{}.bpmn", studio.draft().root().id()),
    );
    files::download(&name, &exported.xml);
    let details: Vec<_> = exported
        .omissions
        .iter()
        .map(|it| format!("{it}."))
        .collect();
    match details.len() {
        0 => studio.tell(t!("Exported {0}.", name)),
        parts => report(
            studio,
            t!(
                "Exported {0}, but BPMN has no form for {1}.",
                name,
                count(parts, t!("part"))
            ),
            details,
        ),
    }
}
