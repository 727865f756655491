//! This process's way to the tool, and the names of kernels that have gone that way.

use crate::ask::{Ask, Live};
use crate::per_process::{self, PerProcess};
use crate::session::session;
use ocl_loader_model::constants::*;
use ocl_loader_model::record::{Blob, Header, MOST_WORDS, Note, Tag, push_blob};
use ocl_loader_model::ring::Writer;
use ocl_loader_os::{thread_id, write_stderr};
use ocl_loader_process::inside;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::io::ErrorKind;
use std::sync::MutexGuard;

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

static CHANNEL: PerProcess<Channel> = PerProcess::new();
static NAMES: PerProcess<Names> = PerProcess::new();

pub fn is_held() -> bool {
    CHANNEL.is_held() || NAMES.is_held()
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
        per_process::forget_all();
        THREAD.set(0);
    }
    // SAFETY: the handler only stores to two variables, and the layer stays loaded.
    unsafe { inside::in_forked_child(in_child) };
    drop(open_channel());
}

#[inline]
fn open_channel() -> MutexGuard<'static, Channel> {
    let mut channel = CHANNEL.lock();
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
    let known = NAMES.lock().of_kernels.get(&kernel.handle()).copied();
    known.unwrap_or_else(|| {
        let name = kernel.text(CL_KERNEL_FUNCTION_NAME).unwrap_or_default();
        let names = &mut *NAMES.lock();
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
    NAMES.lock().of_kernels.remove(&kernel.handle());
}

pub fn name_with_number(number: u64) -> Option<String> {
    let names = NAMES.lock();
    Some(names.numbers.iter().find(|(_, known)| **known == number)?.0.clone())
}
