//! The fast path: per function, the words that say whether a call needs any care.
//!
//! A gate is 0 when open and `usize::MAX` when closed. So `handle > gate` is the NULL check and
//! the test of the gate in one comparison.

use crate::forwarders::TERMINATORS;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use ocl_loader_api::*;
use ocl_loader_discovery::{Health, Platform};

struct Gate(AtomicUsize);

impl Gate {
    const fn closed() -> Self {
        Self(AtomicUsize::new(usize::MAX))
    }

    #[inline(always)]
    fn admits(&self, object: Object) -> bool {
        // Relaxed is enough: behind a gate, only the driver's own memory is read.
        object.0 as usize > self.0.load(Relaxed)
    }

    fn set(&self, open: bool) {
        self.0.store(if open { 0 } else { usize::MAX }, Relaxed);
    }
}

/// One function's gates, for its export and for its terminator.
struct Gates {
    /// Every driver is ICD 1 and has the function, and no layer hooks it.
    export_direct: Gate,
    /// The same, but some driver is ICD 2.
    export_tagged: Gate,
    /// As `export_direct`, whatever the layers do.
    terminator_direct: Gate,
    /// The slot can be read in every table, though it may be NULL.
    terminator_checked: Gate,
}

static GATES: [Gates; Slot::COUNT] = [const {
    Gates {
        export_direct: Gate::closed(),
        export_tagged: Gate::closed(),
        terminator_direct: Gate::closed(),
        terminator_checked: Gate::closed(),
    }
}; Slot::COUNT];

/// Where an export goes when its gates are closed: the outermost hook, or the terminator.
static CHAIN: [AtomicPtr<c_void>; Slot::COUNT] = {
    let mut chain = [const { AtomicPtr::new(core::ptr::null_mut()) }; Slot::COUNT];
    let mut index = 0;
    while index < Slot::COUNT {
        chain[index] = AtomicPtr::new(Function::pointer(TERMINATORS.0[index]));
        index += 1;
    }
    chain
};

/// Set when an ICD 2 object is met that none of our platforms accounts for.
pub static MET_FOREIGN_ICD2: AtomicBool = AtomicBool::new(false);

/// The driver's function, if the export can go straight to it.
///
/// # Safety
/// `object` is NULL or live.
#[inline(always)]
pub unsafe fn from_export(slot: Slot, object: Object) -> Option<Function> {
    let gates = &GATES[slot as usize];
    // SAFETY: an open gate admits no NULL, and says that every table has this function.
    unsafe {
        if gates.export_direct.admits(object) {
            Some(object.own_table().get(slot).unwrap_unchecked())
        } else if gates.export_tagged.admits(object) {
            Some(object.table().get(slot).unwrap_unchecked())
        } else {
            None
        }
    }
}

/// The driver's function, if the terminator can go straight to it.
///
/// # Safety
/// `object` is NULL or live.
#[inline(always)]
pub unsafe fn from_terminator(slot: Slot, object: Object) -> Option<Function> {
    let gates = &GATES[slot as usize];
    // SAFETY: an open gate admits no NULL, and says that this slot can be read.
    unsafe {
        if gates.terminator_direct.admits(object) {
            Some(object.own_table().get(slot).unwrap_unchecked())
        } else if gates.terminator_checked.admits(object) {
            object.table().get(slot)
        } else {
            None
        }
    }
}

#[inline(always)]
pub fn chain(slot: Slot) -> Function {
    // SAFETY: the chain only ever takes tables without an empty slot.
    unsafe { Function::new(CHAIN[slot as usize].load(Acquire)).unwrap_unchecked() }
}

/// Sends calls into `top`, and opens every gate that it and these platforms allow.
pub fn publish(top: &Table, platforms: impl Iterator<Item = &'static Platform>) {
    let mut worst = [Health::Sound; Slot::COUNT];
    let mut any_icd2 = MET_FOREIGN_ICD2.load(Relaxed);
    for platform in platforms {
        any_icd2 |= platform.is_icd2;
        worst
            .iter_mut()
            .zip(platform.routes.health)
            .for_each(|(worst, health)| *worst = health.max(*worst));
    }
    for slot in Slot::all() {
        let (gates, health) = (&GATES[slot as usize], worst[slot as usize]);
        let (sound, unhooked) = (health == Health::Sound, top[slot] == TERMINATORS[slot]);
        CHAIN[slot as usize].store(Function::pointer(top[slot]), Release);
        gates.export_direct.set(sound && unhooked && !any_icd2);
        gates.export_tagged.set(sound && unhooked);
        gates.terminator_direct.set(sound && !any_icd2);
        gates.terminator_checked.set(health != Health::Replaced);
    }
}
