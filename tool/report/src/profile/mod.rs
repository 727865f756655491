//! `ocl-loader profile`: adds up commands, builds and waits as their records arrive.

pub mod figures;
mod report;
mod timeline;

use crate::Options;
use crate::session::{Observer, Process, Session, numbered};
use crate::sink::{Sink, quoted};
use anyhow::{Result, ensure};
use figures::{Busy, Durations};
use ocl_loader_model::api::Function;
use ocl_loader_process::sharing::now;
use ocl_loader_wire::record::{CommandTimes, Span};
use ocl_loader_wire::{Mode, Notice, Record};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::PathBuf;
use timeline::{Offset, Placed, Row, Timeline};

/// Below this size, a transfer's time is nearly all overhead.
const TINY_BYTES: u64 = 4096;

/// Of all processes.
#[derive(Default)]
struct Totals {
    kernel_names: BTreeMap<String, usize>,
    kernels: Vec<Durations>,
    /// Commands other than kernels.
    transfers: BTreeMap<Function, Durations>,
    waits: BTreeMap<Function, Durations>,
    /// By the program's digest, with its kernels. The digest 0 stands for all that are unknown.
    builds: BTreeMap<u64, (String, Durations)>,
    /// The time busy and the span. The key is a name, and which of the devices of that name it is.
    devices: BTreeMap<(String, usize), (u64, u64)>,
    tiny_transfers: u64,
    untimed: u64,
    /// Processes that had queues, and ended without handing over the times of their last commands.
    cut_short: usize,
}

struct Device {
    handle: u64,
    name: String,
    busy: Busy,
    offset: Offset,
}

struct Queue {
    /// Its index among the devices.
    device: usize,
    rows: Vec<Row>,
}

/// Of one process.
#[derive(Default)]
struct Activity {
    /// By `NameId`: the kernel's index in the totals, and its name in quotes.
    kernels: Vec<(usize, String)>,
    devices: Vec<Device>,
    /// By their numbers.
    queues: FxHashMap<u64, Queue>,
}

struct Profiler {
    sink: Sink,
    totals: Totals,
    timeline: Option<Timeline>,
    /// By function, and in quotes.
    command_names: Vec<String>,
}

/// Such as "ReadBuffer".
fn command_name(function: Function) -> &'static str {
    function.name().trim_start_matches("clEnqueue")
}

impl Profiler {
    #[inline]
    fn add_command(
        &mut self,
        process: u32,
        activity: &mut Activity,
        function: Function,
        command: CommandTimes,
    ) -> Option<()> {
        let (totals, CommandTimes { start, end, bytes, .. }) = (&mut self.totals, command);
        // rusticl 22 answers with the numbers 0 to 3.
        if end <= 3 || end < start {
            totals.untimed += 1;
            return Some(());
        }
        let (durations, name, category) = match numbered(&activity.kernels, command.kernel) {
            Some((index, name)) => (&mut totals.kernels[*index], name, "kernel"),
            None => {
                totals.tiny_transfers += u64::from((1..TINY_BYTES).contains(&bytes));
                (
                    totals.transfers.entry(function).or_default(),
                    &self.command_names[function as usize],
                    "transfer",
                )
            }
        };
        durations.add(end - start, bytes);
        let Queue { device, rows } = activity.queues.get_mut(&command.queue)?;
        let Device { name: device, busy, offset, .. } = &mut activity.devices[*device];
        busy.add(start, end);
        self.timeline
            .as_mut()?
            .command(&command, Placed { process, name, category, device, offset, rows });
        Some(())
    }

    #[inline]
    fn add_call(
        &mut self,
        process: u32,
        function: Function,
        Span { begin, end, thread, is_wait }: Span,
    ) -> Option<()> {
        if is_wait == 1 {
            self.totals.waits.entry(function).or_default().add(end.saturating_sub(begin), 0);
        }
        self.timeline
            .as_mut()
            .map(|timeline| timeline.call(process, thread, function.name(), begin, end))
    }

