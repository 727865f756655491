//! Replaces a table of a module that is mapped in another process, before Windows has read it.
//! The module's file is not touched.

use crate::windows::pe::{Module, Target};
use crate::windows::remote::Remote;
use object::pe::*;
use std::io;

/// A module in a process that is stopped.
pub struct Mapped<'a> {
    pub process: &'a Remote,
    pub base: usize,
    pub module: Module,
}

/// A table under construction. It starts with a part of fixed size, which points to the rest.
struct Table {
    /// Its offset from the module's base.
    start: u32,
    bytes: Vec<u8>,
}

impl Table {
    /// Gives their offset from the module's base.
    fn append(&mut self, bytes: &[u8]) -> u32 {
        self.bytes.resize(self.bytes.len().next_multiple_of(size_of::<usize>()), 0);
        let offset = self.start + self.bytes.len() as u32;
        self.bytes.extend(bytes);
        offset
    }

    fn append_text(&mut self, text: &str) -> u32 {
        self.append(&[text.as_bytes(), &[0]].concat())
    }

    fn set_head(&mut self, head: &[u8]) {
        self.bytes[..head.len()].copy_from_slice(head);
    }
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

impl Mapped<'_> {
    /// `fill` runs twice: to learn the table's size, and then at its real place.
    fn replace(&self, kind: usize, head_size: usize, fill: impl Fn(&mut Table)) -> io::Result<()> {
        let build = |start| {
            let mut table = Table { start, bytes: vec![0; head_size] };
            fill(&mut table);
            table.bytes
        };
        let start = self.process.allocate_above(self.base, build(0).len())?;
        let bytes = build(start);
        self.process.write(self.base + start as usize, &bytes)?;
        self.point_header(kind, start, bytes.len() as u32)
    }

    fn point_header(&self, kind: usize, start: u32, size: u32) -> io::Result<()> {
        self.process.patch(self.base + self.module.directory(kind), &words(&[start, size]))
    }

    /// Makes the module export these functions of `library`. Its other exports and its ordinals stay.
    pub fn forward(mut self, library: &str, functions: &[String]) -> io::Result<()> {
        let mut exports = std::mem::take(&mut self.module.exports);
        for name in functions {
            let forwarder = Target::Forwarder(format!("{library}.{name}"));
            match exports.names.get(name).and_then(|at| exports.targets.get_mut(*at as usize)) {
                Some(target) => *target = forwarder,
                None => {
                    exports.names.insert(name.clone(), exports.targets.len() as u16);
                    exports.targets.push(forwarder);
                }
            }
        }
        self.replace(IMAGE_DIRECTORY_ENTRY_EXPORT, size_of::<ImageExportDirectory>(), |table| {
            // Windows takes an offset that lies inside the table for a forwarder.
            let targets = Vec::from_iter(exports.targets.iter().map(|target| match target {
                Target::Offset(offset) => *offset,
                Target::Forwarder(name) => table.append_text(name),
            }));
            let names = Vec::from_iter(exports.names.keys().map(|name| table.append_text(name)));
            let indices = Vec::from_iter(exports.names.values().flat_map(|at| at.to_le_bytes()));
            let [flags, time, version] = [0; 3];
            let directory = [
                flags,
                time,
                version,
                table.append_text(crate::LOADER),
                exports.first_ordinal,
                targets.len() as u32,
                names.len() as u32,
                table.append(&words(&targets)),
                table.append(&words(&names)),
                table.append(&indices),
            ];
            table.set_head(&words(&directory));
        })
    }

    /// Makes a program of our own architecture import `function` of `library` before all else.
    pub fn import_first(self, library: &str, function: &str) -> io::Result<()> {
        if !self.module.can_move_imports {
            return Err(io::Error::other("its imports cannot be extended"));
        }
        // Ours, the program's, and one of zeros that ends the list.
        let head_size = (self.module.imports.len() + 2) * size_of::<ImageImportDescriptor>();
        self.replace(IMAGE_DIRECTORY_ENTRY_IMPORT, head_size, |table| {
            let hint_and_name = table.append_text(&format!("\0\0{function}"));
            let list = [hint_and_name as usize, 0].map(usize::to_le_bytes).concat();
            let (names, addresses) = (table.append(&list), table.append(&list));
            let [time, forwarders] = [0; 2];
            let mut head = words(&[names, time, forwarders, table.append_text(library), addresses]);
            for import in &self.module.imports {
                head.extend(object::bytes_of(&import.descriptor));
            }
            table.set_head(&head);
        })?;
        // If the program had bound imports, Windows would use those and ignore the new table.
        self.point_header(IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT, 0, 0)
    }
}
