//! The likely reason why a driver that loads has no device.

use super::Finding;
use crate::known::{self, Known};
use crate::machine::hardware::{self, Obstacle};
use crate::shell;
use nix::unistd::{Gid, Group};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Gives `None` for a driver that needs no special hardware.
pub fn explain(driver: &Known, found: &Finding) -> Option<Finding> {
    let (needs, symptom) = (driver.needs.as_ref()?, &found.message);
    if driver.name == "rusticl"
        && std::env::var_os("RUSTICL_ENABLE").is_none_or(|value| value.is_empty())
    {
        let vendors = hardware::gpu_vendors();
        let gallium = [(known::AMD, "radeonsi"), (known::INTEL, "iris")]
            .into_iter()
            .find(|(vendor, _)| vendors.contains(vendor));
        let finding = Finding::note(
            "not-enabled",
            format_args!("{symptom}, since RUSTICL_ENABLE does not name one"),
        );
        return Some(
            finding
                .fix(shell::export("RUSTICL_ENABLE", gallium.map_or("llvmpipe", |(_, name)| name))),
        );
    }
    let hardware = needs.hardware;
    let Some(obstacle) = hardware::obstacle(needs) else {
        return Some(match needs.filter.filter(|variable| std::env::var_os(variable).is_some()) {
            Some(variable) => Finding::note(
                "devices-hidden",
                format_args!("{symptom}, most likely because of {variable}"),
            )
            .fix(shell::unset(variable)),
            None => Finding::new(
                found.status,
                &found.verdict,
                format_args!("{symptom}, although the {hardware} is there"),
            )
            .detail("the driver may not support that model, or may not match the kernel's module"),
        });
    };
    Some(match obstacle {
        Obstacle::Absent => Finding::note(
            "no-hardware",
            format_args!("{symptom}, since this machine has no {hardware}"),
        ),
        Obstacle::NoDeviceFile(file) => Finding::note(
            "no-device-file",
            format_args!("{symptom}: the {hardware} is there, but {file} is not"),
        )
        .detail("load the GPU's kernel module or, in a container, pass that device in"),
        Obstacle::NoAccess(file) => Finding::problem(
            "no-access",
            format_args!("{symptom}, since you may not open {}", file.display()),
        )
        .fix(access_to(&file)),
    })
}

fn access_to(file: &Path) -> String {
    const GROUP_MAY_USE: u32 = 0o060;
    let group = file
        .metadata()
        .ok()
        .filter(|file| file.mode() & GROUP_MAY_USE == GROUP_MAY_USE && file.gid() != 0);
    match group.and_then(|file| Group::from_gid(Gid::from_raw(file.gid())).ok()?) {
        Some(group) => shell::as_root(&format!(
            "usermod -aG {} \"$(id -un)\"  # then log in again",
            shell::quote(group.name)
        )),
        None => shell::as_root(&format!("setfacl -m \"u:$(id -un):rw\" {}", shell::quote(file))),
    }
}
