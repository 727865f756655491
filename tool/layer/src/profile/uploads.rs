//! Notices when a program uploads the same bytes again.
//!
//! Reading every upload whole would cost as much as the upload. So a few samples find the likely
//! repeats, and the whole is compared for the first of those, and then ever more rarely.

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

/// The uploads from one site that have the same size and the same samples.
#[derive(Clone, Copy, Default)]
struct Alike {
    count: u64,
    /// The hash of the whole, from the second on.
    whole: Option<u64>,
    /// They have turned out to differ between the samples.
    differ: bool,
}

#[derive(Default)]
pub struct Uploads(FxHashMap<(Site, u64), Alike>);

/// The host's memory that the call sends to a device, if that is one piece and not tiny.
#[inline]
fn uploaded(call: &Intercepted) -> Option<Region> {
    let region = match &call.effect {
        Effect::Create(Creation::Buffer { flags, size, host_ptr, .. })
            if flags & CL_MEM_COPY_HOST_PTR != 0 =>
        {
            Region::linear(host_ptr.0, *size)
        }
        Effect::Enqueue(Command { work: Work::Transfer(transfer), .. }) => {
            let from @ Place { storage: Storage::Pointer(start), .. } = transfer.from? else {
                return None;
            };
            (transfer.image().is_some() || transfer.bytes(1) >= TINY_BYTES).then_some(())?;
            process::with(|process| {
                let state = &process.state;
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
    let key = (site, hash_samples(call, region)?);
    let earlier = process::with(|process| {
        let known = &mut process.profile.uploads.0;
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        let alike = known.entry(key).or_default();
        std::mem::replace(alike, Alike { count: alike.count + 1, ..*alike })
    })
    .filter(|earlier| earlier.count > 0 && !earlier.differ)?;
    let whole = if earlier.count.is_power_of_two() {
        Some(hash_whole(call, region)?)
    } else {
        earlier.whole
    };
    process::with(|process| {
        let alike = process.profile.uploads.0.entry(key).or_default();
        (alike.whole, alike.differ) = (whole, earlier.whole.is_some_and(|it| Some(it) != whole));
        if earlier.whole.is_some() && !alike.differ {
            // The second upload counts now too, as the third has shown it to be a repeat.
            let count = if earlier.count == 2 { 2 } else { 1 };
            process.outbox.send(
                call.function,
                &RepeatedUpload { bytes: region.bytes(), site: site.0, count },
            );
        }
    })
}
