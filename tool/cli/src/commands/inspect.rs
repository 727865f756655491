//! `check`, `trace` and `profile`, and how any command readies a program to run under the layer.

use super::{launches, run};
use crate::arguments::{
    CheckOptions, InspectOptions, ProfileOptions, ProgramOptions, TraceOptions,
};
use anyhow::Result;
use ocl_loader_os::{Variable, obeys};
use ocl_loader_probe::Prober;
use ocl_loader_process::installation;
use ocl_loader_report as report;
use std::process::Command;

pub fn under_layer(options: &ProgramOptions, prober: &Prober) -> Result<Command> {
    let mut command = run::prepare(&options.run, prober)?;
    let layer = installation::inspection_layer()?;
    // Where no variable can name the layer, our loader takes it from its own folder.
    if obeys(Variable::Layers) || options.own_loader {
        run::add_layer(&mut command, &layer)?;
    }
    if !options.own_loader {
        run::put_loader_first(&mut command)?;
    }
    Ok(command)
}

pub fn prepare(options: InspectOptions, prober: &Prober) -> Result<ocl_loader_session::Options> {
    let InspectOptions { output, json, program } = options;
    Ok(ocl_loader_session::Options { command: under_layer(&program, prober)?, output, json })
}

pub fn check(options: CheckOptions, prober: &Prober) -> Result<i32> {
    let CheckOptions {
        suppressions,
        write_suppressions,
        strict,
        all,
        sarif,
        stops,
        report_every,
        deep,
        inspect,
    } = options;
    let (deep, every) = (launches::deep(deep, prober)?, report_every);
    let own = report::CheckOptions {
        suppressions,
        write_suppressions,
        is_strict: strict,
        shows_all: all,
        sarif,
        stops,
        every,
        deep,
    };
    report::check(prepare(inspect, prober)?, own)
}

pub fn trace(options: TraceOptions, prober: &Prober) -> Result<i32> {
    report::trace(prepare(options.inspect, prober)?, &options.only, options.failed)
}

pub fn profile(options: ProfileOptions, prober: &Prober) -> Result<i32> {
    report::profile(prepare(options.inspect, prober)?, options.timeline, options.report_every)
}
