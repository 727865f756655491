//! Kernels that may follow a pointer into any block, as those of SYCL do.
//!
//! We look only at the blocks that they have as arguments. The program may free any other at any
//! time, and a command of ours on it would then crash, or hold up the free. So the others are reported
//! as unguarded, and a later finding says that such a kernel could have done the damage.

#![forbid(unsafe_code)]

use crate::process::Process;
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::hazards::{Access, KernelArgument};
use ocl_loader_wire::Unguarded;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Indirect {
    /// Whether such a kernel has been launched.
    pub has_run: bool,
    /// The guarded blocks that have not been reported so.
    pub unreported: BTreeSet<ObjectId>,
}

/// `accesses` are those of the launch.
pub fn note_launch(process: &mut Process, kernel: cl_kernel, accesses: &[Access]) -> Option<()> {
    let (objects, indirect) = (&process.state.objects, &mut process.check.guards.indirect);
    let id = objects.find(kernel)?;
    let kernel = objects.kernel(id).filter(|kernel| kernel.reaches_any_block)?.name;
    let argument = KernelArgument { program: objects.get(id)?.parent, kernel, index: None };
    indirect.has_run = true;
    let (arguments, others): (BTreeSet<_>, BTreeSet<_>) = std::mem::take(&mut indirect.unreported)
        .into_iter()
        .partition(|block| accesses.iter().any(|access| access.owner == Some(*block)));
    indirect.unreported = arguments;
    others
        .into_iter()
        .for_each(|block| process.note_unguarded(block, argument, Unguarded::Indirect));
    Some(())
}
