//! SOAP 1.1 and 1.2 messages over HTTP, in the document and RPC styles, with literal parts.

mod call;
mod describe;
mod envelope;
mod fault;

pub use call::{Call, Reply, Request};
pub use describe::describe;
pub use envelope::{Incoming, Outgoing};
pub use fault::{Code, Fault};

/// The parts of a message, each with its name and its XML. An element part is that element. A typed part is an
/// element without a namespace that has the name of the part.
pub type Parts = Vec<(String, String)>;
