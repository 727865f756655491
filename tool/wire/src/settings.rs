//! What the tool asks of the layer.

use ocl_loader_os::INSPECTION_VARIABLE;
use ocl_loader_process::paths::os_str;
use serde::{Deserialize, Serialize};
use std::process::Command;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Check,
    Trace,
    Profile,
    /// A profile that also has every call.
    Timeline,
    /// Only saves launches.
    Capture,
    /// Only changes builds.
    Amend,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub mode: Mode,
    /// Of the tool's [`Inbox`](crate::Inbox).
    pub address: String,
    /// `--break`: after each new finding, the layer asks the tool whether to stop in a debugger.
    pub may_stop: bool,
}

impl Settings {
    /// Passes them to a program, and so to all that it starts.
    pub fn pass_to(&self, command: &mut Command) {
        let value = serde_json::to_string(self).unwrap_or_default();
        command.env(os_str(INSPECTION_VARIABLE.to_bytes()), value);
    }

    /// What was passed to this process.
    pub fn passed() -> Option<Self> {
        serde_json::from_slice(&ocl_loader_os::variable(INSPECTION_VARIABLE)?).ok()
    }
}
