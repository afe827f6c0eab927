//! Damaged and generated input gives a result or an error, and never a panic or a hang.
//!
//! Each case follows from its target and its seed alone. `FUZZ_SECONDS` runs each target for that long, and
//! `FUZZ_SEED` is the first seed. The latest input of each target is kept in `target/tmp/fuzz`, for a crash that takes
//! the process down.

#[path = "../../../../engine/bpmn/tests/bpmn/notation.rs"]
mod bpmn_notation;
mod exercise;
mod generate;
mod mutate;
mod runner;
mod seeds;
mod stored;
mod targets;

macro_rules! targets {
    ($($module:ident::$name:ident, $cases:literal;)*) => {$(
        #[test]
        fn $name() {
            runner::run(stringify!($name), $cases, $module::$name);
        }
    )*};
}

targets! {
    targets::definitions, 150;
    targets::expressions, 3000;
    targets::times, 1000;
    targets::xpath, 2000;
    targets::xslt, 300;
    targets::bpmn, 150;
    targets::bpel, 150;
    targets::soap, 500;
    targets::archives, 200;
    targets::scenarios, 80;
    targets::loads, 80;
    targets::csv, 150;
    stored::records, 100;
}
