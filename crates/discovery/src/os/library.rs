//! Shared libraries, which stay open until they are closed by name.

use super::{Image, Path, c_text};
use crate::prelude::*;
use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::MaybeUninit;
use ocl_loader_api::Function;
use rustix::path::Arg;

unsafe extern "C" {
    // The libc crate has this for glibc alone, though musl and FreeBSD provide it too.
    fn dlinfo(handle: *mut c_void, request: c_int, answer: *mut c_void) -> c_int;
}
const RTLD_DI_LINKMAP: c_int = 2;
/// Since glibc 2.36.
const RTLD_DI_PHDR: c_int = 11;

/// The start of `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    name: *const c_char,
    dynamic_section: usize,
}

#[derive(Clone, Copy)]
pub struct Library {
    handle: *mut c_void,
    image: Image,
}

// SAFETY: the dynamic linker's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl Library {
    /// Fails with the dynamic linker's own message.
    pub fn open(path: &Path) -> Result<Self, String> {
        Self::open_with(path, libc::RTLD_LAZY | libc::RTLD_LOCAL)
    }

    /// Opens a library so that later ones bind to it, as they do to one that a program links.
    pub fn open_global(path: &Path) -> Result<Self, String> {
        Self::open_with(path, libc::RTLD_LAZY | libc::RTLD_GLOBAL)
    }

    fn open_with(path: &Path, flags: c_int) -> Result<Self, String> {
        let path = path.as_bytes().into_c_str().map_err(|_| "the name has a NUL byte")?;
        // SAFETY: running the constructors of the configured libraries is a loader's job.
        let handle = unsafe { libc::dlopen(path.as_ptr(), flags) };
        // SAFETY: NULL or a live handle.
        Ok(Self { handle, image: unsafe { image_of(handle) }.ok_or_else(take_error)? })
    }

    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Searches the library and then the ones that it links against.
    pub fn symbol(&self, name: &CStr) -> Option<Function> {
        symbol(self.handle, name)
    }

    /// Undoes one `open`. No copy of `self` is used afterwards, unless another `open` still holds.
    pub fn close(self) {
        // SAFETY: a live handle.
        unsafe { libc::dlclose(self.handle) };
    }
}

/// # Safety
/// `handle` is NULL or live.
unsafe fn image_of(handle: *mut c_void) -> Option<Image> {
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
                take_error();
                Image::containing((*map).dynamic_section)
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
        // The program must not find our failure in its next `dlerror`.
        take_error();
    }
    function
}

/// What the dynamic linker binds this name to.
pub fn global_symbol(name: &CStr) -> Option<Function> {
    symbol(libc::RTLD_DEFAULT, name)
}

/// The name that exactly this address is exported under.
pub fn symbol_name(function: Function) -> Option<CString> {
    let address = Function::pointer(Some(function));
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` accepts any address, all zeros is a valid `Dl_info`, and the name is copied.
    unsafe {
        libc::dladdr(address, info.as_mut_ptr());
        let info = info.assume_init();
        c_text(info.dli_sname).filter(|_| info.dli_saddr == address).map(Into::into)
    }
}
