//! BPEL processes, and whatever else has `xml`, in the designer.
//!
//! A process is translated as it is opened, and is from then on an ordinary draft. The rest of the page comes here only
//! through [`crate::parts`], and through [`XmlTools`].

mod bundle;
mod captions;
mod completion;
mod controls;
mod description;
mod fields;
mod opening;
mod operations;
mod picking;
mod services;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use bundle::open_one;
pub(crate) use opening::open;

use serde_json::json;
use tabane_expr::{Name, Text, Value};
use tabane_xmlexpr::mentions;

use crate::document::{Document, Key, Kind, Node, Role, Sketch};
use crate::inspector::completion::Completion;
use crate::inspector::fields::Field;
use crate::widgets::add_style;
use crate::xml::{DeclaredFault, Part, TOOLS, XmlTools};
use services::Services;

/// Hands XPath to the engine, and the tools to the page.
pub fn install() {
    TOOLS.get_or_init(|| {
        tabane_bpel::install();
        // A simulation's worker has no page.
        if cfg!(target_family = "wasm") && web_sys::window().is_some() {
            add_style(include_str!("../../../../www/styles/bpel.css"));
        }
        &Tools
    });
}

struct Tools;

impl XmlTools for Tools {
    fn names(&self, role: Role, text: &str) -> Vec<Name> {
        mentions(text, role == Role::Template).names
    }

    fn tidy(&self, text: &str) -> String {
        captions::tidy(text)
    }

    fn detail(&self, node: &Node) -> Option<String> {
        captions::detail(node)
    }

    fn adapt(&self, sketch: &mut Sketch) {
        for pointer in ["/cases/0/when", "/condition"] {
            if let Some(condition) = sketch.json.pointer_mut(pointer) {
                *condition = as_xpath(condition.as_str().unwrap_or_default()).into();
                // Only their declarations could say what XML they hold.
                sketch.variables.clear();
                sketch.name.retain(|character| character != '$');
            }
        }
        for variable in &mut sketch.variables {
            variable["initial"] = as_xpath(variable["initial"].as_str().unwrap_or("''")).into();
        }
        if sketch.kind == Kind::ForEach {
            sketch.json = json!({ "kind": "forEach", "from": "1", "to": "1", "item": "counter" });
        }
    }

    fn fields(&self, node: &Node) -> Vec<Field> {
        fields::of(node)
    }

    fn complete(
        &self,
        (document, key, pointer): (&Document, Key, &str),
        text: &str,
        caret: usize,
    ) -> Option<Completion> {
        completion::complete(document, key, pointer, text, caret)
    }

    fn arriving(
        &self,
        document: &Document,
        node: &Node,
        keys: &[(Text, Text)],
    ) -> Option<Vec<Part>> {
        let services = Services::of(document)?;
        let message = match services.called(node) {
            Some(operation) => operation.output.as_ref(),
            None => Some(&services.served(node)?.input),
        };
        Some(message.map_or(Vec::new(), |it| services.sample(it, keys)))
    }

    fn faults(&self, document: &Document, node: &Node) -> Vec<DeclaredFault> {
        Services::of(document).map_or(Vec::new(), |services| services.faults(node))
    }

    fn to_typed(&self, part: &Part, xml: &str) -> String {
        values::to_typed(part, xml)
    }

    fn to_xml(&self, part: &Part, typed: &str) -> Result<String, String> {
        values::to_xml(part, typed)
    }

    fn in_brief(&self, value: &Value) -> String {
        values::in_brief(value)
    }

    fn in_full(&self, value: &Value) -> Option<String> {
        values::in_full(value)
    }
}

/// Translates what a sketch puts around, or in place of, the condition that was typed.
fn as_xpath(condition: &str) -> String {
    match condition.strip_prefix('!') {
        Some(negated) if negated.starts_with('(') => format!("not{negated}"),
        Some(negated) => format!("not({negated})"),
        None if matches!(condition, "true" | "false") => format!("{condition}()"),
        None => condition.into(),
    }
}
