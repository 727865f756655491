//! Typing mistakes in `.icd` files, such as quotes or `~`, which no loader interprets.

use super::fixes;
use super::rights::with_rights_to;
use crate::findings::Finding;
use crate::findings::entry::Entry;
use ocl_loader_os::unix::entry_file;
use ocl_loader_os::{Origin, lines, read_text};
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::libraries;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::paths::{exists, loader_path, std_path};
use ocl_loader_terminal::shell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The endings that packages, editors and this tool give to files that are not meant to be read.
const SET_ASIDE: [&str; 10] =
    [".disabled", ".removed", ".dpkg-", ".rpm", ".pac", ".bak", ".old", ".orig", ".off", "~"];

/// The text of an entry's file.
pub fn text_of(entry: Entry) -> Option<Vec<u8>> {
    let registration = entry.setup.registration(entry.id);
    if registration.origin != Origin::Stored {
        return None;
    }
    read_text(&registration.place).ok()
}

/// The mistakes in a line, and the line as it was meant.
fn correct(line: &str) -> (Vec<&'static str>, String) {
    let (mut mistakes, mut line) = (Vec::new(), line.to_owned());
    let mut mend = |mistake, mended: &dyn Fn(&str) -> Option<String>| {
        if let Some(mended) = mended(&line) {
            mistakes.push(mistake);
            line = mended.trim().into();
        }
    };
    mend("a comment after the name", &|line| {
        [" #", "\t#", " //", " ;"].iter().find_map(|mark| Some(line.split_once(mark)?.0.into()))
    });
    mend("quotes around the name", &|line| {
        let quotes = ['"', '\'', '\u{201C}', '\u{201D}', '\u{2018}', '\u{2019}'];
        Some(line.strip_prefix(quotes)?.strip_suffix(quotes)?.into())
    });
    mend("a ~ for the home folder", &|line| {
        Some(format!("{}/{}", std::env::var("HOME").ok()?, line.strip_prefix("~/")?))
    });
    mend("a variable, such as $HOME", &|line| {
        let (variable, rest) = line.strip_prefix('$')?.split_once('/')?;
        let name = Some(variable.trim_matches(['{', '}']))
            .filter(|name| !["", "ORIGIN", "LIB", "PLATFORM"].contains(name))?;
        Some(format!("{}/{rest}", std::env::var(name).unwrap_or(format!("${variable}"))))
    });
    mend("a second library on the same line", &|line| {
        let (first, rest) = line.split_once([' ', '\t', ':', ',', ';'])?;
        (first.contains(".so") && rest.contains(".so")).then(|| first.into())
    });
    (mistakes, line)
}

impl Entry<'_> {
    pub(super) fn explain_not_found(&self, finding: Finding) -> Finding {
        mistake(*self).unwrap_or_else(|| self.blame_variable_if_missing(finding))
    }
}

fn mistake(entry: Entry) -> Option<Finding> {
    let (mistakes, meant) = correct(&String::from_utf8_lossy(entry_file::parse(&text_of(entry)?)?));
    if mistakes.is_empty() {
        return None;
    }
    let message = format!(
        "the file has {}, which a loader takes as part of the library's name",
        mistakes.join(" and ")
    );
    let fix = libraries::resolve(meant.as_ref()).and_then(|_| entry.rewrite(meant.as_ref()));
    Some(Finding::problem(Verdict::Mistyped, message).fix(fix))
}

/// Further lines that name a library which no entry has.
pub fn later_lines(entry: Entry) -> Vec<Finding> {
    let (setup, text) = (entry.setup, text_of(entry).unwrap_or_default());
    let is_registered = |file: &Path| {
        let mut registered =
            setup.drivers.clone().filter_map(|id| libraries::resolve(&setup.library(id)?));
        registered.any(|known| is_same_file(&known, file))
    };
    let ignored = lines(&text).skip(1).filter_map(|(number, line)| {
        let library = Path::new(OsStr::from_bytes(line));
        if is_registered(&libraries::resolve(library)?) {
            return None;
        }
        let place = setup.place(entry.id).display();
        let message = format!(
            "{place}: line {number} names a second library, but a loader reads only one line"
        );
        let finding = Finding::problem(Verdict::Mistyped, message)
            .detail("each driver needs a file of its own");
        // `add` writes to a folder that programs do not read while a variable names others.
        if setup.replaces_folders().is_some() {
            return Some(finding);
        }
        Some(finding.fix(fixes::add(setup, library)))
    });
    ignored.collect()
}

/// Files that were meant as entries, and that no loader reads for their name.
pub fn misnamed(setup: &Setup) -> Vec<Finding> {
    let judge = |file: PathBuf| {
        let name = file.file_name()?.to_str()?;
        let start = name.to_ascii_lowercase().rfind(".icd")?;
        let meant = file.with_file_name(format!("{}.icd", &name[..start]));
        let is_set_aside =
            name.starts_with('.') || SET_ASIDE.iter().any(|ending| name[start..].contains(ending));
        if is_set_aside || exists(&meant) || entry_file::read(&loader_path(&file), None).is_err() {
            return None;
        }
        let rename = format!("mv -n -- {} {}", shell::quote(&file), shell::quote(&meant));
        let message =
            format!("{} is not read, since its name does not end in .icd", file.display());
        Some(Finding::problem(Verdict::Misnamed, message).fix(with_rights_to(&file, &rename)))
    };
    let folders = setup.driver_places.iter().filter(|folder| folder.problem.is_none());
    let files =
        folders.filter_map(|folder| std_path(&folder.path).read_dir().ok()).flatten().flatten();
    let mut files = Vec::from_iter(files.map(|file| file.path()));
    files.sort();
    files.into_iter().filter_map(judge).collect()
}
