//! Memory that lasts exactly as long as the loader, and memory that may not be there at all.

use crate::prelude::*;
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
#[cfg(target_os = "linux")]
use libc::SYS_write as SYS_WRITE;
use rustix::fd::AsRawFd;
use rustix::pipe::{PipeFlags, pipe_with};

#[cfg(target_os = "freebsd")]
const SYS_WRITE: libc::c_int = 4;
/// Every real page size is a multiple of this.
const PAGE: usize = 4096;
const ARENA_WORDS: usize = 32 * 1024;

/// Part of the loader's own image. So `dlclose` frees it and `exit` does not, and no code has to
/// tell the two apart. Pages that are never touched cost nothing.
struct Arena {
    words: UnsafeCell<MaybeUninit<[u64; ARENA_WORDS]>>,
}

// SAFETY: `USED` hands each part to one caller.
unsafe impl Sync for Arena {}

static ARENA: Arena = Arena { words: UnsafeCell::new(MaybeUninit::uninit()) };
static USED: AtomicUsize = AtomicUsize::new(0);

/// Room for `count` values that never moves. Past the arena's size, it is on the heap.
fn claim<T>(count: usize) -> &'static mut [MaybeUninit<T>] {
    const { assert!(align_of::<T>() <= align_of::<u64>() && !core::mem::needs_drop::<T>()) };
    let words = (count * size_of::<T>()).div_ceil(size_of::<u64>());
    match USED
        .fetch_update(Relaxed, Relaxed, |used| Some(used + words).filter(|end| *end <= ARENA_WORDS))
    {
        // SAFETY: the claimed words are in bounds, aligned and nobody else's.
        Ok(start) => unsafe {
            core::slice::from_raw_parts_mut(
                ARENA.words.get().cast::<u64>().add(start).cast(),
                count,
            )
        },
        Err(_) => Box::leak(Box::new_uninit_slice(count)),
    }
}

/// Moves `item` to memory that lasts as long as the loader.
pub fn keep<T>(item: T) -> &'static T {
    claim(1)[0].write(item)
}

/// Copies `items` to memory that lasts as long as the loader.
pub fn keep_all<T: Copy>(items: &[T]) -> &'static [T] {
    let place = claim::<T>(items.len()).as_mut_ptr().cast::<T>();
    // SAFETY: there is room for exactly these items, and all are written before they are read.
    unsafe {
        place.copy_from_nonoverlapping(items.as_ptr(), items.len());
        core::slice::from_raw_parts(place, items.len())
    }
}

/// Has the kernel read the address, which gives an error where we would get a signal.
pub fn is_readable(address: usize) -> bool {
    pipe_with(PipeFlags::CLOEXEC).is_ok_and(|(_reader, writer)| {
        // SAFETY: the kernel checks the address. The raw call keeps sanitizers from checking it first.
        unsafe { libc::syscall(SYS_WRITE, writer.as_raw_fd(), address, 1_usize) == 1 }
    })
}

/// How many of the `wanted` bytes, less than a page, can be read from the readable `start`.
/// `likely_in` saves asking the kernel.
pub fn readable_length(start: usize, wanted: usize, likely_in: &super::Image) -> usize {
    let in_page = PAGE - start % PAGE;
    let next_page = start.wrapping_add(in_page);
    if wanted <= in_page || likely_in.contains(next_page) || is_readable(next_page) {
        wanted
    } else {
        in_page
    }
}
