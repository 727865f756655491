//! The commands that bring a piece to the host, and the ways to learn that they have ended.

use super::{Origin, PIECE_SIZE, Piece};
use crate::call::next;
use crate::driver::{Live, Owned};
use ocl_loader_model::api::*;
use ocl_loader_process::inside::without_cancellation;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

/// The buffer through which hidden pieces are read. Each read that uses it must come after the one
/// before.
#[derive(Default)]
pub struct Bounce(Option<Owned<cl_mem>>);

impl Bounce {
    fn with_room(&mut self, queue: Live<cl_command_queue>, size: usize) -> Option<cl_mem> {
        let has_room = |buffer: &Owned<cl_mem>| buffer.live().size() >= Some(size as u64);
        if !self.0.as_ref().is_some_and(has_room) {
            let size = size.max(PIECE_SIZE as usize);
            self.0 = queue.context()?.new_buffer(CL_MEM_READ_WRITE, size, None);
        }
        Some(self.0.as_ref()?.0)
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
    ErrorCode::check(call(&mut event))?;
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
        bounce: &mut Bounce,
        after: Option<Live<cl_event>>,
    ) -> Result<Owned<cl_event>, ErrorCode> {
        /// Enqueues a command that waits for one event, or for none.
        macro_rules! command {
            ($after:expr, $function:expr, $($argument:expr),*) => {{
                let after: Option<cl_event> = $after.map(Live::handle);
                let (count, waits) = after.as_ref().map_or((0, null()), |event| (1, &raw const *event));
                enqueue(|event| $function(next(), self.0, $($argument,)* count, waits, event))
            }};
        }
        const NOT_BLOCKING: cl_bool = 0;
        let (size, to) = (piece.size, to.cast::<c_void>());
        let no_room = ErrorCode(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        let via =
            piece.is_hidden.then(|| bounce.with_room(self, size).ok_or(no_room)).transpose()?;
        // SAFETY: live objects, and the caller's promise. A piece knows its own size.
        unsafe {
            let event = match (&piece.origin, via) {
                (Origin::Buffer { object, offset }, None) => {
                    command!(
                        after,
                        Table::clEnqueueReadBuffer,
                        object.0,
                        NOT_BLOCKING,
                        *offset,
                        size,
                        to
                    )
                }
                (Origin::Buffer { object, offset }, Some(via)) => {
                    command!(after, Table::clEnqueueCopyBuffer, object.0, via, *offset, 0, size)
                }
                (Origin::Image { object, origin, region }, via) => {
                    let (image, origin, region) = (object.0, origin.as_ptr(), region.as_ptr());
                    let (read, copy) =
                        (Table::clEnqueueReadImage, Table::clEnqueueCopyImageToBuffer);
                    match via {
                        None => {
                            command!(after, read, image, NOT_BLOCKING, origin, region, 0, 0, to)
                        }
                        Some(via) => command!(after, copy, image, via, origin, region, 0),
                    }
                }
                (&Origin::Block { address, copy }, _) => {
                    let copy = copy.or(next()[Slot::clEnqueueSVMMemcpy]);
                    // The functions for SVM and for unified memory have one signature.
                    let copy: signature::clEnqueueSVMMemcpy =
                        copy.ok_or(ErrorCode(CL_INVALID_OPERATION))?.cast();
                    let from = address as *const c_void;
                    let copy = |_, queue, count, waits, event| {
                        copy(queue, NOT_BLOCKING, to, from, size, count, waits, event)
                    };
                    command!(after, copy,)
                }
            }?;
            let Some(via) = via else { return Ok(event) };
            command!(Some(event.live()), Table::clEnqueueReadBuffer, via, NOT_BLOCKING, 0, size, to)
        }
    }

    /// Waits, so this is for a queue of our own.
    pub fn read_now<'a>(
        self,
        piece: &Piece,
        room: &'a mut Vec<u8>,
        bounce: &mut Bounce,
    ) -> Result<&'a [u8], ErrorCode> {
        room.resize(room.len().max(piece.size), 0);
        // SAFETY: there is room, and the read has ended before that can go.
        unsafe {
            let event = self.enqueue_read(piece, room.as_mut_ptr(), bounce, None)?;
            ErrorCode::check(next().clWaitForEvents(1, &event.0))?;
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
                status @ ..=0 => return Some(ErrorCode::check(status)),
                _ if began.elapsed() >= patience => return None,
                _ => without_cancellation(|| {
                    std::thread::sleep((began.elapsed() / 8).min(Duration::from_millis(5)))
                }),
            }
        }
    }

    /// Does this once the command has succeeded, on any thread. If the command fails, or the driver
    /// takes no callback, it is never done.
    pub fn on_success<F: FnOnce() + Send + 'static>(self, work: F) {
        unsafe extern "system" fn on_end<F: FnOnce()>(
            _: cl_event,
            status: cl_int,
            work: *mut c_void,
        ) {
            if status == CL_COMPLETE as cl_int {
                // SAFETY: the box that was made for this one callback.
                (unsafe { Box::from_raw(work.cast::<F>()) })();
            }
        }
        let work = Box::into_raw(Box::new(work)).cast();
        // SAFETY: a live event. The layer is never unloaded.
        unsafe {
            next().clSetEventCallback(self.0, CL_COMPLETE as cl_int, Some(on_end::<F>), work)
        };
    }
}
