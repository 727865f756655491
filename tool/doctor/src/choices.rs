//! Findings about the choice of devices, and about the devices that the user requires.

use crate::findings::{Finding, Status};
use crate::system::{Native, System};
use ocl_loader_discovery::choice::Choice;
use ocl_loader_discovery::stored::EVERY_PROGRAM;
use ocl_loader_os::{Variable, choice_folder};
use ocl_loader_probe::setup::{CHOOSE_FILE, Setup};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::{View, count_devices, lacking};
use ocl_loader_probe::{Platform, Trial};
use ocl_loader_process::paths::{exists, std_path};
use ocl_loader_terminal::output::count;
use ocl_loader_terminal::shell;
use std::path::Path;

pub fn examine(setup: &Setup, trial: &Trial, view: &View, seen: &[Platform]) -> Vec<Finding> {
    let mut findings = Vec::from_iter(
        setup.store().faults.into_iter().map(|fault| Finding::problem(Verdict::BadChoice, fault)),
    );
    let (all, left) = (count_devices(&trial.platforms), count_devices(seen));
    if let Some(choice) = setup.choice() {
        let picked = view.pick(&choice);
        let mut finding = match all.saturating_sub(left) {
            0 => Finding::note(
                Verdict::Choice,
                format_args!("{choice} is in effect, and hides no device"),
            ),
            hidden => Finding::new(
                Status::problem_if(left == 0),
                Verdict::DevicesHidden,
                format_args!("{choice} hides {hidden} of {}", count(all, "device")),
            ),
        };
        if !picked.unmatched.is_empty() {
            finding = finding.detail(view.nothing_matches(&picked.unmatched));
        }
        if left < all {
            finding = finding.fix(show_all_devices(setup, &choice));
        }
        findings.push(finding);
    }
    if !seen.is_empty() && setup.settings.default_platform().is_none_or(|index| index >= seen.len())
    {
        let message = format!("OCL_ICD_DEFAULT_PLATFORM is not an index below {}", seen.len());
        findings.push(
            Finding::problem(Verdict::NoDefaultPlatform, message)
                .fix(shell::unset(Variable::DefaultPlatform.name())),
        );
    }
    findings
}

/// The command that undoes the choice in effect, and lets no other choice take its place.
fn show_all_devices(setup: &Setup, choice: &Choice) -> String {
    let variable = Variable::VisibleDevices.name();
    let stored = setup.store().choices;
    let defaults = stored.iter().filter(|stored| stored.program == EVERY_PROGRAM).count();
    // The place is the file and a line number.
    let file = choice.place.as_deref().and_then(|place| Some(Path::new(place.rsplit_once(':')?.0)));
    let users = choice_folder(&setup.settings, false).filter(|folder| !folder.is_at_fault());
    let own = users.map(|folder| std_path(&folder.path).join(CHOOSE_FILE));
    match (file, own.filter(|own| can_be_written(own))) {
        (None, _) if defaults == 0 => shell::unset(variable),
        (Some(file), Some(own)) if file == own && defaults == 1 => shell::tool("choose --clear"),
        // The user's files win over the system's, and among the user's the first by name wins.
        (Some(file), Some(own)) if file.parent() != own.parent() || *file >= *own => {
            shell::tool("choose all")
        }
        _ => shell::export(variable, "all"),
    }
}

/// Whether `choose` would change this file, or could make it.
fn can_be_written(file: &Path) -> bool {
    let is_open = |found: std::fs::Metadata| found.is_file() && !found.permissions().readonly();
    file.ancestors().find(|path| exists(path)).is_some_and(Native::may_write)
        && (!exists(file) || file.metadata().is_ok_and(is_open))
}

/// A problem for each item of `--require` that matches no device in `got`, which is what programs
/// get on whichever loader.
pub fn require(required: &Choice, trial: &Trial, view: &View, got: &[Platform]) -> Vec<Finding> {
    let lost = Vec::from_iter(
        lacking(&trial.platforms, got).into_iter().filter_map(|(_, device)| device.position),
    );
    let matches =
        |excludes| required.selectors.iter().filter(move |selector| selector.excludes == excludes);
    let excluded = Vec::from_iter(matches(true).flat_map(|selector| view.matches(selector)));
    let counts = |position: &_| !lost.contains(position) && !excluded.contains(position);
    let mut missing = Vec::from_iter(
        matches(false)
            .filter(|selector| !view.matches(selector).iter().any(counts))
            .map(|selector| &*selector.text),
    );
    if missing.is_empty() && !view.pick(required).devices.unwrap_or_default().iter().any(counts) {
        missing.push(&required.list);
    }
    let describe = |item| {
        let message = format!("{item} is required, and programs get no such device");
        Finding::problem(Verdict::RequiredMissing, message)
            .detail(format_args!("the devices are: {}", view.everything()))
    };
    missing.into_iter().map(describe).collect()
}
