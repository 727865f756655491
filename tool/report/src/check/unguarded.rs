//! The memory that kernels could have overrun without our noticing.

use crate::stack::put_stack;
use crate::symbols::Place;
use ocl_loader_terminal::output::{DIM, NOTABLE, PLAIN, Page, count};
use ocl_loader_wire::Unguarded;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// The text shows so many places for each reason. JSON has them all.
const MOST_SHOWN: usize = 3;

/// How many objects, by the reason and by where they were made.
#[derive(Default)]
pub struct UnguardedMemory(BTreeMap<Unguarded, BTreeMap<Vec<Place>, usize>>);

impl UnguardedMemory {
    pub fn add(&mut self, reason: Unguarded, created: Vec<Place>) {
        *self.0.entry(reason).or_default().entry(created).or_default() += 1;
    }

    pub fn put(&self, page: &mut Page) {
        for (reason, places) in &self.0 {
            let objects = count(places.values().sum(), "memory object");
            page.put(NOTABLE, "unguarded: ").line(
                PLAIN,
                format_args!("an overrun of {objects} would not be seen: {}", reason.describe()),
            );
            places
                .keys()
                .take(MOST_SHOWN)
                .for_each(|stack| put_stack(page, "created at", &stack[..stack.len().min(1)]));
            if places.len() > MOST_SHOWN {
                page.line(
                    DIM,
                    format_args!("  and {}", count(places.len() - MOST_SHOWN, "more place")),
                );
            }
        }
    }
}

impl Serialize for UnguardedMemory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            reason: Unguarded,
            count: usize,
            created: &'a [Place],
        }
        let entries = self.0.iter().flat_map(|(&reason, places)| {
            places.iter().map(move |(created, &count)| Entry { reason, count, created })
        });
        serializer.collect_seq(entries)
    }
}
