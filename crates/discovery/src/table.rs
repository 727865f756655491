//! Examines a driver's dispatch table: which slots can be called, and what replaces the others.
//!
//! A table carries no length. It can be shorter than ours, have NULL slots, or have slots that the
//! dynamic linker bound to a loader's function of the same name.

use crate::keep::keep;
use ocl_loader_api::*;
use ocl_loader_os::{CodeFinder, PAGE, Plugin, is_readable};

/// What a slot holds, from the best case to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotState {
    Usable,
    /// Safe to read, but NULL.
    Null,
    /// Past the table's end, or bound to a loader. Calls use the replacement, if there is one.
    Replaced,
}

/// A platform's dispatch table, with the state of each slot.
pub struct ExaminedTable {
    table: RawTable,
    states: [SlotState; Slot::COUNT],
    replacements: Option<&'static Table>,
}

/// The one slot that OpenCL 3.1 adds, which drivers of 3.0 have as an extension function.
pub(crate) const SLOT_3_1: Slot = Slot::clGetKernelSuggestedLocalWorkSize;

impl ExaminedTable {
    /// For a table that the loader built itself.
    pub(crate) fn of_complete(table: &'static Table) -> Self {
        let states = table
            .0
            .map(|function| if function.is_some() { SlotState::Usable } else { SlotState::Null });
        Self { table: RawTable::of(table), states, replacements: None }
    }

    /// For the table of an ICD 1 platform that reports OpenCL `version`.
    pub(crate) fn examine(table: &BoundedTable, version: (u32, u32), library: &Plugin) -> Self {
        // The word after a 3.0 table can be an unrelated pointer into the driver's own code.
        let length = if version == (3, 0) { SLOT_3_1 as usize } else { Slot::COUNT };
        let slots = table.slots().get(..length).unwrap_or(table.slots());
        let (main_code, mut has_outside) = (library.main_code(), false);
        let mut examined = Self {
            table: table.raw,
            states: [SlotState::Replaced; Slot::COUNT],
            replacements: None,
        };
        for (state, function) in examined.states.iter_mut().zip(slots) {
            match function {
                Some(function) if main_code.contains(&function.address()) => {
                    *state = SlotState::Usable
                }
                Some(_) => has_outside = true,
                None => *state = SlotState::Null,
            }
        }
        if has_outside {
            examined.examine_outside(slots, Slot::last_promised_by(version), library);
        }
        examined
    }

    /// Examines the slots that point outside the driver's main code segment.
    #[inline(never)]
    fn examine_outside(&mut self, slots: &[Option<Function>], promised: Slot, library: &Plugin) {
        let code = CodeFinder::default();
        // Old drivers fill more slots than their version promises, so past those, any pointer to
        // code is taken as a function. The 3.1 slot is the exception: in real drivers, that word
        // can point to unrelated code in another library.
        let is_function = |slot, address| match slot {
            _ if slot <= promised => true,
            SLOT_3_1 => library.has_code_at(address),
            _ => code.may_be_code(address),
        };
        let mut replacements = None;
        for ((slot, function), state) in Slot::all().zip(slots).zip(&mut self.states) {
            let (Some(function), SlotState::Replaced) = (*function, *state) else { continue };
            match is_function(slot, function.address())
                .then(|| library.bypass_loaders(function, slot.c_name()))
                .flatten()
            {
                Some(own) if own == function => *state = SlotState::Usable,
                Some(own) => replacements.get_or_insert(Table::EMPTY)[slot] = Some(own),
                None => {}
            }
        }
        self.replacements = replacements.map(keep);
    }

    pub fn states(&self) -> &[SlotState; Slot::COUNT] {
        &self.states
    }

    /// Whether `table` is the one that was examined.
    pub fn is_of(&self, table: RawTable) -> bool {
        self.table == table
    }
}

impl Dispatch for ExaminedTable {
    #[inline]
    fn function(&self, slot: Slot) -> Option<Function> {
        match self.states[slot as usize] {
            SlotState::Replaced => self.replacements?[slot],
            // SAFETY: only slots that were found readable are left unreplaced.
            _ => unsafe { self.table.get(slot) },
        }
    }
}

/// A driver's table, with how far it can be read without a fault.
pub(crate) struct BoundedTable {
    raw: RawTable,
    length: usize,
}

impl BoundedTable {
    /// # Safety
    /// The first slot can be read, and the table lasts as long as this and any [`ExaminedTable`] of it.
    pub unsafe fn new(raw: RawTable) -> Self {
        let (start, whole) = (raw.0 as usize, size_of::<Table>());
        let in_page = PAGE - start % PAGE;
        let is_whole_readable = whole <= in_page || is_readable(start.wrapping_add(in_page));
        Self {
            raw,
            length: if is_whole_readable { whole } else { in_page } / size_of::<Function>(),
        }
    }

    fn slots(&self) -> &[Option<Function>] {
        // SAFETY: within the bound, and any bits are a valid slot.
        unsafe { core::slice::from_raw_parts(self.raw.0, self.length) }
    }

    pub fn get(&self, slot: Slot) -> Option<Function> {
        *self.slots().get(slot as usize)?
    }
}

/// The functions to call on `object`. If its table is the `known` one, bad slots are replaced.
///
/// # Safety
/// `object` is live, and so it stays while the result is used.
#[inline]
pub unsafe fn dispatch_of(object: Object, known: Option<&ExaminedTable>) -> impl Dispatch {
    struct Found<'a>(RawTable, Option<&'a ExaminedTable>);

    impl Dispatch for Found<'_> {
        fn function(&self, slot: Slot) -> Option<Function> {
            match self.1 {
                Some(examined) => examined.function(slot),
                // SAFETY: a table that we never saw is trusted to be as long as its callers need.
                None => unsafe { self.0.get(slot) },
            }
        }
    }

    // SAFETY: the caller's promise.
    let table = unsafe { object.table_or_own() };
    Found(table, known.filter(|examined| examined.is_of(table)))
}
