//! The allocator grows the memory by no more than it needs, and V8 answers each growth of a large memory
//! with a garbage collection.

use std::arch::wasm32::memory_size;
use std::cell::Cell;
use std::hint::black_box;

#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

const PAGE_BYTES: usize = 1 << 16;

thread_local! {
    static KNOWN_PAGES: Cell<usize> = const { Cell::new(0) };
}

/// If the memory has had to grow, grows it by a sixteenth more, by allocating that much and freeing it.
pub fn keep_headroom() {
    let pages = memory_size::<0>();
    if pages != KNOWN_PAGES.get() {
        // Near the memory's limit, the allocator's own small steps will do.
        let mut room = Vec::<u8>::new();
        black_box(room.try_reserve_exact(pages / 16 * PAGE_BYTES).is_ok());
        drop(black_box(room));
        KNOWN_PAGES.set(memory_size::<0>());
    }
}
