//! Memory with a guard on each side, and the pattern in the guards.

#![forbid(unsafe_code)]

use super::context::{Context, Nesting};
use super::look::difference;
use crate::driver::{Staging, Store};
use crate::memory::CallMemory;
use ocl_loader_model::Region;
use ocl_loader_model::api::{CL_MEM_USE_HOST_PTR, Pointer};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// The size of each guard, and a smaller one for a program that has thousands of buffers.
pub const WIDE: u64 = 16 << 10;
pub const NARROW: u64 = 4 << 10;
/// All guards together may take so much before they get narrow, and twice that in all.
const ROOM: u64 = 128 << 20;

/// Neighbours differ in their pattern, or a kernel that copies too much would copy like onto like.
const PATTERNS: u64 = 251;

static BYTES_IN_GUARDS: AtomicU64 = AtomicU64::new(0);

/// Read as floats or doubles, the numbers are near 1, so that a sum or a product changes them. No byte
/// is one that kernels often write, such as 0, 1 or 255.
static PATTERN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let word = |index: u64| {
        let [a, b, c, ..] = (index + 1)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            .to_be_bytes()
            .map(|byte| 0x83 + byte % 0x60);
        u32::from_le_bytes([a, b, c, 0xBF])
    };
    (0..(2 * WIDE + 8 * PATTERNS) / 4).flat_map(|index| word(index).to_ne_bytes()).collect()
});

/// Where the program's bytes and the guards lie. It counts towards the room for guards.
pub struct Layout {
    /// The sizes of the guard in front, of the program's own bytes, and of the guard behind.
    pub front: u64,
    pub size: u64,
    pub back: u64,
    pattern: usize,
}

impl Layout {
    /// `None` if there is no room for more guards. `alignment` is a power of two up to [`WIDE`].
    pub fn new(size: u64, alignment: u64, has_front: bool) -> Option<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let back = match BYTES_IN_GUARDS.load(Relaxed) / ROOM {
            0 => WIDE,
            1 => NARROW.max(alignment),
            _ => return None,
        };
        let front = if has_front { back } else { 0 };
        BYTES_IN_GUARDS.fetch_add(front + back, Relaxed);
        Some(Self {
            front,
            size,
            back,
            pattern: 8 * (SERIAL.fetch_add(1, Relaxed) % PATTERNS) as usize,
        })
    }

    /// The same guards around another number of bytes.
    pub fn with_size(&self, size: u64) -> Self {
        BYTES_IN_GUARDS.fetch_add(self.front + self.back, Relaxed);
        Self { size, ..*self }
    }

    pub fn whole_size(&self) -> u64 {
        self.front + self.size + self.back
    }

    /// The guards, each as a row.
    pub fn guards(&self) -> Region {
        match self.front {
            0 => Region::linear(self.size, self.back),
            front => Region::rectangle([0; 3], [front, 2, 1], [front + self.size, 0]),
        }
    }

    /// What the guards hold, one after the other.
    pub fn pattern(&self) -> &'static [u8] {
        &PATTERN[self.pattern..][..(self.front + self.back) as usize]
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        BYTES_IN_GUARDS.fetch_sub(self.front + self.back, Relaxed);
    }
}

/// The memory goes back to the driver with the last reference to this, so that is never dropped under
/// the layer's lock. A look that is under way has a reference too.
pub struct Padded {
    pub store: Store,
    pub layout: Layout,
    /// What the driver would have said that the buffer's flags are.
    pub flags: u64,
    /// Whether the program has passed an empty list of properties, which it may ask for again.
    pub has_empty_properties: bool,
    /// Whether it is a block of a CPU, which lies in the host's memory.
    pub is_cpu_block: bool,
    /// `None` for a block.
    pub nesting: Option<Nesting>,
    /// For a buffer that the host cannot reach directly. It goes with the context's last such buffer.
    pub staging: Option<Arc<Staging>>,
    /// Held by each buffer, so that its count of references says how many there are.
    pub _context: Option<Arc<Context>>,
}

impl Padded {
    /// Whether a kernel has written to the guards, which hold these bytes.
    pub fn is_damaged(&self, found: &[u8]) -> bool {
        let pattern = self.layout.pattern();
        // Damage to all of both guards is a pattern that was never written, or that the driver has
        // dropped. But in shared pages, we have written it ourselves.
        difference(found, pattern).is_some_and(|changed| {
            changed.len() + 8 < pattern.len()
                || self.layout.front == 0
                || self.nesting == Some(Nesting::SharedPages)
        })
    }

    /// What the guards hold, if the host can read them without a command.
    pub fn read_directly(&self, memory: &CallMemory) -> Option<Vec<u8>> {
        let read = |row: Range<u64>| match &self.store {
            Store::Pages(pages) => Some(pages.read(row.start as usize..row.end as usize)),
            Store::Block(block) if self.is_cpu_block => memory.with_bytes(
                Pointer(block.start + row.start),
                (row.end - row.start) as usize,
                <[u8]>::to_vec,
            ),
            _ => None,
        };
        Some(self.layout.guards().rows().map(read).collect::<Option<Vec<_>>>()?.concat())
    }

    /// False for a buffer [over a block](super::over_block), behind which the block may go on.
    #[inline]
    pub fn has_own_guards(&self) -> bool {
        self.flags & CL_MEM_USE_HOST_PTR == 0
    }
}
