/// It is smaller and quicker than the standard one.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// The page then calls `start`, an embedding frame `embed`, and a worker `simulate`.
fn main() {
    tabane_designer::log_panics();
}
