//! WS-BPEL 2.0, and BPEL4WS 1.1 by way of it.

pub mod declarations;
mod finding;
mod rewrite;
mod rules;
mod sources;
pub mod syntax;
mod translate;

pub use finding::Finding;
pub use rules::check;
pub use sources::{Sources, Version};
pub use tabane_xmlexpr::install;
pub use translate::{is_bpel_name, translate};

pub mod namespaces {
    pub use tabane_xmlexpr::BPEL;
    pub const ABSTRACT_BPEL: &str = "http://docs.oasis-open.org/wsbpel/2.0/process/abstract";
    pub const BPEL4WS: &str = "http://schemas.xmlsoap.org/ws/2003/03/business-process/";
}
