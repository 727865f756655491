//! `ocl-loader check`: each finding as it first happens, and at the end the repeats and the leaks.

mod activity;
mod breakpoint;
mod finding;
mod held;
mod in_flight;
mod sarif;
mod summary;
mod unguarded;
mod verdicts;

use crate::describe::Describer;
use crate::suppressions::Suppressions;
use activity::{Activity, LastActivity};
use anyhow::{Result, ensure};
use breakpoint::Breakpoint;
use finding::{Cause, Counted, Described};
use ocl_loader_launches::deep::{Deep, DeepOptions, DeepReport, Saved};
use ocl_loader_model::Site;
use ocl_loader_model::api::{Function, Kind};
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_process::launch;
use ocl_loader_session::Options;
use ocl_loader_session::outcome::Outcome;
use ocl_loader_session::sink::{Append, Sink};
use ocl_loader_session::symbols::{Place, Symbols};
use ocl_loader_session::{Observer, Process, Session, numbered};
use ocl_loader_wire::test_runner::Question;
use ocl_loader_wire::{Control, Finding, FindingKind, Frame, Mode, Notice, Record};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use summary::Summary;
use unguarded::{UnguardedMemory, UnguardedUse};
use verdicts::{Test, Verdicts};

/// The text shows this many findings. JSON has them all.
const MOST_SHOWN: usize = 100;

pub struct CheckOptions {
    pub suppressions: Vec<PathBuf>,
    pub write_suppressions: Option<PathBuf>,
    /// Whether warnings, leaks and a run without any call fail the run too.
    pub is_strict: bool,
    /// Whether the text has every finding and leak, each with its whole stack.
    pub shows_all: bool,
    pub sarif: Option<PathBuf>,
    /// Whether to stop in a debugger at each new finding.
    pub stops: bool,
    pub deep: DeepOptions,
    /// The time between reports while the program runs.
    pub every: Option<Duration>,
}

/// Objects of one kind that were made in one place.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: i64,
    bytes: i64,
}

impl Tally {
    fn add(&mut self, count: i64, bytes: i64) {
        *self =
            Self { count: self.count.wrapping_add(count), bytes: self.bytes.wrapping_add(bytes) };
    }
}

/// What is kept of one process while it runs.
#[derive(Default)]
struct Running {
    describer: Describer,
    sites: Vec<Rc<[Frame]>>,
    /// Each case of a test reaches the same stacks again as new sites, which share them here.
    stacks: FxHashSet<Rc<[Frame]>>,
    /// For each site, the test that has reached it.
    tests: Vec<Option<Test>>,
    /// By thread: the call that the next finding is about.
    calls: FxHashMap<u32, String>,
    /// The index of each of its findings among all.
    findings: Vec<usize>,
    held: FxHashMap<(Kind, Site), Tally>,
    activity: Activity,
}

struct Checker {
    sink: Sink,
    is_json: bool,
    shows_all: bool,
    symbols: Symbols,
    suppressions: Suppressions,
    breakpoint: Option<Breakpoint>,
    deep: Option<Deep>,
    control: Arc<Control>,
    verdicts: Verdicts,
    findings: Vec<Counted>,
    indices: HashMap<Described, usize>,
    /// The number of the first finding of each cause.
    causes: HashMap<Cause, usize>,
    /// How many of the findings have each severity, without those that are suppressed.
    unsuppressed: HashMap<Severity, usize>,
    /// What the processes held when they ended, by where it was made.
    held: BTreeMap<(Kind, Vec<Place>), Tally>,
    unguarded: UnguardedMemory,
    last_activity: LastActivity,
    /// For each process that has ended while it waited for a kernel: its finding, if it has crashed.
    crashes: Vec<(Process, Described)>,
}

impl Running {
    fn add_site(&mut self, frames: Vec<Frame>, test: Option<Test>) {
        let stack = self.stacks.get(&*frames).cloned().unwrap_or_else(|| frames.into());
        self.stacks.insert(stack.clone());
        self.sites.push(stack);
        self.tests.push(test);
    }

    fn stack(&self, symbols: &mut Symbols, site: Site) -> Vec<Place> {
        symbols.stack(numbered(&self.sites, site.0).map_or(&[], Rc::as_ref))
    }

