//! OpenCL's conventions for handing a value, a list or an error back to a C caller.

use crate::*;

/// What a function with this result type returns when it fails.
pub trait Refusal {
    fn refusal(code: cl_int) -> Self;
}

impl Refusal for cl_int {
    fn refusal(code: cl_int) -> Self {
        code
    }
}

impl Refusal for *mut c_void {
    fn refusal(_: cl_int) -> Self {
        core::ptr::null_mut()
    }
}

impl Refusal for () {
    fn refusal(_: cl_int) {}
}

/// The result of a call that fails with `$code`, given the names of the call's parameters.
/// Sets the one called `errcode_ret`, so it needs an `unsafe` block if there is one.
#[macro_export]
macro_rules! refuse {
    ($code:expr; $($parameter:ident)*) => {{
        let code = $code;
        $($crate::refuse!(@report code, $parameter $parameter);)*
        $crate::Refusal::refusal(code)
    }};
    // Each name comes twice: once to be matched, and once as the caller's own variable.
    (@report $code:ident, errcode_ret $pointer:ident) => { $crate::set_optional($pointer, $code) };
    (@report $code:ident, $other:ident $unused:ident) => {};
}

/// Fills an output parameter that the caller may leave NULL.
///
/// # Safety
/// `out` is NULL or writable.
pub unsafe fn set_optional<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: not NULL, so writable.
        unsafe { out.write(value) }
    }
}

/// Answers a `clGet*Info` query with `bytes`.
///
/// # Safety
/// `value` is NULL or has `room` bytes, and `size_ret` is NULL or writable.
pub unsafe fn answer_info(
    bytes: &[u8],
    room: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    if !value.is_null() {
        if room < bytes.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: the room was just checked.
        unsafe { value.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    // SAFETY: the caller's promise.
    unsafe { set_optional(size_ret, bytes.len()) };
    CL_SUCCESS
}

/// Answers a `clGet*IDs` call with `items`, or with the error `if_empty`.
///
/// # Safety
/// `list` is NULL or has `room` items, and `count_ret` is NULL or writable.
pub unsafe fn answer_list<T>(
    items: impl Iterator<Item = T>,
    if_empty: cl_int,
    room: cl_uint,
    list: *mut T,
    count_ret: *mut cl_uint,
) -> cl_int {
    let asks_for_nothing = if list.is_null() { count_ret.is_null() } else { room == 0 };
    if asks_for_nothing {
        return CL_INVALID_VALUE;
    }
    let mut count = 0;
    for item in items {
        if !list.is_null() && count < room {
            // SAFETY: the room was just checked.
            unsafe { list.add(count as usize).write(item) };
        }
        count += 1;
    }
    // SAFETY: the caller's promise.
    unsafe { set_optional(count_ret, count) };
    if count == 0 { if_empty } else { CL_SUCCESS }
}
