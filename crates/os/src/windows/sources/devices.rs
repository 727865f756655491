//! The display devices, and the drivers that their keys or their software components name.

use crate::prelude::*;
use crate::windows::library::system_library;
use crate::windows::registry::Key;
use crate::windows::{Problem, wide};
use core::ffi::c_void;
use core::ptr::null_mut;
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::System::Registry::{HKEY, KEY_QUERY_VALUE};

system_library! {
    Manager = "cfgmgr32.dll" {
        CM_Get_Device_ID_List_SizeW(*mut u32, *const u16, u32) -> CONFIGRET;
        CM_Get_Device_ID_ListW(*const u16, *mut u16, u32, u32) -> CONFIGRET;
        CM_Locate_DevNodeW(*mut u32, *const u16, u32) -> CONFIGRET;
        CM_Get_DevNode_Status(*mut u32, *mut u32, u32, u32) -> CONFIGRET;
        CM_Open_DevNode_Key(u32, u32, u32, u32, *mut HKEY, u32) -> CONFIGRET;
        CM_Get_Child(*mut u32, u32, u32) -> CONFIGRET;
        CM_Get_Sibling(*mut u32, u32, u32) -> CONFIGRET;
        CM_Get_DevNode_Registry_PropertyW(u32, u32, *mut u32, *mut c_void, *mut u32, u32) -> CONFIGRET;
    }
}

const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
const SOFTWARE_COMPONENT_CLASS: &str = "{5c4c3332-344d-483c-8739-259e934c9cc8}";
/// A device can arrive between the question for the size and that for the list.
const ATTEMPTS: usize = 4;

type Node = u32;

pub struct Display {
    /// Such as `PCI\VEN_10DE&DEV_2684&...`.
    pub id: String,
    pub name: String,
    /// The code that Device Manager shows.
    pub problem: Option<u32>,
    pub library: Option<String>,
}

/// The display devices that are plugged in.
pub fn displays() -> Result<Vec<Display>, Problem> {
    let manager = Manager::load()?;
    let ids = manager.display_ids()?;
    let ids = ids.split_inclusive(|unit| *unit == 0).take_while(|id| matches!(id, [_, .., 0]));
    Ok(ids.filter_map(|id| manager.display(id)).collect())
}

impl Manager {
    /// Strings that each end with a NUL.
    fn display_ids(&self) -> Result<Vec<u16>, Problem> {
        let (class, mut code) = (wide::encode(DISPLAY_CLASS), CR_SUCCESS);
        let flags = CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT;
        for _ in 0..ATTEMPTS {
            let mut length = 0;
            // SAFETY: a string that ends with a NUL, and a place for the length.
            code =
                unsafe { (self.CM_Get_Device_ID_List_SizeW)(&mut length, class.as_ptr(), flags) };
            let mut ids = vec![0; length as usize];
            if code == CR_SUCCESS && length > 0 {
                // SAFETY: a buffer of the length given.
                code = unsafe {
                    (self.CM_Get_Device_ID_ListW)(class.as_ptr(), ids.as_mut_ptr(), length, flags)
                };
            }
            match code {
                CR_SUCCESS => return Ok(ids),
                CR_BUFFER_SMALL => {}
                _ => break,
            }
        }
        Err(Problem::Failed("CM_Get_Device_ID_ListW", code))
    }

    /// `id` ends with a NUL.
    fn display(&self, id: &[u16]) -> Option<Display> {
        let mut node = 0;
        // SAFETY: a string that ends with a NUL, and a place for the node.
        if unsafe { (self.CM_Locate_DevNodeW)(&mut node, id.as_ptr(), 0) } != CR_SUCCESS {
            return None;
        }
        let problem = self.problem(node)?;
        let is_component = |child: &Node| {
            self.property(*child, CM_DRP_CLASSGUID).eq_ignore_ascii_case(SOFTWARE_COMPONENT_CLASS)
                && self.problem(*child).is_some_and(|problem| problem != CM_PROB_NEED_RESTART)
        };
        // Until the restart, the library on the disk does not fit the kernel's driver.
        let candidates = [node].into_iter().chain(self.children(node).filter(is_component));
        let library = candidates
            .take_while(|_| problem != CM_PROB_NEED_RESTART)
            .find_map(|node| self.library(node));
        let (id, name) = (wide::decode(id), self.property(node, CM_DRP_DEVICEDESC));
        Some(Display { id, name, problem: (problem != 0).then_some(problem), library })
    }

    /// Device Manager's problem code, which is 0 for a device that works.
    fn problem(&self, node: Node) -> Option<u32> {
        let (mut status, mut problem) = (0, 0);
        // SAFETY: places for two numbers.
        let code = unsafe { (self.CM_Get_DevNode_Status)(&mut status, &mut problem, node, 0) };
        (code == CR_SUCCESS).then_some(match status {
            _ if status & DN_NEED_RESTART != 0 => CM_PROB_NEED_RESTART,
            _ if status & DN_HAS_PROBLEM != 0 => problem,
            _ => 0,
        })
    }

    fn children(&self, parent: Node) -> impl Iterator<Item = Node> {
        let step = |function: unsafe extern "system" fn(*mut u32, u32, u32) -> CONFIGRET, from| {
            let mut node = 0;
            // SAFETY: a place for the node.
            (unsafe { function(&mut node, from, 0) } == CR_SUCCESS).then_some(node)
        };
        core::iter::successors(step(self.CM_Get_Child, parent), move |node| {
            step(self.CM_Get_Sibling, *node)
        })
    }

    /// A property whose value is text. The class's GUID is stored as text too.
    fn property(&self, node: Node, property: u32) -> String {
        let mut text = [0; 256];
        let (mut room, buffer) = (size_of_val(&text) as u32, text.as_mut_ptr().cast());
        // SAFETY: a buffer of the size given. It stays empty on failure.
        unsafe {
            (self.CM_Get_DevNode_Registry_PropertyW)(node, property, &mut 0, buffer, &mut room, 0)
        };
        wide::decode(&text)
    }

    fn library(&self, node: Node) -> Option<String> {
        let (open, mut key) = (self.CM_Open_DevNode_Key, null_mut());
        // SAFETY: a place for the key, which is then ours.
        let key = unsafe {
            let code = open(
                node,
                KEY_QUERY_VALUE,
                0,
                RegDisposition_OpenExisting,
                &mut key,
                CM_REGISTRY_SOFTWARE,
            );
            if code != CR_SUCCESS {
                return None;
            }
            Key::from_raw(key)
        };
        key.text(super::driver_value()).filter(|library| !library.is_empty())
    }
}
