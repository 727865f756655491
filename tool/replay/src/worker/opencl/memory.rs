//! Buffers, images, samplers and blocks, and the blocking transfers to and from them.

use super::{Context, MemObject, Owned, Sampler, check};
use anyhow::{Result, ensure};
use ocl_loader_capture::format::Image;
use ocl_loader_model::api::*;
use ocl_loader_probe::OpenLoader;
use std::ptr::{null, null_mut};

const BLOCKING: cl_bool = 1;
static ORIGIN: [usize; 3] = [0; 3];

/// Enqueues a command in the context's queue, with no wait list and no event.
macro_rules! enqueue {
    ($context:expr, $function:ident($($argument:expr),*)) => {
        call!($context.cl, $function($context.queue.handle, $($argument,)* 0, null(), null_mut()))
    };
}

/// Coarse-grained SVM.
pub struct Block {
    context: Owned<cl_context>,
    pub(super) start: *mut u8,
    size: usize,
}

impl Block {
    pub fn address(&self) -> usize {
        self.start.addr()
    }

    pub(super) fn part(&self, offset: usize, length: usize) -> Result<*mut c_void> {
        ensure!(
            offset.checked_add(length).is_some_and(|end| end <= self.size),
            "it is outside its block"
        );
        Ok(self.start.wrapping_add(offset).cast())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: our own block. Every command here is waited for, so none still uses it.
        unsafe { self.context.cl.clSVMFree(self.context.handle, self.start.cast()) }
    }
}

/// `cl_image_desc`.
#[repr(C)]
struct ImageDescription {
    image_type: cl_uint,
    sides: [usize; 4],
    pitches: [usize; 2],
    levels_and_samples: [cl_uint; 2],
    buffer: cl_mem,
}

/// The region that covers the whole image, which must have as many bytes as these.
fn region(image: &Image, bytes: &[u8]) -> Result<[usize; 3]> {
    ensure!(image.size() == Some(bytes.len() as u64), "the image has another size");
    Ok(image.region.map(|side| side as usize))
}

impl Context {
    pub fn buffer(&self, size: usize) -> Result<MemObject> {
        // SAFETY: our own context.
        unsafe {
            create!(
                self.cl,
                clCreateBuffer(self.context.handle, CL_MEM_READ_WRITE, size, null_mut()),
                clReleaseMemObject
            )
        }
    }

    pub fn buffer_of(&self, bytes: &[u8]) -> Result<MemObject> {
        let buffer = self.buffer(bytes.len())?;
        self.write_buffer(&buffer, bytes).map(|()| buffer)
    }

    /// `size` is a multiple of 8.
    pub fn buffer_of_zeros(&self, size: usize) -> Result<MemObject> {
        let (buffer, zero) = (self.buffer(size)?, 0_u64);
        let pattern = (&raw const zero).cast();
        // SAFETY: our own objects, and a pattern with its size, which the call copies.
        unsafe { enqueue!(self, clEnqueueFillBuffer(buffer.handle, pattern, 8, 0, size)) }?;
        Ok(buffer)
    }

    pub fn image(&self, image: &Image) -> Result<MemObject> {
        let needs_buffer = image.image_type.0 == CL_MEM_OBJECT_IMAGE1D_BUFFER;
        let buffer = if needs_buffer {
            Some(self.buffer(image.size().unwrap_or(0) as usize)?)
        } else {
            None
        };
        let description = ImageDescription {
            image_type: image.image_type.0,
            sides: image.sides().map(|side| side as usize),
            pitches: [0; 2],
            levels_and_samples: [0; 2],
            buffer: buffer.as_ref().map_or(cl_mem::NULL, |buffer| buffer.handle),
        };
        let format = [image.order.0, image.channel_type.0];
        let (format, description) = (format.as_ptr().cast(), (&raw const description).cast());
        // SAFETY: our own objects, and two structures as C lays them out. The image keeps its buffer.
        unsafe {
            create!(
                self.cl,
                clCreateImage(
                    self.context.handle,
                    CL_MEM_READ_WRITE,
                    format,
                    description,
                    null_mut()
                ),
                clReleaseMemObject
            )
        }
    }

