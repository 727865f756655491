//! The cause behind a message of the dynamic linker.

use super::access::may_read;
use super::copies::{copies, copy_in_prefix};
use super::rights::as_root_on;
use crate::findings::entry::Entry;
use crate::findings::{Finding, judge};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::libraries;
use ocl_loader_process::paths::is_bare;
use ocl_loader_process::unix::linker::message::{self, Complaint, Message};
use ocl_loader_terminal::shell;
use std::path::Path;

/// Finds the cause behind `text`, which is what `dlerror` gave for this library. If an `entry`
/// names the library, the fix may change that.
pub fn explain(library: &Path, text: &str, entry: Option<Entry>) -> Finding {
    let file = libraries::resolve_for_any_architecture(library);

    if let Some(finding) = forbidden(file.as_deref().unwrap_or(library)) {
        return finding;
    }
    let theirs = file.as_deref().and_then(libraries::architecture);
    if let Some((theirs, ours)) =
        theirs.zip(libraries::OUR_ARCHITECTURE.as_deref()).filter(|(theirs, ours)| theirs != ours)
    {
        return offer_other_copy(judge::other_architecture(&theirs, ours), library, entry);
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
    if is_itself { offer_other_copy(finding, library, entry) } else { finding }
}

/// The same as [`explain`], for a library that no entry names.
pub fn explain_here(library: &Path, text: &str) -> Finding {
    explain(library, text, None)
}

/// Names another file that is called like `library`, at best one from the entry's own prefix.
fn offer_other_copy(finding: Finding, library: &Path, entry: Option<Entry>) -> Finding {
    let name = library.file_name().unwrap_or_default();
    let own = entry.and_then(|entry| copy_in_prefix(name, entry.setup.place(entry.id)));
    let Some(copy) = own.or_else(|| copies(name).into_iter().next()) else { return finding };
    let fix = entry.and_then(|entry| entry.point_to(&std::path::absolute(&copy).ok()?));
    finding.detail(format_args!("there is one at {}", copy.display())).fix(fix)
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
