//! Gives a program our loader, whichever it would use otherwise.

use super::libraries::is_static;
use crate::environment::{append, ensure_listable, prepend};
use crate::{installation, launch, libraries};
use anyhow::Result;
use ocl_loader_os::Variable;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Leads a `dlopen` of another loader to ours.
const REDIRECTOR: &str = "libocl_redirect.so";

/// The library as an item of `LD_PRELOAD`.
fn to_preload(library: &Path) -> PathBuf {
    let (folder, name) =
        (library.parent().unwrap_or(library), library.file_name().unwrap_or_default());
    if library.as_os_str().as_bytes().contains(&b' ') {
        // That list is split at blanks, and the search path is not.
        name.into()
    } else if cfg!(target_env = "gnu") && folder.join("preload/i686").join(name).exists() {
        // A 32-bit child then gets an empty library, where it would complain of ours.
        folder.join("preload/$PLATFORM").join(name)
    } else {
        library.into()
    }
}

/// Gives the reason if it cannot work for this program.
pub fn put_loader_first(command: &mut Command) -> Result<Option<String>> {
    let loader = installation::loader()?;
    ensure_listable(&loader)?;
    for library in [&loader, &installation::library(REDIRECTOR)?] {
        append(command, "LD_PRELOAD", to_preload(library));
    }
    prepend(command, "LD_LIBRARY_PATH", loader.parent().unwrap_or(&loader));
    // AddressSanitizer insists on coming first, though neither library has a function of its.
    prepend(command, "ASAN_OPTIONS", "verify_asan_link_order=0");
    command.env(Variable::Inherit.name(), "1");
    Ok(why_out_of_reach(command.get_program().as_ref()))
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
