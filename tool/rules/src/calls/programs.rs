//! When a program object may be built or compiled.

use crate::{Case, Violation, broken_if};

pub fn broken(case: &Case) -> Option<Violation> {
    broken_if!(
        case.intent.provisional.had_kernels,
        KernelsAttached,
        "`program` still has kernel objects from an earlier build, and cannot be built again until all are released"
    );
    None
}
