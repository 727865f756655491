//! Reads all kinds of memory for a capture: now, later, or from inside a command buffer.

use super::{Live, Owned};
use crate::call::{invoke, next};
use crate::memory::pointer_to;
use ocl_loader_model::api::*;
use ocl_loader_process::inside::without_cancellation;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// So much is read at a time, which a processor's cache still holds when it is written out.
const PIECE: u64 = 4 << 20;

/// Some bytes on a device.
#[derive(Clone)]
pub struct Piece {
    origin: Origin,
    size: usize,
    /// Whether its flags forbid the host to read it. A copy may still be read.
    is_hidden: bool,
}

#[derive(Clone)]
enum Origin {
    Buffer {
        object: Arc<Owned<cl_mem>>,
        offset: usize,
    },
    Image {
        object: Arc<Owned<cl_mem>>,
        origin: [usize; 3],
        region: [usize; 3],
    },
    /// With the function that copies unified memory, unless it is SVM.
    Block {
        address: usize,
        copy: Option<FunctionPointer>,
    },
}

fn check(status: cl_int) -> Result<(), ErrorCode> {
    ErrorCode::check(status)
}

/// The start and the size of each piece of a range.
fn split(start: u64, length: u64, step: u64) -> impl Iterator<Item = (usize, usize)> {
    (0..length)
        .step_by(step as usize)
        .map(move |at| ((start + at) as usize, step.min(length - at) as usize))
}

fn is_hidden(object: &Owned<cl_mem>) -> bool {
    object
        .live()
        .flags()
        .is_none_or(|flags| flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0)
}

impl Piece {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn of_buffer(object: Arc<Owned<cl_mem>>, offset: u64, length: u64) -> Vec<Self> {
        let is_hidden = is_hidden(&object);
        let piece = |(offset, size)| Self {
            origin: Origin::Buffer { object: object.clone(), offset },
            size,
            is_hidden,
        };
        split(offset, length, PIECE).map(piece).collect()
    }

    /// Whole rows, slice by slice.
    pub fn of_image(
        object: Arc<Owned<cl_mem>>,
        [width, height, depth]: [u64; 3],
    ) -> Option<Vec<Self>> {
        let (row, is_hidden) =
            (object.live().pixel_size()?.checked_mul(width)?, is_hidden(&object));
        let rows = PIECE.checked_div(row)?.max(1);
        let places = (0..depth as usize)
            .flat_map(|z| split(0, height, rows).map(move |(y, rows)| (z, y, rows)));
        let piece = |(z, y, rows)| Self {
            origin: Origin::Image {
                object: object.clone(),
                origin: [0, y, z],
                region: [width as usize, rows, 1],
            },
            size: rows * row as usize,
            is_hidden,
        };
        Some(places.map(piece).collect())
    }

    /// # Safety
    /// The range is in a block that stays while the pieces are read. `copy` is the driver's
    /// `clEnqueueMemcpyINTEL` if that is unified memory.
    pub unsafe fn of_block(address: u64, length: u64, copy: Option<FunctionPointer>) -> Vec<Self> {
        let piece = |(address, size)| Self {
            origin: Origin::Block { address, copy },
            size,
            is_hidden: false,
        };
        split(address, length, PIECE).map(piece).collect()
    }

    fn in_new_buffer(context: Live<cl_context>, size: usize) -> Result<(Self, cl_mem), ErrorCode> {
        let object = context.new_buffer(CL_MEM_READ_WRITE, size, None);
        let object = Arc::new(object.ok_or(ErrorCode(CL_MEM_OBJECT_ALLOCATION_FAILURE))?);
        let handle = object.0;
        Ok((Self { origin: Origin::Buffer { object, offset: 0 }, size, is_hidden: false }, handle))
    }
}

/// Makes a call that enqueues a command, and gives its event.
///
/// # Safety
/// What it leaves in the place that it is given is a new reference, or NULL.
unsafe fn enqueue(
    call: impl FnOnce(*mut cl_event) -> cl_int,
) -> Result<Owned<cl_event>, ErrorCode> {
    let mut event = cl_event::NULL;
    check(call(&mut event))?;
    // SAFETY: the caller's promise.
    unsafe { Owned::new(event) }.ok_or(ErrorCode(CL_INVALID_EVENT))
}

