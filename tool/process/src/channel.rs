//! How a process of the program gets memory that it shares with the tool.
//!
//! Each process gets a block of its own, and one small block that all have in common. Afterwards it
//! holds no descriptor for either. The tool's [`Listener`] has an address, which is all that a
//! process needs in order to [`connect`].

pub use crate::native::channel::*;
use memmap2::MmapRaw;
use std::sync::atomic::AtomicU64;

/// A line from a process that wants an answer, and no memory.
pub struct Message {
    pub line: String,
    pub sender: Box<dyn std::io::Write + Send>,
}

/// Memory that another process may change at any time.
pub struct SharedWords(pub(crate) MmapRaw);

impl std::ops::Deref for SharedWords {
    type Target = [AtomicU64];

    #[inline]
    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: a mapping is aligned to a page, and any bits are a valid atomic.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / 8) }
    }
}
