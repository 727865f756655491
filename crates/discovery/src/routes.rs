//! Which slots of a driver's table can be called as they are, and what replaces the others.

use crate::keep::keep;
use ocl_loader_api::*;
use ocl_loader_os::{CodeFinder, Library, PAGE, is_readable};

/// Ordered from the slot that needs least care to the one that needs most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Sound,
    /// Safe to read, but NULL.
    Null,
    /// Past the table's end, or bound to a loader: never to be read for a call.
    Replaced,
}

/// One platform's table, examined.
pub struct Routes {
    table: RawTable,
    health: [Health; Slot::COUNT],
    replacements: Option<&'static Table>,
}

/// The one slot that OpenCL 3.1 adds, which drivers of 3.0 have as an extension function.
pub(crate) const SLOT_3_1: Slot = Slot::clGetKernelSuggestedLocalWorkSize;

impl Routes {
    /// For a table that the loader built itself.
    pub(crate) fn of_complete(table: &'static Table) -> Self {
        let health =
            table.0.map(|function| if function.is_some() { Health::Sound } else { Health::Null });
        Self { table: RawTable::of(table), health, replacements: None }
    }

    /// For the table of an ICD 1 platform that reports OpenCL `version`.
    pub(crate) fn examine(table: &Bounded, version: (u32, u32), library: &Library) -> Self {
        // What follows a 3.0 table can be an unrelated pointer to the driver's own code.
        let length = if version == (3, 0) { SLOT_3_1 as usize } else { Slot::COUNT };
        let slots = table.slots().get(..length).unwrap_or(table.slots());
        let (main_code, mut has_strays) = (library.main_code(), false);
        let mut routes =
            Self { table: table.raw, health: [Health::Replaced; Slot::COUNT], replacements: None };
        for (health, function) in routes.health.iter_mut().zip(slots) {
            match function {
                Some(function) if main_code.contains(&function.address()) => {
                    *health = Health::Sound
                }
                Some(_) => has_strays = true,
                None => *health = Health::Null,
            }
        }
        if has_strays {
            routes.judge_strays(slots, Slot::last_promised_by(version), library);
        }
        routes
    }

    /// Judges the slots that point outside the driver's main code.
    #[inline(never)]
    fn judge_strays(&mut self, slots: &[Option<Function>], promised: Slot, library: &Library) {
        let code = CodeFinder::default();
        // Old drivers fill later slots than they promise, so what may be a function is taken as
        // one. But real tables are followed by other libraries' code where the 3.1 slot would be.
        let is_function = |slot, address| match slot {
            _ if slot <= promised => true,
            SLOT_3_1 => library.has_code_at(address),
            _ => code.may_be_code(address),
        };
        let mut replacements = None;
        for ((slot, function), health) in Slot::all().zip(slots).zip(&mut self.health) {
            let (Some(function), Health::Replaced) = (*function, *health) else { continue };
            match is_function(slot, function.address())
                .then(|| library.unbind(function, slot.c_name()))
                .flatten()
            {
                Some(unbound) if unbound == function => *health = Health::Sound,
                Some(unbound) => replacements.get_or_insert(Table::EMPTY)[slot] = Some(unbound),
                None => {}
            }
        }
        self.replacements = replacements.map(keep);
    }

    pub fn health(&self) -> &[Health; Slot::COUNT] {
        &self.health
    }

    /// Whether these are the routes of objects with this table.
    pub fn serves(&self, table: RawTable) -> bool {
        self.table == table
    }
}

impl Dispatch for Routes {
    #[inline]
    fn function(&self, slot: Slot) -> Option<Function> {
        match self.health[slot as usize] {
            Health::Replaced => self.replacements?[slot],
            // SAFETY: only slots that were found readable are left unreplaced.
            _ => unsafe { self.table.get(slot) },
        }
    }
}

/// A driver's table, with how far it can be read without a fault.
pub(crate) struct Bounded {
    raw: RawTable,
    length: usize,
}

impl Bounded {
    /// # Safety
    /// The first slot can be read, and the table lasts as long as this and any [`Routes`] of it.
    pub unsafe fn new(raw: RawTable) -> Self {
        let (start, whole) = (raw.0 as usize, size_of::<Table>());
        let in_page = PAGE - start % PAGE;
        let goes_on = whole <= in_page || is_readable(start.wrapping_add(in_page));
        Self { raw, length: if goes_on { whole } else { in_page } / size_of::<Function>() }
    }

    fn slots(&self) -> &[Option<Function>] {
        // SAFETY: within the bound, and any bits are a valid slot.
        unsafe { core::slice::from_raw_parts(self.raw.0, self.length) }
    }

    pub fn get(&self, slot: Slot) -> Option<Function> {
        *self.slots().get(slot as usize)?
    }
}

/// The functions of `object`: those of its own table, as examined if that is the `known` one.
///
/// # Safety
/// `object` is live, and so it stays while the result is used.
#[inline]
pub unsafe fn dispatch_of(object: Object, known: Option<&Routes>) -> impl Dispatch {
    struct Found<'a>(RawTable, Option<&'a Routes>);

    impl Dispatch for Found<'_> {
        fn function(&self, slot: Slot) -> Option<Function> {
            match self.1 {
                Some(routes) => routes.function(slot),
                // SAFETY: a table that we never saw is trusted to be as long as its callers need.
                None => unsafe { self.0.get(slot) },
            }
        }
    }

    // SAFETY: the caller's promise.
    let table = unsafe { object.table_or_own() };
    Found(table, known.filter(|routes| routes.serves(table)))
}
