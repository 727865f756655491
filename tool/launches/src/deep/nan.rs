//! The finding of `--nan`: a launch that has turned finite numbers into a NaN or an infinity.

use super::findings::{KernelFinding, Line, work_item};
use anyhow::Result;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::nan::{self, NonFinite};
use ocl_loader_instrument::protocol::{Fault, FaultKind};
use ocl_loader_model::rule::Rule;

/// The earliest of the faults that `barriers_passed` takes. A barrier orders work-items, and within
/// one work-item only the first NaN is logged.
fn earliest(faults: &[Fault], barriers_passed: fn(&FaultKind) -> Option<u64>) -> Option<&Fault> {
    let ordered = faults.iter().filter_map(|it| Some((barriers_passed(&it.kind)?, it)));
    ordered.min_by_key(|(barriers, fault)| (*barriers, fault.first_item)).map(|(_, fault)| fault)
}

/// `faults` are those of a run that has watched the numbers. Fails, with the reason, where the answer
/// depends on a type that is not known.
pub fn describe(folder: &Folder, faults: &[Fault]) -> Result<Option<KernelFinding>> {
    let first_nan = earliest(faults, |kind| match *kind {
        FaultKind::NanStored { barriers_passed } | FaultKind::NanConverted { barriers_passed } => {
            Some(barriers_passed)
        }
        _ => None,
    });
    let first_infinity = earliest(faults, |kind| match *kind {
        FaultKind::InfinityStored { barriers_passed } => Some(barriers_passed),
        _ => None,
    });
    let in_results = if folder.launch.has_results { nan::find(folder)? } else { None };
    let (cause, argument, fault) = match (in_results, first_nan) {
        (Some(NonFinite { first, value, count }), _) => (
            format!(
                "it had only finite inputs, and left {value} in {first}; not finite in that memory: {count}"
            ),
            Some(first.name),
            if value.contains("inf") { first_infinity } else { first_nan },
        ),
        (None, Some(fault @ Fault { kind: FaultKind::NanConverted { .. }, .. }))
            if nan::has_finite_inputs(folder)? =>
        {
            let item = work_item(&folder.launch, fault);
            (
                format!("it had only finite inputs, and {item} converts a NaN to an integer"),
                None,
                first_nan,
            )
        }
        _ => return Ok(None),
    };
    let lines = Vec::from_iter(fault.map(Line::of));
    Ok(Some(KernelFinding { argument, lines, ..KernelFinding::error(Rule::NonFinite, cause) }))
}
