//! `--replace` and `--build-options`. A call is changed as it arrives, so every command sees the
//! source and the options that the driver gets.

use crate::call::Intercepted;
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_capture::edits::Edits;
use ocl_loader_model::api::*;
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
            replace.and_then(|folder| Edits::read(folder.as_ref()).ok()).unwrap_or_default();
        _ = CHANGES.set(Changes { edits, build_options });
    }
}

#[inline]
pub fn needs(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        clCreateProgramWithSource
            | clCreateProgramWithBinary
            | clCreateProgramWithIL
            | clCreateProgramWithILKHR
            | clBuildProgram
            | clCompileProgram
    ) && CHANGES.get().is_some()
}

fn tell(amended: Amended) {
    process::with(|process| process.outbox.notice(&Notice::Amended(amended)));
}

/// The changes to one call.
#[derive(Default)]
pub struct Amendment {
    /// What the changed arguments point to: a C string, and a list of that one string.
    text: Vec<u8>,
    list: Vec<usize>,
}

impl Amendment {
    /// For a call that [`needs`] it.
    ///
    /// # Safety
    /// What this gives is kept until the call is over.
    #[cold]
    pub unsafe fn apply(call: &mut Intercepted) -> Option<Self> {
        let (changes, mut amendment, mut arguments) =
            (CHANGES.get()?, Self::default(), call.args());
        match &mut arguments {
            Args::clCreateProgramWithSource { count, strings, lengths, .. } => {
                if let Some(edit) = changes.edits.of_source(&call.source()?) {
                    tell(Amended::Source(edit.original_digest.clone()));
                    amendment.list = vec![amendment.keep(edit.source.clone()).0 as usize];
                    *strings = pointer_to(amendment.list.as_mut_ptr());
                    (*count, *lengths) = (1, Pointer::NULL);
                }
            }
            Args::clBuildProgram { options, .. } | Args::clCompileProgram { options, .. } => {
                let added = changes.build_options.as_ref()?;
                let all = [&call.text_at(*options)?, &b" "[..], added.as_bytes()].concat();
                *options = amendment.keep(all);
                tell(Amended::Options);
            }
            Args::clCreateProgramWithBinary { .. } => tell(Amended::Binary),
            _ => {}
        }
        // SAFETY: C strings and a list in place of the program's, which last by the caller's promise.
        unsafe { call.replace_arguments(arguments) };
        Some(amendment)
    }

    /// Gives the text as a C string.
    fn keep(&mut self, text: Vec<u8>) -> Pointer {
        self.text = text;
        self.text.push(0);
        pointer_to(self.text.as_mut_ptr())
    }
}
