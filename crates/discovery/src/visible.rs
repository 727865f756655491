//! Starts the drivers that a choice of devices needs, and works out which devices are visible.

#![forbid(unsafe_code)]

use crate::choice::Choice;
use crate::devices::{self, Detail};
use crate::drivers::Drivers;
use crate::entry::Entry;
use crate::opening::Event;
use crate::platform::Platform;
use crate::report::log_line;
use crate::selector::ListedPlatform;
use crate::status::{LoadStatus, Stage};
use core::fmt::Write;
use log::Level;
use ocl_loader_api::*;
use ocl_loader_os::fold_case;
use ocl_loader_os::prelude::*;

/// A device that a choice keeps.
pub struct VisibleDevice {
    pub platform: &'static Platform,
    pub id: cl_device_id,
    pub kind: cl_device_type,
}

/// The devices that programs see, in order, or `None` if nothing hides any.
pub fn start(
    drivers: &mut Drivers,
    choice: Option<&Choice>,
    observe: &mut dyn FnMut(usize, Event),
) -> Option<Vec<VisibleDevice>> {
    let is_needed =
        |entry: &Entry| entry.to_open().is_err() || choice.is_none_or(|choice| choice.needs(entry));
    drivers.start(&is_needed, observe);
    let choice = choice?;
    log_line!(Level::Info, "{choice} is in effect");

    let mut listed = list(drivers, choice, observe);
    let mut picked = choice.pick(&listed);
    if picked.fell_back {
        log_line!(Level::Warn, "{choice} picks nothing, so only its exclusions hold");
        drivers.start(&|entry| !is_needed(entry), observe);
        listed = list(drivers, choice, observe);
        picked = choice.pick(&listed);
    } else {
        for (index, _) in drivers.entries.iter().enumerate().filter(|(_, entry)| !is_needed(entry))
        {
            observe(index, Event::Concluded(&LoadStatus::NotChosen));
        }
    }

    let positions = picked.devices?;
    if positions.is_empty() && (!listed.is_empty() || !drivers.entries.iter().all(is_needed)) {
        explain_nothing_left(choice, &picked.unmatched, &listed, drivers.entries);
    } else if !picked.unmatched.is_empty() {
        log_line!(Level::Warn, "{choice}: nothing matches {}", picked.unmatched);
    }
    let visible = positions.into_iter().map(|(platform, index)| {
        let device = &listed[platform].devices[index];
        VisibleDevice { platform: drivers.platforms[platform], id: device.id, kind: device.kind }
    });
    Some(visible.collect())
}

/// The platforms of these devices, in the order of their first ones.
pub fn platforms_of(devices: &[VisibleDevice]) -> Vec<&'static Platform> {
    let mut platforms: Vec<&Platform> = Vec::new();
    for VisibleDevice { platform, .. } in devices {
        if platforms.iter().all(|known| known.id() != platform.id()) {
            platforms.push(platform);
        }
    }
    platforms
}

/// Applies the choice to a driver's answer to `clGetDeviceIDs`. `None` if that changes nothing.
#[inline(never)]
pub fn filter(
    visible: &[VisibleDevice],
    platform: cl_platform_id,
    wanted: cl_device_type,
    answer: &[cl_device_id],
) -> Option<Vec<cl_device_id>> {
    let wants_default = wanted != CL_DEVICE_TYPE_ALL && wanted & CL_DEVICE_TYPE_DEFAULT != 0;
    let (mut left, mut has_default) = (Vec::new(), false);
    for device in visible.iter().filter(|device| device.platform.id() == platform) {
        let is_default = !has_default && device.kind & CL_DEVICE_TYPE_CUSTOM == 0;
        has_default |= is_default;
        // Our default is the first visible device. The driver's default may be another, and is kept
        // only if it is also of a wanted kind.
        let fits = answer.contains(&device.id) && (!wants_default || device.kind & wanted != 0);
        if fits || (wants_default && is_default) {
            left.push(device.id);
        }
    }
    (left != answer).then_some(left)
}

fn list(
    drivers: &Drivers,
    choice: &Choice,
    observe: &mut dyn FnMut(usize, Event),
) -> Vec<ListedPlatform> {
    let detail = if choice.needs_hardware_details() { Detail::Hardware } else { Detail::Basic };
    let mut listed = Vec::new();
    for platform in &drivers.platforms {
        observe(platform.entry, Event::Begins(Stage::ListingDevices));
        listed.push(ListedPlatform {
            driver: fold_case(&drivers.entries[platform.entry].registration.name),
            name: fold_case(platform.name().as_bytes()),
            devices: devices::list(platform, detail).unwrap_or_default(),
        });
    }
    listed
}

fn explain_nothing_left(
    choice: &Choice,
    unmatched: &str,
    listed: &[ListedPlatform],
    entries: &[Entry],
) {
    let mut existing = String::new();
    for entry in entries.iter().filter(|entry| entry.to_open().is_ok()) {
        let driver = fold_case(&entry.registration.name);
        let platforms = listed.iter().filter(|platform| platform.driver == driver);
        for (index, device) in platforms.flat_map(|platform| &platform.devices).enumerate() {
            let _ = write!(existing, " {driver}:{index} ({})", device.name);
        }
        if !choice.needs(entry) {
            let _ = write!(existing, " {driver} (not loaded)");
        }
    }
    log_line!(
        Level::Error,
        "{choice} leaves no OpenCL device: nothing matches {}; there is{} (run `ocl-loader list`)",
        if unmatched.is_empty() { "that is not excluded" } else { unmatched },
        if existing.is_empty() { " no device" } else { &existing },
    );
}
