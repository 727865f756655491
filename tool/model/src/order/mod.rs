//! The order of commands, as far as the program has asked for one. Timing plays no part.
//!
//! A command is *pending* from its enqueue until the program learns that it has ended: by a wait, a
//! polled status or a callback. Whatever is enqueued after that comes after it, so only pending
//! commands are kept.
//!
//! Among those, each has a vector clock. A *lane* is a series of commands that run one after another:
//! an in-order queue, or a chain of wait lists in an out-of-order queue. A command's clock has, for
//! each other lane, the last command that it comes after.
//!
//! Where the order cannot be followed, or is too much to keep, commands are *forgotten*. Questions
//! about those are answered with [`Answer::Unknown`].

mod clock;
mod retirement;

use crate::api::Function;
use crate::details::NameId;
use crate::{Answer, Caller};
use clock::{Clock, Lane};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

/// A command is forgotten when so many have been enqueued after it.
const MOST_PENDING: usize = 1 << 15;
/// A clock with more lanes gives up the older half, and knows nothing of commands as old.
const MOST_LANES: usize = 256;

/// Counts the commands of a process from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId(pub u64);

/// What an item of a wait list stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    Command(CommandId),
    /// By the number from [`Order::new_user_event`].
    UserEvent(u64),
    /// Such as the event of a function that we do not see.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Work,
    Marker,
    Barrier,
}

/// A command, as a report names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandInfo {
    pub function: Function,
    pub caller: Caller,
    /// The number of the queue among the objects.
    pub queue: u64,
    pub is_in_order: bool,
    pub kernel: Option<NameId>,
}

/// A command that is no longer pending.
#[derive(Debug)]
pub struct Retired {
    pub id: CommandId,
    pub info: CommandInfo,
    /// False if it was only forgotten, and may still run.
    pub has_ended: bool,
}

/// A command that is about to be enqueued.
pub struct Plan {
    pub info: CommandInfo,
    clock: Clock,
    /// Whether it waits for all earlier commands of its queue.
    follows_all: bool,
    is_barrier: bool,
    /// In an out-of-order queue: the command in its wait list whose chain it may continue.
    previous: Option<CommandId>,
    /// The newest command when the plan was made.
    newest: CommandId,
}

impl Plan {
    pub fn waits_for_user_event(&self) -> bool {
        self.clock.user_event != 0
    }
}

struct Pending {
    info: CommandInfo,
    clock: Clock,
    lane: Lane,
    /// The command before it in its chain.
    previous: Option<CommandId>,
    has_successor: bool,
}

/// It exists while the queue has pending commands.
#[derive(Default)]
struct Queue {
    /// The oldest first. Between the first and the last, some may have been retired.
    commands: VecDeque<CommandId>,
    barrier: Option<CommandId>,
    /// The commands up to this one have been flushed.
    flushed: CommandId,
    /// How many of its pending commands run kernels.
    launches: usize,
}

#[derive(Default)]
pub struct Order {
    /// The commands from the id `dropped + 1` on. Those that have been retired are `None`.
    window: VecDeque<Option<Pending>>,
    dropped: u64,
    queues: FxHashMap<u64, Queue>,
    /// By queue: the newest command that was forgotten, until it is known to have ended.
    forgotten: FxHashMap<u64, CommandId>,
    user_events: u64,
    unset_user_events: BTreeSet<u64>,
    /// The layer drains these after each change of the model.
    pub retired: Vec<Retired>,
}

impl Order {
    #[inline]
    pub fn newest(&self) -> CommandId {
        CommandId(self.dropped + self.window.len() as u64)
    }

    #[inline]
    fn index(&self, id: CommandId) -> Option<usize> {
        usize::try_from(id.0.checked_sub(self.dropped + 1)?).ok()
    }

    #[inline]
    fn get(&self, id: CommandId) -> Option<&Pending> {
        self.window.get(self.index(id)?)?.as_ref()
    }

    /// `None` unless the command is pending.
    #[inline]
    pub fn info(&self, id: CommandId) -> Option<&CommandInfo> {
        Some(&self.get(id)?.info)
    }

    /// All pending commands, the oldest first.
    pub fn pending(&self) -> impl Iterator<Item = (CommandId, &CommandInfo)> {
        let commands = (self.dropped + 1..).map(CommandId).zip(&self.window);
        commands.filter_map(|(id, command)| Some((id, &command.as_ref()?.info)))
    }

    /// The last pending command of a queue.
    pub fn last_in(&self, queue: u64) -> Option<CommandId> {
        self.queues.get(&queue)?.commands.back().copied()
    }

    /// Whether something may run at the same time as a command that is enqueued here now.
    #[inline]
    pub fn has_concurrent_work(&self, info: &CommandInfo) -> bool {
        let is_own = |queue: &u64| info.is_in_order && *queue == info.queue;
        !self.queues.keys().all(is_own)
    }

