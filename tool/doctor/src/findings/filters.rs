//! Vendors' own variables that hide devices.

use super::Finding;
use anyhow::Result;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Prober};
use ocl_loader_terminal::shell;

/// Blames the first of these variables without which the driver works, if there is one.
pub fn blame(
    symptom: &mut Finding,
    variables: &[&str],
    candidate: &Candidate,
    prober: &Prober,
) -> Result<bool> {
    for variable in variables.iter().filter(|variable| std::env::var_os(variable).is_some()) {
        if prober.setting(variable, None).alone(candidate)?.works(candidate.id) {
            symptom.message += &format!("; it works without {variable}");
            (symptom.verdict, symptom.fix) = (Verdict::DevicesHidden, Some(shell::unset(variable)));
            return Ok(true);
        }
    }
    Ok(false)
}
