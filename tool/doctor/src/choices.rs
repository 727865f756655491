//! Findings about the choice of devices, and about the devices that the user requires.

use crate::findings::{Finding, Status};
use ocl_loader_discovery::choice::Choice;
use ocl_loader_os::Variable;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::{View, count_devices, lacking};
use ocl_loader_probe::{Platform, Trial};
use ocl_loader_terminal::output::count;
use ocl_loader_terminal::shell;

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
        let undo = if choice.place.is_some() {
            shell::tool("choose --clear")
        } else {
            shell::unset(Variable::VisibleDevices.name())
        };
        findings.push(finding.fix((left < all).then_some(undo)));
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

/// `got` is what programs get, on whichever loader.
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
