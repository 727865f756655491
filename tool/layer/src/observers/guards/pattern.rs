//! The bytes that a guard holds.

#![forbid(unsafe_code)]

use std::sync::LazyLock;

pub const GUARD_SIZE: u64 = 16 << 10;
/// Neighbours differ in their pattern, or a kernel that copies too much would copy like onto like.
const PATTERNS: u64 = 251;

/// Read as floats or doubles, the numbers are near -1, so that a sum or a product changes them. No byte
/// is one that kernels often write, such as 0, 1 or 255.
static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let word = |index: u64| {
        let random = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes();
        let [a, b, c, ..] = random.map(|byte| 0x83 + byte % 0x60);
        u32::from_le_bytes([a, b, c, 0xBF])
    };
    (0..(GUARD_SIZE + 8 * PATTERNS) / 4).flat_map(|index| word(index).to_ne_bytes()).collect()
});

#[derive(Clone, Copy)]
pub struct Pattern(&'static [u8]);

impl Pattern {
    pub fn with_number(number: u64) -> Self {
        Self(&BYTES[8 * (number % PATTERNS) as usize..][..GUARD_SIZE as usize])
    }

    pub fn bytes(self) -> &'static [u8] {
        self.0
    }

    /// How many bytes of a guard lie up to the last one that has changed. `None` if none has.
    pub fn extent_of_damage(self, found: &[u8]) -> Option<u64> {
        if found == self.0 {
            return None;
        }
        Some(found.iter().zip(self.0).rposition(|(found, expected)| found != expected)? as u64 + 1)
    }
}
