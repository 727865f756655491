//! Drivers and layers as Windows registers them. A driver can be named by the graphics kernel, by a
//! display device, by an app package or in the `Vendors` key.

mod adapters;
pub mod devices;
mod dxgi;
mod package;

use super::error::{Defect, Problem, Searched};
use super::process::{is_elevated, is_wow64, variable};
use super::registry::{Key, Value};
use super::{library, paths};
use crate::prelude::*;
use crate::{
    INSPECTION_VARIABLE, Omission, Origin, Registration, Scan, Settings, Variable, sorted_by,
};

pub const VENDORS_KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
pub const LAYERS_KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Layers";
pub const INSPECTION_LAYER: &str = "ocl_inspect.dll";
/// Set in the tool's probing child, which starts the registered layers itself.
pub const PROBE_VARIABLE: &core::ffi::CStr = c"OCL_LOADER_PROBE";

/// The value in which a display driver names its OpenCL library.
fn driver_value() -> &'static str {
    if is_wow64() { "OpenCLDriverNameWow" } else { "OpenCLDriverName" }
}

/// Windows' own order says which GPU the user prefers, so every registration is pinned.
fn registration(place: &str, library: &[u8]) -> Registration {
    let registration = Registration::of_library(paths::typed(library), Variable::Filenames);
    Registration { origin: Origin::Stored, place: place.into(), ..registration }
}

fn search(scan: &mut Scan, place: &str, found: Result<Vec<Registration>, Problem>) {
    scan.searched.push(Searched { path: place.into(), problem: found.as_ref().err().copied() });
    for registration in found.unwrap_or_default() {
        // The same library is usually registered in several of the four ways.
        let is_same =
            |known: &Registration| match (&known.library, &registration.library, &known.omission) {
                (Some(a), Some(b), None) => paths::is_same(a.as_bytes(), b.as_bytes()),
                _ => false,
            };
        // The `Vendors` key is searched last and has no duplicates, so its values are not compared.
        let mut earlier = scan
            .registrations
            .iter()
            .take_while(|known| !known.place.as_bytes().starts_with(b"HKLM"));
        if registration.omission.is_some() || !earlier.any(is_same) {
            scan.registrations.push(registration);
        }
    }
}

/// An empty scan, with a note if elevation makes the loader ignore this variable.
fn with_note_on(list: Variable) -> Scan {
    let is_ignored = variable(list.c_name()).is_some() && is_elevated();
    let note =
        is_ignored.then(|| Searched { path: list.name().into(), problem: Some(Problem::Elevated) });
    Scan { searched: Vec::from_iter(note), registrations: Vec::new() }
}

fn of_value(key: &str, value: &Value) -> Registration {
    let omission = value.number.is_none().then(|| Defect::NotANumber.into());
    Registration { omission, ..registration(key, value.name.as_bytes()) }
}

fn vendors() -> Result<Vec<Registration>, Problem> {
    let describe = |value: &Value| match value.number {
        Some(1..) => {
            Registration { omission: Some(Omission::TurnedOff), ..of_value(VENDORS_KEY, value) }
        }
        _ => of_value(VENDORS_KEY, value),
    };
    Ok(Key::open(VENDORS_KEY)?.values().iter().map(describe).collect())
}

/// A value's number is its priority, and the lowest is nearest the driver.
fn layers() -> Result<Vec<Registration>, Problem> {
    let values = Key::open(LAYERS_KEY)?.values();
    let registrations = values.iter().map(|value| of_value(LAYERS_KEY, value)).collect();
    Ok(sorted_by(registrations, &|_, a, b| values[a].number.cmp(&values[b].number)))
}

pub fn registered_drivers(_: &Settings) -> Scan {
    let mut scan = with_note_on(Variable::Filenames);
    let by_adapter = adapters::drivers(driver_value()).map(|drivers| {
        let drivers = dxgi::in_order(drivers);
        let place = |index| format!("display adapter {index}");
        drivers
            .iter()
            .enumerate()
            .map(|(index, driver)| registration(&place(index), driver.library.as_bytes()))
            .collect()
    });
    search(&mut scan, "the graphics kernel", by_adapter);
    let by_device = devices::displays().map(|displays| {
        let named = |display: &devices::Display| {
            Some(registration(&display.id, display.library.as_ref()?.as_bytes()))
        };
        displays.iter().filter_map(named).collect()
    });
    search(&mut scan, "the display devices", by_device);
    let packaged =
        package::driver().map(|library| vec![registration(package::FAMILY, library.as_bytes())]);
    search(&mut scan, package::FAMILY, packaged);
    search(&mut scan, VENDORS_KEY, vendors());
    scan
}

pub fn registered_layers(_: &Settings) -> Scan {
    let mut scan = with_note_on(Variable::Layers);
    if variable(PROBE_VARIABLE).is_none() {
        search(&mut scan, LAYERS_KEY, layers());
    }
    // The tool cannot name its layer to an elevated process. A DLL in the loader's own
    // folder is as trustworthy as the loader.
    if variable(INSPECTION_VARIABLE).is_some() && is_elevated() {
        let layer = library::own_file().map(|own| paths::sibling(&own, INSPECTION_LAYER));
        scan.registrations
            .extend(layer.map(|layer| registration("the loader's folder", layer.as_bytes())));
    }
    scan
}
