//! Which drivers another loader has tried, and why it lacks one.

use super::copies::copies;
use super::fixes;
use super::rights::with_rights_to;
use super::{load_error, typos};
use crate::findings::Finding;
use crate::findings::entry::Entry;
use ocl_loader_os::unix::folders::Role;
use ocl_loader_os::{Origin, Variable};
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::{Id, Loader, Trial};
use ocl_loader_process::LOADER;
use ocl_loader_process::libraries;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::unix::linker::trace::Trace;
use ocl_loader_terminal::shell::{self, use_our_loader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The other loaders that the machine has.
pub fn shadowed(loader: &Path) -> Vec<PathBuf> {
    let copies = copies(LOADER.as_ref()).into_iter();
    copies.filter(|copy| !is_same_file(copy, loader)).collect()
}

/// The `dlopen` calls that this loader made.
pub fn attempts(trace: &Trace, loader: &Path) -> Vec<usize> {
    trace.opens().filter(|index| Path::new(&trace.searches[*index].by) == loader).collect()
}

/// The one among them that was for this entry's library.
pub fn attempt_for(setup: &Setup, id: Id, trace: &Trace, loader: &Path) -> Option<usize> {
    let (written, file) = (
        setup.registration(id).library.as_ref()?,
        setup.library(id).and_then(|library| libraries::resolve(&library)),
    );
    let is_it = |index: &usize| {
        let search = &trace.searches[*index];
        search.name == written.to_string_lossy()
            || search.found.as_ref().zip(file.as_ref()).is_some_and(|(a, b)| is_same_file(a, b))
    };
    attempts(trace, loader).into_iter().find(is_it)
}

/// The C strings in a loader's file.
fn texts(loader: &[u8]) -> impl Iterator<Item = &[u8]> {
    loader.split(|byte| *byte == 0)
}

/// The folder of `.icd` files that is built into a loader, if it names one.
fn own_folder(loader: &[u8]) -> Option<&Path> {
    texts(loader)
        .map(|text| Path::new(std::ffi::OsStr::from_bytes(text)))
        .find(|path| path.is_absolute() && path.ends_with("OpenCL/vendors"))
}

/// False for a loader with a folder of its own, such as conda's or the one of NixOS.
pub fn reads_system_folder(loader: &Loader) -> bool {
    let code = std::fs::read(loader.file()).unwrap_or_default();
    own_folder(&code).is_none_or(|folder| folder.starts_with("/etc"))
}

/// The Khronos loader of mid-2019, which CUDA ships, puts nothing between folder and file.
fn needs_final_slash(loader: &[u8], variable: Variable) -> bool {
    let has = |wanted: &str| texts(loader).any(|text| text == wanted.as_bytes());
    has(variable.name()) && has("%s%s") && !has("%s/%s")
}

/// Why another loader never asks for this entry's library.
pub fn why_not_tried(entry: Entry, loader: &Loader, symptom: Finding) -> Finding {
    let (setup, id) = (entry.setup, entry.id);
    let (place, library) = (setup.place(id), setup.library(id).unwrap_or_default());
    let text = typos::text_of(entry).unwrap_or_default();
    let first_line = text.split(|byte| matches!(byte, b'\n' | 0)).next().unwrap_or_default();
    let is_plain = setup
        .registration(id)
        .library
        .as_ref()
        .is_some_and(|library| library.as_bytes() == first_line);
    let code = std::fs::read(loader.file()).unwrap_or_default();
    let their_folder = own_folder(&code);
    let is_elsewhere =
        their_folder.filter(|folder| place.parent() != Some(folder) && !folder.starts_with("/etc"));
    match (setup.registration(id).origin, setup.role(id), is_elsewhere) {
        (Origin::Variable(variable), ..) => symptom
            .detail(format_args!("that loader does not read {} in this form", variable.name()))
            .fix(use_our_loader()),
        (_, Some(Role::User | Role::Prefix | Role::System), Some(folder)) => {
            let link = format!("ln -s -- {} {}/", shell::quote(place), shell::quote(folder));
            symptom
                .detail(format_args!("that loader reads only {}", folder.display()))
                .fix(with_rights_to(&folder.join("any"), &link).or_else(use_our_loader))
        }
        (_, Some(Role::User), _) => symptom
            .detail("it was added only for you, and only ocl-loader reads your folder")
            .fix(fixes::add(setup, &library)),
        _ if !is_plain => {
            let fault = match first_line {
                [.., b'\r'] => "has a Windows line ending (CRLF)",
                [0xEF, 0xBB, 0xBF, ..] => "starts with a byte order mark",
                [] | [b'#', ..] => "starts with a comment or a blank line",
                _ if first_line != first_line.trim_ascii() => "has blanks around the name",
                _ => "has a path that starts at its own folder",
            };
            symptom
                .detail(format_args!("{} {fault}, which only ocl-loader accepts", place.display()))
                .fix(entry.rewrite(&library).or_else(use_our_loader))
        }
        (_, Some(Role::Prefix | Role::System), _)
            if their_folder.is_some_and(|folder| place.parent() != Some(folder)) =>
        {
            symptom.detail("only ocl-loader reads that folder").fix(fixes::add(setup, &library))
        }
        (_, Some(Role::Named(variable)), _) if needs_final_slash(&code, variable) => symptom
            .detail(format_args!("that loader needs a / at the end of {}", variable.name()))
            .fix(place.parent().map(|folder| shell::export(variable.name(), folder.join("")))),
        _ => symptom.detail("that loader does not try it").fix(use_our_loader()),
    }
}

pub fn has_tried(setup: &Setup, id: Id, other: &Trial, loader: &Loader) -> bool {
    attempt_for(setup, id, &other.trace, loader.file()).is_some()
}

pub fn why_lacking(entry: Entry, other: &Trial, loader: &Loader, symptom: Finding) -> Finding {
    let Entry { setup, id } = entry;
    let attempt = attempt_for(setup, id, &other.trace, loader.file());
    match (attempt, attempt.and_then(|attempt| other.trace.failure(attempt))) {
        (None, _) => why_not_tried(entry, loader, symptom),
        (_, Some(error)) => {
            let cause = load_error::explain_here(&setup.library(id).unwrap_or_default(), &error);
            symptom
                .detail(format_args!("in that loader's order of drivers, {}", cause.message))
                .fix(use_our_loader())
        }
        (_, None) => symptom
            .detail("it opens the driver, and then does not take its platform")
            .fix(use_our_loader()),
    }
}
