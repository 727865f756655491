//! Starts one driver and collects its platforms.

use crate::module::{GET_PLATFORM_IDS, Module};
use crate::platform::Candidate;
use crate::prelude::*;
use crate::query::query_list;
use crate::{Platform, PlatformFault, Settings, Variable, Verdict};
use core::ffi::CStr;
use ocl_loader_api::*;

pub(crate) struct Driver<'a> {
    pub module: &'a Module,
    pub extension_address: Option<Function>,
    pub platform_info: Option<Function>,
}

#[derive(Default)]
pub(crate) struct Started {
    pub platforms: Vec<Platform>,
    pub skipped: Vec<PlatformFault>,
    pub is_unloadable: bool,
}

impl<'a> Driver<'a> {
    pub fn new(module: &'a Module) -> Self {
        let extension_address = module.export(c"clGetExtensionFunctionAddress");
        Self { module, extension_address, platform_info: None }
    }

    /// Real drivers offer a function through their own look-up, as an export, or both.
    pub fn function(&self, name: &'static CStr) -> Option<Function> {
        let looked_up = self.extension_address.and_then(|look_up| {
            // SAFETY: exported under this function's standard name, and given a C string.
            Function::new(unsafe {
                look_up.cast::<signature::clGetExtensionFunctionAddress>()(name.as_ptr())
            })
        });
        looked_up
            .and_then(|function| self.module.own(function, || name))
            .or_else(|| self.module.export(name))
    }

    pub fn platform_ids(&mut self) -> Result<Vec<Object>, Verdict> {
        let get_ids = self.function(GET_PLATFORM_IDS).ok_or(Verdict::NotADriver)?;
        self.platform_info = self.function(c"clGetPlatformInfo");
        // SAFETY: it has the signature of clGetPlatformIDs, and gets buffers from the query module.
        let ids = query_list(&|room, list, count| unsafe {
            get_ids.cast::<signature::clGetPlatformIDs>()(room, list.cast(), count)
        });
        match ids {
            Ok(ids) if !ids.is_empty() => Ok(ids),
            Ok(_) | Err(ErrorCode(CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND)) => {
                Err(Verdict::NoPlatform)
            }
            Err(error) => Err(Verdict::DriverFailed(error)),
        }
    }

    pub fn start(&self, ids: &[Object], entry: usize, settings: &Settings) -> Started {
        let assume_icd = settings.is_set(Variable::AssumeIcdExtension);
        let candidates: Vec<_> =
            ids.iter().map(|id| Candidate::check(self, cl_platform_id(*id), assume_icd)).collect();
        let is_unloadable = settings.may_close_libraries()
            && candidates
                .iter()
                .all(|candidate| candidate.as_ref().is_ok_and(|platform| platform.is_unloadable));
        let unloads_with_us = is_unloadable && !self.module.was_loaded;

        let mut started = Started { is_unloadable, ..Started::default() };
        for candidate in candidates {
            match candidate.and_then(|candidate| candidate.finish(self, entry, unloads_with_us)) {
                Ok(platform) => started.platforms.push(platform),
                Err(fault) => started.skipped.push(fault),
            }
        }
        started
    }
}
