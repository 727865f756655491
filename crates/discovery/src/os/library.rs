//! Shared libraries, which stay open until they are closed by name.

use super::{Image, Path, c_text};
use crate::prelude::*;
use alloc::ffi::CString;
use core::ffi::{CStr, c_int, c_void};
use core::mem::MaybeUninit;
use ocl_loader_api::Function;
use rustix::path::Arg;

unsafe extern "C" {
    // The libc crate has this for glibc alone, though musl and FreeBSD provide it too.
    fn dlinfo(handle: *mut c_void, request: c_int, answer: *mut c_void) -> c_int;
}
const RTLD_DI_LINKMAP: c_int = 2;

/// The start of `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    name: usize,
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
        let mut map = core::ptr::null::<LinkMap>();
        // SAFETY: a live handle; on success `map` points to the dynamic linker's record.
        let inside = unsafe {
            (!handle.is_null() && dlinfo(handle, RTLD_DI_LINKMAP, (&raw mut map).cast()) == 0)
                .then(|| (*map).dynamic_section)
        };
        Ok(Self { handle, image: inside.and_then(Image::containing).ok_or_else(take_error)? })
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
