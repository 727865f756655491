//! The C types that only extensions use, and the versions of the provisional extensions.

use ocl_loader_api::*;
use std::ops::RangeInclusive;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct cl_command_buffer_khr(pub Object);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct cl_semaphore_khr(pub Object);

/// A command belongs to its command buffer, and has no references of its own.
pub type cl_mutable_command_khr = *mut c_void;
pub type cl_command_buffer_info_khr = cl_uint;
pub type cl_command_buffer_properties_khr = cl_properties;
pub type cl_command_properties_khr = cl_properties;
pub type cl_mem_info_intel = cl_uint;
pub type cl_mem_properties_intel = cl_properties;
pub type cl_mutable_command_info_khr = cl_uint;
pub type cl_semaphore_info_khr = cl_uint;
pub type cl_semaphore_properties_khr = cl_properties;
pub type cl_sync_point_khr = cl_uint;

/// As OpenCL packs it into a `cl_version`.
pub const fn version(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}

/// The versions for which our rows are right, if the extension may still change its signatures.
/// From the version history in each extension's specification.
pub fn known_versions(extension: &str) -> Option<RangeInclusive<u32>> {
    let patches = match extension {
        // 0.9.5 gave a list of properties to every function that records a command.
        "cl_khr_command_buffer" => 5..=8,
        // 0.9.2 changed the parameters of `clUpdateMutableCommandsKHR`.
        "cl_khr_command_buffer_mutable_dispatch" => 2..=5,
        "cl_khr_command_buffer_multi_device" => 0..=2,
        _ => return None,
    };
    Some(version(0, 9, *patches.start())..=version(0, 9, *patches.end()))
}
