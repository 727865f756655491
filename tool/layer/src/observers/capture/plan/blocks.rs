//! The blocks of SVM or unified memory that a launch can reach: as arguments, through the kernel's
//! list of blocks, or through pointers that are stored in other arguments and blocks.

use super::snapshot::Block;
use super::{Home, Plan};
use crate::driver::Piece;
use ocl_loader_capture::format::{Storage, Value};
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use std::ops::Range;

impl Plan {
    /// The value of an argument that is this pointer. `None` if it leads into no block.
    pub(super) fn add_pointer(&mut self, argument: usize, address: u64) -> Option<Value> {
        let block = self.block_at(address)?;
        let Range { start, end } = self.blocks[block].0.range;
        let memory = self.add_block(block, Some(argument));
        self.launch.arguments[argument].is_read_only = self.blocks[block].0.is_read_only;
        Some(Value::Memory { memory, offset: address - start, size: end - address })
    }

    /// The index of the block that this address is in, or just past.
    #[inline]
    fn block_at(&self, address: u64) -> Option<usize> {
        let index = self
            .blocks
            .partition_point(|(block, _)| block.range.start <= address)
            .checked_sub(1)?;
        if address <= self.blocks[index].0.range.end { Some(index) } else { None }
    }

    /// Gives its index in the launch's memory.
    fn add_block(&mut self, index: usize, argument: Option<usize>) -> usize {
        let (Block { id, ref range, ref unwritten, memory, .. }, copy) = self.blocks[index];
        if let Some(memory) = memory {
            return memory;
        }
        // SAFETY: the model knows the block as held, and a program keeps what its launch can reach
        // until that has ended.
        let pieces = unsafe { Piece::of_block(range.start, range.end - range.start, copy) };
        let memory = self.add_memory(
            argument,
            Storage::Shared { address: range.start },
            Home { owner: id, start: range.start },
            pieces,
            unwritten.clone(),
        );
        *self.blocks[index].0.memory.insert(memory)
    }

    pub(super) fn add_listed_blocks(&mut self, listed: &[ObjectId]) {
        for index in 0..self.blocks.len() {
            if listed.contains(&self.blocks[index].0.id) {
                self.add_block(index, None);
            }
        }
    }

    /// Adds each block that a word in these bytes leads into.
    pub fn follow_pointers(&mut self, bytes: &[u8]) {
        let Some((first, last)) = self.blocks.first().zip(self.blocks.last()) else { return };
        let span = first.0.range.start..=last.0.range.end;
        let words = bytes
            .chunks_exact(POINTER_SIZE)
            .map(|word| usize::from_ne_bytes(word.try_into().unwrap_or_default()) as u64);
        for address in words.filter(|address| span.contains(address)) {
            if let Some(block) = self.block_at(address) {
                self.add_block(block, None);
            }
        }
    }
}