impl Live<'_, cl_command_queue> {
    /// Another queue on the same device, in which nothing of the program's can be in the way.
    pub fn sibling(self) -> Option<Owned<cl_command_queue>> {
        // SAFETY: live objects. The new reference is ours.
        unsafe {
            Owned::new(next().clCreateCommandQueue(
                self.context()?.0,
                self.device()?.0,
                0,
                null_mut(),
            ))
        }
    }

    /// Enqueues the write of a 1 to a new byte, which ends when a command with this wait list could
    /// start. A marker would not do: with an empty list it waits for all of an out-of-order queue.
    ///
    /// # Safety
    /// The list has live events, or is one that the program is passing to the driver.
    pub unsafe fn enqueue_probe(
        self,
        count: cl_uint,
        waits: Pointer,
    ) -> Result<(Piece, Owned<cl_event>), ErrorCode> {
        static ONE: u8 = 1;
        let (byte, buffer) =
            Piece::in_new_buffer(self.context().ok_or(ErrorCode(CL_INVALID_CONTEXT))?, 1)?;
        let (from, waits) = ((&raw const ONE).cast(), waits.0 as usize as *const cl_event);
        // SAFETY: live objects, a byte that lasts for ever, and the caller's promise.
        let event = unsafe {
            enqueue(|event| {
                next().clEnqueueWriteBuffer(self.0, buffer, 0, 0, 1, from, count, waits, event)
            })
        }?;
        Ok((byte, event))
    }

    /// # Safety
    /// `to` has room for the piece until the read has ended.
    pub unsafe fn enqueue_read(
        self,
        piece: &Piece,
        to: *mut u8,
        after: Option<Live<cl_event>>,
    ) -> Result<Owned<cl_event>, ErrorCode> {
        let (count, waits) = after.as_ref().map_or((0, null()), |event| (1, &raw const event.0));
        let (cl, queue, size) = (next(), self.0, piece.size);
        let context = || self.context().ok_or(ErrorCode(CL_INVALID_CONTEXT));
        let (copy, target) =
            piece.is_hidden.then(|| Piece::in_new_buffer(context()?, size)).transpose()?.unzip();
        // SAFETY: live objects, and the caller's promise. A piece knows its own size.
        unsafe {
            let event = enqueue(|event| match (&piece.origin, target) {
                (Origin::Buffer { object, offset }, None) => cl.clEnqueueReadBuffer(
                    queue,
                    object.0,
                    0,
                    *offset,
                    size,
                    to.cast(),
                    count,
                    waits,
                    event,
                ),
                (Origin::Buffer { object, offset }, Some(target)) => cl.clEnqueueCopyBuffer(
                    queue, object.0, target, *offset, 0, size, count, waits, event,
                ),
                (Origin::Image { object, origin, region }, None) => cl.clEnqueueReadImage(
                    queue,
                    object.0,
                    0,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    to.cast(),
                    count,
                    waits,
                    event,
                ),
                (Origin::Image { object, origin, region }, Some(target)) => cl
                    .clEnqueueCopyImageToBuffer(
                        queue,
                        object.0,
                        target,
                        origin.as_ptr(),
                        region.as_ptr(),
                        0,
                        count,
                        waits,
                        event,
                    ),
                (&Origin::Block { address, copy }, _) => {
                    match copy.or(cl[Slot::clEnqueueSVMMemcpy]) {
                        // The two functions have one signature.
                        Some(copy) => copy.cast::<signature::clEnqueueSVMMemcpy>()(
                            queue,
                            0,
                            to.cast(),
                            address as *const c_void,
                            size,
                            count,
                            waits,
                            event,
                        ),
                        None => CL_INVALID_OPERATION,
                    }
                }
            })?;
            match copy {
                Some(copy) => self.enqueue_read(&copy, to, Some(event.live())),
                None => Ok(event),
            }
        }
    }

    /// Waits, so this is for a queue of our own.
    pub fn read_now<'a>(self, piece: &Piece, room: &'a mut Vec<u8>) -> Result<&'a [u8], ErrorCode> {
        room.resize(room.len().max(piece.size), 0);
        // SAFETY: there is room, and the read has ended before that can go.
        unsafe {
            let event = self.enqueue_read(piece, room.as_mut_ptr(), None)?;
            check(next().clWaitForEvents(1, &event.0))?;
        }
        Ok(&room[..piece.size])
    }
}

