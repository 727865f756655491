//! What a library's file asks of the dynamic linker, and what it offers.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, Rel, Rela, SectionHeader, Sym};
use object::{Endianness, FileKind};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Import {
    pub name: String,
    pub version: Option<String>,
    /// Whether it is bound at loading even under `RTLD_LAZY`.
    pub is_bound_at_once: bool,
}

/// Weak imports and weak versions are left out, as their absence is no error.
#[derive(Default)]
pub struct Elf {
    pub soname: Option<String>,
    pub needed: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub defined_versions: HashSet<String>,
    /// The name of a library, and a version that it must define.
    pub needed_versions: Vec<(String, String)>,
    pub imports: Vec<Import>,
    /// Each name, with its versions.
    exports: HashMap<String, Vec<Option<String>>>,
}

impl Elf {
    pub fn satisfies(&self, import: &Import) -> bool {
        let fits = |version: &Option<String>| {
            version.is_none() || import.version.is_none() || *version == import.version
        };
        self.exports.get(&import.name).is_some_and(|versions| versions.iter().any(fits))
    }

    fn read(path: &Path) -> Option<Self> {
        // Opening a pipe could block.
        if !path.is_file() {
            return None;
        }
        let file = std::fs::File::open(path).ok()?;
        // SAFETY: a library is not changed in place, or it would crash every program that uses it.
        let bytes = unsafe { memmap2::Mmap::map(&file) }.ok()?;
        match FileKind::parse(&*bytes).ok()? {
            FileKind::Elf32 => Self::parse::<FileHeader32<Endianness>>(&bytes),
            _ => Self::parse::<FileHeader64<Endianness>>(&bytes),
        }
    }

    fn parse<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Self> {
        let header = H::parse(bytes).ok()?;
        let order = header.endian().ok()?;
        let sections = header.sections(order, bytes).ok()?;
        let (entries, strings) = sections.dynamic(order, bytes).ok()??;
        let strings = sections.strings(order, bytes, strings).ok()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (mut file, mut binds_now) = (Self::default(), false);

        for entry in entries {
            let string = || entry.string(order, strings).ok().map(text);
            let has = |flag: u32| entry.d_val(order).into() & u64::from(flag) != 0;
            match entry.tag32(order) {
                Some(elf::DT_SONAME) => file.soname = string(),
                Some(elf::DT_NEEDED) => file.needed.extend(string()),
                Some(elf::DT_RPATH) => file.rpath = string(),
                Some(elf::DT_RUNPATH) => file.runpath = string(),
                Some(elf::DT_BIND_NOW) => binds_now = true,
                Some(elf::DT_FLAGS) => binds_now |= has(elf::DF_BIND_NOW),
                Some(elf::DT_FLAGS_1) => binds_now |= has(elf::DF_1_NOW),
                _ => {}
            }
        }
        if let Some((mut definitions, _)) = sections.gnu_verdef(order, bytes).ok()? {
            while let Some((_, mut names)) = definitions.next().ok()? {
                file.defined_versions.insert(text(names.next().ok()??.name(order, strings).ok()?));
            }
        }
        if let Some((mut needs, _)) = sections.gnu_verneed(order, bytes).ok()? {
            while let Some((need, mut versions)) = needs.next().ok()? {
                let library = text(need.file(order, strings).ok()?);
                while let Some(version) = versions.next().ok()? {
                    if version.vna_flags.get(order) & elf::VER_FLG_WEAK == 0 {
                        let name = text(version.name(order, strings).ok()?);
                        file.needed_versions.push((library.clone(), name));
                    }
                }
            }
        }

        // Only the relocations in `.rela.plt` or `.rel.plt` can wait for the first call.
        let mut bound_at_once = HashSet::new();
        for section in sections.iter() {
            if !sections.section_name(order, section).ok()?.ends_with(b".plt") {
                let plain = section.rel(order, bytes).ok()?.into_iter().flat_map(|(all, _)| all);
                let added = section.rela(order, bytes).ok()?.into_iter().flat_map(|(all, _)| all);
                bound_at_once.extend(plain.filter_map(|relocation| relocation.symbol(order)));
                bound_at_once
                    .extend(added.filter_map(|relocation| relocation.symbol(order, false)));
            }
        }
        let symbols = sections.symbols(order, bytes, elf::SHT_DYNSYM).ok()?;
        let versions = sections.versions(order, bytes).ok()?.unwrap_or_default();
        for (index, symbol) in symbols.enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            let name = text(symbol.name(order, strings).ok()?);
            let version = versions.version(versions.version_index(order, index)).ok()?;
            let version = version.map(|version| text(version.name()));
            if symbol.st_shndx(order) != elf::SHN_UNDEF {
                file.exports.entry(name).or_default().push(version);
            } else if !symbol.is_weak() {
                let is_bound_at_once = binds_now || bound_at_once.contains(&index);
                file.imports.push(Import { name, version, is_bound_at_once });
            }
        }
        Some(file)
    }
}

/// Whether the library has a symbol of this name, in any version.
pub fn defines(library: &Path, symbol: &str) -> bool {
    Elf::read(library).is_some_and(|elf| elf.exports.contains_key(symbol))
}

/// Reads each file once, however many processes have mapped it.
#[derive(Default)]
pub struct ElfFiles(HashMap<PathBuf, Option<Rc<Elf>>>);

impl ElfFiles {
    pub fn get(&mut self, path: &Path) -> Option<Rc<Elf>> {
        self.0.entry(path.into()).or_insert_with(|| Elf::read(path).map(Rc::new)).clone()
    }
}
