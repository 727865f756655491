//! Logs start-up. The `Error` level is on by default, and is kept for hints on why a program has no
//! device.

#![forbid(unsafe_code)]

use crate::opening::Event;
use crate::plan::Plan;
use crate::platform::Platform;
use crate::status::LoadStatus;
use core::fmt;
use log::{Level, LevelFilter};
use ocl_loader_os::prelude::*;
use ocl_loader_os::{Omission, Settings, Variable, stderr_is_terminal};

/// Every line of the log passes here, since each use of the `log` macros adds 200 bytes.
#[inline(never)]
pub(crate) fn write_log(level: log::Level, line: fmt::Arguments) {
    log::log!(level, "{line}");
}

macro_rules! log_line {
    ($level:expr, $($line:tt)*) => { $crate::report::write_log($level, format_args!($($line)*)) };
}

pub(crate) use log_line;

/// Logs what happens to each entry, and remembers the likely cause in case no platform is found.
pub struct Reporter<'a> {
    plan: &'a Plan,
    first_fault: Option<String>,
    deselected_by: Option<Variable>,
}

impl<'a> Reporter<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        for place in &plan.searched {
            log_line!(if place.is_at_fault() { Level::Warn } else { Level::Debug }, "{place}");
        }
        Self { plan, first_fault: None, deselected_by: None }
    }

    pub fn report(&mut self, index: usize, event: Event) {
        let Some(entry) = self.plan.entries.get(index).map(|entry| &entry.registration) else {
            return;
        };
        match event {
            Event::Begins(stage) => log_line!(Level::Info, "{entry}: {stage}..."),
            Event::Found(_) => {}
            Event::Concluded(status) => {
                let level = match status {
                    LoadStatus::Loaded { skipped, .. } if !skipped.is_empty() => Level::Warn,
                    LoadStatus::Omitted(Omission::TurnedOff) | LoadStatus::NoPlatform => {
                        Level::Warn
                    }
                    _ if status.is_fault() => Level::Warn,
                    _ => Level::Info,
                };
                log_line!(level, "{entry}: {status}");
                if let LoadStatus::Deselected(variable) = status {
                    self.deselected_by.get_or_insert(*variable);
                } else if status.is_fault() {
                    self.first_fault.get_or_insert_with(|| format!("{entry}: {status}"));
                }
            }
        }
    }

    pub fn explain_no_platform(&self, settings: &Settings) {
        match (&self.first_fault, self.deselected_by) {
            (Some(fault), _) if stderr_is_terminal() => {
                log_line!(Level::Error, "no OpenCL platform: {fault} (run `ocl-loader doctor`)");
            }
            (_, Some(variable)) => {
                let value = String::from_utf8_lossy(settings.get(variable).unwrap_or_default());
                log_line!(
                    Level::Error,
                    "{}={value} leaves no OpenCL device (run `ocl-loader doctor`)",
                    variable.name()
                );
            }
            _ => log_line!(Level::Warn, "no OpenCL platform was found"),
        }
    }
}

pub fn describe(visible: &[&Platform], settings: &Settings) {
    if settings.default_platform().is_none_or(|index| index >= visible.len()) {
        log_line!(
            Level::Warn,
            "OCL_ICD_DEFAULT_PLATFORM is not an index below {}, so there is no default",
            visible.len()
        );
    }
    // Each name takes two calls into the driver, which are wasted if nobody reads the line.
    if log::max_level() < Level::Debug {
        return;
    }
    for (index, platform) in visible.iter().enumerate() {
        log_line!(
            Level::Debug,
            "platform {index}: {}, cl_khr_icd {}",
            platform.name(),
            if platform.is_icd2 { 2 } else { 1 }
        );
    }
}

pub fn set_level(settings: &Settings) {
    let debug_bits = settings.word(Variable::Debug).and_then(|bits| bits.parse::<u32>().ok());
    let asked = settings.word(Variable::Log).map(str::parse::<LevelFilter>);
    let level = match (&asked, debug_bits.unwrap_or(0)) {
        (Some(level), _) => *level.as_ref().unwrap_or(&LevelFilter::Warn),
        _ if settings.is_true(Variable::Trace) => LevelFilter::Debug,
        (None, 0) => LevelFilter::Error,
        (None, 1) => LevelFilter::Warn,
        (None, 2 | 3) => LevelFilter::Info,
        (None, _) => LevelFilter::Debug,
    };
    log::set_max_level(level);
    if let Some(Err(_)) = asked {
        log_line!(Level::Warn, "OCL_ICD_LOG is not one of off, warn, info and debug; using warn");
    }
}
