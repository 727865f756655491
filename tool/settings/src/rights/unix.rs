//! The rights with which settings are changed.

use anyhow::Result;
use nix::sys::stat::{Mode, umask};
use nix::unistd::{Gid, Uid, geteuid, getgid, getuid, setegid, seteuid};
use std::fs::{File, Metadata};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

/// Root acts in a user's home as that user, until this is dropped.
pub(crate) struct Rights {
    has_switched_user: bool,
    earlier_mask: Mode,
}

impl Rights {
    pub fn to_change(folder: &Path, is_users: bool) -> Result<Self> {
        // Other users must be able to read the system folder, and the loader ignores a user's
        // folder that everyone can write to.
        let earlier_mask = umask(Mode::S_IWGRP | Mode::S_IWOTH);
        let nearest = folder.ancestors().find_map(|folder| folder.metadata().ok());
        let owner = nearest.filter(|found| is_users && geteuid().is_root() && found.uid() != 0);
        let rights = Self { has_switched_user: owner.is_some(), earlier_mask };
        if let Some(owner) = owner {
            setegid(Gid::from_raw(owner.gid()))?;
            seteuid(Uid::from_raw(owner.uid()))?;
        }
        Ok(rights)
    }
}

impl Drop for Rights {
    fn drop(&mut self) {
        umask(self.earlier_mask);
        if self.has_switched_user {
            let _ = seteuid(getuid()).and_then(|()| setegid(getgid()));
        }
    }
}

/// Gives a file the mode and, where we may, the owner of the one that it replaces.
pub(crate) fn inherit(new: &File, old: &Metadata) -> std::io::Result<()> {
    let _ = fchown(new, Some(old.uid()), Some(old.gid()));
    new.set_permissions(old.permissions())
}

pub(crate) fn has_hard_links(file: &Metadata) -> bool {
    file.nlink() > 1
}
