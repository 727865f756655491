//! Follows memory that a saved launch may have written only in part.
//!
//! The model counts all memory of a launch as written, since it cannot see into a kernel. The replay
//! can, but only after the program has ended. So the tool is told who reads those bytes next: another
//! saved launch, or the host. A launch that is not saved may write anything, and ends the following.

#![forbid(unsafe_code)]

use crate::observer::Seen;
use crate::shared::Shared;
use ocl_loader_capture::format::{Memory, Storage};
use ocl_loader_model::effect::Work;
use ocl_loader_model::hazards::Access;
use ocl_loader_model::{ObjectId, Region, Site, Unwritten};
use ocl_loader_wire::Notice;
use ocl_loader_wire::launches::{Reader, SavedMemory, UnwrittenUse};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::path::Path;

/// A loop that reads memory back need not be heard of each time round.
const MOST_READS: usize = 16;

/// Where an item of a launch's memory lies: in which object, and from which of its bytes on.
#[derive(Clone, Copy)]
pub struct Home {
    pub owner: ObjectId,
    pub start: u64,
}

struct Followed {
    saved: SavedMemory,
    memory: Memory,
    start: u64,
    /// The bytes that nothing has written since the launch, counted in the saved memory.
    untouched: Unwritten,
    reads: usize,
}

#[derive(Default)]
pub struct Following {
    /// By the object that owns the bytes.
    followed: FxHashMap<ObjectId, Followed>,
    /// Where the host has read memory that no command at all had written.
    blank_reads: FxHashSet<Site>,
}

impl Followed {
    /// The access's bytes, counted in the saved memory. `None` unless they are all in one piece.
    fn bytes_of(&self, access: &Access) -> Option<Range<u64>> {
        let region = match self.memory.storage {
            Storage::Image(image) => {
                let ([width, height, _], pixel) = (image.region, image.element()?.size());
                let in_bytes = |[x, y, z]: [u64; 3]| [x.saturating_mul(pixel), y, z];
                let (origin, size) =
                    (in_bytes(access.region.first_pixel()), in_bytes(access.region.size));
                Region::rectangle(origin, size, [width * pixel, width * height * pixel])
            }
            _ => access.region,
        };
        let bytes =
            region.start.saturating_sub(self.start)..region.end().saturating_sub(self.start);
        if region.is_linear() { Some(bytes) } else { None }
    }

    fn used_by(&self, reader: Reader, bytes: Range<u64>) -> Notice {
        let ranges = self.untouched.within(bytes.clone());
        let ranges = ranges.iter().map(|range| range.start + bytes.start..range.end + bytes.start);
        Notice::UnwrittenUse(UnwrittenUse {
            earlier: Some(self.saved.clone()),
            ranges: ranges.collect(),
            reader,
        })
    }
}

/// Whether this hands the bytes to the host. A map for writing is as a rule there to fill them.
fn is_read_back(work: &Work, accesses: &[Access]) -> bool {
    matches!(work, Work::Transfer(_) | Work::Map { .. })
        && accesses.iter().all(|access| access.is_write == access.owner.is_none())
}

impl Following {
    /// Whether a command that is no saved launch needs [`Self::note_command`].
    pub fn is_concerned(&self, work: &Work, accesses: &[Access]) -> bool {
        !self.followed.is_empty() || is_read_back(work, accesses)
    }

    pub fn forget(&mut self, owner: ObjectId) {
        self.followed.remove(&owner);
    }

    /// For a saved launch that the driver has accepted. `memory` has each of its items.
    pub fn note_launch<'a>(
        &mut self,
        folder: &Path,
        memory: impl Iterator<Item = (&'a Memory, Home)>,
        seen: &Seen,
        shared: &mut Shared,
    ) {
        let mut from_now_on = Vec::new();
        for (index, (memory, Home { owner, start })) in memory.enumerate() {
            let saved = SavedMemory { folder: folder.into(), index };
            let earlier = self.followed.get(&owner);
            if let Some(earlier) = earlier {
                let bytes = start.saturating_sub(earlier.start)
                    ..(start + memory.size).saturating_sub(earlier.start);
                let shift = earlier.start as i64 - start as i64;
                shared.outbox.notice(
                    &earlier.used_by(Reader::Launch { memory: saved.clone(), shift }, bytes),
                );
            }
            if earlier.is_some() || !memory.unwritten.is_empty() {
                let (memory, untouched) = (memory.clone(), Unwritten::new(0..memory.size));
                from_now_on.push((owner, Followed { saved, memory, start, untouched, reads: 0 }));
            }
        }
        self.note_command(seen, shared);
        self.followed.extend(from_now_on);
    }

    /// For a command that the driver has accepted.
    pub fn note_command(&mut self, Seen { call, intent, .. }: &Seen, shared: &mut Shared) {
        let Some(work) = call.effect.work() else { return };
        if intent.reaches_further {
            return self.followed.clear();
        }
        // A command that the host holds back may run after others that are yet to come.
        let is_read_back = is_read_back(work, &intent.accesses) && !intent.may_be_held_back;
        for access in &intent.accesses {
            let Some(owner) = access.owner else { continue };
            if is_read_back {
                // Programs map a new buffer in order to fill it, whatever flags they give.
                if matches!(work, Work::Map { .. }) && !self.followed.contains_key(&owner) {
                    continue;
                }
                let notices =
                    self.note_read_back(owner, access, call.site.unwrap_or_default(), shared);
                notices.iter().for_each(|notice| shared.outbox.notice_about(call.function, notice));
            } else if access.is_write || access.argument.is_some() {
                match self.followed.get_mut(&owner) {
                    Some(followed) if access.argument.is_none() => {
                        followed.untouched.write(followed.bytes_of(access).unwrap_or(0..u64::MAX))
                    }
                    _ => self.forget(owner),
                }
            }
        }
    }

    fn note_read_back(
        &mut self,
        owner: ObjectId,
        access: &Access,
        site: Site,
        shared: &Shared,
    ) -> Option<Notice> {
        if let Some(followed) = self.followed.get_mut(&owner) {
            followed.reads += 1;
            let bytes = followed.bytes_of(access)?;
            return if followed.reads <= MOST_READS {
                Some(followed.used_by(Reader::Host { site }, bytes))
            } else {
                None
            };
        }
        let is_image = shared.model.objects.memory(access.object?)?.image.is_some();
        let ranges = shared.model.unwritten(owner, access.region.start..access.region.end());
        if is_image
            || !access.region.is_linear()
            || ranges.is_empty()
            || !self.blank_reads.insert(site)
        {
            return None;
        }
        Some(Notice::UnwrittenUse(UnwrittenUse {
            earlier: None,
            ranges,
            reader: Reader::Host { site },
        }))
    }
}
