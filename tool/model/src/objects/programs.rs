//! What calls do to programs.

use super::{ObjectId, Objects};
use crate::api::*;
use crate::details::NameId;
use crate::limits::KernelParameter;
use crate::program::{Build, Content, Files, Program, stable_hash};
use crate::{Call, List, ProgramMemory};
use std::sync::Arc;

/// The origins of so many binaries are remembered.
const MOST_EXPORTED: usize = 4096;

impl Objects {
    #[inline]
    pub fn program(&self, id: ObjectId) -> Option<&Program> {
        self.get(id)?.details.program()
    }

    pub fn program_at(&self, handle: cl_program) -> Option<&Program> {
        self.program(self.find(handle)?)
    }

    pub(super) fn program_at_mut(&mut self, handle: cl_program) -> Option<&mut Program> {
        self.details_mut(self.find(handle)?)?.program_mut()
    }

    /// The build that a kernel is from.
    #[inline]
    pub fn build_of(&self, kernel: ObjectId) -> Option<&Arc<Build>> {
        self.program(self.get(kernel)?.parent?)?.build.as_ref()
    }

    /// The parameters of a program's kernel, from the driver or from a private build.
    pub fn parameters(&self, program: ObjectId, kernel: NameId) -> Option<&[KernelParameter]> {
        let program = self.program(program)?;
        let from_driver = program.kernels.get(&kernel).and_then(|it| it.parameters.as_deref());
        from_driver.or_else(|| {
            let kernels = program.build.as_ref()?.original().parameters.get()?;
            Some(kernels.get(self.name(kernel)?)?.as_slice())
        })
    }

    /// What this call is about to build, compile or link.
    pub(super) fn build_in(&self, call: &Call, memory: &impl ProgramMemory) -> Option<Build> {
        let text = |options| memory.read_text(options, usize::MAX).unwrap_or_default();
        match call.args() {
            Args::clBuildProgram { program, options, .. }
            | Args::clCompileProgram { program, options, .. } => {
                let program = self.program_at(program)?;
                let mut build = Build::new(program.content.clone(), text(options));
                build.constants.clone_from(&program.constants);
                build.headers = self.headers(call, memory);
                build.is_unlinked = call.function == Function::clCompileProgram;
                if let Content::Binaries(_) = build.content {
                    build.origin = self.exported.get(&build.content_hash).cloned();
                }
                Some(build)
            }
            Args::clLinkProgram { options, num_input_programs, input_programs, .. } => {
                let part = |handle| {
                    let part = self.program_at(cl_program::from_address(handle))?;
                    // A binary can be linked as it is.
                    let as_given = || Arc::new(Build::new(part.content.clone(), Vec::new()));
                    Some(part.build.clone().unwrap_or_else(as_given))
                };
                let handles = List::new(input_programs, num_input_programs).to_vec(memory);
                let parts = handles.into_iter().map(part).collect::<Option<_>>()?;
                Some(Build::new(Content::Linked(parts), text(options)))
            }
            _ => None,
        }
    }

    /// The headers that a `clCompileProgram` is given.
    fn headers(&self, call: &Call, memory: &impl ProgramMemory) -> Files {
        let Args::clCompileProgram {
            num_input_headers, input_headers, header_include_names, ..
        } = call.args()
        else {
            return Files::new();
        };
        let [programs, names] = [input_headers, header_include_names]
            .map(|list| List::new(list, num_input_headers).to_vec(memory));
        let header = |(program, name)| {
            let name = memory.read_text(Pointer(name), usize::MAX)?;
            let source = self.program_at(cl_program::from_address(program))?.content.source()?;
            Some((String::from_utf8_lossy(&name).into(), source.to_vec()))
        };
        programs.into_iter().zip(names).filter_map(header).collect()
    }

    pub(super) fn set_constant(&mut self, program: cl_program, id: u32, value: Vec<u8>) {
        if let Some(program) = self.program_at_mut(program) {
            program.constants.retain(|(known, _)| *known != id);
            program.constants.push((id, value));
        }
    }

    /// Notes the binaries that the driver has given for a program, in case they are loaded again.
    pub fn note_exported(&mut self, program: cl_program, binaries: &[Vec<u8>]) {
        let Some(build) = self.program_at(program).and_then(|it| it.build.as_ref()) else { return };
        let build = build.original().clone();
        if self.exported.len() >= MOST_EXPORTED {
            self.exported.clear();
        }
        for binary in binaries {
            self.exported.insert(stable_hash(&binary[..]), build.clone());
        }
    }
}
