//! Sends messages to the doctor, or drops them if that cannot be done at once.
//!
//! The pipe is opened anew for each message, since the program may close or reuse any descriptor.
//! Unlike a file, a pipe cannot raise SIGXFSZ, and one that is open for reading too cannot raise
//! SIGPIPE. Unlike a socket, it is opened with calls that every sandbox allows to `dlopen`.

use crate::start::ENVIRONMENT;
use crate::system::{self, File};
use crate::wire::{Header, TEXT_LIMIT, kind};
use core::ffi::CStr;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// A copy, because some programs write their title over their environment.
static mut PATH: [u8; TEXT_LIMIT] = [0; TEXT_LIMIT];
static IS_SILENT: AtomicBool = AtomicBool::new(false);

// The dynamic linker holds its lock while it calls us, so a load and a store are enough for these.
static SEQUENCE: AtomicU32 = AtomicU32::new(0);
static LAST_SENDER: AtomicU32 = AtomicU32::new(0);

/// # Safety
/// Nothing else in this module has been called, and no other thread runs.
pub unsafe fn set_path(path: &[u8]) {
    if path.len() < TEXT_LIMIT {
        // SAFETY: it fits, with a zero to spare, and the caller promises that nobody reads it.
        unsafe { (&raw mut PATH).cast::<u8>().copy_from_nonoverlapping(path.as_ptr(), path.len()) };
    }
}

pub fn path() -> &'static CStr {
    // SAFETY: it ends with a zero, and no longer changes.
    unsafe { CStr::from_ptr((&raw const PATH).cast()) }
}

pub fn fall_silent() {
    IS_SILENT.store(true, Relaxed);
}

/// For a call from the dynamic linker.
pub fn send(mut kind: u32, object: u32, detail: u32, mut text: &[u8]) {
    while !IS_SILENT.load(Relaxed) {
        let (piece, rest) = text.split_at(text.len().min(TEXT_LIMIT));
        let header = Header { object, detail, ..header(kind) };
        SEQUENCE.store(header.sequence.wrapping_add(1), Relaxed);
        LAST_SENDER.store(header.process, Relaxed);
        write(header, piece);
        if rest.is_empty() {
            return;
        }
        (kind, text) = (kind::MORE, rest);
    }
}

/// Changes no memory, so it also serves a child of `vfork`, which shares its parent's.
pub fn send_unnumbered(kind: u32, text: &[u8]) {
    write(header(kind), &text[..text.len().min(TEXT_LIMIT)]);
}

fn header(kind: u32) -> Header {
    Header {
        kind,
        // The kernel puts the first stack at a random address.
        image: ENVIRONMENT.load(Relaxed) as u32,
        process: system::process_id(),
        previous_process: LAST_SENDER.load(Relaxed),
        sequence: SEQUENCE.load(Relaxed),
        ..Header::default()
    }
}

fn write(header: Header, text: &[u8]) {
    if let Some(pipe) = File::open(path(), libc::O_RDWR | libc::O_NONBLOCK | libc::O_NOFOLLOW) {
        pipe.write(&Header { length: text.len() as u32, ..header }, text);
    }
}
