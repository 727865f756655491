//! The libraries that the tool carries when `cargo install` has built it. See `build.rs`.

use anyhow::{Context, Result};
use ocl_loader_process::installation::folders;
use ocl_loader_settings::editor::Editor;
use std::fs;

/// Brings the private folder up to date with the files that the tool carries, each given by its
/// names and content. They go beside the tool, so that only someone who could replace the tool can
/// replace them.
pub fn unpack(bundle: &[(&[&str], &[u8])]) -> Result<()> {
    for (names, content) in bundle {
        let (_, private) = folders()?;
        let files = Vec::from_iter(names.iter().map(|name| private.join(name)));
        let is_current =
            || files.iter().all(|file| fs::read(file).is_ok_and(|found| found == *content));
        let write = || {
            let editor = Editor::open(&private, true)?;
            // Another command may have done it while we waited.
            if is_current() { Ok(()) } else { editor.install(&files, content) }
        };
        if !is_current() {
            write().context("the tool cannot unpack its libraries; run it once as its owner")?;
        }
    }
    Ok(())
}
