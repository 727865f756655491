//! What this user may do with a file.

use nix::unistd::{AccessFlags, Gid, Group, access};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// For a folder, that is to enter it.
pub fn may_read(path: &Path) -> bool {
    access(path, if path.is_dir() { AccessFlags::X_OK } else { AccessFlags::R_OK }).is_ok()
}

pub fn may_write(path: &Path) -> bool {
    access(path, AccessFlags::W_OK).is_ok()
}

/// The group, other than root's, whose members may read and write this file.
pub fn group_with_access(file: &Path) -> Option<String> {
    const READ_AND_WRITE: u32 = 0o060;
    let file = file.metadata().ok()?;
    let group = Group::from_gid(Gid::from_raw(file.gid())).ok()??;
    (file.mode() & READ_AND_WRITE == READ_AND_WRITE && file.gid() != 0).then_some(group.name)
}
