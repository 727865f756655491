//! One usable platform of a driver.

use crate::driver::Driver;
use crate::icd2::Handshake;
use crate::keep::keep_all;
use crate::query::{query_text, query_value};
use crate::status::PlatformFault;
use crate::table::{BoundedTable, ExaminedTable, SLOT_3_1};
use crate::text::contains;
use core::ffi::CStr;
use core::num::NonZeroUsize;
use ocl_loader_api::*;
use ocl_loader_os::prelude::*;
use once_cell::race::OnceNonZeroUsize;

pub struct Platform {
    /// Index of the entry that it came from.
    pub entry: usize,
    pub is_icd2: bool,
    /// How the names of its extension functions end.
    pub suffix: &'static [u8],
    table: ExaminedTable,
    queries: Queries,
    /// The address of `clGetKernelSuggestedLocalWorkSizeKHR`, for a driver that lacks the core
    /// form.
    khr_function: OnceNonZeroUsize,
}

/// The two functions that a driver may export, and that we need before its table is examined.
struct Queries {
    platform: cl_platform_id,
    info: Option<Function>,
    extension_address: Option<Function>,
}

impl Dispatch for Queries {
    fn function(&self, slot: Slot) -> Option<Function> {
        match slot {
            Slot::clGetPlatformInfo => self.info,
            Slot::clGetExtensionFunctionAddress => self.extension_address,
            _ => None,
        }
    }
}

impl Queries {
    fn ask(&self, query: cl_uint) -> impl Fn(usize, *mut c_void, *mut usize) -> cl_int {
        // SAFETY: the driver's own platform, with buffers from the query module.
        move |room, value, size| unsafe {
            self.clGetPlatformInfo(self.platform, query, room, value, size)
        }
    }

    fn text(&self, query: cl_uint) -> Result<String, ErrorCode> {
        query_text(&self.ask(query))
    }
}

impl Platform {
    #[inline]
    pub fn id(&self) -> cl_platform_id {
        self.queries.platform
    }

    #[inline]
    pub fn table(&self) -> &ExaminedTable {
        &self.table
    }

    /// The answer to a query for text, or nothing.
    pub fn text(&self, query: cl_uint) -> String {
        self.queries.text(query).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        self.text(CL_PLATFORM_NAME)
    }

    /// Asks the driver as a whole for an extension function.
    #[inline]
    pub fn driver_extension(&self, name: &CStr) -> *mut c_void {
        // SAFETY: a C string.
        unsafe { self.queries.clGetExtensionFunctionAddress(name.as_ptr()) }
    }

    /// Asks this platform for an extension function. Before OpenCL 1.2 only the driver can be asked.
    #[inline]
    pub fn extension(&self, name: &CStr) -> *mut c_void {
        match self.table.function(Slot::clGetExtensionFunctionAddressForPlatform) {
            // SAFETY: the slot's function, the driver's own platform, and a C string.
            Some(look_up) => unsafe {
                look_up.cast::<signature::clGetExtensionFunctionAddressForPlatform>()(
                    self.id(),
                    name.as_ptr(),
                )
            },
            None => self.driver_extension(name),
        }
    }

    /// Looked up on first use. Other loaders make no such call at start-up, so drivers may not
    /// expect it.
    #[cold]
    fn khr_function(&self) -> Option<Function> {
        let look_up = || {
            NonZeroUsize::new(self.extension(c"clGetKernelSuggestedLocalWorkSizeKHR") as usize)
                .ok_or(())
        };
        Function::new(self.khr_function.get_or_try_init(look_up).ok()?.get() as *const c_void)
    }
}

impl Dispatch for Platform {
    #[inline]
    fn function(&self, slot: Slot) -> Option<Function> {
        match self.table.function(slot) {
            None if slot == SLOT_3_1 => self.khr_function(),
            function => function,
        }
    }
}

/// A platform that passed its checks. It is put to use once its siblings have been checked too,
/// because where an ICD 2 table may live depends on all of them.
pub(crate) struct CheckedPlatform {
    queries: Queries,
    table: BoundedTable,
    handshake: Option<Box<Handshake>>,
    pub is_unloadable: bool,
}

impl CheckedPlatform {
    /// # Safety
    /// The driver returned `id`, and stays loaded.
    pub unsafe fn check(
        driver: &Driver,
        id: cl_platform_id,
        assume_icd: bool,
    ) -> Result<Self, PlatformFault> {
        let object = id.checked().map_err(|_| PlatformFault::Null)?;
        // SAFETY: the caller's promise.
        let (table, handshake) = unsafe {
            let raw = Some(object.own_table()).filter(|raw| !raw.is_null());
            let table = BoundedTable::new(raw.ok_or(PlatformFault::NoTable)?);
            let handshake = Handshake::begin(driver, id, &table)?;
            (table, handshake)
        };

        let slot = Slot::clGetPlatformInfo;
        let info = driver.function(slot.c_name()).or_else(|| match &handshake {
            Some(handshake) => handshake.table[slot],
            None => driver.library.bypass_loaders(table.get(slot)?, slot.c_name()),
        });
        let queries = Queries { platform: id, info, extension_address: driver.extension_address };
        // `OCL_ICD_ASSUME_ICD_EXTENSION` is for drivers that crash on this query.
        let extensions =
            if assume_icd { Ok("cl_khr_icd".into()) } else { queries.text(CL_PLATFORM_EXTENSIONS) };
        let extensions = extensions.map_err(PlatformFault::QueryFailed)?;
        // Not a word match: other loaders also accept a list whose names run together.
        if !contains(&extensions, "cl_khr_icd") {
            return Err(PlatformFault::NoIcdExtension);
        }
        let is_unloadable = contains(&extensions, "cl_khr_icd_unloadable")
            && query_value(&queries.ask(CL_PLATFORM_UNLOADABLE_KHR))
                .is_ok_and(|answer| cl_bool::from_ne_bytes(answer) != 0);
        Ok(Self { queries, table, handshake, is_unloadable })
    }

    pub fn finish(
        self,
        driver: &Driver,
        entry: usize,
        unloads_with_us: bool,
    ) -> Result<Platform, PlatformFault> {
        let Self { queries, table, handshake, .. } = self;
        let is_icd2 = handshake.is_some();
        let table = match handshake {
            Some(mut handshake) => ExaminedTable::of_complete(handshake.finish(unloads_with_us)?),
            None => {
                let version =
                    queries.text(CL_PLATFORM_VERSION).ok().as_deref().and_then(parse_version);
                ExaminedTable::examine(&table, version.unwrap_or((1, 0)), driver.library)
            }
        };
        let suffix = keep_all(queries.text(CL_PLATFORM_ICD_SUFFIX_KHR).unwrap_or_default().into());
        Ok(Platform {
            entry,
            is_icd2,
            suffix,
            table,
            queries,
            khr_function: OnceNonZeroUsize::new(),
        })
    }
}

/// The numbers in `OpenCL <major>.<minor> <anything>`.
fn parse_version(text: &str) -> Option<(u32, u32)> {
    match text.strip_prefix("OpenCL")?.trim_ascii_start().as_bytes() {
        [major @ b'0'..=b'9', b'.', minor @ b'0'..=b'9', ..] => {
            Some(((major - b'0').into(), (minor - b'0').into()))
        }
        _ => None,
    }
}
