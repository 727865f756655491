//! The layer's own commands: they read memory for guards and captures, and write a guard's pattern.

use super::{Live, Owned, Unowned, next};
use ocl_loader_model::api::*;
use ocl_loader_process::inside::without_cancellation;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

/// So much is read at a time. It then is still in the processor's cache when a capture writes it
/// out.
const PIECE_SIZE: u64 = 4 << 20;
const BLOCKING: cl_bool = 1;
const NOT_BLOCKING: cl_bool = 0;

/// Some bytes on a device.
#[derive(Clone, Copy)]
pub struct Piece {
    place: Place,
    size: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Buffer { buffer: cl_mem, offset: usize },
    Image { image: cl_mem, origin: [usize; 3], region: [usize; 3] },
    Block { address: usize, copy: BlockCopy },
}

/// The driver's function that copies to and from one kind of block.
#[derive(Clone, Copy)]
pub struct BlockCopy(signature::clEnqueueSVMMemcpy);

/// The start and the size of each piece of a range.
fn split(start: u64, length: u64, step: u64) -> impl Iterator<Item = (usize, usize)> {
    (0..length)
        .step_by(step as usize)
        .map(move |at| ((start + at) as usize, step.min(length - at) as usize))
}

impl Piece {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn of_buffer(buffer: Unowned<cl_mem>, offset: u64, length: u64) -> Vec<Self> {
        let piece =
            |(offset, size)| Self { place: Place::Buffer { buffer: buffer.0, offset }, size };
        split(offset, length, PIECE_SIZE).map(piece).collect()
    }

    /// Whole rows, slice by slice.
    ///
    /// # Safety
    /// The size of a pixel is the image's.
    pub unsafe fn of_image(
        image: Unowned<cl_mem>,
        [width, height, depth]: [u64; 3],
        pixel_size: u64,
    ) -> Option<Vec<Self>> {
        let row = pixel_size.checked_mul(width)?;
        let rows = PIECE_SIZE.checked_div(row)?.max(1);
        let mut pieces = Vec::new();
        for z in 0..depth as usize {
            for (y, rows) in split(0, height, rows) {
                let (origin, region) = ([0, y, z], [width as usize, rows, 1]);
                let place = Place::Image { image: image.0, origin, region };
                pieces.push(Self { place, size: rows * row as usize });
            }
        }
        Some(pieces)
    }

    /// # Safety
    /// The range is in a block of the kind that `copy` is for, which stays while the pieces are used.
    pub unsafe fn of_block(address: u64, length: u64, copy: BlockCopy) -> Vec<Self> {
        let piece = |(address, size)| Self { place: Place::Block { address, copy }, size };
        split(address, length, PIECE_SIZE).map(piece).collect()
    }
}

/// Makes a call that enqueues a command, and gives its event.
///
/// # Safety
/// What the call leaves in the place that it is given is a new reference, or NULL.
unsafe fn with_event<'a>(
    call: impl FnOnce(*mut cl_event) -> cl_int,
) -> Result<Owned<'a, cl_event>, ErrorCode> {
    let mut event = cl_event::NULL;
    ErrorCode::check(call(&mut event))?;
    // SAFETY: the caller's promise.
    unsafe { Owned::new(event) }.ok_or(ErrorCode(CL_INVALID_EVENT))
}

