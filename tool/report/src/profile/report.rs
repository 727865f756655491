//! The profile's table and its advice. All times are in nanoseconds.

use super::figures::Durations;
use super::{TINY_BYTES, Totals, command_name};
use crate::outcome::{Coverage, Outcome};
use ocl_loader_terminal::output::{BOLD, DIM, NOTABLE, PLAIN, Page, count};
use serde::Serialize;

const MOST_ROWS: usize = 15;
const NAME_WIDTH: usize = 36;
/// From so many on, a cost that each one has is worth a word.
const MANY: u64 = 1000;

#[derive(Serialize)]
struct Row {
    name: String,
    count: u64,
    total: u64,
    median: u64,
    worst: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct Device {
    name: String,
    busy: u64,
    span: u64,
}

#[derive(Serialize)]
pub struct Report<'a> {
    elapsed: u64,
    kernels: Vec<Row>,
    transfers: Vec<Row>,
    builds: Vec<Row>,
    waits: Vec<Row>,
    devices: Vec<Device>,
    advice: Vec<String>,
    untimed: u64,
    cut_short: usize,
    #[serde(flatten)]
    coverage: Coverage<'a>,
}

/// The longest first.
fn rows<'a>(all: impl Iterator<Item = (&'a str, &'a Durations)>) -> Vec<Row> {
    let row = |(name, durations): (&str, &Durations)| {
        let &Durations { count, total, worst, bytes, .. } = durations;
        Row { name: name.into(), count, total, median: durations.median(), worst, bytes }
    };
    let mut rows = Vec::from_iter(all.map(row).filter(|row| row.count > 0));
    rows.sort_by_key(|row| std::cmp::Reverse(row.total));
    rows
}

fn sum(rows: &[Row], figure: fn(&Row) -> u64) -> u64 {
    rows.iter().map(figure).fold(0, u64::saturating_add)
}

/// With three digits, in the largest unit that fits.
fn scaled(mut amount: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while amount >= 999.5 && unit + 1 < units.len() {
        (amount, unit) = (amount / 1000.0, unit + 1);
    }
    let decimals = if unit == 0 || amount >= 99.95 {
        0
    } else if amount >= 9.995 {
        1
    } else {
        2
    };
    format!("{amount:.decimals$} {}", units[unit])
}

fn time(nanoseconds: u64) -> String {
    scaled(nanoseconds as f64, &["ns", "us", "ms", "s"])
}

fn size(bytes: f64) -> String {
    scaled(bytes, &["B", "kB", "MB", "GB", "TB"])
}

/// `is_complete` says that all the work of the devices is in the report.
fn advice(report: &Report, totals: &Totals, is_complete: bool) -> Vec<String> {
    let mut advice = Vec::new();
    if totals.tiny_transfers >= MANY {
        advice.push(format!(
            "{} transfers move under {TINY_BYTES} bytes each; gather them into larger ones",
            totals.tiny_transfers
        ));
    }
    let known_builds =
        totals.builds.iter().filter(|(digest, _)| **digest != 0).map(|(_, build)| build);
    if let Some((kernels, builds)) =
        known_builds.filter(|(_, builds)| builds.count >= 3).max_by_key(|(_, builds)| builds.total)
    {
        advice.push(format!(
            "the program with {kernels} is built {} times, in {}; build it once and keep it",
            builds.count,
            time(builds.total)
        ));
    }
    let (launches, waits) =
        (sum(&report.kernels, |row| row.count), sum(&report.waits, |row| row.count));
    let is_mostly_idle =
        is_complete && report.devices.iter().all(|device| device.busy < device.span / 2);
    if is_mostly_idle && launches >= MANY && waits >= launches {
        advice.push(format!("the program waits {waits} times for {launches} launches, and the device idles meanwhile; enqueue more before each wait"));
    } else if let Some(row) =
        report.kernels.iter().find(|row| is_mostly_idle && row.count >= MANY && row.median < 10_000)
    {
        advice.push(format!(
            "{} is launched {} times for about {} each; give each launch more work",
            row.name,
            row.count,
            time(row.median)
        ));
    }
    advice
}

