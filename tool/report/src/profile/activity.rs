//! Adds the records of one process to the totals, and to the timeline if there is one.

use super::kernels;
use super::memory::Holdings;
use super::timeline::{Offset, Placed, Row, Timeline};
use super::totals::{Expense, StackId, Totals, command_name};
use ocl_loader_model::api::Function;
use ocl_loader_process::sharing::now;
use ocl_loader_session::sink::quoted;
use ocl_loader_session::units;
use ocl_loader_session::{Process, numbered};
use ocl_loader_wire::record::{CommandTimes, Span, TINY_BYTES};
use ocl_loader_wire::{Build, Launch, Notice, Record};
use rustc_hash::FxHashMap;

struct Device {
    handle: u64,
    /// Its index in [`Totals::devices`].
    index: usize,
    /// The host's clock minus the device's. Unlike the timeline's, it stays as it is first found,
    /// so that commands which do not overlap never seem to.
    fixed_offset: Option<i64>,
    offset: Offset,
}

struct Queue {
    /// Its index among the devices of the process.
    device: usize,
    rows: Vec<Row>,
}

/// A kernel with its work sizes.
struct KnownLaunch {
    /// The indices among the kernels, and among that kernel's sizes.
    kernel: usize,
    sizes: Option<usize>,
    /// For the timeline: its name and the members of its `args`, in JSON.
    name: String,
    details: String,
}

#[derive(Default)]
pub struct Activity {
    // These three are indexed by the numbers that the layer gives.
    stacks: Vec<StackId>,
    launches: Vec<KnownLaunch>,
    queues: FxHashMap<u64, Queue>,
    devices: Vec<Device>,
    pub memory: Holdings,
}

impl Activity {
    pub fn has_queues(&self) -> bool {
        !self.queues.is_empty()
    }

    #[inline]
    fn stack(&self, site: impl Into<u64>) -> StackId {
        numbered(&self.stacks, site).copied().unwrap_or_default()
    }

    #[inline]
    pub fn add(
        &mut self,
        totals: &mut Totals,
        timeline: Option<&mut Timeline>,
        process: &Process,
        function: Function,
        record: Record,
    ) -> Option<()> {
        match record {
            Record::CommandTimes(command, _) => {
                self.add_command(totals, timeline, process.id, function, command)?
            }
            Record::Span(Span { begin, end, thread, is_wait, site }, _) => {
                if is_wait == 1 {
                    totals.waits.entry(function).or_default().add(end.saturating_sub(begin), 0);
                    totals.charge(
                        self.stack(site),
                        Expense::Call(function),
                        end.saturating_sub(begin),
                    );
                }
                timeline?.call(process.id, thread, function.name(), begin, end);
            }
            Record::Held(held, _) if held.change > 0 => {
                self.memory.allocate(self.stack(held.site), held.bytes)
            }
            Record::Held(held, _) => self.memory.free(self.stack(held.site), held.bytes),
            Record::Notice(notice) => self.add_notice(totals, process, function, notice),
            _ => {}
        }
        Some(())
    }

