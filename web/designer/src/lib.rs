//! The designer: a page in which processes are drawn, checked and run.
//!
//! [`document`] and [`layout`] are plain Rust. The other modules show them, through the signals of a [`Studio`].
//! No rule about processes lives here: the engine's validator decides what is a problem.

mod app;
mod bar;
pub mod bpmn;
mod canvas;
mod capacity;
mod clipboard;
mod commands;
mod comparison;
mod dialog;
pub mod document;
mod draft;
mod files;
pub mod inspector;
mod keyed;
pub mod layout;
mod library;
pub mod outline;
pub mod overlay;
mod palette;
pub mod picker;
pub mod problems;
mod run;
mod selection;
mod source;
mod storage;
mod studio;
pub mod widgets;

pub use app::start;
pub use studio::{Mode, Panel, Studio};
