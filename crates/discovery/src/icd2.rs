//! `cl_khr_icd` 2.0, where the loader builds the dispatch table and the driver points to it.

use crate::dispatch::Bounded;
use crate::driver::Driver;
use crate::prelude::*;
use crate::{PlatformFault, os};
use ocl_loader_api::*;

type GetFunctionAddress = unsafe extern "system" fn(cl_platform_id, *const c_char) -> *mut c_void;
type SetDispatchData = unsafe extern "system" fn(cl_platform_id, *const c_void) -> cl_int;

/// Marks a table that a loader like us left on the heap. It takes the place of a function that
/// no loader routes to a driver, and changes with the table's length.
const OURS: (Slot, usize) = (Slot::clUnloadCompiler, 0x6F63_6C00 + Slot::COUNT);

pub(crate) struct Handshake {
    platform: cl_platform_id,
    pub table: Table,
    set_dispatch_data: SetDispatchData,
}

impl Handshake {
    /// Collects the platform's functions, or gives `None` for an ICD 1 platform.
    pub fn begin(
        driver: &Driver,
        platform: cl_platform_id,
        own: &Bounded,
    ) -> Result<Option<Box<Self>>, PlatformFault> {
        let tags = [Slot::clGetPlatformIDs, Slot::clUnloadCompiler]
            .map(|slot| own.get(slot).is_some_and(|tag| tag.address() == ICD2_TAG));
        match tags {
            [false, false] => Ok(None),
            [true, true] => Self::collect(driver, platform).map(Some),
            _ => Err(PlatformFault::HalfTagged),
        }
    }

    // Out of line, like `finish`, to keep the table off the stack of ICD 1 drivers.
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
            driver.module.own(Function::new(unsafe { get(platform, name.as_ptr()) })?, || name)
        });
        Ok(Box::new(Self { platform, table, set_dispatch_data }))
    }

    /// Hands the table to the driver, in memory that lasts as long as the driver can use it.
    #[inline(never)]
    pub fn finish(
        &mut self,
        driver: &Driver,
        unloads_with_us: bool,
    ) -> Result<&'static Table, PlatformFault> {
        self.table[OURS.0] = Function::new(OURS.1 as *const c_void);
        // SAFETY: the platform is live and tagged.
        let earlier = unsafe { self.platform.0.dispatch_data() };
        let table = if unloads_with_us && earlier.is_null() {
            os::keep(Table::from_fn(|slot| self.table[slot].filter(|_| slot != OURS.0)))
        } else {
            self.left_behind(earlier, driver).unwrap_or_else(|| Box::leak(Box::new(self.table)))
        };
        // SAFETY: the driver's own platform, and a table that never moves.
        let status =
            unsafe { (self.set_dispatch_data)(self.platform, RawTable::of(table).0.cast()) };
        ErrorCode::check(status).map_err(PlatformFault::Icd2Refused)?;
        Ok(table)
    }

    /// The same table from an earlier life of this loader, so that reloading it leaks nothing.
    fn left_behind(&self, earlier: RawTable, driver: &Driver) -> Option<&'static Table> {
        if earlier.is_null() || !earlier.0.is_aligned() || !os::is_readable(earlier.0 as usize) {
            return None;
        }
        // SAFETY: its start was just found readable.
        let bounded = unsafe { Bounded::new(earlier, driver.module) };
        let same = bounded.get(OURS.0) == self.table[OURS.0]
            && Slot::all().all(|slot| bounded.get(slot) == self.table[slot]);
        // SAFETY: it has the mark, so it is a whole table that is never freed.
        same.then(|| unsafe { &*earlier.0.cast::<Table>() })
    }
}
