//! Shared libraries, which stay open until they are closed by name.

use super::Image;
use libloading::os::unix as dl;
use ocl_loader_api::Function;
use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::path::Path;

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
        Self::open_with(path, dl::RTLD_LAZY | dl::RTLD_LOCAL)
    }

    /// Opens a library so that later ones bind to it, as they do to one that a program links.
    pub fn open_global(path: &Path) -> Result<Self, String> {
        Self::open_with(path, dl::RTLD_LAZY | dl::RTLD_GLOBAL)
    }

    fn open_with(path: &Path, flags: c_int) -> Result<Self, String> {
        // SAFETY: running the constructors of the configured libraries is a loader's job.
        let handle = unsafe { dl::Library::open(Some(path), flags) }
            .map_err(|error| error.to_string())?
            .into_raw();
        let mut map = std::ptr::null::<LinkMap>();
        // SAFETY: a live handle; on success `map` points to the dynamic linker's record.
        let inside = unsafe {
            (dlinfo(handle, RTLD_DI_LINKMAP, (&raw mut map).cast()) == 0)
                .then(|| (*map).dynamic_section)
        };
        let image =
            inside.and_then(Image::containing).ok_or("the dynamic linker has no record of it")?;
        Ok(Self { handle, image })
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
        // SAFETY: the handle came from `into_raw`.
        drop(unsafe { dl::Library::from_raw(self.handle) });
    }
}

fn symbol(handle: *mut c_void, name: &CStr) -> Option<Function> {
    // SAFETY: a live handle, which is not closed here; the address is not used as anything yet.
    let address = unsafe {
        *ManuallyDrop::new(dl::Library::from_raw(handle))
            .get::<*mut c_void>(name.to_bytes_with_nul())
            .ok()?
    };
    Function::new(address)
}

/// What the dynamic linker binds this name to.
pub fn global_symbol(name: &CStr) -> Option<Function> {
    symbol(libc::RTLD_DEFAULT, name)
}

/// The name that exactly this address is exported under.
pub fn symbol_name(function: Function) -> Option<CString> {
    let address = Function::pointer(Some(function));
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` accepts any address, and all zeros is a valid `Dl_info`.
    let info = unsafe {
        libc::dladdr(address, info.as_mut_ptr());
        info.assume_init()
    };
    // SAFETY: a name in the string table of a loaded image.
    (info.dli_saddr == address && !info.dli_sname.is_null())
        .then(|| unsafe { CStr::from_ptr(info.dli_sname) }.into())
}
