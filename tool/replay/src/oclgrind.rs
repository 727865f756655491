//! Oclgrind simulates a device. `compare` uses it where no other driver has one.

use crate::Variables;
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
