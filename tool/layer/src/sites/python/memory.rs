//! Reads the interpreter's structures, and survives a build of Python whose layout is not ours.
//!
//! The operating system is asked about each page before it is first read. Asking again in every call
//! would cost more than the call. That is not needed either: a wrong layout fails the checks of the
//! very first walk, and a right one leads only to live objects.

use ocl_loader_os::{PAGE, is_readable};
use std::cell::Cell;
use zerocopy::FromBytes;

const REMEMBERED_PAGES: usize = 1021;
/// No name or line table comes near this.
const MOST_BYTES: usize = 1 << 26;

/// Pages that were readable, each at its number modulo the length.
pub struct Pages(Box<[Cell<usize>; REMEMBERED_PAGES]>);

impl Default for Pages {
    fn default() -> Self {
        Self(Box::new([const { Cell::new(usize::MAX) }; REMEMBERED_PAGES]))
    }
}

#[derive(Clone, Copy)]
pub struct Memory<'a>(&'a Pages);

impl<'a> Memory<'a> {
    /// # Safety
    /// It is used only to follow the calling thread's own frames, and only during that call.
    pub unsafe fn new(pages: &'a Pages) -> Self {
        Self(pages)
    }

    #[inline]
    fn is_page_readable(self, address: usize) -> bool {
        let page = address / PAGE;
        let known = &self.0.0[page % REMEMBERED_PAGES];
        if page == 0 || (page != known.get() && !is_readable(address)) {
            return false;
        }
        known.set(page);
        true
    }

    #[inline]
    pub fn bytes(self, object: usize, field: usize, length: usize) -> Option<&'a [u8]> {
        let start = object.checked_add(field)?;
        let last = start.checked_add(length.saturating_sub(1))?;
        let mut pages = start / PAGE..last / PAGE + 1;
        if length > MOST_BYTES || !pages.all(|page| self.is_page_readable(start.max(page * PAGE))) {
            return None;
        }
        // SAFETY: the pages are readable, and what we read of an object does not change while the
        // thread is in our call.
        Some(unsafe { std::slice::from_raw_parts(start as *const u8, length) })
    }

    #[inline]
    pub fn read<T: FromBytes>(self, object: usize, field: usize) -> Option<T> {
        T::read_from_bytes(self.bytes(object, field, size_of::<T>())?).ok()
    }
}
