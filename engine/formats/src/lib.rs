//! Deployments from files of every format, and from archives of them.

mod archives;

pub use archives::{is_archive_name, unpack};

use std::cell::LazyCell;

use tabane_runtime::Result;
use tabane_runtime::repository::{Deploy, Resource};
use tabane_wsdl::Files;

/// The files among which a BPEL process finds what it imports.
pub fn importable(resources: &[Resource]) -> Files {
    let mut files = Files::default();
    for Resource { name, content } in resources {
        files.insert(name, content.to_vec());
    }
    files
}

/// Compiles the definitions, BPMN files and BPEL processes among some files and archives.
pub fn deploy(uploads: Vec<Resource>) -> Result<Deploy> {
    tabane_bpel::install();
    let resources = unpack(uploads)?;
    let files = LazyCell::new(|| importable(&resources));
    Deploy::translating(
        resources.clone(),
        &|name, content| match tabane_bpel::is_bpel_name(name) {
            true => Some(tabane_bpel::translate(name, &files)),
            false => tabane_bpmn::translate(name, content),
        },
    )
}
