//! `ocl-loader compare`.

mod report;

use super::collector::{Collector, Saved};
use super::{Passed, Sampling, devices};
use anyhow::{Context, Result, bail};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Device;
use ocl_loader_capture::{encode, reproducer};
use ocl_loader_probe::Prober;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::judge::{self, Pair, Verdict};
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
    pub tolerance: f64,
    pub timeout: Duration,
    pub sampling: Sampling,
}

struct Comparer<'a> {
    options: &'a CompareOptions,
    /// Has the program's devices.
    own: Runner,
    /// Has those to choose the second from.
    other: Runner,
    symbols: Symbols,
    findings: Findings,
}

/// Fails before the program has run, where it is plain that there will be no second device.
fn second_runner(options: &CompareOptions, prober: &Prober) -> Result<Runner> {
    if let Some(list) = &options.with {
        return devices::start_on("--with", list, options.timeout, prober);
    }
    let runner = Runner::start(Vec::new(), options.timeout)?;
    if runner.devices.iter().any(|device| device.platform != runner.devices[0].platform) {
        return Ok(runner);
    }
    match oclgrind::as_only_driver() {
        Some(variables)
            if runner.devices.iter().all(|device| device.platform != oclgrind::PLATFORM) =>
        {
            Runner::start(variables, options.timeout)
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
        reproducer::write(&Folder::open(&path)?)
    };
    copy().inspect_err(|_| _ = std::fs::remove_dir_all(&path)).map(|()| path)
}

fn save_or_tell(folder: &Folder, parent: &Path) -> Option<String> {
    let copy = save(folder, parent)
        .with_context(|| format!("cannot save the launch in {}", parent.display()))
        .inspect_err(|error| output::error(format_args!("{error:#}")));
    Some(copy.ok()?.to_string_lossy().into())
}

impl Comparer<'_> {
    /// Another driver if there is one, and a simulator last, since that is slow.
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

    /// Gives the second device too.
    fn judge(&mut self, folder: &Folder) -> Result<(Verdict, Device), Failure> {
        let first = &folder.launch.device;
        let second = self.second_device(first).ok_or(Failure::because(NO_SECOND_DRIVER))?;
        let with = self.other.devices[second].clone();
        if !self.findings.with.contains(&with) {
            self.findings.with.push(with.clone());
            if self.options.with.is_none() && with.platform == oclgrind::PLATFORM {
                output::warning(ONLY_A_SIMULATOR);
            }
        }
        let pair = Pair {
            first: self.own.find(first).map(|device| (&mut self.own, device)),
            second: (&mut self.other, second),
        };
        Ok((judge::between_devices(folder, pair, self.options.tolerance)?, with))
    }

    fn compare(&mut self, saved: &Saved, folder: &Folder) {
        let judged = self.judge(folder);
        let findings = &mut self.findings;
        let (differences, failure, with) = match judged {
            Ok((Verdict::Identical, _)) => return findings.identical += 1,
            Ok((Verdict::WithinTolerance, _)) => return findings.within_tolerance += 1,
            Ok((Verdict::Differs(differences), with)) => (differences, None, with),
            Ok((Verdict::Crashes(failure), with)) => (Vec::new(), Some(failure), with),
            Err(failure) => return findings.not_compared.add_failure(saved, failure),
        };
        findings.differing_launches += 1;
        if findings.differing.iter().any(|known| known.kernel == saved.name()) {
            return;
        }
        let is_first = findings.differing.is_empty();
        let copy = is_first.then(|| save_or_tell(folder, &self.options.save)).flatten();
        findings.differing.push(Mismatch {
            kernel: saved.name().into(),
            launch: saved.number,
            stack: self.symbols.stack(&saved.frames),
            device: folder.launch.device.clone(),
            with,
            differences,
            failure,
            folder: copy,
            unfollowed_includes: folder.unfollowed_includes(),
        });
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
    // A session waits for all of the tool's children.
    other.end_worker();
    let (scratch, program_devices) = (Scratch::swept()?, devices::of_program(&options.command));
    own.sampling.settings(&scratch.0, Selection::Sample).pass_to(&mut options.command);
    let mut collector = Collector::new(&scratch.0, &own.sampling.kernels);
    let outcome = match Session::prepare(options.command, Mode::Capture)?.run(&mut collector) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };

    let (launches, mut progress) = (collector.take(), Progress::default());
    let findings = Findings {
        tolerance: own.tolerance,
        not_compared: collector.omissions,
        unmatched_kernels: collector.unmatched_kernels,
        ..Findings::default()
    };
    let first = Runner::start(program_devices, own.timeout)?;
    let mut comparer =
        Comparer { options: &own, own: first, other, symbols: Symbols::default(), findings };
    for (index, (saved, folder)) in launches.iter().enumerate() {
        let (number, all) = (index + 1, launches.len());
        progress.show(&format!("Comparing launch {number} of {all}: {}...", saved.name()));
        comparer.compare(saved, folder);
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
