//! Checks a library's file for the faults that `dlopen` would hang or crash on.

use super::files::{self, File};
use super::image::Segment;
use crate::LoadError;
use crate::prelude::*;

/// The start of an ELF file of this process's word size. The libc crate has none for FreeBSD.
#[repr(C)]
struct Header {
    _identity_to_entry: [u8; 24 + size_of::<usize>()],
    e_phoff: usize,
    _sections_to_entry_size: [u8; size_of::<usize>() + 8],
    e_phnum: u16,
}

/// Room for the file header and the program headers that follow it.
const HEAD_SIZE: usize = 1024;

/// How the files start that this process can map: ELF of its word size and byte order.
const NATIVE_START: [u8; 6] =
    [0x7F, b'E', b'L', b'F', (usize::BITS / 32) as u8, 1 + cfg!(target_endian = "big") as u8];

/// Refuses a pipe or device, which blocks, and a file cut short, which raises SIGBUS.
/// All else is left to the dynamic linker, whose own message is the best one.
pub(super) fn check(library: &Path) -> Result<(), LoadError> {
    if files::is_bare_name(library) {
        return Ok(());
    }
    let Ok(file) = File::open(library) else { return Ok(()) };
    let (file, size) = file.ok_or(LoadError::NotAFile)?;
    let head = file.head(HEAD_SIZE).unwrap_or_default();
    if is_truncated(&head, size) { Err(LoadError::Truncated) } else { Ok(()) }
}

/// Whether the dynamic linker would map more than the `size` bytes of the file with this `head`.
#[allow(clippy::useless_conversion, reason = "the fields are narrower on 32-bit systems")]
pub fn is_truncated(head: &[u8], size: u64) -> bool {
    segments(head)
        .filter(|segment| segment.p_type == libc::PT_LOAD && segment.p_filesz > 0)
        .any(|segment| u64::from(segment.p_offset).saturating_add(segment.p_filesz.into()) > size)
}

/// Whether this is the start of a program that names a dynamic linker.
pub fn is_dynamic(head: &[u8]) -> bool {
    segments(head).any(|segment| segment.p_type == libc::PT_INTERP)
}

/// The program headers that lie within `head`.
fn segments(head: &[u8]) -> impl Iterator<Item = Segment> {
    let header =
        if head.starts_with(&NATIVE_START) { head.get(..size_of::<Header>()) } else { None };
    // SAFETY: there are enough bytes, and any bits are a valid header.
    let header = header.map(|bytes| unsafe { bytes.as_ptr().cast::<Header>().read_unaligned() });
    let (start, count) = header.map_or((0, 0), |header| (header.e_phoff, header.e_phnum.into()));
    let table =
        head.get(start..).unwrap_or_default().chunks_exact(size_of::<Segment>()).take(count);
    // SAFETY: the same holds for a segment.
    table.map(|bytes| unsafe { bytes.as_ptr().cast::<Segment>().read_unaligned() })
}
