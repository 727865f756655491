//! Which loader a program gets.

use super::{Finding, Status};
use ocl_loader_probe::Loader;
use ocl_loader_probe::verdict::Verdict;

/// `is_general` says that all programs get it, and not only one.
pub fn describe(loader: &Loader, is_general: bool) -> Finding {
    let subject = if is_general { "programs get" } else { "it got" };
    let finding = if loader.is_ours() {
        Finding::new(Status::Ok, Verdict::Ours, format_args!("{subject} {}", loader.name()))
    } else {
        Finding::note(
            Verdict::OtherLoader,
            format_args!("{subject} another loader ({})", loader.name()),
        )
    };
    let name = loader.file().file_name().map(|name| name.to_string_lossy().into());
    Finding { name, file: Some(loader.file().to_string_lossy().into()), ..finding }
}
