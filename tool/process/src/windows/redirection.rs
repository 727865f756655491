//! Gives a program our loader, whichever it would use otherwise.

use super::{INSPECTION_LAYER, LOADER, check, wide};
use crate::launch::find_program;
use crate::{installation, libraries};
use anyhow::Result;
use std::process::Command;
use windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW;

/// Gives the reason if it cannot work for this program. Start no other child afterwards.
pub fn put_loader_first(command: &mut Command) -> Result<Option<String>> {
    let (loader, program) = (installation::loader()?, find_program(command.get_program().as_ref()));
    let other = program.as_deref().filter(|file| !libraries::is_native(file));
    if let Some((file, architecture)) =
        other.and_then(|file| Some((file, libraries::architecture(file)?)))
    {
        return Ok(Some(format!(
            "{} is a {architecture} program, so it keeps its own loader; use the ocl-loader.exe of that architecture",
            file.display()
        )));
    }
    // SAFETY: a string that ends with a NUL. Children inherit it, and search it before System32.
    check(unsafe { SetDllDirectoryW(wide(loader.parent().unwrap_or(&loader)).as_ptr()) })?;
    let Some(own) = program.map(|file| file.with_file_name(LOADER)).filter(|own| own.exists())
    else {
        return Ok(None);
    };
    let is_ours = |name| {
        std::fs::read(own.with_file_name(name)).ok()
            == std::fs::read(loader.with_file_name(name)).ok()
    };
    Ok((!is_ours(LOADER) || !is_ours(INSPECTION_LAYER)).then(|| {
        format!(
            "the program keeps the loader in its own folder, {}; rename that file, or put our {LOADER} and {INSPECTION_LAYER} there",
            own.display()
        )
    }))
}
