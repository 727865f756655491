//! Pinned memory of the host for our reads to land in. NVIDIA takes fifteen times as long over a small
//! read into any other memory.

use super::{Live, Owned};
use crate::call::next;
use ocl_loader_model::api::*;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

const SLOT_SIZE: usize = 32 << 10;
const SLOTS_IN_CHUNK: usize = 32;

/// A mapped buffer, and the queue of ours that has mapped it.
struct Chunk {
    buffer: Owned<cl_mem>,
    queue: cl_command_queue,
    start: usize,
    /// How many references to the context the two hold.
    references: u32,
}

/// For one context. It grows as more reads are under way at once.
#[derive(Default)]
pub struct Staging {
    chunks: Mutex<Vec<Chunk>>,
    /// The addresses of the slots that no read has.
    free: Mutex<Vec<usize>>,
}

pub struct Slot {
    staging: Arc<Staging>,
    start: usize,
}

impl Chunk {
    fn new(context: Live<cl_context>) -> Option<Self> {
        let (size, before) = (SLOTS_IN_CHUNK * SLOT_SIZE, context.reference_count()?);
        let buffer = context.new_buffer(CL_MEM_ALLOC_HOST_PTR, size, None)?;
        let queue = context.new_queue()?.into_handle();
        // SAFETY: live objects of ours, and the buffer's own size.
        let start = unsafe {
            next().clEnqueueMapBuffer(
                queue,
                buffer.0,
                1,
                CL_MAP_READ | CL_MAP_WRITE,
                0,
                size,
                0,
                null(),
                null_mut(),
                null_mut(),
            )
        };
        let references = context.reference_count().unwrap_or(0).saturating_sub(before).min(2);
        Some(Self { buffer, queue, start: start.expose_provenance(), references })
            .filter(|chunk| chunk.start != 0)
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the queue and the mapping are ours, and no slot is in use.
        unsafe {
            if self.start != 0 {
                next().clEnqueueUnmapMemObject(
                    self.queue,
                    self.buffer.0,
                    self.start as *mut c_void,
                    0,
                    null(),
                    null_mut(),
                );
            }
            next().clReleaseCommandQueue(self.queue);
        }
    }
}

impl Staging {
    /// `queue` is one of its context.
    pub(super) fn take(
        self: &Arc<Self>,
        queue: Live<cl_command_queue>,
        size: usize,
    ) -> Option<Slot> {
        (size <= SLOT_SIZE).then_some(())?;
        let free = self.free.lock().ok()?.pop();
        let start = free.or_else(|| {
            let chunk = Chunk::new(queue.context()?)?;
            let start = chunk.start;
            self.chunks.lock().ok()?.push(chunk);
            self.free
                .lock()
                .ok()?
                .extend((1..SLOTS_IN_CHUNK).map(|index| start + index * SLOT_SIZE));
            Some(start)
        })?;
        Some(Slot { staging: self.clone(), start })
    }

    pub fn references_to_context(&self) -> u32 {
        self.chunks.lock().map_or(0, |chunks| chunks.iter().map(|chunk| chunk.references).sum())
    }
}

impl Slot {
    pub(super) fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.staging.free.lock().map(|mut free| free.push(self.start));
    }
}
