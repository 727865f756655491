//! A profile as tables.

use super::figures::Sum;
use super::lines::Line;
use super::report::{Device, KernelDetails, Memory, Report, Row, sum};
use ocl_loader_session::outcome::Outcome;
use ocl_loader_session::units::{percent, size, time, work_sizes};
use ocl_loader_terminal::output::{BOLD, DIM, NOTABLE, PLAIN, Page, count};

const MOST_ROWS: usize = 15;
const MOST_LINES: usize = 8;
const MOST_CALLERS: usize = 3;
const NAME_WIDTH: usize = 36;
const DETAIL_WIDTH: usize = 110;

fn shortened(text: &str, width: usize) -> String {
    if text.chars().count() > width { format!("{text:.0$}...", width - 3) } else { text.into() }
}

fn put_rest(page: &mut Page, rest: usize, amount: String) {
    if rest > 0 {
        page.line(DIM, format_args!("  and {rest} more, with {amount} in all; --json has each"));
    }
}

/// A place may be of any length, so it comes after the figures.
fn put_lines(page: &mut Page, title: &str, lines: &[Line], unit: fn(u64) -> String) {
    if lines.is_empty() {
        return;
    }
    let total = |lines: &[Line]| lines.iter().map(|line| line.sum).sum::<Sum>().total;
    let whole = total(lines);
    let figures = |sum: Sum| {
        format!("{:>9} {:>5} {:>8}", unit(sum.total), percent(sum.total, whole), sum.count)
    };
    page.line(BOLD, format_args!("{:>9} {:>5} {:>8}  {title}", "total", "share", "count"));
    let (shown, rest) = lines.split_at(lines.len().min(MOST_LINES));
    for line in shown {
        let place = line.place.as_ref().map_or("(no line known)".into(), ToString::to_string);
        let mostly = if line.parts.len() > 1 { "mostly " } else { "" };
        let part = line.parts.first().map(|part| format!(": {mostly}{}", part.of.name));
        page.put(PLAIN, format_args!("{}  {place}", figures(line.sum)))
            .line(DIM, part.unwrap_or_default());
        for caller in line.callers.iter().take(MOST_CALLERS) {
            page.line(
                DIM,
                format_args!("{}    called from {}", figures(caller.sum), caller.of.place),
            );
        }
    }
    put_rest(page, rest.len(), unit(total(rest)));
}

fn put_memory(page: &mut Page, memory: &Memory) {
    let title =
        format!("Lines, by their part of the peak of {} of device memory", size(memory.peak));
    put_lines(page, &title, &memory.lines, size);
}

fn put_details(page: &mut Page, kernel: &KernelDetails) {
    let sizes = kernel.sizes.first().map(|longest| match kernel.sizes.len() - 1 {
        0 => format!("size {}", work_sizes(&longest.sizes)),
        others => format!("size {}, and {}", work_sizes(&longest.sizes), count(others, "other")),
    });
    let details = Vec::from_iter(sizes.into_iter().chain(kernel.distinction.clone())).join("; ");
    if !details.is_empty() {
        page.line(DIM, format_args!("    {}", shortened(&details, DETAIL_WIDTH)));
    }
}

fn put_table(page: &mut Page, title: &str, rows: &[Row]) {
    if rows.is_empty() {
        return;
    }
    let (columns, width) = if rows.iter().any(|row| row.bytes > 0) { (6, 10) } else { (4, 9) };
    let line = |name: &str, cells: [String; 6]| {
        let cells =
            String::from_iter(cells.iter().take(columns).map(|cell| format!(" {cell:>width$}")));
        format!("{:NAME_WIDTH$}{cells}", shortened(name, NAME_WIDTH)).trim_end().to_owned()
    };
    page.line(
        BOLD,
        line(title, ["count", "total", "median", "worst", "bytes", "rate"].map(Into::into)),
    );
    let (shown, rest) = rows.split_at(rows.len().min(MOST_ROWS));
    for row in shown {
        let rate = size((row.bytes as f64 * 1e9 / row.total.max(1) as f64) as u64) + "/s";
        // A map may copy nothing at all, so it has no rate.
        let rate = if row.bytes > 0 && !row.name.contains("Map") { rate } else { String::new() };
        let bytes = if row.bytes > 0 { size(row.bytes) } else { String::new() };
        let [total, median, worst] = [row.total, row.median, row.worst].map(time);
        let cells = [row.count.to_string(), total, median, worst, bytes, rate];
        page.line(PLAIN, line(&format!("  {}", row.name), cells));
        if let Some(kernel) = &row.kernel {
            put_details(page, kernel);
        }
    }
    put_rest(page, rest.len(), time(sum(rest, |row| row.total)));
}

