//! What the devices and the threads of a process were busy with when it ended.

use super::finding::Described;
use super::in_flight::InFlightLaunches;
use ocl_loader_model::Site;
use ocl_loader_model::api::Function;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_session::stack::put_stack;
use ocl_loader_session::symbols::Place;
use ocl_loader_session::{Process, numbered};
use ocl_loader_terminal::output::{BOLD, NOTABLE, PLAIN, Page, count};
use ocl_loader_wire::record::Blocked;
use ocl_loader_wire::{Finding, FindingKind};
use serde::Serialize;
use std::collections::BTreeMap;

/// The text shows so many of each kind. JSON has them all.
const MOST_SHOWN: usize = 20;

/// Of a process that is running.
#[derive(Default)]
pub struct Activity {
    pub in_flight: InFlightLaunches,
    /// By thread.
    blocked: BTreeMap<u32, (Function, Blocked)>,
}

/// Launches whose end the program had not yet learnt of.
#[derive(Serialize)]
struct Launches {
    kernel: String,
    count: i64,
    /// The sizes and the arguments of the latest.
    latest: Vec<String>,
    stack: Vec<Place>,
    process: u32,
}

#[derive(Serialize)]
struct BlockedThread {
    function: &'static str,
    stack: Vec<Place>,
    awaited: Option<Awaited>,
    /// Whether the wait may depend on a user event that was not set.
    user_event_unset: bool,
    thread: u32,
    process: u32,
}

#[derive(Serialize)]
struct Awaited {
    function: &'static str,
    kernel: Option<String>,
    unflushed: bool,
    stack: Vec<Place>,
}

/// Of all processes, once they have ended.
#[derive(Default, Serialize)]
pub struct LastActivity {
    in_flight: Vec<Launches>,
    blocked: Vec<BlockedThread>,
    /// The process whose crash is a finding, and its severity. That finding has all of its launches,
    /// and as an error also its only wait, so the text does not repeat them.
    #[serde(skip)]
    pub crash: Option<(u32, Severity)>,
}

impl Activity {
    /// For a finding about a kernel's crash: each launch that may be the cause, with its arguments.
    pub fn describe_launches(&self, process: &Process) -> String {
        let mut lines = Vec::new();
        for launches in self.in_flight.all() {
            let name =
                numbered(&process.kernel_names, launches.kernel).cloned().unwrap_or_default();
            lines.push(format!("the latest launch of {name}:"));
            lines.extend(launches.describe_latest().iter().map(|line| format!("  {line}")));
        }
        lines.join("\n")
    }

    /// The finding that is due if a fault has ended this process while a kernel ran inside it. The
    /// kernel is proven guilty only if the one thread that uses OpenCL did nothing but wait for it.
    pub fn finding_of_crash(
        &self,
        process: &Process,
        is_deep: bool,
        stack: impl FnMut(Site) -> Vec<Place>,
    ) -> Option<Described> {
        let wait = self.blocked.values().next();
        let all = self.in_flight.all();
        let awaited = wait.and_then(|(_, wait)| all.iter().find(|it| it.site == wait.awaited_site));
        let first = awaited.or(all.first())?;
        if process.has_reached_exit || !first.is_in_process {
            return None;
        }
        let name =
            |kernel: u32| numbered(&process.kernel_names, kernel).cloned().unwrap_or_default();
        let others = all.iter().filter(|it| (it.site, it.kernel) != (first.site, first.kernel));
        let mut related = Vec::from_iter(
            others.map(|it| (format!("or kernel {}, launched at", name(it.kernel)), Site(it.site))),
        );
        let (severity, cause) = match wait {
            Some((function, wait)) if wait.is_only_thread != 0 && wait.is_held_back == 0 => {
                related.push(("waiting at".into(), Site(wait.site)));
                (Severity::Error, format!("it waited for this kernel in {}", function.name()))
            }
            _ => (Severity::Warning, "either this kernel or its own code was running".into()),
        };
        let advice = if is_deep { "" } else { "; `check --deep` checks the kernel's accesses" };
        let finding = Finding {
            severity,
            kernel: Some(name(first.kernel)),
            cause: Some(format!("the program has crashed while {cause}{advice}")),
            log: Some(self.describe_launches(process)),
            related,
            ..Finding::new(Rule::KernelCrashed, FindingKind::Memory, Site(first.site))
        };
        Some(Described::new(first.function, finding, stack))
    }

