//! The programs and libraries that are mapped into this process.

use super::c_text;
use crate::prelude::*;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ops::Range;
use libc::{PT_DYNAMIC, PT_LOAD, dl_phdr_info};

#[cfg(target_pointer_width = "32")]
pub use libc::Elf32_Phdr as Segment;
#[cfg(target_pointer_width = "64")]
pub use libc::Elf64_Phdr as Segment;

const PF_X: u32 = 1;
const PF_W: u32 = 2;
const PF_R: u32 = 4;
const DT_NULL: usize = 0;
const DT_STRTAB: usize = 5;
const DT_SONAME: usize = 14;
const DT_RPATH: usize = 15;
const DT_RUNPATH: usize = 29;

/// Points into the library that it describes, which stays loaded for `'a`.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// How far it lies from the addresses in its file.
    pub base: usize,
    /// Empty for the main program.
    pub name: &'a CStr,
    segments: &'a [Segment],
}

type Visit<'a> = &'a mut dyn FnMut(Image, &dl_phdr_info) -> bool;

/// Visits the loaded images until `visit` returns true. Meanwhile none can be unloaded.
fn visit_images(mut visit: Visit) {
    unsafe extern "C" fn step(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the dynamic linker's description, and the closure passed below, which cannot keep
        // what it is lent.
        unsafe {
            let info = &*info;
            let (base, count) = (info.dlpi_addr as usize, info.dlpi_phnum.into());
            let image = Image::new(base, info.dlpi_name, info.dlpi_phdr, count);
            (*visit.cast::<Visit>())(image, info).into()
        }
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

/// What `inspect` makes of the image that holds `address`.
pub fn inspect_image_at<T>(address: usize, inspect: impl Fn(Image) -> T) -> Option<T> {
    let mut found = None;
    visit_images(&mut |image, _| {
        found = image.contains(address).then(|| inspect(image));
        found.is_some()
    });
    found
}

pub fn inspect_each_image(inspect: &mut dyn FnMut(Image)) {
    visit_images(&mut |image, _| {
        inspect(image);
        false
    });
}

/// How many images have been loaded, unloaded ones included.
pub fn loads_so_far() -> u64 {
    let mut loads = 0;
    visit_images(&mut |_, info| {
        loads = info.dlpi_adds;
        true
    });
    loads
}

impl<'a> Image<'a> {
    /// # Safety
    /// The arguments are the dynamic linker's description of an image that stays loaded for `'a`.
    pub unsafe fn new(
        base: usize,
        name: *const c_char,
        segments: *const Segment,
        count: usize,
    ) -> Self {
        // SAFETY: the caller's promise.
        let (name, segments) =
            unsafe { (c_text(name), core::slice::from_raw_parts(segments, count)) };
        Self { base, name: name.unwrap_or_default(), segments }
    }

    /// # Safety
    /// The image stays loaded for `'b`.
    pub unsafe fn extend_lifetime<'b>(self) -> Image<'b> {
        // SAFETY: the caller's promise.
        unsafe { core::mem::transmute::<Image<'a>, Image<'b>>(self) }
    }

    pub fn path(&self) -> Option<&'a Path> {
        (!self.name.is_empty()).then(|| Path::new(self.name.to_bytes()))
    }

    fn range(&self, segment: &Segment) -> Range<usize> {
        let start = self.base.wrapping_add(segment.p_vaddr as usize);
        start..start.wrapping_add(segment.p_memsz as usize)
    }

    /// The segments whose permissions are as `wanted`.
    fn mapped(&self, wanted: fn(u32) -> bool) -> impl Iterator<Item = Range<usize>> {
        let fits = move |segment: &&Segment| segment.p_type == PT_LOAD && wanted(segment.p_flags);
        self.segments.iter().filter(fits).map(|segment| self.range(segment))
    }

    pub fn contains(&self, address: usize) -> bool {
        self.mapped(|flags| flags & (PF_R | PF_X) != 0).any(|segment| segment.contains(&address))
    }

    /// The executable segments. Nearly every library has exactly one.
    pub fn code(&self) -> impl Iterator<Item = Range<usize>> {
        self.mapped(|flags| flags & PF_X != 0)
    }

    /// Whether `text` is among the constants, in a segment of at most `limit` bytes.
    pub fn has_constant(&self, text: &[u8], limit: usize) -> bool {
        let constant = self.mapped(|flags| flags & (PF_R | PF_W) == PF_R);
        constant.filter(|segment| segment.len() <= limit).any(|segment| {
            // SAFETY: a readable segment, and a slice.
            !unsafe {
                libc::memmem(segment.start as _, segment.len(), text.as_ptr().cast(), text.len())
            }
            .is_null()
        })
    }

    pub fn is_named_like_loader(&self) -> bool {
        self.dynamic_string(DT_SONAME).is_some_and(|name| name.to_bytes().starts_with(b"libOpenCL"))
    }

    /// The folders that it names for its dependencies, as they stand in its file.
    pub fn run_path(&self) -> Option<&'a CStr> {
        self.dynamic_string(DT_RUNPATH).or_else(|| self.dynamic_string(DT_RPATH))
    }

    fn dynamic_string(&self, tag: usize) -> Option<&'a CStr> {
        let dynamic =
            self.range(self.segments.iter().find(|segment| segment.p_type == PT_DYNAMIC)?);
        // SAFETY: a mapped array of tag and value pairs.
        let pairs = unsafe {
            core::slice::from_raw_parts(
                dynamic.start as *const [usize; 2],
                dynamic.len() / size_of::<[usize; 2]>(),
            )
        };
        let value_of = |wanted| {
            let mut pairs = pairs.iter().take_while(|[tag, _]| *tag != DT_NULL);
            pairs.find(|[tag, _]| *tag == wanted).map(|[_, value]| *value)
        };
        let (offset, strings) = (value_of(tag)?, value_of(DT_STRTAB)?);
        // glibc relocates this entry on most processors; other dynamic linkers never do.
        let strings =
            if self.contains(strings) { strings } else { self.base.wrapping_add(strings) };
        let name = Some(strings.wrapping_add(offset)).filter(|name| self.contains(*name))?;
        // SAFETY: a string of the image's string table.
        unsafe { c_text(name as *const c_char) }
    }
}
