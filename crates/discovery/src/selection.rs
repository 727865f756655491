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

/// As [`matches`], where the pattern may also have the ending of the driver's file, or fit the
/// driver's short name.
pub fn names_driver(pattern: &str, name: &str) -> bool {
    let stem = pattern.strip_suffix(DRIVER_ENDING).unwrap_or(pattern);
    matches(pattern, name) || matches(stem, name) || matches(stem, short_name(name))
}

/// A driver that a variable lists is named after its library. This shortens such a name to what its
/// `.icd` file is usually called: `libnvidia-opencl.so.1` to `nvidia`, and `libpocl.so.2` to `pocl`.
fn short_name(name: &str) -> &str {
    let Some(library) = name.strip_prefix("lib") else { return name };
    let Some(stem) = find(library.as_bytes(), b".so").and_then(|end| library.get(..end)) else {
        return name;
    };
    stem.strip_suffix("-opencl").or(stem.strip_suffix("opencl")).unwrap_or(stem)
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