fn put_table(page: &mut Page, title: &str, rows: &[Row]) {
    if rows.is_empty() {
        return;
    }
    let has_bytes = rows.iter().any(|row| row.bytes > 0);
    let line = |name: &str, cells: [String; 6]| {
        let cells = String::from_iter(
            cells.iter().take(if has_bytes { 6 } else { 4 }).map(|cell| format!(" {cell:>9}")),
        );
        let is_long = name.chars().count() > NAME_WIDTH;
        let name = if is_long { format!("{name:.0$}...", NAME_WIDTH - 3) } else { name.into() };
        format!("{name:NAME_WIDTH$}{cells}").trim_end().to_owned()
    };
    page.line(
        BOLD,
        line(title, ["count", "total", "median", "worst", "bytes", "rate"].map(Into::into)),
    );
    for row in rows.iter().take(MOST_ROWS) {
        let rate = size(row.bytes as f64 * 1e9 / row.total.max(1) as f64) + "/s";
        // A map may move nothing at all.
        let rate = Some(rate).filter(|_| row.bytes > 0 && !row.name.contains("Map"));
        let bytes = (row.bytes > 0).then(|| size(row.bytes as f64));
        let cells = [
            row.count.to_string(),
            time(row.total),
            time(row.median),
            time(row.worst),
            bytes.unwrap_or_default(),
            rate.unwrap_or_default(),
        ];
        page.line(PLAIN, line(&format!("  {}", row.name), cells));
    }
    if let Some(rest) = rows.get(MOST_ROWS..).filter(|rest| !rest.is_empty()) {
        page.line(
            DIM,
            format_args!(
                "  and {} more, with {} in all; --json has each",
                rest.len(),
                time(sum(rest, |row| row.total))
            ),
        );
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(totals: &Totals, outcome: &'a Outcome, elapsed: u64) -> Self {
        let device = |((name, twins), (busy, span)): (&(String, usize), &(u64, u64))| {
            let name = if *twins == 0 { name.clone() } else { format!("{name} #{}", twins + 1) };
            Device { name, busy: *busy, span: *span }
        };
        let builds = totals.builds.values().map(|(kernels, builds)| {
            (if kernels.is_empty() { "(no kernel known)" } else { kernels }, builds)
        });
        let mut report = Self {
            elapsed,
            kernels: rows(
                totals.kernel_names.iter().map(|(name, index)| (&**name, &totals.kernels[*index])),
            ),
            transfers: rows(
                totals
                    .transfers
                    .iter()
                    .map(|(function, durations)| (command_name(*function), durations)),
            ),
            builds: rows(builds),
            waits: rows(
                totals.waits.iter().map(|(function, durations)| (function.name(), durations)),
            ),
            devices: totals.devices.iter().map(device).filter(|device| device.span > 0).collect(),
            advice: Vec::new(),
            untimed: totals.untimed,
            cut_short: totals.cut_short,
            coverage: outcome.coverage(),
        };
        report.advice = advice(&report, totals, report.has_all_work(outcome));
        report
    }

    fn has_all_work(&self, outcome: &Outcome) -> bool {
        outcome.is_complete() && self.untimed == 0 && self.cut_short == 0
    }

    pub fn page(&self, outcome: &Outcome) -> Page {
        let mut page = Page::default();
        page.line(BOLD, format_args!("ocl-loader profile: the run took {}", time(self.elapsed)));
        put_table(&mut page, "Kernels", &self.kernels);
        put_table(&mut page, "Transfers", &self.transfers);
        put_table(&mut page, "Builds", &self.builds);
        put_table(&mut page, "Blocking waits", &self.waits);
        let at_least = if self.has_all_work(outcome) { "" } else { "at least " };
        for Device { name, busy, span } in &self.devices {
            let (share, busy, span) =
                (100.0 * *busy as f64 / *span as f64, time(*busy), time(*span));
            page.put(BOLD, name).line(PLAIN, format_args!(" was busy for {at_least}{busy}: {share:.0}% of the {span} from its first command to its last"));
        }
        self.advice.iter().for_each(|advice| _ = page.put(NOTABLE, "advice: ").line(PLAIN, advice));
        let untimed = (self.untimed > 0).then(|| {
            format!(
                "{} failed, had not ended, or had no times from the driver",
                count(self.untimed as usize, "command")
            )
        });
        let cut_short = (self.cut_short > 0).then(|| {
            "a process ended by a signal or by `_exit`, so any commands since its last wait are missing".into()
        });
        for note in [untimed, cut_short].into_iter().flatten().chain(outcome.caveats()) {
            page.put(NOTABLE, "note: ").line(PLAIN, note);
        }
        page
    }
}
