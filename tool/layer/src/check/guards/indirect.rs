//! Kernels that may follow a pointer into any block, as those of SYCL do.
//!
//! A look at every block after each launch would be too dear, so it is done only as often as an
//! [`Allowance`] pays for.

#![forbid(unsafe_code)]

use super::look::COST_OF_COMMANDS;
use crate::check::allowance::Allowance;
use crate::process::Process;
use ocl_loader_model::api::*;
use ocl_loader_model::hazards::Access;
use ocl_loader_model::order::Plan;

#[derive(Default)]
pub struct Sampler {
    allowance: Allowance,
    /// Whether such a kernel has run with some block unwatched, and so may have damaged its guards.
    pub has_skipped: bool,
}

/// The blocks to watch during this launch, beyond its arguments.
pub fn sample(process: &mut Process, plan: &Plan, kernel: cl_kernel) -> Option<Vec<Access>> {
    let (state, guards) = (&process.state, &mut process.check.guards);
    let id = state.objects.find(kernel)?;
    let kernel = state.objects.kernel(id).filter(|kernel| kernel.reaches_any_block)?;
    let (place, all) = ((plan.info.caller.site, kernel.name.0, 0), guards.guarded.len() as u64);
    let granted = guards.indirect.allowance.take(place, all * COST_OF_COMMANDS) / COST_OF_COMMANDS;
    guards.indirect.has_skipped |= granted < all;
    let context = state.objects.ancestor(id, Kind::Context);
    let is_block_in_context = |id: &_| {
        state.objects.get(*id).is_some_and(|object| {
            object.handle.kind.is_block() && object.is_held() && object.parent == context
        })
    };
    let blocks = guards.guarded.keys().copied().filter(is_block_in_context).take(granted as usize);
    Some(blocks.filter_map(|block| state.kernel_access(id, block, None)).collect())
}
