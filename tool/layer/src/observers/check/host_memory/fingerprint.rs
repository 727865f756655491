//! A hash of the program's bytes, to tell later whether they have changed.

use crate::memory::CallMemory;
use ocl_loader_model::{Pointer, Region};
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// Of a larger range, only the first and the last half of this are hashed.
const MOST_BYTES: u64 = 64 << 10;

/// `None` if the bytes cannot be read. Of a rectangle it takes the first rows.
pub fn fingerprint(region: Region, memory: &CallMemory) -> Option<u64> {
    let (mut hasher, mut left) = (FxHasher::default(), MOST_BYTES);
    for row in region.rows() {
        let length = (row.end - row.start).min(left);
        let (head, tail) = (length / 2, length.div_ceil(2));
        for (start, length) in [(row.start, head), (row.end - tail, tail)] {
            memory.with_bytes(Pointer(start), length as usize, |bytes| hasher.write(bytes))?;
        }
        left -= length;
        if left == 0 {
            break;
        }
    }
    Some(hasher.finish())
}
