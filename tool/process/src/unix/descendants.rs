//! A program with all that it starts. A signal ends them but not the tool.

use super::signals::Forwarding;
use nix::libc;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::Sender;

/// Waits for any child, and gives its number and status. `None` when no child is left.
fn wait_for_any() -> Option<(u32, ExitStatus)> {
    loop {
        let mut status = 0;
        // SAFETY: a place for the status.
        match unsafe { libc::wait(&mut status) } {
            -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            child => return Some((child.try_into().ok()?, ExitStatus::from_raw(status))),
        }
    }
}

pub struct Descendants(Arc<Forwarding>);

impl Descendants {
    /// `news` gets the program's status, and is closed when the last descendant has ended.
    /// The tool must have no other child from now on, since every child is waited for.
    pub fn start(command: &mut Command, news: Sender<ExitStatus>) -> io::Result<Self> {
        // Orphans become our children.
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let (program, forwarding) = Forwarding::spawn(command)?;
        let (program, forwarding) = (program.id(), Arc::new(forwarding));
        let shared = Arc::downgrade(&forwarding);
        std::thread::spawn(move || {
            let mut ended = std::iter::from_fn(wait_for_any);
            if let Some((_, status)) = ended.find(|(child, _)| *child == program) {
                shared.upgrade().inspect(|forwarding| forwarding.program_has_ended());
                let _ = news.send(status);
            }
            ended.for_each(drop);
        });
        Ok(Self(forwarding))
    }

    /// Whether the user has asked to stop. The program has been told too.
    pub fn was_asked_to_stop(&self) -> bool {
        self.0.was_asked_to_stop()
    }
}
