//! Where in the program a call comes from: the whole stack, native and Python.
//!
//! The first call from a place unwinds the stack and describes it to the tool, which takes
//! microseconds. Later calls only recognise it, by a fingerprint of its native frames and one of its
//! Python frames.

mod native;
mod python;

pub use python::find_interpreter;

use native::{Start, Walk, Walks};
use ocl_loader_model::Site;
use ocl_loader_wire::{Frame, Notice, Outbox};
use rustc_hash::FxHashMap;

/// So many native frames count, and so many of Python, from the call outwards.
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
    /// How many numbers were given out.
    count: u32,
    walks: Walks,
    python: python::Reader,
}

/// A stack that [`Sites::recognise`] has not met yet.
pub struct UnknownStack {
    start: Start,
    python: Option<u64>,
}

/// Such a stack, once it is unwound.
pub struct UnwoundStack {
    walk: Walk,
    python: Option<u64>,
}

impl UnknownStack {
    /// This takes the dynamic linker's lock, so it must not run under the layer's.
    #[cold]
    pub fn unwind(self) -> UnwoundStack {
        UnwoundStack { walk: Walk::new(self.start), python: self.python }
    }
}

impl UnwoundStack {
    /// This must not run under the layer's lock either.
    pub fn describe(&self) -> Vec<Frame> {
        self.walk.describe()
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint { native: self.walk.fingerprint(), python: self.python }
    }
}

impl Sites {
    /// # Safety
    /// `frame` is a place in a running frame of this thread, and always in that of the same function.
    #[inline]
    pub unsafe fn recognise(&mut self, frame: usize) -> Result<Site, UnknownStack> {
        let python = self.python.fingerprint();
        let start = Start { depth: frame, is_python: python.is_some() };
        // SAFETY: the caller's promise.
        let native = unsafe { self.walks.recognise(start) };
        let known = native.and_then(|native| self.numbers.get(&Fingerprint { native, python }));
        known.copied().ok_or(UnknownStack { start, python })
    }

    /// Makes the stack quick to recognise. Gives its site, if that was reached at another depth before.
    pub fn remember(&mut self, unwound: &UnwoundStack) -> Option<Site> {
        self.walks.remember(&unwound.walk);
        self.numbers.get(&unwound.fingerprint()).copied()
    }

    /// Numbers a new site, and describes it to the tool.
    pub fn add(
        &mut self,
        unwound: &UnwoundStack,
        mut frames: Vec<Frame>,
        outbox: &mut Outbox,
    ) -> Site {
        *self.numbers.entry(unwound.fingerprint()).or_insert_with(|| {
            frames.extend(self.python.describe());
            outbox.notice(&Notice::Site(frames));
            self.count += 1;
            Site(self.count)
        })
    }

    /// From now on, each stack is a new site again.
    pub fn forget_numbers(&mut self) {
        self.numbers.clear();
    }
}
