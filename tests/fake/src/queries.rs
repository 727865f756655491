//! What the fake driver says of its platforms and devices.

use crate::config::{self, has, number};
use crate::objects::{FakeObject, all_platforms};
use crate::{actions, extensions};
use ocl_loader_api::*;

const CL_DEVICE_VERSION: cl_uint = 0x102F;

/// `gpus`, `cpus` (1 by default), `accelerators` and `customs` count each platform's devices.
/// There are none if the variable `hidden_by` is set, the variable `needs` is not, or the library
/// `opens` does not open.
pub fn device_kinds() -> Vec<cl_device_type> {
    let is_set = |key| config::get(key).map(|name| std::env::var_os(name).is_some());
    if is_set("hidden_by") == Some(true) || is_set("needs") == Some(false) || !opens("opens") {
        return Vec::new();
    }
    [
        ("gpus", 0, CL_DEVICE_TYPE_GPU),
        ("cpus", 1, CL_DEVICE_TYPE_CPU),
        ("accelerators", 0, CL_DEVICE_TYPE_ACCELERATOR),
        ("customs", 0, CL_DEVICE_TYPE_CUSTOM),
    ]
    .into_iter()
    .flat_map(|(key, default, kind)| std::iter::repeat_n(kind, number(key, default)))
    .collect()
}

/// Whether the library that this setting names, if any, can be opened.
pub fn opens(key: &str) -> bool {
    let name = config::get(key).map(|name| std::ffi::CString::new(name).unwrap());
    name.is_none_or(|name| crate::native::opens(&name))
}

fn platform_name(object: &FakeObject) -> String {
    format!("{}{}", config::name(), "+".repeat(object.platform))
}

/// `version`, `extensions`, `suffix` and `unloadable` set the answers. `padding=N` puts N bytes
/// before the extensions. `uuid=N`, `bus=N` and `vendor_id=N` give the devices those identities.
/// `uuid_text=TEXT` is a placeholder for a UUID. `amd_bus=N` answers AMD's own queries, and
/// `amd_topology=N` is the type of that address.
fn info(object: &FakeObject, query: cl_uint) -> Option<Vec<u8>> {
    let text = match query {
        CL_PLATFORM_NAME => platform_name(object),
        CL_PLATFORM_VERSION => format!("OpenCL {} fake", config::get("version").unwrap_or("3.1")),
        CL_PLATFORM_EXTENSIONS => format!(
            "{}{}{}",
            " ".repeat(number("padding", 0)),
            config::get("extensions").unwrap_or("cl_khr_icd"),
            if has("unloadable") { " cl_khr_icd_unloadable" } else { "" }
        ),
        CL_PLATFORM_ICD_SUFFIX_KHR if !has("no_suffix") => {
            config::get("suffix").unwrap_or("FAKE").into()
        }
        CL_PLATFORM_UNLOADABLE_KHR => {
            return Some(number::<cl_bool>("unloadable", 0).to_ne_bytes().into());
        }
        CL_DEVICE_NAME => format!("{}/dev{}", platform_name(object), object.index),
        CL_DEVICE_UUID_KHR if has("uuid") => {
            return Some([&[number("uuid", 0), object.index as u8][..], &[0xAB; 14]].concat());
        }
        CL_DEVICE_PCI_BUS_INFO_KHR if has("bus") => {
            return Some(
                [0, number("bus", 0), object.index as u32, 0].map(u32::to_ne_bytes).concat(),
            );
        }
        CL_DEVICE_UUID_KHR if has("uuid_text") => {
            return Some(format!("{:\0<16}", config::get("uuid_text")?).into());
        }
        CL_DEVICE_EXTENSIONS if has("amd_bus") => "cl_amd_device_attribute_query".into(),
        CL_DEVICE_BOARD_NAME_AMD if has("amd_bus") => format!("Radeon RX 7{}00", object.index),
        CL_DEVICE_TOPOLOGY_AMD if has("amd_bus") => {
            let kind = number("amd_topology", CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD).to_ne_bytes();
            let address = [number("amd_bus", 0) + object.index as u8, 0, 0];
            return Some([&kind[..], &[0; 17], &address].concat());
        }
        CL_DEVICE_VENDOR_ID if has("vendor_id") => {
            return Some(number::<u32>("vendor_id", 0).to_ne_bytes().into());
        }
        extensions::CL_DEVICE_EXTENSIONS_WITH_VERSION => return extensions::with_version(),
        CL_DEVICE_VERSION if has("capturable") => "OpenCL 1.1 fake".into(),
        CL_DEVICE_VENDOR => "Fakers".into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => return Some((3_u64 << 29).to_ne_bytes().into()),
        CL_PROGRAM_BUILD_LOG => config::get("build_log").unwrap_or_default().into(),
        CL_DEVICE_TYPE => return Some(device_kinds()[object.index].to_ne_bytes().into()),
        CL_DEVICE_PLATFORM => {
            return Some(
                (all_platforms()[object.platform].platform.handle().0 as usize)
                    .to_ne_bytes()
                    .into(),
            );
        }
        _ => return None,
    };
    Some([text.as_bytes(), if has("unterminated") { b"" } else { b"\0" }].concat())
}

/// `size_lie=N` is reported as the size of every answer. `ignores_room` writes any answer whole.
pub unsafe fn get_info(
    object: &FakeObject,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    if query == CL_PLATFORM_EXTENSIONS {
        actions::perform("on_extensions");
    }
    let Some(bytes) = info(object, query) else { return CL_INVALID_VALUE };
    let room = if has("ignores_room") { usize::MAX } else { room };
    let status = answer_info(&bytes, room, value, size);
    set_optional(size, number("size_lie", bytes.len()));
    status
}
