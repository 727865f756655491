//! Tells programs apart by what they were made from, so that their kernels can be.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::driver::{Live, digest};
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::{Effect, List, ProgramMemory, Site};
use ocl_loader_wire::{Build, Notice};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// The tool gets so much of a source, and of the options of a build.
const MOST_TEXT: usize = 1 << 18;

#[derive(Clone, Default)]
struct Program {
    /// A hash of its source, its IL or its binaries. For a linked one, of those of its parts.
    content: u64,
    options: String,
    /// A hash of both, which is the same in every process.
    identity: u64,
}

#[derive(Default)]
pub struct Programs {
    by_handle: FxHashMap<u64, Program>,
    /// The contents whose source the tool has got.
    sent: FxHashSet<u64>,
}

impl Programs {
    #[inline]
    pub fn identity(&self, handle: u64) -> u64 {
        self.by_handle.get(&handle).map_or(0, |program| program.identity)
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// To be called after any call that has made an object.
pub fn note_creation(call: &Intercepted) {
    let read = |start: Pointer, length: u64| {
        let mut bytes = vec![0; length as usize];
        call.memory.read_bytes(start, &mut bytes).then_some(bytes)
    };
    call.each_made(|program: Live<cl_program>| {
        let mut source = Vec::new();
        let content = match call.args() {
            Args::clCreateProgramWithSource { .. } => {
                source = program.source();
                hash(&source)
            }
            Args::clCreateProgramWithBinary { lengths, binaries, .. } => {
                let first = call.memory.read_word(binaries).zip(call.memory.read_word(lengths));
                hash(first.and_then(|(start, length)| read(Pointer(start), length)))
            }
            Args::clCreateProgramWithIL { il, length, .. }
            | Args::clCreateProgramWithILKHR { il, length, .. } => hash(read(il, length)),
            _ => 0,
        };
        process::with(|process| {
            let programs = &mut process.profile.programs;
            programs
                .by_handle
                .insert(program.handle().address(), Program { content, ..Program::default() });
            if !source.is_empty() && programs.sent.insert(content) {
                let text = String::from_utf8_lossy(&source[..source.len().min(MOST_TEXT)]);
                process
                    .outbox
                    .notice(&Notice::Source { content, text: text.trim_end_matches('\0').into() });
            }
        });
    });
}

/// To be called after a call that builds, compiles or links, which has taken so long.
pub fn note_build(call: &Intercepted, site: Site, nanoseconds: u64) {
    let (handle, options, parts) = match call.args() {
        Args::clBuildProgram { program, options, .. }
        | Args::clCompileProgram { program, options, .. } => (program, options, Vec::new()),
        Args::clLinkProgram { options, num_input_programs, input_programs, .. } => {
            let parts = List::new(input_programs, num_input_programs).to_vec(&call.memory);
            (cl_program::from_address(call.result), options, parts)
        }
        _ => return,
    };
    let options = call.memory.read_text(options, MOST_TEXT).unwrap_or_default();
    // With a callback the build may still be running, and a query would wait for it.
    let has_ended = matches!(
        call.effect,
        Effect::Build { has_callback: false, .. }
            | Effect::Create(Creation::Linked { has_callback: false })
    );
    let built = (has_ended && call.has_succeeded()).then(|| call.live(handle)).flatten();
    let (digest, kernels) = (built.map_or(0, digest), built.and_then(Live::kernel_names));
    process::with(|process| {
        let known = &mut process.profile.programs.by_handle;
        let mut program = known.get(&handle.address()).cloned().unwrap_or_default();
        program.options = String::from_utf8_lossy(&options).into();
        let parts = Vec::from_iter(parts.iter().filter_map(|part| known.get(part)));
        if let [first, others @ ..] = &parts[..] {
            program.content =
                others.iter().fold(first.content, |all, part| hash((all, part.content)));
            program.options.extend(parts.iter().flat_map(|part| [" ", &part.options]));
        }
        program.identity = hash((program.content, &program.options));
        if call.has_succeeded() {
            known.insert(handle.address(), program.clone());
        }
        let (Program { content, options, identity }, kernels) =
            (program, kernels.unwrap_or_default());
        let build =
            Build { program: identity, content, options, digest, kernels, site, nanoseconds };
        process.outbox.notice_about(call.function, &Notice::Build(build));
    });
}
