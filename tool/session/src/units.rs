//! Times, sizes and shares as people read them.

use ocl_loader_wire::WorkSizes;

/// With three digits, in the largest unit that fits.
pub fn time(nanoseconds: u64) -> String {
    let mut amount = nanoseconds as f64;
    let mut unit = "ns";
    for larger in ["us", "ms", "s"] {
        if amount >= 999.5 {
            (amount, unit) = (amount / 1000.0, larger);
        }
    }
    let decimals = match amount {
        _ if unit == "ns" => 0,
        99.95.. => 0,
        9.995.. => 1,
        _ => 2,
    };
    format!("{amount:.decimals$} {unit}")
}

/// Such as "512 B" or "49.8 MB".
pub fn size(bytes: u64) -> String {
    humansize::format_size(bytes, humansize::DECIMAL.decimal_places(1))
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
