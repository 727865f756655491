//! Makes the memory that has room for guards around the program's own bytes.

use super::{Live, Owned};
use crate::call::next;
use ocl_loader_model::api::*;
use std::ptr::{null, null_mut};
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

impl Live<'_, cl_context> {
    /// `flags` have none about a pointer of the host.
    pub fn new_buffer(
        self,
        flags: u64,
        size: usize,
        content: Option<&[u8]>,
    ) -> Option<Owned<cl_mem>> {
        assert!(
            flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0
                && content.is_none_or(|bytes| bytes.len() == size)
        );
        let (flags, content) =
            content.map_or((flags, null()), |bytes| (flags | CL_MEM_COPY_HOST_PTR, bytes.as_ptr()));
        // SAFETY: a live context, and as many bytes as are copied. The new reference is ours.
        unsafe {
            Owned::new(next().clCreateBuffer(
                self.0,
                flags,
                size,
                content.cast_mut().cast(),
                null_mut(),
            ))
        }
    }

    /// Writes to a buffer of this context through a queue of our own, and waits for that.
    pub fn write_now(
        self,
        device: Live<cl_device_id>,
        buffer: Live<cl_mem>,
        offset: usize,
        bytes: &[u8],
    ) -> Option<()> {
        // SAFETY: live objects, bytes that outlast a blocking write, and a queue that is ours.
        unsafe {
            let queue = next().clCreateCommandQueue(self.0, device.0, 0, null_mut());
            (queue != cl_command_queue::NULL).then_some(())?;
            let (size, start) = (bytes.len(), bytes.as_ptr().cast());
            let status = next().clEnqueueWriteBuffer(
                queue,
                buffer.0,
                1,
                offset,
                size,
                start,
                0,
                null(),
                null_mut(),
            );
            next().clFinish(queue);
            next().clReleaseCommandQueue(queue);
            (status == CL_SUCCESS).then_some(())
        }
    }
}

impl Live<'_, cl_mem> {
    pub fn new_sub_buffer(self, flags: u64, origin: usize, size: usize) -> Option<Owned<cl_mem>> {
        let region = [origin, size];
        // SAFETY: a live buffer, and a `cl_buffer_region`. The new reference is ours.
        unsafe {
            Owned::new(next().clCreateSubBuffer(
                self.0,
                flags,
                CL_BUFFER_CREATE_TYPE_REGION,
                region.as_ptr().cast(),
                null_mut(),
            ))
        }
    }
}

impl Owned<cl_mem> {
    /// Gives the reference away.
    pub fn into_handle(self) -> cl_mem {
        std::mem::ManuallyDrop::new(self).0
    }
}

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
