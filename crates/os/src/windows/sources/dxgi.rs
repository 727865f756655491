//! DXGI's order of adapters, which has the GPU first that the user prefers for this program.
//!
//! windows-sys has no COM interfaces, so the two that are needed are declared here.

use super::adapters::Driver;
use crate::prelude::*;
use crate::sorted_by;
use crate::windows::SharedLibrary;
use core::ffi::c_void;
use core::ptr::null;
use windows_sys::Win32::Foundation::LUID;
use windows_sys::core::{GUID, HRESULT};

const IID_FACTORY: GUID = GUID::from_u128(0x7B7166EC_21C7_44AE_B21A_C9AE321AE369);

/// `DXGI_ADAPTER_DESC`.
#[repr(C)]
struct Description {
    _name: [u16; 128],
    _ids: [u32; 4],
    _memory: [usize; 3],
    adapter: LUID,
}

/// `IUnknown` and `IDXGIObject`, and then the interface's `Own` methods.
#[repr(C)]
struct Methods<Own> {
    _query_and_add_ref: [usize; 2],
    release: unsafe extern "system" fn(Object<Own>) -> u32,
    _object: [usize; 4],
    own: Own,
}

type Object<Own> = *const *const Methods<Own>;

#[repr(C)]
struct Factory {
    enum_adapters: unsafe extern "system" fn(Object<Self>, u32, *mut Object<Adapter>) -> HRESULT,
}

#[repr(C)]
struct Adapter {
    _enum_outputs: *const c_void,
    get_desc: unsafe extern "system" fn(Object<Self>, *mut Description) -> HRESULT,
}

type Create = unsafe extern "system" fn(*const GUID, *mut Object<Factory>) -> HRESULT;

fn adapters() -> Option<Vec<LUID>> {
    let dxgi = SharedLibrary::open_system("dxgi.dll").ok()?;
    let (mut factory, mut adapter, mut adapters) = (null(), null(), Vec::new());
    // SAFETY: each object is used as its interface is declared, and is released once.
    unsafe {
        if dxgi.symbol(c"CreateDXGIFactory")?.cast::<Create>()(&IID_FACTORY, &mut factory) < 0 {
            return None;
        }
        while ((**factory).own.enum_adapters)(factory, adapters.len() as u32, &mut adapter) >= 0 {
            let mut description = core::mem::zeroed();
            ((**adapter).own.get_desc)(adapter, &mut description);
            ((**adapter).release)(adapter);
            adapters.push(description.adapter);
        }
        ((**factory).release)(factory);
    }
    Some(adapters)
}

/// DXGI is slow to start, so it is asked only where there is a choice.
pub fn in_order(drivers: Vec<Driver>) -> Vec<Driver> {
    if drivers.windows(2).all(|pair| pair[0].library == pair[1].library) {
        return drivers;
    }
    let (order, key) = (adapters().unwrap_or_default(), |id: &LUID| (id.HighPart, id.LowPart));
    let rank = |driver: &Driver| {
        order.iter().position(|id| key(id) == key(&driver.adapter)).unwrap_or(order.len())
    };
    sorted_by(drivers, &|drivers, a, b| rank(&drivers[a]).cmp(&rank(&drivers[b])))
}
