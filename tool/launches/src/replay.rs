//! `ocl-loader replay`.

use super::text::{note_on_includes, put_disagreements, put_imprecise, put_log, put_notes};
use super::types::ask_for_types;
use super::{devices, replay_check};
use anyhow::{Result, bail, ensure};
use ocl_loader_capture::compare::Tolerance;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{DESCRIPTION_FILE, Device};
use ocl_loader_capture::types::StatedType;
use ocl_loader_probe::Prober;
use ocl_loader_replay::judge::{Disagreement, Judge};
use ocl_loader_replay::{Failure, Runner};
use ocl_loader_session::units::time;
use ocl_loader_terminal::output::{self, BAD, BOLD, DIM, GOOD, NOTABLE, PLAIN, Page, Progress};
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The exit status when there is no result to compare, as `diff` has it.
pub(crate) const TROUBLE: i32 = 2;
/// The exit status when the results differ, but may both be right.
pub(crate) const UNDECIDED: i32 = 3;

pub struct ReplayOptions {
    pub folder: PathBuf,
    pub devices: Option<OsString>,
    pub repeat: u32,
    /// Whether to look for faults in the kernel, and not at its results.
    pub checks: bool,
    pub build_options: Option<String>,
    pub tolerance: Tolerance,
    pub types: Vec<StatedType>,
    pub timeout: Duration,
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    /// The folder has a build and no launch.
    Builds,
    /// The folder has no results.
    Ends,
    Identical,
    WithinTolerance,
    /// The results differ, but may both be right.
    Undecided,
    Differs,
    Fails,
}

/// The runs on one device. The verdict is that of the worst.
#[derive(Serialize)]
struct Replay {
    device: Device,
    verdict: Verdict,
    differences: Vec<Disagreement>,
    /// The functions and options in the program that trade precision for speed, if the results differ.
    imprecise: Vec<String>,
    differing_runs: u32,
    failure: Option<Failure>,
    nanoseconds: Vec<u64>,
    printed: String,
}

impl Replay {
    fn run(runner: &mut Runner, device: usize, folder: &Folder, options: &ReplayOptions) -> Self {
        let (differences, differing_runs, failure, nanoseconds, printed) = Default::default();
        let verdict = if folder.launch.kernel.is_some() { Verdict::Ends } else { Verdict::Builds };
        let mut replay = Self {
            device: runner.devices[device].clone(),
            verdict,
            differences,
            imprecise: Vec::new(),
            differing_runs,
            failure,
            nanoseconds,
            printed,
        };
        let mut progress = Progress::default();
        for round in 1..=options.repeat {
            progress
                .show(&format!("Run {round} of {} on {}...", options.repeat, replay.device.name));
            if let Err(failure) = replay.add_run(runner, device, folder, options.tolerance) {
                return Self { verdict: Verdict::Fails, failure: Some(failure), ..replay };
            }
        }
        replay
    }

    fn add_run(
        &mut self,
        runner: &mut Runner,
        device: usize,
        folder: &Folder,
        tolerance: Tolerance,
    ) -> Result<(), Failure> {
        let run = runner.run(folder, device, None)?;
        self.nanoseconds.extend(run.time.map(|time| time.as_nanos() as u64));
        self.printed.clone_from(&run.printed);
        if !folder.launch.has_results {
            return Ok(());
        }
        let judge = Judge::new(folder, tolerance)?;
        let comparison = judge.against_capture(&run)?;
        let verdict = if comparison.differs() {
            self.differing_runs += 1;
            Verdict::Differs
        } else if !comparison.disagreements.is_empty() {
            Verdict::Undecided
        } else if comparison.is_identical {
            Verdict::Identical
        } else {
            Verdict::WithinTolerance
        };
        if verdict > self.verdict {
            (self.verdict, self.differences) = (verdict, comparison.disagreements);
            if verdict >= Verdict::Undecided {
                self.imprecise = judge.freedoms.imprecise();
            }
        }
        Ok(())
    }

