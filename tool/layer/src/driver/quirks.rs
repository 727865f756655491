//! The ways in which real drivers differ from the specification, or from what one would expect.
//!
//! The layer allows for most of them on every driver, since that costs little and needs no guess
//! about which driver it is. Only the first row depends on the vendor.
//!
//! | Driver | Evidence | What the layer does |
//! | --- | --- | --- |
//! | NVIDIA 580 | It gives 256 as the work-group limit of kernels that it runs with 1,024 items, and CLBlast and OpenCV rely on that | Holds a launch that it accepts only to the device's limit |
//! | NVIDIA 580 | An event costs as much as a small launch | `check` asks for none unless the command has an event or a wait list |
//! | PoCL 3.1 | It aborts if a command is cancelled through its user event while another is queued behind it | Queues nothing behind a command that waits for a user event |
//! | PoCL 3.1 and 7.1 | It renames a parameter such as `all` to `_cl_all`, as that is also a built-in function | Takes the prefix off |
//! | PoCL 3.1 | A `clCreateContextFromType` that fails still returns a context | Counts it as no object |
//! | PoCL 7.1 | The event of a command buffer has the times of a marker behind its commands | `profile` puts a marker in front |
//! | rusticl 22.3 | It holds an event's lock while that event's callbacks run, and needs the lock to give its status | Never asks for the status of an event that has a callback |
//! | rusticl 22.3 | It can call a command running after a later one in its queue has ended | Waits for the write of a guard's pattern before it asks whether that has succeeded |
//! | rusticl 22.3 | An event keeps its command's buffers alive | Lets go of events before the program could notice |
//! | rusticl 25 | It drops a sub-buffer's offset in copies to images, and in images over buffers | Puts a guard only behind memory, so that no offset is needed |
//! | Intel's CPU driver | `clMemBlockingFreeINTEL` waits only for commands that name the block's first byte | Hands out the driver's own address, and waits for its own commands before a free |

use ocl_loader_model::limits::Quirks;

/// `vendor` is `CL_DEVICE_VENDOR_ID`.
pub fn of_vendor(vendor: u32) -> Quirks {
    const NVIDIA: u32 = 0x10DE;
    match vendor {
        NVIDIA => Quirks { nominal_group_limit: Some(256) },
        _ => Quirks::default(),
    }
}

/// The name of a kernel's parameter, as its source has it.
pub fn parameter_name(reported: &str) -> &str {
    reported.strip_prefix("_cl_").unwrap_or(reported)
}
