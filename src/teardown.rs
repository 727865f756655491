//! What happens when the loader goes away. It frees nothing: its memory is part of its image.
//!
//! This runs as the library's destructor, so at exit the layers have seen the program's own exit
//! handlers and static destructors.

use crate::state::gates::{CurrentGates, Gates};
use ocl_loader_discovery::layers::StoppableLayer;
use ocl_loader_discovery::{keep, keep_all};
use ocl_loader_os::prelude::*;
use ocl_loader_os::{KeptLibrary, Settings, Variable, is_exiting, watch_for_exit};
use once_cell::race::OnceRef;

/// What there is to do when the loader is unloaded.
struct Plan {
    /// The gates that bypass the layers once those have stopped. `None` if there is none to stop.
    without_layers: Option<&'static Gates>,
    layers: &'static [StoppableLayer],
    drivers: &'static [KeptLibrary],
    may_close: bool,
}

static PLAN: OnceRef<Plan> = OnceRef::new();

/// Remembers which layers to stop and which drivers to close.
pub fn prepare(
    layers: Vec<StoppableLayer>,
    without_layers: impl FnOnce() -> &'static Gates,
    drivers: Vec<KeptLibrary>,
    settings: &Settings,
) {
    if settings.is_true(Variable::LegacyTermination) || (layers.is_empty() && drivers.is_empty()) {
        return;
    }
    let without_layers = (!layers.is_empty()).then(without_layers);
    let (layers, drivers, may_close) =
        (keep_all(layers), keep_all(drivers), settings.may_close_libraries());
    PLAN.get_or_init(|| keep(Plan { without_layers, layers, drivers, may_close }));
    watch_for_exit();
}

/// # Safety
/// Called once, as the library's destructor.
pub unsafe fn run(gates: &CurrentGates) {
    let Some(plan) = PLAN.get() else { return };
    plan.without_layers.into_iter().for_each(|without_layers| gates.set(without_layers));
    for layer in plan.layers.iter().rev() {
        // SAFETY: this happens once, and new calls bypass the layers.
        unsafe { (layer.deinit)() };
    }
    if plan.may_close && !is_exiting() {
        let layers = plan.layers.iter().map(|layer| &layer.library);
        // SAFETY: the loader is being unloaded, so no call can come.
        plan.drivers.iter().chain(layers).rev().for_each(|library| unsafe { library.close() });
    }
}
