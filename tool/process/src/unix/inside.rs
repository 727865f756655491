//! What the layer needs inside the user's program, and the tool to read its stacks.

use super::os_str;
use nix::libc;
use ocl_loader_os::unix::inspect_image_at;
use std::path::{Path, PathBuf};

/// How the names of the files start that lie above and below the program's own frames.
pub const LOADERS: &str = "libOpenCL";
pub const RUNTIMES: &[&str] = &["libc.so"];

/// # Safety
/// The handler stays loaded, and does only what is allowed after `fork`.
pub unsafe fn in_forked_child(handler: extern "C" fn()) {
    // SAFETY: the caller's promise.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Whether the process is ending, and its other threads have been stopped wherever they were.
#[inline]
pub fn is_last_thread() -> bool {
    false
}

/// The file that is mapped at this address, and how far it lies from the addresses in that file.
pub fn mapped_file(address: usize) -> Option<(PathBuf, usize)> {
    let (name, base) =
        inspect_image_at(address, |image| (os_str(image.name.to_bytes()).to_owned(), image.base))?;
    let file = if name.is_empty() { std::env::current_exe() } else { std::path::absolute(name) };
    Some((file.ok()?, base))
}

/// The function, the source file and the line, from debug information that is not DWARF.
pub fn look_up_source(_: &Path, _: u64) -> Option<(String, String, u32)> {
    None
}
