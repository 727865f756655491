//! PoCL runs a work-group as loops between its barriers. Near a barrier that a condition may skip, its
//! usual method sends some work-items of a checked kernel down the wrong branch, where they seem to
//! have faults. PoCL 7.1 and 3.1 both do so for kernels of ViennaCL and FFmpeg.

use ocl_loader_capture::format::Device;

/// Chooses another method, which gets those kernels right.
pub const SAFER_METHOD: (&str, &str) = ("POCL_WORK_GROUP_METHOD", "cbs");
const FIRST_WITH_SAFER_METHOD: u32 = 4;

/// `None` for another driver.
pub fn has_safer_method(device: &Device) -> Option<bool> {
    let major: u32 = device.driver_version.split('.').next()?.parse().ok()?;
    (device.platform == "Portable Computing Language").then_some(major >= FIRST_WITH_SAFER_METHOD)
}
