//! Oclgrind simulates a device, and prints each bad access with the kernel's own line.

use crate::Variables;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_process::captive::showing_only;
use ocl_loader_process::launch::find_program;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

pub const PLATFORM: &str = "Oclgrind";

/// Its driver, which its packages do not register. That lies under the prefix of its program.
fn library() -> Option<PathBuf> {
    let program = find_program("oclgrind".as_ref())?.canonicalize().ok()?;
    let (prefix, name) =
        (program.parent()?.parent()?, format!("{DLL_PREFIX}oclgrind-rt-icd{DLL_SUFFIX}"));
    let folders = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64", "bin"];
    folders.into_iter().map(|folder| prefix.join(folder).join(&name)).find(|path| path.exists())
}

/// With these a worker has Oclgrind as its only driver. `None` if that is not installed.
pub fn as_only_driver() -> Option<Variables> {
    let variables = showing_only(&[library()?.as_os_str()]).into_iter();
    let any_device = (ocl_loader_os::Variable::VisibleDevices.name(), "0".into());
    Some(variables.chain([any_device]).map(|(name, value)| (name.into(), value)).collect())
}

/// Its own limits are below those of real devices, so it would refuse many of their launches.
pub(crate) fn higher_limits() -> impl Iterator<Item = (&'static str, String)> {
    let limits = [
        ("OCLGRIND_MAX_WGSIZE", 1 << 13),
        ("OCLGRIND_LOCAL_MEM_SIZE", 1 << 26),
        ("OCLGRIND_CONSTANT_MEM_SIZE", 1 << 30),
    ];
    let unset = limits.into_iter().filter(|(name, _)| std::env::var_os(name).is_none());
    unset.map(|(name, limit)| (name, limit.to_string()))
}

/// Why it has given up on a kernel, if it has printed that. The launch then succeeds all the same.
pub(crate) fn reason_for_giving_up(printed: &str) -> Option<String> {
    let mut lines = printed.lines().skip_while(|line| !line.starts_with("OCLGRIND FATAL ERROR"));
    Some(format!("the kernel uses something that Oclgrind lacks ({})", lines.nth(1)?))
}

/// With these it also looks for races, and runs only the first and the last work-group.
pub fn checking() -> Variables {
    let settings =
        [("OCLGRIND_DATA_RACES", "1"), ("OCLGRIND_QUICK", "1"), ("OCLGRIND_MAX_ERRORS", "100")];
    settings.map(|(name, value)| (name.into(), value.into())).into()
}

#[derive(Debug, PartialEq)]
pub struct Complaint {
    pub rule: Rule,
    pub severity: Severity,
    /// Such as "Invalid write of size 4 at local memory".
    pub headline: String,
    /// Such as "line 2 of the program's source: room[i + 1] = i;".
    pub places: Vec<String>,
}

fn classify(headline: &str) -> Option<(Rule, Severity)> {
    let is_invalid = headline.starts_with("Invalid read") || headline.starts_with("Invalid write");
    Some(match headline.contains("local memory") {
        true if is_invalid => (Rule::LocalOverrun, Severity::Error),
        false if is_invalid => (Rule::InvalidAccess, Severity::Error),
        true if headline.contains("data race") => (Rule::DataRace, Severity::Error),
        // Many kernels race on purpose there, as when any of several values will do.
        false if headline.contains("data race") => (Rule::DataRace, Severity::Warning),
        _ if headline.starts_with("Work-group divergence") => {
            (Rule::DivergentBarrier, Severity::Error)
        }
        _ => return None,
    })
}

/// From "At line 2 (column 15) of input.cl:", and the line of source after it.
fn place(line: &str, source: &str) -> Option<String> {
    let (number, rest) = line.trim().strip_prefix("At line ")?.split_once(' ')?;
    let path = rest.split_once("of ")?.1.trim_end_matches(':');
    let file = path.rsplit(['/', '\\']).next().filter(|file| *file != "input.cl");
    let source = String::from_iter(source.trim().chars().take(200));
    Some(format!("line {number} of {}: {source}", file.unwrap_or("the kernel's source")))
}

/// Each distinct complaint in what it has printed. One starts with a line that is not indented.
pub fn complaints(printed: &str) -> Vec<Complaint> {
    let (lines, mut found) = (Vec::from_iter(printed.lines()), Vec::<Complaint>::new());
    for message in
        lines.chunk_by(|_, next| next.is_empty() || next.starts_with(char::is_whitespace))
    {
        let Some((rule, severity)) = classify(message[0]) else { continue };
        let headline = message[0].split(" address ").next().unwrap_or_default().into();
        let mut places =
            Vec::from_iter(message.windows(2).filter_map(|pair| place(pair[0], pair[1])));
        places.sort();
        places.dedup();
        if !found.iter().any(|known| (known.rule, &known.places) == (rule, &places)) {
            found.push(Complaint { rule, severity, headline, places });
        }
    }
    found
}
