//! A DLL as it is mapped into this process.

use super::memory::is_readable;
use super::{paths, wide};
use crate::prelude::*;
use core::marker::PhantomData;
use core::ops::Range;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
use windows_sys::Win32::System::SystemServices::IMAGE_DOS_HEADER;

#[cfg(target_pointer_width = "32")]
type Headers = IMAGE_NT_HEADERS32;
#[cfg(target_pointer_width = "64")]
type Headers = IMAGE_NT_HEADERS64;

/// Points into the library that it describes, which stays loaded for `'a`.
#[derive(Clone, Copy)]
pub struct Image<'a>(HMODULE, PhantomData<&'a ()>);

/// A module's full path. NULL stands for the program.
pub(super) fn file_of(module: HMODULE) -> Option<PathBuf> {
    // SAFETY: takes any handle, and a buffer of the size given.
    wide::fetch(|buffer, room| unsafe { GetModuleFileNameW(module, buffer, room) }).map(Into::into)
}

impl<'a> Image<'a> {
    /// # Safety
    /// The module stays loaded for `'a`.
    pub(super) unsafe fn new(module: HMODULE) -> Self {
        Self(module, PhantomData)
    }

    /// Where its headers are, and a copy of them. The system has checked those.
    fn headers(&self) -> (*const Headers, Headers) {
        // SAFETY: a module's handle is the address of its DOS header, which says where the rest is.
        unsafe {
            let offset = self.0.cast::<IMAGE_DOS_HEADER>().read().e_lfanew;
            let headers = self.0.byte_offset(offset as isize).cast::<Headers>();
            (headers, headers.read_unaligned())
        }
    }

    /// The sections whose permissions, among `mask`, are as `wanted`.
    fn sections(&self, mask: u32, wanted: u32) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (base, (place, headers)) = (self.0 as usize, self.headers());
        let start = core::mem::offset_of!(Headers, OptionalHeader)
            + usize::from(headers.FileHeader.SizeOfOptionalHeader);
        (0..headers.FileHeader.NumberOfSections.into()).filter_map(move |index| {
            // SAFETY: the table of sections follows the headers. Both fields of the union are numbers.
            let (section, size) = unsafe {
                let table = place.byte_add(start).cast::<IMAGE_SECTION_HEADER>();
                let section = table.add(index).read_unaligned();
                (section, section.Misc.VirtualSize)
            };
            let start = base + section.VirtualAddress as usize;
            (section.Characteristics & mask == wanted).then_some(start..start + size as usize)
        })
    }

    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.0 as usize) < self.headers().1.OptionalHeader.SizeOfImage as usize
    }

    pub fn code(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        self.sections(IMAGE_SCN_MEM_EXECUTE, IMAGE_SCN_MEM_EXECUTE)
    }

    /// Whether `text` is among the constants, in a section of at most `limit` bytes.
    pub fn has_constant(&self, text: &[u8], limit: usize) -> bool {
        let mask = IMAGE_SCN_MEM_READ | IMAGE_SCN_MEM_WRITE | IMAGE_SCN_MEM_DISCARDABLE;
        let constant = self.sections(mask, IMAGE_SCN_MEM_READ);
        constant.filter(|section| section.len() <= limit && is_readable(section.start)).any(
            |section| {
                // SAFETY: a readable section.
                let bytes = unsafe {
                    core::slice::from_raw_parts(section.start as *const u8, section.len())
                };
                bytes.windows(text.len()).any(|window| window == text)
            },
        )
    }

    pub fn is_named_like_loader(&self) -> bool {
        file_of(self.0).is_some_and(|file| paths::is_same(paths::driver_name(&file), b"OpenCL"))
    }
}
