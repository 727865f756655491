//! The cause behind a message of the dynamic linker.

use super::access::may_read;
use super::copies::copies;
use super::rights::as_root_on;
use crate::findings::{Finding, judge};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::libraries;
use ocl_loader_process::paths::is_bare;
use ocl_loader_process::unix::linker::message::{self, Complaint, Message};
use ocl_loader_terminal::shell;
use std::path::Path;

/// Gives the command that makes the entry name another file.
pub type PointTo<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// The same as [`explain`], for a library that no entry names.
pub fn explain_here(library: &Path, text: &str) -> Finding {
    explain(library, text, &|_| None)
}

/// Finds the cause behind `text`, which is what `dlerror` gave for this library.
pub fn explain(library: &Path, text: &str, point_to: PointTo) -> Finding {
    let file = libraries::resolve_for_any_architecture(library);
    let or_elsewhere = |finding: Finding| {
        let copies = library.file_name().map(copies).unwrap_or_default();
        match copies.first() {
            Some(copy) => finding
                .detail(format_args!("there is one at {}", copy.display()))
                .fix(std::path::absolute(copy).ok().and_then(|copy| point_to(&copy))),
            None => finding,
        }
    };

    if let Some(finding) = forbidden(file.as_deref().unwrap_or(library)) {
        return finding;
    }
    let theirs = file.as_deref().and_then(libraries::architecture);
    if let Some((theirs, ours)) =
        theirs.zip(libraries::OUR_ARCHITECTURE.as_deref()).filter(|(theirs, ours)| theirs != ours)
    {
        return or_elsewhere(judge::other_architecture(&theirs, ours));
    }
    let Some(Message { complaint, name, file: provider }) = message::parse(text) else {
        return Finding::problem(Verdict::LoadFailed, format_args!("failed to load: {text}"));
    };
    let is_itself = name == library.to_string_lossy();
    let (verdict, message) = match complaint {
        Complaint::Missing if is_itself && is_bare(library) => {
            (Verdict::NotOnSearchPath, format!("{name} is not on the dynamic linker's search path"))
        }
        Complaint::Missing if is_itself => (Verdict::DeadPath, "the library does not exist".into()),
        Complaint::Missing => (
            Verdict::MissingDependency,
            format!("it needs {name}, which the dynamic linker cannot find"),
        ),
        Complaint::Denied => {
            let mut copies = libraries::on_search_path(name.as_ref());
            let unnamed = || {
                Finding::problem(
                    Verdict::UnreadableLibrary,
                    format_args!("you may not read {name}"),
                )
            };
            return copies.find_map(|copy| forbidden(&copy)).unwrap_or_else(unnamed);
        }
        Complaint::Version => (
            Verdict::MissingVersion,
            format!("it needs symbol version {name}, which {provider} does not have"),
        ),
        Complaint::Symbol => {
            (Verdict::MissingSymbol, format!("it needs the symbol {name}, which no library has"))
        }
    };
    let finding = Finding::problem(verdict, message);
    if is_itself { or_elsewhere(finding) } else { finding }
}

/// The file, or the first folder on the way to it, if it is closed to this user.
fn forbidden(file: &Path) -> Option<Finding> {
    let closed = file.ancestors().find(|path| path.exists() && !may_read(path))?;
    let fix = as_root_on(closed, &format!("chmod a+rX -- {}", shell::quote(closed)));
    Some(
        Finding::problem(
            Verdict::UnreadableLibrary,
            format_args!("you may not read {}", closed.display()),
        )
        .fix(fix),
    )
}