    /// The tests that may have caused a finding, which can be earlier than the one that shows it.
    fn tests_behind(&self, finding: &Finding) -> Vec<Test> {
        let mut sites = vec![finding.site];
        // A guard does not tell which of the launches has changed it.
        if finding.rule == Rule::BufferOverrun {
            sites.extend(finding.related.iter().map(|(_, site)| *site));
        }
        let tests = sites.iter().filter_map(|site| numbered(&self.tests, site.0)?.clone());
        Vec::from_iter(BTreeSet::from_iter(tests))
    }

    fn add_held(&self, symbols: &mut Symbols, all: &mut BTreeMap<(Kind, Vec<Place>), Tally>) {
        for ((kind, site), tally) in self.held.iter().filter(|(_, tally)| tally.count > 0) {
            all.entry((*kind, self.stack(symbols, *site)))
                .or_default()
                .add(tally.count, tally.bytes);
        }
    }
}

impl Checker {
    fn add(
        &mut self,
        process: &Process,
        running: &mut Running,
        function: Function,
        mut finding: Finding,
    ) {
        if finding.rule == Rule::KernelCrashed {
            finding.log = Some(running.activity.describe_launches(process));
        }
        let call = running.calls.remove(&finding.thread);
        // A probe stays a warning, since a run of tests can fail for any other reason.
        finding.is_probe &= !self.verdicts.has_runner();
        let tests = running.tests_behind(&finding);
        let mut described =
            Described::new(function, finding, |site| running.stack(&mut self.symbols, site));
        described.tests = tests;
        // A test's launches are replayed when it ends, which may be before their guards are read.
        let is_replay_of_it = |it: &Counted| {
            it.finding.kind == FindingKind::Replay && described.is_explained_by(&it.finding)
        };
        let replayed = self.findings.iter().position(is_replay_of_it);
        running.findings.push(replayed.unwrap_or_else(|| self.count(process, described, call)));
    }

    /// An overrun that a guard has shown already stays one finding, and now gets its kernel and line.
    fn add_from_replay(&mut self, launch: &Saved, finding: Finding) {
        let mut described =
            Described::new(launch.function, finding, |_| self.symbols.stack(&launch.frames));
        described.tests.extend(self.verdicts.test_of(launch.test_runner));
        let process =
            Process { id: launch.process, program: launch.program.clone(), ..Process::default() };
        let known = self.indices.get(&described).copied();
        let explained = self.findings.iter().position(|it| it.finding.is_explained_by(&described));
        match (known, explained) {
            (None, Some(index)) => {
                let counted = &mut self.findings[index];
                counted.finding.explain_by(described.clone());
                self.indices.insert(described, index);
                if !counted.is_suppressed && !self.is_json && !self.verdicts.has_runner() {
                    self.sink.page(&counted.page());
                }
            }
            _ => _ = self.count(&process, described, None),
        }
    }

    /// Shows a finding if it is new. Gives its index.
    fn count(&mut self, process: &Process, described: Described, call: Option<String>) -> usize {
        let index = *self.indices.entry(described).or_insert_with_key(|described| {
            let (finding, program) = (described.clone(), process.program.clone());
            let is_suppressed = self.suppressions.covers(&finding.subject());
            let number = self.unsuppressed.entry(finding.severity).or_default();
            // Each stop in a debugger needs its finding on the screen.
            let stands_alone = is_suppressed || self.shows_all || self.breakpoint.is_some();
            let cause = if stands_alone { None } else { finding.shared_cause() };
            let known = cause.as_ref().and_then(|cause| self.causes.get(cause)).copied();
            let is_new = !is_suppressed && known.is_none();
            *number += usize::from(is_new);
            let number = known.unwrap_or(*number);
            self.causes.extend(cause.map(|cause| (cause, number)));
            let has_room =
                self.shows_all || self.unsuppressed.values().sum::<usize>() <= MOST_SHOWN;
            let counted = Counted {
                finding,
                number,
                call,
                program,
                process: process.id,
                count: 0,
                is_suppressed,
                has_known_cause: known.is_some(),
                is_taken_by_test: false,
            };
            if !is_suppressed && self.verdicts.has_runner() {
                self.verdicts.untaken.push(self.findings.len());
            }
            // It is kept for its test, unless a stop in a debugger needs it now.
            let is_due = !self.verdicts.has_runner() || self.breakpoint.is_some();
            if is_new && is_due && !self.is_json && has_room {
                self.sink.page(&counted.page());
            }
            if !is_suppressed
                && self.breakpoint.as_mut().is_some_and(|it| it.should_stop(process.id))
            {
                process.stops.set(process.stops.get() + 1);
            }
            self.findings.push(counted);
            self.findings.len() - 1
        });
        self.findings[index].count += 1;
        index
    }

