//! How much a call must check before it jumps through an object's dispatch table.

#![forbid(unsafe_code)]

use super::platforms;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use ocl_loader_api::Slot;
use ocl_loader_discovery::SlotState;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DispatchMode {
    /// Every driver is ICD 1 and has the function.
    Direct,
    /// Every driver has it, and some driver is ICD 2.
    Tagged,
    /// Every driver is ICD 1, and some driver's slot is NULL.
    NullChecked,
    /// Some slot must not be called as it is, or both of the checks above are needed. The call
    /// looks up its platform in the slow terminator.
    Slow,
}

static HAS_SEEN_FOREIGN_ICD2: AtomicBool = AtomicBool::new(false);

/// Notes that the program has used an ICD 2 object of another loader. We have not examined its
/// table, which may even be missing, so start-up then leaves every function on the slow path.
pub fn note_foreign_icd2() {
    HAS_SEEN_FOREIGN_ICD2.store(true, Relaxed);
}

/// The mode of each function: the cheapest one that is safe with every driver.
pub struct DispatchModes([DispatchMode; Slot::COUNT]);

impl DispatchModes {
    pub fn for_started_platforms() -> Self {
        let (mut worst, mut any_icd2) = ([SlotState::Usable; Slot::COUNT], false);
        for platform in platforms::started() {
            any_icd2 |= platform.is_icd2;
            for (worst, state) in worst.iter_mut().zip(platform.table().states()) {
                *worst = (*worst).max(*state);
            }
        }
        // Indexed by the worst `SlotState` that any driver has for a function.
        let modes = match (HAS_SEEN_FOREIGN_ICD2.load(Relaxed), any_icd2) {
            (true, _) => [DispatchMode::Slow; 3],
            (_, true) => [DispatchMode::Tagged, DispatchMode::Slow, DispatchMode::Slow],
            (_, false) => [DispatchMode::Direct, DispatchMode::NullChecked, DispatchMode::Slow],
        };
        Self(worst.map(|state| modes[state as usize]))
    }

    pub fn any(&self, mode: DispatchMode) -> bool {
        self.0.contains(&mode)
    }

    #[inline(always)]
    pub fn of(&self, slot: Slot) -> DispatchMode {
        self.0[slot as usize]
    }
}
