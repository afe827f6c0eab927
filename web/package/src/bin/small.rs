//! The wasm module of `tabane`, which reads only our own format.

use tabane_runtime::repository::{Deploy, Resource};
use tabane_runtime::{Error, ErrorCode, Result};

const ENDINGS_OF_FULL: [&str; 7] = [
    ".bpmn",
    ".bpmn2",
    ".bpmn20.xml",
    ".bpmn.xml",
    ".bpel",
    ".zip",
    ".bar",
];

fn read(files: Vec<Resource>) -> Result<Deploy> {
    for Resource { name, .. } in &files {
        let lower = name.to_ascii_lowercase();
        if ENDINGS_OF_FULL.iter().any(|ending| lower.ends_with(ending)) {
            let problem =
                format!("{name}: import from \"tabane/full\" to deploy BPMN, BPEL or archives");
            return Err(Error::new(ErrorCode::InvalidDefinition, problem));
        }
    }
    Deploy::new(files)
}

fn main() {
    tabane_package::start(read);
}
