//! Numbers the distinct launches, so that each command's record needs only that number.

use crate::call::Intercepted;
use crate::process::Process;
use ocl_loader_model::ProgramMemory;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Work;
use ocl_loader_wire::{Launch, Notice, WorkSizes};
use rustc_hash::FxHashMap;

/// From so many distinct launches on, new work sizes are no longer told apart.
const MOST_LAUNCHES: usize = 1 << 16;

#[derive(Default)]
pub struct Launches(FxHashMap<Launch, u32>);

/// For work that the driver has accepted.
#[inline]
fn work_sizes(call: &Intercepted, work: &Work) -> Option<WorkSizes> {
    let Work::Launch(launch) = work else { return None };
    let read = |sizes: Pointer| {
        (!sizes.is_null()).then_some(())?;
        // SAFETY: the driver has just read them.
        unsafe { call.memory.trust(sizes) };
        call.memory.read_sizes(sizes, launch.dimensions, 0)
    };
    let is_task = call.function == Function::clEnqueueTask;
    let global = if is_task { [1, 0, 0] } else { read(launch.global_size)? };
    Some(WorkSizes { global, local: read(launch.local_size).unwrap_or_default() })
}

/// The number of the launch, which the tool has been told. `None` for other work.
#[inline]
pub fn number(process: &mut Process, call: &Intercepted, work: &Work) -> Option<u32> {
    let objects = &mut process.state.objects;
    let (name, program) = match work {
        Work::Launch(launch) => {
            let kernel = objects.get(objects.find(launch.kernel)?)?;
            let program = kernel.parent.and_then(|program| objects.get(program));
            let identity = program.map(|it| process.profile.programs.identity(it.handle.address));
            (kernel.details.kernel()?.name, identity.unwrap_or(0))
        }
        _ => (objects.kernel_name_of(work)?, 0),
    };
    let launch = Launch { name: name.0, program, sizes: work_sizes(call, work) };
    Some(process.profile.launches.0.get(&launch).copied().unwrap_or_else(|| add(process, launch)))
}

#[cold]
fn add(process: &mut Process, mut launch: Launch) -> u32 {
    // The name of a command buffer may be new.
    process.send_changes();
    let known = &mut process.profile.launches.0;
    launch.sizes = launch.sizes.filter(|_| known.len() < MOST_LAUNCHES);
    let next = known.len() as u32 + 1;
    *known.entry(launch).or_insert_with(|| {
        process.outbox.notice(&Notice::Launch(launch));
        next
    })
}
