//! Reads and writes of our own, which go into the program's queues and never block.

use super::staging::{Slot, Staging};
use super::{Block, HostPages, Live, Owned};
use crate::call::next;
use ocl_loader_model::Region;
use ocl_loader_model::api::*;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// Memory on a device. Regions count from its first byte.
pub enum Store {
    Buffer(Owned<cl_mem>),
    Block(Block),
    /// Each transfer gets a buffer of its own over these. One that lasted would keep its last event,
    /// and so add to the queue's count of references.
    Pages(Arc<HostPages>),
}

/// Bytes that a device is yet to deliver. Unless they are seen to have come, they are never freed.
pub struct Reading {
    room: ManuallyDrop<Room>,
}

enum Room {
    Heap(Vec<u8>),
    /// With the number of bytes.
    Pinned(Slot, usize),
}

impl Reading {
    /// # Safety
    /// The read has ended, with success or without.
    pub unsafe fn into_bytes(self) -> Vec<u8> {
        match ManuallyDrop::into_inner(self.room) {
            Room::Heap(bytes) => bytes,
            Room::Pinned(slot, size) => {
                // SAFETY: the slot has so many bytes, and the driver has done with them.
                unsafe { std::slice::from_raw_parts(slot.start(), size) }.to_vec()
            }
        }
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
        staging: Option<&Arc<Staging>>,
    ) -> Option<(Reading, Owned<cl_event>)> {
        let size = region.bytes() as usize;
        let slot = staging.and_then(|staging| staging.take(self, size));
        let mut room = ManuallyDrop::new(
            slot.map_or_else(|| Room::Heap(vec![0; size]), |slot| Room::Pinned(slot, size)),
        );
        let start = match &mut *room {
            Room::Heap(bytes) => bytes.as_mut_ptr(),
            Room::Pinned(slot, _) => slot.start(),
        };
        // SAFETY: room for the region, which stays until the read is known to have ended.
        let event = unsafe { self.transfer(Direction::ToHost, store, region, start, after, true) }?;
        Some((Reading { room }, event?))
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
        let over_pages = match store {
            Store::Pages(pages) => Some(Store::Buffer(self.context()?.new_buffer_in(
                CL_MEM_READ_WRITE,
                pages,
                0..region.end() as usize,
            )?)),
            _ => None,
        };
        let store = over_pages.as_ref().unwrap_or(store);
        // A rectangle would be one command, but NVIDIA wants room for a whole pitch after its last row.
        let (queue, width, mut previous) =
            (self.0, region.size[0] as usize, None::<Owned<cl_event>>);
        for (index, row) in region.rows().enumerate() {
            let mut event = cl_event::NULL;
            let event_ret = if wants_event { &raw mut event } else { null_mut() };
            // Each row waits for the one before, so that one event stands for all.
            let awaited = previous.as_ref().map(Owned::live).or(after).map(Live::handle);
            let (count, waits) =
                awaited.as_ref().map_or((0, null()), |event| (1, &raw const *event));
            // SAFETY: live objects, and the caller's promise. The driver checks a row against a buffer,
            // and we check it against a block. The new event is ours.
            unsafe {
                let (offset, host) = (row.start as usize, host.add(index * width).cast());
                let status = match (store, direction) {
                    (Store::Buffer(buffer), Direction::ToHost) => next().clEnqueueReadBuffer(
                        queue, buffer.0, 0, offset, width, host, count, waits, event_ret,
                    ),
                    (Store::Buffer(buffer), Direction::ToDevice) => next().clEnqueueWriteBuffer(
                        queue, buffer.0, 0, offset, width, host, count, waits, event_ret,
                    ),
                    (Store::Pages(_), _) => unreachable!("a buffer has taken their place"),
                    (Store::Block(block), _) => {
                        assert!(row.end <= block.size);
                        let device = (block.start + row.start) as usize as *mut c_void;
                        let (to, from) = if direction == Direction::ToHost {
                            (host, device)
                        } else {
                            (device, host)
                        };
                        match block.unified {
                            Some(functions) => {
                                (functions.copy)(queue, 0, to, from, width, count, waits, event_ret)
                            }
                            None => next().clEnqueueSVMMemcpy(
                                queue, 0, to, from, width, count, waits, event_ret,
                            ),
                        }
                    }
                };
                (status == CL_SUCCESS).then_some(())?;
                previous = Owned::new(event);
            }
        }
        Some(previous)
    }
}
