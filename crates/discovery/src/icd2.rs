//! `cl_khr_icd` 2.0, where the loader builds the dispatch table and the driver points to it.

use crate::driver::Driver;
use crate::keep::keep;
use crate::status::PlatformFault;
use crate::table::BoundedTable;
use ocl_loader_api::*;
use ocl_loader_os::is_readable;
use ocl_loader_os::prelude::*;

type GetFunctionAddress = unsafe extern "system" fn(cl_platform_id, *const c_char) -> *mut c_void;
type SetDispatchData = unsafe extern "system" fn(cl_platform_id, *const c_void) -> cl_int;

/// Marks a table that this loader leaked on purpose, so that it can reuse the table after it is
/// reloaded. The mark changes with the table's length.
const HEAP_MARK: usize = 0x6F63_6C00 + Slot::COUNT;
/// No loader passes this function to a driver, so its slot is free for the mark.
const HEAP_MARK_SLOT: Slot = Slot::clUnloadCompiler;

/// The exchange with an ICD 2 platform: we collect its functions, and hand it the finished table.
pub(crate) struct Handshake {
    platform: cl_platform_id,
    pub table: Table,
    set_dispatch_data: SetDispatchData,
}

impl Handshake {
    /// Collects the platform's functions, or gives `None` for an ICD 1 platform.
    ///
    /// # Safety
    /// The platform is the driver's, with the table `tagged`, and stays live.
    pub unsafe fn begin(
        driver: &Driver,
        platform: cl_platform_id,
        tagged: &BoundedTable,
    ) -> Result<Option<Box<Self>>, PlatformFault> {
        let tags = [Slot::clGetPlatformIDs, Slot::clUnloadCompiler]
            .map(|slot| tagged.get(slot).is_some_and(|tag| tag.address() == ICD2_TAG));
        match tags {
            [false, false] => Ok(None),
            [true, true] => Self::collect(driver, platform).map(Some),
            _ => Err(PlatformFault::HalfTagged),
        }
    }

    // Not inlined, like `finish`, so that starting an ICD 1 driver needs no stack for the table.
    #[inline(never)]
    fn collect(driver: &Driver, platform: cl_platform_id) -> Result<Box<Self>, PlatformFault> {
        let required = |name| driver.function(name).ok_or(PlatformFault::Icd2FunctionsMissing);
        let get = required(c"clIcdGetFunctionAddressForPlatformKHR")?;
        let set = required(c"clIcdSetPlatformDispatchDataKHR")?;
        // SAFETY: the extension defines both signatures.
        let (get, set_dispatch_data) = unsafe { (get.cast::<GetFunctionAddress>(), set.cast()) };
        let table = Table::from_fn(|slot| {
            let name = slot.c_name();
            // SAFETY: the driver's own platform, and a C string.
            driver
                .library
                .bypass_loaders(Function::new(unsafe { get(platform, name.as_ptr()) })?, name)
        });
        Ok(Box::new(Self { platform, table, set_dispatch_data }))
    }

    /// Hands the table to the driver, in memory that lasts as long as the driver can use it.
    #[inline(never)]
    pub fn finish(&mut self, unloads_with_us: bool) -> Result<&'static Table, PlatformFault> {
        let earlier = self.dispatch_data();
        let table = if unloads_with_us && earlier.is_null() {
            keep(self.table)
        } else {
            self.table[HEAP_MARK_SLOT] = Function::new(HEAP_MARK as *const c_void);
            self.reusable(earlier).unwrap_or_else(|| Box::leak(Box::new(self.table)))
        };
        // SAFETY: the driver's own platform, and a table that never moves.
        let status =
            unsafe { (self.set_dispatch_data)(self.platform, RawTable::of(table).0.cast()) };
        // Other loaders never look at the status, so an error counts only if no table is there.
        match ErrorCode::check(status) {
            Err(error) if self.dispatch_data().is_null() => Err(PlatformFault::Icd2Refused(error)),
            _ => Ok(table),
        }
    }

    fn dispatch_data(&self) -> RawTable {
        // SAFETY: the platform is live and tagged.
        unsafe { self.platform.0.dispatch_data() }
    }

    /// The table that we gave the driver before we were last unloaded, if it is still the same.
    fn reusable(&self, earlier: RawTable) -> Option<&'static Table> {
        if earlier.is_null() || !earlier.0.is_aligned() || !is_readable(earlier.0 as usize) {
            return None;
        }
        // SAFETY: its start was just found readable.
        let bounded = unsafe { BoundedTable::new(earlier) };
        let is_same = |slot| bounded.get(slot) == self.table[slot];
        // SAFETY: it has the mark, so it is a whole table that is never freed.
        (is_same(HEAP_MARK_SLOT) && Slot::all().all(is_same))
            .then(|| unsafe { &*earlier.0.cast::<Table>() })
    }
}
