//! `--replace` and `--build-options`.
//!
//! Many programs keep their binaries in a cache, and an amended one there would make their later runs
//! wrong. So a program that asks for the binary of an amended build gets that of its own source and
//! options, from a private build. If it loads that again in this run, as tinygrad does with every
//! kernel, the driver gets the amended one in its place.

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use ocl_loader_capture::edits::Edits;
use ocl_loader_model::api::*;
use ocl_loader_model::program::{Build, Bytes, Content, stable_hash};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{List, ObjectId, ProgramMemory};
use ocl_loader_wire::Notice;
use ocl_loader_wire::launches::{Amended, Amendments, Passed};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::sync::{Arc, OnceLock};
use zerocopy::IntoBytes;

struct Settings {
    edits: Edits,
    /// From `--build-options`, with a space in front.
    added_options: Option<String>,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn read_settings() {
    if let Some(Amendments { replace, build_options }) = Amendments::passed() {
        // The tool has read the folder too. If that fails now, it reports that nothing was replaced.
        let edits =
            replace.and_then(|folder| Edits::read(folder.as_ref()).ok()).unwrap_or_default();
        let added_options = build_options.map(|options| format!(" {options}"));
        _ = SETTINGS.set(Settings { edits, added_options });
    }
}

pub struct Amend {
    settings: &'static Settings,
    /// The program's own sources, by the hashes of the edits that have replaced them.
    replaced: FxHashMap<u64, Bytes>,
    /// A program asks for sizes first and for bytes then, and both must come from one build.
    binaries: SecondaryMap<ObjectId, (Arc<Build>, Binaries)>,
    /// The amended binaries, by those that the program has got for them.
    amended: FxHashMap<Bytes, Bytes>,
}

/// One for each device of the program.
type Binaries = Arc<[Bytes]>;

/// A query for the binaries of an amended build, or for their sizes.
pub struct BinaryQuery {
    program: ObjectId,
    build: Arc<Build>,
    /// The program's own content and options.
    original: (Content, Vec<u8>),
    /// What the program gets.
    binaries: Option<Binaries>,
    /// What it would have got, if this call has had to ask the driver.
    amended: Vec<Vec<u8>>,
}

impl Amend {
    pub fn new() -> Option<Self> {
        let (replaced, binaries, amended) = Default::default();
        Some(Self { settings: SETTINGS.get()?, replaced, binaries, amended })
    }

    #[inline(never)]
    pub fn change_arguments(&mut self, call: &mut Intercepted, shared: &mut Shared) {
        let mut args = call.args();
        let amended = match &mut args {
            Args::clCreateProgramWithSource { count, strings, lengths, .. } => {
                let Content::Source(source) = Content::of(call, &call.memory) else { return };
                let Some(edit) = self.settings.edits.of_source(&source) else { return };
                self.replaced.insert(stable_hash(&edit.source[..]), source);
                let text = call.store([&edit.source[..], b"\0"].concat());
                (*count, *strings, *lengths) =
                    (1, call.store(vec![text.0 as usize]), Pointer::NULL);
                Amended::Source(edit.original_digest.clone())
            }
            Args::clBuildProgram { program, options, .. }
            | Args::clCompileProgram { program, options, .. } => {
                let Some(added) = &self.settings.added_options else { return };
                let program = shared.model.objects.program_at(*program);
                if !program.is_some_and(|program| takes_options(&program.content)) {
                    return;
                }
                let own = call.memory.read_text(*options, usize::MAX).unwrap_or_default();
                *options = call.store([&own[..], added.as_bytes(), b"\0"].concat());
                Amended::Options
            }
            Args::clCreateProgramWithBinary { lengths, binaries, .. } => {
                let Content::Binaries(given) = Content::of(call, &call.memory) else { return };
                let amended = given.iter().map(|(_, binary)| self.amended.get(binary));
                let Some(amended) = amended.collect::<Option<Vec<_>>>() else {
                    return shared.outbox.notice(&Notice::Amended(Amended::Binary));
                };
                *lengths = call.store(Vec::from_iter(amended.iter().map(|it| it.len())));
                let starts = amended.iter().map(|it| call.store(it.to_vec()).0 as usize).collect();
                *binaries = call.store(starts);
                // SAFETY: as many binaries as the program has given, which last as long as the call.
                return unsafe { call.replace_arguments(args) };
            }
            _ => return,
        };
        shared.outbox.notice(&Notice::Amended(amended));
        // SAFETY: C strings and a list in place of the program's, which last as long as the call.
        unsafe { call.replace_arguments(args) };
    }

    /// For a program that was loaded from amended binaries: those that the program has passed.
    fn given_binaries(&self, content: &Content) -> Option<Binaries> {
        let Content::Binaries(loaded) = content else { return None };
        let given = |(_, binary): &(u64, Bytes)| {
            self.amended.iter().find(|(_, it)| *it == binary).map(|(given, _)| given.clone())
        };
        loaded.iter().map(given).collect()
    }

