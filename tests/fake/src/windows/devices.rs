//! The configuration manager.
//!
//! `devices=KIND:NAME:HOW|...` lists the nodes. `KIND` is a display's PCI vendor, or `component` or
//! `audio` for a child of the display before it. Each names `NAME.dll`, or nothing for `-`. `HOW` is
//! `multi` or `expand` for the value's type, `gone`, `mute`, `keyless`, `restart`, or a problem's code.
//! `listing` is as for the adapters.

use super::{DRIVER_VALUE, in_bed, items, text_at, wide};
use crate::config::get;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use windows_sys::Win32::System::Registry::*;

const NO_SUCH_NODE: u32 = 0x0D;
const FAILURE: u32 = 0x13;
const BUFFER_SMALL: u32 = 0x1A;

fn part(node: u32, index: usize) -> &'static str {
    items("devices").get(node as usize).and_then(|parts| parts.get(index).copied()).unwrap_or("")
}

fn is_child(node: u32) -> bool {
    matches!(part(node, 0), "component" | "audio")
}

fn id(node: u32) -> String {
    format!(r"PCI\VEN_{}&DEV_0001\{node}", part(node, 0))
}

unsafe fn ids(filter: *const u16, flags: u32) -> Vec<u16> {
    assert!(
        text_at(filter).eq_ignore_ascii_case("{4d36e968-e325-11ce-bfc1-08002be10318}")
            && flags == 0x300
    );
    let displays = (0..items("devices").len() as u32).filter(|node| !is_child(*node));
    displays.flat_map(|node| wide(&id(node))).chain([0]).collect()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Get_Device_ID_List_SizeW(
    length: *mut u32,
    filter: *const u16,
    flags: u32,
) -> u32 {
    length.write(ids(filter, flags).len() as u32);
    0
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Get_Device_ID_ListW(
    filter: *const u16,
    buffer: *mut u16,
    room: u32,
    flags: u32,
) -> u32 {
    static HAS_GROWN: AtomicBool = AtomicBool::new(false);
    let ids = ids(filter, flags);
    match get("listing") {
        Some("fails") => return FAILURE,
        Some("grows") if !HAS_GROWN.swap(true, Relaxed) => return BUFFER_SMALL,
        _ => {
            std::slice::from_raw_parts_mut(buffer, room as usize)[..ids.len()].copy_from_slice(&ids)
        }
    }
    0
}

unsafe fn answer(place: *mut u32, node: Option<u32>) -> u32 {
    node.map_or(NO_SUCH_NODE, |node| {
        place.write(node);
        0
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Locate_DevNodeW(place: *mut u32, wanted: *const u16, _: u32) -> u32 {
    answer(place, (0..64).find(|node| id(*node) == text_at(wanted) && part(*node, 2) != "gone"))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Get_Child(place: *mut u32, node: u32, _: u32) -> u32 {
    answer(place, Some(node + 1).filter(|next| !is_child(node) && is_child(*next)))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Get_Sibling(place: *mut u32, node: u32, _: u32) -> u32 {
    answer(place, Some(node + 1).filter(|next| is_child(*next)))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Get_DevNode_Status(
    status: *mut u32,
    problem: *mut u32,
    node: u32,
    _: u32,
) -> u32 {
    (*status, *problem) = match part(node, 2) {
        "mute" => return FAILURE,
        "restart" => (0x100, 0),
        how => how.parse().map_or((0, 14), |code| (0x400, code)),
    };
    0
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Get_DevNode_Registry_PropertyW(
    node: u32,
    property: u32,
    _: usize,
    buffer: *mut u16,
    room: &mut u32,
    _: u32,
) -> u32 {
    let text = wide(match (property, part(node, 0)) {
        (1, _) => "Fake GPU",
        (9, "component") => "{5C4C3332-344D-483C-8739-259E934C9CC8}",
        (9, _) => "{4d36e96c-e325-11ce-bfc1-08002be10318}",
        _ => return FAILURE,
    });
    if std::mem::replace(room, size_of_val(&*text) as u32) < *room {
        return BUFFER_SMALL;
    }
    buffer.copy_from(text.as_ptr(), text.len());
    0
}

#[unsafe(no_mangle)]
unsafe extern "system" fn CM_Open_DevNode_Key(
    node: u32,
    _: u32,
    profile: u32,
    disposition: u32,
    key: *mut HKEY,
    flags: u32,
) -> u32 {
    assert_eq!([profile, disposition, flags], [0, 1, 1]);
    let library = in_bed(&format!("{}.dll", part(node, 1)));
    let (kind, text) = match part(node, 2) {
        "keyless" => return FAILURE,
        "multi" => (REG_MULTI_SZ, wide(&format!("{library}\0other.dll\0"))),
        "expand" => (REG_EXPAND_SZ, wide(&library)),
        _ => (REG_SZ, wide(&library)),
    };
    let path = wide(&format!(r"Software\fake\{}\{node}", std::process::id()));
    RegDeleteTreeW(HKEY_CURRENT_USER, path.as_ptr());
    RegCreateKeyW(HKEY_CURRENT_USER, path.as_ptr(), key);
    if part(node, 1) != "-" {
        RegSetValueExW(
            *key,
            wide(DRIVER_VALUE).as_ptr(),
            0,
            kind,
            text.as_ptr().cast(),
            size_of_val(&*text) as u32,
        );
    }
    0
}
