//! Deployments and process definitions.

mod definitions;
mod deployments;

pub use definitions::{version_of, visible_definition};

use super::conventions::Routes;

pub fn routes(routes: &mut Routes) {
    deployments::routes(routes);
    definitions::routes(routes);
}

/// What a browser may be told that a file is.
fn media_type(name: &str) -> &'static str {
    match name
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .as_str()
    {
        "json" => "application/json",
        "xml" | "bpmn" => "text/xml",
        "png" => "image/png",
        "txt" => "text/plain",
        _ => "application/octet-stream",
    }
}
