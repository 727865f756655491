//! Notices when a program uploads the same bytes again.
//!
//! Reading every upload whole would cost as much as the upload. So a few samples find the likely
//! repeats, and only those are compared whole, until their site has had enough to make the point.
//! Nothing counts that was not compared, so the count is a lower bound.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Creation, Place, Storage, Work};
use ocl_loader_model::{Effect, ProgramMemory, Region, Site};
use ocl_loader_wire::record::{RepeatedUpload, TINY_BYTES};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use std::hash::{BuildHasher, Hasher};

const MOST_REMEMBERED: usize = 1 << 12;
/// A site is left alone after so many repeats.
const MOST_REPEATS: u32 = 32;
/// Uploads with the same samples are left alone once they have differed so often.
const MOST_DIFFERENCES: u32 = 3;

/// The uploads from one site that have the same size and the same samples.
#[derive(Default)]
struct Alike {
    /// The hash of the whole of the last one, from the second on.
    whole: Option<u64>,
    differences: u32,
}

#[derive(Default)]
pub struct Uploads {
    alike: FxHashMap<(Site, u64), Alike>,
    repeats: FxHashMap<Site, u32>,
    // With either of these, the bytes of an upload may arrive only after it has been enqueued.
    pub pending_downloads: u64,
    pub has_user_event: bool,
}

impl Uploads {
    /// Notes an upload, and says whether it is worth comparing whole.
    fn is_likely_repeat(&mut self, site: Site, samples: u64) -> bool {
        if self.repeats.get(&site).is_some_and(|repeats| *repeats >= MOST_REPEATS) {
            return false;
        }
        if self.alike.len() > MOST_REMEMBERED {
            self.alike.clear();
        }
        let earlier = self.alike.get(&(site, samples)).map(|alike| alike.differences);
        self.alike.entry((site, samples)).or_default();
        earlier.is_some_and(|differences| differences < MOST_DIFFERENCES)
    }

    fn is_repeat(&mut self, site: Site, samples: u64, whole: u64) -> bool {
        let alike = self.alike.entry((site, samples)).or_default();
        let Some(earlier) = alike.whole.replace(whole) else { return false };
        if earlier == whole {
            *self.repeats.entry(site).or_default() += 1;
        } else {
            alike.differences += 1;
        }
        earlier == whole
    }
}

/// Whether the command may write to the host's memory after its call has returned.
#[inline]
pub fn is_download(command: &Command) -> bool {
    let writes_to_host = match command.work {
        Work::Transfer(transfer) => {
            matches!(transfer.to, Some(Place { storage: Storage::Pointer(_), .. }))
        }
        Work::Map { .. } | Work::NativeKernel => true,
        _ => false,
    };
    writes_to_host && !command.is_blocking
}

/// The host's memory that the call sends to a device, if that is one piece and not tiny.
#[inline]
fn uploaded(call: &Intercepted) -> Option<Region> {
    let region = match &call.effect {
        Effect::Create(Creation::Buffer { flags, size, host_ptr, .. })
            if flags & CL_MEM_COPY_HOST_PTR != 0 =>
        {
            Region::linear(host_ptr.0, *size)
        }
        Effect::Enqueue(Command { work: Work::Transfer(transfer), is_blocking, .. }) => {
            let from @ Place { storage: Storage::Pointer(start), .. } = transfer.from? else {
                return None;
            };
            (transfer.image().is_some() || transfer.bytes(1) >= TINY_BYTES).then_some(())?;
            process::with(|process| {
                let (state, uploads) = (&process.state, &process.profile.uploads);
                let may_change = uploads.pending_downloads > 0 || uploads.has_user_event;
                (*is_blocking || !may_change).then_some(())?;
                let is_shared = state.objects.block_at(start.0).is_some_and(|block| {
                    state.objects.get(block).is_some_and(|block| block.is_held())
                });
                (!is_shared).then(|| transfer.region(&from, state.pixel_size(transfer)))
            })??
        }
        _ => return None,
    };
    Some(region).filter(|region| region.is_linear() && region.bytes() >= TINY_BYTES)
}

fn hash_samples(call: &Intercepted, region: Region) -> Option<u64> {
    const SAMPLE: usize = 64;
    let (mut hasher, last) =
        (FxHasher::with_seed(region.bytes() as usize), region.bytes() - SAMPLE as u64);
    for offset in [0, last / 3, last / 2, last] {
        hasher.write(&call.memory.read::<[u8; SAMPLE]>(Pointer(region.start).offset(offset))?);
    }
    Some(hasher.finish())
}

fn hash_whole(call: &Intercepted, region: Region) -> Option<u64> {
    let length = usize::try_from(region.bytes()).ok()?;
    call.memory.with_bytes(Pointer(region.start), length, |bytes| FxBuildHasher.hash_one(bytes))
}

/// To be called after any call that has succeeded.
#[inline]
pub fn note(call: &Intercepted, site: Site) -> Option<()> {
    let region = uploaded(call)?;
    let samples = hash_samples(call, region)?;
    process::with(|process| process.profile.uploads.is_likely_repeat(site, samples))?
        .then_some(())?;
    let whole = hash_whole(call, region)?;
    process::with(|process| {
        if process.profile.uploads.is_repeat(site, samples, whole) {
            let repeat = RepeatedUpload { bytes: region.bytes(), site: site.0.into() };
            process.outbox.send(call.function, &repeat);
        }
    })
}
