//! `--replace` and `--build-options`. A call is changed as it arrives, so every command sees the
//! source and the options that the driver gets.

use crate::call::Intercepted;
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_capture::edits::{self, Edits};
use ocl_loader_capture::format::digest;
use ocl_loader_model::api::*;
use ocl_loader_model::{List, ProgramMemory};
use ocl_loader_wire::Notice;
use ocl_loader_wire::launches::{Amended, Amendments, Passed};
use std::sync::OnceLock;

struct Changes {
    edits: Edits,
    build_options: Option<String>,
}

static CHANGES: OnceLock<Changes> = OnceLock::new();

pub fn start() {
    if let Some(Amendments { replace, build_options }) = Amendments::passed() {
        // The tool has read the folder too. If that fails now, it reports that nothing was replaced.
        let edits =
            replace.and_then(|folder| edits::read(folder.as_ref()).ok()).unwrap_or_default();
        _ = CHANGES.set(Changes { edits, build_options });
    }
}

#[inline]
pub fn needs(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        clCreateProgramWithSource | clCreateProgramWithBinary | clBuildProgram | clCompileProgram
    ) && CHANGES.get().is_some()
}

/// What the changed arguments point to. It must outlive the call.
#[derive(Default)]
pub struct Storage {
    text: Vec<u8>,
    list: Vec<usize>,
}

impl Intercepted {
    /// So many bytes of the program's.
    pub fn bytes_at(&self, start: Pointer, length: u64) -> Option<Vec<u8>> {
        self.memory.is_readable(start, length as usize).then_some(())?;
        let mut bytes = vec![0; length as usize];
        self.memory.read_bytes(start, &mut bytes).then_some(bytes)
    }

    /// A C string of the program's. NULL counts as an empty one.
    pub fn text_at(&self, start: Pointer) -> Option<Vec<u8>> {
        if start.is_null() { Some(Vec::new()) } else { self.memory.read_text(start, usize::MAX) }
    }

    /// The strings of a `clCreateProgramWithSource`, as one.
    pub fn source(&self) -> Option<Vec<u8>> {
        let Args::clCreateProgramWithSource { count, strings, lengths, .. } = self.args() else {
            return None;
        };
        let [strings, lengths] =
            [strings, lengths].map(|list| List::new(list, count).to_vec(&self.memory));
        let mut source = Vec::new();
        for (index, start) in strings.into_iter().map(Pointer).enumerate() {
            source.extend(match lengths.get(index) {
                None | Some(0) => self.text_at(start)?,
                Some(length) => self.bytes_at(start, *length)?,
            });
            // Some programs count the NUL.
            while source.last() == Some(&0) {
                source.pop();
            }
        }
        Some(source)
    }
}

fn tell(amended: Amended) {
    process::with(|process| process.outbox.notice(&Notice::Amended(amended)));
}

/// For a call that [`needs`] it.
///
/// # Safety
/// What this gives is kept until the call is over.
#[cold]
pub unsafe fn apply(call: &mut Intercepted) -> Option<Storage> {
    let (changes, mut storage, mut arguments) = (CHANGES.get()?, Storage::default(), call.args());
    match &mut arguments {
        Args::clCreateProgramWithSource { count, strings, lengths, .. } => {
            let digest = digest([&*call.source()?]);
            storage.text = [&changes.edits.get(&digest)?.source[..], &[0]].concat();
            storage.list = vec![pointer_to(storage.text.as_mut_ptr()).0 as usize];
            (*count, *strings, *lengths) =
                (1, pointer_to(storage.list.as_mut_ptr()), Pointer::NULL);
            tell(Amended::Source(digest));
        }
        Args::clBuildProgram { options, .. } | Args::clCompileProgram { options, .. } => {
            let added = changes.build_options.as_ref()?.as_bytes();
            storage.text = [&call.text_at(*options)?[..], b" ", added, &[0]].concat();
            *options = pointer_to(storage.text.as_mut_ptr());
            tell(Amended::Options);
        }
        _ => tell(Amended::Binary),
    }
    // SAFETY: C strings and a list in place of the program's, which last by the caller's promise.
    unsafe { call.replace_arguments(arguments) };
    Some(storage)
}
