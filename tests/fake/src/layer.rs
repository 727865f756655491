//! The fake layer. Its hook on `clFinish` prints its name.

use crate::actions::{self, say};
use crate::config::{self, has, number};
use crate::modest;
use ocl_loader_api::*;

/// The table below this layer.
pub static mut TARGET: *const Table = &Table::EMPTY;
/// Longer than any loader's table.
const TABLE_LENGTH: usize = 400;
static mut HOOKS: [Option<Function>; TABLE_LENGTH] = [None; TABLE_LENGTH];

unsafe extern "system" fn finish(queue: cl_command_queue) -> cl_int {
    say(config::name());
    (*TARGET).clFinish(queue)
}

/// Does nothing else, since a test counts its instructions.
unsafe extern "system" fn finish_quietly(queue: cl_command_queue) -> cl_int {
    (*TARGET).clFinish(queue)
}

unsafe extern "system" fn finish_with_error(queue: cl_command_queue) -> cl_int {
    number("finish_error", (*TARGET).clFinish(queue))
}

/// Renames every platform to the layer's name.
unsafe extern "system" fn platform_info(
    platform: cl_platform_id,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    if query == CL_PLATFORM_NAME {
        clGetLayerInfo(CL_LAYER_NAME, room, value, size)
    } else {
        (*TARGET).clGetPlatformInfo(platform, query, room, value, size)
    }
}

/// `api=N` is the API version; `no_name` leaves the name out.
#[unsafe(no_mangle)]
unsafe extern "system" fn clGetLayerInfo(
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    match query {
        CL_LAYER_API_VERSION => {
            answer_info(&number::<cl_uint>("api", 100).to_ne_bytes(), room, value, size)
        }
        CL_LAYER_NAME if !has("no_name") => {
            answer_info(format!("{}\0", config::name()).as_bytes(), room, value, size)
        }
        _ => CL_INVALID_VALUE,
    }
}

/// - `quiet`: the hook prints nothing; `renames`: platforms get the layer's name.
/// - `finish_error=N`: the hook prints nothing, and gives this result.
/// - `modest`: some answers are [replaced](modest).
/// - `checks_target`: aborts unless the table below is complete.
/// - `bound`: the hook is wherever the dynamic linker binds `clFinish`.
/// - `entries=N`: the length of its table; `error=N`: the result; `trace`: prints how it starts and stops.
unsafe fn init(
    how: &str,
    slots: cl_uint,
    target: &'static Table,
    count: *mut cl_uint,
    table: *mut usize,
) -> cl_int {
    TARGET = target;
    if has("checks_target") {
        assert!(slots as usize >= Slot::COUNT && target.0.iter().all(Option::is_some));
    }
    if has("trace") {
        say(&format!("{} {how} with {}", config::name(), actions::working_platforms(target)));
    }
    actions::perform("on_init");
    let mut hooks = [None; TABLE_LENGTH];
    hooks[Slot::clFinish as usize] = match () {
        () if has("bound") => crate::native::bound(Slot::clFinish),
        () if has("finish_error") => Function::new(finish_with_error as _),
        () if has("quiet") => Function::new(finish_quietly as _),
        () => Function::new(finish as _),
    };
    hooks[Slot::clGetPlatformInfo as usize] =
        Function::new(platform_info as _).filter(|_| has("renames"));
    if has("modest") {
        modest::add_hooks(&mut hooks);
    }
    HOOKS = hooks;
    *count = number("entries", 149);
    *table = &raw const HOOKS as usize;
    number("error", CL_SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayer(
    slots: cl_uint,
    target: &'static Table,
    count: *mut cl_uint,
    table: *mut usize,
) -> cl_int {
    init("old-init", slots, target, count, table)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayerWithProperties(
    slots: cl_uint,
    target: &'static Table,
    count: *mut cl_uint,
    table: *mut usize,
    _: *const cl_properties,
) -> cl_int {
    init("new-init", slots, target, count, table)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clDeinitLayer() -> cl_int {
    if has("trace") {
        say(&format!("{} deinit with {}", config::name(), actions::working_platforms(&*TARGET)));
    }
    CL_SUCCESS
}
