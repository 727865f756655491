//! Reads what the program's pointers lead to. A driver may refuse a bad one, so we must survive it.

use ocl_loader_model::meaning::number;
use ocl_loader_os::{PAGE, is_readable};
use std::cell::Cell;

const KNOWN_PAGES: usize = 256;

thread_local! {
    /// Pages that this thread has found readable. Asking takes a system call.
    static KNOWN: [Cell<usize>; KNOWN_PAGES] = const { [const { Cell::new(0) }; KNOWN_PAGES] };
}

#[inline]
fn is_page_readable(page: usize) -> bool {
    page != 0
        && KNOWN.with(|known| {
            let known = &known[page % KNOWN_PAGES];
            known.get() == page || is_readable(page * PAGE).then(|| known.set(page)).is_some()
        })
}

/// Lends the bytes at an address that the current call was given, if they can be read.
#[inline]
pub fn with_bytes<T>(address: u64, length: usize, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let start = address as usize;
    let last = start.checked_add(length.saturating_sub(1))?;
    (start / PAGE..=last / PAGE).all(is_page_readable).then(|| {
        // SAFETY: the pages are mapped, and a program leaves its arguments alone during a call.
        take(unsafe { std::slice::from_raw_parts(start as *const u8, length) })
    })
}

/// `width` is 4 or 8.
#[inline]
pub fn read(address: u64, width: usize) -> Option<u64> {
    with_bytes(address, width, number)?
}

/// The length of a C string, or `most` if it is longer.
pub fn text_length(address: u64, most: usize) -> Option<usize> {
    let is_end =
        |offset: &usize| with_bytes(address + *offset as u64, 1, |byte| byte[0]).unwrap_or(0) == 0;
    with_bytes(address, 1, |_| (0..most).find(is_end).unwrap_or(most))
}

pub fn text(address: u64) -> Option<String> {
    with_bytes(address, text_length(address, PAGE)?, |text| String::from_utf8_lossy(text).into())
}

/// How many items a list of properties has with its final 0, or `most` if that is fewer.
pub fn property_count(address: u64, width: usize, most: usize) -> usize {
    let is_end =
        |key: &usize| read(address.wrapping_add((key * width) as u64), width).unwrap_or(0) == 0;
    (0..most).step_by(2).find(is_end).map_or(most, |key| key + 1)
}

/// Lets a driver, or [`read`], reach a variable of ours.
pub fn address_of<T>(value: *mut T) -> u64 {
    value.expose_provenance() as u64
}
