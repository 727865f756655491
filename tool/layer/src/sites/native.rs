//! The return addresses on the calling thread's stack.
//!
//! Unwinding is slow. So each walk notes where on the stack it has found the return addresses, and a
//! later call from the same depth only tests whether they are still there.

use super::{MOST_FRAMES, python};
use ocl_loader_model::api::POINTER_SIZE;
use ocl_loader_model::program::stable_hash;
use ocl_loader_process::inside::mapped_file;
use ocl_loader_wire::Frame;
use rustc_hash::FxHashMap;

/// Beyond this, the walks are forgotten and learnt again.
const MOST_STEPS: usize = 1 << 18;
/// A return address is at the top of its callee's frame, or among the registers saved there.
const MOST_SEARCHED: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Start {
    /// The address of the innermost frame.
    pub depth: usize,
    /// Whether Python's frames follow, so that the walk ends where the interpreter begins.
    pub is_python: bool,
}

#[derive(Clone, Copy)]
struct Return {
    /// Where on the stack the address is.
    place: usize,
    address: usize,
}

/// One unwinding of the stack.
pub struct Walk {
    start: Start,
    /// Innermost first. Each is here once, or every depth of a recursion would be a site of its own.
    addresses: Vec<usize>,
    /// Of every frame. `None` if one of them was not found on the stack.
    returns: Option<Vec<Return>>,
}

/// # Safety
/// The place is in a frame of this thread's stack.
#[inline]
unsafe fn stack_word(place: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<usize>(place).read_volatile() }
}

impl Walk {
    pub fn new(start: Start) -> Self {
        let (mut found, mut below) = (Vec::new(), start.depth);
        // SAFETY: the system's unwinder needs no lock of ours. Only the callee's frame is searched.
        unsafe {
            backtrace::trace_unsynchronized(|frame| {
                let (address, top) = (frame.ip() as usize, frame.sp() as usize);
                if top <= below || address == 0 {
                    return true;
                }
                let last_bytes = (below..top).rev().step_by(POINTER_SIZE).take(MOST_SEARCHED);
                let mut places = last_bytes.map(|last| last + 1 - POINTER_SIZE);
                found.push((address, places.find(|place| stack_word(*place) == address)));
                below = top;
                found.len() < MOST_FRAMES && !(start.is_python && python::is_interpreter(address))
            });
        }
        let returns = found.iter().map(|&(address, place)| Some(Return { place: place?, address }));
        let mut walk = Self { start, addresses: Vec::new(), returns: returns.collect() };
        for (address, _) in found {
            let is_wanted = !(start.is_python && python::is_interpreter(address));
            if is_wanted && !walk.addresses.contains(&address) {
                walk.addresses.push(address);
            }
        }
        walk
    }

    pub fn fingerprint(&self) -> u64 {
        stable_hash(&self.addresses)
    }

    /// Leaves out the layer's own frames.
    pub fn describe(&self) -> Vec<Frame> {
        let ours = mapped_file(Self::new as fn(_) -> _ as usize);
        let frame = |address: &usize| {
            let (file, base) = mapped_file(*address).filter(|it| Some(it) != ours.as_ref())?;
            Some(Frame::Native { file: file.into(), offset: (address - base) as u64 })
        };
        self.addresses.iter().filter_map(frame).collect()
    }
}

enum Step {
    /// If the stack has this address in this place, the next step follows. Else [`Walks::forks`]
    /// decides.
    Expect(Return),
    End {
        fingerprint: u64,
    },
}

/// The walks so far, as a tree. Recognising one takes a step a frame, however many there are.
#[derive(Default)]
pub struct Walks {
    steps: Vec<Step>,
    roots: FxHashMap<Start, usize>,
    /// By a step and the address that was found there instead: the step that then follows.
    forks: FxHashMap<(usize, usize), usize>,
}

impl Walks {
    /// The fingerprint of the current stack, if it was walked before.
    ///
    /// # Safety
    /// The start is in a running frame of this thread.
    #[inline]
    pub unsafe fn recognise(&self, start: Start) -> Option<u64> {
        let mut index = *self.roots.get(&start)?;
        loop {
            match *self.steps.get(index)? {
                Step::End { fingerprint } => return Some(fingerprint),
                Step::Expect(Return { place, address }) => {
                    // SAFETY: the first place is in the frame at the start, and each address that is
                    // found proves that the next frame is there too.
                    index = self.after(index, address, unsafe { stack_word(place) })?;
                }
            }
        }
    }

    #[inline]
    fn after(&self, index: usize, expected: usize, found: usize) -> Option<usize> {
        if found == expected { Some(index + 1) } else { self.forks.get(&(index, found)).copied() }
    }

    pub fn remember(&mut self, walk: &Walk) {
        let Some(returns) = walk.returns.as_ref().filter(|returns| !returns.is_empty()) else {
            return;
        };
        if self.steps.len() > MOST_STEPS {
            *self = Self::default();
        }
        let (end, mut rest) = (self.steps.len(), returns.iter());
        let mut index = *self.roots.entry(walk.start).or_insert(end);
        while index != end {
            index = match (&self.steps[index], rest.next()) {
                (Step::Expect(known), Some(new)) if known.place == new.place => {
                    let next = self.after(index, known.address, new.address);
                    next.unwrap_or_else(|| *self.forks.entry((index, new.address)).or_insert(end))
                }
                // It is known already, or has a frame whose size varies.
                _ => return,
            };
        }
        self.steps.extend(rest.copied().map(Step::Expect));
        self.steps.push(Step::End { fingerprint: walk.fingerprint() });
    }
}
