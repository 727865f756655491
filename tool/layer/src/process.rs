//! The layer's state in this process, behind one lock.
//!
//! No holder of the lock calls the driver, which may call back. So the lock is held for moments, and
//! one that stays held has lost its holder: to `exit` or `longjmp` in a signal handler, or to a
//! cancellation. The layer then gives up and says so, and calls go straight to the driver.

use crate::events::Events;
use crate::session::session;
use crate::sites::Sites;
use crate::thread::{THREAD, frame_address};
use crate::{check, profile};
use ocl_loader_model::State;
use ocl_loader_model::api::Function;
use ocl_loader_model::objects::Change;
use ocl_loader_os::write_stderr;
use ocl_loader_process::inside;
use ocl_loader_wire::record::Held;
use ocl_loader_wire::{Control, Gap, Mode, Notice, Outbox};
use std::cell::UnsafeCell;
use std::io::ErrorKind;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub struct Process {
    pub state: State,
    pub outbox: Outbox,
    pub events: Events,
    pub sites: Sites,
    pub capture: crate::capture::Capturer,
    pub check: check::Checker,
    pub profile: profile::Profiler,
}

#[derive(Default)]
struct Lock {
    /// `None` until the process has reached the tool.
    process: UnsafeCell<Option<Process>>,
    /// A place on the stack of the thread that holds it, or 0. This is the lock itself: nobody sleeps
    /// on it, so a plain store releases it, at half the cost of a `Mutex`.
    holder: AtomicUsize,
    has_given_up: AtomicBool,
}

/// NULL in a forked child, which starts afresh: another thread may have held the parent's lock.
static LOCK: AtomicPtr<Lock> = AtomicPtr::new(null_mut());
/// Changes for as long as the holders of the lock get on with their work.
static PROGRESS: AtomicU32 = AtomicU32::new(0);
static CONTROL: OnceLock<Arc<Control>> = OnceLock::new();

pub fn start() {
    extern "C" fn in_child() {
        LOCK.store(null_mut(), Relaxed);
        THREAD.with(|thread| thread.forget_id());
    }
    // SAFETY: the handler only stores to two variables, and the layer stays loaded.
    unsafe { inside::in_forked_child(in_child) };
    with(|_| {});
}

/// Tells the tool that it does not get all calls of this process.
pub fn note_gap(gap: Gap) {
    CONTROL.get().inspect(|control| control.note_gap(gap));
}

/// Whether this process has made a call. A forked child may never make one.
pub fn is_started() -> bool {
    !LOCK.load(Relaxed).is_null()
}

#[inline]
fn current_lock() -> &'static Lock {
    if !is_started() {
        let _ = LOCK.compare_exchange(null_mut(), Box::leak(Box::default()), AcqRel, Acquire);
    }
    // SAFETY: a box that is never freed. Only `fork` takes it away, in a child with one thread.
    unsafe { &*LOCK.load(Acquire) }
}

/// Does some work with the state. `None` if the layer has given up.
#[inline]
pub fn with<T>(work: impl FnOnce(&mut Process) -> T) -> Option<T> {
    let lock = current_lock();
    if lock.has_given_up.load(Relaxed) {
        return None;
    }
    lock.try_lock().or_else(|| lock.wait())?;
    PROGRESS.store(PROGRESS.load(Relaxed).wrapping_add(1), Relaxed);
    // SAFETY: we hold the lock, and this is not used after its release.
    let process = match unsafe { &mut *lock.process.get() } {
        Some(process) => process,
        empty => lock.connect(empty)?,
    };
    let result = work(process);
    process.send_changes();
    let must_stop = process.outbox.take_stop_request();
    lock.holder.store(0, Release);
    if must_stop {
        crate::breakpoint::stop_at_finding();
    }
    Some(result)
}

impl Lock {
    #[inline]
    fn try_lock(&self) -> Option<()> {
        self.holder.compare_exchange(0, frame_address(), Acquire, Relaxed).ok().map(drop)
    }

