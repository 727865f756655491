//! Owned references to loaded libraries: `dlopen`, `dlsym` and their kin.

use super::c_text;
use super::image::{Image, inspect_image_at, loads_so_far};
use super::library_file;
use crate::LoadError;
use crate::prelude::*;
use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::mem::{ManuallyDrop, MaybeUninit};
use ocl_loader_api::Function;
use rustix::path::Arg;

unsafe extern "C" {
    // The libc crate has this for glibc alone, though musl and FreeBSD provide it too.
    fn dlinfo(handle: *mut c_void, request: c_int, answer: *mut c_void) -> c_int;
}
const RTLD_DI_LINKMAP: c_int = 2;
const RTLD_DI_SERINFO: c_int = 4;
const RTLD_DI_SERINFOSIZE: c_int = 5;
/// Since glibc 2.36.
const RTLD_DI_PHDR: c_int = 11;

/// The start of `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    name: *const c_char,
    dynamic_section: usize,
}

/// `Dl_serinfo`, which has `count` folders and then their names.
#[repr(C)]
#[derive(Clone, Copy)]
struct SearchPath {
    size: usize,
    count: c_uint,
    folders: [SearchedFolder; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct SearchedFolder {
    name: *const c_char,
    flags: c_uint,
}

/// One reference to a loaded library, which is given up when this is dropped.
pub struct SharedLibrary {
    raw: *mut c_void,
    /// Valid for as long as `raw` is.
    image: Image<'static>,
}

// SAFETY: the dynamic linker's handles may be used from any thread.
unsafe impl Send for SharedLibrary {}
// SAFETY: as above.
unsafe impl Sync for SharedLibrary {}

impl SharedLibrary {
    /// Also says whether somebody else in the process had it open first.
    pub(crate) fn open_local(path: &Path) -> Result<(Self, bool), LoadError> {
        library_file::check(path)?;
        let loads_before = loads_so_far();
        let handle = Self::open_path(path, libc::RTLD_LOCAL).map_err(LoadError::Refused)?;
        Ok((handle, loads_so_far() == loads_before))
    }

    /// Opens a library so that later ones bind to it, as they do to one that a program links.
    pub fn open_global(path: &Path) -> Result<Self, String> {
        Self::open_path(path, libc::RTLD_GLOBAL)
    }

    /// Another reference to the library that holds `address`.
    pub fn containing(address: usize) -> Option<Self> {
        Self::if_loaded(&inspect_image_at(address, |image| CString::from(image.name))?)
    }

    /// Another reference to the library of this name. It loads nothing.
    pub fn if_loaded(name: &CStr) -> Option<Self> {
        Self::open(name, libc::RTLD_NOLOAD).ok()
    }

    fn open_path(path: &Path, scope: c_int) -> Result<Self, String> {
        Self::open(&path.as_bytes().into_c_str().map_err(|_| "the name has a NUL byte")?, scope)
    }

    fn open(name: &CStr, flags: c_int) -> Result<Self, String> {
        // SAFETY: running the constructors of the configured libraries is a loader's job.
        let raw = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | flags) };
        // SAFETY: NULL or a live handle, and `image()` lends the image no longer than that lives.
        Ok(Self { raw, image: unsafe { image_of(raw) }.ok_or_else(take_error)? })
    }

