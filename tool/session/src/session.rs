//! Runs the program, and hands on the records of each of its processes.

use crate::amendments::Amending;
use crate::family::Family;
use crate::outcome::Outcome;
use anyhow::{Result, ensure};
use ocl_loader_model::api::Function;
use ocl_loader_terminal::output;
use ocl_loader_wire::test_runner::Question;
use ocl_loader_wire::{Control, Gap, Inbox, Mode, Notice, Record, Settings, Stream};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often to look for processes that have come or gone.
const SCAN_INTERVAL: Duration = Duration::from_millis(4);
/// After reading fewer words than this, the tool sleeps before it reads again. Reading close behind
/// the program would slow that down, since both would use the same cache lines.
const WORTH_READING: usize = 1 << 13;

/// What every report knows of one process of the program.
#[derive(Default)]
pub struct Process {
    pub id: u32,
    pub program: String,
    /// By `NameId`.
    pub kernel_names: Vec<String>,
    pub has_reached_exit: bool,
    /// The test runner that it is, or that has started it.
    pub test_runner: Option<u32>,
    /// How often it has been asked to stop in a debugger.
    pub stops: std::cell::Cell<u64>,
}

impl Process {
    /// Takes from a notice what every report needs.
    #[cold]
    fn take_notice(&mut self, notice: &Notice, outcome: &mut Outcome) {
        match notice {
            Notice::Program(program) => self.program.clone_from(program),
            Notice::TestRunner(runner) => self.test_runner = Some(*runner),
            Notice::KernelName(name) => self.kernel_names.push(name.clone()),
            Notice::Exiting => self.has_reached_exit = true,
            Notice::Amended(amended) => outcome.amending.add(amended.clone()),
            Notice::UnseenFunction(name) => _ = outcome.unseen_functions.insert(name.clone()),
            Notice::DriverNotLoaded(driver) => {
                _ = outcome.drivers_not_loaded.insert(driver.clone())
            }
            _ => {}
        }
    }
}

pub trait Observer {
    /// What the observer keeps for each process.
    type State: Default;

    /// The program has started.
    fn begin(&mut self);
    /// Gives `None` for a record that makes no sense, or is of no interest.
    fn record(
        &mut self,
        process: &Process,
        state: &mut Self::State,
        function: Function,
        record: Record,
    ) -> Option<()>;
    fn end(&mut self, process: Process, state: Self::State);
    /// Writes a report while these processes still run.
    fn report_so_far(&mut self, _running: &[&Self::State], _: &Outcome) {}
    /// There is nothing to read for the moment.
    fn idle(&mut self) {}
    /// All that the runner's processes wrote before this question has been read.
    fn answer(&mut self, _: Question) {}
    /// The program has ended, and the tool now waits for its descendants. So the observer must end
    /// the children that it has started itself. This may be called several times.
    fn end_children(&mut self) {}
}

pub struct Session {
    command: Command,
    inbox: Inbox,
    amending: Amending,
    /// They are passed to the program when it starts.
    pub settings: Settings,
    /// The time between reports while the program runs.
    pub every: Option<Duration>,
}

struct Connected<T> {
    stream: Stream,
    process: Process,
    state: T,
}

impl Session {
    pub fn prepare(command: Command, mode: Mode) -> Result<Self> {
        ensure!(
            Settings::passed().is_none(),
            "this already runs under a command that looks inside a program, and they do not nest"
        );
        let inbox = Inbox::open()?;
        let settings = Settings { mode, address: inbox.address().into(), may_stop: false };
        Ok(Self { amending: Amending::of(&command)?, command, inbox, settings, every: None })
    }

    pub fn control(&self) -> Arc<Control> {
        self.inbox.control.clone()
    }

