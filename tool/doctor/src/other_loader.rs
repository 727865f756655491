//! The loader that programs get, and what they meet on one that is not ours.

use crate::findings::entry::Entry;
use crate::findings::loader::describe;
use crate::findings::{Finding, Status};
use crate::system::{Native, System};
use anyhow::Result;
use ocl_loader_os::Omission;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::lacking;
use ocl_loader_probe::{Loader, Platform, Prober, Trial};
use ocl_loader_process::LOADER;
use ocl_loader_terminal::output::count;
use ocl_loader_terminal::shell::use_our_loader;

pub fn in_effect(setup: &Setup) -> Finding {
    let Some(loader) = &setup.loader else {
        let finding =
            Finding::problem(Verdict::NoLoader, format_args!("programs find no usable {LOADER}"));
        return finding
            .detail("install a loader; the rest of this report is as ocl-loader sees it")
            .fix(use_our_loader());
    };
    let mut finding = describe(loader, true);
    let shadowed = Native::shadowed(loader.file()).into_iter();
    finding.details.extend(shadowed.map(|copy| format!("it shadows {}", copy.display())));
    finding
}

/// Reports what works on our loader, and not on the one that programs get. `ours` and `other` are
/// the probes of the two. `seen` is what is left of `ours` after the layers and the choice.
pub fn compare(
    setup: &Setup,
    ours: &Trial,
    seen: &[Platform],
    other: &Trial,
    prober: &Prober,
) -> Result<Vec<Finding>> {
    let Some(loader) = &setup.loader else { return Ok(Vec::new()) };
    let mut findings =
        if loader.is_ours() { Vec::new() } else { unread_settings(setup, other, loader, prober)? };
    if let Some(failure) = failure_on_other_loader(ours, other) {
        let finding = Finding::problem(
            Verdict::LoaderFails,
            format_args!("on the loader that programs get, a program {failure}"),
        );
        let is_slow = other.death.as_ref().is_some_and(|death| death.verdict == Verdict::Hang);
        let difference = if is_slow {
            "on ocl-loader it does not; if the machine was busy, try a longer --timeout"
        } else {
            "on ocl-loader it does not"
        };
        let cure = findings
            .iter()
            .find(|finding| finding.is_problem())
            .map_or_else(use_our_loader, |culprit| culprit.fix.clone());
        findings.insert(0, finding.with_printed(&other.printed).detail(difference).fix(cure));
        return Ok(findings);
    }

    // Layers may rename or hide devices, and another loader may or may not have those.
    let is_as_seen = setup.choice().is_none() && lacking(seen, &other.platforms).is_empty();
    let lost = lacking(
        if is_as_seen || loader.is_ours() { seen } else { &ours.platforms },
        &other.platforms,
    );
    for devices in lost.chunk_by(|a, b| a.0.entry == b.0.entry) {
        let Some(id) = devices[0].0.entry else { continue };
        let (entry, name) = (Entry { setup, id }, setup.name(id).to_string_lossy());
        let symptom = Finding::problem(
            Verdict::NotSeen,
            format_args!(
                "the loader that programs get lacks {} of {name}",
                count(devices.len(), "device")
            ),
        );
        let finding = Native::why_lacking(entry, other, loader, symptom);
        findings.push(Finding { name: None, ..entry.label(finding) });
    }
    Ok(findings)
}

/// Describes a crash, a hang or a failed kernel that the probe `other` had, and `ours` had not.
fn failure_on_other_loader(ours: &Trial, other: &Trial) -> Option<String> {
    let kernel_fails_on_ours = ours.kernels.iter().any(|(_, run)| run.error.is_some());
    match &other.death {
        Some(death) if !(death.is_after_listing && kernel_fails_on_ours) => {
            Some(death.text.clone())
        }
        _ if kernel_fails_on_ours => None,
        _ => other.kernels.iter().find_map(|(_, run)| {
            Some(format!("cannot run a kernel on {}: {}", run.device, run.error.as_ref()?))
        }),
    }
}

/// What the user has turned off or chosen, and that loader knows nothing of.
fn unread_settings(
    setup: &Setup,
    other: &Trial,
    loader: &Loader,
    prober: &Prober,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for id in setup.drivers.clone().filter(|id| Native::has_tried(setup, *id, other, loader)) {
        let how = match (&setup.registration(id).omission, setup.entries[id].deselected_by) {
            (Some(Omission::Masked { .. }), _) => "your `disable`",
            (Some(Omission::Overridden { .. }), _) if other.death.is_some() => {
                "the file that overrides it"
            }
            (None, Some(variable)) => variable.name(),
            _ => continue,
        };
        // If that loader's probe has died, this driver may be the reason.
        let death = match setup.candidate(id) {
            Some(candidate) if other.death.is_some() => prober.alone(&candidate)?.death,
            _ => None,
        };
        let message = format!(
            "the loader that programs get still loads {}, since it does not read {how}",
            setup.name(id).to_string_lossy()
        );
        let mut finding =
            Finding::new(Status::problem_if(death.is_some()), Verdict::StillLoaded, message);
        finding.details.extend(death.map(|death| format!("that driver {}", death.text)));
        findings.push(Native::turn_off(Entry { setup, id }, finding));
    }
    if let Some(choice) = setup.choice() {
        findings.push(
            Finding::note(
                Verdict::StillLoaded,
                format_args!("the loader that programs get ignores {choice}"),
            )
            .fix(use_our_loader()),
        );
    }
    Ok(findings)
}
