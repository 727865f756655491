//! The rules of the specification for single calls.
//!
//! Each is stated once, as a function that gives the cause if a call breaks it. The same function
//! explains a call that the driver has refused, and exposes one that it has let pass. Rules run for
//! every call and under the layer's lock, so they ask the driver nothing: [`known`] has its answers.

#![forbid(unsafe_code)]

mod allocations;
mod arguments;
mod events;
mod features;
mod images;
pub mod known;
mod launches;
pub mod refusals;
mod transfers;

use crate::call::Intercepted;
use crate::driver::{DeviceLimits, KernelParameter};
use crate::process::Process;
use known::{Context, Known};
use ocl_loader_model::api::*;
use ocl_loader_model::details::Memory;
use ocl_loader_model::effect::{Creation, Work};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Effect, ObjectId, Objects};

/// A rule that a call has broken, and how.
pub type Cause = (Rule, String);

/// Gives the cause from the enclosing rule, if the condition holds.
macro_rules! broken_if {
    ($condition:expr, $rule:ident, $($text:tt)*) => {
        if $condition {
            return Some((ocl_loader_model::rule::Rule::$rule, format!($($text)*)));
        }
    };
}
use broken_if;

/// A call that has returned, with all that is known of its objects.
struct Case<'a> {
    call: &'a Intercepted,
    objects: &'a Objects,
    known: &'a Known,
    /// Those of the call's kernel, where a private build has told more than the driver keeps.
    parameters: Option<&'a [KernelParameter]>,
}

/// False for the frequent calls that no rule is about.
#[inline]
pub fn apply_to(call: &Intercepted) -> bool {
    match call.effect {
        Effect::Retain(_) | Effect::Release(_) | Effect::Flush(_) | Effect::Finish(_) => false,
        Effect::Nothing => matches!(
            call.function,
            Function::clGetEventProfilingInfo | Function::clSetProgramSpecializationConstant
        ),
        _ => true,
    }
}

/// The first rule that the call breaks.
#[inline]
pub fn first_broken(
    process: &Process,
    call: &Intercepted,
    parameters: Option<&[KernelParameter]>,
) -> Option<Cause> {
    let case =
        &Case { call, objects: &process.state.objects, known: &process.check.known, parameters };
    let general =
        features::missing(case).or_else(|| mixed_contexts(case)).or_else(|| events::broken(case));
    general.or_else(|| match (&call.effect, call.effect.work()) {
        (&Effect::SetArgument { kernel, index, value }, _) => {
            arguments::broken(case, kernel, index, value)
        }
        (_, Some(Work::Launch(launch))) => launches::broken(case, launch),
        (_, Some(Work::Transfer(transfer))) => transfers::broken(case, transfer, None),
        (_, Some(Work::Map { region, flags })) => transfers::broken(case, region, Some(*flags)),
        (&Effect::Create(Creation::Image { flags, format, ref shape, host_ptr }), _) => {
            images::broken(case, flags, format, shape, host_ptr)
        }
        (&Effect::Create(creation), _) => allocations::broken(case, creation),
        _ => None,
    })
}

impl<'a> Case<'a> {
    /// For what the specification allows and some drivers do not, or what only the driver can tell.
    fn is_refused_with(&self, status: cl_int) -> bool {
        self.call.status == status
    }

    fn context_of(&self, object: ObjectId) -> Option<ObjectId> {
        let object = self.known.queue_of(object).unwrap_or(object);
        self.objects.ancestor(object, Kind::Context)
    }

    /// The object in the call's first parameter.
    fn subject(&self) -> Option<ObjectId> {
        let first = self.call.signature().parameters.first()?;
        let kind = first.value_type.kind().filter(|_| first.passing == Passing::ByValue)?;
        self.objects.find(AnyHandle { kind, address: self.call.words[0] })
    }

    fn context(&self) -> Option<&'a Context> {
        self.known.context(self.context_of(self.subject()?)?)
    }

    /// The device that the call is for, or else all of its context.
    fn devices(&self) -> Option<&'a [DeviceLimits]> {
        let (subject, all) = (self.subject()?, &self.context()?.devices);
        let queue = self.objects.ancestor(subject, Kind::Queue);
        let named = match self.call.effect {
            Effect::Create(Creation::Queue { device, .. }) => Some(device.address()),
            _ => queue.and_then(|queue| Some(self.objects.get(queue)?.details.queue()?.device)),
        };
        match named {
            Some(named) => all.iter().find(|one| one.handle == named).map(std::slice::from_ref),
            None => Some(&all[..]).filter(|all| !all.is_empty()),
        }
    }

    fn memory(&self, handle: cl_mem) -> Option<&'a Memory> {
        self.objects.memory(self.objects.find(handle)?)
    }

    /// The name of the function's parameter that has this object.
    fn name_of(&self, memory: cl_mem) -> &'static str {
        let mut parameters = self.call.signature().parameters.iter().zip(self.call.words);
        let found = parameters.find(|(parameter, word)| {
            parameter.value_type.kind() == Some(Kind::Mem) && *word == memory.address()
        });
        found.map_or("mem_object", |(parameter, _)| parameter.name)
    }
}

fn mixed_contexts(case: &Case) -> Option<Cause> {
    if !case.known.has_several_contexts() {
        return None;
    }
    let (call, mut first, mut other) = (case.call, None, None);
    call.each_input(&call.memory, |index, handle| {
        let Some(context) = case.objects.find(handle).and_then(|id| case.context_of(id)) else {
            return;
        };
        if first.get_or_insert((index, context)).1 != context {
            other.get_or_insert(index);
        }
    });
    let [first, other] = [first?.0, other?].map(|index| call.signature().parameters[index].name);
    broken_if!(first == other, MixedContexts, "the objects in `{first}` have different contexts");
    Some((Rule::MixedContexts, format!("`{first}` and `{other}` belong to different contexts")))
}

/// Such as "64x4".
fn dimensions(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(u64::to_string)).join("x")
}

/// Such as "CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY".
fn flag_names(names: Names, flags: u64) -> String {
    let set = names.iter().filter(|(flag, _)| flags & flag != 0);
    Vec::from_iter(set.map(|(_, name)| *name)).join(" and ")
}
