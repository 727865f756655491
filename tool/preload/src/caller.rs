//! Which file called `dlopen`, and what a name means to that file.

use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int, c_void};
use ocl_loader_os::prelude::*;
use ocl_loader_os::unix::files::{child, parent, real_path};
use ocl_loader_os::{SharedLibrary, exists, is_bare_name};

// Stable Rust cannot read its return address. These add it as the third argument of `open_for`.
#[cfg(target_arch = "x86_64")]
macro_rules! add_return_address {
    () => {
        "endbr64; mov rdx, [rsp]; jmp {}"
    };
}
#[cfg(target_arch = "aarch64")]
macro_rules! add_return_address {
    () => {
        "hint 34; mov x2, x30; b {}" // The hint is `bti c`.
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
core::arch::global_asm!(
    ".pushsection .text; .balign 4",
    ".globl open_with_caller; .hidden open_with_caller; .type open_with_caller, %function",
    "open_with_caller:",
    add_return_address!(),
    ".popsection",
    sym crate::open_for,
);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
unsafe extern "C" {
    pub fn open_with_caller(name: *const c_char, flags: c_int) -> *mut c_void;
}

/// On other processors the caller is unknown, so a name that depends on it is left alone.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub unsafe extern "C" fn open_with_caller(name: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the arguments of `dlopen`.
    unsafe { crate::open_for(name, flags, 0) }
}

/// `dlopen` reads a name with the run path and `$ORIGIN` of whoever calls it. This gives a name that
/// leads us to the file which the caller meant, or `None` if that is not certain.
pub fn resolve(name: &CStr, caller: usize) -> Option<CString> {
    let bytes = name.to_bytes();
    if is_bare_name(Path::new(bytes)) {
        return in_run_path(name, &SharedLibrary::containing(caller)?);
    }
    let rest = bytes.strip_prefix(b"$ORIGIN/").or(bytes.strip_prefix(b"${ORIGIN}/"));
    let path = match rest {
        Some(rest) => child(&origin(&SharedLibrary::containing(caller)?)?, rest),
        None => bytes.into(),
    };
    // `$LIB` and `$PLATFORM` are the same for every caller.
    let has = |word: &[u8]| path.as_bytes().windows(word.len()).any(|text| text == word);
    if has(b"$ORIGIN") || has(b"${ORIGIN}") {
        return None;
    }
    CString::new(path.as_bytes()).ok()
}

fn origin(file: &SharedLibrary) -> Option<PathBuf> {
    let path = file.path().or_else(|| real_path(Path::new("/proc/self/exe")))?;
    // A relative path may have been meant for another working folder.
    parent(&path).filter(|folder| folder.as_bytes().starts_with(b"/")).map(Path::to_path_buf)
}

/// The file in a folder that only the caller searches, or else the name as it is.
fn in_run_path(name: &CStr, caller: &SharedLibrary) -> Option<CString> {
    let first_match = |searcher: &SharedLibrary| {
        let mut first = None;
        searcher.visit_search_path(&mut |folder| {
            let path = child(folder, name.to_bytes());
            if first.is_none() && exists(&path) {
                first = Some(path);
            }
        });
        first.and_then(|path| CString::new(path.as_bytes()).ok())
    };
    // A library that is loaded under this name wins over any search.
    if crate::handle_if_loaded(name).is_some() {
        return Some(name.into());
    }
    let this_library = SharedLibrary::containing(resolve as *const () as usize)?;
    let theirs = first_match(caller);
    if theirs == first_match(&this_library) { Some(name.into()) } else { theirs }
}
