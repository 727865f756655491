//! The platforms and devices that the probing child finds.

use super::messages::{self, Id};
use ocl_loader_api::*;
use ocl_loader_discovery::devices::{self, Detail, Device};
use ocl_loader_discovery::{Platform, dispatch_of, query_list, query_text, query_value};

/// How a platform's functions are called.
#[derive(Clone, Copy)]
pub enum Via<'a> {
    /// Directly, through the driver's table as discovery has examined it.
    Driver(&'static Platform),
    /// Through a loader or a layer.
    Table(&'a dyn Dispatch),
}

/// The functions of one object.
pub struct Functions<'a>(Via<'a>, Object);

impl<'a> Via<'a> {
    /// # Safety
    /// The object is live, and was obtained through `self`.
    pub unsafe fn on(self, handle: impl Handle) -> Functions<'a> {
        Functions(self, handle.object())
    }
}

impl Dispatch for Functions<'_> {
    fn function(&self, slot: Slot) -> Option<Function> {
        match self.0 {
            Via::Driver(platform) => {
                // SAFETY: the promise that `on` was given.
                unsafe { dispatch_of(self.1, Some(platform.table())) }.function(slot)
            }
            Via::Table(table) => table.function(slot),
        }
    }
}

/// A platform's handles in this process, with the description that is sent to the tool.
pub struct LivePlatform<'a> {
    pub via: Via<'a>,
    pub platform: cl_platform_id,
    pub devices: Vec<cl_device_id>,
    pub described: messages::Platform,
}

impl<'a> LivePlatform<'a> {
    pub fn of_driver(index: usize, entry: Id, platform: &'static Platform) -> Self {
        // SAFETY: the platform's own functions.
        let mut live = unsafe { Self::new(Via::Driver(platform), platform.id()) };
        (live.described.name, live.described.version) =
            (platform.name(), platform.text(CL_PLATFORM_VERSION));
        (live.described.index, live.described.entry) = (Some(index), Some(entry));
        for (place, device) in live.described.devices.iter_mut().enumerate() {
            device.position = Some((index, place));
        }
        live
    }

    /// The platforms that a program would get from `table`. Those among `known` keep their indices.
    pub fn all_through(table: &'a dyn Dispatch, known: &[LivePlatform]) -> Vec<Self> {
        let describe = |platform: cl_platform_id| {
            // SAFETY: the table returned this platform, and the query module gives the buffers.
            let (mut live, text) = unsafe {
                let text = |query| {
                    query_text(&|room, value, size| {
                        table.clGetPlatformInfo(platform, query, room, value, size)
                    })
                };
                (Self::new(Via::Table(table), platform), text)
            };
            live.described.name = text(CL_PLATFORM_NAME).unwrap_or_default();
            live.described.version = text(CL_PLATFORM_VERSION).unwrap_or_default();
            if let Some(known) = known.iter().find(|known| known.platform == platform) {
                (live.described.index, live.described.entry) =
                    (known.described.index, known.described.entry);
                for (id, device) in live.devices.iter().zip(&mut live.described.devices) {
                    device.position = known
                        .described
                        .index
                        .zip(known.devices.iter().position(|known| known == id));
                }
            }
            live
        };
        // SAFETY: buffers from the query module.
        let platforms = query_list(&|room, list, count| unsafe {
            table.clGetPlatformIDs(room, list.cast(), count)
        });
        platforms
            .into_iter()
            .flatten()
            .filter(|id| !id.is_null())
            .map(cl_platform_id)
            .map(describe)
            .collect()
    }

    /// # Safety
    /// The platform is live, and was obtained through `via`.
    unsafe fn new(via: Via<'a>, platform: cl_platform_id) -> Self {
        // SAFETY: the caller's promise.
        let listed = unsafe { devices::all_ids(&via.on(platform), platform) };
        let error = listed.as_ref().err().map(ToString::to_string);
        let devices = listed.unwrap_or_default();
        // SAFETY: devices that were just returned.
        let described =
            devices.iter().map(|id| unsafe { describe_device(&via.on(*id), *id) }).collect();
        let (name, version) = Default::default();
        let described = messages::Platform {
            index: None,
            entry: None,
            name,
            version,
            devices: described,
            error,
        };
        Self { via, platform, devices, described }
    }
}

/// # Safety
/// `id` is a live device that `functions` can be called with.
unsafe fn describe_device(functions: &Functions, id: cl_device_id) -> messages::Device {
    // SAFETY: the caller's promise, with buffers from the query module.
    unsafe {
        let ask = |query| {
            move |room, value, size| functions.clGetDeviceInfo(id, query, room, value, size)
        };
        let Device { kind, name, board, uuid, pci, .. } =
            Device::describe(id, Detail::Hardware, functions);
        messages::Device {
            position: None,
            kind,
            name,
            board,
            uuid,
            pci,
            vendor: query_text(&ask(CL_DEVICE_VENDOR)).ok(),
            vendor_id: query_value(&ask(CL_DEVICE_VENDOR_ID)).ok().map(u32::from_ne_bytes),
            memory: query_value(&ask(CL_DEVICE_GLOBAL_MEM_SIZE)).ok().map(u64::from_ne_bytes),
        }
    }
}