impl<'a> Live<'a, cl_command_queue> {
    /// Another queue on the same device, in which nothing of the program's can be in the way.
    pub fn sibling(self) -> Option<Owned<'a, cl_command_queue>> {
        let (context, device) = (self.context()?.0, self.device()?.0);
        // SAFETY: live objects. The new reference is ours.
        unsafe { Owned::new(next().clCreateCommandQueue(context, device, 0, null_mut())) }
    }

    pub fn flush(self) {
        // SAFETY: a live queue.
        unsafe { next().clFlush(self.0) };
    }

    pub fn block_copy(self, kind: Kind) -> Option<BlockCopy> {
        let function = match kind {
            Kind::Usm => self.device()?.platform()?.function(Function::clEnqueueMemcpyINTEL)?,
            _ => next()[Slot::clEnqueueSVMMemcpy]?,
        };
        // SAFETY: the two functions have one signature.
        Some(BlockCopy(unsafe { function.cast() }))
    }

    /// A buffer of ours in this queue's context.
    fn new_buffer(
        self,
        size: usize,
        content: Option<&[u8]>,
    ) -> Result<Owned<'a, cl_mem>, ErrorCode> {
        let context = self.context().ok_or(ErrorCode(CL_INVALID_CONTEXT))?.0;
        let (flags, start) = match content {
            Some(bytes) => (CL_MEM_COPY_HOST_PTR, bytes[..size].as_ptr().cast_mut().cast()),
            None => (CL_MEM_READ_WRITE, null_mut()),
        };
        // SAFETY: a live context, and as many bytes as are copied. The new reference is ours.
        let buffer =
            unsafe { Owned::new(next().clCreateBuffer(context, flags, size, start, null_mut())) };
        buffer.ok_or(ErrorCode(CL_MEM_OBJECT_ALLOCATION_FAILURE))
    }

    /// Whether the object's flags forbid the host this access. A copy on the device is still allowed.
    fn forbids(self, object: cl_mem, flag: u64) -> bool {
        let flags = Live::<cl_mem>(object, PhantomData).flags();
        flags.is_none_or(|flags| flags & (CL_MEM_HOST_NO_ACCESS | flag) != 0)
    }

    /// Waits for the bytes, so this is for a queue of our own.
    pub fn read<'b>(self, piece: &Piece, room: &'b mut Vec<u8>) -> Result<&'b [u8], ErrorCode> {
        room.resize(room.len().max(piece.size), 0);
        let (queue, size, to) = (self.0, piece.size, room.as_mut_ptr().cast());
        let (waits, event) = (null(), null_mut());
        let is_hidden = |object| self.forbids(object, CL_MEM_HOST_WRITE_ONLY);
        // SAFETY: live objects, and room for the piece, which the last command waits to fill.
        let status = unsafe {
            let read = |buffer, offset| {
                next()
                    .clEnqueueReadBuffer(queue, buffer, BLOCKING, offset, size, to, 0, waits, event)
            };
            match piece.place {
                Place::Buffer { buffer, offset } if is_hidden(buffer) => {
                    let copy = self.new_buffer(size, None)?;
                    ErrorCode::check(next().clEnqueueCopyBuffer(
                        queue, buffer, copy.0, offset, 0, size, 0, waits, event,
                    ))?;
                    read(copy.0, 0)
                }
                Place::Buffer { buffer, offset } => read(buffer, offset),
                Place::Image { image, origin, region } => {
                    let (origin, region) = (origin.as_ptr(), region.as_ptr());
                    if is_hidden(image) {
                        let copy = self.new_buffer(size, None)?;
                        ErrorCode::check(next().clEnqueueCopyImageToBuffer(
                            queue, image, copy.0, origin, region, 0, 0, waits, event,
                        ))?;
                        read(copy.0, 0)
                    } else {
                        next().clEnqueueReadImage(
                            queue, image, BLOCKING, origin, region, 0, 0, to, 0, waits, event,
                        )
                    }
                }
                Place::Block { address, copy } => {
                    copy.0(queue, BLOCKING, to, address as *const c_void, size, 0, waits, event)
                }
            }
        };
        ErrorCode::check(status)?;
        Ok(&room[..size])
    }

    /// Enqueues a write to a buffer or a block, and does not wait for it.
    pub fn write(
        self,
        piece: &Piece,
        bytes: &'static [u8],
    ) -> Result<Owned<'a, cl_event>, ErrorCode> {
        let (queue, size, from) = (self.0, piece.size, bytes[..piece.size].as_ptr().cast());
        // SAFETY: live objects, and bytes that last for ever.
        unsafe {
            match piece.place {
                Place::Buffer { buffer, offset } if self.forbids(buffer, CL_MEM_HOST_READ_ONLY) => {
                    let copy = self.new_buffer(size, Some(bytes))?;
                    with_event(|event| {
                        next().clEnqueueCopyBuffer(
                            queue,
                            copy.0,
                            buffer,
                            0,
                            offset,
                            size,
                            0,
                            null(),
                            event,
                        )
                    })
                }
                Place::Buffer { buffer, offset } => with_event(|event| {
                    next().clEnqueueWriteBuffer(
                        queue,
                        buffer,
                        NOT_BLOCKING,
                        offset,
                        size,
                        from,
                        0,
                        null(),
                        event,
                    )
                }),
                Place::Block { address, copy } => with_event(|event| {
                    copy.0(
                        queue,
                        NOT_BLOCKING,
                        address as *mut c_void,
                        from,
                        size,
                        0,
                        null(),
                        event,
                    )
                }),
                Place::Image { .. } => Err(ErrorCode(CL_INVALID_MEM_OBJECT)),
            }
        }
    }

    /// Enqueues a tiny command that ends when one with this wait list could start. A marker would not
    /// do: with an empty list it waits for all of an out-of-order queue.
    ///
    /// # Safety
    /// The list is one that the program is passing to the driver.
    pub unsafe fn enqueue_probe(
        self,
        waits: ocl_loader_model::List,
    ) -> Result<Owned<'a, cl_event>, ErrorCode> {
        static BYTE: u8 = 0;
        let (buffer, from) = (self.new_buffer(1, None)?, (&raw const BYTE).cast());
        let (count, waits) = (waits.count as cl_uint, waits.start.0 as usize as *const cl_event);
        // SAFETY: live objects, a byte that lasts for ever, and the caller's promise.
        unsafe {
            with_event(|event| {
                next().clEnqueueWriteBuffer(
                    self.0,
                    buffer.0,
                    NOT_BLOCKING,
                    0,
                    1,
                    from,
                    count,
                    waits,
                    event,
                )
            })
        }
    }

    /// # Safety
    /// The list is one that the program is passing to the driver.
    pub unsafe fn enqueue_marker(
        self,
        waits: ocl_loader_model::List,
    ) -> Result<Owned<'a, cl_event>, ErrorCode> {
        let (count, waits) = (waits.count as cl_uint, waits.start.0 as usize as *const cl_event);
        // SAFETY: a live queue, and the caller's promise.
        unsafe {
            with_event(|event| next().clEnqueueMarkerWithWaitList(self.0, count, waits, event))
        }
    }
}

impl Live<'_, cl_event> {
    pub fn wait(self) {
        // SAFETY: a list of one live event.
        unsafe { next().clWaitForEvents(1, &self.0) };
    }

    /// `None` if its command has not ended within this time. It polls, since OpenCL's own wait has
    /// no time-out.
    pub fn outcome_within(self, timeout: Duration) -> Option<Result<(), ErrorCode>> {
        let began = Instant::now();
        loop {
            match self.status().unwrap_or(CL_INVALID_EVENT) {
                status @ ..=0 => return Some(ErrorCode::check(status)),
                _ if began.elapsed() >= timeout => return None,
                _ => without_cancellation(|| {
                    std::thread::sleep((began.elapsed() / 8).min(Duration::from_millis(5)))
                }),
            }
        }
    }

    /// Has the driver call a function of ours when the command has ended. False if it refuses.
    ///
    /// # Safety
    /// The function can take that data, on any thread.
    pub unsafe fn call_at_end(self, function: EventCallback, data: *mut c_void) -> bool {
        // SAFETY: a live event, and the caller's promise. The layer is never unloaded.
        unsafe {
            next().clSetEventCallback(self.0, CL_COMPLETE as cl_int, function, data) == CL_SUCCESS
        }
    }
}
