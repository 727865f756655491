//! The platforms: those started so far, and the final list that programs see.

#![forbid(unsafe_code)]

use ocl_loader_api::*;
use ocl_loader_discovery::{Platform, keep};
use once_cell::race::OnceRef;

/// An append-only linked list, because a driver that is starting may call us and read it.
type List = OnceRef<'static, Link>;

struct Link {
    /// A copy of the platform's handle, which lets an export search the list in its spare registers.
    id: cl_platform_id,
    platform: &'static Platform,
    next: List,
}

/// What programs see once the drivers have been started, ordered and filtered.
struct FinalList {
    visible: List,
    default: cl_platform_id,
}

static STARTED: List = List::new();
static FINAL: OnceRef<FinalList> = OnceRef::new();

#[inline(always)]
fn links(mut list: &'static List) -> impl Iterator<Item = &'static Link> {
    core::iter::from_fn(move || list.get().inspect(|link| list = &link.next))
}

fn appender(mut end: &'static List) -> impl FnMut(&'static Platform) {
    // A child that was forked during start-up runs it again, and finds its parent's links in place.
    move |platform| loop {
        let id = platform.id();
        let link = end.get_or_init(|| keep(Link { id, platform, next: List::new() }));
        end = &link.next;
        if link.id == id {
            break;
        }
    }
}

/// Every platform that has been started, hidden ones included, in loading order.
#[inline(always)]
pub fn started() -> impl Iterator<Item = &'static Platform> {
    links(&STARTED).map(|link| link.platform)
}

/// Returns a function that appends a platform to [`started`].
pub fn appender_to_started() -> impl FnMut(&'static Platform) {
    appender(&STARTED)
}

/// The platform with this handle, if it is one of ours. The handle is never dereferenced.
#[inline(always)]
pub fn find(id: cl_platform_id) -> Option<&'static Platform> {
    links(&STARTED).find(|link| link.id == id).map(|link| link.platform)
}

/// Sets the final list, and the index of the default platform in it.
pub fn publish(visible: &[&'static Platform], default: Option<usize>) {
    let default = default
        .and_then(|index| visible.get(index))
        .map_or(cl_platform_id::NULL, |platform| platform.id());
    let list = keep(FinalList { visible: List::new(), default });
    visible.iter().copied().for_each(appender(&list.visible));
    FINAL.get_or_init(|| list);
}

/// What programs see. During start-up, that is what is known so far.
#[inline(always)]
pub fn visible() -> impl Iterator<Item = &'static Platform> {
    links(FINAL.get().map_or(&STARTED, |list| &list.visible)).map(|link| link.platform)
}

/// Turns NULL into the default platform, if there is one.
#[inline(always)]
pub fn or_default(id: cl_platform_id) -> cl_platform_id {
    if id != cl_platform_id::NULL {
        return id;
    }
    match FINAL.get() {
        Some(list) => list.default,
        None => started().next().map_or(id, |platform| platform.id()),
    }
}
