//! What a scenario uses to call the loader and the fakes.

use crate::native::{open_loader, spelled};
use crate::words::Recording;
use libloading::Library;
use ocl_loader_api::*;
use std::ffi::CStr;
use std::mem::ManuallyDrop;

/// The loader's exports, as a program that opens it sees them.
pub struct Loader {
    library: ManuallyDrop<Library>,
    exports: Table,
}

impl Dispatch for Loader {
    fn function(&self, slot: Slot) -> Option<Function> {
        self.exports[slot]
    }
}

impl Loader {
    pub fn open() -> Self {
        Self::open_file("lib/libOpenCL.so.1")
    }

    pub fn open_file(path: &str) -> Self {
        Self::open_as_named(&std::path::absolute(spelled(path)).unwrap())
    }

    pub fn open_as_named(path: &std::path::Path) -> Self {
        let library = open_loader(path);
        let mut exports = Table::from_fn(|slot| {
            Function::new(*unsafe { library.get(slot.c_name().to_bytes_with_nul()) }.ok()?)
        });
        // Programs for Windows get these by look-up.
        for slot in Slot::all().filter(|slot| cfg!(windows) && !slot.is_exported_everywhere()) {
            exports[slot] = Function::new(unsafe {
                exports.clGetExtensionFunctionAddress(slot.c_name().as_ptr())
            });
        }
        Self { library: ManuallyDrop::new(library), exports }
    }

    pub fn close(self) {
        ManuallyDrop::into_inner(self.library).close().unwrap();
    }

    pub fn platforms(&self) -> Vec<cl_platform_id> {
        list(|room, out, count| unsafe { self.clGetPlatformIDs(room, out, count) })
    }

    pub fn devices(&self, platform: cl_platform_id, kind: cl_device_type) -> Vec<cl_device_id> {
        list(|room, out, count| unsafe { self.clGetDeviceIDs(platform, kind, room, out, count) })
    }

    pub fn platform_name(&self, platform: cl_platform_id) -> String {
        text(|room, out| unsafe {
            self.clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, out, std::ptr::null_mut())
        })
    }

    pub fn device_name(&self, device: cl_device_id) -> String {
        text(|room, out| unsafe {
            self.clGetDeviceInfo(device, CL_DEVICE_NAME, room, out, std::ptr::null_mut())
        })
    }

    /// The first platform. A fake's platform serves as a handle of any type.
    pub fn object(&self) -> Object {
        self.platforms()[0].0
    }

    pub fn finish(&self, object: Object) -> cl_int {
        unsafe { self.clFinish(cl_command_queue(object)) }
    }
}

fn list<T: Handle>(ask: impl Fn(cl_uint, *mut T, *mut cl_uint) -> cl_int) -> Vec<T> {
    let mut count = 0;
    ask(0, std::ptr::null_mut(), &mut count);
    let mut items = vec![crate::words::from_word(0); count as usize];
    assert!(count == 0 || ask(count, items.as_mut_ptr(), std::ptr::null_mut()) == CL_SUCCESS);
    items
}

pub fn text(ask: impl FnOnce(usize, *mut c_void) -> cl_int) -> String {
    let mut buffer = [0; 256];
    assert_eq!(ask(255, buffer.as_mut_ptr().cast()), CL_SUCCESS);
    CStr::from_bytes_until_nul(&buffer).unwrap().to_string_lossy().into()
}

/// Opens a library of the bed, never closes it, and finds a symbol in it.
pub fn symbol<T: Copy>(library: &str, name: &str) -> T {
    let library = ManuallyDrop::new(
        unsafe { Library::new(std::path::absolute(spelled(library)).unwrap()) }.unwrap(),
    );
    *unsafe { library.get(name.as_bytes()) }.unwrap()
}

/// Makes this fake driver record each call's arguments instead of serving the call.
pub fn record(library: &str) -> *mut Recording {
    let recording: *mut Recording = symbol(library, "fake_recording");
    unsafe { (*recording).on = true };
    recording
}
