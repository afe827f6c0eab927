//! Web services as WSDL 1.1 and XML Schema describe them.
//!
//! Everything comes from a set of [`Files`] that the caller has read. Nothing is loaded by path or by URL.

mod bindings;
mod definitions;
mod files;
mod load;
mod problem;
mod schemas;
mod services;
pub mod soap;

pub use bindings::{Binding, BoundOperation, Header, Layout, Port, SoapVersion, Style};
pub use files::{FileKind, Files, Wanted, target_namespace};
pub use problem::{Flaw, Place, Problem};
pub use schemas::{Primitive, Schemas};
pub use services::{
    Alias, DataType, Message, Operation, Part, PartnerLinkType, PortType, Property, Query,
    Services, relative_path,
};

pub mod namespaces {
    pub const WSDL: &str = "http://schemas.xmlsoap.org/wsdl/";
    pub const XSD: &str = "http://www.w3.org/2001/XMLSchema";
    pub const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
    pub const SERVICE_REFERENCE: &str = "http://docs.oasis-open.org/wsbpel/2.0/serviceref";
    /// Of partner link types in WS-BPEL 2.0, and in BPEL4WS 1.1.
    pub const PARTNER_LINK_TYPES: [&str; 2] = [
        "http://docs.oasis-open.org/wsbpel/2.0/plnktype",
        "http://schemas.xmlsoap.org/ws/2003/05/partner-link/",
    ];
    /// Of properties and their aliases in WS-BPEL 2.0, and in BPEL4WS 1.1.
    pub const PROPERTIES: [&str; 2] = [
        "http://docs.oasis-open.org/wsbpel/2.0/varprop",
        "http://schemas.xmlsoap.org/ws/2003/03/business-process/",
    ];
}
