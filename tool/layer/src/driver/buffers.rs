//! Buffers of our own making, and a queue of our own to fill and try them.

use super::{Live, Owned};
use crate::call::next;
use ocl_loader_model::api::*;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Arc;

const ABOUT_HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Memory of the host for buffers to lie in. It starts out with any content, as a new buffer does.
pub struct HostPages {
    /// Only its capacity is used. We align by hand, since glibc does not reuse the room of a freed
    /// aligned block for the next one, so a program that makes a buffer for each frame would grow.
    _allocation: Vec<u8>,
    /// The address of the aligned bytes. Once the pages are shared, only the driver writes to them.
    start: usize,
    size: usize,
}

impl HostPages {
    pub fn new(size: usize, alignment: usize) -> Option<Self> {
        let mut allocation = Vec::<u8>::new();
        allocation.try_reserve_exact(size.checked_add(alignment)?).ok()?;
        let start = allocation.as_mut_ptr().expose_provenance().next_multiple_of(alignment);
        Some(Self { _allocation: allocation, start, size })
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let start = self.start_of(offset..offset + bytes.len());
        // SAFETY: inside our allocation, which nobody else has yet.
        unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// For bytes that have been written, and that no kernel has now.
    pub fn read(&self, bytes: Range<usize>) -> Vec<u8> {
        let mut copy = vec![0; bytes.len()];
        // SAFETY: inside our allocation. Should a stray kernel write there, any bytes will do.
        unsafe { copy.as_mut_ptr().copy_from_nonoverlapping(self.start_of(bytes), copy.len()) };
        copy
    }

    fn start_of(&self, bytes: Range<usize>) -> *mut u8 {
        assert!(bytes.start <= bytes.end && bytes.end <= self.size);
        (self.start + bytes.start) as *mut u8
    }
}

impl<'a> Live<'a, cl_context> {
    /// `flags` have none about a pointer of the host.
    pub fn new_buffer(
        self,
        flags: u64,
        size: usize,
        content: Option<&[u8]>,
    ) -> Option<Owned<cl_mem>> {
        assert!(flags & ABOUT_HOST_POINTER == 0 && content.is_none_or(|bytes| bytes.len() == size));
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

    /// A buffer that uses these bytes, and keeps the pages until the driver has done with it.
    pub fn new_buffer_in(
        self,
        flags: u64,
        pages: &Arc<HostPages>,
        bytes: Range<usize>,
    ) -> Option<Owned<cl_mem>> {
        unsafe extern "system" fn let_go(_: cl_mem, pages: *mut c_void) {
            // SAFETY: the reference that was made for this one callback.
            drop(unsafe { Arc::from_raw(pages.cast::<HostPages>()) });
        }
        // SAFETY: a live context, and bytes that outlast the buffer. The new reference is ours.
        unsafe {
            let (flags, start) =
                (flags | CL_MEM_USE_HOST_PTR, pages.start_of(bytes.clone()).cast());
            let buffer =
                Owned::new(next().clCreateBuffer(self.0, flags, bytes.len(), start, null_mut()))?;
            let pages = Arc::into_raw(pages.clone()).cast_mut().cast();
            (next().clSetMemObjectDestructorCallback(buffer.0, Some(let_go), pages) == CL_SUCCESS)
                .then_some(buffer)
        }
    }

    /// An image of one pixel, with four bytes. The platform must have OpenCL 1.2.
    pub fn new_pixel_over(self, buffer: Live<cl_mem>) -> Option<Owned<cl_mem>> {
        #[repr(C)]
        struct Description(u32, [usize; 6], [u32; 2], cl_mem);
        const CL_RGBA_OF_UNSIGNED_INT8: [u32; 2] = [0x10B5, 0x10DA];
        let (format, description) = (
            CL_RGBA_OF_UNSIGNED_INT8,
            Description(CL_MEM_OBJECT_IMAGE1D_BUFFER, [1, 0, 0, 0, 0, 0], [0; 2], buffer.0),
        );
        // SAFETY: live objects, a `cl_image_format` and a `cl_image_desc`. The new reference is ours.
        unsafe {
            Owned::new(next().clCreateImage(
                self.0,
                0,
                (&raw const format).cast(),
                (&raw const description).cast(),
                null_mut(),
                null_mut(),
            ))
        }
    }

    /// For the context's first device.
    pub fn new_queue(self) -> Option<PrivateQueue<'a>> {
        // SAFETY: a live context, and one of its devices.
        let queue = unsafe {
            next().clCreateCommandQueue(self.0, self.devices().first()?.0, 0, null_mut())
        };
        (queue != cl_command_queue::NULL).then(|| PrivateQueue(queue, PhantomData))
    }
}

impl Live<'_, cl_device_id> {
    pub fn new_context(self) -> Option<Owned<cl_context>> {
        // SAFETY: one live device. The new reference is ours.
        unsafe {
            Owned::new(next().clCreateContext(null(), 1, &self.0, None, null_mut(), null_mut()))
        }
    }
}

/// All its commands block.
pub struct PrivateQueue<'a>(cl_command_queue, PhantomData<&'a ()>);

impl PrivateQueue<'_> {
    /// Gives the reference away.
    pub(super) fn into_handle(self) -> cl_command_queue {
        std::mem::ManuallyDrop::new(self).0
    }

    pub fn write(&self, buffer: Live<cl_mem>, offset: usize, bytes: &[u8]) -> Option<()> {
        // SAFETY: live objects, and bytes that outlast the call.
        let status = unsafe {
            next().clEnqueueWriteBuffer(
                self.0,
                buffer.0,
                1,
                offset,
                bytes.len(),
                bytes.as_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        (status == CL_SUCCESS).then_some(())
    }

    pub fn read_word(&self, buffer: Live<cl_mem>, offset: usize) -> Option<[u8; 4]> {
        let mut word = [0; 4];
        // SAFETY: live objects, and room for the bytes.
        let status = unsafe {
            next().clEnqueueReadBuffer(
                self.0,
                buffer.0,
                1,
                offset,
                word.len(),
                word.as_mut_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        (status == CL_SUCCESS).then_some(word)
    }

    /// Of an image from [`Live::new_pixel_over`].
    pub fn read_pixel(&self, image: Live<cl_mem>) -> Option<[u8; 4]> {
        let (mut pixel, origin, region) = ([0; 4], [0_usize; 3], [1_usize; 3]);
        (image.pixel_size()? == pixel.len() as u64).then_some(())?;
        // SAFETY: live objects, and room for one pixel.
        let status = unsafe {
            next().clEnqueueReadImage(
                self.0,
                image.0,
                1,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                pixel.as_mut_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        (status == CL_SUCCESS).then_some(pixel)
    }
}

impl Drop for PrivateQueue<'_> {
    fn drop(&mut self) {
        // SAFETY: the queue is ours. A blocking write may return before the bytes have arrived.
        unsafe {
            next().clFinish(self.0);
            next().clReleaseCommandQueue(self.0);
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
