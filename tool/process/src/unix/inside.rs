//! What the layer needs inside the user's program, and the tool to read its stacks.

use super::os_str;
use nix::libc;
use ocl_loader_os::SharedLibrary;
use ocl_loader_os::unix::inspect_image_at;
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The starts of the file names of loaders and of the C library. Their frames surround the
/// program's own in a stack.
pub const LOADERS: &str = "libOpenCL";
pub const RUNTIMES: &[&str] = &["libc.so"];

/// # Safety
/// The handler stays loaded, and does only what is allowed after `fork`.
pub unsafe fn in_forked_child(handler: extern "C" fn()) {
    // SAFETY: the caller's promise.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// The program does not expect to be cancelled in the layer's sleeps and system calls, and the
/// layer holds a lock in some of them.
pub use ocl_loader_os::unix::without_cancellation;

/// Whether the page of this address can be read.
///
/// The loader's test has the kernel read four bytes, and Valgrind blames the program if one of them
/// is unallocated or unset. So Linux is first asked about the page alone, which it answers from 5.14.
pub fn is_readable(address: usize) -> bool {
    #[cfg(target_os = "linux")]
    {
        let page = address - address % ocl_loader_os::PAGE;
        // SAFETY: it takes any address, and changes no content.
        if unsafe { libc::madvise(page as _, 1, libc::MADV_POPULATE_READ) } == 0 {
            return true;
        }
    }
    ocl_loader_os::is_readable(address)
}

/// The addresses of the calling thread's stack, or none if the system does not tell.
pub fn stack_range() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they are filled in, and are then freed.
    without_cancellation(|| unsafe {
        #[cfg(target_os = "linux")]
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        #[cfg(not(target_os = "linux"))]
        let status = libc::pthread_attr_init(attributes.as_mut_ptr())
            | libc::pthread_attr_get_np(libc::pthread_self(), attributes.as_mut_ptr());
        if status == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    });
    start.addr()..start.addr() + size
}

/// Whether the process is ending, and its other threads have been stopped wherever they were.
#[inline]
pub fn is_last_thread() -> bool {
    false
}

/// The file that is mapped at this address, and how far it lies from the addresses in that file.
pub fn mapped_file(address: usize) -> Option<(PathBuf, usize)> {
    let (name, base) =
        inspect_image_at(address, |image| (os_str(image.name.to_bytes()).to_owned(), image.base))?;
    let file = if name.is_empty() { std::env::current_exe() } else { std::path::absolute(name) };
    Some((file.ok()?, base))
}

/// The library with this name or path, if the process has loaded it. This loads nothing.
pub fn loaded_library(name: &Path) -> Option<SharedLibrary> {
    // The dynamic linker opens the file to recognise it, which would block on a pipe.
    if name.exists() && !name.is_file() {
        return None;
    }
    SharedLibrary::if_loaded(&CString::new(name.as_os_str().as_encoded_bytes()).ok()?)
}

/// The addresses of the code of the program or library that holds this one.
pub fn image_range(address: usize) -> Option<Range<usize>> {
    inspect_image_at(address, |image| image.code().reduce(|first, last| first.start..last.end))?
}

/// The address of a symbol that the program, or a library that it has opened for all, exports.
pub fn exported(name: &CStr) -> Option<usize> {
    // SAFETY: takes a C string. The error is collected, so that the program does not find it.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        libc::dlerror();
        (!address.is_null()).then(|| address.expose_provenance())
    }
}

/// The function, the source file and the line, from debug information that is not DWARF.
pub fn look_up_source(_: &Path, _: u64) -> Option<(String, String, u32)> {
    None
}

/// The size that no file of this process may exceed. A write past it would end the process.
pub fn largest_file() -> u64 {
    use nix::sys::resource::{Resource, getrlimit};
    #[allow(clippy::unnecessary_cast, reason = "its type differs between systems")]
    getrlimit(Resource::RLIMIT_FSIZE).map_or(u64::MAX, |(limit, _)| limit as u64)
}
