//! One usable platform of a driver.

use crate::dispatch::{Bounded, Routes, SLOT_3_1};
use crate::driver::Driver;
use crate::icd2::Handshake;
use crate::prelude::*;
use crate::query::{query_text, query_value};
use crate::{PlatformFault, Suffix};
use core::ffi::CStr;
use ocl_loader_api::*;

#[derive(Clone, Copy)]
pub struct Platform {
    pub id: cl_platform_id,
    /// Index of the entry that it came from.
    pub entry: usize,
    pub routes: Routes,
    pub is_icd2: bool,
    pub suffix: Suffix,
    queries: Queries,
}

/// The two functions that a driver may offer beside its table.
#[derive(Clone, Copy)]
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
    pub fn name(&self) -> String {
        self.queries.text(CL_PLATFORM_NAME).unwrap_or_default()
    }

    /// Asks the driver as a whole for an extension function.
    #[inline]
    pub fn driver_extension(&self, name: &CStr) -> *mut c_void {
        // SAFETY: a C string.
        unsafe { self.queries.clGetExtensionFunctionAddress(name.as_ptr()) }
    }

    /// Asks this platform for an extension function. Before OpenCL 1.2 only the driver can be asked.
    pub fn extension(&self, name: &CStr) -> *mut c_void {
        if self.routes.function(Slot::clGetExtensionFunctionAddressForPlatform).is_none() {
            return self.driver_extension(name);
        }
        // SAFETY: the driver's own platform, and a C string.
        unsafe { self.routes.clGetExtensionFunctionAddressForPlatform(self.id, name.as_ptr()) }
    }
}

/// A platform that passed its checks. It is put to use once its siblings have been checked too,
/// because where an ICD 2 table may live depends on all of them.
pub(crate) struct Candidate {
    queries: Queries,
    own_table: Bounded,
    handshake: Option<Box<Handshake>>,
    pub is_unloadable: bool,
}

impl Candidate {
    pub fn check(
        driver: &Driver,
        id: cl_platform_id,
        assume_icd: bool,
    ) -> Result<Self, PlatformFault> {
        let object = id.checked().map_err(|_| PlatformFault::Null)?;
        // SAFETY: the driver just returned this object.
        let raw = Some(unsafe { object.own_table() }).filter(|raw| !raw.is_null());
        // SAFETY: as above.
        let own_table = unsafe { Bounded::new(raw.ok_or(PlatformFault::NoTable)?, driver.module) };
        let handshake = Handshake::begin(driver, id, &own_table)?;

        let slot = Slot::clGetPlatformInfo;
        let info = driver.platform_info.or_else(|| match &handshake {
            Some(handshake) => handshake.table[slot],
            None => driver.module.own(own_table.get(slot)?, || slot.c_name()),
        });
        let queries = Queries { platform: id, info, extension_address: driver.extension_address };
        let extensions = match queries.text(CL_PLATFORM_EXTENSIONS) {
            Err(error) if !assume_icd => return Err(PlatformFault::QueryFailed(error)),
            extensions => extensions.unwrap_or_default(),
        };
        // Not a word match: other loaders also accept a list whose names run together.
        if !assume_icd && !extensions.contains("cl_khr_icd") {
            return Err(PlatformFault::NoIcdExtension);
        }
        let is_unloadable = extensions.contains("cl_khr_icd_unloadable")
            && query_value::<cl_bool>(0, &queries.ask(CL_PLATFORM_UNLOADABLE_KHR))
                .is_ok_and(|answer| answer != 0);
        Ok(Self { queries, own_table, handshake, is_unloadable })
    }

    pub fn finish(
        self,
        driver: &Driver,
        entry: usize,
        unloads_with_us: bool,
    ) -> Result<Platform, PlatformFault> {
        let Self { queries, own_table, handshake, .. } = self;
        let (id, is_icd2) = (queries.platform, handshake.is_some());
        let routes = match handshake {
            Some(mut handshake) => Routes::of_complete(handshake.finish(driver, unloads_with_us)?),
            None => {
                let version =
                    queries.text(CL_PLATFORM_VERSION).ok().as_deref().and_then(parse_version);
                Routes::examine(&own_table, version.unwrap_or((1, 0)), driver.module)
            }
        };
        let suffix =
            Suffix::new(queries.text(CL_PLATFORM_ICD_SUFFIX_KHR).unwrap_or_default().as_bytes());
        let mut platform = Platform { id, entry, routes, is_icd2, suffix, queries };
        if routes.function(SLOT_3_1).is_none() {
            let extension = platform.extension(c"clGetKernelSuggestedLocalWorkSizeKHR");
            if let Some(function) = Function::new(extension) {
                platform.routes.replace(SLOT_3_1, function);
            }
        }
        Ok(platform)
    }
}

/// The numbers in `OpenCL <major>.<minor> <anything>`.
fn parse_version(text: &str) -> Option<(u32, u32)> {
    let (major, rest) = text.strip_prefix("OpenCL")?.trim_ascii_start().split_once('.')?;
    let minor = rest.split(|character: char| !character.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
