//! The functions that a program gets from a driver by name.
//!
//! Those that we know are replaced by hooks. Each driver has its own function behind a name, so
//! there are several hooks for each. Any other function is handed on as it is, and the tool is told.

use super::hooks::hook;
use crate::call::Intercepted;
use crate::driver::{Driver, Live};
use ocl_loader_model::ProgramMemory;
use ocl_loader_model::api::*;
use ocl_loader_wire::Notice;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr};

/// How many drivers can each have their own function behind one extension's name.
pub const DRIVERS: usize = 8;
const EXTENSION_FUNCTIONS: usize = Function::ALL.len() - Slot::COUNT;

// A forked child keeps these, as it keeps the pointers that the program has got.
static TARGETS: [[AtomicPtr<c_void>; DRIVERS]; EXTENSION_FUNCTIONS] =
    [const { [const { AtomicPtr::new(std::ptr::null_mut()) }; DRIVERS] }; EXTENSION_FUNCTIONS];
static HAS_UNSEEN_FUNCTIONS: AtomicBool = AtomicBool::new(false);

pub fn has_unseen_functions() -> bool {
    HAS_UNSEEN_FUNCTIONS.load(Relaxed)
}

/// The driver's function behind one hook.
#[inline]
pub fn target(function: Function, driver: usize) -> Option<FunctionPointer> {
    FunctionPointer::new(TARGETS[function as usize - Slot::COUNT][driver].load(Acquire))
}

/// Gives the program a hook in place of the function that it has just looked up by this name.
#[cold]
pub fn after_look_up(
    call: &mut Intercepted,
    platform: cl_platform_id,
    name: Pointer,
    driver: &Driver,
) {
    let Some(found) = FunctionPointer::new(call.result as usize as *const c_void) else { return };
    let name = call.memory.read_text(name, 256).unwrap_or_default();
    let name = String::from_utf8_lossy(&name).into_owned();
    let function = Function::named(&name);
    let slot = function.and_then(Function::slot);
    // For these names the loader gives its own exports, whose calls reach our hooks like any other.
    if name == "clGetICDLoaderInfoOCLICD" || slot.is_some_and(Slot::is_extension) {
        return;
    }
    let is_known = |function: &Function| has_known_signature(driver, *function, platform, found);
    match function.filter(is_known).and_then(|function| hook_for(function, found)) {
        // SAFETY: a function of the same signature, which leads to the one that was found.
        Some(hook) => unsafe { call.replace_result(Pointer(hook.address() as u64)) },
        None => {
            HAS_UNSEEN_FUNCTIONS.store(true, Relaxed);
            call.notices.push(Notice::UnseenFunction(name));
        }
    }
}

/// `None` if all of the function's hooks are taken.
fn hook_for(function: Function, found: FunctionPointer) -> Option<FunctionPointer> {
    let Some(index) = (function as usize).checked_sub(Slot::COUNT) else {
        return hook(function, 0);
    };
    let found = FunctionPointer::pointer(Some(found));
    let takes_it = |target: &AtomicPtr<c_void>| {
        let before = target.compare_exchange(std::ptr::null_mut(), found, AcqRel, Acquire);
        before.is_ok() || before == Err(found)
    };
    hook(function, TARGETS[index].iter().position(takes_it)?)
}

/// False for a provisional extension in a version whose signatures may differ from those in the
/// model.
fn has_known_signature(
    driver: &Driver,
    function: Function,
    platform: cl_platform_id,
    found: FunctionPointer,
) -> bool {
    let Some(extension) = function.signature().extension else { return true };
    let Some(known) = known_versions(extension) else { return true };
    let is_its_platform = |candidate: &Live<cl_platform_id>| match platform {
        cl_platform_id::NULL => candidate.function(function) == Some(found),
        platform => candidate.handle() == platform,
    };
    let devices = driver
        .platforms()
        .into_iter()
        .filter(is_its_platform)
        .flat_map(|platform| platform.devices());
    let versions = Vec::from_iter(devices.filter_map(|device| device.extension_version(extension)));
    !versions.is_empty() && versions.iter().all(|version| known.contains(version))
}
