//! A whole simulation, from the text of its files to that of its report.

use tabane_expr::UtcOnly;
use tabane_sim::capacity;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub fn simulate(definition: &str, load: &str) -> Result<String, String> {
    let compiled = tabane_model::load(definition.as_bytes());
    let files = |_: &str| Err("a workload has no files".into());
    let report = (compiled.program.ok_or(compiled.diagnostics))
        .and_then(|program| {
            capacity::simulate(&program, load.as_bytes(), &files, &UtcOnly, &mut |_| ())
        })
        .map_err(|problems| format!("{problems:?}"))?;
    serde_json::to_string(&report).map_err(|error| error.to_string())
}
