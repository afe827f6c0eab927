//! What elements are called.

use tabane_xml::Element;

use super::shapes::is_interrupting;
use crate::{Bpmn, File};

/// The text that is drawn with an element.
pub fn name_of<'a>(file: &File<'a>, element: Element<'a>) -> &'a str {
    let borrowed = || {
        let mut references = ["dataObjectRef", "dataStoreRef"].into_iter();
        references
            .find_map(|it| file.follow(element, it))?
            .value("name")
    };
    let name = match element.kind() {
        "textAnnotation" => element.child("text").map(|it| it.text().trim()),
        "group" => file
            .follow(element, "categoryValueRef")
            .and_then(|it| it.value("value")),
        _ => element.value("name").or_else(borrowed),
    };
    name.unwrap_or_default()
}

/// Such as "timer". It is "multiple" for several, and empty for none.
pub fn trigger_of<'a>(file: &File<'a>, event: Element<'a>) -> &'a str {
    match file.event_definitions(event)[..] {
        [] => "",
        [only] => only.name().trim_end_matches("EventDefinition"),
        _ => "multiple",
    }
}

/// Such as "Timer boundary event".
pub fn type_in_words(kind: &str, trigger: &str) -> String {
    let kind = match kind {
        "participant" => "pool",
        "subProcess" => "sub-process",
        "eventSubProcess" => "event sub-process",
        "adHocSubProcess" => "ad-hoc sub-process",
        "eventBasedGateway" => "event-based gateway",
        "intermediateCatchEvent" => "catch event",
        "intermediateThrowEvent" => "throw event",
        "textAnnotation" => "annotation",
        kind => kind.trim_end_matches("Reference"),
    };
    let trigger = if trigger == "compensate" {
        "compensation"
    } else {
        trigger
    };
    let mut words = String::new();
    for character in [trigger, " ", kind].concat().trim().chars() {
        match character {
            _ if words.is_empty() => words.push(character.to_ascii_uppercase()),
            'A'..='Z' => words.extend([' ', character.to_ascii_lowercase()]),
            _ => words.push(character),
        }
    }
    words
}

pub fn type_of<'a>(file: &File<'a>, element: Element<'a>) -> String {
    let kind = if element.is_event_sub_process() {
        "eventSubProcess"
    } else {
        element.kind()
    };
    let words = type_in_words(kind, trigger_of(file, element));
    if is_interrupting(element) {
        words
    } else {
        words + ", non-interrupting"
    }
}
