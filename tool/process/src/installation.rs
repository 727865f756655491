//! The libraries that came with this tool.

use crate::native::{INSPECTION_LAYER, LOADER};
use anyhow::{Context, Result};
use std::env::consts::DLL_SUFFIX;
use std::path::PathBuf;

/// The tool's own folder, and the private one of its libraries.
pub fn folders() -> Result<(PathBuf, PathBuf)> {
    let bin = std::env::current_exe()?.parent().context("the tool is in no folder")?.to_owned();
    let private = bin.with_file_name("lib").join("ocl-loader");
    Ok((bin, private))
}

/// Finds one of our libraries: in the install prefix or `make`'s build folder, or else beside the
/// tool under cargo's name for it.
pub(crate) fn library(name: &str) -> Result<PathBuf> {
    let (bin, private) = folders()?;
    let unversioned = name.split_inclusive(DLL_SUFFIX).next().unwrap_or(name);
    [private.join(name), bin.join(unversioned), private.with_file_name(name)]
        .into_iter()
        .find(|path| path.exists())
        .with_context(|| {
            let (private, bin) = (private.display(), bin.display());
            format!("{name} is neither in {private} nor in {bin}; `make install` puts it there")
        })
}

pub fn loader() -> Result<PathBuf> {
    library(LOADER)
}

pub fn inspection_layer() -> Result<PathBuf> {
    library(INSPECTION_LAYER)
}
