//! What a context allows in the way of guards, found out by trying.

#![forbid(unsafe_code)]

use super::padded::{Layout, NARROW, WIDE};
use crate::call::Intercepted;
use crate::driver::{
    HostPages, Live, Owned, PrivateQueue, Staging, UnifiedFunctions, parse_version,
};
use crate::process;
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_wire::Unguarded;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};

/// How the program's buffer comes to lie inside the whole memory that has the guards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// It uses pages that we have allocated, which a CPU works in directly. This is the better way, since
    /// some drivers cannot do with a sub-buffer all that they can with a buffer.
    SharedPages,
    SubBuffer,
    /// The last resort: the program has the whole buffer, which has no guard in front.
    Lengthened,
}

#[derive(Default)]
pub struct Context {
    /// `None` with OpenCL 1.0, or with several devices, where the driver may move the two buffers apart.
    limits: Option<Limits>,
    nesting: OnceLock<Option<Nesting>>,
    /// How many references to the context our sub-buffer adds, once that has been seen.
    pub(super) extra_references: OnceLock<u32>,
    staging: Mutex<Weak<Staging>>,
    unified: OnceLock<Option<UnifiedFunctions>>,
}

#[derive(Clone, Copy)]
struct Limits {
    alignment: u64,
    largest: u64,
    is_cpu: bool,
}

/// The flags that a driver reports for a buffer, by the flags that it was made with.
/// `None` if it refuses those.
pub type ReportedFlags = FxHashMap<u64, Option<u64>>;

impl Context {
    /// How many references to the context are ours. Each guarded buffer holds this too, as do the map of
    /// contexts and the caller.
    pub fn own_references(self: &Arc<Self>) -> u32 {
        let of_buffers = (Arc::strong_count(self) as u32).saturating_sub(2)
            * self.extra_references.get().unwrap_or(&0);
        let staging = self.staging.lock().ok().and_then(|staging| staging.upgrade());
        of_buffers + staging.map_or(0, |staging| staging.references_to_context())
    }
}

/// The context that a call has as its argument.
pub struct OfCall<'a> {
    pub live: Live<'a, cl_context>,
    pub known: Arc<Context>,
    id: ObjectId,
}

impl<'a> OfCall<'a> {
    pub fn new(call: &'a Intercepted) -> Result<Self, Unguarded> {
        let find = || {
            let live = call.live_argument::<cl_context>()?;
            let (id, known) = process::with(|process| {
                let id = process.state.objects.find_held(live.handle())?;
                Some((id, process.check.guards.contexts.get(&id).map(|(known, _)| known.clone())))
            })??;
            let known = known.or_else(|| {
                let known = Arc::new(Context { limits: limits_of(live), ..Context::default() });
                process::with(|process| {
                    let (contexts, objects) =
                        (&mut process.check.guards.contexts, &process.state.objects);
                    contexts
                        .retain(|id, _| objects.get(*id).is_some_and(|context| context.is_held()));
                    contexts.entry(id).or_insert((known, Default::default())).0.clone()
                })
            })?;
            Some(Self { live, known, id })
        };
        find().ok_or(Unguarded::Refused)
    }

    pub fn layout(&self, size: u64, alignment: u64, has_front: bool) -> Result<Layout, Unguarded> {
        let limits = self.known.limits.ok_or(Unguarded::SeveralDevices)?;
        let alignment =
            Some(alignment.max(limits.alignment).max(1)).filter(|alignment| WIDE % alignment == 0);
        let layout = Layout::new(size, alignment.ok_or(Unguarded::Properties)?, has_front)
            .ok_or(Unguarded::TooMany)?;
        let fits = size > 0 && size.saturating_add(layout.front + layout.back) <= limits.largest;
        fits.then_some(layout).ok_or(Unguarded::TooLarge)
    }

    pub fn nesting(&self) -> Result<Nesting, Unguarded> {
        self.known.limits.ok_or(Unguarded::SeveralDevices)?;
        let find = || {
            // A trial may leave references to its context behind. But a GPU's context is dear.
            let own = self
                .live
                .devices()
                .first()
                .filter(|device| is_cpu(**device))
                .and_then(|device| device.new_context());
            best_nesting(own.as_ref().map_or(self.live, Owned::live))
        };
        self.known.nesting.get_or_init(find).ok_or(Unguarded::Refused)
    }

    /// Some drivers fill in a default, so we ask about a buffer of a few bytes.
    pub fn reported_flags(&self, flags: u64) -> Option<u64> {
        let known = process::with(|process| {
            process.check.guards.contexts.get(&self.id)?.1.get(&flags).copied()
        });
        known.flatten().unwrap_or_else(|| {
            let content = (flags & CL_MEM_COPY_HOST_PTR != 0).then_some(&WORD[..]);
            let sample = self.live.new_buffer(flags & !CL_MEM_COPY_HOST_PTR, WORD.len(), content);
            let reported = sample.and_then(|sample| sample.live().flags());
            process::with(|process| {
                process.check.guards.contexts.get_mut(&self.id)?.1.insert(flags, reported)
            });
            reported
        })
    }

