//! What the devices and the threads of a process were busy with when it ended.

use ocl_loader_model::Site;
use ocl_loader_model::api::Function;
use ocl_loader_session::stack::put_stack;
use ocl_loader_session::symbols::Place;
use ocl_loader_session::{Process, numbered};
use ocl_loader_terminal::output::{BOLD, NOTABLE, PLAIN, Page, count};
use ocl_loader_wire::record::{Blocked, InFlight};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeMap;

/// The text shows so many of each kind. JSON has them all.
const MOST_SHOWN: usize = 20;

/// Of a process that is running.
#[derive(Default)]
pub struct Activity {
    /// By the site of the launch and the kernel's name.
    in_flight: FxHashMap<(u32, u32), i64>,
    /// By thread.
    blocked: BTreeMap<u32, (Function, Blocked)>,
}

/// Launches whose end the program had not yet learnt of.
#[derive(Serialize)]
struct Launches {
    kernel: String,
    count: i64,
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
}

impl Activity {
    pub fn count(&mut self, launch: InFlight) {
        let count = self.in_flight.entry((launch.site, launch.kernel)).or_default();
        *count = count.wrapping_add(launch.change);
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
        for (&(site, kernel), &count) in
            BTreeMap::from_iter(activity.in_flight.iter().filter(|(_, count)| **count > 0))
        {
            self.in_flight.push(Launches {
                kernel: name(kernel).unwrap_or_default(),
                count,
                stack: stack(Site(site)),
                process: process.id,
            });
        }
        for (&thread, (function, blocked)) in &activity.blocked {
            let awaited = Function::from_index(blocked.awaited_function as usize)
                .filter(|_| blocked.awaited_site != 0);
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
                user_event_unset: blocked.is_gated != 0,
                thread,
                process: process.id,
            });
        }
    }

    pub fn put(&self, page: &mut Page) {
        for launches in self.in_flight.iter().take(MOST_SHOWN) {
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
            put_stack(page, "at", &launches.stack);
        }
        for blocked in self.blocked.iter().take(MOST_SHOWN) {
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
