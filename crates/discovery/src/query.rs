//! Asks a driver for text, values and lists without trusting the sizes that it reports.

#![forbid(unsafe_code)]

use ocl_loader_api::*;
use ocl_loader_os::prelude::*;

const TEXT_LIMIT: usize = 1 << 20;
const LIST_LIMIT: cl_uint = 4096;

/// The last three parameters of a `clGet*Info` function.
type Ask<'a> = &'a dyn Fn(usize, *mut c_void, *mut usize) -> cl_int;

/// A string, up to its first NUL or to the end of what was written.
///
/// The size is asked for first, as other loaders do, since some drivers ignore the buffer's size.
pub fn query_text(ask: Ask) -> Result<String, ErrorCode> {
    let fetch = |room: usize| {
        // The spare byte takes the terminator of a driver that leaves it out of the size.
        let mut buffer = vec![0_u8; room + 1];
        ErrorCode::check(ask(room, buffer.as_mut_ptr().cast(), &mut 0))?;
        buffer.truncate(buffer.iter().position(|byte| *byte == 0).unwrap_or(room + 1));
        Ok(String::from_utf8(buffer)
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned()))
    };
    let mut size = 0;
    ErrorCode::check(ask(0, core::ptr::null_mut(), &mut size))?;
    fetch(size.min(TEXT_LIMIT)).or_else(|_: ErrorCode| fetch(TEXT_LIMIT))
}

/// The bytes of a number or a structure.
pub fn query_value<const SIZE: usize>(ask: Ask) -> Result<[u8; SIZE], ErrorCode> {
    #[repr(align(8))]
    struct Aligned<T>(T);

    let mut value = Aligned([0; SIZE]);
    ErrorCode::check(ask(SIZE, value.0.as_mut_ptr().cast(), core::ptr::null_mut()))?;
    Ok(value.0)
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
