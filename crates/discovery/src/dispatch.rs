//! Which slots of a driver's table can be called as they are, and what replaces the others.

use crate::module::Module;
use crate::os::{self, Image};
use crate::prelude::*;
use ocl_loader_api::*;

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
#[derive(Clone, Copy)]
pub struct Routes {
    table: RawTable,
    pub health: [Health; Slot::COUNT],
    replacements: &'static [(Slot, Function)],
}

/// The one slot that OpenCL 3.1 adds, which drivers of 3.0 have as an extension function.
pub(crate) const SLOT_3_1: Slot = Slot::clGetKernelSuggestedLocalWorkSize;

impl Routes {
    /// For a table that the loader built itself.
    pub(crate) fn of_complete(table: &'static Table) -> Self {
        let health =
            table.0.map(|function| if function.is_some() { Health::Sound } else { Health::Null });
        Self { table: RawTable::of(table), health, replacements: &[] }
    }

    /// For the table of an ICD 1 platform that reports OpenCL `version`.
    pub(crate) fn examine(table: &Bounded, version: (u32, u32), module: &Module) -> Self {
        let promised = Slot::last_promised_by(version);
        let code = module.library.image().code().next().unwrap_or_default();
        // What follows a 3.0 table can be an unrelated pointer to the driver's own code.
        let last = if version == (3, 0) { promised } else { SLOT_3_1 };
        let slots = table.slots();
        let slots = slots.get(..=last as usize).unwrap_or(slots);
        let mut health = [Health::Replaced; Slot::COUNT];
        let mut strays = 0;
        for (health, function) in health.iter_mut().zip(slots) {
            match function {
                Some(function) if code.contains(&function.address()) => *health = Health::Sound,
                Some(_) => strays += 1,
                None => *health = Health::Null,
            }
        }

        let (mut other_homes, mut replacements) = (Vec::new(), Vec::new());
        for (slot, function) in Slot::all().zip(slots).take_while(|_| strays > 0) {
            if let (Some(function), Health::Replaced) = (*function, health[slot as usize]) {
                match vet(function, slot, slot <= promised, module, &mut other_homes) {
                    Some(own) if own == function => health[slot as usize] = Health::Sound,
                    own => replacements.extend(own.map(|own| (slot, own))),
                }
            }
        }
        Self { table: table.raw, health, replacements: os::keep_all(&replacements) }
    }

    pub(crate) fn replace(&mut self, slot: Slot, function: Function) {
        self.health[slot as usize] = Health::Replaced;
        self.replacements = os::keep_all(&[self.replacements, &[(slot, function)]].concat());
    }
}

/// What to call for a slot that points outside the driver's main code, if anything.
/// `other_homes` collects the libraries that promised slots point into, since a driver may keep
/// its functions in another library than the one it registers.
#[cold]
fn vet(
    function: Function,
    slot: Slot,
    promised: bool,
    module: &Module,
    other_homes: &mut Vec<Image>,
) -> Option<Function> {
    let own = module.own(function, || slot.c_name())?;
    let at_home = other_homes
        .iter()
        .chain([module.library.image()])
        .any(|image| image.is_code(own.address()));
    if promised && !at_home {
        other_homes.extend(Image::containing(own.address()));
    }
    (promised || at_home).then_some(own)
}

impl Dispatch for Routes {
    fn function(&self, slot: Slot) -> Option<Function> {
        if self.health[slot as usize] == Health::Replaced {
            return self
                .replacements
                .iter()
                .find(|(at, _)| *at == slot)
                .map(|(_, function)| *function);
        }
        // SAFETY: only slots that were found readable are left unreplaced.
        unsafe { self.table.get(slot) }
    }
}

/// A driver's table, with how far it can be read without a fault.
pub(crate) struct Bounded {
    raw: RawTable,
    length: usize,
}

impl Bounded {
    /// # Safety
    /// `raw` is the table pointer of a live object.
    pub unsafe fn new(raw: RawTable, module: &Module) -> Self {
        let bytes = os::readable_length(raw.0 as usize, size_of::<Table>(), module.library.image());
        Self { raw, length: bytes / size_of::<Function>() }
    }

    fn slots(&self) -> &[Option<Function>] {
        // SAFETY: within the bound, and any bits are a valid slot.
        unsafe { core::slice::from_raw_parts(self.raw.0, self.length) }
    }

    pub fn get(&self, slot: Slot) -> Option<Function> {
        *self.slots().get(slot as usize)?
    }
}

/// The functions of `object`: those of its own table, as examined if that is among `known`.
///
/// # Safety
/// `object` is live.
#[inline]
pub unsafe fn dispatch_of<'a>(
    object: Object,
    mut known: impl Iterator<Item = &'a Routes>,
) -> impl Dispatch {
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
    let (table, own) = unsafe { (object.table(), object.own_table()) };
    // An ICD 2 object that came through an older loader has no dispatch data.
    let table = if table.is_null() { own } else { table };
    Found(table, known.find(|routes| routes.table == table))
}
