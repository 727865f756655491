//! The tool stands where the program would, so a signal that is sent to it is meant for the program.
//!
//! While a program runs, signals are passed on. At other times they end the tool as they would any
//! process, once it has removed its temporary folders. The program itself starts with the signals
//! ignored that were ignored when the tool started.
//!
//! `kill` on the whole process group reaches the program twice, directly and through the tool, since
//! the kernel does not say whom else a signal was sent to. A group of its own would spare the
//! program that, but would cut it off from the job's terminal, and from a SIGKILL to the job.

use crate::scratch;
use nix::libc::{self, c_int};
use nix::sys::signal::Signal::{self, *};
use nix::sys::signal::{SigHandler, SigSet, signal};
use nix::unistd::Pid;
use signal_hook::iterator::{SignalsInfo, exfiltrator::WithRawSiginfo};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// With these a user asks a program to stop.
const STOP_REQUESTS: [Signal; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
const OTHERS_PASSED_ON: [Signal; 9] =
    [SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGABRT, SIGWINCH, SIGXCPU, SIGIO];

#[cfg(target_os = "linux")]
const SI_KERNEL: c_int = libc::SI_KERNEL;
/// From FreeBSD's `<sys/signal.h>`, as the `libc` crate lacks it.
#[cfg(target_os = "freebsd")]
const SI_KERNEL: c_int = 0x10006;

static IGNORED_AT_START: LazyLock<SigSet> =
    LazyLock::new(|| Signal::iterator().filter(|one| handler_of(*one) == libc::SIG_IGN).collect());

struct State {
    is_listening: bool,
    /// Whether a [`Forwarding`] exists.
    is_forwarding: bool,
    /// `None` once it has ended.
    program: Option<Pid>,
    was_asked_to_stop: bool,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        is_listening: false,
        is_forwarding: false,
        program: None,
        was_asked_to_stop: false,
    });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `SIG_DFL`, `SIG_IGN` or the address of a function.
pub(super) fn handler_of(which: Signal) -> libc::sighandler_t {
    handler_of_number(which as c_int)
}

fn handler_of_number(number: c_int) -> libc::sighandler_t {
    // SAFETY: this only reads the disposition, into a structure for which zeros are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn set_ignored(which: Signal, is_ignored: bool) {
    let handler = if is_ignored { SigHandler::SigIgn } else { SigHandler::SigDfl };
    // SAFETY: no function is installed, and the earlier one is not looked at.
    let _ = unsafe { signal(which, handler) };
}

/// Sets the dispositions that the tool needs for itself. To be called first.
pub fn take_over_signals() {
    LazyLock::force(&IGNORED_AT_START);
    // A reader that has gone, or a file at its size limit, then gives an error that we can report.
    set_ignored(SIGPIPE, true);
    set_ignored(SIGXFSZ, true);
    // If it is ignored, the kernel throws away the status of each child.
    set_ignored(SIGCHLD, false);
}

/// Has the command start with the dispositions that the tool was started with.
pub(super) fn restore_in(command: &mut Command) {
    let ignored = *IGNORED_AT_START;
    let restore = move || {
        Signal::iterator().for_each(|one| set_ignored(one, ignored.contains(one)));
        Ok(())
    };
    // SAFETY: `signal` may be called after `fork`.
    unsafe { command.pre_exec(restore) };
}

/// Starts the thread that handles signals, unless it runs already.
pub(crate) fn listen() -> io::Result<()> {
    if std::mem::replace(&mut state().is_listening, true) {
        return Ok(());
    }
    LazyLock::force(&IGNORED_AT_START);
    let numbers = STOP_REQUESTS.into_iter().chain(OTHERS_PASSED_ON).map(|one| one as c_int);
    // A real-time signal that is ignored stays so, and the program inherits that.
    #[cfg(target_os = "linux")]
    let numbers = numbers.chain(
        (libc::SIGRTMIN()..=libc::SIGRTMAX())
            .filter(|one| handler_of_number(*one) != libc::SIG_IGN),
    );
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(numbers)?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(handle)).map(drop)
}

fn handle(info: libc::siginfo_t) {
    let (number, named) = (info.si_signo, Signal::try_from(info.si_signo).ok());
    let is_ignored = named.is_some_and(|which| IGNORED_AT_START.contains(which));
    let mut state = state();
    if state.is_forwarding {
        state.was_asked_to_stop |=
            named.is_some_and(|which| STOP_REQUESTS.contains(&which)) && !is_ignored;
        // A terminal sends its signals to every process of the job, so the program has had this
        // one already. And it has a limit of CPU time of its own.
        let is_not_for_program = matches!(named, Some(SIGINT | SIGQUIT | SIGWINCH | SIGXCPU))
            && info.si_code == SI_KERNEL;
        if is_not_for_program {
            return;
        }
        if let Some(program) = state.program {
            // SAFETY: plain numbers. `nix` cannot name a real-time signal.
            unsafe { libc::kill(program.as_raw(), number) };
        }
    } else if !is_ignored && named != Some(SIGWINCH) {
        scratch::remove_all();
        let _ = signal_hook::low_level::emulate_default_handler(number);
        // The emulation above does not know real-time signals, and returns for those.
        signal_hook::low_level::exit(128 + number);
    }
}

/// Whether the user has asked to stop while a program ran. The program has been told too.
pub fn was_asked_to_stop() -> bool {
    state().was_asked_to_stop
}

/// While this lives, no signal that can be passed on ends the tool.
pub struct Forwarding(());

impl Forwarding {
    /// Starts a command from [`super::launch::command`], which gets the signals from then on.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        listen()?;
        // Held, so that a signal which comes meanwhile waits for the program.
        let mut state = state();
        let child = command.spawn()?;
        (state.is_forwarding, state.program) = (true, Some(Pid::from_raw(child.id() as i32)));
        Ok((child, Self(())))
    }

    /// To be called once the program has been waited for, since its number is then free.
    pub fn program_has_ended(&self) {
        state().program = None;
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        let mut state = state();
        (state.is_forwarding, state.program) = (false, None);
    }
}
