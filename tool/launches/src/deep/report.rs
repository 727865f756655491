//! How many launches were examined, and what could not be done with the others.

use super::DeepOptions;
use super::examinations::Outcome;
use crate::collector::{Collector, Omissions, Saved};
use crate::text::{note_on_kernel, put_notes};
use ocl_loader_replay::Failure;
use ocl_loader_terminal::output::{DIM, Page};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct DeepReport {
    /// All that the program has made.
    launches: u64,
    /// Those that ran with a kernel that checks itself.
    checked: usize,
    /// Those, and the ones that ran only with fill patterns. `None` without `--deep`.
    replayed: Option<usize>,
    /// `None` without `--nan`.
    searched_for_nan: Option<usize>,
    /// Chosen, but not saved.
    not_examined: Omissions,
    not_checked: Omissions,
    checked_in_part: Omissions,
    not_replayed: Omissions,
    /// Those of `--kernel` of which no launch was chosen.
    unknown_kernels: Vec<String>,
}

impl DeepReport {
    pub(super) fn new(options: &DeepOptions) -> Self {
        Self {
            replayed: if options.replays { Some(0) } else { None },
            searched_for_nan: if options.finds_nan { Some(0) } else { None },
            ..Self::default()
        }
    }

    /// Adds what the layer has told of the whole run.
    pub(super) fn finish(self, collector: Collector, launches: u64) -> Self {
        Self {
            launches,
            searched_for_nan: self.searched_for_nan.and(Some(collector.searched_for_nan)),
            not_examined: collector.omissions,
            unknown_kernels: collector.unmatched_kernels,
            ..self
        }
    }

    pub(super) fn add(&mut self, saved: &Saved, outcome: Outcome) {
        match outcome.unchecked {
            Some(failure) => self.not_checked.add_failure(saved, failure),
            None => self.checked += 1,
        }
        match outcome.not_replayed {
            Some(failure) => self.not_replayed.add_failure(saved, failure),
            None => self.replayed = self.replayed.map(|count| count + 1),
        }
        for gap in outcome.gaps {
            self.checked_in_part.add_failure(saved, Failure::because(&gap));
        }
    }

    /// Whether some launch was examined, and each that was chosen was examined in full.
    pub fn is_complete(&self) -> bool {
        let omissions = [&self.not_examined, &self.not_checked, &self.checked_in_part];
        self.replayed != Some(0)
            && self.searched_for_nan != Some(0)
            && omissions.iter().all(|omitted| omitted.launches() == 0)
            && self.unknown_kernels.is_empty()
    }

    /// Whether `--deep` could check none of the launches, as without clang.
    pub fn has_checked_none(&self) -> bool {
        self.replayed.is_some() && self.launches > 0 && self.checked == 0
    }

    pub fn put(&self, page: &mut Page) {
        put_notes(page, self.unknown_kernels.iter().map(note_on_kernel));
        self.not_examined.put(page, "not examined");
        self.not_checked.put(page, "not checked");
        self.not_replayed.put(page, "not replayed with fill patterns either");
        self.checked_in_part.put(page, "checked in part");
        if let Some(searched) = self.searched_for_nan {
            page.line(DIM, format_args!("launches searched for NaNs: {searched}"));
        }
        if let Self { launches, checked, replayed: Some(replayed), .. } = self {
            let others = match replayed - checked {
                0 => String::new(),
                count => format!("; only replayed with fill patterns: {count}"),
            };
            page.line(DIM, format_args!("launches checked: {checked} of {launches}{others}"));
        }
    }
}
