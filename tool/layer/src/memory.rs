//! Reads what the program's pointers lead to.
//!
//! A driver may refuse a bad pointer or never follow it, so we must survive one. The caller's stack
//! is certainly readable. About any other page we ask the operating system, anew in each call, since
//! the program may have unmapped it in between.

use ocl_loader_model::{Pointer, ProgramMemory};
use ocl_loader_os::PAGE;
use ocl_loader_process::inside::is_readable;
use std::cell::Cell;
use std::ops::Range;

/// The program's memory, for the length of one call.
pub struct CallMemory {
    /// The frames of the callers.
    stack: Range<usize>,
    /// The last page that was found readable.
    page: Cell<usize>,
}

impl CallMemory {
    /// # Safety
    /// `stack` stays readable while this lives. Whatever is read through this stays mapped for that
    /// long too, as the memory does that a program has handed to OpenCL.
    #[inline]
    pub unsafe fn new(stack: Range<usize>) -> Self {
        Self { stack, page: Cell::new(0) }
    }

    /// For work outside a call.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn without_stack() -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(0..0) }
    }

    /// Counts the page of this pointer as readable, which saves a system call.
    ///
    /// # Safety
    /// The driver reads or writes at this address in this call, so a bad one ends the program anyway.
    #[inline]
    pub unsafe fn trust(&self, pointer: Pointer) {
        self.page.set(pointer.0 as usize / PAGE);
    }

    #[inline]
    pub fn is_readable(&self, from: Pointer, length: usize) -> bool {
        let start = from.0 as usize;
        let Some(last) = start.checked_add(length.saturating_sub(1)) else { return false };
        (self.stack.start <= start && last < self.stack.end)
            || (start / PAGE..=last / PAGE).all(|page| self.is_page_readable(page))
    }

    /// Lends bytes of the program, if they can be read.
    pub fn with_bytes<T>(
        &self,
        from: Pointer,
        length: usize,
        take: impl FnOnce(&[u8]) -> T,
    ) -> Option<T> {
        if !self.is_readable(from, length) {
            return None;
        }
        // SAFETY: readable now, and so for the whole call, as `new` was promised.
        Some(take(unsafe { std::slice::from_raw_parts(from.0 as usize as *const u8, length) }))
    }

    #[inline]
    fn is_page_readable(&self, page: usize) -> bool {
        if page == 0 || (page != self.page.get() && !is_readable(page * PAGE)) {
            return false;
        }
        self.page.set(page);
        true
    }
}

impl ProgramMemory for CallMemory {
    #[inline]
    fn read_bytes(&self, from: Pointer, into: &mut [u8]) -> bool {
        let is_readable = self.is_readable(from, into.len());
        if is_readable {
            // SAFETY: readable now, and so for the whole call, as `new` was promised.
            unsafe { into.as_mut_ptr().copy_from(from.0 as usize as *const u8, into.len()) };
        }
        is_readable
    }
}

/// Lets a driver reach a variable of ours.
#[inline]
pub fn pointer_to<T>(value: *mut T) -> Pointer {
    Pointer(value.expose_provenance() as u64)
}
