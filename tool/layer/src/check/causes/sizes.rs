//! Sizes in several dimensions.

/// Such as "64x4".
pub fn dimensions(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(u64::to_string)).join("x")
}
