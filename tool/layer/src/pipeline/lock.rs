//! The one lock around the layer's state.
//!
//! No holder of the lock calls the driver, which may call back. So the lock is held for moments, and
//! one that stays held has lost its holder to `exit` or `longjmp` in a signal handler. The layer then
//! gives up and says so, and calls go straight to the driver.

use super::process::Process;
use crate::driver::{self, Driver};
use crate::thread::{THREAD, frame_address};
use ocl_loader_os::write_stderr;
use ocl_loader_process::{breakpoint, inside};
use ocl_loader_wire::{Control, Gap, Notice, Outbox, Settings};
use std::cell::UnsafeCell;
use std::io::ErrorKind;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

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
/// Counts up while holders of the lock make progress, so that a waiter can tell busy from stuck.
static PROGRESS: AtomicU32 = AtomicU32::new(0);
static CONTROL: OnceLock<Arc<Control>> = OnceLock::new();
static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// Connects to the tool.
pub fn start(settings: Settings, driver: &mut Driver) {
    extern "C" fn in_child() {
        LOCK.store(null_mut(), Relaxed);
        THREAD.with(|thread| thread.forget_id());
        driver::forget_private_builds();
    }
    // SAFETY: the handler only stores to variables, and the layer stays loaded.
    unsafe { inside::in_forked_child(in_child) };
    _ = SETTINGS.set(settings);
    let drivers = ocl_loader_process::registered::drivers();
    with(driver, |process| {
        for library in drivers.loaded {
            process.shared.outbox.notice(&Notice::DriverLoaded(library.into()));
        }
        for driver in drivers.not_loaded {
            process.shared.outbox.notice(&Notice::DriverNotLoaded(driver));
        }
    });
}

/// Tells the tool that it does not get all calls of this process.
pub fn note_gap(gap: Gap) {
    if let Some(control) = CONTROL.get() {
        control.note_gap(gap);
    }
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
///
/// The unused parameter borrows the [`Driver`] exclusively, so `work` that calls it does not
/// compile.
#[inline]
pub(super) fn with<T>(_: &mut Driver, work: impl FnOnce(&mut Process) -> T) -> Option<T> {
    let lock = current_lock();
    if lock.has_given_up.load(Relaxed) {
        return None;
    }
    if !lock.try_lock() && !lock.wait() {
        return None;
    }
    PROGRESS.store(PROGRESS.load(Relaxed).wrapping_add(1), Relaxed);
    // SAFETY: we hold the lock, and this is not used after its release.
    let process = match unsafe { &mut *lock.process.get() } {
        Some(process) => process,
        empty => lock.connect(empty)?,
    };
    let result = work(process);
    let must_stop = process.shared.outbox.take_stop_request();
    lock.holder.store(0, Release);
    if must_stop {
        stop_in_debugger();
    }
    Some(result)
}

/// For `check --break`. The tool has found that a debugger is attached, or has asked for one.
#[cold]
#[inline(never)]
fn stop_in_debugger() {
    inside::without_cancellation(|| {
        while breakpoint::has_debugger(std::process::id()) == Some(false) {
            std::thread::sleep(Duration::from_millis(100));
        }
        breakpoint::trap();
    });
}

impl Lock {
    #[inline]
    fn try_lock(&self) -> bool {
        self.holder.compare_exchange(0, frame_address(), Acquire, Relaxed).is_ok()
    }

    fn give_up(&self, gap: Gap) {
        self.has_given_up.store(true, Relaxed);
        note_gap(gap);
    }

    /// Waits for the lock and takes it. False if it is stuck, and the layer has given up.
    #[cold]
    fn wait(&self) -> bool {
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
            if self.holder.load(Relaxed) == 0 && self.try_lock() {
                return true;
            }
            let latest = PROGRESS.load(Relaxed);
            if latest != progress {
                // The lock is only busy, so the count of sleeps starts again.
                progress = latest;
                round = round.min(YIELDS);
            }
            round += 1;
        }
        self.give_up(Gap::LayerInterrupted);
        false
    }

    /// Connects to the tool, and puts the new `Process` in `place`. If it returned that, every
    /// caller of [`with`] would need room for one on its stack.
    #[cold]
    #[inline(never)]
    fn connect<'a>(&self, place: &'a mut Option<Process>) -> Option<&'a mut Process> {
        let settings = SETTINGS.get()?;
        let opened = Outbox::open(&settings.address, &PROGRESS).inspect_err(|error| {
            // A process that starts after the tool has ended is no concern of the tool's.
            if error.kind() != ErrorKind::NotFound && CONTROL.get().is_none() {
                let text =
                    format!("ocl-loader: cannot record process {}: {error}\n", std::process::id());
                inside::without_cancellation(|| write_stderr(text.as_bytes()));
            }
            self.give_up(Gap::NotConnected);
        });
        let outbox = opened.ok()?;
        let _ = CONTROL.set(outbox.control());
        Some(place.insert(Process::new(settings, outbox)))
    }
}
