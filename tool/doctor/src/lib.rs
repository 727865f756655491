//! `ocl-loader doctor`: finds out why an OpenCL device is missing, and what cures that.
//!
//! The doctor never loads a driver itself. It starts probes (the crate `ocl-loader-probe`), which
//! are child processes that may crash or hang, and compares what they saw. Its result is a list of
//! findings, each with a verdict, evidence and, where one is known, a shell command as the fix.
//! It changes nothing on the machine.
//!
//! For example, a driver has no device and `CUDA_VISIBLE_DEVICES` is set. The doctor probes the
//! driver again without the variable, and blames it only if the device then appears.
//!
//! [`examine`] is the way in. From there:
//!
//! - `entries` judges each driver and layer, and `clash` the drivers that only fail together;
//! - `other_loader` compares our loader with the one that programs get;
//! - `choices` reports the devices that the user's choice hides;
//! - `program` is `doctor -- PROGRAM`, which watches one program in place of the machine;
//! - `findings` has the types of the result, and `report` prints it;
//! - [`knowledge`] has the facts about vendors and sandboxes, as tables;
//! - `system` states what `unix` and `windows` each supply.

mod choices;
mod clash;
mod entries;
mod findings;
pub mod knowledge;
mod other_loader;
mod program;
mod report;
mod system;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{copies, examine_library};

use crate::knowledge::{DRIVERS, RUSTICL_VARIABLE};
use crate::system::{Native, System};
use anyhow::Result;
use entries::Examination;
use findings::Finding;
use ocl_loader_discovery::choice::Choice;
use ocl_loader_os::Variable;
use ocl_loader_probe::Prober;
use ocl_loader_probe::setup::{self, Setup};
use ocl_loader_probe::survey::beside_other_loader;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::{View, count_devices};
use ocl_loader_terminal::output;
use report::{Report, Summary};
use std::collections::BTreeMap;
use std::ffi::OsString;

fn variables_in_effect() -> BTreeMap<&'static str, String> {
    let ours = Variable::ALL
        .iter()
        .filter(|variable| !setup::is_general(**variable))
        .map(|variable| variable.name());
    let filters = || DRIVERS.iter().flat_map(|driver| driver.filters).copied();
    let names = ours
        .chain(filters())
        .chain(Native::SEARCH_VARIABLES.iter().copied())
        .chain([RUSTICL_VARIABLE]);
    let values = names.filter_map(|name| Some((name, std::env::var_os(name)?)));
    // An empty variable is shown too, since an empty filter may hide every device.
    let in_effect =
        values.filter(|(name, value)| !value.is_empty() || filters().any(|filter| filter == *name));
    in_effect.map(|(name, value)| (name, value.to_string_lossy().into())).collect()
}

/// For a machine on which nothing is broken, and yet programs get no device.
fn nothing_usable(drivers: &[Finding]) -> Finding {
    let finding = Finding::problem(Verdict::NothingUsable, "programs get no device");
    match drivers.iter().find_map(|driver| driver.name.as_ref().zip(driver.fix.clone())) {
        Some((name, fix)) => finding.detail(format_args!("see the note on {name}")).fix(fix),
        None => Native::install_advice(finding.detail("the notes say why each driver gives none")),
    }
}

fn examine_machine(setup: &Setup, required: Option<&Choice>, prober: &Prober) -> Result<Report> {
    let ((examination, mut drivers), other) = beside_other_loader(setup, prober, || {
        let examination = Examination::run(setup, prober)?;
        let findings = examination.findings()?;
        Ok((examination, findings))
    })?;
    let (survey, layers) = (&examination.survey, drivers.split_off(setup.layers.start));
    drivers.extend(Native::unregistered(setup, &survey.trial, prober)?);
    let view = View::new(setup, &survey.trial);
    let seen = view.seen();
    // The platforms that programs get, on whichever loader is theirs.
    let got = other.as_ref().map_or(&seen, |other| &other.platforms);

    let mut general = Native::places(setup, got, prober)?;
    if count_devices(got) == 0 {
        general.extend(Native::no_entries(setup));
    }
    // A driver that crashes or hangs does so on any loader, so a comparison would add nothing.
    if survey.deaths.is_empty() {
        if let Some(other) = &other {
            general.extend(other_loader::compare(setup, &survey.trial, &seen, other, prober)?);
        }
    }
    general.extend(Native::unused_gpus(&examination.coverage, &drivers));
    general.extend(examination.same_platforms());
    general.extend(choices::examine(setup, &survey.trial, &view, &seen));
    if let Some(required) = required {
        general.extend(choices::require(required, &survey.trial, &view, got));
    }

    let loader = other_loader::in_effect(setup);
    let mut problems = general
        .iter()
        .chain(&drivers)
        .chain(&layers)
        .chain([&loader])
        .filter(|finding| finding.is_problem())
        .count();
    if problems == 0 && count_devices(got) == 0 {
        general.push(nothing_usable(&drivers));
        problems += 1;
    }
    let has_gpu = got.iter().flat_map(|platform| &platform.devices).any(|device| device.is_gpu());
    // A container is often given no GPU on purpose, so there it takes a problem too.
    general.extend(Native::sandboxes(|around| {
        if around.shares_bus { problems > 0 && !has_gpu } else { problems > 0 || !has_gpu }
    }));
    let summary = Summary {
        healthy: count_devices(got) > 0 && problems == 0,
        devices: count_devices(got),
        problems,
        unregistered: drivers
            .iter()
            .filter(|finding| finding.verdict == Verdict::Unregistered && finding.fix.is_some())
            .count(),
        fatal: !survey.deaths.is_empty()
            || other.as_ref().is_some_and(|other| other.death.is_some()),
    };
    Ok(Report {
        loader,
        variables: variables_in_effect(),
        setup: general,
        drivers,
        layers,
        platforms: view.to_json(&seen),
        summary,
    })
}

pub struct Options {
    pub run_kernel: bool,
    /// Selectors that must each match a device.
    pub require: Option<OsString>,
    pub json: bool,
    /// A program to report on, with its arguments. If empty, the report is on the machine.
    pub command: Vec<OsString>,
}

pub fn examine(options: Options, prober: &Prober) -> Result<i32> {
    if !options.command.is_empty() {
        return program::examine(&options.command, options.json, prober);
    }
    let setup = Setup::for_programs(prober)?;
    let required = options.require.as_deref().map(|list| setup.parse_choice(list)).transpose()?;
    let mut prober = prober.with_kernel(options.run_kernel);
    // A kernel from a cache would hide a compiler that has stopped working.
    prober.kernel_variables.extend(DRIVERS.iter().filter_map(|driver| driver.fresh_build));
    let report = examine_machine(&setup, required.as_ref(), &prober)?;
    if options.json { output::json(&report) } else { report.page().print() }?;
    Ok((!report.summary.healthy).into())
}