    pub fn is_cpu(&self) -> bool {
        self.known.limits.is_some_and(|limits| limits.is_cpu)
    }

    /// `None` for a CPU, to which all memory is alike.
    pub fn staging(&self) -> Option<Arc<Staging>> {
        let mut known = self.known.staging.lock().ok().filter(|_| !self.is_cpu())?;
        let staging = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&staging);
        Some(staging)
    }

    pub fn unified_functions(&self) -> Option<UnifiedFunctions> {
        *self
            .known
            .unified
            .get_or_init(|| self.live.devices().first()?.platform()?.unified_functions())
    }
}

const WORD: [u8; 4] = *b"word";

fn is_cpu(device: Live<cl_device_id>) -> bool {
    device.kind().is_some_and(|kind| kind & CL_DEVICE_TYPE_CPU != 0)
}

fn limits_of(context: Live<cl_context>) -> Option<Limits> {
    let [device] = <[_; 1]>::try_from(context.devices()).ok()?;
    // Sub-buffers and destructor callbacks came with 1.1.
    (device.platform_version()? >= (1, 1)).then_some(())?;
    Some(Limits {
        alignment: u64::from(device.alignment_in_bits()?) / 8,
        largest: device.largest_allocation()?,
        is_cpu: is_cpu(device),
    })
}

/// Whether what is written to one buffer shows in another that was made over the same pages.
fn try_shared_pages(context: Live<cl_context>, queue: &PrivateQueue) -> Option<Owned<cl_mem>> {
    is_cpu(*context.devices().first()?).then_some(())?;
    let (start, size) = (NARROW as usize, 3 * NARROW as usize + 1);
    let mut pages = HostPages::new(size, start)?;
    pages.write(0, &vec![0; size]);
    let pages = Arc::new(pages);
    let whole = context.new_buffer_in(CL_MEM_READ_WRITE, &pages, 0..size)?;
    let inner = context.new_buffer_in(CL_MEM_READ_WRITE, &pages, start..2 * start + 1)?;
    // By then, a driver that works on copies has made both.
    queue.read_word(whole.live(), start)?;
    queue.write(inner.live(), 0, &WORD)?;
    (queue.read_word(whole.live(), start)? == WORD).then_some(inner)
}

fn try_sub_buffer(context: Live<cl_context>) -> Option<Owned<cl_mem>> {
    let content = [&[0; WIDE as usize][..], &WORD, &[0; WIDE as usize]].concat();
    let whole = context.new_buffer(CL_MEM_READ_WRITE, content.len(), Some(&content))?;
    whole.live().new_sub_buffer(CL_MEM_READ_WRITE, WIDE as usize, WIDE as usize)
}

/// Each trial gives a buffer that starts with [`WORD`]. An image over it must work, if one over a plain
/// buffer does: that is what drivers get wrong.
fn best_nesting(context: Live<cl_context>) -> Option<Nesting> {
    let (device, queue) = (*context.devices().first()?, context.new_queue()?);
    // PoCL's images work in shared pages, and must not be tried: in 3.1, one over a buffer keeps its
    // context for ever, which upsets the count of the compiler that all contexts share.
    let version = device.platform()?.version_text()?;
    let pocl = version.split_once("PoCL").and_then(|(_, release)| parse_version(release));
    if pocl.is_some() && try_shared_pages(context, &queue).is_some() {
        return Some(Nesting::SharedPages);
    }
    // PoCL 7.1 crashes or hangs when a sub-buffer is released while a command still has it.
    if pocl >= Some((7, 0)) {
        return Some(Nesting::Lengthened);
    }
    let has_images = device.platform_version()? >= (1, 2) && device.image_support()? != 0;
    let shows_word = |buffer: Owned<cl_mem>| {
        has_images
            && context
                .new_pixel_over(buffer.live())
                .and_then(|image| queue.read_pixel(image.live()))
                == Some(WORD)
    };
    let must_show =
        context.new_buffer(CL_MEM_READ_WRITE, WORD.len(), Some(&WORD)).is_some_and(shows_word);
    let works =
        |trial: Option<Owned<cl_mem>>| trial.is_some_and(|buffer| !must_show || shows_word(buffer));
    if works(try_shared_pages(context, &queue)) {
        return Some(Nesting::SharedPages);
    }
    Some(if works(try_sub_buffer(context)) { Nesting::SubBuffer } else { Nesting::Lengthened })
}
