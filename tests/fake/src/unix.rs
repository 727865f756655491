//! What the fake does in Unix's way.

use ocl_loader_api::*;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// What loaders say where they look for drivers.
pub const VENDORS_PLACE: &CStr = c"/etc/OpenCL/vendors";

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = crate::loaded;

#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = crate::unloaded;

pub fn own_file() -> PathBuf {
    let library = unsafe {
        let mut info = std::mem::zeroed();
        libc::dladdr(own_file as *const _, &mut info);
        CStr::from_ptr(info.dli_fname)
    };
    std::fs::canonicalize(OsStr::from_bytes(library.to_bytes())).unwrap()
}

/// What the dynamic linker would bind a reference to this function to.
pub fn bound(slot: Slot) -> Option<Function> {
    Function::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, slot.c_name().as_ptr()) })
}

pub fn process_id_function() -> *const c_void {
    libc::getpid as _
}

pub fn opens(library: &CStr) -> bool {
    !unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOW) }.is_null()
}

/// `size` bytes, of which only the first `usable` can be touched.
pub unsafe fn map(size: usize, usable: usize, is_code: bool) -> *mut c_void {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    let pages = libc::mmap(std::ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0);
    let execute = if is_code { libc::PROT_EXEC } else { 0 };
    libc::mprotect(pages, usable, libc::PROT_READ | libc::PROT_WRITE | execute);
    pages
}

pub unsafe fn perform(action: &str, call_loader: fn()) {
    match action {
        "call-loader-from-child" => {
            if libc::fork() == 0 {
                call_loader();
                libc::_exit(0);
            }
            libc::wait(std::ptr::null_mut());
        }
        "use-up-descriptors" => _ = libc::setrlimit(libc::RLIMIT_NOFILE, &std::mem::zeroed()),
        "dlopen" => assert!(opens(c"libm.so.6")),
        "raise" => _ = libc::raise(libc::SIGSEGV),
        "close-descriptors" => (0..1024).for_each(|descriptor| _ = libc::close(descriptor)),
        "start-talkative-daemon" => {
            if libc::fork() == 0 {
                libc::setsid();
                while libc::write(1, c"still here\n".as_ptr().cast(), 11) > 0 {}
                libc::_exit(0);
            }
        }
        "handle-sigint" => _ = libc::signal(libc::SIGINT, process_id_function() as usize),
        _ => panic!("unknown action {action}"),
    }
}
