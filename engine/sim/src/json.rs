//! JSON files that are not definitions.

use tabane_model::{Diagnostic, JsonFile};

/// Leaves out the reader's advice on an empty, huge or XML file, which is for definitions.
pub fn parse(bytes: &[u8]) -> Result<JsonFile<'_>, Vec<Diagnostic>> {
    JsonFile::parse(bytes).map_err(|mut problems| {
        for problem in &mut problems {
            problem.suggestion.take_if(|advice| {
                ["definition", "BPMN", "process"]
                    .iter()
                    .any(|word| advice.contains(word))
            });
        }
        problems
    })
}
