//! Finds the driver for a call. There is one type for each [`Routing`](ocl_loader_api::Routing),
//! and a row of the API table says which of the call's arguments it is built from.

use super::extensions;
use super::resolve::{self, Exports};
use crate::state::platforms;
use ocl_loader_api::{self as api, *};

/// The arguments that choose a call's function. Every method needs them to meet the contract of
/// that call.
pub trait Route: Sized {
    /// The object through whose table the export may pass the call on unchanged. NULL sends the
    /// call to the terminator.
    #[inline(always)]
    unsafe fn fast_object(self) -> Object {
        Object::NULL
    }

    /// Whether start-up must have run before this call can be served.
    #[inline(always)]
    unsafe fn needs_platforms<E: Exports>(self) -> bool {
        false
    }

    /// The function to call, or the error for the caller.
    unsafe fn function<E: Exports>(self, slot: Slot) -> Result<Function, cl_int>;
}

pub struct Handle<H>(pub H);

impl<H: api::Handle> Route for Handle<H> {
    #[inline(always)]
    unsafe fn fast_object(self) -> Object {
        self.0.object()
    }

    #[inline(always)]
    unsafe fn function<E: Exports>(self, slot: Slot) -> Result<Function, cl_int> {
        // SAFETY: a handle that is not NULL is live.
        unsafe { resolve::function::<E>(slot, self.0.checked()?) }
    }
}

/// Replaces a NULL argument with the default platform, since the driver needs a real handle.
pub struct Platform<'a>(pub &'a mut cl_platform_id);

impl Route for Platform<'_> {
    #[inline(always)]
    unsafe fn fast_object(self) -> Object {
        self.0.0
    }

    #[inline(always)]
    unsafe fn needs_platforms<E: Exports>(self) -> bool {
        *self.0 == cl_platform_id::NULL
    }

    #[inline(always)]
    unsafe fn function<E: Exports>(self, slot: Slot) -> Result<Function, cl_int> {
        *self.0 = platforms::or_default(*self.0);
        // SAFETY: the caller's platform, or one of ours.
        unsafe { Handle(*self.0).function::<E>(slot) }
    }
}

/// # Safety
/// `list` is NULL or has `count` items.
#[inline(always)]
unsafe fn first<H>(count: cl_uint, list: *const H) -> Result<H, cl_int> {
    // SAFETY: the caller's promise.
    if count == 0 || list.is_null() { Err(CL_INVALID_VALUE) } else { Ok(unsafe { list.read() }) }
}

pub struct Events(pub cl_uint, pub *const cl_event);

impl Route for Events {
    #[inline(always)]
    unsafe fn fast_object(self) -> Object {
        // SAFETY: the call's contract.
        unsafe { first(self.0, self.1) }.map_or(Object::NULL, |event| event.0)
    }

    #[inline(always)]
    unsafe fn function<E: Exports>(self, slot: Slot) -> Result<Function, cl_int> {
        // SAFETY: the call's contract.
        unsafe { Handle(first(self.0, self.1)?).function::<E>(slot) }
    }
}

pub struct Properties(pub *const cl_context_properties);

impl Properties {
    /// The value of `CL_CONTEXT_PLATFORM`, which may be anything.
    ///
    /// # Safety
    /// The pointer is NULL, or leads to pairs that end with a 0.
    unsafe fn named_platform(mut self) -> Option<cl_platform_id> {
        // SAFETY: the caller's promise.
        unsafe {
            while *self.0.as_ref()? != 0 {
                if *self.0 == CL_CONTEXT_PLATFORM {
                    return Some(cl_platform_id(Object(*self.0.add(1) as *const c_void)));
                }
                self.0 = self.0.add(2);
            }
        }
        None
    }

    /// The platform that the properties name, or the default one if they name none.
    ///
    /// # Safety
    /// As above.
    pub unsafe fn platform(self) -> Result<cl_platform_id, cl_int> {
        // SAFETY: the caller's promise.
        let named = unsafe { self.named_platform() };
        let id = named.unwrap_or_else(|| platforms::or_default(cl_platform_id::NULL));
        platforms::find(id).map(|_| id).ok_or(CL_INVALID_PLATFORM)
    }
}

impl Route for Properties {
    #[inline(always)]
    unsafe fn fast_object(self) -> Object {
        // SAFETY: the call's contract.
        unsafe { self.platform() }.map_or(Object::NULL, |platform| platform.0)
    }

