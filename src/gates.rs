//! The fast path: per function, the words that say whether a call needs any care.
//!
//! A gate is all ones when open and 0 when closed. So `handle & gate != 0` is the NULL check and
//! the test of the gate in one instruction. Half a handle is enough: the rare one whose low half is
//! 0 only takes the careful path.

use crate::forwarders::CHAIN;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};
use ocl_loader_api::*;
use ocl_loader_discovery::{Health, Platform, os};
use once_cell::race::OnceRef;

struct Gate(AtomicU32);

impl Gate {
    const fn closed() -> Self {
        Self(AtomicU32::new(0))
    }

    #[inline(always)]
    fn admits(&self, object: Object) -> bool {
        // Relaxed is enough: behind a gate, only the driver's own memory is read.
        object.0 as u32 & self.0.load(Relaxed) != 0
    }

    fn set(&self, open: bool) {
        self.0.store(if open { u32::MAX } else { 0 }, Relaxed);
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

/// Start-up is over, and no layer hooks the function.
static UNHOOKED: [AtomicBool; Slot::COUNT] = [const { AtomicBool::new(false) }; Slot::COUNT];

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

/// The driver's function if the terminator can go straight to it, and otherwise `careful`.
///
/// # Safety
/// `object` is NULL or live, and `F` is the slot's signature.
#[inline(always)]
pub unsafe fn from_terminator<F: Copy>(slot: Slot, object: Object, careful: F) -> F {
    let gates = &GATES[slot as usize];
    // SAFETY: an open gate admits no NULL, and says that this slot can be read.
    unsafe {
        if gates.terminator_direct.admits(object) {
            object.own_table().get(slot).unwrap_unchecked().cast()
        } else if gates.terminator_checked.admits(object) {
            object.table().get(slot).map_or(careful, |function| function.cast())
        } else {
            careful
        }
    }
}

#[inline(always)]
pub fn is_unhooked(slot: Slot) -> bool {
    UNHOOKED[slot as usize].load(Acquire)
}

#[inline(always)]
pub fn chain(slot: Slot) -> Function {
    // SAFETY: the chain only ever takes tables without an empty slot.
    unsafe { Function::new(CHAIN[slot as usize].load(Acquire)).unwrap_unchecked() }
}

/// The chain as it is before any hook. Made on demand, since a second table in the file would be
/// relocated at every program's start.
pub fn terminators() -> &'static Table {
    static TERMINATORS: OnceRef<Table> = OnceRef::new();
    TERMINATORS.get_or_init(|| os::keep(Table::from_fn(|slot| Some(chain(slot)))))
}

/// Sends calls into `top` if there is one, and opens every gate that it and the platforms allow.
pub fn publish(top: Option<&Table>, platforms: impl Iterator<Item = &'static Platform>) {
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
        let sound = health == Health::Sound;
        let unhooked = top.is_none_or(|top| top[slot] == terminators()[slot]);
        if let Some(top) = top {
            CHAIN[slot as usize].store(Function::pointer(top[slot]), Release);
        }
        UNHOOKED[slot as usize].store(unhooked, Release);
        gates.export_direct.set(sound && unhooked && !any_icd2);
        gates.export_tagged.set(sound && unhooked);
        gates.terminator_direct.set(sound && !any_icd2);
        gates.terminator_checked.set(health != Health::Replaced);
    }
}
