//! `capture`, `replay` and `compare`, and the options of `check` that save launches.

use super::inspect;
use crate::arguments::InspectOptions;
use crate::launch_arguments::{CaptureOptions, CompareOptions, DeepOptions, ReplayOptions};
use anyhow::{Result, ensure};
use ocl_loader_launches as launches;
use ocl_loader_probe::Prober;

pub fn capture(options: CaptureOptions, prober: &Prober) -> Result<i32> {
    let CaptureOptions { output: folder, sampling, report, json, program } = options;
    let program = inspect::prepare(InspectOptions { output: report, json, program }, prober)?;
    launches::capture(
        program,
        launches::CaptureOptions { folder, sampling: sampling.with_patience(prober.timeout) },
    )
}

pub fn replay(options: ReplayOptions, prober: &Prober) -> i32 {
    let ReplayOptions {
        folder,
        devices,
        repeat,
        check,
        build_options,
        types,
        tolerance,
        timeout,
        json,
    } = options;
    let (tolerance, timeout) = (tolerance.into(), timeout.replay_timeout);
    let options = launches::ReplayOptions {
        folder,
        devices,
        repeat,
        checks: check,
        build_options,
        types: types.types,
        tolerance,
        timeout,
        json,
    };
    launches::replay(options, prober)
}

pub fn compare(options: CompareOptions, prober: &Prober) -> Result<i32> {
    let CompareOptions { with, save, tolerance, sampling, timeout, inspect } = options;
    let (tolerance, timeout, sampling) =
        (tolerance.into(), timeout.replay_timeout, sampling.with_patience(prober.timeout));
    launches::compare(
        inspect::prepare(inspect, prober)?,
        launches::CompareOptions { with, save, tolerance, timeout, sampling },
        prober,
    )
}

pub fn deep(
    DeepOptions { deep, nan, sampling, timeout }: DeepOptions,
    prober: &Prober,
) -> Result<launches::DeepOptions> {
    ensure!(
        deep || nan || !sampling.is_selective(),
        "--kernel, --launch, --every and --type need --deep or --nan"
    );
    let (timeout, sampling) = (timeout.replay_timeout, sampling.with_patience(prober.timeout));
    Ok(launches::DeepOptions { replays: deep, finds_nan: nan, timeout, sampling })
}
