//! From an offset in the bytecode to a line, in each of CPython's three formats of line tables.
//!
//! CPython describes them in `Objects/lnotab_notes.txt` and `InternalDocs/code_objects.md`.

#![forbid(unsafe_code)]

/// Pairs of a number of bytes and a change of the line.
fn pairs(table: &[u8]) -> impl Iterator<Item = (usize, i8)> {
    table.chunks_exact(2).map(|pair| (pair[0].into(), pair[1] as i8))
}

/// The line changes after each pair's bytes.
pub fn in_3_9(table: &[u8], mut line: i32, offset: usize) -> Option<u32> {
    let mut end = 0;
    for (bytes, change) in pairs(table) {
        end += bytes;
        if end > offset {
            break;
        }
        line = line.checked_add(change.into())?;
    }
    line.try_into().ok()
}

/// The line changes before each pair's bytes.
pub fn in_3_10(table: &[u8], mut line: i32, offset: usize) -> Option<u32> {
    const NO_LINE: i8 = -128;
    let mut end = 0;
    for (bytes, change) in pairs(table) {
        end += bytes;
        if change != NO_LINE {
            line = line.checked_add(change.into())?;
        }
        if end > offset {
            return if change == NO_LINE { None } else { line.try_into().ok() };
        }
    }
    None
}

/// Only the first byte of an entry has its top bit set. It has the entry's form, and how many units
/// of two bytes it covers.
pub fn since_3_11(table: &[u8], mut line: i32, offset: usize) -> Option<u32> {
    const NO_LINE: u8 = 15;
    let mut end = 0;
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        let form = entry[0] >> 3 & 15;
        end += 2 * usize::from(1 + (entry[0] & 7));
        line = line.checked_add(match form {
            10..=12 => i32::from(form) - 10,
            13 | 14 => signed_number(&entry[1..])?,
            _ => 0,
        })?;
        if end > offset {
            return if form == NO_LINE { None } else { line.try_into().ok() };
        }
    }
    None
}

/// Each byte has six bits, the lowest first, and a seventh that says whether more follow. The lowest
/// bit of the result is the sign.
fn signed_number(bytes: &[u8]) -> Option<i32> {
    let last = bytes.iter().position(|byte| byte & 64 == 0)?;
    let add = |sum: i32, byte: &u8| Some(sum.checked_mul(64)? | i32::from(byte & 63));
    let number = bytes[..=last].iter().try_rfold(0, add)?;
    Some(if number & 1 == 1 { -(number >> 1) } else { number >> 1 })
}
