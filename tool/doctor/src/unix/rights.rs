//! Fixes that need root, offered only where root can carry them out.

use super::access::may_write;
use super::machine::{has, read};
use super::surroundings::surroundings;
use crate::findings::Finding;
use crate::knowledge::POCL_PACKAGES;
use nix::sys::statvfs::{FsFlags, statvfs};
use ocl_loader_terminal::shell;
use std::path::Path;

/// A command that changes the system's files, unless a sandbox rules that out.
pub fn as_root(command: &str) -> Option<String> {
    surroundings().all(|around| !around.is_sealed).then(|| shell::as_root(command))
}

/// The same for a command that changes `path`, which may be on a read-only file system.
pub fn as_root_on(path: &Path, command: &str) -> Option<String> {
    let nearest = path.ancestors().find_map(|path| statvfs(path).ok());
    let is_read_only = nearest.is_some_and(|found| found.flags().contains(FsFlags::ST_RDONLY));
    if is_read_only { None } else { as_root(command) }
}

/// A command that replaces or renames a file, as root only if the file's folder needs that.
pub fn with_rights_to(file: &Path, command: &str) -> Option<String> {
    let folder = file.parent().unwrap_or(file);
    if may_write(folder) { Some(command.into()) } else { as_root_on(folder, command) }
}

/// Whether the kernel's modules and device files can be changed from here.
pub fn manages_devices() -> bool {
    const CAP_SYS_MODULE: u64 = 1 << 16;
    // A privileged container keeps this capability, and an ordinary one has dropped it.
    let is_privileged = || {
        let status = read("/proc/self/status")?;
        let bounding_set = status.lines().find_map(|line| line.strip_prefix("CapBnd:"))?;
        Some(u64::from_str_radix(bounding_set.trim(), 16).ok()? & CAP_SYS_MODULE != 0)
    };
    surroundings()
        .all(|around| !around.is_sealed && (!around.is_guest || is_privileged() == Some(true)))
}

/// Offers a command that changes the kernel or its device files. In a guest it is only advice.
pub fn fix_on_host(finding: Finding, command: Option<&str>) -> Finding {
    match command {
        Some(command) if manages_devices() => finding.fix(shell::as_root(command)),
        Some(command) => finding.detail(format_args!("on the host, root can run: {command}")),
        None => finding,
    }
}

/// Adds how to get a driver, with the distribution's command for PoCL where that can work.
pub fn install_advice(finding: Finding) -> Finding {
    let command = POCL_PACKAGES.iter().find(|(marker, _)| has(marker)).map(|(_, command)| *command);
    let can_install = surroundings().all(|around| around.installs_packages);
    let finding =
        finding.detail("install your GPU vendor's OpenCL driver, or PoCL, which runs on any CPU");
    if can_install { finding.fix(command.and_then(as_root)) } else { finding }
}
