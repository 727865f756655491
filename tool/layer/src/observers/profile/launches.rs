//! Numbers the distinct launches, so that each command's record needs only that number.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::shared::Shared;
use ocl_loader_model::effect::Work;
use ocl_loader_wire::{Launch, Notice, Outbox, WorkSizes};
use rustc_hash::FxHashMap;

/// From so many distinct launches on, new work sizes are no longer told apart.
const MOST_LAUNCHES: usize = 1 << 16;

#[derive(Default)]
pub struct Launches(FxHashMap<Launch, u32>);

impl Launches {
    /// The number of the launch, which the tool has been told. `None` for other work.
    #[inline]
    pub fn number(&mut self, call: &Intercepted, work: &Work, shared: &mut Shared) -> Option<u32> {
        let objects = &mut shared.model.objects;
        let mut described =
            Launch { name: objects.kernel_name_of(work)?.0, program: 0, sizes: None };
        if let Work::Launch(launch) = work {
            let build = objects.build_of(objects.find(launch.kernel)?);
            described.program = build.map_or(0, |build| build.identity);
            let local = launch.local(&call.memory, 0).unwrap_or_default();
            described.sizes =
                launch.global(&call.memory, 0).map(|global| WorkSizes { global, local });
        }
        match self.0.get(&described) {
            Some(number) => Some(*number),
            None => Some(self.add(described, &mut shared.outbox)),
        }
    }

    #[cold]
    fn add(&mut self, mut launch: Launch, outbox: &mut Outbox) -> u32 {
        if self.0.len() >= MOST_LAUNCHES {
            launch.sizes = None;
        }
        let next = self.0.len() as u32 + 1;
        *self.0.entry(launch).or_insert_with(|| {
            outbox.notice(&Notice::Launch(launch));
            next
        })
    }
}
