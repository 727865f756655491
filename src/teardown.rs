//! What happens when the loader goes away. It frees nothing: its memory is part of its image.
//!
//! At exit the `atexit` handler runs first, before the static destructors of layers and drivers,
//! and the destructor then finds nothing to do. At `dlclose` the destructor runs first. It also
//! does at exit if start-up ran before `main`, but by then glibc no longer unloads anything.

use crate::{gates, platforms};
use core::sync::atomic::{AtomicBool, Ordering::AcqRel};
use ocl_loader_api::Table;
use ocl_loader_discovery::layers::Deinit;
use ocl_loader_discovery::os::{self, Library};
use ocl_loader_discovery::{Settings, Variable, at_unload};
use once_cell::race::OnceRef;

struct Duties {
    below_layers: Option<&'static Table>,
    layers: &'static [Deinit],
    drivers: &'static [Library],
    may_close: bool,
}

static DUTIES: OnceRef<Duties> = OnceRef::new();
static DONE: AtomicBool = AtomicBool::new(false);

pub fn arrange(
    below_layers: Option<&'static Table>,
    layers: &[Deinit],
    drivers: &[Library],
    settings: &Settings,
) {
    if settings.is_true(Variable::LegacyTermination) || (layers.is_empty() && drivers.is_empty()) {
        return;
    }
    let (layers, drivers) = (os::keep_all(layers), os::keep_all(drivers));
    DUTIES.get_or_init(|| {
        os::keep(Duties {
            below_layers,
            layers,
            drivers,
            may_close: settings.may_close_libraries(),
        })
    });
    os::at_exit(exiting);
}

/// Gives the duties to the first caller, with the layers stopped.
fn stop_layers() -> Option<&'static Duties> {
    let duties = DUTIES.get().filter(|_| !DONE.swap(true, AcqRel))?;
    gates::publish(duties.below_layers, platforms::started());
    // SAFETY: `DONE` lets this happen once, and calls now bypass the layers.
    duties.layers.iter().rev().for_each(|layer| unsafe { layer.run() });
    Some(duties)
}

extern "C" fn exiting() {
    stop_layers();
}

extern "C" fn unloading() {
    if let Some(duties) = stop_layers().filter(|duties| duties.may_close) {
        duties.layers.iter().rev().for_each(|layer| layer.library.close());
        duties.drivers.iter().rev().for_each(|driver| driver.close());
    }
}

at_unload!(unloading);
