//! Start-up as the library runs it, with every step in the log.

#![forbid(unsafe_code)]

use crate::drivers::Drivers;
use crate::layers::{Layers, start_layers};
use crate::opening::Event;
use crate::plan::Plan;
use crate::platform::Platform;
use crate::report::{self, Reporter};
use crate::stored::choice_in_effect;
use crate::visible::{self, VisibleDevice};
use ocl_loader_api::FullTable;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{KeptLibrary, Settings};

pub struct Discovered {
    /// As programs see them.
    pub platforms: Vec<&'static Platform>,
    /// Set where a choice hides or orders devices.
    pub devices: Option<Vec<VisibleDevice>>,
    pub unloadable: Vec<KeptLibrary>,
}

/// `found` is given each platform at once, since the next driver may call us and ask for the list.
#[inline(never)]
pub fn discover_drivers(
    settings: &Settings,
    found: &mut dyn FnMut(&'static Platform),
) -> Discovered {
    report::set_level(settings);
    let plan = Plan::for_drivers(settings);
    let mut reporter = Reporter::new(&plan);
    let observe = &mut |index, event: Event| match event {
        Event::Found(platform) => found(platform),
        event => reporter.report(index, event),
    };
    let mut drivers = Drivers::new(&plan.entries, settings);
    let devices =
        visible::start(&mut drivers, choice_in_effect(settings, &plan.entries).as_ref(), observe);
    let platforms = match &devices {
        Some(devices) => visible::platforms_of(devices),
        None => drivers.platforms.clone(),
    };
    if drivers.platforms.is_empty() {
        reporter.explain_no_platform(settings);
    } else if !platforms.is_empty() {
        report::describe(&platforms, settings);
    }
    Discovered { platforms, devices, unloadable: drivers.into_unloadable() }
}

#[inline(never)]
pub fn discover_layers(settings: &Settings, base: &'static FullTable) -> Layers {
    let plan = Plan::for_layers(settings);
    let mut reporter = Reporter::new(&plan);
    start_layers(&plan.entries, settings, base, &mut |index, event| reporter.report(index, event))
}
