//! The parts that the reports on launches share.

use ocl_loader_capture::compare::{AsFloats, Difference};
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_replay::judge::{Disagreement, Variance};
use ocl_loader_session::outcome::Outcome;
use ocl_loader_terminal::output::{DIM, NOTABLE, PLAIN, Page};

fn put_difference(page: &mut Page, headline: &str, difference: &Difference, sides: [&str; 2]) {
    let Difference { first, expected, actual, count, total, .. } = difference;
    let noun = if first.is_type_known { "values" } else { "bytes" };
    page.line(PLAIN, format_args!("  {headline}{count} of {total} {noun} differ, first {first}"));
    page.line(PLAIN, format_args!("    {expected} {}", sides[0]));
    page.line(PLAIN, format_args!("    {actual} {}", sides[1]));
    if let Some(AsFloats { count, expected, actual }) = &difference.as_floats {
        let verdict = match count {
            0 => "all would be within the tolerance, such as".into(),
            _ => format!("{count} would differ, first"),
        };
        page.line(PLAIN, format_args!("    as floats, {verdict} {expected} and {actual}"));
    }
}

/// `sides` says where the expected and the actual value come from.
pub fn put_disagreements(page: &mut Page, disagreements: &[Disagreement], sides: [&str; 2]) {
    for Disagreement { difference, doubt, varies, .. } in disagreements {
        let argument = difference.first.argument.map(|index| format!("argument {index}: "));
        put_difference(page, &argument.unwrap_or_default(), difference, sides);
        if let Some(doubt) = doubt {
            page.line(NOTABLE, format_args!("    no verdict: {doubt}"));
        }
        if let Some(Variance { device, difference }) = varies {
            let headline = format!("it varies from run to run, only on {device}: ");
            put_difference(page, &headline, difference, ["in one run", "in another"]);
        }
    }
}

/// `imprecise` has the functions and options of a kernel's program that trade precision for speed.
pub fn put_imprecise(page: &mut Page, imprecise: &[String]) {
    if !imprecise.is_empty() {
        let names = imprecise.join(", ");
        page.line(
            NOTABLE,
            format_args!("  its program uses {names}, whose precision is up to the driver"),
        );
    }
}

/// The start of what a compiler or a driver has said.
pub fn put_log(page: &mut Page, log: Option<&str>) {
    const MOST_LINES: usize = 60;
    for line in log.unwrap_or_default().lines().take(MOST_LINES) {
        page.line(DIM, format_args!("  | {}", line.replace('\t', "    ")));
    }
}

pub fn put_notes(page: &mut Page, notes: impl IntoIterator<Item = String>) {
    for note in notes {
        page.put(NOTABLE, "note: ").line(PLAIN, note);
    }
}

/// `lines` are those of the folder's code whose includes could not be followed.
pub fn note_on_includes(folder: &str, lines: &[String]) -> Option<String> {
    let (first, others) = lines.split_first()?;
    let more =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    Some(format!(
        "{folder} may lack files that its source includes: `{first:.100}`{more} could not be followed"
    ))
}

pub fn note_on_kernel(name: &String) -> String {
    format!("no launch of {name} was found, which --kernel names")
}

/// The end of a report's last line. It is empty for a program that has succeeded.
pub fn program_failure(outcome: &Outcome) -> String {
    if outcome.status.success() {
        String::new()
    } else {
        format!("; the program {}", describe_program_end(outcome.status))
    }
}
