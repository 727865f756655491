//! Asks a driver for text, values and lists without trusting the sizes that it reports.

#![forbid(unsafe_code)]

use crate::prelude::*;
use ocl_loader_api::*;

/// With the spare byte, small enough for `malloc` to take its shortest path.
const USUAL_TEXT_SIZE: usize = 1000;
const TEXT_LIMIT: usize = 1 << 20;
const LIST_LIMIT: cl_uint = 4096;

/// The last three parameters of a `clGet*Info` function.
type Ask<'a> = &'a dyn Fn(usize, *mut c_void, *mut usize) -> cl_int;

/// A string, up to its first NUL or to the end of what was written.
pub fn query_text(ask: Ask) -> Result<String, ErrorCode> {
    let fetch = |room: usize| {
        // The spare byte takes the terminator of a driver that leaves it out of the size.
        let (mut buffer, mut size) = (vec![0_u8; room + 1], 0);
        ErrorCode::check(ask(room, buffer.as_mut_ptr().cast(), &mut size))?;
        let text = core::ffi::CStr::from_bytes_until_nul(&buffer)
            .map_or(&buffer[..], |text| text.to_bytes());
        Ok((String::from_utf8_lossy(text).into_owned(), size))
    };
    match fetch(USUAL_TEXT_SIZE) {
        Ok((text, size)) if size <= USUAL_TEXT_SIZE => Ok(text),
        _ => {
            let mut size = 0;
            ErrorCode::check(ask(0, core::ptr::null_mut(), &mut size))?;
            let fetched =
                fetch(size.min(TEXT_LIMIT - 1) + 1).or_else(|_: ErrorCode| fetch(TEXT_LIMIT));
            fetched.map(|(text, _)| text)
        }
    }
}

/// A number or a handle. `value` is what it starts as.
pub(crate) fn query_value<T: Copy>(mut value: T, ask: Ask) -> Result<T, ErrorCode> {
    ErrorCode::check(ask(size_of::<T>(), (&raw mut value).cast(), core::ptr::null_mut()))?;
    Ok(value)
}

/// The last three parameters of a `clGet*IDs` function.
type AskList<'a> = &'a dyn Fn(cl_uint, *mut Object, *mut cl_uint) -> cl_int;

pub fn query_count(ask: AskList) -> Result<cl_uint, ErrorCode> {
    let mut count = 0;
    ErrorCode::check(ask(0, core::ptr::null_mut(), &mut count))?;
    Ok(count.min(LIST_LIMIT))
}

/// A list of handles. What the driver counted but did not write is NULL.
pub fn query_list(ask: AskList) -> Result<Vec<Object>, ErrorCode> {
    let count = query_count(ask)?;
    let mut list = vec![Object::NULL; count as usize];
    if count > 0 {
        ErrorCode::check(ask(count, list.as_mut_ptr(), &mut 0))?;
    }
    Ok(list)
}
