//! BPEL processes of our own, on the real runtime.

mod bpel4ws;
mod data;
mod driver;
mod faults;
mod messages;
