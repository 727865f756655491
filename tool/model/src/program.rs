//! What a program object was made from, and how it was built.

use crate::api::*;
use crate::details::NameId;
use crate::limits::{KernelLimits, KernelParameter};
use crate::{Call, List, ProgramMemory};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, OnceLock};

pub type Bytes = Arc<[u8]>;
/// Files by their names.
pub type Files = Vec<(String, Vec<u8>)>;

/// A hash that is the same in every process.
pub fn stable_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

#[derive(Clone, Default)]
pub enum Content {
    /// Such as kernels that are built into the driver.
    #[default]
    Unknown,
    Source(Bytes),
    Il(Bytes),
    /// Each with the handle of its device.
    Binaries(Vec<(u64, Bytes)>),
    Linked(Vec<Arc<Build>>),
}

#[derive(Default)]
pub struct Program {
    pub content: Content,
    /// The values of specialization constants, by their numbers.
    pub constants: Vec<(u32, Vec<u8>)>,
    /// The latest one that has not failed.
    pub build: Option<Arc<Build>>,
    /// Of that build. They are kept here since some libraries make a new kernel for every launch.
    pub kernels: FxHashMap<NameId, Arc<KernelLimits>>,
}

/// One call that builds, compiles or links. It is shared, so that the layer can work on it without
/// holding its lock, and fill in what only files or the driver can tell.
#[derive(Default)]
pub struct Build {
    pub content: Content,
    pub constants: Vec<(u32, Vec<u8>)>,
    pub options: Vec<u8>,
    /// Those that `clCompileProgram` was given.
    pub headers: Files,
    /// Whether it is from `clCompileProgram`, and so is yet to be linked.
    pub is_unlinked: bool,
    /// For a binary that this process has got from the driver: the build that has produced it.
    pub origin: Option<Arc<Build>>,
    /// A hash of the content, and one of the content with the options.
    pub content_hash: u64,
    pub identity: u64,
    /// For a capture: what the source includes. The files may be gone by the time of a launch.
    pub included: OnceLock<Included>,
    /// The parameters of each kernel, by its name, where the driver has not kept them. They come
    /// from a private build of the same source.
    pub parameters: OnceLock<FxHashMap<String, Vec<KernelParameter>>>,
}

pub struct Included {
    /// The source, with each `#include` changed to name one of the files.
    pub source: Vec<u8>,
    pub files: Files,
    /// Of the files.
    pub hash: u64,
}

impl Content {
    /// What a call that makes a program is given.
    pub fn of(call: &Call, memory: &impl ProgramMemory) -> Self {
        let list = |start, count: u32| List::new(start, count).to_vec(memory);
        let content = match call.args() {
            Args::clCreateProgramWithSource { count, strings, lengths, .. } => {
                joined(memory, &list(strings, count), &list(lengths, count)).map(Self::Source)
            }
            Args::clCreateProgramWithIL { il, length, .. }
            | Args::clCreateProgramWithILKHR { il, length, .. } => {
                memory.read_vec(il, length).map(|il| Self::Il(il.into()))
            }
            Args::clCreateProgramWithBinary {
                num_devices, device_list, lengths, binaries, ..
            } => {
                let places =
                    list(binaries, num_devices).into_iter().zip(list(lengths, num_devices));
                let binary = |(device, (start, length))| {
                    Some((device, memory.read_vec(Pointer(start), length)?.into()))
                };
                let binaries = list(device_list, num_devices).into_iter().zip(places).map(binary);
                binaries.collect::<Option<_>>().map(Self::Binaries)
            }
            _ => None,
        };
        content.unwrap_or_default()
    }

    pub fn source(&self) -> Option<&Bytes> {
        if let Self::Source(source) = self { Some(source) } else { None }
    }

    pub fn hash(&self) -> u64 {
        match self {
            Self::Unknown => 0,
            Self::Source(bytes) | Self::Il(bytes) => stable_hash(bytes),
            Self::Binaries(binaries) => binaries.first().map_or(0, |(_, bytes)| stable_hash(bytes)),
            Self::Linked(parts) => match &parts[..] {
                [only] => only.content_hash,
                _ => stable_hash(Vec::from_iter(parts.iter().map(|part| part.content_hash))),
            },
        }
    }
}

/// The strings of a source as one. A length of 0, or none, stands for a C string.
fn joined(memory: &impl ProgramMemory, starts: &[u64], lengths: &[u64]) -> Option<Bytes> {
    let mut source = Vec::new();
    for (index, start) in starts.iter().copied().map(Pointer).enumerate() {
        source.extend(match lengths.get(index) {
            None | Some(0) => memory.read_text(start, usize::MAX)?,
            Some(length) => memory.read_vec(start, *length)?,
        });
        // Some programs count the NUL.
        while source.last() == Some(&0) {
            source.pop();
        }
    }
    Some(source.into())
}

impl Program {
    /// Frees most of a released program. A finding about an earlier launch may still need a source.
    pub(crate) fn shrink(&mut self) {
        (self.content, self.constants) = Default::default();
        self.build.take_if(|build| build.content.source().is_none());
    }
}

impl Build {
    pub(crate) fn new(content: Content, options: Vec<u8>) -> Self {
        let mut build = Self { content_hash: content.hash(), content, options, ..Self::default() };
        build.identity = stable_hash((build.content_hash, build.all_options()));
        build
    }

    pub fn options(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.options)
    }

    /// With those of its parts, if it is linked.
    pub fn all_options(&self) -> String {
        let mut all = self.options().into_owned();
        if let Content::Linked(parts) = &self.content {
            parts.iter().for_each(|part| all += &format!(" {}", part.all_options()));
        }
        all
    }

    /// The build that has produced its binary, if that is known, and else this one.
    pub fn original(self: &Arc<Self>) -> &Arc<Self> {
        self.origin.as_ref().unwrap_or(self)
    }
}