    fn show_untaken(&mut self) {
        let untaken = self.verdicts.untaken.iter().map(|index| &self.findings[*index]);
        let most = if self.shows_all { usize::MAX } else { MOST_SHOWN };
        for counted in untaken.filter(|it| !it.has_known_cause && !self.is_json).take(most) {
            self.sink.page(&counted.page());
        }
    }
}

impl Observer for Checker {
    type State = Running;

    fn begin(&mut self) {
        self.sink.begin();
    }

    fn record(
        &mut self,
        process: &Process,
        running: &mut Running,
        function: Function,
        record: Record,
    ) -> Option<()> {
        match record {
            Record::Held(held, _) => {
                let tally = running
                    .held
                    .entry((Kind::from_index(held.kind.into())?, Site(held.site)))
                    .or_default();
                tally.add(held.change.into(), (held.bytes as i64).wrapping_mul(held.change.into()));
            }
            Record::Repeat(repeat, _) => {
                self.findings[*numbered(&running.findings, repeat.finding)?].count += 1
            }
            Record::CallBegan(began, inputs) => {
                let mut call = Vec::new();
                running.describer.inputs(
                    call.text(function.name()).text("("),
                    function,
                    began.query,
                    inputs,
                )?;
                running.calls.insert(began.thread, String::from_utf8_lossy(call.text(")")).into());
            }
            Record::Notice(Notice::Site(frames)) => {
                running.add_site(frames, self.verdicts.test_of(process.test_runner))
            }
            Record::Notice(Notice::KernelName(name)) => running.describer.add_kernel_name(&name),
            Record::Notice(Notice::Unguarded { reason, created, kernel, index }) => {
                let (kernel, created) = (
                    numbered(&process.kernel_names, kernel)?.clone(),
                    // Reading symbols takes time, and the text does not show this.
                    if self.is_json {
                        running.stack(&mut self.symbols, created)
                    } else {
                        Vec::new()
                    },
                );
                self.unguarded.add(UnguardedUse { reason, kernel, index, created })
            }
            Record::InFlight(launch, tail) => {
                if let (Some(deep), 1..) = (&mut self.deep, launch.change) {
                    deep.launches += 1;
                }
                running.activity.in_flight.count(function, launch, tail)
            }
            Record::Blocked(blocked, _) => running.activity.block(function, blocked),
            Record::Unblocked(unblocked, _) => running.activity.unblock(unblocked.thread as u32),
            Record::Notice(Notice::Finding(finding)) => {
                self.add(process, running, function, *finding)
            }
            Record::Notice(notice) => {
                let test = self.verdicts.test_of(process.test_runner).map(|test| test.name);
                self.deep.as_mut()?.collector.hear(process, &running.sites, function, notice, test)
            }
            _ => {}
        }
        Some(())
    }

    fn end(&mut self, process: Process, running: Running) {
        // A test runner's status is about its tests, and unfinished launches do not explain that.
        if !(self.verdicts.has_runner() && process.has_reached_exit) {
            self.last_activity
                .add(&process, &running.activity, |site| running.stack(&mut self.symbols, site));
        }
        running.add_held(&mut self.symbols, &mut self.held);
        // After `_exit` or `exec`, the layer could not say which guards it has not read.
        if !process.has_reached_exit {
            for kernel in running.activity.kernels_in_flight(&process) {
                let (reason, created) = (ocl_loader_wire::Unguarded::NotRead, Vec::new());
                self.unguarded.add(UnguardedUse { reason, kernel, index: None, created });
            }
        }
        let is_deep = self.deep.as_ref().is_some_and(Deep::checks_accesses);
        let crash = running
            .activity
            .finding_of_crash(&process, is_deep, |site| running.stack(&mut self.symbols, site));
        if let Some(mut crash) = crash {
            crash.tests.extend(self.verdicts.test_of(process.test_runner));
            self.crashes.push((process, crash));
        }
    }

    fn answer(&mut self, question: Question) {
        if let Some(mut deep) = self.deep.take() {
            let (runner, control) = (question.request.runner, self.control.clone());
            deep.examine_phase(runner, &control, |launch, found| {
                self.add_from_replay(launch, found)
            });
            self.deep = Some(deep);
        }
        self.verdicts.answer(question, &mut self.findings);
    }

