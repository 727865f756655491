//! The blocks of SVM or unified memory that a launch can reach: as arguments, through the kernel's
//! list of blocks, or through pointers that are stored in other arguments and blocks.

use super::Plan;
use crate::driver::Piece;
use ocl_loader_capture::format::{Storage, Value};
use ocl_loader_model::api::*;
use ocl_loader_model::{ObjectId, State};
use std::ops::Range;

pub struct Block {
    pub id: ObjectId,
    range: Range<u64>,
    pub is_unified: bool,
    unwritten: Vec<Range<u64>>,
    /// Its index in the launch's memory, once it is there.
    memory: Option<usize>,
}

/// All blocks in the kernel's context, in the order of their addresses.
pub fn in_context_of(state: &State, kernel: ObjectId) -> Vec<Block> {
    let (objects, context) = (&state.objects, state.objects.ancestor(kernel, Kind::Context));
    let block = |id| {
        let (object, region) = (objects.get(id)?, objects.memory(id)?.region);
        let (range, is_unified) = (region.start..region.end(), object.handle.kind == Kind::Usm);
        let unwritten = state.unwritten(id, range.clone());
        (object.parent == context).then_some(Block {
            id,
            range,
            is_unified,
            unwritten,
            memory: None,
        })
    };
    objects.held_blocks().filter_map(block).collect()
}

impl Plan {
    /// The value of an argument that is this pointer. `None` if it leads into no block.
    pub(super) fn add_pointer(&mut self, argument: usize, address: u64) -> Option<Value> {
        let block = self.block_at(address)?;
        let Range { start, end } = self.blocks[block].range;
        let memory = self.add_block(block, Some(argument));
        Some(Value::Memory { memory, offset: address - start, size: end - address })
    }

    /// The index of the block that this address is in, or just past.
    #[inline]
    fn block_at(&self, address: u64) -> Option<usize> {
        let index =
            self.blocks.partition_point(|block| block.range.start <= address).checked_sub(1)?;
        (address <= self.blocks[index].range.end).then_some(index)
    }

    /// Gives its index in the launch's memory.
    fn add_block(&mut self, index: usize, argument: Option<usize>) -> usize {
        let Block { ref range, is_unified, ref unwritten, memory, .. } = self.blocks[index];
        if let Some(memory) = memory {
            return memory;
        }
        // SAFETY: the model knows the block as held, and a program keeps what its launch can reach
        // until that has ended. A free waits for reads that come later than that.
        let pieces = unsafe {
            Piece::of_block(
                range.start,
                range.end - range.start,
                self.unified_copy.filter(|_| is_unified),
            )
        };
        let memory = self.add_memory(
            argument,
            Storage::Shared { address: range.start },
            pieces,
            unwritten.clone(),
        );
        *self.blocks[index].memory.insert(memory)
    }

    pub(super) fn add_blocks(&mut self, is_wanted: impl Fn(&Block) -> bool) {
        for index in 0..self.blocks.len() {
            if is_wanted(&self.blocks[index]) {
                self.add_block(index, None);
            }
        }
    }

    /// Adds each block that a word in these bytes leads into.
    pub fn follow_pointers(&mut self, bytes: &[u8]) {
        let Some((first, last)) = self.blocks.first().zip(self.blocks.last()) else { return };
        let span = first.range.start..=last.range.end;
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