impl Live<'_, cl_event> {
    /// `None` if its command has not ended within this time. It polls, since OpenCL's own wait has
    /// no time-out.
    pub fn outcome_within(self, patience: Duration) -> Option<Result<(), ErrorCode>> {
        let began = Instant::now();
        loop {
            match self.status().unwrap_or(CL_INVALID_EVENT) {
                status @ ..=0 => return Some(check(status)),
                _ if began.elapsed() >= patience => return None,
                _ => without_cancellation(|| {
                    std::thread::sleep((began.elapsed() / 8).min(Duration::from_millis(5)))
                }),
            }
        }
    }
}

/// Adds copies to a command buffer that is being recorded, each after the one before.
pub struct Recorder<'a> {
    command_buffer: cl_command_buffer_khr,
    /// As the program passes it, which may be NULL.
    queue: cl_command_queue,
    context: Live<'a, cl_context>,
    platform: Live<'a, cl_platform_id>,
    /// The sync points that the next command must wait for.
    pub waits: Vec<u32>,
}

impl<'a> Recorder<'a> {
    /// # Safety
    /// The program is passing the command buffer and `queue` to a function that records a command.
    pub unsafe fn new(
        command_buffer: cl_command_buffer_khr,
        queue: cl_command_queue,
        runs_on: Live<'a, cl_command_queue>,
        waits: Vec<u32>,
    ) -> Option<Self> {
        Some(Self {
            command_buffer,
            queue,
            context: runs_on.context()?,
            platform: runs_on.device()?.platform()?,
            waits,
        })
    }

    /// Gives the copy, which must be kept for as long as the command buffer is.
    pub fn copy(&mut self, piece: &Piece) -> Result<Piece, ErrorCode> {
        let (command_buffer, queue, size, mut done) =
            (self.command_buffer, self.queue, piece.size as u64, 0_u32);
        let (properties, mutable_handle, sync_point) =
            (Pointer::NULL, Pointer::NULL, pointer_to(&raw mut done));
        let num_sync_points = self.waits.len() as u32;
        let sync_points =
            if self.waits.is_empty() { Pointer::NULL } else { pointer_to(self.waits.as_mut_ptr()) };
        let (copy, arguments) = match piece.origin {
            Origin::Buffer { ref object, offset } => {
                let (copy, dst_buffer) = Piece::in_new_buffer(self.context, piece.size)?;
                (
                    copy,
                    Args::clCommandCopyBufferKHR {
                        command_buffer,
                        queue,
                        properties,
                        src_buffer: object.0,
                        dst_buffer,
                        src_offset: offset as u64,
                        dst_offset: 0,
                        size,
                        num_sync_points,
                        sync_points,
                        sync_point,
                        mutable_handle,
                    },
                )
            }
            Origin::Image { ref object, ref origin, ref region } => {
                let (copy, dst_buffer) = Piece::in_new_buffer(self.context, piece.size)?;
                let [src_origin, region] =
                    [origin, region].map(|sides| pointer_to(sides.as_ptr().cast_mut()));
                (
                    copy,
                    Args::clCommandCopyImageToBufferKHR {
                        command_buffer,
                        queue,
                        properties,
                        src_image: object.0,
                        dst_buffer,
                        src_origin,
                        region,
                        dst_offset: 0,
                        num_sync_points,
                        sync_points,
                        sync_point,
                        mutable_handle,
                    },
                )
            }
            Origin::Block { address, .. } => {
                // Never freed, since a command buffer may still run after its release.
                let dst_ptr = pointer_to(vec![0_u8; piece.size].leak().as_mut_ptr());
                let copy = Piece {
                    origin: Origin::Block { address: dst_ptr.0 as usize, copy: None },
                    ..*piece
                };
                (
                    copy,
                    Args::clCommandSVMMemcpyKHR {
                        command_buffer,
                        queue,
                        properties,
                        dst_ptr,
                        src_ptr: Pointer(address as u64),
                        size,
                        num_sync_points,
                        sync_points,
                        sync_point,
                        mutable_handle,
                    },
                )
            }
        };
        let call = arguments.to_call();
        let target =
            self.platform.function(call.function).ok_or(ErrorCode(CL_INVALID_OPERATION))?;
        // SAFETY: the program's calls are seen only in a version of the extension that has these
        // signatures. The objects are live, and each pointer is to a variable of ours or to a piece.
        check(unsafe { invoke(call.function, target, &call.words) } as cl_int)?;
        self.waits = vec![done];
        Ok(copy)
    }
}
