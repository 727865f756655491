//! From an object to its driver's function, with every check.

use crate::state::{dispatch_mode, platforms};
use ocl_loader_api::*;
use ocl_loader_os::HAS_DIRECT3D;

/// Gives the address of each export. This module cannot name them, as the exports depend on it.
pub trait Exports {
    fn address(slot: Slot) -> *mut c_void;
}

/// # Safety
/// `object` is live.
#[inline(always)]
pub unsafe fn function<E: Exports>(slot: Slot, object: Object) -> Result<Function, cl_int> {
    // These slots only fill their places where the system has no Direct3D.
    if slot.is_direct3d() && !HAS_DIRECT3D {
        return Err(CL_INVALID_OPERATION);
    }
    // SAFETY: the caller's promise.
    unsafe { find(object, slot, E::address(slot)) }.ok_or(CL_INVALID_OPERATION)
}

/// # Safety
/// `object` is live.
#[inline(never)]
unsafe fn find(object: Object, slot: Slot, export: *mut c_void) -> Option<Function> {
    // SAFETY: the caller's promise. A table that we never saw is trusted to be long enough.
    unsafe {
        let table = object.table_or_own();
        if let Some(platform) = platforms::started().find(|platform| platform.table().is_of(table))
        {
            return platform.function(slot);
        }
        if object.own_table().is_tagged() {
            dispatch_mode::note_foreign_icd2();
        }
        // A slot that holds our own export would bring the call back here for ever.
        table.get(slot).filter(|function| function.address() != export as usize)
    }
}
