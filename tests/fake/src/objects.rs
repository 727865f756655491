//! The driver's dispatch table and objects.

use crate::config::{self, number};
use crate::recorder::FUNCTIONS;
use ocl_loader_api::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[repr(C)]
#[derive(Default)]
pub struct Thing {
    pub table: AtomicUsize,
    pub dispatch_data: AtomicUsize,
    pub platform: usize,
    pub index: usize,
}

impl Thing {
    pub fn object(&self) -> Object {
        Object(std::ptr::from_ref(self).cast())
    }
}

#[derive(Default)]
pub struct PlatformThings {
    pub platform: Thing,
    pub devices: [Thing; 8],
}

static mut TABLE: Table = Table::EMPTY;
static THINGS: OnceLock<[PlatformThings; 3]> = OnceLock::new();

/// Exported under its standard name, as by a driver that is linked without `-Bsymbolic`.
#[unsafe(no_mangle)]
unsafe extern "system" fn clFinish(queue: cl_command_queue) -> cl_int {
    FUNCTIONS.clFinish(queue)
}

extern "C" fn unrelated_code() {
    std::process::abort()
}

/// - `bound=NAME`: that slot points wherever the dynamic linker binds the name.
/// - `filled=N`: slots from N on hold the `filler`: NULL, `data`, `own-code` or `other-code`.
pub fn function_in(slot: Slot) -> Option<Function> {
    if config::get("bound") == Some(slot.name()) {
        return crate::actions::bound(slot);
    }
    if (slot as usize) < number("filled", Slot::COUNT) {
        return FUNCTIONS[slot];
    }
    Function::new(match config::get("filler") {
        Some("data") => (&raw const THINGS).cast(),
        Some("own-code") => unrelated_code as _,
        Some("other-code") => libc::abort as _,
        _ => std::ptr::null(),
    })
}

/// - `slots=N`: the table has N slots, and unreadable memory follows.
/// - `icd2`: the table has both tags and no functions; `icd2=half` has one tag.
unsafe fn build_table() -> usize {
    let mut table = Table::from_fn(function_in);
    if let Some(tags) = config::get("icd2") {
        table = Table([Function::new(unrelated_code as _); Slot::COUNT]);
        table[Slot::clGetPlatformIDs] = Function::new(ICD2_TAG as _);
        table[Slot::clUnloadCompiler] = Function::new(ICD2_TAG as _).filter(|_| tags != "half");
    }
    let slots = number("slots", Slot::COUNT);
    let end = if config::has("slots") {
        const SIZE: usize = 1 << 16;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let pages = libc::mmap(std::ptr::null_mut(), 2 * SIZE, libc::PROT_NONE, flags, -1, 0);
        libc::mprotect(pages, SIZE, libc::PROT_READ | libc::PROT_WRITE);
        pages.byte_add(SIZE).cast::<Option<Function>>()
    } else {
        (&raw mut TABLE).add(1).cast()
    };
    end.sub(slots).copy_from(table.0.as_ptr(), slots);
    end.sub(slots) as usize
}

/// - `platforms=N`: up to 3.
/// - `no_table`: objects have a NULL table.
pub fn things() -> &'static [PlatformThings] {
    let all = THINGS.get_or_init(|| {
        let table = if config::has("no_table") { 0 } else { unsafe { build_table() } };
        let thing =
            |platform, index| Thing { table: table.into(), platform, index, ..Thing::default() };
        std::array::from_fn(|platform| PlatformThings {
            platform: thing(platform, 0),
            devices: std::array::from_fn(|index| thing(platform, index)),
        })
    });
    &all[..number("platforms", 1)]
}

pub extern "system" fn set_dispatch_data(platform: &Thing, data: usize) -> cl_int {
    let things = &things()[platform.platform];
    things
        .devices
        .iter()
        .chain([platform])
        .for_each(|thing| thing.dispatch_data.store(data, Relaxed));
    number("dispatch_data_error", CL_SUCCESS)
}
