//! Looking up extension functions by name.

use crate::prelude::*;
use std::ffi::CStr;

fn look_up(cl: &Loader, name: &CStr) -> Option<Function> {
    Function::new(unsafe { cl.clGetExtensionFunctionAddress(name.as_ptr()) })
}

fn look_up_for(cl: &Loader, platform: cl_platform_id, name: &CStr) -> Option<Function> {
    Function::new(unsafe { cl.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()) })
}

/// The name of the fake whose extension function this is.
fn owner(function: Option<Function>) -> Option<char> {
    function.map(|function| {
        char::from(unsafe { function.cast::<extern "system" fn() -> cl_int>() }() as u8)
    })
}

#[test]
fn drivers_with_the_suffix_are_asked_until_one_has_it() {
    let bed = Bed::default();
    bed.driver("a", "suffix=; offers=clThingX").driver("b", "suffix=Y; offers=clThingX");
    bed.driver("c", "suffix=X").driver("d", "suffix=X; offers=clThingX").run(|cl| {
        assert_eq!(owner(look_up(cl, c"clThingX")), Some('d'));
        for name in [c"clOtherX", c"X", c""] {
            assert_eq!(look_up(cl, name), None);
        }
        assert!(unsafe { cl.clGetExtensionFunctionAddress(null()) }.is_null());
    });
}

#[test]
fn a_platform_is_asked_whatever_its_suffix_or_age() {
    let bed = Bed::default();
    bed.driver("a", "offers=clThing").driver("b", "icd2; offers=clThing");
    bed.driver("c", "version=1.1; slots=89; offers=clThing").driver("d", "").run(|cl| {
        let platforms = [vec![cl_platform_id::NULL], cl.platforms()].concat();
        let owners =
            platforms.into_iter().map(|id| owner(look_up_for(cl, id, c"clThing")).unwrap_or('-'));
        assert_eq!(String::from_iter(owners), "aabc-");
    });
}

#[test]
fn functions_with_a_slot_resolve_to_the_loader() {
    Bed::default().driver("a", "offers=clCreateSubDevicesEXT").run(|cl| {
        for slot in Slot::all().filter(|slot| slot.is_extension() && !slot.is_direct3d()) {
            let found = look_up(cl, slot.c_name());
            assert!(found.is_some() && found == cl.function(slot), "{slot:?}");
            assert_eq!(look_up_for(cl, cl.platforms()[0], slot.c_name()), found);
        }
    });
}

#[test]
fn the_loader_interface_of_a_driver_is_not_handed_out() {
    Bed::default().driver("a", "icd2; suffix=KHR").run(|cl| {
        for name in [
            c"clIcdGetPlatformIDsKHR",
            c"clIcdGetFunctionAddressForPlatformKHR",
            c"clIcdSetPlatformDispatchDataKHR",
        ] {
            assert_eq!((look_up(cl, name), look_up_for(cl, cl.platforms()[0], name)), (None, None));
        }
    });
}

#[test]
fn loader_info_answers_without_starting_a_driver() {
    Bed::default().driver("a", "on_load=crash").run(|cl| unsafe {
        let info = look_up(cl, c"clGetICDLoaderInfoOCLICD").unwrap().cast::<GetGlobalInfo>();
        let answers = [1, 2, 3].map(|query| text(|room, out| info(query, room, out, null_mut())));
        assert_eq!(answers, ["OpenCL 3.1", env!("CARGO_PKG_VERSION"), "ocl-loader"]);
        let (mut size, mut short) = (0, [0_u8; 10]);
        assert_eq!((info(3, 0, null_mut(), &mut size), size), (CL_SUCCESS, 11));
        assert_eq!(info(3, 10, short.as_mut_ptr().cast(), null_mut()), CL_INVALID_VALUE);
        assert_eq!(info(5, 0, null_mut(), &mut size), CL_INVALID_VALUE);
    });
}

#[test]
#[cfg(unix)]
fn direct3d_names_are_left_to_the_drivers() {
    Bed::default().driver("a", "offers=clCreateFromD3D11BufferKHR").run(|cl| {
        for slot in Slot::all().filter(|slot| slot.is_direct3d()) {
            let expected = (slot == Slot::clCreateFromD3D11BufferKHR).then_some('a');
            assert_eq!(owner(look_up_for(cl, cl.platforms()[0], slot.c_name())), expected);
            assert_eq!(look_up(cl, slot.c_name()), None);
        }
    });
}

#[test]
fn the_loaders_own_functions_are_found_without_a_platform() {
    Bed::default().run(|cl| {
        let name = c"clGetICDLoaderInfoOCLICD";
        assert_eq!(look_up_for(cl, cl_platform_id::NULL, name), Some(look_up(cl, name).unwrap()));
    });
}
