//! Drivers and layers as Windows registers them. There are four ways to a driver.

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
    INSPECTION_VARIABLE, Omission, Origin, Record, Register, Settings, Variable, sorted_by,
};

pub const VENDORS_KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
pub const LAYERS_KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Layers";
pub const INSPECTION_LAYER: &str = "ocl_inspect.dll";
/// The tool's probe starts the layers itself, on top of us.
pub const PROBE_VARIABLE: &core::ffi::CStr = c"OCL_LOADER_PROBE";

/// The value in which a display driver names its OpenCL library.
fn driver_value() -> &'static str {
    if is_wow64() { "OpenCLDriverNameWow" } else { "OpenCLDriverName" }
}

/// Windows' own order says which GPU the user prefers, so every record is pinned.
fn record(place: &str, library: &[u8]) -> Record {
    let record = Record::of_library(paths::typed(library), Variable::Filenames);
    Record { origin: Origin::Stored, place: place.into(), ..record }
}

fn search(register: &mut Register, place: &str, found: Result<Vec<Record>, Problem>) {
    register.searched.push(Searched { path: place.into(), problem: found.as_ref().err().copied() });
    for record in found.unwrap_or_default() {
        // It is usual for several ways to lead to one library.
        let is_same = |known: &Record| match (&known.library, &record.library, &known.omission) {
            (Some(a), Some(b), None) => paths::is_same(a.as_bytes(), b.as_bytes()),
            _ => false,
        };
        // The `Vendors` key is searched last and has each name once, so its own values need no look.
        let mut earlier = register
            .records
            .iter()
            .take_while(|known| !known.place.as_bytes().starts_with(b"HKLM"));
        if record.omission.is_some() || !earlier.any(is_same) {
            register.records.push(record);
        }
    }
}

/// An empty register, with a note if elevation makes the loader ignore this variable.
fn with_note_on(list: Variable) -> Register {
    let is_ignored = variable(list.c_name()).is_some() && is_elevated();
    let note =
        is_ignored.then(|| Searched { path: list.name().into(), problem: Some(Problem::Elevated) });
    Register { searched: Vec::from_iter(note), records: Vec::new() }
}

fn of_value(key: &str, value: &Value) -> Record {
    let omission = value.number.is_none().then(|| Defect::NotANumber.into());
    Record { omission, ..record(key, value.name.as_bytes()) }
}

fn vendors() -> Result<Vec<Record>, Problem> {
    let describe = |value: &Value| match value.number {
        Some(1..) => Record { omission: Some(Omission::TurnedOff), ..of_value(VENDORS_KEY, value) },
        _ => of_value(VENDORS_KEY, value),
    };
    Ok(Key::open(VENDORS_KEY)?.values().iter().map(describe).collect())
}

/// A value's number is its priority, and the lowest is nearest the driver.
fn layers() -> Result<Vec<Record>, Problem> {
    let values = Key::open(LAYERS_KEY)?.values();
    let records = values.iter().map(|value| of_value(LAYERS_KEY, value)).collect();
    Ok(sorted_by(records, &|_, a, b| values[a].number.cmp(&values[b].number)))
}

pub fn registered_drivers(_: &Settings) -> Register {
    let mut register = with_note_on(Variable::Filenames);
    let by_adapter = adapters::drivers(driver_value()).map(|drivers| {
        let drivers = dxgi::in_order(drivers);
        let place = |index| format!("display adapter {index}");
        drivers
            .iter()
            .enumerate()
            .map(|(index, driver)| record(&place(index), driver.library.as_bytes()))
            .collect()
    });
    search(&mut register, "the graphics kernel", by_adapter);
    let by_device = devices::displays().map(|displays| {
        let named = |display: &devices::Display| {
            Some(record(&display.id, display.library.as_ref()?.as_bytes()))
        };
        displays.iter().filter_map(named).collect()
    });
    search(&mut register, "the display devices", by_device);
    let packaged =
        package::driver().map(|library| vec![record(package::FAMILY, library.as_bytes())]);
    search(&mut register, package::FAMILY, packaged);
    search(&mut register, VENDORS_KEY, vendors());
    register
}

pub fn registered_layers(_: &Settings) -> Register {
    let mut register = with_note_on(Variable::Layers);
    if variable(PROBE_VARIABLE).is_none() {
        search(&mut register, LAYERS_KEY, layers());
    }
    // The tool cannot name its layer to an elevated process. A DLL in the loader's own
    // folder is as trustworthy as the loader.
    if variable(INSPECTION_VARIABLE).is_some() && is_elevated() {
        let layer = library::own_file().map(|own| paths::sibling(&own, INSPECTION_LAYER));
        register.records.extend(layer.map(|layer| record("the loader's folder", layer.as_bytes())));
    }
    register
}
