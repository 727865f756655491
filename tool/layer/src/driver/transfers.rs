//! Reads and writes of our own, which go into the program's queues and never block.

use super::{Block, Live, Owned};
use crate::call::next;
use ocl_loader_model::Region;
use ocl_loader_model::api::*;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

/// Memory on a device. Regions count from its first byte.
pub enum Store {
    Buffer(Owned<cl_mem>),
    Block(Block),
}

/// Bytes that a device is yet to deliver. Unless they are seen to have come, they are never freed.
pub struct Reading {
    bytes: ManuallyDrop<Vec<u8>>,
}

impl Reading {
    /// # Safety
    /// The read has ended, with success or without.
    pub unsafe fn into_bytes(self) -> Vec<u8> {
        ManuallyDrop::into_inner(self.bytes)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    ToHost,
    ToDevice,
}

impl Live<'_, cl_command_queue> {
    /// Enqueues a read of one or two rows, which follow each other in the result.
    pub fn read(
        self,
        store: &Store,
        region: Region,
        after: Option<Live<cl_event>>,
    ) -> Option<(Reading, Owned<cl_event>)> {
        let mut bytes = ManuallyDrop::new(vec![0; region.bytes() as usize]);
        // SAFETY: room for the region, which stays until the read is known to have ended.
        let event = unsafe {
            self.transfer(Direction::ToHost, store, region, bytes.as_mut_ptr(), after, true)
        }?;
        Some((Reading { bytes }, event?))
    }

    /// Enqueues a write. The inner option has the event, if one is wanted.
    pub fn write(
        self,
        store: &Store,
        region: Region,
        bytes: &'static [u8],
        wants_event: bool,
    ) -> Option<Option<Owned<cl_event>>> {
        assert_eq!(region.bytes(), bytes.len() as u64);
        // SAFETY: bytes that last for ever, and that the driver only reads.
        unsafe {
            self.transfer(
                Direction::ToDevice,
                store,
                region,
                bytes.as_ptr().cast_mut(),
                None,
                wants_event,
            )
        }
    }

    pub fn flush(self) {
        // SAFETY: a live queue.
        unsafe { next().clFlush(self.0) };
    }

    /// # Safety
    /// `host` has the region's bytes without gaps, until the command has ended.
    unsafe fn transfer(
        self,
        direction: Direction,
        store: &Store,
        region: Region,
        host: *mut u8,
        after: Option<Live<cl_event>>,
        wants_event: bool,
    ) -> Option<Option<Owned<cl_event>>> {
        let mut event = cl_event::NULL;
        let event_ret = if wants_event { &raw mut event } else { null_mut() };
        let wait_list = |event: &Option<Live<cl_event>>| {
            event.as_ref().map_or((0, null()), |event| (1, &raw const event.0))
        };
        let (queue, width) = (self.0, region.size[0] as usize);
        // SAFETY: live objects, and the caller's promise. The driver checks a region against a
        // buffer, and we check it against a block. Each new event is ours.
        unsafe {
            match store {
                Store::Buffer(buffer) => {
                    let (origin, size) =
                        ([region.start as usize, 0, 0], region.size.map(|side| side as usize));
                    let (origin, zero, size, pitch) =
                        (origin.as_ptr(), [0; 3], size.as_ptr(), region.pitches[0] as usize);
                    let ((count, waits), start, host) =
                        (wait_list(&after), region.start as usize, host.cast());
                    let status = match (direction, region.is_linear()) {
                        (Direction::ToHost, true) => next().clEnqueueReadBuffer(
                            queue, buffer.0, 0, start, width, host, count, waits, event_ret,
                        ),
                        (Direction::ToHost, false) => next().clEnqueueReadBufferRect(
                            queue,
                            buffer.0,
                            0,
                            origin,
                            zero.as_ptr(),
                            size,
                            pitch,
                            0,
                            0,
                            0,
                            host,
                            count,
                            waits,
                            event_ret,
                        ),
                        (Direction::ToDevice, _) => next().clEnqueueWriteBufferRect(
                            queue,
                            buffer.0,
                            0,
                            origin,
                            zero.as_ptr(),
                            size,
                            pitch,
                            0,
                            0,
                            0,
                            host,
                            count,
                            waits,
                            event_ret,
                        ),
                    };
                    (status == CL_SUCCESS).then(|| Owned::new(event))
                }
                Store::Block(block) => {
                    assert!(region.end() <= block.size);
                    let mut previous = None::<Owned<cl_event>>;
                    for (index, row) in region.rows().enumerate() {
                        let (device, host) = (
                            (block.start + row.start) as usize as *mut c_void,
                            host.add(index * width).cast(),
                        );
                        let (to, from) = if direction == Direction::ToHost {
                            (host, device)
                        } else {
                            (device, host)
                        };
                        // Each row waits for the one before, so that one event stands for all.
                        let after = previous.as_ref().map(Owned::live).or(after);
                        let (count, waits) = wait_list(&after);
                        let status = match block.unified {
                            Some(functions) => {
                                (functions.copy)(queue, 0, to, from, width, count, waits, event_ret)
                            }
                            None => next().clEnqueueSVMMemcpy(
                                queue, 0, to, from, width, count, waits, event_ret,
                            ),
                        };
                        (status == CL_SUCCESS).then_some(())?;
                        previous =
                            Owned::new(event_ret.as_ref().copied().unwrap_or(cl_event::NULL));
                    }
                    Some(previous)
                }
            }
        }
    }
}
