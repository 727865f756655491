//! Where in the program a call comes from.
//!
//! Unwinding takes microseconds. So each walk notes where on the stack it found the return
//! addresses, and a later call from the same depth only looks whether they are still there.

use crate::per_process::PerProcess;
use crate::process;
use ocl_loader_model::meaning::POINTER;
use ocl_loader_model::record::{Frame, Note};
use ocl_loader_process::inside::mapped_file;
use rustc_hash::FxHashMap;

/// The layer's own frames count too.
const MOST_FRAMES: usize = 14;
const MOST_WALKS: usize = 4096;
/// A return address is at the top of its callee's frame, or among the registers saved there.
const MOST_SEARCHED: usize = 4096;

pub static SITES: PerProcess<Sites> = PerProcess::new();

struct Walk {
    /// Innermost first: a place on the stack, and the return address that was in it.
    returns: Vec<(usize, usize)>,
    site: u64,
}

#[derive(Default)]
pub struct Sites {
    numbers: FxHashMap<Vec<usize>, u64>,
    /// By the depth of the stack, the latest first.
    walks: FxHashMap<usize, Vec<Walk>>,
    walk_count: usize,
}

/// # Safety
/// The place is in a frame of this thread's stack.
#[inline]
unsafe fn stack_word(place: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<usize>(place).read_volatile() }
}

impl Walk {
    #[inline]
    fn still_holds(&self) -> bool {
        // SAFETY: the first place is in our caller's frame, and each match proves the next frame.
        self.returns.iter().all(|(place, address)| unsafe { stack_word(*place) } == *address)
    }
}

/// The number of the site, which the tool has been told.
#[inline(never)]
pub fn here() -> u64 {
    let marker = 0_u8;
    let depth = (&raw const *std::hint::black_box(&marker)).addr();
    if let Some(walks) = SITES.lock().walks.get_mut(&depth) {
        if let Some(index) = walks.iter().position(Walk::still_holds) {
            walks[..=index].rotate_right(1);
            return walks[0].site;
        }
    }
    std::hint::black_box(walk(depth))
}

#[cold]
#[inline(never)]
fn walk(depth: usize) -> u64 {
    let (mut addresses, mut returns, mut below) = (Vec::new(), Vec::new(), depth);
    // SAFETY: the system's unwinder needs no lock of ours. Only the callee's frame is searched.
    unsafe {
        backtrace::trace_unsynchronized(|frame| {
            let (address, top) = (frame.ip() as usize, frame.sp() as usize);
            if top > below && address != 0 {
                let mut places = (below..top)
                    .rev()
                    .step_by(POINTER)
                    .map(|last| last + 1 - POINTER)
                    .take(MOST_SEARCHED);
                returns.push(
                    places
                        .find(|place| stack_word(*place) == address)
                        .map(|place| (place, address)),
                );
                addresses.push(address);
                below = top;
            }
            addresses.len() < MOST_FRAMES
        });
    }
    let known = SITES.lock().numbers.get(&addresses).copied();
    let frames = known.is_none().then(|| describe(&addresses));
    let sites = &mut *SITES.lock();
    let next = sites.numbers.len() as u64 + 1;
    let site = *sites.numbers.entry(addresses).or_insert_with(|| {
        process::note(&Note::Site(frames.unwrap_or_default()));
        next
    });
    if let Some(returns) =
        Option::<Vec<_>>::from_iter(returns).filter(|returns| !returns.is_empty())
    {
        sites.walk_count += 1;
        if sites.walk_count > MOST_WALKS {
            (sites.walks, sites.walk_count) = (FxHashMap::default(), 0);
        }
        sites.walks.entry(depth).or_default().insert(0, Walk { returns, site });
    }
    site
}

/// Leaves out the layer's own frames.
fn describe(addresses: &[usize]) -> Vec<Frame> {
    let ours = mapped_file(here as fn() -> u64 as usize);
    let frame = |address: &usize| {
        let (file, base) = mapped_file(*address).filter(|theirs| Some(theirs) != ours.as_ref())?;
        Some((file.into(), (address - base) as u64))
    };
    addresses.iter().filter_map(frame).collect()
}
