//! All that the layer knows of one process, and its way to the tool. A forked child starts afresh.
//!
//! No lock is held during a call to the driver, which may call back.

use crate::ask::{Ask, Live};
use crate::{check, commands, session};
use ocl_loader_calls::constants::*;
use ocl_loader_calls::record::{Blob, Header, MOST_WORDS, Note, Tag, push_blob};
use ocl_loader_calls::ring::Writer;
use ocl_loader_host::inside;
use ocl_loader_system::{thread_id, write_stderr};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::io::ErrorKind;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct Locked<T>(Mutex<T>);

impl<T> Locked<T> {
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_held(&self) -> bool {
        self.0.try_lock().is_err()
    }
}

#[derive(Default)]
pub struct Process {
    channel: Locked<Channel>,
    names: Locked<Names>,
    pub queues: Locked<commands::Queues>,
    pub check: check::State,
}

#[derive(Default)]
struct Channel {
    /// The inner `None` is a tool that cannot be reached.
    writer: Option<Option<Writer>>,
    record: Vec<u64>,
}

#[derive(Default)]
struct Names {
    numbers: FxHashMap<String, u64>,
    of_kernels: FxHashMap<u64, u64>,
}

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(null_mut());

#[inline]
pub fn process() -> &'static Process {
    let mut current = PROCESS.load(Acquire);
    if current.is_null() {
        let new = Box::into_raw(Box::default());
        current = PROCESS.compare_exchange(null_mut(), new, AcqRel, Acquire).err().unwrap_or(new);
    }
    // SAFETY: it is never freed.
    unsafe { &*current }
}

/// Whether the exit has stopped a thread while it held one of our locks.
#[inline]
pub fn is_wrecked() -> bool {
    inside::is_last_thread() && {
        let Process { channel, names, queues, check } = process();
        channel.is_held() || names.is_held() || queues.is_held() || check.is_held()
    }
}

thread_local!(static THREAD: Cell<u32> = const { Cell::new(0) });

#[inline]
pub fn thread() -> u32 {
    if THREAD.get() == 0 {
        THREAD.set(thread_id());
    }
    THREAD.get()
}

pub fn start() {
    extern "C" fn in_child() {
        PROCESS.store(null_mut(), Release);
        THREAD.set(0);
    }
    // SAFETY: the handler only stores to two variables, and the layer stays loaded.
    unsafe { inside::in_forked_child(in_child) };
    drop(open_channel());
}

#[inline]
fn open_channel() -> MutexGuard<'static, Channel> {
    let mut channel = process().channel.lock();
    if channel.writer.is_none() {
        channel.connect();
    }
    channel
}

impl Channel {
    #[cold]
    fn connect(&mut self) {
        let writer = Writer::create(&session().folder);
        // A process that starts after the tool has ended is no concern of the tool's.
        if let Some(error) =
            writer.as_ref().err().filter(|error| error.kind() != ErrorKind::NotFound)
        {
            let id = std::process::id();
            write_stderr(format!("ocl-loader: cannot record process {id}: {error}\n").as_bytes());
        }
        self.writer = Some(writer.ok());
        let program = std::env::current_exe().unwrap_or_default();
        self.note(
            0,
            &Note::Program(program.file_name().unwrap_or_default().to_string_lossy().into()),
        );
    }

    #[inline]
    fn send(&mut self, tag: Tag, slot: u8, fill: impl FnOnce(&mut Vec<u64>)) {
        let Some(Some(writer)) = &mut self.writer else { return };
        self.record.clear();
        self.record.push(0);
        fill(&mut self.record);
        self.record.truncate(MOST_WORDS);
        self.record[0] = Header { tag, slot, thread: thread() }.pack(self.record.len());
        if !writer.write(&self.record) {
            self.writer = Some(None);
        }
    }

    fn note(&mut self, slot: u8, note: &Note) {
        let bytes = &serde_json::to_vec(note).unwrap_or_default();
        self.send(Tag::Note, slot, |record| push_blob(record, Some(Blob { bytes, is_cut: false })));
    }
}

#[inline]
pub fn send(tag: Tag, slot: Slot, fill: impl FnOnce(&mut Vec<u64>)) {
    open_channel().send(tag, slot as u8, fill);
}

pub fn note(note: &Note) {
    open_channel().note(0, note);
}

pub fn note_about(slot: Slot, note: &Note) {
    open_channel().note(slot as u8, note);
}

/// The number of the kernel's name, which the tool has been told.
#[inline]
pub fn name_number(kernel: Live) -> u64 {
    let known = process().names.lock().of_kernels.get(&kernel.handle()).copied();
    known.unwrap_or_else(|| {
        let name = kernel.text(CL_KERNEL_FUNCTION_NAME).unwrap_or_default();
        let names = &mut *process().names.lock();
        let next = names.numbers.len() as u64 + 1;
        let number = *names.numbers.entry(name).or_insert_with_key(|name| {
            note(&Note::Name(name.clone()));
            next
        });
        *names.of_kernels.entry(kernel.handle()).or_insert(number)
    })
}

/// For a new kernel, which may have an old one's address.
pub fn forget_name(kernel: Live) {
    process().names.lock().of_kernels.remove(&kernel.handle());
}

pub fn name_with_number(number: u64) -> Option<String> {
    let names = process().names.lock();
    Some(names.numbers.iter().find(|(_, known)| **known == number)?.0.clone())
}
