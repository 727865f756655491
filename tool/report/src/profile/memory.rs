//! The most device memory that one process has held at once, and who had allocated it.

use super::figures::Sum;
use super::totals::StackId;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Peak {
    pub bytes: u64,
    pub holders: BTreeMap<StackId, Sum>,
}

#[derive(Default)]
pub struct Holdings {
    now: Peak,
    /// The highest peak that is over.
    earlier: Peak,
}

impl Holdings {
    pub fn allocate(&mut self, stack: StackId, bytes: u64) {
        self.now.bytes = self.now.bytes.saturating_add(bytes);
        self.now.holders.entry(stack).or_default().add(1, bytes);
    }

    pub fn free(&mut self, stack: StackId, bytes: u64) {
        if self.now.bytes > self.earlier.bytes {
            self.earlier.clone_from(&self.now);
        }
        self.now.bytes = self.now.bytes.saturating_sub(bytes);
        if let Some(held) = self.now.holders.remove(&stack).filter(|held| held.count > 1) {
            let rest = Sum { count: held.count - 1, total: held.total.saturating_sub(bytes) };
            self.now.holders.insert(stack, rest);
        }
    }

    pub fn peak(&self) -> Peak {
        self.earlier.higher(&self.now)
    }
}

impl Peak {
    pub fn higher(&self, other: &Self) -> Self {
        if other.bytes > self.bytes { other.clone() } else { self.clone() }
    }
}
