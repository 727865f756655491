//! Comparing and sorting, in forms that add little code to the library.

#![forbid(unsafe_code)]

use crate::prelude::*;
use core::cmp::Ordering;

/// Text in the form in which names are compared. Unicode's letter cases would take 12 KiB.
pub fn fold_case(text: &[u8]) -> String {
    String::from_utf8_lossy(text).to_ascii_lowercase()
}

/// A stable sort, where `order` compares the items at two indices.
pub fn sorted_by<T>(items: Vec<T>, order: &dyn Fn(&[T], usize, usize) -> Ordering) -> Vec<T> {
    let indices = sorted_indices(items.len(), &|a, b| order(&items, a, b));
    if indices.is_sorted() {
        return items;
    }
    let mut items = Vec::from_iter(items.into_iter().map(Some));
    indices.into_iter().filter_map(|index| items[index].take()).collect()
}

/// Binary insertion, which every type of item shares. The standard sorts take 5 KiB or more.
fn sorted_indices(count: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sorted = Vec::with_capacity(count);
    for index in 0..count {
        sorted.insert(sorted.partition_point(|earlier| order(*earlier, index).is_le()), index);
    }
    sorted
}
