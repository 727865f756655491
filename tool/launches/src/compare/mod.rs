//! `ocl-loader compare`.

mod report;

use super::collector::{Collector, Saved, ensure_not_stopped};
use super::{Passed, Sampling, Tolerance, devices};
use crate::deep::turn_caches_off;
use crate::types::{ask_for_types, save_types};
use anyhow::{Result, bail};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::encode;
use ocl_loader_capture::format::Device;
use ocl_loader_probe::Prober;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::judge::{Comparison, Judge, Target, Verdict};
use ocl_loader_replay::{Failure, Runner, oclgrind};
use ocl_loader_session::Options;
use ocl_loader_session::Session;
use ocl_loader_session::sink::Sink;
use ocl_loader_session::symbols::Symbols;
use ocl_loader_terminal::output::{self, Progress};
use ocl_loader_wire::Mode;
use ocl_loader_wire::launches::Selection;
use report::{Conclusion, Findings, Mismatch, Report};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

const NO_SECOND_DRIVER: &str = "there is no second driver to compare with; install one that runs \
    on the CPU, such as PoCL (pocl-opencl-icd), Intel's CPU runtime or Oclgrind, or name a device with --with";

const ONLY_A_SIMULATOR: &str = "no other driver has a device, so launches are compared on Oclgrind, \
    a simulator that may need minutes for each; if you have one, `ocl-loader doctor` says why it is missing";

pub struct CompareOptions {
    pub with: Option<OsString>,
    /// Where the first launch that differs is saved.
    pub save: PathBuf,
    pub tolerance: Tolerance,
    pub timeout: Duration,
    pub sampling: Sampling,
}

struct Comparer<'a> {
    options: &'a CompareOptions,
    /// Sees the devices that the program saw.
    own: Runner,
    /// Sees the devices from which the second one is chosen.
    other: Runner,
    symbols: Symbols,
    findings: Findings,
}

/// Called before the program runs, so that a missing second device costs the user no wait.
fn second_runner(options: &CompareOptions, prober: &Prober) -> Result<Runner> {
    if let Some(list) = &options.with {
        return devices::start_on("--with", list, options.timeout, prober);
    }
    let runner = devices::start(Vec::new(), options.timeout)?;
    if runner.devices.iter().any(|device| device.platform != runner.devices[0].platform) {
        return Ok(runner);
    }
    match oclgrind::as_only_driver() {
        Some(variables)
            if runner.devices.iter().all(|device| device.platform != oclgrind::PLATFORM) =>
        {
            let mut simulator = Runner::start(variables, options.timeout)?;
            simulator.drivers_not_loaded = runner.drivers_not_loaded;
            Ok(simulator)
        }
        _ => bail!(NO_SECOND_DRIVER),
    }
}

/// Copies the launch out of the temporary folder, and adds its reproducer.
fn save(folder: &Folder, parent: &Path) -> Result<PathBuf> {
    let launch = &folder.launch;
    encode::create_folder(parent, true)?;
    let path =
        encode::new_folder(parent, launch.kernel.as_deref().unwrap_or_default(), launch.number)?;
    let copy = || {
        encode::copy_folder(&folder.path, &path)?;
        let as_saved = Folder::open(&path)?.launch;
        save_types(&Folder { path: path.clone(), launch: launch.clone() }, &as_saved)
    };
    if let Err(error) = copy() {
        _ = std::fs::remove_dir_all(&path);
        return Err(error);
    }
    Ok(path)
}

fn save_or_warn(folder: &Folder, parent: &Path) -> Option<String> {
    match save(folder, parent) {
        Ok(copy) => Some(copy.to_string_lossy().into()),
        Err(error) => {
            output::error(format_args!(
                "cannot save the launch in {}: {error:#}",
                parent.display()
            ));
            None
        }
    }
}

