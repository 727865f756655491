//! Runs the program, and hands on the records of each of its processes.

use super::family::Family;
use anyhow::{Result, ensure};
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::record::{Header, Mode, Note, Tag, Words};
use ocl_loader_model::ring::{Inbox, Reader};
use ocl_loader_model::signature::{SIGNATURES, Signature};
use ocl_loader_process::scratch::Scratch;
use ocl_loader_process::{launch, sharing};
use ocl_loader_terminal::output;
use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

/// How often to look for processes that have come or gone.
const LOOK_AROUND: Duration = Duration::from_millis(4);
/// Below this many words, reading costs the writer more in shared cache lines than waiting does.
const WORTH_READING: usize = 1 << 13;

/// One process of the program.
pub struct Process<T> {
    pub id: u32,
    pub program: String,
    /// What the observer keeps of it.
    pub state: T,
}

pub struct Record<'a> {
    pub tag: Tag,
    pub thread: u32,
    pub signature: &'static Signature,
    pub words: Words<'a>,
}

/// The methods give `None` for a record that makes no sense.
pub trait Observer {
    type State: Default;

    /// The program has started.
    fn begin(&mut self);
    fn record(&mut self, process: &mut Process<Self::State>, record: Record) -> Option<()>;
    fn note(
        &mut self,
        process: &mut Process<Self::State>,
        record: Record,
        note: Note,
    ) -> Option<()>;
    fn end(&mut self, process: Process<Self::State>);
    /// There is nothing to read for the moment.
    fn idle(&mut self);
}

pub struct Outcome {
    pub status: ExitStatus,
    pub processes: usize,
    /// The drivers' own functions that the program has got, and the objects that each may make.
    pub unseen: BTreeMap<String, Vec<Kind>>,
}

impl Outcome {
    pub fn code(&self) -> i32 {
        launch::exit_code(self.status)
    }

    pub fn was_cut_short(&self) -> bool {
        launch::crash(self.status).is_some()
    }

    pub fn unseen_kinds(&self) -> BTreeSet<Kind> {
        self.unseen.values().flatten().copied().collect()
    }

    /// What a reader must know so as not to take silence for health.
    pub fn caveat(&self) -> Option<String> {
        if self.processes == 0 {
            return Some("no OpenCL call was seen; `ocl-loader doctor -- PROGRAM` shows which loader it gets".into());
        }
        let functions = Vec::from_iter(self.unseen.keys().map(String::as_str)).join(", ");
        (!functions.is_empty())
            .then(|| format!("calls to these functions of the driver's are not seen: {functions}"))
    }
}

pub struct Session {
    command: Command,
    inbox: Inbox,
    _scratch: Scratch,
}

struct Stream<T> {
    reader: Reader,
    process: Process<T>,
}

impl Session {
    pub fn prepare(mut command: Command, mode: Mode) -> Result<Self> {
        ensure!(
            Mode::passed().is_none(),
            "this already runs under check, trace or profile, and they do not nest"
        );
        let scratch = sharing::scratch_in_memory()?;
        mode.pass_to(&mut command, &scratch.0);
        Ok(Self { command, inbox: Inbox::open(&scratch.0)?, _scratch: scratch })
    }

    fn new_streams<T: Default>(&self) -> impl Iterator<Item = Stream<T>> {
        let warn = |error| output::warning(format_args!("a process is not seen: {error}"));
        let readers = self.inbox.new_readers().into_iter();
        readers.filter_map(move |reader| reader.map_err(warn).ok()).map(|reader| {
            let process =
                Process { id: reader.process, program: String::new(), state: T::default() };
            Stream { reader, process }
        })
    }

    /// The error is the exit status for a program that cannot be started.
    pub fn run<O: Observer>(mut self, observer: &mut O) -> Result<Outcome, i32> {
        let mut family = Family::start(&mut self.command)
            .map_err(|error| output::failure_to_start(&self.command, &error))?;
        observer.begin();
        let mut outcome =
            Outcome { status: ExitStatus::default(), processes: 0, unseen: BTreeMap::new() };
        let (mut streams, mut words) = (Vec::<Stream<O::State>>::new(), Vec::new());
        let (mut looked, mut idle_rounds) = (Instant::now(), 0);
        loop {
            // Decided first, so that one more round reads all that was written until then.
            let last_status = family.last_status(!streams.is_empty());
            let (looks, known) =
                (family.has_ended() || looked.elapsed() > LOOK_AROUND, streams.len());
            if looks {
                looked = Instant::now();
                streams.extend(self.new_streams());
            }
            let (arrived, mut most) = (streams.len() - known, 0);
            outcome.processes += arrived;
            for mut stream in std::mem::take(&mut streams) {
                let is_last = (last_status.is_some() && arrived == 0)
                    || (looks && !stream.reader.has_writer());
                stream.reader.read(&mut words);
                most = most.max(words.len());
                deliver(Words(&words), &mut stream.process, observer, &mut outcome);
                if is_last { observer.end(stream.process) } else { streams.push(stream) }
            }
            if let Some(status) = last_status.filter(|_| arrived == 0) {
                return Ok(Outcome { status, ..outcome });
            }
            idle_rounds = if most == 0 { idle_rounds + 1 } else { 0 };
            if idle_rounds == 1 {
                observer.idle();
            }
            let is_busy = most >= WORTH_READING
                || arrived > 0
                || (family.has_ended() && streams.len() < known);
            family.pause(Duration::from_millis(if is_busy {
                0
            } else {
                1 + idle_rounds.min(60) / 15
            }));
        }
    }
}

fn deliver<O: Observer>(
    mut records: Words,
    process: &mut Process<O::State>,
    observer: &mut O,
    outcome: &mut Outcome,
) {
    let signatures = &**SIGNATURES;
    while let Some((Header { tag, slot, thread }, mut words)) = records.record() {
        let Some(signature) = signatures.get(usize::from(slot)) else { continue };
        let record = Record { tag, thread, signature, words };
        if tag != Tag::Note {
            observer.record(process, record);
            continue;
        }
        match words.blob().and_then(|blob| serde_json::from_slice(blob.bytes).ok()) {
            Some(Note::Program(program)) => process.program = program,
            Some(Note::Unseen { function, makes }) => _ = outcome.unseen.insert(function, makes),
            Some(note) => _ = observer.note(process, record, note),
            None => {}
        }
    }
}

/// The item that the layer has given this number, counting from 1.
pub fn numbered<T>(items: &[T], number: u64) -> Option<&T> {
    items.get(usize::try_from(number).ok()?.checked_sub(1)?)
}