    fn own_options<'a>(&self, build: &'a Build) -> &'a [u8] {
        let added = self.settings.added_options.as_deref().unwrap_or_default();
        build.options.strip_suffix(added.as_bytes()).unwrap_or(&build.options)
    }

    fn is_amended(&self, build: &Build) -> bool {
        let is_edit = |hash| self.replaced.contains_key(&hash);
        match &build.content {
            Content::Linked(parts) => parts.iter().any(|part| self.is_amended(part)),
            content => {
                (self.settings.added_options.is_some() && takes_options(content))
                    || is_edit(build.content_hash)
                    || build.headers.iter().any(|(_, text)| is_edit(stable_hash(&text[..])))
            }
        }
    }
}

/// Whether `--build-options` applies. It does not to a binary, which is compiled already.
fn takes_options(content: &Content) -> bool {
    matches!(content, Content::Source(_) | Content::Il(_))
}

impl Observer for Amend {
    type Task = Box<BinaryQuery>;

    fn plan(
        &mut self,
        call: &mut Intercepted,
        _: &Intent,
        shared: &mut Shared,
    ) -> Option<Self::Task> {
        let objects = &shared.model.objects;
        let program = match call.args() {
            Args::clGetProgramInfo {
                program,
                query: CL_PROGRAM_BINARY_SIZES | CL_PROGRAM_BINARIES,
                ..
            } => objects.find(program)?,
            // A program may build with these again, and would then cache an amended binary.
            Args::clGetProgramBuildInfo { program, query: CL_PROGRAM_BUILD_OPTIONS, .. } => {
                let build = objects.program_at(program)?.build.as_ref()?;
                if self.settings.added_options.is_some() && takes_options(&build.content) {
                    call.answer_query(&[self.own_options(build), b"\0"].concat());
                }
                return None;
            }
            _ => return None,
        };
        if let Some(given) = self.given_binaries(&objects.program(program)?.content) {
            answer(call, &given);
            return None;
        }
        let build = objects.program(program)?.build.clone()?;
        if !self.is_amended(&build) {
            return None;
        }
        let content = match self.replaced.get(&build.content_hash) {
            Some(source) => Content::Source(source.clone()),
            None => build.content.clone(),
        };
        let original = (content, self.own_options(&build).into());
        let earlier = self.binaries.get(program).filter(|(its, _)| Arc::ptr_eq(its, &build));
        let binaries = earlier.map(|(_, binaries)| binaries.clone());
        Some(Box::new(BinaryQuery { program, build, original, binaries, amended: Vec::new() }))
    }

    fn prepare(task: &mut Self::Task, call: &mut Intercepted, driver: &Driver) {
        let Some(program) = call.first::<cl_program>() else { return };
        // SAFETY: the driver was about to be asked about this program, which the model has seen built.
        let program = unsafe { driver.assume_live(program) };
        let BinaryQuery { build, original: (content, options), binaries, amended, .. } =
            &mut **task;
        let binaries = binaries.get_or_insert_with(|| {
            let devices = program.built_devices();
            let rebuild = || {
                let copy =
                    program.context()?.build(content, &build.constants, options, &devices)?;
                copy.live().binaries()
            };
            *amended = program.binaries().unwrap_or_default();
            // There is none for a program that is compiled and linked in steps, or that builds only
            // with its amendments.
            let own = if build.is_unlinked { None } else { rebuild() };
            let own = own.unwrap_or_else(|| amended.iter().map(|it| placeholder(it)).collect());
            own.into_iter().map(Bytes::from).collect()
        });
        answer(call, binaries);
    }

    fn record(&mut self, task: &mut Self::Task, seen: &mut Seen, shared: &mut Shared) {
        if let Some(program) = seen.call.first() {
            shared.model.objects.note_exported(program, &task.amended);
        }
        if let Some(binaries) = task.binaries.take() {
            let amended = task.amended.drain(..).map(Bytes::from);
            self.amended.extend(binaries.iter().cloned().zip(amended));
            self.binaries.insert(task.program, (task.build.clone(), binaries));
        }
    }
}

/// Stands for an amended binary in this run. In any other, the driver refuses it as no binary.
fn placeholder(amended: &[u8]) -> Vec<u8> {
    if amended.is_empty() {
        return Vec::new();
    }
    format!("ocl-loader has amended this build: {:016x}\n", stable_hash(amended)).into()
}

fn answer(call: &mut Intercepted, binaries: &[Bytes]) {
    let Some(query) = call.info_query() else { return };
    let mut words = Vec::from_iter(binaries.iter().map(|binary| binary.len()));
    let has_list = !query.value.is_null() && query.value_size >= words.as_bytes().len() as u64;
    if query.query == CL_PROGRAM_BINARIES && has_list {
        // The answer is the program's own list of places, each of which gets its binary.
        let places = List::new(query.value, binaries.len() as u64).to_vec(&call.memory);
        words = places.into_iter().map(|place| place as usize).collect();
        for (place, binary) in words.iter().zip(binaries).filter(|(place, _)| **place != 0) {
            // SAFETY: the program has made room there, by the sizes that we have given.
            unsafe { (*place as *mut u8).copy_from(binary.as_ptr(), binary.len()) };
        }
    }
    call.answer_query(words.as_bytes());
}
