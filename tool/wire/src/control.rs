//! A few words that the tool shares with all processes of the program.

use ocl_loader_process::channel::SharedWords;
use std::sync::atomic::Ordering::Relaxed;

/// A reason for which calls have gone unseen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    NotConnected,
    ToolStalled,
    LayerInterrupted,
    SecondLoader,
    CorruptRecords,
    /// The tool has stopped waiting for a process that still ran.
    LeftRunning,
}

impl Gap {
    pub const ALL: [Self; 6] = [
        Self::NotConnected,
        Self::ToolStalled,
        Self::LayerInterrupted,
        Self::SecondLoader,
        Self::CorruptRecords,
        Self::LeftRunning,
    ];

    /// Completes a sentence that starts with "a process".
    pub fn describe(self) -> &'static str {
        match self {
            Self::NotConnected => {
                "could not reach the tool, from a sandbox or for want of a descriptor or of memory"
            }
            Self::ToolStalled => "went on unseen while the tool was stopped",
            Self::LayerInterrupted => {
                "went on unseen after a signal or a cancellation inside a call"
            }
            Self::SecondLoader => "used a second OpenCL loader, whose calls are not seen",
            Self::CorruptRecords => "overwrote the tool's memory, so its later calls are not seen",
            Self::LeftRunning => "was still running when the tool stopped waiting",
        }
    }
}

/// A forked child keeps this, so it can tell of a gap even if it can open nothing.
pub struct Control(pub(crate) SharedWords);

impl Control {
    /// The heartbeat, a flag for each gap, and the bytes that saved launches take.
    pub(crate) const WORDS: usize = 2 + Gap::ALL.len();

    /// Counts more bytes of saved launches, unless that would take them past the limit.
    pub fn reserve(&self, bytes: u64, limit: u64) -> bool {
        let add = |taken: u64| taken.checked_add(bytes).filter(|sum| *sum <= limit);
        self.0[Self::WORDS - 1].fetch_update(Relaxed, Relaxed, add).is_ok()
    }

    pub fn give_back(&self, bytes: u64) {
        let subtract = |taken: u64| Some(taken.saturating_sub(bytes));
        _ = self.0[Self::WORDS - 1].fetch_update(Relaxed, Relaxed, subtract);
    }

    /// Counts up for as long as the tool runs.
    pub(crate) fn heartbeat(&self) -> u64 {
        self.0[0].load(Relaxed)
    }

    pub(crate) fn beat(&self) {
        self.0[0].fetch_add(1, Relaxed);
    }

    pub fn note_gap(&self, gap: Gap) {
        self.0[1 + gap as usize].store(1, Relaxed);
    }

    /// The gaps that any process has noted.
    pub fn gaps(&self) -> Vec<Gap> {
        Gap::ALL.into_iter().filter(|gap| self.0[1 + *gap as usize].load(Relaxed) != 0).collect()
    }
}
