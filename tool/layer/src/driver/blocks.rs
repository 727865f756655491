//! Blocks of SVM or unified memory that are ours to free.

use super::Live;
use crate::call::next;
use ocl_loader_model::api::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Free = unsafe extern "system" fn(cl_context, *mut c_void) -> cl_int;
pub(super) type Memcpy = unsafe extern "system" fn(
    cl_command_queue,
    cl_bool,
    *mut c_void,
    *const c_void,
    usize,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

/// The functions for unified memory. SVM's are in the table.
#[derive(Clone, Copy)]
pub struct UnifiedFunctions {
    free: Free,
    pub(super) copy: Memcpy,
}

impl Live<'_, cl_platform_id> {
    pub fn unified_functions(self) -> Option<UnifiedFunctions> {
        let (free, copy) = (
            self.function(Function::clMemFreeINTEL)?,
            self.function(Function::clEnqueueMemcpyINTEL)?,
        );
        // SAFETY: the extension gives them these types.
        Some(unsafe { UnifiedFunctions { free: free.cast(), copy: copy.cast() } })
    }
}

/// A block of SVM or unified memory that is freed when this is dropped.
pub struct Block {
    context: cl_context,
    pub start: u64,
    pub(super) size: u64,
    pub(super) unified: Option<UnifiedFunctions>,
    is_freed: AtomicBool,
}

impl Block {
    /// # Safety
    /// The driver has allocated it, and nobody else frees it. It is dropped only while its context
    /// exists, and while no command of ours uses it.
    pub unsafe fn new(
        context: cl_context,
        start: u64,
        size: u64,
        unified: Option<UnifiedFunctions>,
    ) -> Self {
        Self { context, start, size, unified, is_freed: AtomicBool::new(false) }
    }

    /// For a block that the driver has been told to free in another way.
    pub fn mark_as_freed(&self) {
        self.is_freed.store(true, Relaxed);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let start = self.start as usize as *mut c_void;
        // SAFETY: the promise that `new` was given.
        unsafe {
            match self.unified {
                _ if self.is_freed.load(Relaxed) => {}
                Some(functions) => _ = (functions.free)(self.context, start),
                None => next().clSVMFree(self.context, start),
            }
        }
    }
}