    /// Works out what a command comes after, and changes nothing.
    #[inline]
    pub fn plan(&self, info: CommandInfo, role: Role, waits: &[Dependency]) -> Plan {
        let follows_all = info.is_in_order || (role != Role::Work && waits.is_empty());
        let is_barrier = role == Role::Barrier;
        let (clock, newest) = (Clock::default(), self.newest());
        let mut plan = Plan { info, clock, follows_all, is_barrier, previous: None, newest };
        self.follow_queue(&mut plan);
        let mut earlier = Vec::new();
        for wait in waits {
            match *wait {
                Dependency::Command(id) => earlier.push(id),
                Dependency::UserEvent(number) => {
                    plan.clock.user_event = plan.clock.user_event.max(number)
                }
                Dependency::Unknown => {
                    (plan.clock.floor, plan.clock.user_event) = (newest, u64::MAX)
                }
            }
        }
        let can_go_on = |id: &CommandId| {
            self.get(*id).is_some_and(|command| {
                matches!(command.lane, Lane::Chain(_))
                    && command.info.queue == info.queue
                    && !command.has_successor
            })
        };
        plan.previous = earlier.iter().copied().find(can_go_on);
        self.follow(&mut plan, earlier);
        plan
    }

    /// Puts a command after those that its queue makes it wait for.
    #[inline]
    fn follow_queue(&self, plan: &mut Plan) {
        let Some(queue) = self.queues.get(&plan.info.queue) else { return };
        if plan.info.is_in_order && plan.clock.lanes.is_none() {
            if let Some(last) = queue.commands.back().and_then(|last| self.get(*last)) {
                let Clock { floor, user_event, .. } = plan.clock;
                plan.clock = last.clock.clone();
                (plan.clock.floor, plan.clock.user_event) =
                    (floor.max(last.clock.floor), user_event.max(last.clock.user_event));
            }
        } else if plan.follows_all {
            // The last marker that has waited for all stands for those before it.
            let is_marker = |id: &CommandId| {
                self.get(*id).is_some_and(|command| matches!(command.lane, Lane::Queue(_)))
            };
            let start = queue.commands.iter().rposition(is_marker).unwrap_or(0);
            self.follow(plan, queue.commands.range(start..).copied());
        } else {
            self.follow(plan, queue.barrier);
        }
    }

    fn follow(&self, plan: &mut Plan, earlier: impl IntoIterator<Item = CommandId>) {
        let (clock, mut lanes) = (&mut plan.clock, Vec::new());
        for (id, command) in earlier.into_iter().filter_map(|id| Some((id, self.get(id)?))) {
            clock.floor = clock.floor.max(command.clock.floor);
            clock.user_event = clock.user_event.max(command.clock.user_event);
            lanes.extend(command.clock.lanes().iter().copied().chain([(command.lane, id)]));
        }
        if lanes.is_empty() {
            return;
        }
        lanes.extend(clock.lanes());
        let is_implied =
            |command: &Pending| plan.follows_all && command.info.queue == plan.info.queue;
        lanes.retain(|(_, id)| self.get(*id).is_some_and(|command| !is_implied(command)));
        lanes.sort_by_key(|(lane, id)| (*lane, std::cmp::Reverse(*id)));
        lanes.dedup_by_key(|(lane, _)| *lane);
        if lanes.len() > MOST_LANES {
            let mut ids = Vec::from_iter(lanes.iter().map(|(_, id)| *id));
            clock.floor = clock.floor.max(*ids.select_nth_unstable(lanes.len() - MOST_LANES / 2).1);
            lanes.retain(|(_, id)| *id > clock.floor);
        }
        clock.lanes = if lanes.is_empty() { None } else { Some(lanes.into()) };
    }

    /// Whether the command has ended when the planned one starts.
    #[inline]
    pub fn is_before(&self, id: CommandId, plan: &Plan) -> Answer {
        let Some(command) = self.get(id) else {
            let may_be_forgotten = self.forgotten.values().any(|newest| id <= *newest);
            return if may_be_forgotten { Answer::Unknown } else { Answer::Yes };
        };
        if (plan.follows_all && command.info.queue == plan.info.queue)
            || plan.clock.has_reached(command.lane, id)
            || plan.clock.has_reached(Lane::Queue(command.info.queue), id)
        {
            Answer::Yes
        } else if id <= plan.clock.floor {
            Answer::Unknown
        } else {
            Answer::No
        }
    }

    /// Whether some command may still run that is not among the pending ones.
    #[inline]
    pub fn has_forgotten(&self) -> bool {
        !self.forgotten.is_empty()
    }

    /// Whether the queue has a launch whose end the program has not learnt of.
    pub fn has_launch_in(&self, queue: u64) -> Answer {
        if self.queues.get(&queue).is_some_and(|queue| queue.launches > 0) {
            Answer::Yes
        } else if self.forgotten.contains_key(&queue) {
            Answer::Unknown
        } else {
            Answer::No
        }
    }

