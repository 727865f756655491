//! Where in the program a call comes from.
//!
//! Unwinding takes microseconds. So each walk notes where on the stack it found the return
//! addresses, and a later call from the same depth only looks whether they are still there.

use crate::process;
use crate::thread::frame_address;
use ocl_loader_model::Site;
use ocl_loader_model::api::POINTER_SIZE;
use ocl_loader_process::inside::mapped_file;
use ocl_loader_wire::{Frame, Notice};
use rustc_hash::FxHashMap;

/// The layer's own frames count too.
const MOST_FRAMES: usize = 40;
const MOST_WALKS: usize = 4096;
/// A return address is at the top of its callee's frame, or among the registers saved there.
const MOST_SEARCHED: usize = 4096;

struct Walk {
    /// Innermost first: a place on the stack, and the return address that was in it.
    returns: Vec<(usize, usize)>,
    site: Site,
}

#[derive(Default)]
pub struct Sites {
    numbers: FxHashMap<Vec<usize>, Site>,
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
pub fn here() -> Site {
    let depth = frame_address();
    let known = process::with(|process| {
        let walks = process.sites.walks.get_mut(&depth)?;
        let index = walks.iter().position(Walk::still_holds)?;
        walks[..=index].rotate_right(1);
        Some(walks[0].site)
    });
    // The frame of this function must stay, since the places are noted from it.
    std::hint::black_box(known.and_then(|known| known.or_else(|| walk(depth)))).unwrap_or_default()
}

#[cold]
#[inline(never)]
fn walk(depth: usize) -> Option<Site> {
    let (mut addresses, mut returns, mut below) = (Vec::new(), Vec::new(), depth);
    // SAFETY: the system's unwinder needs no lock of ours. Only the callee's frame is searched.
    unsafe {
        backtrace::trace_unsynchronized(|frame| {
            let (address, top) = (frame.ip() as usize, frame.sp() as usize);
            if top > below && address != 0 {
                let mut places = (below..top)
                    .rev()
                    .step_by(POINTER_SIZE)
                    .map(|last| last + 1 - POINTER_SIZE)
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
    let is_new = process::with(|process| !process.sites.numbers.contains_key(&addresses))?;
    // Outside our lock, since this takes the dynamic linker's.
    let frames = if is_new { describe(&addresses) } else { Vec::new() };
    process::with(|process| {
        let sites = &mut process.sites;
        let next = Site(sites.numbers.len() as u32 + 1);
        let site = *sites.numbers.entry(addresses).or_insert_with(|| {
            process.outbox.notice(&Notice::Site(frames));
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
    })
}

/// Leaves out the layer's own frames.
fn describe(addresses: &[usize]) -> Vec<Frame> {
    let ours = mapped_file(here as fn() -> Site as usize);
    let frame = |address: &usize| {
        let (file, base) = mapped_file(*address).filter(|theirs| Some(theirs) != ours.as_ref())?;
        Some(Frame { file: file.into(), offset: (address - base) as u64 })
    };
    addresses.iter().filter_map(frame).collect()
}
