//! Sorting through a heap, which takes a tenth of the code of the slice's own sorts.

#![forbid(unsafe_code)]

use crate::prelude::*;
use alloc::collections::BinaryHeap;

/// Stable. Asks for each key once, in order, and for none if there is nothing to sort.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl FnMut(&T) -> K) {
    if items.len() < 2 {
        return;
    }
    let sorted = BinaryHeap::from_iter(items.iter().map(key).zip(0..)).into_sorted_vec();
    let mut sources = Vec::from_iter(sorted.into_iter().map(|(_, source)| source));
    // Follows each cycle of the permutation once, and marks what is in place.
    for start in 0..items.len() {
        let mut place = start;
        loop {
            let source = core::mem::replace(&mut sources[place], place);
            if source == start || source == place {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}
