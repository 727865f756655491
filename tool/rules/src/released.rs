//! The rules `use-after-release` and `double-release`. Such a call never reaches the driver.

use crate::Case;
use ocl_loader_model::api::*;
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::limits::argument_label;
use ocl_loader_model::objects::{Misuse, Via};
use ocl_loader_model::rule::Rule;

/// Its status is the one that the call is to fail with.
pub fn finding(case: &Case, misuse: &Misuse) -> Finding {
    let (signature, mut argument) = (case.call.signature(), None);
    let (status, place) = match misuse.via {
        Via::Parameter(index) if signature.waits == Some(index) => {
            (CL_INVALID_EVENT_WAIT_LIST, "the wait list".into())
        }
        Via::Parameter(index) => {
            (misuse.kind.error(), format!("`{}`", signature.parameters[index].name))
        }
        Via::Argument(index) => {
            let parameter = case.parameter(index);
            argument = parameter.map(|parameter| parameter.name.clone());
            let is_launch = case.effect.launch().is_some();
            let status = if is_launch { CL_INVALID_KERNEL_ARGS } else { misuse.kind.error() };
            (status, argument_label(index, parameter))
        }
    };
    let (rule, kind) = if misuse.is_release {
        (Rule::DoubleRelease, FindingKind::DoubleRelease)
    } else {
        (Rule::UseAfterRelease, FindingKind::UseAfterRelease)
    };
    let gone = if misuse.kind.is_block() { "freed" } else { "released" };
    let cause = format!("the {} in {place} has been {gone}", misuse.kind.noun());
    Finding {
        status,
        argument,
        created: Some(misuse.created),
        released: Some(misuse.released),
        ..case.finding(rule, kind, cause)
    }
}
