//! The functions that a driver offers before it has a platform.

use crate::query::query_list;
use crate::status::LoadStatus;
use core::ffi::CStr;
use ocl_loader_api::*;
use ocl_loader_os::Plugin;
use ocl_loader_os::prelude::*;

pub(crate) struct Driver<'a> {
    pub library: &'a Plugin,
    pub extension_address: Option<Function>,
}

impl<'a> Driver<'a> {
    pub fn new(library: &'a Plugin) -> Self {
        Self { library, extension_address: library.export(c"clGetExtensionFunctionAddress") }
    }

    /// Real drivers offer a function through their own look-up, as an export, or both.
    pub fn function(&self, name: &CStr) -> Option<Function> {
        let looked_up = self.extension_address.and_then(|look_up| {
            // SAFETY: exported under this function's standard name, and given a C string.
            Function::new(unsafe {
                look_up.cast::<signature::clGetExtensionFunctionAddress>()(name.as_ptr())
            })
        });
        looked_up
            .and_then(|function| self.library.bypass_loaders(function, name))
            .or_else(|| self.library.export(name))
    }

    pub fn platform_ids(&self) -> Result<Vec<Object>, LoadStatus> {
        let get_ids = self.function(c"clIcdGetPlatformIDsKHR").ok_or(LoadStatus::NotADriver)?;
        // SAFETY: it has the signature of clGetPlatformIDs, and gets buffers from the query module.
        let ids = query_list(&|room, list, count| unsafe {
            get_ids.cast::<signature::clGetPlatformIDs>()(room, list.cast(), count)
        });
        match ids {
            Ok(ids) if !ids.is_empty() => Ok(ids),
            Ok(_) | Err(ErrorCode(CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND)) => {
                Err(LoadStatus::NoPlatform)
            }
            Err(error) => Err(LoadStatus::DriverFailed(error)),
        }
    }
}
