//! Gives back the thread-local storage that `LD_AUDIT` takes from a program.
//!
//! glibc normally sizes each thread's static storage once it has mapped the program's libraries.
//! With an audit library it does so before, and they must then fit in a reserve of about 1.5 KiB.
//! ThreadSanitizer, LeakSanitizer and jemalloc do not, and the program would end with "cannot
//! allocate memory in static TLS block". A tunable enlarges the reserve, but that comes out of every
//! thread's stack, so it cannot be set generously for all programs. Instead, a process that needs
//! more starts again with just that much, before any of its code has run.

use crate::elf::Elf;
use crate::start::{ARGUMENTS, ENVIRONMENT, Strings, each, value_of};
use crate::wire::kind;
use crate::{pipe, system};
use core::ffi::{CStr, c_char};
use core::fmt::Write;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const VARIABLE: &str = "GLIBC_TUNABLES";
const TUNABLE: &str = "glibc.rtld.optional_static_tls=";
/// The tunable's default.
const RESERVE: usize = 512;
const MOST_VARIABLES: usize = 8192;

const DT_FLAGS: usize = 30;
const DF_STATIC_TLS: usize = 0x10;

/// In bytes, for the libraries that have been mapped so far.
static NEEDED: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// `dynamic` is NULL or the library's mapped dynamic section, and the program has not begun to run.
pub unsafe fn make_room_for(library: &CStr, dynamic: *const [usize; 2]) {
    // SAFETY: the caller's promise, and the walk stops at the last entry.
    let entries = (0..).map_while(|index| unsafe { dynamic.wrapping_add(index).as_ref() });
    let mut entries = entries.take_while(|[tag, _]| *tag != 0);
    if !entries.any(|[tag, flags]| *tag == DT_FLAGS && flags & DF_STATIC_TLS != 0) {
        return;
    }
    let Some(file) = Elf::open(library) else { return };
    let storage = file.segments().find(|segment| segment.p_type == libc::PT_TLS);
    drop(file);
    let size = storage.map_or(0, |segment| (segment.p_memsz + segment.p_align) as usize);
    let needed = NEEDED.load(Relaxed) + size;
    NEEDED.store(needed, Relaxed);

    // SAFETY: the caller's promise: the environment is as the kernel left it.
    let tunables = unsafe { each(ENVIRONMENT.load(Relaxed)) }
        .find_map(|variable| core::str::from_utf8(value_of(variable, VARIABLE)?).ok());
    let reserve = tunables.and_then(|tunables| {
        tunables.rsplit(':').find_map(|setting| setting.strip_prefix(TUNABLE)?.parse().ok())
    });
    if needed > reserve.unwrap_or(RESERVE) {
        // SAFETY: the caller's promise.
        unsafe { restart(tunables, needed + RESERVE) };
    }
}

/// Returns only if it fails. It is not inlined, since its buffers are large.
///
/// # Safety
/// The program has not begun to run.
#[inline(never)]
unsafe fn restart(tunables: Option<&str>, reserve: usize) -> Option<()> {
    let mut setting = Text { bytes: [0; 4096], length: 0 };
    let (earlier, colon) = tunables.map_or(("", ""), |tunables| (tunables, ":"));
    write!(setting, "{VARIABLE}={earlier}{colon}{TUNABLE}{reserve}\0").ok()?;

    let (arguments, environment) = (ARGUMENTS.load(Relaxed), ENVIRONMENT.load(Relaxed));
    let mut changed = [core::ptr::null::<c_char>(); MOST_VARIABLES];
    // SAFETY: the caller's promise: these are as the kernel left them.
    unsafe {
        let others = each(environment).filter(|variable| value_of(variable, VARIABLE).is_none());
        let variables = others.map(CStr::as_ptr).chain([setting.bytes.as_ptr().cast()]);
        for (index, variable) in variables.enumerate() {
            *changed[..MOST_VARIABLES - 1].get_mut(index)? = variable;
        }
        let program = program(arguments, environment)?;
        pipe::send_unnumbered(kind::EXEC, program.to_bytes());
        system::execute(program, arguments, changed.as_ptr() as _);
    }
    None
}

/// The file to run with these arguments so as to get this process again.
///
/// # Safety
/// The arrays are as the kernel left them.
unsafe fn program(arguments: Strings, environment: Strings) -> Option<&'static CStr> {
    // SAFETY: the auxiliary vector follows the environment, and ends with a key of 0.
    unsafe {
        let vector = environment.add(each(environment).count() + 1).cast::<[usize; 2]>();
        let value = |wanted| {
            let mut pairs = (0..).map(|index| *vector.add(index)).take_while(|[key, _]| *key != 0);
            pairs.find(|[key, _]| *key == wanted as usize).map(|[_, value]| value)
        };
        // The dynamic linker was run as a command, and has removed its own arguments.
        value(libc::AT_BASE).filter(|base| *base != 0)?;
        let executed = CStr::from_ptr(value(libc::AT_EXECFN)? as _);
        // For a script, the kernel has put the interpreter before the arguments.
        if Elf::open(executed).is_some() { Some(executed) } else { each(arguments).next() }
    }
}

struct Text {
    bytes: [u8; 4096],
    length: usize,
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        let room = self.bytes.get_mut(self.length..self.length + text.len());
        room.ok_or(core::fmt::Error)?.copy_from_slice(text.as_bytes());
        self.length += text.len();
        Ok(())
    }
}
