//! `ocl-loader check`: each finding as it first happens, and at the end the repeats and the leaks.

mod activity;
mod breakpoint;
mod finding;
mod summary;
mod unguarded;

use crate::Options;
use crate::describe::Describer;
use crate::launches::deep::{Deep, DeepOptions};
use crate::outcome::Outcome;
use crate::session::{Observer, Process, Session, numbered};
use crate::sink::{Append, Sink};
use crate::suppressions::Suppressions;
use crate::symbols::{Place, Symbols};
use activity::{Activity, LastActivity};
use anyhow::Result;
use breakpoint::Breakpoint;
use finding::{Counted, Described};
use ocl_loader_model::Site;
use ocl_loader_model::api::{Function, Kind};
use ocl_loader_wire::{Finding, Frame, Mode, Notice, Record};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;
use summary::Summary;
use unguarded::{UnguardedMemory, UnguardedUse};

/// The text shows this many findings. JSON has them all.
const MOST_SHOWN: usize = 100;

pub struct CheckOptions {
    pub suppressions: Vec<PathBuf>,
    pub write_suppressions: Option<PathBuf>,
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

/// What one process has told.
#[derive(Default)]
struct Told {
    describer: Describer,
    sites: Vec<Vec<Frame>>,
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
    symbols: Symbols,
    suppressions: Suppressions,
    breakpoint: Option<Breakpoint>,
    deep: Option<Deep>,
    findings: Vec<Counted>,
    indices: HashMap<Described, usize>,
    /// What the processes held when they ended, by where it was made.
    held: BTreeMap<(Kind, Vec<Place>), Tally>,
    unguarded: UnguardedMemory,
    last_activity: LastActivity,
}

impl Told {
    fn stack(&self, symbols: &mut Symbols, site: Site) -> Vec<Place> {
        symbols.stack(numbered(&self.sites, site.0).map_or(&[], Vec::as_slice))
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
    fn add(&mut self, process: &Process, told: &mut Told, function: Function, finding: Finding) {
        let call = told.calls.remove(&finding.thread);
        let described =
            Described::new(function, finding, |site| told.stack(&mut self.symbols, site));
        told.findings.push(self.count(process, described, call));
    }

    /// Shows a finding if it is new. Gives its index.
    fn count(&mut self, process: &Process, described: Described, call: Option<String>) -> usize {
        let index = *self.indices.entry(described).or_insert_with_key(|described| {
            let (finding, program) = (described.clone(), process.program.clone());
            let shown = self.findings.iter().filter(|other| !other.is_suppressed);
            let number = 1 + shown
                .clone()
                .filter(|other| other.finding.severity == finding.severity)
                .count();
            let is_suppressed = self.suppressions.covers(&finding.subject());
            let counted = Counted {
                finding,
                number,
                call,
                program,
                process: process.id,
                count: 0,
                is_suppressed,
            };
            if !is_suppressed && !self.is_json && shown.count() < MOST_SHOWN {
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
}

impl Observer for Checker {
    type State = Told;

    fn begin(&mut self) {
        self.sink.begin();
    }

    fn record(
        &mut self,
        process: &Process,
        told: &mut Told,
        function: Function,
        record: Record,
    ) -> Option<()> {
        match record {
            Record::Held(held, _) => {
                let tally = told
                    .held
                    .entry((Kind::from_index(held.kind.into())?, Site(held.site)))
                    .or_default();
                tally.add(held.change.into(), (held.bytes as i64).wrapping_mul(held.change.into()));
            }
            Record::Repeat(repeat, _) => {
                self.findings[*numbered(&told.findings, repeat.finding)?].count += 1
            }
            Record::CallBegan(began, inputs) => {
                let mut call = Vec::new();
                told.describer.inputs(
                    call.text(function.name()).text("("),
                    function,
                    began.query,
                    inputs,
                )?;
                told.calls.insert(began.thread, String::from_utf8_lossy(call.text(")")).into());
            }
            Record::Notice(Notice::Site(frames)) => told.sites.push(frames),
            Record::Notice(Notice::KernelName(name)) => {
                told.describer.add_kernel_name(&name);
                self.deep
                    .iter_mut()
                    .for_each(|deep| deep.unknown_kernels.retain(|wanted| *wanted != name));
                told.activity.kernel_names.push(name);
            }
            Record::Notice(Notice::Unguarded { reason, created, kernel, index }) => {
                let (kernel, created) = (
                    numbered(&told.activity.kernel_names, kernel)?.clone(),
                    // Reading symbols takes time, and the text does not show this.
                    if self.is_json { told.stack(&mut self.symbols, created) } else { Vec::new() },
                );
                self.unguarded.add(UnguardedUse { reason, kernel, index, created })
            }
            Record::InFlight(launch, _) => told.activity.count(launch),
            Record::Blocked(blocked, _) => told.activity.block(function, blocked),
            Record::Unblocked(unblocked, _) => told.activity.unblock(unblocked.thread as u32),
            Record::Notice(Notice::Finding(finding)) => self.add(process, told, function, *finding),
            Record::Notice(notice) => {
                self.deep.as_mut()?.collector.hear(process, &told.sites, function, notice)
            }
            _ => {}
        }
        Some(())
    }

    fn end(&mut self, process: Process, told: Told) {
        self.last_activity
            .add(&process, &told.activity, |site| told.stack(&mut self.symbols, site));
        told.add_held(&mut self.symbols, &mut self.held);
    }

    fn report_so_far(&mut self, running: &[&Told], outcome: &Outcome) {
        let mut held = self.held.clone();
        running.iter().for_each(|told| told.add_held(&mut self.symbols, &mut held));
        let Self { findings, suppressions, unguarded, last_activity, .. } = self;
        let summary =
            Summary::new(findings, &held, suppressions, unguarded, last_activity, outcome);
        if self.is_json { self.sink.json(&summary) } else { self.sink.page(&summary.page(outcome)) }
    }
}

pub fn check(mut options: Options, own: CheckOptions) -> Result<i32> {
    let (written, report) = (own.write_suppressions.as_deref(), options.output.as_deref());
    let suppressions = Suppressions::open(&own.suppressions, written, report, &options.command)?;
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    let deep = Deep::prepare(own.deep, &mut options.command)?;
    let mut session = Session::prepare(options.command, Mode::Check)?;
    (session.every, sink.has_several_reports) = (own.every, own.every.is_some());
    session.settings.may_stop = own.stops;
    let breakpoint = own.stops.then(Breakpoint::default);
    let (symbols, findings, indices, held, unguarded, last_activity) = Default::default();
    let mut checker = Checker {
        sink,
        is_json: options.json,
        symbols,
        suppressions,
        breakpoint,
        deep,
        findings,
        indices,
        held,
        unguarded,
        last_activity,
    };
    let outcome = match session.run(&mut checker) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    // No process is left to be stopped.
    checker.breakpoint = None;
    let deep = checker.deep.take().map(|deep| {
        deep.examine(|launch, finding| {
            let described =
                Described::new(launch.function, finding, |_| checker.symbols.stack(&launch.frames));
            let process = Process {
                id: launch.process,
                program: launch.program.clone(),
                ..Process::default()
            };
            checker.count(&process, described, None);
        })
    });
    let mut summary = Summary::new(
        &checker.findings,
        &checker.held,
        &checker.suppressions,
        &checker.unguarded,
        &checker.last_activity,
        &outcome,
    );
    let has_missed = deep.as_ref().is_some_and(|deep| !deep.unknown_kernels.is_empty());
    summary.deep = deep;
    let is_written = checker.suppressions.write(summary.subjects());
    if options.json {
        checker.sink.json(&summary)
    } else {
        checker.sink.page(&summary.page(&outcome))
    }
    Ok(outcome.exit_code(
        summary.has_errors(),
        checker.sink.has_lost_output() || !is_written || has_missed,
    ))
}
