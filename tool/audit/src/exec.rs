//! Keeps `LD_AUDIT` from a child that could not load this library, or that it would harm.
//!
//! After a change of user, root or mounts, and in a program for another processor, the child's
//! dynamic linker would complain on the child's stderr. Under valgrind, any audit library causes
//! errors in glibc's clean-up at exit.
//!
//! So the program's calls that start another are bound to the wrappers here, which take this library
//! off the list in those cases. They also tell the doctor what was run, so that it can name the
//! programs from which it hears nothing.

use crate::elf::{Elf, Symbol, our_machine};
use crate::start::{AUDIT_VARIABLE, Strings, each, value_of};
use crate::wire::{LIBRARY, kind};
use crate::{Cookie, pipe, system};
use core::ffi::{CStr, c_char, c_int, c_uint};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

// From <link.h>.
const LA_FLG_BINDTO: c_uint = 1;
const LA_FLG_BINDFROM: c_uint = 2;
const LA_SYMB_DLSYM: c_uint = 8;

/// Each wrapped function takes at most six words, and ignores any that it does not take.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> c_int;

struct Wrapped {
    name: &'static CStr,
    wrapper: Function,
    /// Which argument names the program.
    program: usize,
    /// Which argument is the environment, unless it passes on the process's own.
    environment: Option<usize>,
}

const WRAPPED: [Wrapped; 6] = [
    Wrapped { name: c"execv", wrapper: wrapper::<0>, program: 0, environment: None },
    Wrapped { name: c"execvp", wrapper: wrapper::<1>, program: 0, environment: None },
    Wrapped { name: c"execve", wrapper: wrapper::<2>, program: 0, environment: Some(2) },
    Wrapped { name: c"execvpe", wrapper: wrapper::<3>, program: 0, environment: Some(2) },
    Wrapped { name: c"posix_spawn", wrapper: wrapper::<4>, program: 1, environment: Some(5) },
    Wrapped { name: c"posix_spawnp", wrapper: wrapper::<5>, program: 1, environment: Some(5) },
];

/// The addresses of the C library's functions, once they have been bound.
static ORIGINALS: [AtomicUsize; WRAPPED.len()] = [const { AtomicUsize::new(0) }; WRAPPED.len()];

/// The answer to `la_objopen` that has [`bind`] called for the functions of the C library.
pub fn bindings_to_audit(file: &CStr) -> c_uint {
    LA_FLG_BINDFROM | if file.to_bytes().ends_with(b"/libc.so.6") { LA_FLG_BINDTO } else { 0 }
}

/// Gives the address that calls of this function go to. It is called once for each binding.
#[cfg_attr(target_pointer_width = "32", unsafe(export_name = "la_symbind32"))]
#[cfg_attr(target_pointer_width = "64", unsafe(export_name = "la_symbind64"))]
unsafe extern "C" fn bind(
    symbol: &Symbol,
    _: c_uint,
    _: Cookie,
    _: Cookie,
    flags: &c_uint,
    name: *const c_char,
) -> usize {
    // SAFETY: glibc passes a C string.
    let (name, address) = (unsafe { CStr::from_ptr(name) }, symbol.st_value as usize);
    // `dlsym` is reported for every library, so its result need not be the C library's function.
    if flags & LA_SYMB_DLSYM != 0 {
        return address;
    }
    match WRAPPED.iter().position(|wrapped| wrapped.name == name) {
        // A name may have several versions, of which only the first is wrapped.
        Some(index) if [0, address].contains(&ORIGINALS[index].load(Relaxed)) => {
            ORIGINALS[index].store(address, Relaxed);
            WRAPPED[index].wrapper as usize
        }
        _ => address,
    }
}

unsafe extern "C" fn wrapper<const INDEX: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> c_int {
    let (wrapped, arguments) = (&WRAPPED[INDEX], [a, b, c, d, e, f]);
    // `posix_spawn` runs the program in a process whose number is not known here.
    let replaces_process = wrapped.program == 0;
    // SAFETY: the arguments are those of the C library's function, whose address `bind` has stored.
    unsafe {
        let original = core::mem::transmute::<usize, Function>(ORIGINALS[INDEX].load(Relaxed));
        let program = match arguments[wrapped.program] {
            0 => c"",
            name => CStr::from_ptr(name as _),
        };
        // We cannot see the C library's `environ`, but it points to the strings of the start.
        let own = AUDIT_VARIABLE.as_ptr() as Strings;
        let environment = wrapped.environment.map_or(own, |index| arguments[index] as _);
        if replaces_process {
            pipe::send_unnumbered(kind::EXEC, program.to_bytes());
        }
        let result =
            without_audit_if_unusable(program, environment, &|| original(a, b, c, d, e, f));
        if replaces_process {
            pipe::send_unnumbered(kind::EXEC_FAILED, &[]);
        }
        result
    }
}

/// # Safety
/// `environment` is NULL or a valid list.
unsafe fn without_audit_if_unusable(
    program: &CStr,
    environment: Strings,
    start: &dyn Fn() -> c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    let list = unsafe { each(environment) }.find_map(|variable| value_of(variable, "LD_AUDIT"));
    let mut items = list.unwrap_or_default().split(|byte| *byte == b':');
    // glibc ignores a longer item.
    let mut copy = [0; 1024];
    let Some(item) =
        items.find(|item| item.ends_with(LIBRARY.as_bytes()) && item.len() < copy.len())
    else {
        return start();
    };
    copy[..item.len()].copy_from_slice(item);
    // valgrind's launcher sets this for the program that runs the user's.
    // SAFETY: the caller's promise.
    let is_under_valgrind = unsafe { each(environment) }
        .any(|variable| value_of(variable, "VALGRIND_LAUNCHER").is_some());
    if !is_under_valgrind && can_load(program, copy) {
        return start();
    }
    let (place, length) = (item.as_ptr().cast_mut(), item.len());
    // SAFETY: our path is known only at run time, so it is in memory that can be written. It is
    // overwritten in place because a child of `vfork` cannot allocate. glibc skips empty items.
    unsafe {
        place.write_bytes(b':', length);
        let result = start();
        place.copy_from_nonoverlapping(copy.as_ptr(), length);
        result
    }
}

/// `library` is our item of `LD_AUDIT`, followed by zeros.
fn can_load(program: &CStr, mut library: [u8; 1024]) -> bool {
    // Only the dynamic linker can expand this, so the folder above it is tested.
    const PLATFORM: &[u8] = b"/$PLATFORM/";
    let platform = library.windows(PLATFORM.len()).position(|text| text == PLATFORM);
    if let Some(end) = platform {
        library[end] = 0;
    }
    // On x86-64, `$PLATFORM` leads a 32-bit program to a library of its own, which does nothing.
    let is_built_for =
        |machine| machine == our_machine() || (machine == libc::EM_386 && platform.is_some());
    // Opening a device can have effects, and a bare name is yet to be searched for.
    let is_file = program.to_bytes().contains(&b'/') && !program.to_bytes().starts_with(b"/dev/");
    CStr::from_bytes_until_nul(&library).is_ok_and(system::may_read)
        && !(is_file && Elf::open(program).is_some_and(|file| !is_built_for(file.machine())))
}
