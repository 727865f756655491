//! Comparing and sorting, in forms that add little code to the library.

#![forbid(unsafe_code)]

use crate::prelude::*;
use core::cmp::Ordering;

/// Text in the form in which names are compared. Unicode's letter cases would take 12 KiB.
pub fn fold_case(text: &[u8]) -> String {
    String::from_utf8_lossy(text).to_ascii_lowercase()
}

/// A stable sort, where `order` compares the items at two indices. Sorting only indices lets
/// every type of item share one copy of the standard sort.
pub fn sorted_by<T: Clone>(
    items: Vec<T>,
    order: &dyn Fn(&[T], usize, usize) -> Ordering,
) -> Vec<T> {
    let indices = sorted_indices(items.len(), &|a, b| order(&items, a, b));
    if indices.is_sorted() {
        return items;
    }
    indices.into_iter().map(|index| items[index].clone()).collect()
}

fn sorted_indices(count: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..count);
    indices.sort_unstable_by(|a, b| order(*a, *b).then(a.cmp(b)));
    indices
}