    #[inline]
    fn add_command(
        &mut self,
        totals: &mut Totals,
        timeline: Option<&mut Timeline>,
        process: u32,
        function: Function,
        command: CommandTimes,
    ) -> Option<()> {
        let CommandTimes { start, end, bytes, .. } = command;
        // rusticl 22 has no timer, and answers the four queries with the numbers 0 to 3.
        if end < start || end <= 3 {
            totals.untimed += 1;
            return None;
        }
        let duration = end - start;
        let launch = numbered(&self.launches, command.launch);
        let expense = match launch {
            Some(launch) => {
                let kernel = &mut totals.kernels.all[launch.kernel];
                kernel.durations.add(duration, 0);
                kernel.first.get_or_insert(duration);
                if let Some(index) = launch.sizes {
                    kernel.sizes[index].1.add(1, duration);
                }
                Expense::Kernel(launch.kernel)
            }
            None => {
                totals.tiny_transfers += u64::from((1..TINY_BYTES).contains(&bytes));
                totals.transfers.entry(function).or_default().add(duration, bytes);
                Expense::Transfer(function)
            }
        };
        totals.charge(self.stack(command.site), expense, duration);

        let Queue { device, rows } = self.queues.get_mut(&command.queue)?;
        let Device { index, fixed_offset, offset, .. } = &mut self.devices[*device];
        let fixed_offset = *fixed_offset.get_or_insert_with(|| match command.call_begin {
            // The first command of its queue is held up, so all we know is that this one has ended.
            0 => now().wrapping_sub(end) as i64,
            _ => offset.update(&command),
        });
        let (device, start) =
            (&mut totals.devices[*index], start.wrapping_add_signed(fixed_offset));
        device.busy.add(start, start.saturating_add(duration));

        let (timeline, device, transfer) = (timeline?, &device.name, command_name(function));
        let kernel = launch.map(|launch| (&*launch.name, &*launch.details));
        timeline.command(&command, Placed { process, kernel, transfer, device, offset, rows });
        Some(())
    }

    fn add_notice(
        &mut self,
        totals: &mut Totals,
        process: &Process,
        function: Function,
        notice: Notice,
    ) {
        match notice {
            Notice::Site(frames) => self.stacks.push(totals.stacks.add(frames)),
            Notice::Source { content, text } => totals.kernels.add_source(content, text),
            Notice::Launch(launch) => self.add_launch(&mut totals.kernels, process, launch),
            Notice::Queue { number, device, device_name } => {
                let device = self.device(totals, device, device_name);
                self.queues.insert(number, Queue { device, rows: Vec::new() });
            }
            Notice::Build(Build {
                program,
                content,
                options,
                digest,
                kernels,
                site,
                nanoseconds,
            }) => {
                let built = self.stack(site.0);
                totals.charge(built, Expense::Call(function), nanoseconds);
                totals.kernels.programs.entry(program).or_insert(kernels::Program {
                    content,
                    options,
                    built,
                });
                let builds = totals
                    .builds
                    .entry((digest, if digest == 0 { 0 } else { program }))
                    .or_default();
                builds.kernels = kernels.replace(';', ", ");
                builds.is_only_compiled = function == Function::clCompileProgram && digest != 0;
                builds.durations.add(nanoseconds, 0);
            }
            Notice::GpuRequest { is_met: true, .. } => totals.has_found_gpu = true,
            Notice::GpuRequest { site, .. } => {
                _ = totals.missed_gpu.get_or_insert(self.stack(site.0))
            }
            _ => {}
        }
    }

    fn add_launch(&mut self, kernels: &mut kernels::Kernels, process: &Process, launch: Launch) {
        let name =
            numbered(&process.kernel_names, launch.name).map_or("(no name known)", |name| name);
        let kernel = kernels.index(name, launch.program);
        let details = launch.sizes.map(|sizes| {
            format!(
                "\"global\":{:?},\"local\":{:?}",
                units::sides(&sizes.global),
                units::sides(&sizes.local)
            )
        });
        self.launches.push(KnownLaunch {
            kernel,
            sizes: launch.sizes.map(|sizes| kernels.index_of_sizes(kernel, sizes)),
            name: quoted(&kernels.all[kernel].label),
            details: details.unwrap_or_default(),
        });
    }

    /// Gives its index among the devices of the process.
    fn device(&mut self, totals: &mut Totals, handle: u64, name: String) -> usize {
        self.devices.iter().position(|device| device.handle == handle).unwrap_or_else(|| {
            let same_name =
                self.devices.iter().filter(|it| totals.devices[it.index].name == name).count();
            let index = totals.device(name, same_name);
            self.devices.push(Device {
                handle,
                index,
                fixed_offset: None,
                offset: Offset::default(),
            });
            self.devices.len() - 1
        })
    }
}