/// A driver may compile a kernel within its first launch, which puts a cheap line at the top.
fn slow_first_launches(kernels: &[Row]) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let slow = Vec::from_iter(kernels.iter().filter_map(|row| {
        let first = row.kernel.as_ref()?.first;
        let is_slow = first / 20 > row.median && first > row.total / 2;
        if is_slow { Some((&*row.name, first)) } else { None }
    }));
    let total = slow.iter().map(|(_, first)| *first).fold(0, u64::saturating_add);
    let whole = sum(kernels, |row| row.total);
    let names = Vec::from_iter(slow.iter().take(MOST_NAMED).map(|(name, _)| *name)).join(", ");
    let more = if slow.len() > MOST_NAMED { " and more" } else { "" };
    if total <= whole / 10 || total <= 10_000_000 {
        return None;
    }
    Some(format!(
        "{} of the kernels' time went into slow first launches, of {names}{more}; a driver may compile then, so profile again, or for longer",
        percent(total, whole)
    ))
}

fn missing_lines(report: &Report) -> Option<String> {
    let costliest = report.device_lines.first()?.place.as_ref()?;
    if costliest.line.is_some() || costliest.debug_error.is_some() {
        return None;
    }
    let library = costliest.library.as_ref()?;
    Some(format!("{library} has no line numbers; build it with -g, or install its debug symbols"))
}

pub fn page(report: &Report, outcome: &Outcome) -> Page {
    let mut page = Page::default();
    let took = if outcome.is_running { "so far the run has taken" } else { "the run took" };
    page.line(BOLD, format_args!("ocl-loader profile: {took} {}", time(report.elapsed)));
    put_lines(&mut page, "Lines, by their kernels and transfers", &report.device_lines, time);
    put_lines(&mut page, "Lines, by their builds and blocking waits", &report.host_lines, time);
    put_memory(&mut page, &report.memory);
    put_table(&mut page, "Kernels", &report.kernels);
    put_table(&mut page, "Transfers", &report.transfers);
    put_table(&mut page, "Builds", &report.builds);
    put_table(&mut page, "Blocking waits", &report.waits);
    let at_least = if report.has_all_work { "" } else { "at least " };
    for Device { name, busy, span } in &report.devices {
        let (share, busy, span) = (percent(*busy, *span), time(*busy), time(*span));
        page.put(BOLD, name).line(PLAIN, format_args!(" was busy for {at_least}{busy}: {share} of the {span} from its first command to its last"));
    }
    for advice in &report.advice {
        page.put(NOTABLE, "advice: ").line(PLAIN, advice);
    }
    let mut notes = Vec::from_iter(slow_first_launches(&report.kernels));
    notes.extend(missing_lines(report));
    if report.untimed > 0 {
        let commands = count(report.untimed as usize, "command");
        notes.push(format!("{commands} failed, had not ended, or had no times from the driver"));
    }
    if report.cut_short > 0 {
        notes.push("a process ended by a signal or by `_exit`, so any commands since its last wait are missing".into());
    }
    for note in notes.into_iter().chain(outcome.caveats()) {
        page.put(NOTABLE, "note: ").line(PLAIN, note);
    }
    page
}
