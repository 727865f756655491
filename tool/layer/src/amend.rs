//! `--replace` and `--build-options`. A call is changed as it arrives, so every command sees the
//! source and the options that the driver gets.

use crate::call::Intercepted;
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_capture::edits::{Edit, Edits, Replacement};
use ocl_loader_capture::format::digest;
use ocl_loader_model::api::*;
use ocl_loader_wire::Notice;
use ocl_loader_wire::launches::{Amended, Amendments, Passed};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

struct Changes {
    edits: Edits,
    build_options: Option<String>,
}

static CHANGES: OnceLock<Changes> = OnceLock::new();

/// A source as the program has given it.
#[derive(Clone)]
pub struct Source {
    text: Vec<u8>,
    /// Whether the driver has got a [`Replacement::Conditional`] for it.
    is_conditional: bool,
    /// The edit that its latest build has selected.
    edit: Option<&'static Edit>,
}

/// By their programs' handles. They are kept only if an edit depends on what a build includes, and
/// then all of them, since any may be given to `clCompileProgram` as a header.
pub type Sources = FxHashMap<u64, Source>;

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

fn source_of(program: u64) -> Option<Source> {
    process::with(|process| process.amend.get(&program).cloned())?
}

/// The part of a conditional replacement that this program's latest build has selected.
pub fn selected_source(program: u64) -> Option<Vec<u8>> {
    let Source { text, edit, .. } = source_of(program).filter(|source| source.is_conditional)?;
    Some(edit.map_or(text, |edit| edit.source.clone()))
}

/// The changes to one call.
#[derive(Default)]
pub struct Amendment {
    /// What the changed arguments point to: a C string, and a list of that one string.
    text: Vec<u8>,
    list: Vec<usize>,
    /// What the call makes a program of, if that is to be kept.
    source: Option<Source>,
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
                let new = call.source().and_then(|text| amendment.new_source(&changes.edits, text));
                if let Some(new) = new {
                    amendment.list = vec![amendment.keep(new).0 as usize];
                    *strings = pointer_to(amendment.list.as_mut_ptr());
                    (*count, *lengths) = (1, Pointer::NULL);
                }
            }
            Args::clBuildProgram { program, options, .. }
            | Args::clCompileProgram { program, options, .. } => {
                *options = amendment.keep(new_options(call, changes, *program, *options)?);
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

    /// `None` if the source stays as it is.
    fn new_source(&mut self, edits: &Edits, text: Vec<u8>) -> Option<Vec<u8>> {
        let replacement = edits.replacement(&text);
        if edits.0.iter().any(Edit::has_includes) {
            let is_conditional = matches!(replacement, Some(Replacement::Conditional(_)));
            self.source = Some(Source { text, is_conditional, edit: None });
        }
        match replacement? {
            Replacement::Conditional(text) => Some(text),
            Replacement::Whole(edit) => {
                tell(Amended::Source(edit.id()));
                Some(edit.source.clone())
            }
        }
    }

    /// For once the driver has answered. A new program may have the handle of a released one.
    #[cold]
    pub fn note_program(&mut self, call: &Intercepted) {
        let Some(program) = call.returned_handle() else { return };
        process::with(|process| match self.source.take() {
            Some(source) => process.amend.insert(program.address, source),
            None => process.amend.remove(&program.address),
        });
    }
}

/// `None` if the options of this build stay as they are.
fn new_options(
    call: &Intercepted,
    changes: &'static Changes,
    program: cl_program,
    options: Pointer,
) -> Option<Vec<u8>> {
    let mut options = call.text_at(options)?;
    let length = options.len();
    if let Some(added) = &changes.build_options {
        options.extend(format!(" {added}").bytes());
        tell(Amended::Options);
    }
    let text = String::from_utf8_lossy(&options);
    if let Some(edit) = select_edit(call, &changes.edits, program.address(), &text) {
        options.extend(format!(" -D{}", edit.id()).bytes());
    }
    (options.len() > length).then_some(options)
}

/// For a program with a conditional replacement: the edit that this build is to get.
fn select_edit(
    call: &Intercepted,
    edits: &'static Edits,
    program: u64,
    options: &str,
) -> Option<&'static Edit> {
    let source = source_of(program).filter(|source| source.is_conditional)?;
    let headers = call.headers(|header| Some(source_of(header)?.text));
    let edit = edits.for_build(&source.text, options, &headers);
    tell(match edit {
        Some(edit) => Amended::Source(edit.id()),
        None => Amended::OtherIncludes(digest([&*source.text])),
    });
    process::with(|process| process.amend.insert(program, Source { edit, ..source }));
    edit
}