    unsafe fn needs_platforms<E: Exports>(self) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn function<E: Exports>(self, slot: Slot) -> Result<Function, cl_int> {
        // SAFETY: the call's contract, and then one of our platforms.
        unsafe { Handle(self.platform()?).function::<E>(slot) }
    }
}

pub struct Devices(pub *const cl_context_properties, pub cl_uint, pub *const cl_device_id);

impl Route for Devices {
    #[inline(always)]
    unsafe fn fast_object(self) -> Object {
        // SAFETY: the call's contract.
        unsafe {
            let Ok(device) = first(self.1, self.2) else { return Object::NULL };
            match Properties(self.0).named_platform() {
                None => device.0,
                Some(named) => platforms::find(named).map_or(Object::NULL, |_| named.0),
            }
        }
    }

    #[inline(always)]
    unsafe fn function<E: Exports>(self, slot: Slot) -> Result<Function, cl_int> {
        // SAFETY: the call's contract. The named platform is followed only if it is one of ours.
        unsafe {
            let device = first(self.1, self.2)?;
            match Properties(self.0).named_platform() {
                Some(named) if platforms::find(named).is_some() => {
                    Handle(named).function::<E>(slot)
                }
                Some(named) if !is_platform_of::<E>(named, device) => Err(CL_INVALID_PLATFORM),
                _ => Handle(device).function::<E>(slot),
            }
        }
    }
}

/// Asks the device whether this is its platform. A platform that is not ours may be another
/// loader's or a wild pointer, so it must not be dereferenced.
///
/// # Safety
/// `device` is NULL or live.
unsafe fn is_platform_of<E: Exports>(platform: cl_platform_id, device: cl_device_id) -> bool {
    let mut actual = platform;
    let (size, value) = (size_of_val(&actual), (&raw mut actual).cast());
    // SAFETY: the caller's promise, and a buffer of the size given.
    unsafe {
        if let Ok(get_info) = Handle(device).function::<E>(Slot::clGetDeviceInfo) {
            get_info.cast::<signature::clGetDeviceInfo>()(
                device,
                CL_DEVICE_PLATFORM,
                size,
                value,
                core::ptr::null_mut(),
            );
        }
    }
    device != cl_device_id::NULL && actual == platform
}

/// Routes the call to one of the loader's own functions.
#[inline(always)]
fn answer(function: *const c_void) -> Result<Function, cl_int> {
    Function::new(function).ok_or(CL_INVALID_OPERATION)
}

pub struct Listing();

impl Route for Listing {
    unsafe fn needs_platforms<E: Exports>(self) -> bool {
        true
    }

    unsafe fn function<E: Exports>(self, _: Slot) -> Result<Function, cl_int> {
        unsafe extern "system" fn list(
            room: cl_uint,
            list: *mut cl_platform_id,
            count_ret: *mut cl_uint,
        ) -> cl_int {
            let ids = platforms::visible().map(|platform| platform.id());
            // SAFETY: the caller meets the contract of clGetPlatformIDs.
            unsafe { answer_list(ids, CL_PLATFORM_NOT_FOUND_KHR, room, list, count_ret) }
        }
        answer(list as signature::clGetPlatformIDs as _)
    }
}

pub struct LookUp(pub *const c_char);

impl Route for LookUp {
    unsafe fn needs_platforms<E: Exports>(self) -> bool {
        // SAFETY: the call's contract.
        unsafe { extensions::needs_drivers::<E>(self.0) }
    }

    unsafe fn function<E: Exports>(self, _: Slot) -> Result<Function, cl_int> {
        answer(extensions::address::<E> as signature::clGetExtensionFunctionAddress as _)
    }
}

pub struct PlatformLookUp(pub cl_platform_id, pub *const c_char);

impl Route for PlatformLookUp {
    unsafe fn needs_platforms<E: Exports>(self) -> bool {
        // SAFETY: the call's contract.
        self.0 == cl_platform_id::NULL && unsafe { extensions::needs_drivers::<E>(self.1) }
    }

    unsafe fn function<E: Exports>(self, _: Slot) -> Result<Function, cl_int> {
        answer(
            extensions::address_for_platform::<E>
                as signature::clGetExtensionFunctionAddressForPlatform as _,
        )
    }
}

pub struct Nothing();

impl Route for Nothing {
    unsafe fn function<E: Exports>(self, _: Slot) -> Result<Function, cl_int> {
        extern "system" fn succeed() -> cl_int {
            CL_SUCCESS
        }
        answer(succeed as signature::clUnloadCompiler as _)
    }
}
