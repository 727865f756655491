//! Why a driver that starts has no device, as far as the hardware and its device files tell.

use super::access::group_with_access;
use super::causes;
use super::hardware::{self, Presence};
use super::machine::has;
use super::rights::{fix_on_host, manages_devices};
use super::surroundings::surroundings;
use crate::findings::{Finding, Status};
use crate::knowledge::{self, Driver, Needs, RUSTICL_CPU, RUSTICL_VARIABLE};
use crate::system::FailingDriver;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::libraries;
use ocl_loader_terminal::shell;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

impl FailingDriver<'_> {
    /// Gives the finding back as an error if the hardware does not explain it.
    #[allow(clippy::result_large_err)]
    pub(super) fn explain_by_hardware(
        &self,
        driver: &Driver,
        finding: Finding,
    ) -> Result<Finding, Finding> {
        let (symptom, presence) = (finding.message.clone(), hardware::presence(driver));
        let hardware = match driver.needs {
            Needs::Pci(vendor) => knowledge::vendor(vendor).map_or("", |vendor| vendor.hardware),
            Needs::Embedded(hardware) => hardware,
            Needs::Gallium | Needs::Nothing => "GPU",
        };
        let wanted = hardware::rusticl_drivers();
        let enabled = std::env::var(RUSTICL_VARIABLE).unwrap_or_default();
        let is_enabled = |name: &str| enabled.split([',', ':']).any(|item| item == name);
        if driver.needs == Needs::Gallium
            && !wanted.iter().any(|name| is_enabled(name))
            && !is_enabled(RUSTICL_CPU)
        {
            let finding = finding.recast(
                Verdict::NotEnabled,
                format_args!(
                    "{symptom}, since {RUSTICL_VARIABLE} names no driver for this machine"
                ),
            );
            return Ok(match wanted[..] {
                [] => finding.detail(format_args!(
                    "it has none for a GPU here; {RUSTICL_VARIABLE}={RUSTICL_CPU} would add the CPU"
                )),
                _ => finding.fix(shell::export(RUSTICL_VARIABLE, wanted.join(","))),
            });
        }
        let gpu_file = surroundings().find_map(|around| around.gpu_file);
        if let Some(file) = gpu_file.filter(|file| driver.works_on_wsl && !has(file)) {
            let message = format!("{symptom}: WSL's GPUs are behind {file}, which is not here");
            let finding =
                finding.recast(Verdict::NoDeviceFile, message).with_status(Status::Problem);
            return Ok(finding.detail(format_args!(
                "start a container with --device {file} -v /usr/lib/wsl:/usr/lib/wsl; \
                 WSL itself needs version 2, and the GPU's driver in Windows"
            )));
        }
        let file = libraries::resolve(self.candidate.library());
        if let Some([library, module]) =
            file.and_then(|file| hardware::version_mismatch(driver, &file))
        {
            let message = format!(
                "{symptom}: the library is version {library}, and the kernel's module is {module}"
            );
            let finding =
                finding.recast(Verdict::VersionMismatch, message).with_status(Status::Problem);
            return Ok(finding.detail(
                "after an update, restart the machine; in a container, use the host's libraries",
            ));
        }
        match (presence, hardware::missing_file(driver), hardware::forbidden_file(driver)) {
            (Presence::Absent, ..) if driver.needs != Needs::Gallium => {
                let message = format!("{symptom}, and this machine shows no {hardware}");
                let finding =
                    finding.recast(Verdict::NoHardware, message).with_status(Status::Note);
                Ok(match self.cause(driver) {
                    Some(cause) => causes::explain(cause, finding),
                    None => finding,
                })
            }
            (Presence::Present, Some(file), _) => {
                let message =
                    format!("{symptom}: the {hardware} is there, but {} is not", file.pattern);
                let finding = finding
                    .recast(Verdict::NoDeviceFile, message)
                    .detail("the kernel's module makes it; a container needs it passed in");
                // A cause that is merely likely would distract from the missing file, so it is left out.
                Ok(match self.cause(driver).filter(|cause| cause.verdict.is_some()) {
                    Some(cause) => Finding {
                        verdict: Verdict::NoDeviceFile,
                        ..causes::explain(cause, finding)
                    },
                    None => fix_on_host(finding, file.made_by),
                })
            }
            (_, _, Some(file)) if driver.needs != Needs::Nothing => {
                let message = format!("{symptom}, and you may not open {}", file.display());
                let finding = finding.recast(Verdict::NoAccess, message);
                Ok(grant_access(&file, finding.with_status(Status::Problem)))
            }
            (Presence::Present, ..) => Err(Finding {
                message: format!("{symptom}, although the {hardware} is there"),
                ..finding
            }),
            _ => Err(finding),
        }
    }
}

fn grant_access(file: &Path, finding: Finding) -> Finding {
    if !manages_devices() {
        // A container's own groups mean nothing to the host's device file, so only the number helps.
        let group = file.metadata().map(|file| file.gid()).unwrap_or_default();
        return finding.detail(format_args!(
            "that is decided outside: join its group on the host, or start the container with --group-add {group}"
        ));
    }
    finding.fix(shell::as_root(&match group_with_access(file) {
        Some(group) => {
            format!("usermod -aG {} \"$(id -un)\"  # then log in again", shell::quote(group))
        }
        None => format!("setfacl -m \"u:$(id -un):rw\" {}", shell::quote(file)),
    }))
}
