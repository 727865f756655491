//! The advice at the end of a profile.

use super::lines::Lines;
use super::report::{Report, SizesRow, sum};
use super::totals::Totals;
use ocl_loader_session::units::{time, work_sizes};
use ocl_loader_wire::record::TINY_BYTES;

/// How many launches or transfers it takes for their overhead to get advice.
const MANY: u64 = 1000;
/// How many lines or kernels may get the same advice.
const MOST_ALIKE: usize = 3;

pub fn advice(report: &Report, totals: &Totals, lines: &mut Lines) -> Vec<String> {
    let mut advice = Vec::from_iter(missing_gpu(totals, lines));
    advice.extend(groups_of_one(report));
    advice.extend(
        [tiny_transfers(totals), repeated_build(totals), idle_device(report)].into_iter().flatten(),
    );
    advice
}

fn missing_gpu(totals: &Totals, lines: &mut Lines) -> Option<String> {
    let asked = totals.missed_gpu?;
    if totals.has_found_gpu || !totals.kernels.all.is_empty() {
        return None;
    }
    let place = lines.place(asked).map(|place| format!(" at {place}")).unwrap_or_default();
    Some(format!(
        "the program asked for a GPU{place}, found none, and ran no kernel; `ocl-loader doctor` says why there is none"
    ))
}

fn groups_of_one(report: &Report) -> impl Iterator<Item = String> {
    const FEWEST_ITEMS: u64 = 256;
    let is_wasteful = |sizes: &&SizesRow| {
        sizes.local.as_ref().is_some_and(|local| local.iter().all(|side| *side == 1))
            && sizes.global.iter().copied().fold(1, u64::saturating_mul) >= FEWEST_ITEMS
    };
    let advice = report.kernels.iter().filter_map(move |row| {
        let sizes = work_sizes(&row.kernel.as_ref()?.sizes.iter().find(is_wasteful)?.sizes);
        Some(format!(
            "{} runs {sizes}, and a work-group of 1 leaves most of a GPU idle; pass a larger local size, or NULL",
            row.name
        ))
    });
    advice.take(MOST_ALIKE)
}

fn tiny_transfers(totals: &Totals) -> Option<String> {
    let count = totals.tiny_transfers;
    if count < MANY {
        return None;
    }
    Some(format!(
        "{count} transfers move under {TINY_BYTES} bytes each; gather them into larger ones"
    ))
}

fn repeated_build(totals: &Totals) -> Option<String> {
    let known = totals.builds.iter().filter(|((digest, _), _)| *digest != 0).map(|(_, it)| it);
    let builds = known.filter(|it| it.durations.count >= 3).max_by_key(|it| it.durations.total)?;
    let program = match &*builds.kernels {
        "" => "one program".into(),
        kernels => format!("the program with {kernels}"),
    };
    Some(format!(
        "{program} is built {} times, in {}; build it once and keep it",
        builds.durations.count,
        time(builds.durations.total)
    ))
}

fn idle_device(report: &Report) -> Option<String> {
    let is_mostly_idle = report.devices.iter().all(|device| device.busy < device.span / 2);
    if !report.has_all_work || !is_mostly_idle {
        return None;
    }
    let (launches, waits) =
        (sum(&report.kernels, |row| row.count), sum(&report.waits, |row| row.count));
    if launches >= MANY && waits >= launches {
        return Some(format!(
            "the program waits {waits} times for {launches} launches, and the device idles meanwhile; enqueue more before each wait"
        ));
    }
    let row = report.kernels.iter().find(|row| row.count >= MANY && row.median < 10_000)?;
    Some(format!(
        "{} is launched {} times for about {} each; give each launch more work",
        row.name,
        row.count,
        time(row.median)
    ))
}
