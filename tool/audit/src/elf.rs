//! The little that this library reads of an ELF file.

use crate::system::File;
use core::ffi::CStr;
#[cfg(target_pointer_width = "32")]
pub use libc::{Elf32_Ehdr as FileHeader, Elf32_Phdr as Segment, Elf32_Sym as Symbol};
#[cfg(target_pointer_width = "64")]
pub use libc::{Elf64_Ehdr as FileHeader, Elf64_Phdr as Segment, Elf64_Sym as Symbol};

pub struct Elf {
    file: File,
    header: FileHeader,
}

impl Elf {
    pub fn open(path: &CStr) -> Option<Self> {
        let file = File::open(path, libc::O_RDONLY | libc::O_NONBLOCK)?;
        // SAFETY: a structure of integers.
        let header: FileHeader = unsafe { file.read_at(0) }?;
        header.e_ident.starts_with(b"\x7fELF").then_some(Self { file, header })
    }

    /// The processor. This field has the same place in files of both classes.
    pub fn machine(&self) -> u16 {
        self.header.e_machine
    }

    /// For a file of this process's own class.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        let offset = |index| self.header.e_phoff as usize + index * size_of::<Segment>();
        // SAFETY: a structure of integers.
        (0..self.header.e_phnum.into())
            .map_while(move |index| unsafe { self.file.read_at(offset(index)) })
    }
}

/// The processor that this library was built for.
pub fn our_machine() -> u16 {
    unsafe extern "C" {
        /// The static linker gives this name to the header of the file that it writes.
        safe static __ehdr_start: FileHeader;
    }
    __ehdr_start.e_machine
}
