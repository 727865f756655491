//! Gives a program our loader, whichever it would use otherwise.
//!
//! No search path can do that: a program may name a full path, search System32 only, or bring a
//! renamed copy. So the debugger waits until a process has mapped some loader, and turns that
//! one's exports into forwarders to ours. A process that loads none is left as it is.

mod tables;

use super::libraries::{is_loader, system_folder};
use super::pe::Module;
use super::remote::Remote;
use super::{LOADER, wide};
use crate::paths::is_same_file;
use crate::{environment, installation, libraries};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;
use std::sync::OnceLock;
use tables::Mapped;
use windows_sys::Win32::Foundation::FreeLibrary;
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;
use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SetThreadErrorMode};
use windows_sys::Win32::System::LibraryLoader::{DONT_RESOLVE_DLL_REFERENCES, LoadLibraryExW};

/// Marks a command that is to get our loader. A process has only one debugger, so a tool that
/// runs inside `run` learns from this to do the same for its own children.
const VARIABLE: &str = "OCL_LOADER_REDIRECT";

static WARN: OnceLock<fn(String)> = OnceLock::new();

/// `warn` is told of each process that keeps its own loader, as soon as that is known.
pub fn put_loader_first(command: &mut Command, warn: fn(String)) -> Result<()> {
    let program = Path::new(command.get_program());
    let architecture = libraries::architecture(program).unwrap_or_default();
    // Windows refuses to start a 64-bit program under a 32-bit debugger.
    if usize::BITS == 32 && architecture.starts_with("64-bit") {
        warn(keeps_own_loader(program, &other_architecture(&architecture)));
        return Ok(());
    }
    WARN.get_or_init(|| warn);
    Redirection::of(command.env(VARIABLE, "1")).map(drop)
}

pub(super) fn is_requested(command: &Command) -> bool {
    environment::value(command, VARIABLE).is_some()
}

/// Our loader, if this tool was itself started by `run`.
pub(super) fn inherited_loader() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).and_then(|_| installation::loader().ok())
}

fn keeps_own_loader(program: &Path, reason: &str) -> String {
    format!("{} keeps its own loader: {reason}", program.display())
}

fn other_architecture(theirs: &str) -> String {
    format!("it is a {theirs} program; use the ocl-loader.exe of that architecture")
}

/// Import and export tables hold narrow text, so a folder outside ASCII goes by its short name.
fn ascii_path(loader: &Path) -> Result<String> {
    let short = || {
        let folder = wide(loader.parent()?);
        // SAFETY: a string that ends with a NUL, and a buffer of the size given.
        let fill = |buffer, room| unsafe { GetShortPathNameW(folder.as_ptr(), buffer, room) };
        Some(format!(r"{}\{LOADER}", ocl_loader_os::windows::wide::fetch(fill)?))
    };
    let long = loader.to_str().map(String::from);
    match long.into_iter().chain(short()).find(|path| path.is_ascii()) {
        Some(path) => Ok(path),
        None => {
            bail!("{} has no name in ASCII; move the tool to a folder that has", loader.display())
        }
    }
}

/// Whether a program that asks for this DLL gets it. None of its code is run.
///
/// Wine may map a DLL of its own in place of the file, which shows in the DOS stub.
fn is_loadable(file: &Path) -> bool {
    const DOS_STUB_END: usize = 0x80;
    let mut mode = 0;
    // SAFETY: a string that ends with a NUL, and a module that is freed once. Its handle is the
    // address of its headers, which take a whole page.
    let mapped = unsafe {
        SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mut mode);
        let module = LoadLibraryExW(wide(file).as_ptr(), null_mut(), DONT_RESOLVE_DLL_REFERENCES);
        SetThreadErrorMode(mode, null_mut());
        if module.is_null() {
            return false;
        }
        let start = module.cast::<[u8; DOS_STUB_END]>().read();
        FreeLibrary(module);
        start
    };
    super::libraries::map(file).is_some_and(|bytes| bytes.starts_with(&mapped))
}

/// What the debugger does to the processes of a command that is to get our loader.
pub(super) struct Redirection {
    loader: String,
    functions: Vec<String>,
    /// If so, a program would find no loader to forward from, and gets ours as it starts.
    system_lacks_loader: bool,
}

impl Redirection {
    pub fn of(command: &Command) -> Result<Option<Self>> {
        if !is_requested(command) {
            return Ok(None);
        }
        let loader = installation::loader()?;
        let damaged = || format!("{} is damaged", loader.display());
        let module = Module::read(&loader).with_context(damaged)?;
        ensure!(is_loader(&loader), damaged());
        // If Wine put its own DLL in place of ours, that DLL would be forwarded to itself.
        ensure!(
            is_loadable(&loader),
            "programs cannot load {}; under Wine, put opencl=n in WINEDLLOVERRIDES",
            loader.display()
        );
        Ok(Some(Self {
            loader: ascii_path(&loader)?,
            functions: module.exports.names.into_keys().collect(),
            system_lacks_loader: !is_loadable(&system_folder().join(LOADER)),
        }))
    }

    /// Windows takes a DLL that is already loaded for any later request by that name.
    pub fn on_program(&self, process: &Remote, program: &Path, base: usize) {
        if self.system_lacks_loader && libraries::is_native(program) {
            let mapped = mapped(process, program, base);
            let result = mapped.and_then(|it| it.import_first(&self.loader, "clGetPlatformIDs"));
            result.unwrap_or_else(|error| self.warn_of_miss(program, &error.to_string()));
        }
    }

    pub fn on_loader(&self, process: &Remote, program: &Path, loader: &Path, base: usize) {
        if !libraries::is_native(loader) {
            let theirs = libraries::architecture(loader).unwrap_or_default();
            warn(keeps_own_loader(program, &other_architecture(&theirs)));
        } else if !is_same_file(loader, self.loader.as_ref()) {
            let mapped = mapped(process, loader, base);
            let result = mapped.and_then(|it| it.forward(&self.loader, &self.functions));
            result.unwrap_or_else(|error| self.warn_of_miss(program, &error.to_string()));
        }
    }

    pub fn warn_of_miss(&self, program: &Path, reason: &str) {
        let (program, ours) = (program.display(), &self.loader);
        warn(format!(
            "{program} may not get our loader: {reason}; to be sure, copy {ours} over the loader that it uses, with {} beside it",
            super::INSPECTION_LAYER
        ));
    }
}

fn warn(text: String) {
    if let Some(warn) = WARN.get() {
        warn(text);
    }
}

fn mapped<'a>(process: &'a Remote, file: &Path, base: usize) -> std::io::Result<Mapped<'a>> {
    let module = Module::read(file).ok_or(std::io::ErrorKind::InvalidData)?;
    Ok(Mapped { process, base, module })
}
