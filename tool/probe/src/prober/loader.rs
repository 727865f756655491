//! A loader inside the probing child.

use anyhow::{Result, anyhow};
use ocl_loader_api::*;
use ocl_loader_discovery::{keep, query_text};
use ocl_loader_os::{SharedLibrary, is_offered_by_name};
use ocl_loader_process::paths::{loader_path, std_path};
use std::ffi::OsString;
use std::path::Path;

/// It stays open, as in a program that links it.
#[derive(Clone, Copy)]
pub struct OpenLoader(&'static SharedLibrary);

impl Dispatch for OpenLoader {
    fn function(&self, slot: Slot) -> Option<Function> {
        let exported = self.0.symbol(slot.c_name());
        if exported.is_some() || !is_offered_by_name(slot) {
            return exported;
        }
        // SAFETY: a C string.
        Function::new(unsafe { self.clGetExtensionFunctionAddress(slot.c_name().as_ptr()) })
    }
}

impl OpenLoader {
    pub fn open(path: &Path) -> Result<Self> {
        let library =
            SharedLibrary::open_global(&loader_path(path)).map_err(|message| anyhow!(message))?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    pub fn file(&self) -> OsString {
        self.0.path().map(|path| std_path(&path).into()).unwrap_or_default()
    }

    /// The loader's exports as a table, on which layers can be stacked.
    pub fn table(&self) -> &'static FullTable {
        extern "C" fn unsupported() -> cl_int {
            CL_INVALID_OPERATION
        }
        let mut addresses = [unsupported as *const c_void; Slot::COUNT];
        for (slot, function) in Slot::all().filter_map(|slot| Some((slot, self.function(slot)?))) {
            addresses[slot as usize] = Function::pointer(Some(function));
        }
        // SAFETY: found under their slots' names. No layer calls Direct3D where there is none.
        keep(unsafe { FullTable::new(addresses) })
    }

    /// Name and version.
    pub fn identity(&self) -> Option<[String; 2]> {
        // SAFETY: a C string.
        let info = Function::new(unsafe {
            self.clGetExtensionFunctionAddress(c"clGetICDLoaderInfoOCLICD".as_ptr())
        })?;
        let ask = |query| {
            // SAFETY: the extension defines the signature, and the query module gives the buffers.
            query_text(&|room, value, size| unsafe {
                info.cast::<GetGlobalInfo>()(query, room, value, size)
            })
            .ok()
        };
        Some([ask(CL_ICDL_NAME)?, ask(CL_ICDL_VERSION)?])
    }
}
