//! Start-up: reads the variables, starts the drivers and layers, and builds the gates.

#![forbid(unsafe_code)]

use crate::logging;
use crate::state::dispatch_mode::DispatchModes;
use crate::state::gates::Gates;
use crate::state::platforms;
use crate::teardown;
use crate::terminators::{self, Exports, device_filter};
use ocl_loader_discovery::{Discovered, discover_drivers, discover_layers};
use ocl_loader_os::Settings;

pub fn run<E: Exports>() -> &'static Gates {
    let settings = Settings::from_environment();
    logging::install();

    let Discovered { platforms, devices, unloadable } =
        discover_drivers(&settings, &mut platforms::appender_to_started());
    platforms::publish(&platforms, settings.default_platform());

    let modes = DispatchModes::for_started_platforms();
    let terminators = terminators::table::<E>(&modes);
    let built_in =
        devices.map_or(terminators, |devices| device_filter::stack_on(terminators, devices));
    let layers = discover_layers(&settings, built_in);
    let gates_for = |chain| Gates::new(chain, terminators, &modes);
    teardown::prepare(layers.stoppable, || gates_for(built_in), unloadable, &settings);
    gates_for(layers.top)
}
