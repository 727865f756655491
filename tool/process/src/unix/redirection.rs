//! Gives a program our loader, whichever it would use otherwise.

use super::libraries::is_static;
use crate::environment::{append, ensure_listable, prepend, value};
use crate::{installation, launch, libraries};
use anyhow::Result;
use ocl_loader_os::Variable;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Leads a `dlopen` of another loader to ours.
const REDIRECTOR: &str = "libocl_redirect.so";

/// The path by which glibc gives a 32-bit child the 32-bit library of this name, if there is one.
/// That child's dynamic linker would print an error for ours. See `tool/preload/private-folder`.
pub(super) fn for_each_architecture(library: &Path) -> PathBuf {
    let (folder, name) =
        (library.with_file_name("preload"), library.file_name().unwrap_or_default());
    if cfg!(target_env = "gnu") && folder.join("i686").join(name).exists() {
        folder.join("$PLATFORM").join(name)
    } else {
        library.into()
    }
}

/// The library as an item of `LD_PRELOAD`.
fn to_preload(library: &Path) -> PathBuf {
    // That list is split at blanks, so such a library is found through `LD_LIBRARY_PATH`.
    match library.file_name() {
        Some(name) if library.as_os_str().as_bytes().contains(&b' ') => name.into(),
        _ => for_each_architecture(library),
    }
}

/// Calls `warn` if this program is one that keeps its own loader.
pub fn put_loader_first(command: &mut Command, warn: fn(String)) -> Result<()> {
    let loader = installation::loader()?;
    ensure_listable(&loader)?;
    for library in [&loader, &installation::library(REDIRECTOR)?] {
        append(command, "LD_PRELOAD", to_preload(library));
    }
    prepend(command, "LD_LIBRARY_PATH", loader.parent().unwrap_or(&loader));
    // AddressSanitizer insists on being the first library, though ours need none of its functions.
    // The redirector has this option as a default too, but a program's own defaults replace those.
    prepend(command, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if value(command, Variable::Inherit.name()).is_none_or(|value| value.is_empty()) {
        command.env(Variable::Inherit.name(), "1");
    }
    why_out_of_reach(command.get_program().as_ref()).into_iter().for_each(warn);
    Ok(())
}

fn why_out_of_reach(program: &Path) -> Option<String> {
    const SET_ID: u32 = 0o6000;
    let file = launch::find_program(program)?;
    let obstacle = match libraries::architecture(&file) {
        None => return None,
        Some(architecture) if !libraries::is_native(&file) => format!("a {architecture} program"),
        _ if is_static(&file) => "statically linked".into(),
        _ if file.metadata().is_ok_and(|file| file.mode() & SET_ID != 0) => {
            "a set-id program".into()
        }
        _ => return None,
    };
    Some(format!("{} is {obstacle}, so it keeps its own loader", file.display()))
}
