//! A program with all that it starts. A signal ends them but not the tool.

pub use super::signals::was_asked_to_stop;

use super::signals::Forwarding;
use nix::libc;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::Sender;

/// Waits until any child has ended, and leaves its status to be collected. `None` when no child is left.
fn next_to_end() -> Option<libc::pid_t> {
    loop {
        // SAFETY: a structure for which zeros are valid, and in which a success sets the number.
        unsafe {
            let mut child: libc::siginfo_t = std::mem::zeroed();
            match libc::waitid(libc::P_ALL, 0, &mut child, libc::WEXITED | libc::WNOWAIT) {
                0 => return Some(child.si_pid()),
                _ if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
                _ => return None,
            }
        }
    }
}

fn collect_status(ended: libc::pid_t) -> ExitStatus {
    let mut status = 0;
    // SAFETY: a place for the status.
    unsafe { libc::waitpid(ended, &mut status, libc::WNOHANG) };
    ExitStatus::from_raw(status)
}

pub struct Descendants {
    _forwarding: Arc<Forwarding>,
}

impl Descendants {
    /// `news` gets the program's status, and is closed when the last descendant has ended.
    /// Until this is dropped, the tool's other children count as descendants too.
    pub fn start(command: &mut Command, news: Sender<ExitStatus>) -> io::Result<Self> {
        // Orphans become our children.
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let (program, forwarding) = Forwarding::spawn(command)?;
        let (program, forwarding) = (program.id(), Arc::new(forwarding));
        let shared = Arc::downgrade(&forwarding);
        std::thread::spawn(move || {
            let mut program = Some(program as libc::pid_t);
            while let Some(child) = next_to_end() {
                // A descendant may outlive the session. By then the tool has children of its own,
                // whose statuses are not for this thread.
                let Some(forwarding) = shared.upgrade() else { return };
                let _right = crate::descendants::right_to_wait();
                let status = collect_status(child);
                if program.take_if(|program| *program == child).is_some() {
                    forwarding.program_has_ended();
                    drop(forwarding);
                    let _ = news.send(status);
                }
            }
        });
        Ok(Self { _forwarding: forwarding })
    }
}