    /// Adds a command that the driver has accepted.
    #[inline]
    pub fn enqueue(&mut self, mut plan: Plan) -> CommandId {
        // Another thread may have enqueued since the plan was made.
        if plan.newest != self.newest() {
            self.follow_queue(&mut plan);
        }
        let id = CommandId(self.newest().0 + 1);
        let previous = if plan.follows_all { None } else { plan.previous };
        let chain = previous.and_then(|previous| self.index(previous)).and_then(|index| {
            let previous =
                self.window[index].as_mut().filter(|previous| !previous.has_successor)?;
            previous.has_successor = true;
            Some(previous.lane)
        });
        let lane = if plan.follows_all {
            Lane::Queue(plan.info.queue)
        } else {
            chain.unwrap_or(Lane::Chain(id))
        };
        let queue = self.queues.entry(plan.info.queue).or_default();
        queue.commands.push_back(id);
        queue.launches += usize::from(plan.info.kernel.is_some());
        if plan.is_barrier {
            queue.barrier = Some(id);
        }
        let previous = if chain.is_some() { previous } else { None };
        let (info, clock) = (plan.info, plan.clock);
        self.window.push_back(Some(Pending { info, clock, lane, previous, has_successor: false }));
        if self.window.len() > MOST_PENDING {
            self.forget_through(CommandId(self.dropped + 1));
        }
        id
    }

    /// Adds a blocking command when its call has returned. What other threads have enqueued meanwhile
    /// may come after it, and stays pending.
    pub fn enqueue_ended(&mut self, plan: Plan) -> CommandId {
        if plan.follows_all {
            self.retire_lane(Lane::Queue(plan.info.queue), plan.newest);
        }
        self.learn_end_of_all_in(&plan.clock);
        let (clock, newest) = (Clock::default(), self.newest());
        let id = self.enqueue(Plan { clock, follows_all: false, previous: None, newest, ..plan });
        self.retire(id, true);
        id
    }

    /// The pending commands of a queue that a `clFinish` now would wait for, less those that come
    /// before another of them in an in-order queue.
    pub fn last_commands(&self, queue: u64) -> Vec<CommandId> {
        let commands =
            self.queues.get(&queue).into_iter().flat_map(|queue| queue.commands.iter().rev());
        let mut last = Vec::new();
        for (id, command) in commands.filter_map(|id| Some((*id, self.get(*id)?))) {
            last.push(id);
            if matches!(command.lane, Lane::Queue(_)) {
                break;
            }
        }
        last
    }

    #[inline]
    pub fn flush(&mut self, queue: u64) {
        let newest = self.newest();
        if let Some(queue) = self.queues.get_mut(&queue) {
            queue.flushed = newest;
        }
    }

    fn unflushed_in<'a>(&'a self, clock: &'a Clock) -> impl Iterator<Item = CommandId> + 'a {
        clock.lanes().iter().map(|(_, id)| *id).filter(|id| self.is_unflushed(*id))
    }

    pub fn is_unflushed(&self, id: CommandId) -> bool {
        self.info(id).is_some_and(|info| self.queues[&info.queue].flushed < id)
    }

    /// A command that this one needs, and that no flush has sent to its device.
    pub fn unflushed_before(&self, id: CommandId) -> Option<CommandId> {
        self.unflushed_in(&self.get(id)?.clock).next()
    }

    pub fn unflushed_before_plan(&self, plan: &Plan) -> Option<CommandId> {
        self.unflushed_in(&plan.clock).next()
    }

    pub fn new_user_event(&mut self) -> u64 {
        self.user_events += 1;
        self.unset_user_events.insert(self.user_events);
        self.user_events
    }

    pub fn set_user_event(&mut self, number: u64) {
        self.unset_user_events.remove(&number);
    }

    /// Whether a command may be waiting for a user event that has not been set. The host then
    /// decides when it runs, and whether it runs at all.
    pub fn may_be_held_back(&self, id: CommandId) -> bool {
        self.get(id).is_some_and(|command| self.may_wait_for_host(&command.clock))
    }

    pub fn may_plan_be_held_back(&self, plan: &Plan) -> bool {
        self.may_wait_for_host(&plan.clock)
    }

    /// [`Self::may_be_held_back`] for a command with no wait list that would be enqueued here now.
    pub fn may_queue_be_held_back(&self, info: CommandInfo) -> bool {
        let may_be_behind_forgotten =
            self.forgotten.contains_key(&info.queue) && !self.unset_user_events.is_empty();
        may_be_behind_forgotten || self.may_plan_be_held_back(&self.plan(info, Role::Work, &[]))
    }

    fn may_wait_for_host(&self, clock: &Clock) -> bool {
        clock.user_event >= self.unset_user_events.first().copied().unwrap_or(u64::MAX)
    }

    pub fn has_user_events(&self) -> bool {
        self.user_events > 0
    }

    pub fn is_unset(&self, user_event: u64) -> bool {
        self.unset_user_events.contains(&user_event)
    }
}
