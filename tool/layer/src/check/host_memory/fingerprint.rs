//! A hash of the program's bytes, to tell later whether they have changed.

use crate::check::allowance::Allowance;
use crate::memory::CallMemory;
use ocl_loader_model::{Pointer, Region, Site};
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// What is looked at of any region, also when the allowance is spent.
const LEAST_BYTES: u64 = 256;

#[derive(Clone, Copy)]
pub struct Fingerprint {
    pub region: Region,
    /// How many bytes it covers at most.
    budget: u64,
    hash: u64,
}

impl Fingerprint {
    pub fn take(
        region: Region,
        site: Site,
        allowance: &mut Allowance,
        memory: &CallMemory,
    ) -> Option<Self> {
        let budget = if region.bytes() <= LEAST_BYTES {
            LEAST_BYTES
        } else {
            allowance.take((site, 0, 0), region.bytes()).max(LEAST_BYTES)
        };
        Some(Self { region, budget, hash: Self::hash(region, budget, memory)? })
    }

    /// Of a region that is too large, it takes the start and the end of the rows that it can pay for.
    fn hash(region: Region, budget: u64, memory: &CallMemory) -> Option<u64> {
        let (mut hasher, mut left) = (FxHasher::default(), budget);
        for row in region.rows() {
            let length = (row.end - row.start).min(left);
            for (start, length) in
                [(row.start, length / 2), (row.end - length.div_ceil(2), length.div_ceil(2))]
            {
                memory.with_bytes(Pointer(start), length as usize, |bytes| hasher.write(bytes))?;
            }
            left -= length;
            if left == 0 {
                break;
            }
        }
        Some(hasher.finish())
    }

    /// "changed", or "freed" if it cannot be read any more.
    pub fn fate(&self, memory: &CallMemory) -> Option<&'static str> {
        match Self::hash(self.region, self.budget, memory) {
            Some(hash) => (hash != self.hash).then_some("changed"),
            None => Some("freed"),
        }
    }
}
