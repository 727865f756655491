//! `ocl-loader profile`: adds up commands, builds and waits as their records arrive.

pub mod figures;
mod report;
mod timeline;

use super::session::{Observer, Process, Record, Session, numbered};
use super::sink::{Sink, quoted};
use crate::Options;
use anyhow::{Result, ensure};
use figures::{Busy, Durations};
use ocl_loader_model::constants::Slot;
use ocl_loader_model::record::{Command, Mode, Note, Tag};
use ocl_loader_model::signature::Signature;
use ocl_loader_process::sharing::now;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use timeline::{Offset, Placed, Row, Timeline};

/// Below this size, a transfer's time is nearly all overhead.
const TINY_BYTES: u64 = 4096;

/// Of all processes.
#[derive(Default)]
struct Totals {
    kernel_names: BTreeMap<String, usize>,
    kernels: Vec<Durations>,
    /// Commands other than kernels.
    transfers: BTreeMap<Slot, Durations>,
    waits: BTreeMap<Slot, Durations>,
    /// By the program's digest, with its kernels. The digest 0 stands for all that are unknown.
    builds: BTreeMap<u64, (String, Durations)>,
    /// The time busy and the span, by a name and which of the devices with that name it is.
    devices: BTreeMap<(String, usize), (u64, u64)>,
    tiny_transfers: u64,
    untimed: u64,
}

struct Device {
    handle: u64,
    name: String,
    busy: Busy,
    offset: Offset,
}

#[derive(Default)]
struct Activity {
    /// Each with its index in the totals, and quoted.
    kernels: Vec<(usize, String)>,
    devices: Vec<Device>,
    /// The index of each one's device.
    queues: Vec<usize>,
    rows: FxHashMap<u64, Vec<Row>>,
}

struct Profiler {
    sink: Sink,
    totals: Totals,
    timeline: Option<Timeline>,
    /// By slot, and quoted.
    command_names: Vec<String>,
}

/// Such as "ReadBuffer".
fn command_name(slot: Slot) -> &'static str {
    slot.name().trim_start_matches("clEnqueue")
}

impl Profiler {
    #[inline]
    fn add_command(
        &mut self,
        process: &mut Process<Activity>,
        signature: &Signature,
        command: Command,
    ) -> Option<()> {
        let (totals, activity, [_, start, end]) =
            (&mut self.totals, &mut process.state, command.times);
        // rusticl 22 answers with the numbers 0 to 3.
        if end <= 3 || end < start {
            totals.untimed += 1;
            return Some(());
        }
        let (durations, name, category) = match numbered(&activity.kernels, command.kernel) {
            Some((index, name)) => (&mut totals.kernels[*index], name, "kernel"),
            None => {
                totals.tiny_transfers += u64::from((1..TINY_BYTES).contains(&command.bytes));
                (
                    totals.transfers.entry(signature.slot).or_default(),
                    &self.command_names[signature.slot as usize],
                    "transfer",
                )
            }
        };
        durations.add(end - start, command.bytes);
        let device = &mut activity.devices[*numbered(&activity.queues, command.queue)?];
        device.busy.add(start, end);
        let (timeline, rows) =
            (self.timeline.as_mut()?, activity.rows.entry(command.queue).or_default());
        timeline.command(
            &command,
            Placed {
                process: process.id,
                name,
                category,
                device: &device.name,
                offset: &mut device.offset,
                rows,
            },
        );
        Some(())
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
        process: &mut Process<Activity>,
        Record { tag, thread, signature, mut words }: Record,
    ) -> Option<()> {
        if tag == Tag::Command {
            return self.add_command(process, signature, Command::unpack(words.array()?));
        }
        let [begin, end, waits] = words.array()?;
        if waits == 1 {
            self.totals.waits.entry(signature.slot).or_default().add(end.saturating_sub(begin), 0);
        }
        self.timeline
            .as_mut()
            .map(|timeline| timeline.call(process.id, thread, signature.name, begin, end))
    }

    fn note(&mut self, process: &mut Process<Activity>, _: Record, note: Note) -> Option<()> {
        let (totals, Activity { kernels, devices, queues, .. }) =
            (&mut self.totals, &mut process.state);
        match note {
            Note::Name(name) => {
                let index = *totals.kernel_names.entry(name.clone()).or_insert_with(|| {
                    totals.kernels.push(Durations::default());
                    totals.kernels.len() - 1
                });
                kernels.push((index, quoted(&name)));
            }
            Note::Queue { device: handle, device_name: name } => {
                queues.push(
                    devices.iter().position(|device| device.handle == handle).unwrap_or_else(
                        || {
                            devices.push(Device {
                                handle,
                                name,
                                busy: Busy::default(),
                                offset: Offset::default(),
                            });
                            devices.len() - 1
                        },
                    ),
                );
            }
            Note::Build { digest, kernels, nanoseconds } => {
                totals
                    .builds
                    .entry(digest)
                    .or_insert((kernels.replace(';', ", "), Durations::default()))
                    .1
                    .add(nanoseconds, 0);
            }
            _ => {}
        }
        Some(())
    }

    fn end(&mut self, Process { id, program, state }: Process<Activity>) {
        if let Some(timeline) = self.timeline.as_mut() {
            timeline.name("process", id, id, &program)
        }
        for (index, device) in state.devices.iter().enumerate() {
            let twins =
                state.devices[..index].iter().filter(|other| other.name == device.name).count();
            let (busy, span) = self.totals.devices.entry((device.name.clone(), twins)).or_default();
            (*busy, *span) =
                (busy.saturating_add(device.busy.total), span.saturating_add(device.busy.span()));
        }
    }

    fn idle(&mut self) {}
}

pub fn profile(inspect: Options, timeline: Option<std::path::PathBuf>) -> Result<i32> {
    let sink = Sink::open(inspect.output.as_deref(), &inspect.command)?;
    let timeline = timeline.map(|path| Sink::open(Some(&path), &inspect.command)).transpose()?;
    ensure!(
        !timeline.as_ref().is_some_and(|timeline| timeline.collides_with(&sink)),
        "the table and the timeline need a file each"
    );
    let session = Session::prepare(
        inspect.command,
        if timeline.is_some() { Mode::Timeline } else { Mode::Profile },
    )?;
    let origin = now();
    let mut profiler = Profiler {
        sink,
        totals: Totals::default(),
        timeline: timeline.map(|sink| Timeline::new(sink, origin)),
        command_names: Slot::all().map(|slot| quoted(command_name(slot))).collect(),
    };
    let outcome = session.run(&mut profiler);
    let elapsed = now() - origin;
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    profiler.timeline.into_iter().for_each(Timeline::finish);
    let mut sink = profiler.sink;
    let report = report::Report::new(&profiler.totals, &outcome, elapsed);
    if inspect.json {
        sink.json(&report)
    } else {
        sink.page(&report.page(&outcome))
    }
    Ok(outcome.code())
}