    /// The error is the exit status for a program that cannot be started.
    pub fn run<O: Observer>(mut self, observer: &mut O) -> Result<Outcome, i32> {
        self.settings.pass_to(&mut self.command);
        let mut family = Family::start(&mut self.command)
            .map_err(|error| output::failure_to_start(&self.command, &error))?;
        observer.begin();
        let (mut outcome, mut connected) = (Outcome::default(), Vec::<Connected<O::State>>::new());
        outcome.amending = self.amending;
        let (mut scanned, mut idle_rounds) = (Instant::now(), 0);
        let mut reported = Instant::now();
        let (mut question, mut has_test_runner) = (None::<Question>, false);
        loop {
            // Checked before reading, so that the last round reads all that the program wrote.
            let last_status = family.last_status(!connected.is_empty());
            let is_scan_due =
                family.has_ended() || question.is_some() || scanned.elapsed() > SCAN_INTERVAL;
            let known = connected.len();
            if is_scan_due {
                scanned = Instant::now();
                connected.extend(self.inbox.new_streams().into_iter().map(Connected::new));
            }
            let (arrived, mut most_words) = (connected.len() - known, 0);
            outcome.processes += arrived;
            // A process that has only just connected must get its turn too.
            let last_status = if arrived == 0 { last_status } else { None };
            for mut one in std::mem::take(&mut connected) {
                let has_ended = is_scan_due && !one.stream.peer.is_running();
                most_words = most_words.max(one.read(observer, &mut outcome));
                if last_status.is_some() && !has_ended {
                    self.inbox.control.note_gap(Gap::LeftRunning);
                }
                if has_ended || last_status.is_some() {
                    observer.end(one.process, one.state)
                } else {
                    connected.push(one)
                }
            }
            if let Some(question) = question.take() {
                has_test_runner = true;
                connected.iter_mut().for_each(|one| one.begin_phase_of(question.request.runner));
                observer.answer(question);
            }
            if family.has_ended() {
                observer.end_children();
            }
            if let Some(status) = last_status {
                return Ok(Outcome { status, gaps: self.inbox.control.gaps(), ..outcome });
            }
            if self.every.is_some_and(|every| reported.elapsed() >= every) {
                (outcome.is_running, outcome.gaps) = (true, self.inbox.control.gaps());
                observer.report_so_far(
                    &Vec::from_iter(connected.iter().map(|one| &one.state)),
                    &outcome,
                );
                outcome.is_running = false;
                reported = Instant::now();
            }
            idle_rounds = if most_words == 0 { idle_rounds + 1 } else { 0 };
            if idle_rounds == 1 {
                observer.idle();
            }
            let is_busy = most_words >= WORTH_READING
                || arrived > 0
                || (family.has_ended() && connected.len() < known);
            let pause =
                Duration::from_millis(if is_busy { 0 } else { 1 + idle_rounds.min(60) / 15 });
            // A test runner asks several times for each test, so its questions end the pause.
            let (for_question, for_end) =
                if has_test_runner { (pause, Duration::ZERO) } else { (Duration::ZERO, pause) };
            family.pause(for_end);
            question = self.inbox.next_question(for_question);
        }
    }
}

impl<T: Default> Connected<T> {
    fn new(stream: Stream) -> Self {
        Self {
            process: Process { id: stream.peer.id, ..Process::default() },
            stream,
            state: T::default(),
        }
    }

    fn begin_phase_of(&mut self, runner: u32) {
        // The runner itself may have made a call before it could set its variable.
        if self.process.id == runner || self.process.test_runner == Some(runner) {
            self.process.test_runner = Some(runner);
            self.stream.begin_phase();
        }
    }

    /// Hands the new records to the observer. Returns how many words they took.
    fn read(&mut self, observer: &mut impl Observer<State = T>, outcome: &mut Outcome) -> usize {
        let Self { stream, process, state } = self;
        let words = stream.read(|function, record| {
            if let Record::Notice(notice) = &record {
                process.take_notice(notice, outcome);
            }
            observer.record(process, state, function, record);
        });
        stream.reply(process.stops.get());
        words
    }
}

/// The item that the layer has given this number, counting from 1.
#[inline]
pub fn numbered<T>(items: &[T], number: impl Into<u64>) -> Option<&T> {
    items.get(usize::try_from(number.into()).ok()?.checked_sub(1)?)
}
