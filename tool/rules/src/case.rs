//! One call, with all that is known of its objects.

use ocl_loader_model::api::*;
use ocl_loader_model::details::Memory;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::limits::{ContextLimits, DeviceLimits, ImageLayout, KernelParameter};
use ocl_loader_model::objects::Fact;
use ocl_loader_model::rule::Rule;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Call, Effect, ObjectId, Objects, ProgramMemory, State};

/// All that a rule gets. It also reads the program's memory, as a [`ProgramMemory`].
pub struct Case<'a> {
    pub call: &'a Call,
    pub effect: &'a Effect,
    /// Once the call has returned, this has its effects too.
    pub state: &'a State,
    pub intent: &'a Intent,
    /// What the driver has said about the objects that the call has created.
    pub facts: &'a [Fact],
    pub read: &'a dyn Fn(Pointer, &mut [u8]) -> bool,
}

impl ProgramMemory for Case<'_> {
    fn read_bytes(&self, from: Pointer, into: &mut [u8]) -> bool {
        (self.read)(from, into)
    }
}

impl<'a> Case<'a> {
    pub(crate) fn objects(&self) -> &'a Objects {
        &self.state.objects
    }

    /// An error about this call, with its status and the name of its kernel.
    pub(crate) fn finding(&self, rule: Rule, kind: FindingKind, cause: String) -> Finding {
        let kernel = self.kernel().and_then(|id| self.objects().kernel(id));
        Finding {
            status: self.call.status,
            kernel: kernel.and_then(|kernel| self.objects().name(kernel.name)).map(Into::into),
            cause: Some(cause),
            ..Finding::new(rule, kind, self.intent.caller.site)
        }
    }

    /// Lets a rule explain a refusal, where it could not fault the same call if the driver accepted
    /// it.
    pub(crate) fn is_refused_with(&self, status: cl_int) -> bool {
        self.call.status == status
    }

    /// The object in the call's first parameter.
    pub(crate) fn subject(&self) -> Option<ObjectId> {
        self.objects().find(self.call.subject()?)
    }

    /// Whether the call has a queue that the program holds.
    pub(crate) fn has_live_queue(&self) -> bool {
        let queue = self.call.first::<cl_command_queue>();
        queue.is_some_and(|queue| self.objects().find_held(queue).is_some())
    }

    pub(crate) fn kernel(&self) -> Option<ObjectId> {
        self.objects().find_held(self.call.first::<cl_kernel>()?)
    }

    /// A parameter of the call's kernel.
    pub fn parameter(&self, index: u32) -> Option<&'a KernelParameter> {
        let kernel = self.objects().get(self.kernel()?)?;
        let name = kernel.details.kernel()?.name;
        self.objects().parameters(kernel.parent?, name)?.get(index as usize)
    }

    /// The name of the kernel's argument that the call sets.
    pub(crate) fn argument_name(&self) -> Option<String> {
        let Effect::SetArgument { index, .. } = *self.effect else { return None };
        Some(self.parameter(index)?.name.clone())
    }

    pub(crate) fn context(&self) -> Option<&'a ContextLimits> {
        Some(self.objects().limits_of(self.subject()?)?)
    }

    /// The device that the call is for, or else all of its context.
    pub(crate) fn devices(&self) -> Option<&'a [DeviceLimits]> {
        let (objects, all) = (self.objects(), &self.context()?.devices);
        let named = match self.effect {
            Effect::Create(Creation::Queue { device, .. }) => Some(device.address()),
            _ => objects
                .ancestor(self.subject()?, Kind::Queue)
                .and_then(|queue| Some(objects.get(queue)?.details.queue()?.device)),
        };
        match named {
            Some(named) => all.iter().find(|one| one.handle == named).map(std::slice::from_ref),
            None if all.is_empty() => None,
            None => Some(all),
        }
    }

    pub(crate) fn memory(&self, handle: cl_mem) -> Option<&'a Memory> {
        self.objects().memory(self.objects().find(handle)?)
    }

    pub(crate) fn image(&self, handle: cl_mem) -> Option<&'a ImageLayout> {
        self.memory(handle)?.image.as_ref()
    }

    /// The name of the function's parameter that has this object.
    pub(crate) fn name_of(&self, memory: cl_mem) -> &'static str {
        let mut parameters = self.call.signature().parameters.iter().zip(self.call.words);
        let found = parameters.find(|(parameter, word)| {
            parameter.value_type.kind() == Some(Kind::Mem) && *word == memory.address()
        });
        found.map_or("mem_object", |(parameter, _)| parameter.name)
    }
}