    pub(crate) fn image(&self) -> Image<'_> {
        self.image
    }

    /// The file, or `None` for the main program.
    pub fn path(&self) -> Option<PathBuf> {
        self.image().path().map(Path::to_path_buf)
    }

    /// Searches the library and then the ones that it links against.
    pub fn symbol(&self, name: &CStr) -> Option<Function> {
        symbol(self.raw, name)
    }

    /// The folders in which its dependencies are sought. musl does not tell.
    pub fn visit_search_path(&self, visit: &mut dyn FnMut(&Path)) {
        let mut head = SearchPath { size: 0, count: 0, folders: [] };
        // SAFETY: a live handle, and a buffer of the size that the first call asks for.
        unsafe {
            if dlinfo(self.raw, RTLD_DI_SERINFOSIZE, (&raw mut head).cast()) != 0 {
                libc::dlerror();
                return;
            }
            let mut buffer = vec![head; head.size / size_of::<SearchPath>() + 1];
            dlinfo(self.raw, RTLD_DI_SERINFO, buffer.as_mut_ptr().cast());
            for folder in core::slice::from_raw_parts(
                buffer.as_ptr().add(1).cast::<SearchedFolder>(),
                head.count as usize,
            ) {
                visit(Path::new(c_text(folder.name).unwrap_or_default().to_bytes()));
            }
        }
    }

    /// Keeps the library loaded, for one whose code has run or is yet to be called.
    pub fn keep_loaded(self) -> KeptLibrary {
        KeptLibrary(ManuallyDrop::new(self))
    }
}

impl PartialEq<KeptLibrary> for SharedLibrary {
    fn eq(&self, other: &KeptLibrary) -> bool {
        self.raw == other.0.raw
    }
}

impl Drop for SharedLibrary {
    fn drop(&mut self) {
        // SAFETY: a live handle, and nothing borrows from it.
        unsafe { libc::dlclose(self.raw) };
    }
}

/// A library that stays loaded when this is dropped.
pub struct KeptLibrary(ManuallyDrop<SharedLibrary>);

impl KeptLibrary {
    /// # Safety
    /// Nothing of the library is used through this reference again, and neither is `self`.
    pub unsafe fn close(&self) {
        // SAFETY: the caller's promise.
        drop(unsafe { (&raw const *self.0).read() });
    }
}

/// # Safety
/// `handle` is NULL, or live for as long as the result is used.
unsafe fn image_of(handle: *mut c_void) -> Option<Image<'static>> {
    let (mut map, mut segments) = (core::ptr::null::<LinkMap>(), core::ptr::null::<c_void>());
    // SAFETY: the caller's promise. What `dlinfo` fills in is the dynamic linker's own record.
    unsafe {
        if handle.is_null() || dlinfo(handle, RTLD_DI_LINKMAP, (&raw mut map).cast()) != 0 {
            return None;
        }
        match dlinfo(handle, RTLD_DI_PHDR, (&raw mut segments).cast()) {
            count @ 1.. => {
                Some(Image::new((*map).base, (*map).name, segments.cast(), count as usize))
            }
            // This search takes longer with every library that is loaded.
            _ => {
                libc::dlerror();
                inspect_image_at((*map).dynamic_section, |image| image.extend_lifetime())
            }
        }
    }
}

fn take_error() -> String {
    // SAFETY: NULL or this thread's message, which is copied at once.
    unsafe { c_text(libc::dlerror()) }.unwrap_or_default().to_string_lossy().into_owned()
}

fn symbol(handle: *mut c_void, name: &CStr) -> Option<Function> {
    // SAFETY: a live handle and a C string.
    let function = Function::new(unsafe { libc::dlsym(handle, name.as_ptr()) });
    if function.is_none() {
        // SAFETY: takes nothing. The program must not find our failure in its next `dlerror`.
        unsafe { libc::dlerror() };
    }
    function
}

/// What the dynamic linker binds this name to.
pub(crate) fn global_symbol(name: &CStr) -> Option<Function> {
    symbol(libc::RTLD_DEFAULT, name)
}

/// The name that exactly this address is exported under.
pub(crate) fn symbol_name(function: Function) -> Option<CString> {
    let address = Function::pointer(Some(function));
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` accepts any address, all zeros is a valid `Dl_info`, and the name is copied.
    unsafe {
        libc::dladdr(address, info.as_mut_ptr());
        let info = info.assume_init();
        if info.dli_saddr != address {
            return None;
        }
        c_text(info.dli_sname).map(Into::into)
    }
}
