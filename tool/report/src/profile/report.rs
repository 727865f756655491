//! A profile as JSON has it. All times are in nanoseconds.

use super::advice::advice;
use super::figures::{Durations, Sum};
use super::kernels::Kernel;
use super::lines::{Line, Lines};
use super::memory::Peak;
use super::totals::{Expense, Totals, command_name};
use ocl_loader_session::outcome::{Coverage, Outcome};
use ocl_loader_session::symbols::{Place, Symbols};
use ocl_loader_session::units::sides;
use ocl_loader_wire::WorkSizes;
use serde::Serialize;
use std::cmp::Reverse;

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub count: u64,
    pub total: u64,
    pub median: u64,
    pub worst: u64,
    pub bytes: u64,
    #[serde(flatten)]
    pub kernel: Option<KernelDetails>,
}

#[derive(Serialize)]
pub struct KernelDetails {
    /// What tells it from other kernels of its name.
    pub distinction: Option<String>,
    options: Option<String>,
    built: Option<Place>,
    /// The time of its first launch.
    pub first: u64,
    /// The longest first.
    pub sizes: Vec<SizesRow>,
}

/// The launches that have one work size.
#[derive(Serialize)]
pub struct SizesRow {
    #[serde(skip)]
    pub sizes: WorkSizes,
    pub global: Vec<u64>,
    pub local: Option<Vec<u64>>,
    #[serde(flatten)]
    pub sum: Sum,
}

#[derive(Serialize)]
pub struct Device {
    pub name: String,
    pub busy: u64,
    pub span: u64,
}

/// In bytes.
#[derive(Serialize)]
pub struct Memory {
    pub peak: u64,
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct Report<'a> {
    pub elapsed: u64,
    /// By the time of their kernels and transfers.
    pub device_lines: Vec<Line>,
    /// By the time of their builds and blocking waits.
    pub host_lines: Vec<Line>,
    pub kernels: Vec<Row>,
    pub transfers: Vec<Row>,
    pub builds: Vec<Row>,
    pub waits: Vec<Row>,
    pub memory: Memory,
    pub devices: Vec<Device>,
    pub advice: Vec<String>,
    pub untimed: u64,
    pub cut_short: usize,
    #[serde(skip)]
    pub has_all_work: bool,
    #[serde(flatten)]
    coverage: Coverage<'a>,
}

impl Row {
    fn new(name: &str, durations: &Durations) -> Self {
        let &Durations { count, total, worst, bytes, .. } = durations;
        Self {
            name: name.into(),
            count,
            total,
            median: durations.median(),
            worst,
            bytes,
            kernel: None,
        }
    }

    fn of_kernel(kernel: &Kernel, totals: &Totals, lines: &mut Lines) -> Self {
        let sized = |&(sizes, sum): &(WorkSizes, Sum)| {
            let local = Some(sides(&sizes.local).to_vec()).filter(|local| !local.is_empty());
            SizesRow { sizes, global: sides(&sizes.global).into(), local, sum }
        };
        let mut sizes =
            Vec::from_iter(kernel.sizes.iter().filter(|(_, sum)| sum.count > 0).map(sized));
        sizes.sort_by_key(|sized| Reverse(sized.sum.total));
        let program = totals.kernels.program_of(kernel);
        let built = program.and_then(|program| lines.place(program.built));
        let details = KernelDetails {
            distinction: totals.kernels.distinction(kernel, built.as_ref()),
            options: program.map(|program| program.options.clone()),
            built,
            first: kernel.first.unwrap_or(0),
            sizes,
        };
        Self { kernel: Some(details), ..Self::new(&kernel.label, &kernel.durations) }
    }
}

/// The longest first.
fn sorted(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let mut rows = Vec::from_iter(rows.filter(|row| row.count > 0));
    rows.sort_by_key(|row| Reverse(row.total));
    rows
}

fn charge_time(totals: &Totals, lines: &mut Lines, is_host: bool) -> Vec<Line> {
    lines.charge(totals.expenses.iter().filter_map(|(&(stack, expense), sum)| {
        let name = match expense {
            Expense::Kernel(index) if !is_host => &totals.kernels.all[index].label,
            Expense::Transfer(function) if !is_host => command_name(function),
            Expense::Call(function) if is_host => function.name(),
            _ => return None,
        };
        Some((stack, name.into(), *sum))
    }))
}

impl<'a> Report<'a> {
    pub fn new(
        totals: &Totals,
        peak: &Peak,
        symbols: &mut Symbols,
        outcome: &'a Outcome,
        elapsed: u64,
    ) -> Self {
        let lines = &mut Lines { stacks: &totals.stacks, symbols };
        let devices = totals.devices.iter().map(|device| {
            let (name, same_name) = (&device.name, device.same_name);
            // A device's clock may run a little faster than the host's.
            let span = device.busy.span().min(elapsed);
            let name =
                if same_name == 0 { name.clone() } else { format!("{name} #{}", same_name + 1) };
            Device { name, busy: device.busy.total.min(span), span }
        });
        let builds = totals.builds.values().map(|builds| {
            let kernels = Some(&*builds.kernels).filter(|kernels| !kernels.is_empty());
            let unknown =
                if builds.is_only_compiled { "(compiled for a link)" } else { "(no kernel known)" };
            Row::new(kernels.unwrap_or(unknown), &builds.durations)
        });
        let holders = peak.holders.iter().map(|(stack, held)| (*stack, String::new(), *held));
        let mut report = Self {
            elapsed,
            device_lines: charge_time(totals, lines, false),
            host_lines: charge_time(totals, lines, true),
            kernels: sorted(totals.kernels.all.iter().map(|it| Row::of_kernel(it, totals, lines))),
            transfers: sorted(
                totals.transfers.iter().map(|(call, it)| Row::new(command_name(*call), it)),
            ),
            builds: sorted(builds),
            waits: sorted(totals.waits.iter().map(|(call, it)| Row::new(call.name(), it))),
            memory: Memory { peak: peak.bytes, lines: lines.charge(holders) },
            devices: devices.filter(|device| device.span > 0).collect(),
            advice: Vec::new(),
            untimed: totals.untimed,
            cut_short: totals.cut_short,
            has_all_work: outcome.is_complete() && totals.untimed == 0 && totals.cut_short == 0,
            coverage: outcome.coverage(),
        };
        report.advice = advice(&report, totals, lines);
        report
    }
}

pub fn sum(rows: &[Row], figure: fn(&Row) -> u64) -> u64 {
    rows.iter().map(figure).fold(0, u64::saturating_add)
}
