//! The kernel, driven through its public interface.

mod cases;
mod instance;
mod ledger;
mod properties;
mod scale;
mod surroundings;
mod trace;