    fn give_up(&self, gap: Gap) {
        self.has_given_up.store(true, Relaxed);
        note_gap(gap);
    }

    #[cold]
    fn wait(&self) -> Option<()> {
        const SPINS: u32 = 64;
        const YIELDS: u32 = SPINS + 256;
        // Sleeps are counted, not the time, since a debugger or Ctrl-Z stops the holder too.
        const SLEEPS: u32 = YIELDS + 4000;
        const SLEEP: Duration = Duration::from_micros(500);

        let (mut round, mut progress) = (0, PROGRESS.load(Relaxed));
        let is_own = THREAD.with(|thread| thread.end_of_stack(self.holder.load(Relaxed)).is_some());
        // On Windows, the exit stops all other threads wherever they are.
        let is_hopeless = is_own || inside::is_last_thread();
        while round < SLEEPS && !is_hopeless && !self.has_given_up.load(Relaxed) {
            match round {
                ..SPINS => std::hint::spin_loop(),
                SPINS..YIELDS => std::thread::yield_now(),
                _ => inside::without_cancellation(|| std::thread::sleep(SLEEP)),
            }
            if self.holder.load(Relaxed) == 0 && self.try_lock().is_some() {
                return Some(());
            }
            let has_progressed =
                std::mem::replace(&mut progress, PROGRESS.load(Relaxed)) != progress;
            round = if has_progressed { round.min(YIELDS) } else { round } + 1;
        }
        self.give_up(Gap::LayerInterrupted);
        None
    }

    /// It fills the place itself, or each caller would need room for a `Process` on its stack.
    #[cold]
    #[inline(never)]
    fn connect<'a>(&self, place: &'a mut Option<Process>) -> Option<&'a mut Process> {
        let opened = Outbox::open(&session().settings.address, &PROGRESS).inspect_err(|error| {
            // A process that starts after the tool has ended is no concern of the tool's.
            if error.kind() != ErrorKind::NotFound && CONTROL.get().is_none() {
                let text =
                    format!("ocl-loader: cannot record process {}: {error}\n", std::process::id());
                inside::without_cancellation(|| write_stderr(text.as_bytes()));
            }
            self.give_up(Gap::NotConnected);
        });
        let mut outbox = opened.ok()?;
        let _ = CONTROL.set(outbox.control());
        let program = std::env::current_exe().unwrap_or_default();
        outbox.notice(&Notice::Program(
            program.file_name().unwrap_or_default().to_string_lossy().into(),
        ));
        let (mut state, events, sites, check, profile): (State, _, _, _, _) = Default::default();
        state.objects.has_unseen_functions = crate::extensions::has_unseen_functions();
        let capture = Default::default();
        Some(place.insert(Process { state, outbox, events, sites, capture, check, profile }))
    }
}

impl Process {
    /// Tells the tool what it needs to know of the changes to objects.
    #[inline]
    pub fn send_changes(&mut self) {
        if !self.state.objects.changes.is_empty() {
            self.send_each_change();
        }
    }

    #[inline(never)]
    fn send_each_change(&mut self) {
        let is_check = session().settings.mode == Mode::Check;
        for change in self.state.objects.changes.drain(..) {
            match change {
                Change::KernelName(name) => self.outbox.notice(&Notice::KernelName(name)),
                Change::Held { kind, site, bytes, is_held, .. } if is_check => {
                    let held = Held {
                        bytes,
                        site: site.0,
                        kind: kind as u16,
                        change: if is_held { 1 } else { -1 },
                    };
                    self.outbox.send(Function::ALL[0], &held);
                }
                Change::MemoryGone(id) if is_check => self.check.note_gone(id),
                _ => {}
            }
        }
    }

    pub fn before_exit(&mut self) {
        check::before_exit(self);
        self.outbox.notice(&Notice::Exiting);
    }
}
