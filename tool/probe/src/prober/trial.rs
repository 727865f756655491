//! What one probing child reported.

use super::messages::*;
use crate::verdict::Verdict;
use ocl_loader_process::captive::Trace;
use std::collections::BTreeMap;

const PRINTED_LINES: usize = 8;
const PRINTED_LINE_LENGTH: usize = 300;

#[derive(Default)]
pub struct Trial {
    pub outcomes: BTreeMap<Id, Outcome>,
    pub platforms: Vec<Platform>,
    /// The platforms as they appear through the layers, if there are any.
    pub layered: Option<Vec<Platform>>,
    pub start: Option<Start>,
    pub kernels: Vec<(Option<Id>, KernelRun)>,
    pub loader: Option<Loader>,
    /// The last distinct lines that it printed.
    pub printed: Vec<String>,
    /// The libraries that it loaded. On Unix, empty unless it was asked for and the C library is glibc.
    pub trace: Trace,
    pub death: Option<Death>,
}

/// The end of a child that did not finish.
#[derive(Clone)]
pub struct Death {
    pub culprit: Option<Id>,
    /// `Crash` or `Hang`.
    pub verdict: Verdict,
    /// Such as "crashes with SIGSEGV while starting".
    pub text: String,
    /// Whether it came only after the devices were listed, so that programs still get those.
    pub is_after_listing: bool,
    pub printed: Vec<String>,
}

impl Trial {
    pub fn platforms_of(&self, id: Id) -> impl Iterator<Item = &Platform> {
        self.platforms.iter().filter(move |platform| platform.entry == Some(id))
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }

    pub fn devices_of(&self, id: Id) -> impl Iterator<Item = &Device> {
        self.platforms_of(id).flat_map(|platform| &platform.devices)
    }

    pub fn kernels_of(&self, id: Id) -> impl Iterator<Item = &KernelRun> {
        self.kernels.iter().filter(move |(owner, _)| *owner == Some(id)).map(|(_, run)| run)
    }

    pub fn verdict_of(&self, id: Id) -> Option<Verdict> {
        self.outcomes.get(&id).map(|outcome| outcome.verdict)
    }

    /// Whether the driver has a device, and did all that was asked of it.
    pub fn works(&self, id: Id) -> bool {
        self.death.is_none()
            && self.devices_of(id).next().is_some()
            && self.kernels_of(id).all(|run| run.error.is_none())
    }

    pub(super) fn take_printed_line(&mut self, line: &str) {
        if self.trace.take_line(line) {
            return;
        }
        let line = String::from_iter(line.trim().chars().take(PRINTED_LINE_LENGTH));
        if !line.is_empty() && !self.printed.contains(&line) {
            self.printed.push(line);
            self.printed.drain(..self.printed.len().saturating_sub(PRINTED_LINES));
        }
    }
}
