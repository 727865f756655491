//! A program with all that it starts. Ctrl-C ends them but not the tool.

use super::console::INTERRUPTED;
use super::job::Job;
use super::launch::spawn_in_front;
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Duration;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub struct Descendants(());

impl Descendants {
    /// `news` gets the program's status, and is closed when the last descendant has ended.
    pub fn start(command: &mut Command, news: Sender<ExitStatus>) -> std::io::Result<Self> {
        // The tool joins first, so that no child can start outside.
        // SAFETY: takes nothing.
        let job = Job::around(unsafe { GetCurrentProcess() }, 0).ok();
        let mut program = spawn_in_front(command)?;
        std::thread::spawn(move || {
            let _ = program.wait().map(|status| news.send(status));
            while job.as_ref().is_some_and(|job| job.running() > 1) {
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        Ok(Self(()))
    }
}

/// Whether the user has asked to stop. The console has told the program too.
pub fn was_asked_to_stop() -> bool {
    INTERRUPTED.load(Relaxed)
}
