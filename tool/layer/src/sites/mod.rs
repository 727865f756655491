//! Where in the program a call comes from: the whole stack, native and Python.
//!
//! The first call from a place unwinds the stack and describes it to the tool, which takes
//! microseconds. Later calls only recognise it, by a fingerprint of each of its two parts.

mod native;
mod python;

pub use python::find_interpreter;

use crate::process;
use crate::thread::frame_address;
use native::{Start, Walk, Walks};
use ocl_loader_model::Site;
use ocl_loader_wire::Notice;
use rustc_hash::FxHashMap;

/// Of each part of a stack, only so many frames count, from the call outwards.
const MOST_FRAMES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fingerprint {
    native: u64,
    /// `None` if the thread is not running Python code.
    python: Option<u64>,
}

#[derive(Default)]
pub struct Sites {
    numbers: FxHashMap<Fingerprint, Site>,
    walks: Walks,
    python: python::Reader,
}

/// The number of the site, which the tool has been told.
#[inline(never)]
pub fn here() -> Site {
    let depth = frame_address();
    let seen = process::with(|process| {
        let sites = &mut process.sites;
        let python = sites.python.fingerprint();
        // SAFETY: the depth is that of a frame which is still running.
        let native = unsafe { sites.walks.recognise(Start { depth, is_python: python.is_some() }) };
        let known = native.and_then(|native| sites.numbers.get(&Fingerprint { native, python }));
        known.copied().ok_or(python)
    });
    let site = seen.and_then(|seen| seen.map_or_else(|python| learn(depth, python), Some));
    // This must not become a tail call, since the places of return addresses count from this frame.
    std::hint::black_box(site).unwrap_or_default()
}

#[cold]
#[inline(never)]
fn learn(depth: usize, python: Option<u64>) -> Option<Site> {
    // Unwinding and describing take the dynamic linker's lock, so they happen outside ours.
    let walk = Walk::new(Start { depth, is_python: python.is_some() });
    let fingerprint = Fingerprint { native: walk.fingerprint(), python };
    let known = process::with(|process| {
        process.sites.walks.remember(&walk);
        process.sites.numbers.get(&fingerprint).copied()
    })?;
    known.or_else(|| {
        let mut frames = walk.describe();
        process::with(|process| {
            let Sites { numbers, python, .. } = &mut process.sites;
            let next = Site(numbers.len() as u32 + 1);
            *numbers.entry(fingerprint).or_insert_with(|| {
                frames.extend(python.describe());
                process.outbox.notice(&Notice::Site(frames));
                next
            })
        })
    })
}