    pub fn sampler(
        &self,
        is_normalized: bool,
        addressing: cl_uint,
        filter: cl_uint,
    ) -> Result<Sampler> {
        // SAFETY: our own context.
        unsafe {
            create!(
                self.cl,
                clCreateSampler(self.context.handle, is_normalized.into(), addressing, filter),
                clReleaseSampler
            )
        }
    }

    pub fn block(&self, size: usize) -> Result<Block> {
        let Owned { cl, handle, release } = self.context;
        // SAFETY: our own context, of which the block gets a reference.
        unsafe {
            call!(cl, clRetainContext(handle))?;
            let (context, start) =
                (Owned { cl, handle, release }, cl.clSVMAlloc(handle, CL_MEM_READ_WRITE, size, 0));
            ensure!(!start.is_null(), "clSVMAlloc failed");
            Ok(Block { context, start: start.cast(), size })
        }
    }

    pub fn write_buffer(&self, buffer: &MemObject, bytes: &[u8]) -> Result<()> {
        let (size, from) = (bytes.len(), bytes.as_ptr().cast());
        // SAFETY: our own objects, and bytes with their size, for the length of the call.
        unsafe { enqueue!(self, clEnqueueWriteBuffer(buffer.handle, BLOCKING, 0, size, from)) }
    }

    pub fn read_buffer(&self, buffer: &MemObject, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (size, to) = (bytes.len(), bytes.as_mut_ptr().cast());
        // SAFETY: as above.
        unsafe { enqueue!(self, clEnqueueReadBuffer(buffer.handle, BLOCKING, offset, size, to)) }
    }

    /// `object` was made from `image`.
    pub fn write_image(&self, object: &MemObject, image: &Image, bytes: &[u8]) -> Result<()> {
        let (sides, from) = (region(image, bytes)?, bytes.as_ptr().cast());
        let (image, start, sides) = (object.handle, ORIGIN.as_ptr(), sides.as_ptr());
        // SAFETY: as above.
        unsafe { enqueue!(self, clEnqueueWriteImage(image, BLOCKING, start, sides, 0, 0, from)) }
    }

    pub fn read_image(&self, object: &MemObject, image: &Image, bytes: &mut [u8]) -> Result<()> {
        let (sides, to) = (region(image, bytes)?, bytes.as_mut_ptr().cast());
        let (image, start, sides) = (object.handle, ORIGIN.as_ptr(), sides.as_ptr());
        // SAFETY: as above.
        unsafe { enqueue!(self, clEnqueueReadImage(image, BLOCKING, start, sides, 0, 0, to)) }
    }

    pub fn write_block(&self, block: &Block, bytes: &[u8]) -> Result<()> {
        let (to, from) = (block.part(0, bytes.len())?, bytes.as_ptr().cast());
        // SAFETY: as above.
        unsafe { enqueue!(self, clEnqueueSVMMemcpy(BLOCKING, to, from, bytes.len())) }
    }

    pub fn read_block(&self, block: &Block, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (from, to) = (block.part(offset, bytes.len())?, bytes.as_mut_ptr().cast());
        // SAFETY: as above.
        unsafe { enqueue!(self, clEnqueueSVMMemcpy(BLOCKING, to, from, bytes.len())) }
    }
}

impl MemObject {
    pub fn part(&self, origin: usize, size: usize) -> Result<Self> {
        let region = [origin, size];
        // SAFETY: our own buffer, and a `cl_buffer_region`.
        unsafe {
            create!(
                self.cl,
                clCreateSubBuffer(
                    self.handle,
                    CL_MEM_READ_WRITE,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    region.as_ptr().cast()
                ),
                clReleaseMemObject
            )
        }
    }
}
