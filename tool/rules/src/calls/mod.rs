//! The rules of the specification for single calls.
//!
//! Each is stated once, as a function that gives the cause if a call breaks it. The same function
//! explains a call that the driver has refused, and exposes one that it has let pass.

mod allocations;
mod arguments;
mod events;
mod features;
mod images;
mod launches;
mod programs;
mod transfers;

pub use images::invalid_format;

use crate::{Case, Violation, broken_if};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Work};
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::rule::{Rule, Severity};

/// For a call that the driver has accepted. The program works here, so that is only a warning.
pub fn portability(case: &Case) -> Option<Finding> {
    // This spares the frequent calls that no rule is about.
    let has_rules = match case.effect {
        Effect::Retain(_) | Effect::Release(_) | Effect::Flush(_) | Effect::Finish(_) => false,
        Effect::Nothing => matches!(
            case.call.function,
            Function::clGetEventProfilingInfo | Function::clSetProgramSpecializationConstant
        ),
        _ => true,
    };
    if !has_rules {
        return None;
    }
    let (rule, cause) = first_broken(case)?;
    let finding = case.finding(rule, FindingKind::Portability, cause);
    Some(Finding { severity: Severity::Warning, argument: case.argument_name(), ..finding })
}

/// The first rule that the call breaks.
pub fn first_broken(case: &Case) -> Option<Violation> {
    let general =
        features::broken(case).or_else(|| mixed_contexts(case)).or_else(|| events::broken(case));
    general.or_else(|| match (case.effect, case.effect.work()) {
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
        (Effect::Build { .. }, _) => programs::broken(case),
        _ => None,
    })
}

fn mixed_contexts(case: &Case) -> Option<Violation> {
    let (call, objects) = (case.call, case.objects());
    if objects.count(Kind::Context) < 2 {
        return None;
    }
    let (mut first, mut other) = (None, None);
    call.each_input(case, |index, handle| {
        let Some(context) = objects.find(handle).and_then(|id| objects.context_of(id)) else {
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
