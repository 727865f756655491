//! Why a DLL does not load. Windows gives one error for many causes, so the file is looked into.

use super::imports::{Cause, Lack, first_lack};
use crate::findings::{Finding, judge};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::libraries::{self, OUR_ARCHITECTURE};
use ocl_loader_process::paths::is_bare;
use std::path::{Path, PathBuf};

/// What the file, or a DLL that it needs, cannot get. `loaded` has the DLLs that it did get.
pub fn lack(file: &Path, loaded: &[PathBuf]) -> Option<Finding> {
    let Lack { by, library, cause } = first_lack(file, loaded)?;
    let who = if by == file { "it".into() } else { format!("its dependency {}", by.display()) };
    Some(match cause {
        Cause::Missing => {
            let message =
                format!("{who} needs {library}, which is neither beside it nor on the search path");
            let is_runtime = ["vcruntime", "msvcp"]
                .iter()
                .any(|start| library.to_lowercase().starts_with(start));
            Finding::problem(Verdict::MissingDependency, message).detail(if is_runtime {
                "that is a part of Microsoft's Visual C++ Redistributable"
            } else {
                "installing it again should bring that file back"
            })
        }
        Cause::Foreign(copy) => Finding::problem(
            Verdict::MissingDependency,
            format_args!(
                "{who} needs {library}, and {} is no DLL for its architecture",
                copy.display()
            ),
        ),
        Cause::Function(copy, function) => Finding::problem(
            Verdict::MissingSymbol,
            format_args!(
                "{who} needs the function {function}, which {} does not have",
                copy.display()
            ),
        ),
    })
}

/// `error` is what Windows has said.
pub fn explain(library: &Path, error: &str) -> Finding {
    let Some(file) = libraries::resolve_for_any_architecture(library) else {
        return if is_bare(library) {
            Finding::problem(
                Verdict::NotOnSearchPath,
                format_args!("{} is not on the search path", library.display()),
            )
        } else {
            Finding::problem(Verdict::DeadPath, "the library does not exist")
        };
    };
    if let Err(error) = std::fs::File::open(&file) {
        return Finding::problem(
            Verdict::UnreadableLibrary,
            format_args!("it cannot be read: {error}"),
        );
    }
    match (libraries::architecture(&file), OUR_ARCHITECTURE.as_deref()) {
        (None, _) => Finding::problem(Verdict::BadLibrary, "the file is not a whole DLL"),
        (Some(theirs), Some(ours)) if theirs != ours => judge::other_architecture(&theirs, ours)
            .detail("32-bit programs have their own keys, under SOFTWARE\\WOW6432Node"),
        _ => lack(&file, &[]).unwrap_or_else(|| {
            Finding::problem(Verdict::LoadFailed, format_args!("failed to load: {error}"))
        }),
    }
}
