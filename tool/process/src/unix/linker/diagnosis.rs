//! Works out from the files why loading failed, since the audit library is not told.
//!
//! Each cause is given in glibc's words, so that [`super::message`] reads it like any `dlerror`.

use super::elf::{Elf, ElfFiles, Import};
use crate::libraries::architecture;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// A file that a process has mapped.
#[derive(Clone)]
pub struct Mapped {
    pub path: PathBuf,
    /// The names that it was asked for by.
    pub names: Vec<String>,
}

/// Why none of the paths that were tried for this name was mapped into that program.
pub fn why_not_mapped(name: &str, tried: &[PathBuf], program: &Path) -> String {
    let cannot_open = |why| format!("{name}: cannot open shared object file: {why}");
    let mut error = cannot_open("No such file or directory");
    for path in tried {
        match (path.metadata(), architecture(path)) {
            (Ok(_), Some(theirs)) if architecture(program).is_some_and(|ours| ours != theirs) => {
                error = format!("{name}: wrong ELF class or machine: {theirs}");
            }
            (Ok(_), Some(_)) => return format!("{}: it was found, but not mapped", path.display()),
            (Ok(_), None) if nix::unistd::access(path, nix::unistd::AccessFlags::R_OK).is_ok() => {
                return format!("{}: invalid ELF header", path.display());
            }
            (Err(cause), _) if cause.kind() != ErrorKind::PermissionDenied => {}
            _ => error = cannot_open("Permission denied"),
        }
    }
    error
}

/// A symbol version that one of the `new` files needs, and that its library among `all` lacks.
pub fn missing_version(new: &[Mapped], all: &[Mapped], files: &mut ElfFiles) -> Option<String> {
    for needy in new {
        for (library, version) in files.get(&needy.path).iter().flat_map(|elf| &elf.needed_versions)
        {
            let provider = all.iter().find_map(|mapped| {
                let elf = files.get(&mapped.path)?;
                let is_it = mapped.names.contains(library) || elf.soname.as_ref() == Some(library);
                is_it.then_some((&mapped.path, elf))
            });
            // A library with no versions at all gets only a warning.
            let lacks = |elf: &Elf| {
                !elf.defined_versions.is_empty() && !elf.defined_versions.contains(version)
            };
            if let Some((path, _)) = provider.filter(|(_, elf)| lacks(elf)) {
                let (path, needy) = (path.display(), needy.path.display());
                return Some(format!(
                    "{path}: version `{version}' not found (required by {needy})"
                ));
            }
        }
    }
    None
}

/// A symbol that one of the `new` files imports, that `counts`, and that none of `all` defines.
pub fn missing_symbol(
    new: &[Mapped],
    all: &[Mapped],
    files: &mut ElfFiles,
    counts: fn(&Import) -> bool,
) -> Option<String> {
    // A file that cannot be read any more may have had it.
    let all: Vec<_> = all.iter().map(|mapped| files.get(&mapped.path)).collect::<Option<_>>()?;
    // The dynamic linker binds a library's dependencies before the library.
    new.iter().rev().find_map(|needy| {
        let elf = files.get(&needy.path)?;
        let mut imports = elf.imports.iter().filter(|import| counts(import));
        let import = imports.find(|import| !all.iter().any(|elf| elf.satisfies(import)))?;
        let version = import.version.as_ref().map(|version| format!(", version {version}"));
        let (needy, name) = (needy.path.display(), &import.name);
        Some(format!("{needy}: undefined symbol: {name}{}", version.unwrap_or_default()))
    })
}