    fn page(&self, options: &ReplayOptions) -> Page {
        let mut page = Page::default();
        page.put(BOLD, format_args!("{}: ", self.device));
        match self.verdict {
            Verdict::Builds => page.line(GOOD, "the program builds"),
            Verdict::Ends => page.line(
                NOTABLE,
                "the launch ends; the captured one did not, so there are no results to compare",
            ),
            Verdict::Identical => page.line(GOOD, "the results match, bit for bit"),
            Verdict::WithinTolerance => {
                page.line(GOOD, format_args!("the results match, within {}", options.tolerance))
            }
            Verdict::Undecided => {
                page.line(NOTABLE, "the results are not the same, but may both be right")
            }
            Verdict::Differs if options.repeat == 1 => page.line(BAD, "the results differ"),
            Verdict::Differs => page.line(
                BAD,
                format_args!(
                    "the results differ in {} of {} runs",
                    self.differing_runs, options.repeat
                ),
            ),
            Verdict::Fails => {
                page.line(BAD, self.failure.as_ref().map_or("", |failure| &failure.reason))
            }
        };
        put_disagreements(&mut page, &self.differences, ["as captured", "in the replay"]);
        put_imprecise(&mut page, &self.imprecise);
        match &self.failure {
            Some(failure) => put_log(&mut page, failure.log.as_deref()),
            None => put_log(&mut page, Some(&self.printed)),
        }
        if let Some(times) = describe_times(self.nanoseconds.clone()) {
            page.line(PLAIN, format_args!("  the kernel took {times}"));
        }
        page
    }
}

pub(crate) fn describe_times(mut nanoseconds: Vec<u64>) -> Option<String> {
    nanoseconds.sort();
    let runs = nanoseconds.len();
    let median = time(*nanoseconds.get(runs / 2)?);
    Some(match nanoseconds[..] {
        [least, .., most] => {
            format!("{median}, the median of {runs} runs from {} to {}", time(least), time(most))
        }
        _ => median,
    })
}

/// A capture with one launch stands for that launch.
fn open(path: &Path) -> Result<Folder> {
    if path.join(DESCRIPTION_FILE).symlink_metadata().is_ok() {
        return Folder::open(path);
    }
    match &Folder::launches_in(path)?[..] {
        [] => bail!("{} is no captured launch: it has no {DESCRIPTION_FILE}", path.display()),
        [only] => Folder::open(only),
        [first, ..] => {
            bail!("{} has several launches; name one, such as {}", path.display(), first.display())
        }
    }
}

fn run(options: &ReplayOptions, prober: &Prober) -> Result<i32> {
    let mut folder = open(&options.folder)?;
    for stated in &options.types {
        let is_used = stated.names_an_argument_of(&folder.launch);
        ensure!(is_used, "--type names {}, which is no argument of this launch", stated.name);
    }
    folder.launch.settle_types(&options.types);
    for unit in &mut folder.launch.program.units {
        unit.options.extend(options.build_options.iter().flat_map(|further| [" ", further]));
    }
    let launch = &folder.launch;
    let mut runner = match &options.devices {
        Some(list) => devices::start_on("--devices", list, options.timeout, prober)?,
        None => devices::start(Vec::new(), options.timeout)?,
    };
    ensure!(!runner.devices.is_empty(), "there is no OpenCL device; `ocl-loader doctor` says why");
    let devices = match options.devices {
        Some(_) => Vec::from_iter(0..runner.devices.len()),
        None => vec![runner.find(&launch.device).unwrap_or(0)],
    };
    if !options.json {
        let what = launch
            .kernel
            .as_ref()
            .map_or("a build".into(), |kernel| format!("launch {} of {kernel}", launch.number));
        let mut page = Page::default();
        page.line(DIM, format_args!("{what}, captured on {}", launch.device));
        let name = options.folder.to_string_lossy();
        put_notes(&mut page, note_on_includes(&name, &folder.unfollowed_includes()));
        page.print()?;
    }
    if options.checks {
        ensure!(
            launch.kernel.is_some(),
            "--check needs a launch, and this folder has only a build"
        );
        return replay_check::check(folder, runner, &devices, options);
    }
    ask_for_types(&mut runner, devices[0], &mut folder);
    let (launch, mut replays) = (&folder.launch, Vec::new());
    for device in devices {
        let replay = Replay::run(&mut runner, device, &folder, options);
        if !options.json {
            replay.page(options).print()?;
        }
        replays.push(replay);
    }
    if options.json {
        output::json(&serde_json::json!({
            "kernel": launch.kernel, "launch": launch.number, "captured_on": launch.device,
            "tolerance": options.tolerance.relative, "absolute_tolerance": options.tolerance.absolute,
            "replays": replays,
            "drivers_not_loaded": runner.drivers_not_loaded,
            "unfollowed_includes": folder.unfollowed_includes(),
        }))?;
    }
    Ok(match replays.iter().map(|replay| replay.verdict).max() {
        Some(Verdict::Fails) => TROUBLE,
        Some(Verdict::Differs) => 1,
        Some(Verdict::Undecided) => UNDECIDED,
        _ => 0,
    })
}

/// Gives the exit status, which is 1 only for a difference.
pub fn replay(options: ReplayOptions, prober: &Prober) -> i32 {
    run(&options, prober).unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        TROUBLE
    })
}
