//! A queue of words in a shared file, from one process to the tool.
//!
//! What has been written stays in the file whatever becomes of the writer. Each side holds a lock
//! that the kernel drops when that side dies: the tool on the folder, a writer on its file.

use memmap2::MmapRaw;
use ocl_loader_process::sharing::{FolderLock, HeldFile, create_held, now};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

const CAPACITY: usize = 1 << 18;
/// The counts of words written and read are in cache lines of their own.
const WRITTEN: usize = CAPACITY;
const READ: usize = CAPACITY + 16;
const WORDS: usize = READ + 1;
const CLAIM: u64 = 1 << 10;
const ENDING: &str = "ring";

struct Shared(MmapRaw);

impl Shared {
    fn new(map: MmapRaw) -> io::Result<Self> {
        if map.len() == WORDS * 8 { Ok(Self(map)) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    #[inline]
    fn words(&self) -> &[AtomicU64; WORDS] {
        // SAFETY: an aligned mapping of that size, which both sides use only atomically.
        unsafe { &*self.0.as_ptr().cast() }
    }
}

pub struct Writer {
    shared: Shared,
    folder: PathBuf,
    written: u64,
    /// There is room as far as this.
    claimed: u64,
}

impl Writer {
    pub fn create(folder: &Path) -> io::Result<Self> {
        let draft = folder.join(format!("{}-{}", now(), std::process::id()));
        let shared = Shared::new(create_held(&draft, WORDS * 8)?)?;
        std::fs::rename(&draft, draft.with_extension(ENDING))?;
        Ok(Self { shared, folder: folder.into(), written: 0, claimed: 0 })
    }

    /// Waits for room. False if the tool has gone.
    #[inline]
    pub fn write(&mut self, record: &[u64]) -> bool {
        let end = self.written + record.len() as u64;
        if end > self.claimed && !self.claim(end + CLAIM) {
            return false;
        }
        let words = self.shared.words();
        for (position, word) in (self.written..).zip(record) {
            words[position as usize % CAPACITY].store(*word, Relaxed);
        }
        self.written = end;
        words[WRITTEN].store(end, Release);
        true
    }

    /// Takes many cache lines from the reader at once. One at a time, each would stall a call.
    #[cold]
    fn claim(&mut self, end: u64) -> bool {
        if !self.wait_until_read(end.saturating_sub(CAPACITY as u64)) {
            return false;
        }
        for position in (self.claimed..end).step_by(8) {
            self.shared.words()[position as usize % CAPACITY].store(0, Relaxed);
        }
        self.claimed = end;
        true
    }

    fn wait_until_read(&self, needed: u64) -> bool {
        for round in 1_u64.. {
            if self.shared.words()[READ].load(Acquire) >= needed {
                break;
            }
            std::thread::sleep(Duration::from_micros(round.min(100) * 50));
            if round % 16 == 0 && !FolderLock::is_held(&self.folder) {
                return false;
            }
        }
        true
    }
}

/// The tool's hold on the folder in which writers make their rings.
pub struct Inbox {
    folder: PathBuf,
    _lock: FolderLock,
}

impl Inbox {
    pub fn open(folder: &Path) -> io::Result<Self> {
        Ok(Self { folder: folder.into(), _lock: FolderLock::take(folder)? })
    }

    /// The rings that have been made since the last call, oldest first, but not too many to open.
    pub fn new_readers(&self) -> Vec<io::Result<Reader>> {
        const MOST: usize = 64;
        let files = self.folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        let mut rings =
            Vec::from_iter(files.filter(|file| file.extension() == Some(ENDING.as_ref())));
        rings.sort();
        rings.iter().take(MOST).map(|ring| Reader::open(ring)).collect()
    }
}

pub struct Reader {
    pub process: u32,
    shared: Shared,
    held: HeldFile,
    read: u64,
}

impl Reader {
    fn open(path: &Path) -> io::Result<Self> {
        let stem = path.file_stem().and_then(|stem| stem.to_str());
        let process = stem.and_then(|stem| stem.split_once('-')?.1.parse().ok()).unwrap_or(0);
        let held = HeldFile::take(path, process)?;
        Ok(Self { process, shared: Shared::new(MmapRaw::map_raw(&held.file)?)?, held, read: 0 })
    }

    /// Replaces `records` with all that has been written since the last call.
    pub fn read(&mut self, records: &mut Vec<[u8; 8]>) {
        let words = self.shared.words();
        let count = words[WRITTEN].load(Acquire).saturating_sub(self.read).min(CAPACITY as u64);
        let word = |position: u64| words[position as usize % CAPACITY].load(Relaxed).to_ne_bytes();
        records.clear();
        records.extend((self.read..self.read + count).map(word));
        self.read += count;
        words[READ].store(self.read, Release);
    }

    /// False once the writer has ended, or become another program.
    pub fn has_writer(&mut self) -> bool {
        self.held.is_held()
    }
}
