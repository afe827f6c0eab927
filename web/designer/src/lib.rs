//! The designer: a page in which processes are drawn, checked and run.
//!
//! [`document`] and [`layout`] are plain Rust. The other modules show them, through the signals of a [`Studio`].
//! No rule about processes lives here: the engine's validator decides what is a problem.

mod app;
mod bar;
mod bpel;
pub mod bpmn;
mod canvas;
mod capacity;
mod clipboard;
mod commands;
mod comparison;
mod console;
mod deployed;
mod dialog;
pub mod document;
mod draft;
mod embedding;
mod files;
mod form;
pub mod inspector;
mod keyed;
mod language;
pub mod layout;
mod library;
mod modes;
pub mod notation;
pub mod outline;
pub mod overlay;
mod page;
mod palette;
mod parts;
pub mod picker;
pub mod problems;
mod run;
mod selection;
mod source;
mod storage;
mod studio;
pub mod widgets;
pub mod xml;

pub use app::log_panics;
pub use studio::{Mode, Panel, Studio};