    fn take_notice(
        &mut self,
        Activity { kernels, devices, queues }: &mut Activity,
        notice: Notice,
    ) {
        let totals = &mut self.totals;
        match notice {
            Notice::KernelName(name) => {
                let index = *totals.kernel_names.entry(name.clone()).or_insert_with(|| {
                    totals.kernels.push(Durations::default());
                    totals.kernels.len() - 1
                });
                kernels.push((index, quoted(&name)));
            }
            Notice::Queue { number, device: handle, device_name: name } => {
                let device = devices
                    .iter()
                    .position(|device| device.handle == handle)
                    .unwrap_or_else(|| {
                        devices.push(Device {
                            handle,
                            name,
                            busy: Busy::default(),
                            offset: Offset::default(),
                        });
                        devices.len() - 1
                    });
                queues.insert(number, Queue { device, rows: Vec::new() });
            }
            Notice::Build { digest, kernels, nanoseconds } => {
                let (_, builds) = totals
                    .builds
                    .entry(digest)
                    .or_insert((kernels.replace(';', ", "), Durations::default()));
                builds.add(nanoseconds, 0);
            }
            _ => {}
        }
    }
}

impl Observer for Profiler {
    type State = Activity;

    fn begin(&mut self) {
        self.sink.begin();
        self.timeline.iter_mut().for_each(|timeline| timeline.sink.begin());
    }

    #[inline]
    fn record(
        &mut self,
        process: &Process,
        activity: &mut Activity,
        function: Function,
        record: Record,
    ) -> Option<()> {
        match record {
            Record::CommandTimes(command, _) => {
                return self.add_command(process.id, activity, function, command);
            }
            Record::Span(span, _) => return self.add_call(process.id, function, span),
            Record::Notice(notice) => self.take_notice(activity, notice),
            _ => {}
        }
        Some(())
    }

    fn end(&mut self, process: Process, activity: Activity) {
        self.totals.cut_short +=
            usize::from(!process.has_reached_exit && !activity.queues.is_empty());
        if let Some(timeline) = self.timeline.as_mut() {
            timeline.name("process", process.id, process.id, &process.program)
        }
        for (index, device) in activity.devices.iter().enumerate() {
            let twins =
                activity.devices[..index].iter().filter(|other| other.name == device.name).count();
            let (busy, span) = self.totals.devices.entry((device.name.clone(), twins)).or_default();
            (*busy, *span) =
                (busy.saturating_add(device.busy.total), span.saturating_add(device.busy.span()));
        }
    }
}

pub fn profile(options: Options, timeline: Option<PathBuf>) -> Result<i32> {
    let sink = Sink::open(options.output.as_deref(), &options.command)?;
    let timeline = timeline.map(|path| Sink::open(Some(&path), &options.command)).transpose()?;
    ensure!(
        !timeline.as_ref().is_some_and(|timeline| timeline.collides_with(&sink)),
        "the table and the timeline need a file each"
    );
    let session = Session::prepare(
        options.command,
        if timeline.is_some() { Mode::Timeline } else { Mode::Profile },
    )?;
    let origin = now();
    let mut profiler = Profiler {
        sink,
        totals: Totals::default(),
        timeline: timeline.map(|sink| Timeline::new(sink, origin)),
        command_names: Function::ALL
            .iter()
            .map(|function| quoted(command_name(*function)))
            .collect(),
    };
    let outcome = match session.run(&mut profiler) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    let (report, mut sink) =
        (report::Report::new(&profiler.totals, &outcome, now() - origin), profiler.sink);
    let timeline = profiler.timeline.map(Timeline::finish);
    if options.json {
        sink.json(&report)
    } else {
        sink.page(&report.page(&outcome))
    }
    Ok(outcome.exit_code(false, timeline.iter().chain([&sink]).any(Sink::has_lost_output)))
}
