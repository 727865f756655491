//! The log, and the two hints that are given without being asked for.

#![forbid(unsafe_code)]

use log::{Level, LevelFilter};
use ocl_loader_discovery::folders::{Problem, Role};
use ocl_loader_discovery::prelude::*;
use ocl_loader_discovery::{Event, Plan, Platform, Printable, Settings, Variable, Verdict, os};

struct Stderr;

impl log::Log for Stderr {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let label = match record.level() {
            Level::Error => "",
            Level::Warn => "warning: ",
            Level::Info => "info: ",
            Level::Debug | Level::Trace => "debug: ",
        };
        os::write_stderr(
            format!("ocl-loader: {label}{}\n", Printable(&record.args().to_string())).as_bytes(),
        );
    }

    fn flush(&self) {}
}

/// Hints are logged as errors, which is the default level.
pub fn configure(settings: &Settings) {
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
    // This fails only in a forked child that starts over, where the logger is already set.
    let _ = log::set_logger(&Stderr);
    log::set_max_level(level);
    if let Some(Err(_)) = asked {
        log::warn!("OCL_ICD_LOG is not one of off, warn, info and debug; using warn");
    }
}

/// Logs what happens to a plan's entries, and remembers why none may be left.
pub struct Reporter<'a> {
    plan: &'a Plan,
    first_fault: Option<String>,
    deselected_by: Option<Variable>,
}

impl<'a> Reporter<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        for folder in &plan.folders {
            let path = folder.path.display();
            match (&folder.problem, folder.role) {
                (None, _) => log::debug!("{path}: searched"),
                (Some(problem @ Problem::Missing), Role::User | Role::Prefix | Role::System) => {
                    log::debug!("{path}: {problem}");
                }
                (Some(problem), _) => log::warn!("{path}: {problem}"),
            }
        }
        Self { plan, first_fault: None, deselected_by: None }
    }

    pub fn report(&mut self, index: usize, event: Event) {
        let Some(entry) = self.plan.entries.get(index) else { return };
        match event {
            Event::Begins(stage) => log::info!("{entry}: {stage}..."),
            Event::Found(_) => {}
            Event::Concluded(verdict) => {
                let level = match verdict {
                    Verdict::Loaded { skipped, .. } if !skipped.is_empty() => Level::Warn,
                    Verdict::Empty | Verdict::NoPlatform => Level::Warn,
                    _ if verdict.is_fault() => Level::Warn,
                    _ => Level::Info,
                };
                log::log!(level, "{entry}: {verdict}");
                if let Verdict::Deselected(variable) = verdict {
                    self.deselected_by.get_or_insert(*variable);
                } else if verdict.is_fault() {
                    self.first_fault.get_or_insert_with(|| format!("{entry}: {verdict}"));
                }
            }
        }
    }

    pub fn explain_no_platform(&self, settings: &Settings) {
        match (&self.first_fault, self.deselected_by) {
            (Some(fault), _) if os::stderr_is_terminal() => {
                log::error!("no OpenCL platform: {fault} (run `ocl-loader doctor`)");
            }
            (_, Some(variable)) => hint_nothing_left(settings, variable),
            _ => log::warn!("no OpenCL platform was found"),
        }
    }
}

pub fn hint_nothing_left(settings: &Settings, variable: Variable) {
    let value = String::from_utf8_lossy(settings.get(variable).unwrap_or_default());
    log::error!("{}={value} leaves no OpenCL device (run `ocl-loader doctor`)", variable.name());
}

pub fn describe(visible: &[&Platform], settings: &Settings) {
    if settings.default_platform().is_none_or(|index| index >= visible.len()) {
        log::warn!(
            "OCL_ICD_DEFAULT_PLATFORM is not an index below {}, so there is no default",
            visible.len()
        );
    }
    for (index, platform) in visible.iter().enumerate() {
        log::debug!(
            "platform {index}: {}, cl_khr_icd {}",
            platform.name(),
            if platform.is_icd2 { 2 } else { 1 }
        );
    }
}
