//! What the layer tells the tool. A record is a header and some words.
//!
//! The two come from one build, so the format needs no version. What happens often is packed into
//! words, and the rest is a [`Note`].

#![forbid(unsafe_code)]

use crate::meaning::Kind;
use ocl_loader_os::INSPECTION_VARIABLE;
use ocl_loader_process::paths::os_str;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Check,
    Trace,
    Profile,
    /// A profile that also has every call.
    Timeline,
}

impl Mode {
    fn prefix(self) -> &'static str {
        ["check:", "trace:", "profile:", "timeline:"][self as usize]
    }

    /// Has the layer in this program work in this mode, with its rings in this folder.
    pub fn pass_to(self, command: &mut process::Command, folder: &Path) {
        let value = [self.prefix().as_ref(), folder.as_os_str()].join(os_str(b""));
        command.env(os_str(INSPECTION_VARIABLE.to_bytes()), value);
    }

    /// What was passed to this process.
    pub fn passed() -> Option<(Self, PathBuf)> {
        let value = ocl_loader_os::variable(INSPECTION_VARIABLE)?;
        let modes = [Self::Check, Self::Trace, Self::Profile, Self::Timeline];
        let folder = |mode: Self| value.strip_prefix(mode.prefix().as_bytes()).map(os_str);
        modes.into_iter().find_map(|mode| Some((mode, folder(mode)?.into())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// The time, the arguments, and a blob for each input.
    Begin,
    /// The time, the result, the status, and a blob for each output.
    End,
    /// A call's start, its end, and whether it waited for a device.
    Span,
    /// A [`Command`].
    Command,
    /// A kind, the site that made the object, its bytes, and 1 if the program now holds it or 0.
    Life,
    /// The number of a [`Fault`] that has happened again.
    Repeat,
    /// A blob with a [`Note`] in JSON.
    Note,
}

const TAGS: [Tag; 7] =
    [Tag::Begin, Tag::End, Tag::Span, Tag::Command, Tag::Life, Tag::Repeat, Tag::Note];

/// With the header.
pub const MOST_WORDS: usize = u16::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub tag: Tag,
    pub slot: u8,
    pub thread: u32,
}

impl Header {
    #[inline]
    pub fn pack(self, words: usize) -> u64 {
        self.tag as u64
            | u64::from(self.slot) << 8
            | (words as u64) << 16
            | u64::from(self.thread) << 32
    }
}

/// What is left of some records, or of one. The program may have scribbled on them.
#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [[u8; 8]]);

/// What a pointer led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob<'a> {
    pub bytes: &'a [u8],
    /// Whether there was more.
    pub is_cut: bool,
}

const NO_BLOB: u64 = u64::MAX;
const IS_CUT: u64 = 1 << 32;

#[inline]
pub fn push_blob(words: &mut Vec<u64>, blob: Option<Blob>) {
    let Some(Blob { bytes, is_cut }) = blob else { return words.push(NO_BLOB) };
    words.push(bytes.len() as u64 | if is_cut { IS_CUT } else { 0 });
    words.extend(bytes.chunks(8).map(|chunk| {
        let mut word = [0; 8];
        word.iter_mut().zip(chunk).for_each(|(to, from)| *to = *from);
        u64::from_ne_bytes(word)
    }));
}

impl<'a> Words<'a> {
    #[inline]
    fn take(&mut self, count: usize) -> Option<&'a [[u8; 8]]> {
        let (taken, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(taken)
    }

    #[inline]
    pub fn word(&mut self) -> Option<u64> {
        Some(u64::from_ne_bytes(self.take(1)?[0]))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u64; N]> {
        let taken = self.take(N)?;
        Some(std::array::from_fn(|index| u64::from_ne_bytes(taken[index])))
    }

    #[inline]
    pub fn blob(&mut self) -> Option<Blob<'a>> {
        let head = self.word().filter(|head| *head != NO_BLOB)?;
        let length = head as u32 as usize;
        let bytes = &self.take(length.div_ceil(8))?.as_flattened()[..length];
        Some(Blob { bytes, is_cut: head & IS_CUT != 0 })
    }

    #[inline]
    pub fn record(&mut self) -> Option<(Header, Self)> {
        let word = self.word()?;
        let tag = *TAGS.get(word as u8 as usize)?;
        let body = self.take(((word >> 16) as u16 as usize).checked_sub(1)?)?;
        Some((Header { tag, slot: (word >> 8) as u8, thread: (word >> 32) as u32 }, Self(body)))
    }
}

/// One piece of work for a device.
#[derive(Clone, Copy, Default)]
pub struct Command {
    pub queue: u64,
    /// The kernel's [`Note::Name`], or 0.
    pub kernel: u64,
    pub bytes: u64,
    /// The thread that enqueued it, and the start and end of that call.
    pub call: [u64; 3],
    /// When it was queued, started and ended, on the device's clock. The end is 0 if unknown.
    pub times: [u64; 3],
}

impl Command {
    pub fn pack(self) -> [u64; 9] {
        let ([thread, begin, returned], [queued, start, end]) = (self.call, self.times);
        [self.queue, self.kernel, self.bytes, thread, begin, returned, queued, start, end]
    }

    pub fn unpack([queue, kernel, bytes, a, b, c, d, e, f]: [u64; 9]) -> Self {
        Self { queue, kernel, bytes, call: [a, b, c], times: [d, e, f] }
    }
}

/// A return address, as a file and an address in that file's own terms.
pub type Frame = (std::ffi::OsString, u64);

#[derive(Serialize, Deserialize)]
pub enum Note {
    Program(String),
    /// Names and sites are numbered from 1, in the order of their notes.
    Name(String),
    Site(Vec<Frame>),
    Kernel {
        handle: u64,
        name: String,
    },
    /// Queues are numbered in the same way.
    Queue {
        device: u64,
        device_name: String,
    },
    /// The program has got a function of the driver's, which may make objects of these kinds.
    Unseen {
        function: String,
        makes: Vec<Kind>,
    },
    Build {
        digest: u64,
        kernels: String,
        nanoseconds: u64,
    },
    /// Numbered too. Unless it is of a command, the thread's last `Begin` is its call.
    Fault(Fault),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    #[default]
    FailedCall,
    FailedCommand,
    UseAfterRelease,
    DoubleRelease,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub status: i32,
    pub site: u64,
    pub kernel: Option<String>,
    pub argument: Option<String>,
    pub cause: Option<String>,
    pub log: Option<String>,
    /// Where the object was created and released.
    pub history: Option<[u64; 2]>,
}
