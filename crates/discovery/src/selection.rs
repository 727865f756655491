//! `OCL_ICD_DRIVERS_SELECT` and `OCL_ICD_DRIVERS_DISABLE`, applied before anything is loaded.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::sort::sort_by_key;
use crate::{Entry, Settings, Variable, Verdict};

/// Marks the entries that are left out, and puts the rest in the order of the selection.
pub(crate) fn apply(entries: &mut [Entry], settings: &Settings) {
    let (select, disable) = (settings.words(Variable::Select), settings.words(Variable::Disable));
    if select.is_empty() && disable.is_empty() {
        return;
    }
    for entry in entries.iter_mut() {
        let name = String::from_utf8_lossy(entry.name()).to_lowercase();
        let position =
            |patterns: &[String]| patterns.iter().position(|pattern| names_driver(pattern, &name));
        let rank = position(&select);
        entry.rank = rank.unwrap_or(select.len());
        let excluded_by = match (position(&disable), rank) {
            (Some(_), _) => Variable::Disable,
            (None, None) if !select.is_empty() => Variable::Select,
            _ => continue,
        };
        // A broken file that the user left out is no longer a fault.
        if entry.skipped.as_ref().is_none_or(Verdict::is_fault) {
            entry.skipped = Some(Verdict::Deselected(excluded_by));
        }
    }
    sort_by_key(entries, |entry| entry.rank);
}

fn names_driver(pattern: &str, name: &str) -> bool {
    matches(pattern, name) || pattern.strip_suffix(".icd").is_some_and(|stem| matches(stem, name))
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    between
        .and_then(|between| {
            middle.split('*').try_fold(between, |left, piece| Some(left.split_once(piece)?.1))
        })
        .is_some()
}
