//! From an object to its driver's function, with every check.

use crate::state::{care, platforms};
use ocl_loader_api::*;
use ocl_loader_os::HAS_DIRECT3D;

/// The loader's entry points, for the few terminators that must name them.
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
        if let Some(platform) =
            platforms::started().find(|platform| platform.routes().serves(table))
        {
            return platform.function(slot);
        }
        if object.own_table().is_tagged() {
            care::note_foreign_icd2();
        }
        // It may point back at the export that we came through.
        table.get(slot).filter(|function| function.address() != export as usize)
    }
}
