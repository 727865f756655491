//! `ocl-loader profile`: adds up commands, builds and waits as their records arrive.

mod activity;
mod advice;
pub mod figures;
mod kernels;
mod lines;
mod memory;
mod report;
mod text;
mod timeline;
mod totals;

use activity::Activity;
use anyhow::{Result, ensure};
use memory::Peak;
use ocl_loader_model::api::Function;
use ocl_loader_process::sharing::now;
use ocl_loader_session::Options;
use ocl_loader_session::outcome::Outcome;
use ocl_loader_session::sink::Sink;
use ocl_loader_session::symbols::Symbols;
use ocl_loader_session::{Observer, Process, Session};
use ocl_loader_wire::{Mode, Record};
use report::Report;
use std::path::PathBuf;
use std::time::Duration;
use timeline::Timeline;
use totals::Totals;

struct Profiler {
    sink: Sink,
    is_json: bool,
    origin: u64,
    totals: Totals,
    symbols: Symbols,
    timeline: Option<Timeline>,
}

impl Profiler {
    fn report(&mut self, peak: &Peak, outcome: &Outcome) {
        let elapsed = now() - self.origin;
        let report = Report::new(&self.totals, peak, &mut self.symbols, outcome, elapsed);
        if self.is_json {
            self.sink.json(&report)
        } else {
            self.sink.page(&text::page(&report, outcome))
        }
    }
}

impl Observer for Profiler {
    type State = Activity;

    fn begin(&mut self) {
        self.sink.begin();
        if let Some(timeline) = &mut self.timeline {
            timeline.sink.begin();
        }
    }

    #[inline]
    fn record(
        &mut self,
        process: &Process,
        activity: &mut Activity,
        function: Function,
        record: Record,
    ) -> Option<()> {
        activity.add(&mut self.totals, self.timeline.as_mut(), process, function, record)
    }

    fn end(&mut self, process: Process, activity: Activity) {
        self.totals.cut_short += usize::from(!process.has_reached_exit && activity.has_queues());
        self.totals.peak = self.totals.peak.higher(&activity.memory.peak());
        if let Some(timeline) = self.timeline.as_mut() {
            timeline.name("process", process.id, process.id, &process.program)
        }
    }

    fn report_so_far(&mut self, running: &[&Activity], outcome: &Outcome) {
        let peaks = running.iter().map(|activity| activity.memory.peak());
        self.report(&peaks.fold(self.totals.peak.clone(), |all, one| all.higher(&one)), outcome);
    }
}

/// `every` is the time between reports while the program runs.
pub fn profile(
    options: Options,
    timeline: Option<PathBuf>,
    every: Option<Duration>,
) -> Result<i32> {
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    let timeline = timeline.map(|path| Sink::open(Some(&path), &options.command)).transpose()?;
    ensure!(
        !timeline.as_ref().is_some_and(|timeline| timeline.collides_with(&sink)),
        "the table and the timeline need a file each"
    );
    let mode = if timeline.is_some() { Mode::Timeline } else { Mode::Profile };
    let mut session = Session::prepare(options.command, mode)?;
    (session.every, sink.has_several_reports) = (every, every.is_some());
    let (origin, (totals, symbols)) = (now(), Default::default());
    let timeline = timeline.map(|sink| Timeline::new(sink, origin));
    let mut profiler = Profiler { sink, is_json: options.json, origin, totals, symbols, timeline };
    let outcome = match session.run(&mut profiler) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    let timeline = profiler.timeline.take().map(Timeline::finish);
    profiler.report(&profiler.totals.peak.clone(), &outcome);
    Ok(outcome.exit_code(false, timeline.iter().chain([&profiler.sink]).any(Sink::has_lost_output)))
}
