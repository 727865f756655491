//! A new file takes its rights from its folder, so changing settings needs no care here.

use std::fs::{File, Metadata};
use std::path::Path;

pub struct Rights;

impl Rights {
    pub fn to_change(_: &Path, _: bool) -> anyhow::Result<Self> {
        Ok(Self)
    }
}

pub fn inherit(_: &File, _: &Metadata) -> std::io::Result<()> {
    Ok(())
}

/// The standard library does not tell that on Windows.
pub fn has_hard_links(_: &Metadata) -> bool {
    false
}
