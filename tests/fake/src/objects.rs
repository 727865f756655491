//! The driver's dispatch table and objects.

use crate::config::{self, number};
use crate::native::{self, map};
use crate::recorder::FUNCTIONS;
use ocl_loader_api::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Any OpenCL object. A platform also serves as a handle of every other type.
#[repr(C)]
#[derive(Default)]
pub struct FakeObject {
    pub table: AtomicUsize,
    pub dispatch_data: AtomicUsize,
    /// The index of its platform, and for a device its own index there.
    pub platform: usize,
    pub index: usize,
}

impl FakeObject {
    pub fn handle(&self) -> Object {
        Object(std::ptr::from_ref(self).cast())
    }
}

#[derive(Default)]
pub struct PlatformObjects {
    pub platform: FakeObject,
    pub devices: [FakeObject; 8],
}

static mut TABLE: Table = Table::EMPTY;
static OBJECTS: OnceLock<[PlatformObjects; 3]> = OnceLock::new();

/// Exported under its standard name, as by a driver that is linked without `-Bsymbolic`.
#[unsafe(no_mangle)]
unsafe extern "system" fn clFinish(queue: cl_command_queue) -> cl_int {
    FUNCTIONS.clFinish(queue)
}

/// Two of the signs of a loader, which some drivers have too.
#[unsafe(no_mangle)]
extern "system" fn clCreateFromGLBuffer() -> *const c_char {
    native::VENDORS_PLACE.as_ptr()
}

/// Holds nothing that would stop a C++ exception.
unsafe extern "system" fn notify_and_fail(
    _: usize,
    _: cl_uint,
    _: usize,
    notify: ErrorCallback,
) -> usize {
    if let Some(notify) = notify {
        notify(c"no context".as_ptr(), std::ptr::null(), 0, std::ptr::null_mut());
    }
    0
}

/// Code outside any library, as a compiler inside a driver makes it.
#[cfg(target_arch = "x86_64")]
unsafe fn made_code() -> *const c_void {
    const RETURN_7: [u8; 6] = [0xB8, 7, 0, 0, 0, 0xC3];
    let code = map(RETURN_7.len(), RETURN_7.len(), true);
    code.cast::<[u8; 6]>().write(RETURN_7);
    code
}

extern "C" fn unrelated_code() {
    std::process::abort()
}

/// - `bound=NAME`: that slot points wherever the dynamic linker binds the name.
/// - `filled=N`: slots from N on hold the `filler`: NULL, `data`, `heap`, `number`, `own-code`,
///   `other-code` (which returns the process id) or `made-code`.
/// - `notifies`: `clCreateContext` only calls its callback.
pub fn function_in(slot: Slot) -> Option<Function> {
    if config::get("bound") == Some(slot.name()) {
        return native::bound(slot);
    }
    if slot == Slot::clCreateContext && config::has("notifies") {
        return Function::new(notify_and_fail as _);
    }
    if (slot as usize) < number("filled", Slot::COUNT) {
        return FUNCTIONS[slot];
    }
    Function::new(match config::get("filler") {
        Some("data") => (&raw const OBJECTS).cast(),
        Some("own-code") => unrelated_code as _,
        Some("heap") => unsafe { libc::malloc(8) },
        Some("number") => 0x31 as _,
        Some("other-code") => native::process_id_function(),
        #[cfg(target_arch = "x86_64")]
        Some("made-code") => unsafe { made_code() },
        _ => std::ptr::null(),
    })
}

/// - `slots=N`: the table has N slots, and unreadable memory follows.
/// - `straddles`: the table goes on past the end of a page.
/// - `icd2`: the table has both tags and no functions; `icd2=half` has one tag.
unsafe fn build_table() -> usize {
    let mut table = Table::from_fn(function_in);
    if let Some(tags) = config::get("icd2") {
        table = Table([Function::new(unrelated_code as _); Slot::COUNT]);
        table[Slot::clGetPlatformIDs] = Function::new(ICD2_TAG as _);
        table[Slot::clUnloadCompiler] = Function::new(ICD2_TAG as _).filter(|_| tags != "half");
    }
    let slots = number("slots", Slot::COUNT);
    const SIZE: usize = 1 << 16;
    let end = if config::has("straddles") {
        map(2 * SIZE, 2 * SIZE, false).byte_add(SIZE).cast::<Option<Function>>().add(slots - 10)
    } else if config::has("slots") {
        map(2 * SIZE, SIZE, false).byte_add(SIZE).cast::<Option<Function>>()
    } else {
        (&raw mut TABLE).add(1).cast()
    };
    end.sub(slots).copy_from(table.0.as_ptr(), slots);
    end.sub(slots) as usize
}

/// - `platforms=N`: up to 3.
/// - `no_table`: objects have a NULL table.
pub fn all_platforms() -> &'static [PlatformObjects] {
    let all = OBJECTS.get_or_init(|| {
        let table = if config::has("no_table") { 0 } else { unsafe { build_table() } };
        let object = |platform, index| FakeObject {
            table: table.into(),
            platform,
            index,
            ..FakeObject::default()
        };
        std::array::from_fn(|platform| PlatformObjects {
            platform: object(platform, 0),
            devices: std::array::from_fn(|index| object(platform, index)),
        })
    });
    &all[..number("platforms", 1)]
}

/// `dispatch_data_error=N` is the result; with `drops_dispatch_data` nothing is stored.
pub extern "system" fn set_dispatch_data(platform: &FakeObject, data: usize) -> cl_int {
    let data = if config::has("drops_dispatch_data") { 0 } else { data };
    for object in all_platforms()[platform.platform].devices.iter().chain([platform]) {
        object.dispatch_data.store(data, Relaxed);
    }
    number("dispatch_data_error", CL_SUCCESS)
}
