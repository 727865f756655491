//! A child process that runs drivers. The tool must survive whatever those do, and be able to end
//! it.

pub use crate::native::captive::*;
use std::time::{Duration, Instant};

impl Captive {
    /// Kills it with all that it has started.
    pub fn end(&mut self) {
        self.kill_all();
        // Not `wait`: a process that is stuck in a kernel driver outlives SIGKILL.
        let killed = Instant::now();
        while killed.elapsed().as_millis() < 100 && matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}
