//! The first two words of a driver's objects, as `cl_khr_icd` lays them out.

use crate::*;

/// Slots 0 and 31 of an ICD 2 driver's own table hold this in place of functions. It spells
/// `OPENCL31`, of which a 32-bit system keeps the second half.
pub const ICD2_TAG: usize = 0x4F50_454E_434C_3331_u64 as usize;

/// A pointer to any OpenCL object.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object(pub *const c_void);

// SAFETY: OpenCL objects may be used from any thread.
unsafe impl Send for Object {}
// SAFETY: as above.
unsafe impl Sync for Object {}

impl Object {
    pub const NULL: Self = Self(core::ptr::null());

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The driver's own table.
    ///
    /// # Safety
    /// The object is live.
    #[inline(always)]
    pub unsafe fn own_table(self) -> RawTable {
        // SAFETY: every object starts with this pointer.
        unsafe { self.0.cast::<RawTable>().read() }
    }

    /// The table that a loader gave the driver, or NULL.
    ///
    /// # Safety
    /// The object is live, and belongs to an ICD 2 driver.
    #[inline(always)]
    pub unsafe fn dispatch_data(self) -> RawTable {
        // SAFETY: such objects have this second word.
        unsafe { self.0.cast::<RawTable>().add(1).read() }
    }

    /// The table that calls on this object go through, for either kind of driver.
    ///
    /// # Safety
    /// The object is live.
    #[inline(always)]
    pub unsafe fn table(self) -> RawTable {
        // SAFETY: the second word is read only where the tag says that there is one.
        unsafe {
            let own = self.own_table();
            if own.is_tagged() { self.dispatch_data() } else { own }
        }
    }

    /// As [`Self::table`], but falls back on the driver's own table for an ICD 2 object that an
    /// older loader started, and that therefore has no dispatch data.
    ///
    /// # Safety
    /// The object is live.
    #[inline(always)]
    pub unsafe fn table_or_own(self) -> RawTable {
        // SAFETY: the caller's promise.
        unsafe { if self.table().is_null() { self.own_table() } else { self.table() } }
    }
}

/// A pointer to a dispatch table of unknown length.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawTable(pub *const Option<Function>);

// SAFETY: tables are only read.
unsafe impl Send for RawTable {}
// SAFETY: as above.
unsafe impl Sync for RawTable {}

impl RawTable {
    pub fn of(table: &Table) -> Self {
        Self(table.0.as_ptr())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// The slot's memory is readable.
    #[inline(always)]
    pub unsafe fn get(self, slot: Slot) -> Option<Function> {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(slot as usize).read() }
    }

    /// # Safety
    /// The slot's memory is readable, and holds a function.
    #[inline(always)]
    pub unsafe fn get_present(self, slot: Slot) -> Function {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<Function>().add(slot as usize).read() }
    }

    /// Whether this is the table of an ICD 2 driver.
    ///
    /// # Safety
    /// The table is readable.
    #[inline(always)]
    pub unsafe fn is_tagged(self) -> bool {
        // Only the tag's top 32 bits are compared, which takes one instruction. No function's
        // address starts with them.
        const LOW_BITS: u32 = usize::BITS - 32;
        // SAFETY: the caller's promise.
        let first = Function::pointer(unsafe { self.get(Slot::clGetPlatformIDs) }) as usize;
        first >> LOW_BITS == ICD2_TAG >> LOW_BITS
    }
}