    pub fn kernels_in_flight(&self, process: &Process) -> Vec<String> {
        let name = |kernel: u32| numbered(&process.kernel_names, kernel).cloned();
        self.in_flight.all().iter().filter_map(|launches| name(launches.kernel)).collect()
    }

    pub fn block(&mut self, function: Function, blocked: Blocked) {
        self.blocked.insert(blocked.thread, (function, blocked));
    }

    pub fn unblock(&mut self, thread: u32) {
        self.blocked.remove(&thread);
    }
}

impl LastActivity {
    pub fn add(
        &mut self,
        process: &Process,
        activity: &Activity,
        mut stack: impl FnMut(Site) -> Vec<Place>,
    ) {
        let name = |kernel: u32| numbered(&process.kernel_names, kernel).cloned();
        for launches in activity.in_flight.all() {
            self.in_flight.push(Launches {
                kernel: name(launches.kernel).unwrap_or_default(),
                count: launches.count,
                latest: launches.describe_latest(),
                stack: stack(Site(launches.site)),
                process: process.id,
            });
        }
        for (&thread, (function, blocked)) in &activity.blocked {
            let awaited = match blocked.awaited_site {
                0 => None,
                _ => Function::from_index(blocked.awaited_function as usize),
            };
            let awaited = awaited.map(|function| Awaited {
                function: function.name(),
                kernel: name(blocked.awaited_kernel),
                unflushed: blocked.is_unflushed != 0,
                stack: stack(Site(blocked.awaited_site)),
            });
            let (function, stack) = (function.name(), stack(Site(blocked.site)));
            self.blocked.push(BlockedThread {
                function,
                stack,
                awaited,
                user_event_unset: blocked.is_held_back != 0,
                thread,
                process: process.id,
            });
        }
    }

    pub fn put(&self, page: &mut Page) {
        let crashed = self.crash.map(|(process, _)| process);
        let in_flight = self.in_flight.iter().filter(|it| crashed != Some(it.process));
        for launches in in_flight.take(MOST_SHOWN) {
            let times = if launches.count == 1 {
                "once".into()
            } else {
                count(launches.count as usize, "time")
            };
            page.put(NOTABLE, "in flight: ").line(
                BOLD,
                format_args!(
                    "kernel {}, launched {times} and not known to have ended",
                    launches.kernel
                ),
            );
            if !launches.latest.is_empty() {
                page.line(PLAIN, format_args!("  {}", launches.latest.join("; ")));
            }
            put_stack(page, "at", &launches.stack);
        }
        let threads =
            self.blocked.iter().filter(|it| self.crash != Some((it.process, Severity::Error)));
        for blocked in threads.take(MOST_SHOWN) {
            let (thread, process, function) = (blocked.thread, blocked.process, blocked.function);
            page.put(NOTABLE, "blocked: ")
                .line(BOLD, format_args!("thread {thread} of process {process} was in {function}"));
            put_stack(page, "at", &blocked.stack);
            if let Some(awaited) = &blocked.awaited {
                let what = awaited
                    .kernel
                    .as_ref()
                    .map_or(awaited.function.into(), |kernel| format!("kernel {kernel}"));
                let queue =
                    if awaited.unflushed { ", in a queue that was never flushed" } else { "" };
                put_stack(page, &format!("waiting for {what}{queue}, enqueued at"), &awaited.stack);
            }
            if blocked.user_event_unset {
                page.line(PLAIN, "  the wait depends on a user event that was never set");
            }
        }
    }
}
