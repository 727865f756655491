//! The parts that the reports on launches share.

use ocl_loader_capture::compare::Difference;
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_session::outcome::Outcome;
use ocl_loader_terminal::output::{DIM, NOTABLE, PLAIN, Page};

/// `sides` says where the expected and the actual value come from.
pub fn put_differences(page: &mut Page, differences: &[Difference], sides: [&str; 2]) {
    for Difference { first, expected, actual, count, total } in differences {
        let argument =
            first.argument.map(|index| format!("argument {index}: ")).unwrap_or_default();
        page.line(
            PLAIN,
            format_args!("  {argument}{count} of {total} values differ, first {first}"),
        );
        page.line(PLAIN, format_args!("    {expected} {}", sides[0]));
        page.line(PLAIN, format_args!("    {actual} {}", sides[1]));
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
    format!("no launch of {name} was taken, which --kernel names")
}

/// The end of a report's last line. It is empty for a program that has succeeded.
pub fn program_failure(outcome: &Outcome) -> String {
    match outcome.status.success() {
        true => String::new(),
        false => format!("; the program {}", describe_program_end(outcome.status)),
    }
}
