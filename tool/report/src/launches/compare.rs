//! `ocl-loader compare`.

use super::collector::{Collector, Omissions, Saved};
use super::{Passed, Sampling, devices_of, put_differences, put_log, showing};
use crate::Options;
use crate::outcome::{Coverage, Outcome};
use crate::session::Session;
use crate::sink::Sink;
use crate::stack::put_stack;
use crate::symbols::{Place, Symbols};
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_capture::compare::Difference;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Device;
use ocl_loader_capture::{encode, reproducer};
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::judge::{self, Pair, Verdict};
use ocl_loader_replay::{Failure, Runner, oclgrind};
use ocl_loader_terminal::output::{self, BAD, BOLD, GOOD, NOTABLE, PLAIN, Page, Progress, count};
use ocl_loader_wire::Mode;
use ocl_loader_wire::launches::Selection;
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

const NO_SECOND_DRIVER: &str = "there is no second driver to compare with; install one that runs \
    on the CPU, such as PoCL (pocl-opencl-icd), Intel's CPU runtime or Oclgrind, or name a device with --with";

pub struct CompareOptions {
    pub with: Option<OsString>,
    /// Where the first launch that differs is saved.
    pub save: PathBuf,
    pub tolerance: f64,
    pub timeout: Duration,
    pub sampling: Sampling,
}

/// The first launch of a kernel that differs.
#[derive(Serialize)]
struct Mismatch {
    kernel: Option<String>,
    launch: u64,
    stack: Vec<Place>,
    device: Device,
    with: Device,
    differences: Vec<Difference>,
    /// In place of the differences, if it has crashed or hung there.
    failure: Option<Failure>,
    folder: Option<String>,
}

#[derive(Default, Serialize)]
struct Findings {
    tolerance: f64,
    with: Vec<Device>,
    identical: usize,
    within_tolerance: usize,
    /// In the order of the program's calls.
    differing: Vec<Mismatch>,
    differing_launches: usize,
    not_compared: Omissions,
    /// How many of those ran on both devices, and may differ by right.
    #[serde(skip)]
    undefined: usize,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    findings: &'a Findings,
    #[serde(flatten)]
    coverage: Coverage<'a>,
}

struct Comparer<'a> {
    options: &'a CompareOptions,
    /// With the program's devices, and with those to choose the second from.
    own: Runner,
    other: Runner,
    symbols: Symbols,
    findings: Findings,
}

/// Fails before the program has run, where it is plain that there will be no second device.
fn second_runner(options: &CompareOptions) -> Result<Runner> {
    let runner = Runner::start(showing(options.with.as_deref()), options.timeout)?;
    if let Some(with) = &options.with {
        ensure!(
            !runner.devices.is_empty(),
            "no device matches --with {}; `ocl-loader list` shows them all",
            with.to_string_lossy()
        );
        return Ok(runner);
    }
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

    fn compare(&mut self, saved: &Saved, folder: &Folder) {
        let (first, Saved { kernel, number, .. }) = (&folder.launch.device, saved);
        let Some(second) = self.second_device(first) else {
            return self.findings.not_compared.add(kernel, *number, NO_SECOND_DRIVER.into(), None);
        };
        let (findings, with) = (&mut self.findings, self.other.devices[second].clone());
        if !findings.with.contains(&with) {
            findings.with.push(with.clone());
        }
        let pair = Pair {
            first: self.own.find(first).map(|device| (&mut self.own, device)),
            second: (&mut self.other, second),
        };
        let (differences, failure) =
            match judge::between_devices(folder, pair, self.options.tolerance) {
                Verdict::Identical => return findings.identical += 1,
                Verdict::WithinTolerance => return findings.within_tolerance += 1,
                Verdict::NotCompared(Failure { reason, log, .. }) => {
                    return findings.not_compared.add(kernel, *number, reason, log);
                }
                Verdict::Undefined(reason) => {
                    findings.undefined += 1;
                    return findings.not_compared.add(kernel, *number, reason.into(), None);
                }
                Verdict::Differs(differences) => (differences, None),
                Verdict::Crashes(failure) => (Vec::new(), Some(failure)),
            };
        findings.differing_launches += 1;
        if findings.differing.iter().any(|known| known.kernel == *kernel) {
            return;
        }
        let parent = &self.options.save;
        let copy = findings.differing.is_empty().then(|| {
            save(folder, parent)
                .with_context(|| format!("cannot save the launch in {}", parent.display()))
        });
        let copy = copy.and_then(|copy| {
            copy.inspect_err(|error| output::error(format_args!("{error:#}"))).ok()
        });
        findings.differing.push(Mismatch {
            kernel: kernel.clone(),
            launch: *number,
            stack: self.symbols.stack(&saved.frames),
            device: first.clone(),
            with,
            differences,
            failure,
            folder: copy.map(|path| path.to_string_lossy().into()),
        });
    }
}

