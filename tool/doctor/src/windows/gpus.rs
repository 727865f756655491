//! Compares the machine's display devices with the devices that its drivers show.

use crate::findings::{Finding, Status};
use crate::knowledge::{self, Vendor};
use ocl_loader_os::is_same_program;
use ocl_loader_os::windows::sources::devices::{self, Display};
use ocl_loader_probe::Device;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::paths::loader_path;
use std::path::Path;

/// Device Manager's codes.
const NEEDS_RESTART: u32 = 14;
const DISABLED: u32 = 22;

pub struct Coverage {
    /// The GPUs that no driver shows.
    unused: Vec<(Display, &'static Vendor)>,
}

fn vendor_of(display: &Display) -> Option<&'static Vendor> {
    let digits = display.id.strip_prefix(r"PCI\VEN_")?.get(..4)?;
    knowledge::vendor(u16::from_str_radix(digits, 16).ok()?).filter(|vendor| vendor.is_gpu)
}

/// Whether this display device has registered this driver.
fn has_registered(display: &Display, library: &Path) -> bool {
    let library = loader_path(library);
    display.library.as_ref().is_some_and(|own| is_same_program(own.as_bytes(), library.as_bytes()))
}

impl Coverage {
    /// Takes each driver's library with its devices.
    pub fn of(drivers: &[(&Path, Vec<&Device>)]) -> Self {
        // Two drivers may show one GPU, so each vendor gets the count of the one that shows most.
        let shown = |vendor: &Vendor| {
            let is_its =
                |device: &&&Device| device.is_gpu() && device.vendor_id == Some(vendor.id.into());
            drivers
                .iter()
                .map(|(_, devices)| devices.iter().filter(is_its).count())
                .max()
                .unwrap_or(0)
        };
        let mut displays = devices::displays().unwrap_or_default();
        displays.sort_by_key(|display| (display.problem.is_some(), display.library.is_none()));
        let (mut met, mut unused) = (Vec::new(), Vec::new());
        for display in displays {
            let Some(vendor) = vendor_of(&display) else { continue };
            met.push(vendor.id);
            if met.iter().filter(|id| **id == vendor.id).count() > shown(vendor) {
                unused.push((display, vendor));
            }
        }
        Self { unused }
    }

    /// Makes the finding a problem if a working but unused GPU has registered this driver.
    pub fn with_owner(&self, library: &Path, finding: Finding) -> Finding {
        match self
            .unused
            .iter()
            .find(|(display, _)| display.problem.is_none() && has_registered(display, library))
        {
            Some((display, _)) => finding
                .with_status(Status::Problem)
                .detail(format_args!("it came with the display driver of the {}", display.name)),
            None => finding,
        }
    }

    /// Findings on the unused GPUs that none of the drivers' findings accounts for.
    pub fn findings(&self, drivers: &[Finding]) -> Vec<Finding> {
        let describe = |(display, vendor): &(Display, &Vendor)| {
            let gpu = format!("the {} \"{}\"", vendor.hardware, display.name);
            let own = drivers.iter().find(|driver| {
                driver
                    .library
                    .as_ref()
                    .is_some_and(|library| has_registered(display, library.as_ref()))
            });
            let finding = match (display.problem, own) {
                (Some(DISABLED), _) => Finding::note(
                    Verdict::DeviceProblem,
                    format_args!("{gpu} is disabled in Device Manager"),
                ),
                (Some(NEEDS_RESTART), _) => Finding::problem(
                    Verdict::DeviceProblem,
                    format_args!("{gpu} has a new driver, and needs a restart"),
                ),
                (Some(code), _) => Finding::problem(
                    Verdict::DeviceProblem,
                    format_args!("Device Manager reports code {code} for {gpu}"),
                ),
                (None, Some(own)) if own.is_problem() || own.verdict == Verdict::Deselected => {
                    return None;
                }
                (None, Some(_)) => {
                    Finding::problem(Verdict::UnusedGpu, format_args!("no driver shows {gpu}"))
                }
                (None, None) => Finding::problem(
                    Verdict::NoDriver,
                    format_args!("{gpu} has a display driver that names no OpenCL driver"),
                )
                .detail("install the display driver from the GPU's vendor"),
            };
            Some(Finding { file: Some(display.id.clone()), ..finding })
        };
        self.unused.iter().filter_map(describe).collect()
    }
}
