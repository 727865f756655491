//! The tables of a DLL or a program, read from its file. They may be for any architecture.

use super::libraries::map;
use object::LittleEndian as LE;
use object::pe::{self, ImageImportDescriptor, ImageNtHeaders32, ImageNtHeaders64};
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, ImageThunkData, PeFile};
use std::collections::BTreeMap;
use std::path::Path;

/// Offsets count from the start of the mapped module. The format calls them RVAs.
pub struct Module {
    /// The size of the mapped module.
    pub size: u32,
    pub exports: Exports,
    /// In the order in which Windows loads them.
    pub imports: Vec<Import>,
    /// Whether a copy of `imports` can stand in for the original table. That takes a table that
    /// could be read, and a header that says where Windows must write the functions' addresses.
    pub(super) can_move_imports: bool,
    /// The offset of the header's list of tables.
    directories: usize,
}

#[derive(Default)]
pub struct Exports {
    pub first_ordinal: u32,
    /// In the order of their ordinals.
    pub targets: Vec<Target>,
    /// Each name's index in `targets`.
    pub names: BTreeMap<String, u16>,
}

pub enum Target {
    Offset(u32),
    /// A function of another DLL, as `LIBRARY.FUNCTION`.
    Forwarder(String),
}

pub struct Import {
    pub library: String,
    /// Those that are imported by name, and not by ordinal.
    pub functions: Vec<String>,
    pub(super) descriptor: ImageImportDescriptor,
}

impl Module {
    pub fn read(file: &Path) -> Option<Self> {
        let bytes = map(file)?;
        parse::<ImageNtHeaders64>(&bytes).or_else(|_| parse::<ImageNtHeaders32>(&bytes)).ok()
    }

    /// The offset of the header's entry for a table, such as `IMAGE_DIRECTORY_ENTRY_EXPORT`.
    pub(super) fn directory(&self, table: usize) -> usize {
        self.directories + table * size_of::<pe::ImageDataDirectory>()
    }

    /// The offset of an exported function, if its code is in this module.
    pub(super) fn function(&self, name: &str) -> Option<usize> {
        match self.exports.targets.get(usize::from(*self.exports.names.get(name)?))? {
            Target::Offset(offset) => Some(*offset as usize),
            Target::Forwarder(_) => None,
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

fn parse<Headers: ImageNtHeaders>(bytes: &[u8]) -> object::Result<Module> {
    let file = PeFile::<Headers>::parse(bytes)?;
    // A packed file may have its names elsewhere. Its exports are still of use.
    let imports = imports(&file);
    Ok(Module {
        size: file.nt_headers().optional_header().size_of_image(),
        exports: exports(&file)?,
        can_move_imports: imports.is_ok()
            && file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_IAT).is_some(),
        imports: imports.unwrap_or_default(),
        directories: file.dos_header().nt_headers_offset() as usize + size_of::<Headers>(),
    })
}

fn exports(file: &PeFile<impl ImageNtHeaders>) -> object::Result<Exports> {
    let Some(table) = file.export_table()? else { return Ok(Exports::default()) };
    let target = |offset: u32| {
        let forwarder = table.forward_string(offset)?;
        Ok(forwarder.map_or(Target::Offset(offset), |name| Target::Forwarder(text(name))))
    };
    let name = |(pointer, index)| Ok((text(table.name_from_pointer(pointer)?), index));
    let targets = table.addresses().iter().map(|offset| target(offset.get(LE)));
    Ok(Exports {
        first_ordinal: table.ordinal_base(),
        targets: targets.collect::<object::Result<_>>()?,
        names: table.name_iter().map(name).collect::<object::Result<_>>()?,
    })
}

fn imports<Headers: ImageNtHeaders>(file: &PeFile<Headers>) -> object::Result<Vec<Import>> {
    let Some(table) = file.import_table()? else { return Ok(Vec::new()) };
    let (mut descriptors, mut imports) = (table.descriptors()?, Vec::new());
    while let Some(&descriptor) = descriptors.next()? {
        // Some linkers leave out the list of names. The list of addresses then starts as that.
        let list = match descriptor.original_first_thunk.get(LE) {
            0 => descriptor.first_thunk.get(LE),
            names => names,
        };
        let (mut thunks, mut functions) = (table.thunks(list)?, Vec::new());
        while let Some(thunk) = thunks.next::<Headers>()? {
            if !thunk.is_ordinal() {
                functions.push(text(table.hint_name(thunk.address())?.1));
            }
        }
        let library = text(table.name(descriptor.name.get(LE))?);
        imports.push(Import { library, functions, descriptor });
    }
    Ok(imports)
}
