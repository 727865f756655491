//! The layer behind `check`, `trace`, `profile`, `capture` and `compare`. It works under any loader.
//!
//! Each hooked call takes one way, through the [pipeline]. That shows it to the model, and to the
//! [observers] of the tool's command, which send records to the tool. Symbols, sums and the layout
//! of reports are the tool's work. `docs/architecture.md` follows one launch, and
//! [`ocl_loader_model`] explains the few words that are not OpenCL's. Each module uses only those
//! that come later here:
//!
//! | Module | Job |
//! | --- | --- |
//! | [`pipeline`] | The hooks, the steps of a call, and the lock |
//! | [`observers`] | `check`, guards, `trace`, `profile`, captures and amendments. None knows another |
//! | [`observer`], [`shared`] | What an observer implements, and what it gets under the lock |
//! | [`events`], [`call_record`], [`sites`] | The events that we poll, the record of a call, and its stack |
//! | [`call`] | One call of the program |
//! | [`driver`] | Calls into the driver, and its quirks |
//! | [`exit`], [`memory`], [`thread`] | The program's exit, memory and threads |
//!
//! A correct program must not be able to tell that the layer is there. So the layer:
//!
//! - starts no thread, and on Unix keeps no descriptor open;
//! - follows no pointer of the program without [knowing that it can](memory);
//! - never calls the [driver] while it holds its lock, and stops observing if the lock is stuck;
//! - queues nothing behind a command that waits for a user event;
//! - lets go of [its references to events](events) before they could keep anything alive;
//! - leaves `errno` as the driver has left it.

#![allow(non_snake_case)]

mod call;
mod call_record;
mod driver;
mod events;
mod exit;
mod memory;
mod observer;
mod observers;
mod pipeline;
mod shared;
mod sites;
mod thread;

use ocl_loader_model::api::*;
use ocl_loader_os::SharedLibrary as Library;
use ocl_loader_wire::{Gap, Mode, Settings};
use std::sync::OnceLock;

/// Gives the layer's dispatch table. `None` if the tool has not started this program, and the loader
/// then goes on without the layer.
fn start(next: Table) -> Option<Table> {
    let settings = Settings::passed()?;
    let mode = settings.mode;
    // A second loader in the process would need a second set of hooks.
    if !driver::set_next(next) {
        pipeline::note_gap(Gap::SecondLoader);
        return None;
    }
    // The hooks let the program's exceptions pass, but a panic of ours must not unwind into it.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        std::process::abort();
    }));
    // Our exit handler calls into these libraries, even if the program has unloaded the loader by
    // then.
    let ours = FunctionPointer::new(start as *const c_void);
    for function in next.0.into_iter().chain([ours]).flatten() {
        if let Some(library) = Library::containing(function.address()) {
            library.keep_loaded();
        }
    }
    if mode != Mode::Trace {
        sites::find_interpreter();
    }
    observers::read_settings();
    // SAFETY: the loader has called us.
    pipeline::start(settings, &mut unsafe { driver::Driver::new() });
    Some(Table::from_fn(|slot| {
        let function = next[slot]?;
        if observers::needs_hook(mode, slot.into()) {
            pipeline::hooks::for_slot(slot)
        } else {
            Some(function)
        }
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

/// Both `clInitLayer` functions call this. If one called the other, the dynamic linker could bind
/// that call to the function of the same name in another layer.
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
