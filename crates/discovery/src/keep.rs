//! Memory that lasts exactly as long as the loader.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use ocl_loader_os::prelude::*;

const ARENA_WORDS: usize = 32 * 1024;

/// A bump allocator in the loader's own `.bss`. Unloading the library frees it and `exit` does not,
/// which is right for both, so no code has to tell them apart. Untouched pages cost nothing.
struct Arena {
    words: UnsafeCell<MaybeUninit<[u64; ARENA_WORDS]>>,
}

// SAFETY: `USED` hands each part to one caller.
unsafe impl Sync for Arena {}

static ARENA: Arena = Arena { words: UnsafeCell::new(MaybeUninit::uninit()) };
static USED: AtomicUsize = AtomicUsize::new(0);

/// Allocates from the arena, or from the heap once that is full.
fn claim(size: usize) -> *mut u64 {
    let words = size.div_ceil(size_of::<u64>());
    let advance = |used| Some(used + words).filter(|end| *end <= ARENA_WORDS);
    match USED.fetch_update(Relaxed, Relaxed, advance) {
        Ok(start) => ARENA.words.get().cast::<u64>().wrapping_add(start),
        Err(_) => Box::leak(Box::<[u64]>::new_uninit_slice(words)).as_mut_ptr().cast(),
    }
}

fn room_for<T>(count: usize) -> *mut T {
    // Nothing here is ever dropped, so a value that owns heap memory would leak it on unloading.
    const { assert!(align_of::<T>() <= align_of::<u64>() && !core::mem::needs_drop::<T>()) };
    claim(count * size_of::<T>()).cast()
}

/// Moves `item` to memory that lasts as long as the loader.
pub fn keep<T>(item: T) -> &'static T {
    let place = room_for::<T>(1);
    // SAFETY: the room is aligned, large enough and nobody else's.
    unsafe {
        place.write(item);
        &*place
    }
}

/// The same for a list.
pub fn keep_all<T>(items: Vec<T>) -> &'static [T] {
    let place = room_for::<T>(items.len());
    // SAFETY: as above. The originals need no drop, so they are only freed.
    unsafe {
        place.copy_from_nonoverlapping(items.as_ptr(), items.len());
        core::slice::from_raw_parts(place, items.len())
    }
}