    fn end_children(&mut self) {
        self.deep.iter_mut().for_each(Deep::end_children);
    }

    fn report_so_far(&mut self, all: &[&Running], outcome: &Outcome) {
        let mut held = self.held.clone();
        all.iter().for_each(|running| running.add_held(&mut self.symbols, &mut held));
        let Self { findings, suppressions, unguarded, last_activity, .. } = self;
        let summary =
            Summary::new(findings, &held, suppressions, unguarded, last_activity, outcome);
        if self.is_json {
            self.sink.json(&summary)
        } else {
            self.sink.page(&summary.page(outcome, self.shows_all))
        }
    }
}

pub fn check(mut options: Options, own: CheckOptions) -> Result<i32> {
    let mut sarif =
        own.sarif.as_deref().map(|path| Sink::open(Some(path), &options.command)).transpose()?;
    let reports = Vec::from_iter(options.output.iter().chain(&own.sarif).map(PathBuf::as_path));
    let written = own.write_suppressions.as_deref();
    let suppressions = Suppressions::open(&own.suppressions, written, &reports, &options.command)?;
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    let is_shared = sarif.as_ref().is_some_and(|sarif| sarif.collides_with(&sink));
    ensure!(!is_shared, "the report and its SARIF need a file each");
    let deep = Deep::prepare(own.deep, &mut options.command)?;
    let mut session = Session::prepare(options.command, Mode::Check)?;
    (session.every, sink.has_several_reports) = (own.every, own.every.is_some());
    session.settings.may_stop = own.stops;
    let breakpoint = own.stops.then(Breakpoint::default);
    let (symbols, findings, indices, held, unguarded, last_activity) = Default::default();
    let mut checker = Checker {
        sink,
        is_json: options.json,
        shows_all: own.shows_all,
        causes: HashMap::new(),
        symbols,
        suppressions,
        breakpoint,
        deep,
        control: session.control(),
        verdicts: Verdicts::default(),
        findings,
        indices,
        unsuppressed: HashMap::new(),
        held,
        unguarded,
        last_activity,
        crashes: Vec::new(),
    };
    let outcome = match session.run(&mut checker) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    // No process is left to be stopped.
    checker.breakpoint = None;
    // Of several such processes, it is not known which the status is from.
    if let ([(process, crash)], true) =
        (&std::mem::take(&mut checker.crashes)[..], launch::is_fault(outcome.status))
    {
        let index = checker.count(process, crash.clone(), None);
        if !checker.findings[index].is_suppressed {
            checker.last_activity.crash = Some((process.id, crash.severity));
        }
    }
    let deep = checker.deep.take();
    let has_no_work = outcome.unseen_functions.is_empty()
        && deep.as_ref().is_some_and(|Deep { launches, collector, .. }| {
            *launches == 0
                && collector.omissions.launches() == 0
                && collector.unmatched_kernels.is_empty()
        });
    let deep = deep.map(|it| it.finish(|launch, finding| checker.add_from_replay(launch, finding)));
    checker.show_untaken();
    let mut summary = Summary::new(
        &checker.findings,
        &checker.held,
        &checker.suppressions,
        &checker.unguarded,
        &checker.last_activity,
        &outcome,
    );
    let has_missed = deep.as_ref().is_some_and(|deep| !deep.is_complete());
    // A suite of tests with one kernel that cannot be checked could otherwise never pass.
    // Nor could one that has a process for each test, since some launch nothing.
    let may_miss = (checker.verdicts.has_runner() || has_no_work)
        && !own.is_strict
        && !deep.as_ref().is_some_and(DeepReport::has_checked_none);
    summary.coverage.complete &= !has_missed;
    summary.deep = deep;
    summary.fails_strictly =
        own.is_strict && (summary.has_warnings_or_leaks() || outcome.processes == 0);
    let is_written = checker.suppressions.write(summary.subjects(), options.json);
    if options.json {
        checker.sink.json(&summary)
    } else {
        checker.sink.page(&summary.page(&outcome, own.shows_all))
    }
    if let Some(sarif) = &mut sarif {
        sarif.begin();
        sarif.json(&summary.sarif(&outcome));
    }
    let has_lost_output = sarif.iter().chain([&checker.sink]).any(Sink::has_lost_output);
    Ok(outcome.exit_code(
        summary.has_errors() || summary.fails_strictly,
        has_lost_output || !is_written || (has_missed && !may_miss),
    ))
}
