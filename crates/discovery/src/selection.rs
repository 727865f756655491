//! `OCL_ICD_DRIVERS_SELECT` and `OCL_ICD_DRIVERS_DISABLE`, applied before anything is loaded.

#![forbid(unsafe_code)]

use crate::entry::Entry;
use crate::text::find;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{DRIVER_ENDING, Settings, Variable, fold_case, sorted_by};

/// Marks the entries that are left out, and puts the rest in the order of the selection,
/// the pinned ones first.
pub(crate) fn apply(mut entries: Vec<Entry>, settings: &Settings) -> Vec<Entry> {
    let (select, disable) = (settings.words(Variable::Select), settings.words(Variable::Disable));
    for entry in &mut entries {
        let name = fold_case(&entry.registration.name);
        let position =
            |patterns: &[String]| patterns.iter().position(|pattern| names_driver(pattern, &name));
        let rank = position(&select);
        entry.rank = rank.unwrap_or(select.len());
        entry.deselected_by = match (position(&disable), rank) {
            (Some(_), _) => Some(Variable::Disable),
            (None, None) if !select.is_empty() => Some(Variable::Select),
            _ => None,
        };
    }
    sorted_by(entries, &|entries, a, b| {
        let key = |index: usize| (entries[index].rank, !entries[index].registration.is_pinned);
        key(a).cmp(&key(b))
    })
}

/// As [`matches`], where the pattern may also have the ending of the driver's file.
pub fn names_driver(pattern: &str, name: &str) -> bool {
    matches(pattern, name)
        || pattern.strip_suffix(DRIVER_ENDING).is_some_and(|stem| matches(stem, name))
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.as_bytes().split(|byte| *byte == b'*');
    let (Some(head), Some(tail)) = (pieces.next(), pieces.next_back()) else {
        return pattern == name;
    };
    let between = name.as_bytes().strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    between
        .and_then(|between| {
            pieces.try_fold(between, |left, piece| left.get(find(left, piece)? + piece.len()..))
        })
        .is_some()
}
