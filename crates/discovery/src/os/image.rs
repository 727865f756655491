//! The programs and libraries that are mapped into this process.

use super::c_text;
use crate::prelude::*;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ops::Range;
use elf::abi::{DT_NULL, DT_SONAME, DT_STRTAB, PF_R, PF_X, PT_DYNAMIC, PT_LOAD};

#[cfg(target_pointer_width = "32")]
use libc::Elf32_Phdr as Segment;
#[cfg(target_pointer_width = "64")]
use libc::Elf64_Phdr as Segment;

/// Points into the library that it describes, so it is used only while that is loaded.
#[derive(Clone, Copy)]
pub struct Image {
    base: usize,
    name: *const c_char,
    segments: &'static [Segment],
}

/// Visits the loaded images until `visit` returns true.
fn visit_images(mut visit: &mut dyn FnMut(&libc::dl_phdr_info) -> bool) {
    unsafe extern "C" fn step(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the dynamic linker's record, and the closure passed below.
        unsafe { (*visit.cast::<&mut dyn FnMut(&libc::dl_phdr_info) -> bool>())(&*info).into() }
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

impl Image {
    /// # Safety
    /// The arguments are the dynamic linker's record of a loaded image.
    pub(super) unsafe fn new(
        base: usize,
        name: *const c_char,
        segments: *const Segment,
        count: usize,
    ) -> Self {
        // SAFETY: the caller's promise.
        Self { base, name, segments: unsafe { core::slice::from_raw_parts(segments, count) } }
    }

    pub fn containing(address: usize) -> Option<Self> {
        let mut found = None;
        visit_images(&mut |info| {
            let (base, count) = (info.dlpi_addr as usize, info.dlpi_phnum.into());
            // SAFETY: the dynamic linker's record.
            let image = unsafe { Self::new(base, info.dlpi_name, info.dlpi_phdr, count) };
            found = image.contains(address).then_some(image);
            found.is_some()
        });
        found
    }

    /// How many images have been loaded, unloaded ones included.
    pub fn loads_so_far() -> u64 {
        let mut loads = 0;
        visit_images(&mut |info| {
            loads = info.dlpi_adds;
            true
        });
        loads
    }

    /// The file, or `None` for the main program.
    pub fn path(&self) -> Option<&Path> {
        // SAFETY: NULL, or the name that the dynamic linker keeps for the image.
        let name = unsafe { c_text(self.name) }?;
        (!name.is_empty()).then(|| Path::new(name.to_bytes()))
    }

    fn range(&self, segment: &Segment) -> Range<usize> {
        let start = self.base.wrapping_add(segment.p_vaddr as usize);
        start..start.wrapping_add(segment.p_memsz as usize)
    }

    fn mapped(&self, permission: u32) -> impl Iterator<Item = Range<usize>> {
        let fits = move |segment: &&Segment| {
            segment.p_type == PT_LOAD && segment.p_flags & permission != 0
        };
        self.segments.iter().filter(fits).map(|segment| self.range(segment))
    }

    pub fn contains(&self, address: usize) -> bool {
        self.mapped(PF_R | PF_X).any(|segment| segment.contains(&address))
    }

    pub fn is_code(&self, address: usize) -> bool {
        self.code().any(|code| code.contains(&address))
    }

    /// The executable segments. Nearly every library has exactly one.
    pub fn code(&self) -> impl Iterator<Item = Range<usize>> {
        self.mapped(PF_X)
    }

    pub fn soname(&self) -> Option<&CStr> {
        let dynamic =
            self.range(self.segments.iter().find(|segment| segment.p_type == PT_DYNAMIC)?);
        // SAFETY: a mapped array of tag and value pairs.
        let pairs = unsafe {
            core::slice::from_raw_parts(
                dynamic.start as *const [usize; 2],
                dynamic.len() / size_of::<[usize; 2]>(),
            )
        };
        let value_of = |wanted: i64| {
            let mut pairs = pairs.iter().take_while(|[tag, _]| *tag as i64 != DT_NULL);
            pairs.find(|[tag, _]| *tag as i64 == wanted).map(|[_, value]| *value)
        };
        let (offset, strings) = (value_of(DT_SONAME)?, value_of(DT_STRTAB)?);
        // glibc relocates this entry on most processors; other dynamic linkers never do.
        let strings =
            if self.contains(strings) { strings } else { self.base.wrapping_add(strings) };
        let name = Some(strings.wrapping_add(offset)).filter(|name| self.contains(*name))?;
        // SAFETY: a string of the image's string table.
        unsafe { c_text(name as *const c_char) }
    }
}
