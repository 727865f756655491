//! The fast path. Each function has gates, which say whether its export may jump straight to the
//! driver. They are closed if a layer hooks the function, or if it needs the slow terminator.

use super::dispatch_mode::{DispatchMode, DispatchModes};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use ocl_loader_api::*;
use ocl_loader_discovery::keep;

/// All ones when open and 0 when closed. So `handle & gate != 0` is the NULL check and the test of
/// the gate in one instruction. The rare handle whose low half is 0 only takes the longer way.
type Gate = u32;

pub struct Gates {
    /// Where a call goes when its gates are closed: the outermost hook, or the terminator.
    chain: FullTable,
    /// Open for the functions whose mode is `Direct`.
    direct: [Gate; Slot::COUNT],
    /// Open for `Tagged` and `NullChecked`, where the export tests the tag and the slot first.
    checked: [Gate; Slot::COUNT],
}

/// A function with one argument has no second gate. Its terminator is as quick as the gate would
/// be, and without the gate its calls reach a layer sooner.
pub const fn has_checked_gate(slot: Slot) -> bool {
    slot.parameter_count() > 1
}

impl Gates {
    pub const fn closed(chain: FullTable) -> Self {
        Self { chain, direct: [0; Slot::COUNT], checked: [0; Slot::COUNT] }
    }

    /// Opens the gates that the drivers allow, for the functions that nothing in `chain` hooks.
    #[inline(never)]
    pub fn new(chain: &FullTable, terminators: &FullTable, modes: &DispatchModes) -> &'static Self {
        let mut new = Self::closed(*chain);
        for slot in Slot::all().filter(|slot| chain.get(*slot) == terminators.get(*slot)) {
            match modes.of(slot) {
                DispatchMode::Direct => new.direct[slot as usize] = Gate::MAX,
                DispatchMode::Tagged | DispatchMode::NullChecked => {
                    new.checked[slot as usize] = Gate::MAX
                }
                DispatchMode::Slow => {}
            }
        }
        keep(new)
    }

    #[inline(always)]
    pub fn chain(&self, slot: Slot) -> Function {
        self.chain.get(slot)
    }

    /// The function that takes a call on `object`.
    ///
    /// # Safety
    /// `object` is NULL or live.
    #[inline(always)]
    pub unsafe fn choose(&self, slot: Slot, object: Object) -> Function {
        let admits = |gates: &[Gate; Slot::COUNT]| object.0 as Gate & gates[slot as usize] != 0;
        // SAFETY: an open gate admits no NULL, and says that these checks are enough.
        unsafe {
            if admits(&self.direct) {
                object.own_table().get_present(slot)
            } else if !has_checked_gate(slot) || !admits(&self.checked) {
                self.chain(slot)
            } else if object.own_table().is_tagged() {
                object.dispatch_data().get_present(slot)
            } else {
                object.own_table().get(slot).unwrap_or_else(|| self.chain(slot))
            }
        }
    }
}

/// The gates in force. One store changes them all, so no thread meets half of a change.
pub struct CurrentGates(AtomicPtr<Gates>);

impl CurrentGates {
    pub const fn new(first: &'static Gates) -> Self {
        Self(AtomicPtr::new(core::ptr::from_ref(first).cast_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> &'static Gates {
        // SAFETY: only static references are stored.
        unsafe { &*self.0.load(Acquire) }
    }

    pub fn set(&self, gates: &'static Gates) {
        self.0.store(core::ptr::from_ref(gates).cast_mut(), Release);
    }
}
