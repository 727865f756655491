//! The layer behind `ocl-loader check`, `trace` and `profile`. It works under any loader.
//!
//! A call of the program enters at a [hook](hooks), as an [`Intercepted`](call::Intercepted) call.
//! The module of the command in force shows it to the model, forwards it, shows the model what came
//! of it, and sends records to the tool. Names, symbols, sums and text are the tool's work.
//!
//! A correct program must not be able to tell that the layer is there. So the layer:
//!
//! - starts no thread, and keeps no descriptor open;
//! - follows no pointer of the program without [knowing that it can](memory);
//! - never calls the driver while it holds [its one lock](process), and gives up if that is stuck;
//! - lets go of [its references to events](events) before they could keep anything alive;
//! - leaves `errno` as the driver has left it.

#![allow(non_snake_case)]

mod amend;
mod breakpoint;
mod call;
mod capture;
mod check;
mod driver;
mod events;
mod exit;
mod extensions;
mod hooks;
mod memory;
mod process;
mod profile;
mod program_text;
mod session;
mod sites;
mod thread;
mod trace;

use ocl_loader_model::api::*;
use ocl_loader_os::SharedLibrary as Library;
use ocl_loader_wire::{Gap, Mode, Notice, Settings};
use session::{SESSION, Session};
use std::sync::OnceLock;

/// Gives the layer's own table. Without the tool it declines, and the loader goes on without it.
fn start(next: Table) -> Option<Table> {
    let settings = Settings::passed()?;
    let mode = settings.mode;
    // A second loader in the process would need a second set of hooks.
    SESSION
        .set(Session { settings, next })
        .inspect_err(|_| process::note_gap(Gap::SecondLoader))
        .ok()?;
    // Our exit handler runs our code and the loader's, also if the program has closed that.
    let ours = FunctionPointer::new(start as *const c_void);
    for function in next.0.into_iter().chain([ours]).flatten() {
        Library::containing(function.address()).map(Library::keep_loaded);
    }
    if mode != Mode::Trace {
        sites::find_interpreter();
    }
    amend::start();
    capture::start();
    process::start();
    for driver in ocl_loader_process::registered::drivers_not_loaded() {
        process::with(|process| process.outbox.notice(&Notice::DriverNotLoaded(driver)));
    }
    Some(Table::from_fn(|slot| {
        let is_wanted = match mode {
            _ if amend::needs(slot.into()) => true,
            Mode::Profile => profile::needs(slot.into()),
            _ => mode != Mode::Amend,
        };
        next[slot]
            .and_then(|function| if is_wanted { hooks::for_slot(slot) } else { Some(function) })
    }))
}

/// # Safety
/// As the specification of layers says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayer(
    count: cl_uint,
    next: *const Option<FunctionPointer>,
    count_ret: *mut cl_uint,
    table_ret: *mut *const Table,
) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { start_with_raw_table(count, next, count_ret, table_ret) }
}

/// The exports share this, since a call from one to the other could be bound to another layer's.
unsafe fn start_with_raw_table(
    count: cl_uint,
    next: *const Option<FunctionPointer>,
    count_ret: *mut cl_uint,
    table_ret: *mut *const Table,
) -> cl_int {
    if next.is_null() || count_ret.is_null() || table_ret.is_null() {
        return CL_INVALID_VALUE;
    }
    let count = Slot::COUNT.min(count as usize);
    // SAFETY: the loader's table has that many slots.
    let next = unsafe { std::slice::from_raw_parts(next, count) };
    static OURS: OnceLock<Table> = OnceLock::new();
    let Some(table) = start(Table::from_fn(|slot| *next.get(slot as usize)?)) else {
        return CL_INVALID_OPERATION;
    };
    // SAFETY: neither is NULL, so both are writable.
    unsafe { (*count_ret, *table_ret) = (count as cl_uint, OURS.get_or_init(|| table)) };
    CL_SUCCESS
}

/// Newer loaders look only for this one. No property concerns us.
///
/// # Safety
/// As the specification of layers says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayerWithProperties(
    count: cl_uint,
    next: *const Option<FunctionPointer>,
    count_ret: *mut cl_uint,
    table_ret: *mut *const Table,
    _properties: *const cl_properties,
) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { start_with_raw_table(count, next, count_ret, table_ret) }
}

/// # Safety
/// As for any `clGet*Info` function.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetLayerInfo(
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    let answer: &[u8] = match query {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"ocl-loader inspection\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller's promise.
    unsafe { answer_info(answer, room, value, size_ret) }
}
