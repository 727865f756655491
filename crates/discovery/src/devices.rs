//! A platform's devices.

use crate::platform::Platform;
use crate::query::{query_count, query_list, query_text, query_value};
use crate::table::dispatch_of;
use crate::text::contains;
use ocl_loader_api::*;
use ocl_loader_os::prelude::*;

/// Stands for the PCI domain of a device whose driver does not tell it.
pub const UNKNOWN_DOMAIN: u32 = u32::MAX;

#[derive(Clone)]
pub struct Device {
    pub id: cl_device_id,
    /// Without the bit that marks the default device.
    pub kind: cl_device_type,
    pub name: String,
    /// The product's name, where `name` is only the chip's, such as AMD's `gfx1100`. Else empty.
    pub board: String,
    pub uuid: Option<[u8; 16]>,
    /// Domain, bus, slot and function.
    pub pci: Option<[u32; 4]>,
}

/// How much a device is asked about itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Its kind and name.
    Basic,
    /// Also its UUID, PCI address and board name.
    Hardware,
}

pub(crate) fn count(platform: &Platform, kind: cl_device_type) -> cl_uint {
    // SAFETY: the driver's own platform, with buffers from the query module.
    query_count(&|room, list, count| unsafe {
        platform.clGetDeviceIDs(platform.id(), kind, room, list.cast(), count)
    })
    .unwrap_or(0)
}

/// The devices of these kinds. To have none is no error.
///
/// # Safety
/// `platform` is one that `functions` can be called with.
pub unsafe fn ids(
    functions: &impl Dispatch,
    platform: cl_platform_id,
    kinds: cl_device_type,
) -> Result<Vec<cl_device_id>, ErrorCode> {
    // SAFETY: the caller's promise, with buffers from the query module.
    let listed = query_list(&|room, list, count| unsafe {
        functions.clGetDeviceIDs(platform, kinds, room, list.cast(), count)
    });
    match listed {
        Err(ErrorCode(CL_DEVICE_NOT_FOUND)) => Ok(Vec::new()),
        listed => Ok(listed?.into_iter().filter(|id| !id.is_null()).map(cl_device_id).collect()),
    }
}

/// Every device, also the custom ones that older drivers leave out of "all".
///
/// # Safety
/// `platform` is one that `functions` can be called with.
pub unsafe fn all_ids(
    functions: &impl Dispatch,
    platform: cl_platform_id,
) -> Result<Vec<cl_device_id>, ErrorCode> {
    // SAFETY: the caller's promise.
    let ask = |kinds| unsafe { ids(functions, platform, kinds) };
    let mut all = ask(CL_DEVICE_TYPE_ALL)?;
    for custom in ask(CL_DEVICE_TYPE_CUSTOM).unwrap_or_default() {
        if !all.contains(&custom) {
            all.push(custom);
        }
    }
    Ok(all)
}

pub fn list(platform: &Platform, detail: Detail) -> Result<Vec<Device>, ErrorCode> {
    // SAFETY: the driver's own platform, and devices that it just returned.
    unsafe {
        let describe = |id: cl_device_id| {
            Device::describe(id, detail, &dispatch_of(id.0, Some(platform.table())))
        };
        Ok(all_ids(platform, platform.id())?.into_iter().map(describe).collect())
    }
}

impl Device {
    /// # Safety
    /// `id` is a live device that `functions` can be called with.
    pub unsafe fn describe(id: cl_device_id, detail: Detail, functions: &impl Dispatch) -> Self {
        let ask = |query| {
            // SAFETY: the caller's promise, with buffers from the query module.
            move |room, value, size| unsafe {
                functions.clGetDeviceInfo(id, query, room, value, size)
            }
        };
        let kind = query_value(&ask(CL_DEVICE_TYPE)).map_or(0, cl_device_type::from_ne_bytes);
        let name = query_text(&ask(CL_DEVICE_NAME)).unwrap_or_default();
        let kind = kind & !CL_DEVICE_TYPE_DEFAULT;
        let mut device = Self { id, kind, name, board: String::new(), uuid: None, pci: None };
        if detail == Detail::Basic {
            return device;
        }
        // A driver that has no UUID may answer with zeros.
        device.uuid = query_value(&ask(CL_DEVICE_UUID_KHR)).ok().filter(|uuid| *uuid != [0; 16]);
        // SAFETY: any 16 bytes are four numbers.
        device.pci = query_value(&ask(CL_DEVICE_PCI_BUS_INFO_KHR))
            .ok()
            .map(|bytes| unsafe { core::mem::transmute::<[u8; 16], [u32; 4]>(bytes) });
        // AMD's own driver answers neither of those queries, but has an extension of its own.
        let extensions = query_text(&ask(CL_DEVICE_EXTENSIONS)).unwrap_or_default();
        if contains(&extensions, "cl_amd_device_attribute_query") {
            device.board = query_text(&ask(CL_DEVICE_BOARD_NAME_AMD)).unwrap_or_default();
            if device.pci.is_none() {
                device.pci = query_value(&ask(CL_DEVICE_TOPOLOGY_AMD)).ok().and_then(amd_address);
            }
        }
        device
    }
}

/// Reads a `cl_device_topology_amd`: a type, 17 unused bytes, and the address without its domain.
fn amd_address(topology: [u8; 24]) -> Option<[u32; 4]> {
    let [.., bus, slot, function] = topology;
    topology.starts_with(&CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD.to_ne_bytes()).then_some([
        UNKNOWN_DOMAIN,
        bus.into(),
        slot.into(),
        function.into(),
    ])
}