impl Findings {
    fn compared(&self) -> usize {
        self.identical + self.within_tolerance + self.differing_launches
    }

    fn page(&self, outcome: &Outcome) -> Page {
        let mut page = Page::default();
        for (index, mismatch) in self.differing.iter().enumerate() {
            let Mismatch { kernel, launch, device, with, .. } = mismatch;
            page.put(BAD, if index == 0 { "first difference: " } else { "later difference: " });
            page.line(
                BOLD,
                format_args!("kernel {}, launch {launch}", kernel.as_deref().unwrap_or_default()),
            );
            put_differences(
                &mut page,
                &mismatch.differences,
                [&format!("on {device}"), &format!("on {with}")],
            );
            if let Some(Failure { reason, log, .. }) = &mismatch.failure {
                page.line(PLAIN, format_args!("  on {with}, {reason}"));
                put_log(&mut page, log.as_deref());
            }
            put_stack(&mut page, "at", &mismatch.stack);
            mismatch
                .folder
                .iter()
                .for_each(|folder| _ = page.line(PLAIN, format_args!("  saved as {folder}")));
            page.line(PLAIN, "");
        }
        self.not_compared.put(&mut page, "not compared");
        outcome.caveats().iter().for_each(|note| _ = page.put(NOTABLE, "note: ").line(PLAIN, note));
        let with = Vec::from_iter(self.with.iter().map(Device::to_string)).join(" and ");
        let mut line = match self.compared() {
            0 => "nothing was compared".into(),
            _ => format!(
                "{} on {with}; of the launches, {} identical, {} within the tolerance of {:e}, {} different",
                count(self.differing.len(), "differing kernel"),
                self.identical,
                self.within_tolerance,
                self.tolerance,
                self.differing_launches
            ),
        };
        let missing = self.not_compared.launches();
        line.extend((missing > 0).then(|| format!(", {missing} not compared")));
        if !outcome.status.success() {
            line += &format!("; the program {}", describe_program_end(outcome.status));
        }
        let style = match self.differing.is_empty() {
            false => BAD,
            true if missing == 0 && self.compared() > 0 && outcome.is_complete() => GOOD,
            true => NOTABLE,
        };
        page.line(style, format_args!("ocl-loader compare: {line}"));
        page
    }
}

pub fn compare(mut options: Options, own: CompareOptions) -> Result<i32> {
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    // Status 1 would say that a kernel differs.
    let Ok(mut other) =
        second_runner(&own).inspect_err(|error| output::error(format_args!("{error:#}")))
    else {
        return Ok(2);
    };
    // A session waits for all of the tool's children.
    other.rest();
    let (scratch, program_devices) = (Scratch::swept()?, devices_of(&options.command));
    own.sampling.settings(&scratch.0, Selection::Sample).pass_to(&mut options.command);
    let mut collector = Collector::new(&scratch.0);
    let outcome = match Session::prepare(options.command, Mode::Capture)?.run(&mut collector) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };

    let (launches, mut progress) = (collector.take(), Progress::default());
    let findings = Findings {
        tolerance: own.tolerance,
        not_compared: collector.omissions,
        ..Findings::default()
    };
    let first = Runner::start(program_devices, own.timeout)?;
    let mut comparer =
        Comparer { options: &own, own: first, other, symbols: Symbols::default(), findings };
    for (index, (saved, folder)) in launches.iter().enumerate() {
        let kernel = saved.kernel.as_deref().unwrap_or_default();
        progress.show(&format!(
            "Comparing launch {} of {}: {kernel}...",
            index + 1,
            launches.len()
        ));
        comparer.compare(saved, folder);
    }
    drop(progress);

    let findings = &comparer.findings;
    sink.begin();
    if options.json {
        sink.json(&Report { findings, coverage: outcome.coverage() })
    } else {
        sink.page(&findings.page(&outcome))
    }
    let has_seen_nothing = findings.compared() + findings.undefined == 0;
    Ok(outcome
        .exit_code(!findings.differing.is_empty(), sink.has_lost_output() || has_seen_nothing))
}
