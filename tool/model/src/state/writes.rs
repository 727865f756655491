//! Which bytes have never been written. A kernel counts as writing all the memory that it gets, since
//! some write to read-only buffers too, and drivers let them.

use super::{Intent, State};
use crate::api::*;
use crate::effect::{Creation, Sharing, Work};
use crate::{Call, ObjectId, Unwritten};
use std::ops::Range;

/// The memory that commands may have written without our knowing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum UnseenWrites {
    #[default]
    None,
    Blocks,
    All,
}

impl State {
    /// Marks new memory as unwritten, unless it has its content from somewhere or the host can
    /// write to it without a call.
    pub(super) fn note_new_memory(&mut self, call: &Call, creation: Creation) -> Option<()> {
        let (kind, is_blank) = match creation {
            Creation::Buffer { host_ptr, properties, .. } => {
                (Kind::Mem, host_ptr.is_null() && properties.is_null())
            }
            Creation::Block {
                sharing: sharing @ (Sharing::CoarseGrained | Sharing::DeviceOnly),
                ..
            } => (sharing.kind(), true),
            // Properties may give it the memory of another API.
            Creation::Image { host_ptr, .. } => (
                Kind::Mem,
                host_ptr.is_null() && call.function != Function::clCreateImageWithProperties,
            ),
            _ => return None,
        };
        // An image of a buffer may write to bytes of that buffer which we cannot work out.
        let id = self.objects.find(AnyHandle { kind, address: call.result })?;
        let owner = self.objects.memory(id)?.owner.unwrap_or(id);
        let memory = self.objects.details_mut(owner)?.memory_mut()?;
        let all = memory.region.start..memory.region.end();
        memory.unwritten =
            if is_blank && owner == id { Unwritten::new(all) } else { Unwritten::default() };
        Some(())
    }

    #[inline]
    pub(super) fn note_writes(&mut self, work: &Work, intent: &Intent) {
        if intent.reaches_further {
            let unseen = if matches!(work, Work::Launch(_)) {
                UnseenWrites::Blocks
            } else {
                UnseenWrites::All
            };
            self.unseen_writes = self.unseen_writes.max(unseen);
        }
        for access in intent.accesses.iter().filter(|it| it.is_write || it.argument.is_some()) {
            let owner =
                access.owner.and_then(|owner| self.objects.details_mut(owner)?.memory_mut());
            if let Some(owner) = owner {
                owner.unwritten.write(access.region.start..access.region.end());
            }
        }
    }

    /// The bytes in this part of an owner that certainly nothing has written, from the part's start.
    pub fn unwritten(&self, owner: ObjectId, part: Range<u64>) -> Vec<Range<u64>> {
        let is_followed = |memory: &&crate::details::Memory| {
            let reach =
                if memory.sharing.is_some() { UnseenWrites::Blocks } else { UnseenWrites::All };
            self.unseen_writes < reach && !self.objects.has_unseen_functions
        };
        let memory = self.objects.memory(owner).filter(is_followed);
        memory.map(|memory| memory.unwritten.within(part)).unwrap_or_default()
    }
}
