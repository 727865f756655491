//! The libraries that came with this tool.

use crate::native::{INSPECTION_LAYER, LOADER};
use anyhow::{Context, Result};
use std::env::consts::DLL_SUFFIX;
use std::path::PathBuf;

/// In a prefix or in `make`'s build folder, or else beside the tool, under cargo's name for it.
pub(crate) fn library(name: &str) -> Result<PathBuf> {
    let tool = std::env::current_exe()?;
    let bin = tool.parent().unwrap_or(&tool);
    let (lib, private) = (bin.with_file_name("lib"), bin.with_file_name("lib").join("ocl-loader"));
    let unversioned = name.split_inclusive(DLL_SUFFIX).next().unwrap_or(name);
    [private.join(name), bin.join(unversioned), lib.join(name)]
        .into_iter()
        .find(|path| path.exists())
        .with_context(|| {
            format!("{name} is neither in {} nor in {}", private.display(), bin.display())
        })
}

pub fn loader() -> Result<PathBuf> {
    library(LOADER)
}

pub fn inspection_layer() -> Result<PathBuf> {
    library(INSPECTION_LAYER)
}
