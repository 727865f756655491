//! Lines that pass between the tool and its child in shared memory. Unlike a pipe, that survives a
//! driver that closes every descriptor, and a daemon that a driver starts cannot hold it open.

use anyhow::Result;
use memmap2::MmapRaw;
use ocl_loader_process::sharing::nameless_file;
use serde::{Serialize, de::DeserializeOwned};
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Only the pages that are written take memory.
const SIZE: usize = 32 << 20;
const HEADER: usize = size_of::<AtomicUsize>();

/// The length of the text, and then the text. One side writes at a time.
pub struct Journal {
    memory: MmapRaw,
    read: usize,
}

impl Journal {
    /// Also gives the file that the other side opens.
    pub fn create() -> Result<(Self, File)> {
        let file = nameless_file()?;
        file.set_len(SIZE as u64)?;
        Ok((Self::open(&file)?, file))
    }

    pub fn open(file: &File) -> Result<Self> {
        let memory = MmapRaw::map_raw(file)?;
        anyhow::ensure!(memory.len() == SIZE, "this is no probe's input");
        Ok(Self { memory, read: 0 })
    }

    fn length(&self) -> &AtomicUsize {
        // SAFETY: the mapping starts with this, and lives as long as `self`.
        unsafe { AtomicUsize::from_ptr(self.memory.as_mut_ptr().cast()) }
    }

    /// What does not fit is dropped.
    pub fn write(&self, item: &impl Serialize) {
        let line = serde_json::to_string(item).unwrap_or_default() + "\n";
        let start = self.length().load(Ordering::Relaxed);
        if start.saturating_add(line.len()) <= SIZE - HEADER {
            // SAFETY: within the mapping, and past all that a reader looks at.
            unsafe {
                self.memory.as_mut_ptr().add(HEADER + start).copy_from(line.as_ptr(), line.len())
            };
            self.length().store(start + line.len(), Ordering::Release);
        }
    }

    /// The lines of this type that have come since the last call.
    pub fn take<T: DeserializeOwned>(&mut self) -> Vec<T> {
        let end = self.length().load(Ordering::Acquire).clamp(self.read, SIZE - HEADER);
        let start = std::mem::replace(&mut self.read, end);
        // SAFETY: within the mapping, and written for good.
        let text = unsafe {
            std::slice::from_raw_parts(self.memory.as_ptr().add(HEADER + start), end - start)
        };
        text.split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}
