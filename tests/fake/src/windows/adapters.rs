//! The graphics kernel and DXGI.
//!
//! - `adapters=NAME:HOW|...`: each names `NAME.dll`. `HOW` is `multi` for a list of strings, `empty`,
//!   `absent` for no value, `failed` for a bad outcome, or `fickle` for an error on the second try.
//! - `listing=grows` is too small once, and `listing=fails` always.
//! - `dxgi=INDEX|...` is DXGI's order of those. Without it, there is no factory.

use super::{DRIVER_VALUE, in_bed, items, text_at, wide};
use crate::actions::say;
use crate::config::{get, has};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

const INVALID_PARAMETER: u32 = 0xC000_000D;
const TOO_SMALL: u32 = 0xC000_0023;
const NO_SUCH_NAME: u32 = 0xC000_0034;
const NOT_FOUND: u32 = 0x887A_0002;
const FIRST_HANDLE: u32 = 0x4000_0000;

/// The low halves are the same, so that a loader must look at both.
fn luid(index: usize) -> [u32; 2] {
    [7, index as u32]
}

/// With `trace`, it prints how many handles and objects are open when the last has been closed.
fn count_open(change: isize) {
    static OPEN: AtomicIsize = AtomicIsize::new(0);
    if OPEN.fetch_add(change, Relaxed) + change == 0 && has("trace") {
        say("all closed");
    }
}

#[repr(C)]
struct Listing {
    count: u32,
    adapters: *mut [u32; 5],
}

#[unsafe(no_mangle)]
unsafe extern "system" fn D3DKMTEnumAdapters2(listing: &mut Listing) -> u32 {
    static HAS_GROWN: AtomicBool = AtomicBool::new(false);
    let count = items("adapters").len();
    match get("listing") {
        // The real one gives a bound, and not the count.
        _ if listing.adapters.is_null() => {
            listing.count = if count == 0 { 0 } else { count as u32 + 3 }
        }
        Some("fails") => return INVALID_PARAMETER,
        Some("grows") if !HAS_GROWN.swap(true, Relaxed) => return TOO_SMALL,
        _ => {
            assert!(listing.count as usize >= count);
            for index in 0..count {
                let [low, high] = luid(index);
                listing.adapters.add(index).write([FIRST_HANDLE + index as u32, low, high, 1, 0]);
            }
            listing.count = count as u32;
            count_open(count as isize);
        }
    }
    0
}

#[repr(C)]
struct Request {
    adapter: u32,
    kind: u32,
    buffer: *mut u8,
    size: u32,
}

#[unsafe(no_mangle)]
unsafe extern "system" fn D3DKMTQueryAdapterInfo(request: &Request) -> u32 {
    let field = |offset| &mut *request.buffer.add(offset).cast::<u32>();
    assert!(request.kind == 48 && request.size >= 552 && request.buffer.cast::<u64>().is_aligned());
    assert_eq!([*field(0), *field(4), *field(532)], [1, 1, 0]);
    let adapter = &items("adapters")[(request.adapter - FIRST_HANDLE) as usize];
    let (library, how) =
        (in_bed(&format!("{}.dll", adapter[0])), adapter.get(1).copied().unwrap_or(""));
    let (kind, text) = match how {
        "multi" => (7, format!("{library}\0other.dll\0")),
        "empty" => (1, String::new()),
        _ => (1, library),
    };
    if how == "absent" || text_at(request.buffer.add(8).cast()) != DRIVER_VALUE {
        return NO_SUCH_NAME;
    } else if *field(528) != kind || (how == "fickle" && request.size > 552) {
        return INVALID_PARAMETER;
    }
    let text = wide(&text);
    let fits = size_of_val(&*text) <= request.size as usize - 544;
    (*field(536), *field(540)) =
        (size_of_val(&*text) as u32, if how == "failed" { 2 } else { (!fits).into() });
    if fits {
        request.buffer.add(544).cast::<u16>().copy_from(text.as_ptr(), text.len());
    }
    0
}

#[unsafe(no_mangle)]
extern "system" fn D3DKMTCloseAdapter(adapter: &u32) -> u32 {
    assert!(((adapter - FIRST_HANDLE) as usize) < items("adapters").len());
    count_open(-1);
    0
}

/// The Khronos loader takes this for the sign of a recent Windows.
#[unsafe(no_mangle)]
extern "system" fn D3DKMTSubmitPresentBltToHwQueue(_: usize) {}

#[repr(C)]
struct Object {
    methods: Box<[usize; 9]>,
    index: usize,
}

/// A COM object with `Release`, and with `method` in the slot `place` of its table.
fn new_object(place: usize, method: *const (), index: usize) -> *mut Object {
    let mut methods = Box::new([0; 9]);
    (methods[2], methods[place]) = (release as *const () as usize, method as usize);
    count_open(1);
    Box::into_raw(Box::new(Object { methods, index }))
}

extern "system" fn release(_: Box<Object>) -> u32 {
    count_open(-1);
    0
}

unsafe extern "system" fn describe(adapter: &Object, description: *mut u8) -> u32 {
    let offset = 272 + 3 * size_of::<usize>();
    description.write_bytes(0xEE, offset);
    description.add(offset).cast::<[u32; 2]>().write(luid(adapter.index));
    0
}

unsafe extern "system" fn enumerate(_: &Object, place: u32, adapter: *mut *mut Object) -> u32 {
    let Some(item) = items("dxgi").into_iter().nth(place as usize) else { return NOT_FOUND };
    adapter.write(new_object(8, describe as _, item[0].parse().unwrap()));
    0
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CreateDXGIFactory(
    interface: &[u32; 4],
    factory: *mut *mut Object,
) -> u32 {
    assert_eq!(*interface, [0x7B71_66EC, 0x44AE_21C7, 0xAEC9_1AB2, 0x69E3_1A32]);
    if !has("dxgi") {
        return NOT_FOUND;
    }
    factory.write(new_object(7, enumerate as _, 0));
    0
}