impl Comparer<'_> {
    /// Prefers a device of another driver. A simulator comes last, since it is slow.
    fn second_device(&self, first: &Device) -> Option<usize> {
        let devices = self.other.devices.iter().enumerate();
        let allowed = devices
            .filter(|(_, device)| self.options.with.is_some() || device.platform != first.platform);
        let rank = |device: &Device| {
            (
                device == first,
                device.platform == first.platform,
                device.platform == oclgrind::PLATFORM,
            )
        };
        Some(allowed.min_by_key(|(_, device)| rank(device))?.0)
    }

    /// The index of the second device, which the report is to name.
    fn choose_second(&mut self, first: &Device) -> Result<usize, Failure> {
        let second = self.second_device(first).ok_or(Failure::because(NO_SECOND_DRIVER))?;
        let with = &self.other.devices[second];
        self.findings.is_on_same_device |= with == first;
        if !self.findings.with.contains(with) {
            self.findings.with.push(with.clone());
            if self.options.with.is_none() && with.platform == oclgrind::PLATFORM {
                output::warning(ONLY_A_SIMULATOR);
            }
        }
        Ok(second)
    }

    /// Adds the launch to the findings, or else says why it cannot be compared.
    fn compare(&mut self, saved: &Saved, folder: &mut Folder) -> Result<(), Failure> {
        ensure_not_stopped()?;
        if let Some(device) = self.own.find(&folder.launch.device) {
            ask_for_types(&mut self.own, device, folder);
        }
        let device = &folder.launch.device;
        let second = self.choose_second(device)?;
        let first = self.own.find(device).map(|device| Target { runner: &mut self.own, device });
        let judge = Judge::new(folder, self.options.tolerance)?;
        let verdict =
            judge.between_devices(first, Target { runner: &mut self.other, device: second })?;
        let (comparison, failure) = match verdict {
            Verdict::Compared(comparison) => (comparison, None),
            Verdict::Crashes(failure) => (Comparison::default(), Some(failure)),
        };

        let findings = &mut self.findings;
        let is_certain = comparison.differs() || failure.is_some();
        let mismatches = if is_certain {
            findings.differing_launches += 1;
            &mut findings.differing
        } else if !comparison.disagreements.is_empty() {
            findings.undecided_launches += 1;
            &mut findings.undecided
        } else if comparison.is_identical {
            findings.identical += 1;
            return Ok(());
        } else {
            findings.within_tolerance += 1;
            return Ok(());
        };
        if mismatches.iter().any(|known| known.kernel == saved.name()) {
            return Ok(());
        }
        let is_saved = is_certain && mismatches.is_empty();
        mismatches.push(Mismatch {
            kernel: saved.name().into(),
            launch: saved.number,
            stack: self.symbols.stack(&saved.frames),
            device: device.clone(),
            with: self.other.devices[second].clone(),
            differences: comparison.disagreements,
            imprecise: judge.freedoms.imprecise(),
            failure,
            folder: if is_saved { save_or_warn(folder, &self.options.save) } else { None },
            unfollowed_includes: folder.unfollowed_includes(),
        });
        Ok(())
    }
}

pub fn compare(mut options: Options, own: CompareOptions, prober: &Prober) -> Result<i32> {
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    // Status 1 would say that a kernel differs.
    let Ok(mut other) =
        second_runner(&own, prober).inspect_err(|error| output::error(format_args!("{error:#}")))
    else {
        return Ok(2);
    };
    // A session waits until all of the tool's children have ended, which would include this worker.
    other.end_worker();
    let (scratch, program_devices) = (Scratch::swept()?, devices::of_program(&options.command));
    own.sampling.settings(&scratch.0, Selection::Sample).pass_to(&mut options.command);
    turn_caches_off(&mut options.command);
    let mut collector = Collector::new(&scratch.0, &own.sampling.kernels);
    let mut outcome = match Session::prepare(options.command, Mode::Capture)?.run(&mut collector) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };

    outcome.drivers_not_loaded.extend(other.drivers_not_loaded.iter().cloned());
    let (mut launches, mut progress) = (collector.take(), Progress::default());
    let findings = Findings {
        tolerance: own.tolerance,
        not_compared: collector.omissions,
        unmatched_kernels: collector.unmatched_kernels,
        ..Findings::default()
    };
    let first = Runner::start(program_devices, own.timeout)?;
    let mut comparer =
        Comparer { options: &own, own: first, other, symbols: Symbols::default(), findings };
    let all = launches.len();
    for (index, (saved, folder)) in launches.iter_mut().enumerate() {
        let number = index + 1;
        progress.show(&format!("Comparing launch {number} of {all}: {}...", saved.name()));
        if let Err(failure) = comparer.compare(saved, folder) {
            comparer.findings.not_compared.add_failure(saved, failure);
        }
    }
    drop(progress);

    let report = Report::new(&comparer.findings, &outcome);
    sink.begin();
    if options.json {
        sink.json(&report)
    } else {
        sink.page(&report.page(&outcome))
    }
    let is_incomplete = report.verdict == Conclusion::Incomplete || sink.has_lost_output();
    Ok(outcome.exit_code(report.verdict == Conclusion::Different, is_incomplete))
}
