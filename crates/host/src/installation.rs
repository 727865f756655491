//! The libraries that came with this tool.

use crate::edit::Editor;
use crate::native::{INSPECTION_LAYER, LOADER};
use anyhow::{Context, Result};
use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::PathBuf;

/// The tool's own folder, and the private one of its libraries.
fn folders() -> Result<(PathBuf, PathBuf)> {
    let bin = std::env::current_exe()?.parent().context("the tool is in no folder")?.to_owned();
    let private = bin.with_file_name("lib").join("ocl-loader");
    Ok((bin, private))
}

/// In a prefix or in `make`'s build folder, or else beside the tool, under cargo's name for it.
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

/// Brings the private folder up to date with the files that the tool carries, each given by its
/// names and content. They go beside the tool, so that only who can replace it can replace them.
pub fn unpack(bundle: &[(&[&str], &[u8])]) -> Result<()> {
    for (names, content) in bundle {
        let (_, private) = folders()?;
        let files = Vec::from_iter(names.iter().map(|name| private.join(name)));
        let is_current =
            || files.iter().all(|file| fs::read(file).is_ok_and(|found| found == *content));
        let write = || {
            let editor = Editor::open(&private, true)?;
            // Another command may have done it while we waited.
            if is_current() { Ok(()) } else { editor.write_linked(&files, content) }
        };
        if !is_current() {
            write().context("the tool cannot unpack its libraries; run it once as its owner")?;
        }
    }
    Ok(())
}

pub fn loader() -> Result<PathBuf> {
    library(LOADER)
}

pub fn inspection_layer() -> Result<PathBuf> {
    library(INSPECTION_LAYER)
}
