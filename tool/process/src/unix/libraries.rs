//! Where the dynamic linker looks for a library, and what its header says.

use super::system_files::find;
use crate::paths::loader_path;
use ocl_loader_os::{unix::files as os, unix::library_file};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The dynamic linker searches these last.
const DEFAULT_FOLDERS: [&str; 2] = ["/usr/lib/*-linux-*", "/usr/lib*"];

/// The libraries in the dynamic linker's cache.
static CACHED: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let listing =
        find("/sbin/ldconfig").find_map(|ldconfig| Command::new(ldconfig).arg("-p").output().ok());
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let path = |line: &[u8]| {
        Some(OsStr::from_bytes(&line[line.iter().position(|byte| *byte == b'/')?..]).into())
    };
    listing.split(|byte| *byte == b'\n').skip(1).filter_map(path).collect()
});

/// Enough for an ELF file's header and its table of segments.
fn head(file: &Path) -> Option<Vec<u8>> {
    os::File::open(&loader_path(file)).ok()??.0.head(4096).ok()
}

/// Whether this is a program of our architecture that no dynamic linker starts.
pub fn is_static(file: &Path) -> bool {
    crate::libraries::is_native(file)
        && head(file).is_some_and(|head| !library_file::is_dynamic(&head))
}

/// Such as "32-bit x86", for an ELF file.
pub fn architecture(file: &Path) -> Option<String> {
    use object::read::elf::FileHeader;
    use object::{Endianness, FileKind, elf};
    let head = head(file)?;
    let bits = match FileKind::parse(&*head).ok()? {
        FileKind::Elf32 => 32,
        _ => 64,
    };
    // The two classes have the same header as far as this.
    let (header, _) = object::from_bytes::<elf::FileHeader32<Endianness>>(&head).ok()?;
    let machine = match header.e_machine(header.endian().ok()?) {
        elf::EM_386 | elf::EM_X86_64 => "x86",
        elf::EM_ARM | elf::EM_AARCH64 => "Arm",
        elf::EM_PPC | elf::EM_PPC64 => "PowerPC",
        elf::EM_RISCV => "RISC-V",
        other => &format!("ELF machine {other}"),
    };
    Some(format!("{bits}-bit {machine}"))
}

/// Whether the file offers this symbol to the dynamic linker.
pub fn exports(file: &Path, symbol: &str) -> bool {
    use object::Object;
    let bytes = std::fs::read(file).unwrap_or_default();
    let exports = object::File::parse(&*bytes).and_then(|file| file.exports());
    exports.is_ok_and(|exports| exports.iter().any(|export| export.name() == symbol.as_bytes()))
}

/// To be opened by a probe, whose dynamic linker then searches as any program's does.
pub fn loader_for_programs() -> Option<PathBuf> {
    Some(super::LOADER.into())
}

pub fn cached(name: &OsStr) -> impl Iterator<Item = PathBuf> {
    CACHED.iter().filter(move |path| path.file_name() == Some(name)).cloned()
}

/// The files of this name that the dynamic linker would try, in its order.
pub fn on_search_path(name: &OsStr) -> impl Iterator<Item = PathBuf> {
    let folders = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders =
        Vec::from_iter(std::env::split_paths(&folders).filter(|folder| folder.is_absolute()));
    let inside = move |folder: PathBuf| folder.join(name);
    let defaults = DEFAULT_FOLDERS.into_iter().flat_map(find).map(inside);
    folders.into_iter().map(inside).chain(cached(name)).chain(defaults).filter(|path| path.exists())
}
