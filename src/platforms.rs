//! The platforms: those started so far, and the final list that programs see.
//! Both are written once and never freed, so readers take no lock.

use ocl_loader_api::*;
use ocl_loader_discovery::{Platform, os};
use once_cell::race::OnceRef;

#[derive(Clone, Copy)]
struct Listing {
    visible: &'static [&'static Platform],
    default: Option<usize>,
}

static LISTING: OnceRef<Listing> = OnceRef::new();

/// A list that can grow while a driver that is starting reads it.
struct Link {
    platform: &'static Platform,
    next: OnceRef<'static, Link>,
}

static FIRST: OnceRef<Link> = OnceRef::new();

fn links() -> impl Iterator<Item = &'static Link> {
    core::iter::successors(FIRST.get(), |link| link.next.get())
}

/// Every platform that has been started, hidden ones included, in loading order.
pub fn started() -> impl Iterator<Item = &'static Platform> {
    links().map(|link| link.platform)
}

pub fn find(id: cl_platform_id) -> Option<&'static Platform> {
    started().find(|platform| platform.id == id)
}

pub fn add(platform: &'static Platform) {
    // A forked child that starts over meets its parent's platforms again.
    if find(platform.id).is_none() {
        let end = links().last().map_or(&FIRST, |last| &last.next);
        end.get_or_init(|| os::keep(Link { platform, next: OnceRef::new() }));
    }
}

pub fn publish(visible: &[&'static Platform], default: Option<usize>) {
    LISTING.get_or_init(|| os::keep(Listing { visible: os::keep_all(visible), default }));
}

/// What programs see. During start-up, that is what is known so far.
#[inline]
pub fn visible() -> impl Iterator<Item = &'static Platform> {
    let listing = LISTING.get();
    let so_far = listing.is_none().then(started).into_iter().flatten();
    listing.map_or(&[][..], |listing| listing.visible).iter().copied().chain(so_far)
}

/// Turns NULL into the default platform, if there is one.
pub fn or_default(id: cl_platform_id) -> cl_platform_id {
    if id != cl_platform_id::NULL {
        return id;
    }
    let index = LISTING.get().map_or(Some(0), |listing| listing.default);
    index.and_then(|index| visible().nth(index)).map_or(id, |platform| platform.id)
}

/// `clGetPlatformIDs`.
///
/// # Safety
/// The arguments meet the contract of that function.
pub unsafe fn list(room: cl_uint, list: *mut cl_platform_id, count_ret: *mut cl_uint) -> cl_int {
    let ids = visible().map(|platform| platform.id);
    // SAFETY: the caller's promise.
    unsafe { answer_list(ids, CL_PLATFORM_NOT_FOUND_KHR, room, list, count_ret) }
}
