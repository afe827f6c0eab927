//! What differs between threads and a JavaScript host, whose objects cannot cross threads.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;

#[cfg(not(target_family = "wasm"))]
mod bounds {
    use super::Pin;

    /// `Send + Sync` where there are threads.
    pub trait Shareable: Send + Sync {}
    impl<T: Send + Sync + ?Sized> Shareable for T {}

    pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
    pub type Shared<T> = std::sync::Arc<T>;
}

#[cfg(target_family = "wasm")]
mod bounds {
    use super::Pin;

    /// `Send + Sync` where there are threads.
    pub trait Shareable {}
    impl<T: ?Sized> Shareable for T {}

    pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;
    pub type Shared<T> = std::rc::Rc<T>;
}

pub use bounds::{BoxFuture, Shareable, Shared};

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;
pub(crate) type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;

/// A panic leaves nothing half done under these locks, since a request changes only its own transaction.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each use of the standard library's sort is 7 kB of wasm, so there a heap sort stands in.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if cfg!(target_family = "wasm") {
        heap_sort(items, &|left, right| key(left) < key(right));
    } else {
        items.sort_unstable_by_key(key);
    }
}

fn heap_sort<T>(items: &mut [T], is_less: &dyn Fn(&T, &T) -> bool) {
    if items.is_sorted_by(|left, right| !is_less(right, left)) {
        return;
    }
    // The steps from `count` on build the heap, and those below it each move the greatest item behind it.
    let count = items.len();
    for step in (0..count + count / 2).rev() {
        let (mut parent, end) = (step.saturating_sub(count), step.min(count));
        if step < count {
            items.swap(0, step);
        }
        while 2 * parent + 1 < end {
            let mut child = 2 * parent + 1;
            child += usize::from(child + 1 < end && is_less(&items[child], &items[child + 1]));
            if !is_less(&items[parent], &items[child]) {
                break;
            }
            items.swap(parent, child);
            parent = child;
        }
    }
}

#[test]
fn the_heap_sort_sorts() {
    for (count, stride) in (0..40).flat_map(|count| (1..23).map(move |stride| (count, stride))) {
        let mut items: Vec<u32> = (0..count).map(|index| (index * stride + 5) % 23).collect();
        let mut expected = items.clone();
        expected.sort_unstable();
        heap_sort(&mut items, &|left, right| left < right);
        assert_eq!(items, expected);
    }
}
