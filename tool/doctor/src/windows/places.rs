//! Findings about the keys and the variables in which drivers are sought.

use super::entries::edit_registry;
use super::loaders;
use crate::findings::Finding;
use anyhow::Result;
use ocl_loader_os::windows::Problem;
use ocl_loader_os::windows::sources::VENDORS_KEY;
use ocl_loader_os::{Searched, Variable, split_paths};
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Platform, Prober};
use ocl_loader_terminal::shell;

fn at_fault(setup: &Setup, place: &Searched) -> Finding {
    if place.problem != Some(Problem::Elevated) {
        return Finding::problem(Verdict::UnreadableFolder, place);
    }
    let variable = place.path.to_string_lossy();
    let listed = split_paths(std::env::var_os(&*variable).unwrap_or_default().as_encoded_bytes());
    let is_registered = |library: &&_| {
        setup.entries.iter().any(|entry| entry.registration.library.as_ref() == Some(*library))
    };
    match listed.iter().find(|library| !is_registered(library)) {
        Some(library) => Finding::problem(Verdict::IgnoredVariable, place)
            .detail("use a prompt that is not elevated, or register what it names")
            .fix(
                (variable == Variable::Filenames.name())
                    .then(|| edit_registry(VENDORS_KEY, &library.to_string_lossy(), Some(0))),
            ),
        None => Finding::note(Verdict::IgnoredVariable, place),
    }
}

/// `got` has the platforms that programs get.
pub fn places(setup: &Setup, got: &[Platform], prober: &Prober) -> Result<Vec<Finding>> {
    let searched = setup.driver_places.iter().chain(&setup.layer_places);
    let mut findings = Vec::from_iter(
        searched.filter(|place| place.is_at_fault()).map(|place| at_fault(setup, place)),
    );
    for name in [Variable::Vendors, Variable::VendorPath, Variable::LayerPath].map(Variable::name) {
        let note = |_| {
            Finding::note(
                Verdict::IgnoredVariable,
                format_args!("no loader reads {name} on Windows"),
            )
            .fix(shell::unset(name))
        };
        findings.extend(std::env::var_os(name).map(note));
    }
    findings.extend(loaders::private_copies(setup, got, prober)?);
    Ok(findings)
}

pub fn no_entries(setup: &Setup) -> Option<Finding> {
    let mut finding = Finding::problem(Verdict::NoEntries, "no driver is registered");
    finding.details.extend(setup.driver_places.iter().map(ToString::to_string));
    setup.drivers.is_empty().then(|| install_advice(finding))
}

pub fn install_advice(finding: Finding) -> Finding {
    finding.detail(
        "install your GPU vendor's display driver, or Microsoft's OpenCL Compatibility Pack",
    )
}
