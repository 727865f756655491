//! What calls do to the lives of objects.

use super::{Fact, ObjectId, Objects};
use crate::api::*;
use crate::details::{Details, Event};
use crate::effect::{Creation, Work};
use crate::program::Build;
use crate::{Call, Effect, ProgramMemory, Site};
use std::sync::Arc;

/// What the model has entered before the driver got the call, and takes back if that fails.
#[derive(Default)]
pub struct Provisional {
    /// The objects of which the call gives up a reference. Afterwards would be too late to count
    /// that, since another thread may get a new object at the same address at once.
    released: Option<ObjectId>,
    freed_blocks: Vec<ObjectId>,
    /// What the call builds. Its callback may launch a kernel before the call has returned.
    pub build: Option<Arc<Build>>,
    previous_build: Option<Arc<Build>>,
    /// Whether the program that the call builds had kernel objects when the call began. Afterwards
    /// would be too late to ask, since the build's callback may create some.
    pub had_kernels: bool,
}

impl Provisional {
    pub fn released(&self) -> impl Iterator<Item = ObjectId> {
        self.released.iter().chain(&self.freed_blocks).copied()
    }
}

impl Objects {
    /// To be called before the driver gets a call.
    #[inline]
    pub fn before(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        site: Site,
        provisional: &mut Provisional,
    ) {
        match *effect {
            Effect::Release(handle) | Effect::BlockingFree(handle) => {
                provisional.released = self.release(handle, site)
            }
            Effect::Build { program, .. } => {
                // Only its kernels hold a program.
                provisional.had_kernels =
                    self.find(program).is_some_and(|id| self.all[id].holds > 0);
                provisional.build = self.build_in(call, memory).map(Arc::new);
                if let Some(program) = self.program_at_mut(program) {
                    provisional.previous_build =
                        std::mem::replace(&mut program.build, provisional.build.clone());
                    // A build is refused while there are kernels, and those keep their parameters.
                    if !provisional.had_kernels {
                        program.kernels.clear();
                    }
                }
            }
            Effect::Create(Creation::Linked { has_callback }) => {
                provisional.build = self.build_in(call, memory).map(Arc::new);
                // The callback may use the new program before we know of it. It may have the
                // address of a released one, so we forget those, or that use would be reported.
                if has_callback {
                    let released = std::mem::take(&mut self.released[Kind::Program as usize]);
                    released.into_iter().for_each(|id| self.forget_unless_held(id));
                }
            }
            _ => {
                if let Some(Work::Free { blocks, has_callback: false }) = effect.work() {
                    blocks.for_each(memory, |address| {
                        let block = AnyHandle { kind: Kind::Svm, address };
                        provisional.freed_blocks.extend(self.release(block, site))
                    });
                }
            }
        }
    }

    #[inline]
    fn release(&mut self, handle: AnyHandle, site: Site) -> Option<ObjectId> {
        let id = match self.find(handle) {
            // Drivers that have both kinds of block free either through the other's function.
            None if handle.kind.is_block() => *self.blocks.get(&handle.address)?,
            found => found?,
        };
        if !self.all[id].is_referenced() {
            return None;
        }
        self.all[id].released = site;
        self.count_reference(id, -1);
        Some(id)
    }

    /// Takes note of what a call has done.
    #[inline]
    pub fn after(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        site: Site,
        provisional: &Provisional,
        facts: &[Fact],
    ) {
        // A link that has failed leaves a program, for its log.
        let is_link = matches!(effect, Effect::Create(Creation::Linked { .. }));
        if !call.has_succeeded() && (!is_link || call.result == 0) {
            return self.after_failure(call, effect, memory, provisional);
        }
        match *effect {
            Effect::Create(creation) => {
                let mut create =
                    |handle| self.create(call, creation, handle, memory, site, provisional, facts);
                match creation {
                    Creation::Block { .. } if call.result == 0 => {}
                    Creation::Block { sharing, .. } => {
                        create(AnyHandle { kind: sharing.kind(), address: call.result })
                    }
                    _ => call.each_output(memory, create),
                }
            }
            Effect::Enqueue(ref command) => {
                if let Some(event) = call.event(memory) {
                    let details = Event { queue: self.queue_of(command), ..Event::UNKNOWN };
                    self.add(event.into(), site, 0, None, Details::Event(details));
                }
            }
            Effect::Retain(handle) => {
                if let Some(id) = self.find(handle) {
                    self.count_reference(id, 1);
                }
            }
            Effect::Build { program, has_callback: true } => self.lend(program.into()),
            Effect::Record { command_buffer, work: Work::Launch(launch) } => {
                self.record_kernel(command_buffer, launch.kernel);
            }
            Effect::SetDestructorCallback => {
                let id = call.first::<cl_mem>().and_then(|object| self.find(object));
                if let Some(object) = id.and_then(|id| self.details_mut(id)?.memory_mut()) {
                    object.has_destructor = true;
                }
            }
            Effect::Nothing => self.after_query(call, memory, facts),
            _ => {}
        }
    }

    /// For a query, and for the few calls that change a detail.
    fn after_query(&mut self, call: &Call, memory: &impl ProgramMemory, facts: &[Fact]) {
        call.each_output(memory, |handle| {
            // The program may use an object that a query has given it, although it has no reference.
            if self.find(handle).is_some_and(|id| !self.all[id].is_referenced()) {
                self.lend(handle);
            }
        });
        match (call.args(), facts) {
            (Args::clGetProgramInfo { program, .. }, [Fact::Binaries(binaries)]) => {
                self.note_exported(program, binaries)
            }
            (
                Args::clSetProgramSpecializationConstant {
                    program,
                    spec_id,
                    spec_size,
                    spec_value,
                },
                _,
            ) => {
                let value = memory.read_vec(spec_value, spec_size).unwrap_or_default();
                self.set_constant(program, spec_id, value);
            }
            _ => {}
        }
    }

    /// Notes that the driver may hand the object to the program without a reference.
    pub fn lend(&mut self, handle: AnyHandle) {
        if let Some(id) = self.find(handle) {
            self.lend_by_id(id);
        }
    }

    pub fn lend_by_id(&mut self, id: ObjectId) {
        self.all[id].is_lent = true;
    }

    #[cold]
    fn after_failure(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        provisional: &Provisional,
    ) {
        provisional.released().for_each(|id| self.count_reference(id, 1));
        if let Effect::Build { program, .. } = *effect {
            if let Some(program) = self.program_at_mut(program) {
                program.build.clone_from(&provisional.previous_build);
            }
        }
        // A call may fail and still make an object, which the program may release or not. PoCL does
        // so for contexts, and any driver may for the event of a blocking command.
        let event = if effect.waits() { call.event(memory) } else { None };
        for handle in call.returned_handle().into_iter().chain(event.map(Into::into)) {
            if self.find_held(handle).is_none() {
                self.by_handle.remove(&handle);
            }
        }
    }

    fn record_kernel(&mut self, command_buffer: cl_command_buffer_khr, kernel: cl_kernel) {
        let Some(name) = self.find(kernel).and_then(|id| Some(self.kernel(id)?.name)) else {
            return;
        };
        let details = self.find(command_buffer).and_then(|id| self.details_mut(id));
        let Some(recorded) = details.and_then(Details::command_buffer_mut) else { return };
        if !recorded.kernels.contains(&name) {
            recorded.kernels.push(name);
        }
    }
}
