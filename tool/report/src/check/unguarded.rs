//! The memory that kernels could have overrun without our noticing.

use ocl_loader_session::symbols::Place;
use ocl_loader_terminal::output::{DIM, NOTABLE, PLAIN, Page, count};
use ocl_loader_wire::Unguarded;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// The text names so many arguments for each reason. JSON has them all.
const MOST_SHOWN: usize = 3;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct UnguardedUse {
    pub reason: Unguarded,
    /// The first kernel that got the memory, and as which argument.
    pub kernel: String,
    pub index: Option<u32>,
    pub created: Vec<Place>,
}

/// With the number of objects.
#[derive(Default)]
pub struct UnguardedMemory(BTreeMap<UnguardedUse, usize>);

impl UnguardedMemory {
    pub fn add(&mut self, memory: UnguardedUse) {
        *self.0.entry(memory).or_default() += 1;
    }

    pub fn put(&self, page: &mut Page) {
        for group in Vec::from_iter(&self.0).chunk_by(|(a, _), (b, _)| a.reason == b.reason) {
            let objects = count(group.iter().map(|(_, count)| **count).sum(), "memory object");
            page.put(NOTABLE, "unguarded: ")
                .line(PLAIN, format_args!("{objects}: {}", group[0].0.reason.describe()));
            let mut arguments =
                Vec::from_iter(group.iter().map(|(memory, _)| match memory.index {
                    Some(index) => format!("argument {index} of kernel {}", memory.kernel),
                    None => format!("memory of kernel {}", memory.kernel),
                }));
            arguments.dedup();
            let rest = arguments.split_off(arguments.len().min(MOST_SHOWN)).len();
            if rest > 0 {
                arguments.push(format!("and {rest} more"));
            }
            page.line(DIM, format_args!("  {}", arguments.join(", ")));
        }
    }
}

impl Serialize for UnguardedMemory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            #[serde(flatten)]
            memory: &'a UnguardedUse,
            count: usize,
        }
        serializer.collect_seq(self.0.iter().map(|(memory, &count)| Entry { memory, count }))
    }
}
