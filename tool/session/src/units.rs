//! Times, sizes and shares as people read them.

use ocl_loader_wire::WorkSizes;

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

pub fn time(nanoseconds: u64) -> String {
    scaled(nanoseconds as f64, &["ns", "us", "ms", "s"])
}

pub fn size(bytes: u64) -> String {
    scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"])
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// The sizes in the dimensions that a launch has. Empty if the driver has chosen them.
pub fn sides(sizes: &[u64; 3]) -> &[u64] {
    &sizes[..sizes.iter().rposition(|size| *size != 0).map_or(0, |last| last + 1)]
}

/// Such as "1920x1080 in groups of 16x16".
pub fn work_sizes(sizes: &WorkSizes) -> String {
    let [global, local] = [&sizes.global, &sizes.local]
        .map(|it| Vec::from_iter(sides(it).iter().map(u64::to_string)).join("x"));
    match (&*global, &*local) {
        ("", _) => "0".into(),
        (_, "") => global,
        _ => format!("{global} in groups of {local}"),
    }
}
