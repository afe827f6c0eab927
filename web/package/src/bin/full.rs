//! The wasm module of `tabane/full`, which also reads BPMN, BPEL and archives.

fn main() {
    tabane_bpel::install();
    tabane_package::start(tabane_formats::deploy);
}
