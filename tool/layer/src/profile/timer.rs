//! Sends the times of a command once it has ended.

#![forbid(unsafe_code)]

use super::allocations::Period;
use crate::driver::{Live, Owned};
use crate::events::{Stored, Watcher};
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_wire::record::CommandTimes;

pub struct Timer {
    pub function: Function,
    /// As far as they are known when the command is enqueued.
    pub times: CommandTimes,
    /// For a command buffer: ends when that can start.
    pub start_marker: Option<Owned<cl_event>>,
    /// Whether it is a kernel that may enqueue others, which run on after its own end.
    pub may_have_children: bool,
    /// In which it was enqueued.
    pub period: Period,
    /// Whether it may write to the host's memory after its call has returned.
    pub is_download: bool,
}

impl Timer {
    #[inline]
    pub fn new(
        function: Function,
        times: CommandTimes,
        start_marker: Option<Owned<cl_event>>,
    ) -> Self {
        let (may_have_children, period, is_download) = Default::default();
        Self { function, times, start_marker, may_have_children, period, is_download }
    }

    #[inline]
    fn send(&self, event: Live<cl_event>, end: u64) {
        // With the time of its call, this gives the tool the difference between the two clocks.
        let queued =
            (self.times.call_begin != 0).then(|| event.queued_time()).flatten().unwrap_or(0);
        let marked = self.start_marker.as_ref().and_then(|marker| marker.live().end_time());
        let start = event
            .start_time()
            .unwrap_or(0)
            .min(marked.filter(|time| *time != 0).unwrap_or(u64::MAX));
        let end =
            end.max(self.may_have_children.then(|| event.complete_time()).flatten().unwrap_or(0));
        let times = CommandTimes { queued, start, end, ..self.times };
        process::with(|process| {
            process.outbox.send(self.function, &times);
            process.profile.allocations.end_command(self.period, &mut process.outbox);
            process.profile.uploads.pending_downloads -= u64::from(self.is_download);
        });
    }
}

impl Watcher for Timer {
    #[inline]
    fn poll(&mut self, event: Live<cl_event>) -> bool {
        match event.end_time().unwrap_or(0) {
            0 => match event.status().unwrap_or(0) {
                1.. => return false,
                // It may have ended between the two questions.
                status => self.ended(event, status),
            },
            end => self.send(event, end),
        }
        true
    }

    fn ended(&mut self, event: Live<cl_event>, _: cl_int) {
        self.send(event, event.end_time().unwrap_or(0));
    }

    fn store(self) -> Stored {
        Stored::Timer(self)
    }

    fn abandon(&mut self) {
        process::with(|process| process.outbox.send(self.function, &self.times));
    }
}
