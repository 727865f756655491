//! `--break`: whether a process is to stop at a finding that has just been shown.

use ocl_loader_process::breakpoint::{ATTACH, has_debugger};
use ocl_loader_terminal::output;
use std::io::IsTerminal;

#[derive(Default)]
pub struct Breakpoint {
    has_warned: bool,
}

impl Breakpoint {
    /// A process without a debugger waits for one, but only if somebody is there to be told so.
    pub fn should_stop(&mut self, process: u32) -> bool {
        if has_debugger(process) != Some(false) {
            return true;
        }
        let is_attended = std::io::stderr().is_terminal();
        if is_attended {
            output::warning(format_args!(
                "process {process} waits for a debugger: run `{ATTACH} {process}` and continue, or press Ctrl-C"
            ));
        } else if !std::mem::replace(&mut self.has_warned, true) {
            output::warning(
                "--break has found no debugger and no terminal, so the program runs on",
            );
        }
        is_attended
    }
}
